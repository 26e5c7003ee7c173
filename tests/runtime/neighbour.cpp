// The simulator as a part of a program that forks, ignores SIGCHLD, or keeps its files private.
#include "runtime/designs.hpp"
#include "support/setting.hpp"
#include "support/support.hpp"

#include <steel/steel.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <thread>

namespace libsteel::test {
namespace {

bool adds_a_thousand(const LoadedDesign& run, bool in_background) {
  const Ints input = counting(1024);
  Ints output(1024);
  in_background ? run.start(input, output).wait() : run(input, output);
  return output.back() == input.back() + 1000;
}

/// The status of a child that runs `work`.
int status_of_child(const auto& work) {
  (void)std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

using Tile = Array<std::int32_t, 16>;

/// Its kernel prints for ever if its first element is not zero.
Image chatterer() {
  static constexpr Kernel<const Tile, Tile> chatter{"chatter", source_text(R"(
    #include <stdio.h>
    extern "C" void chatter(const int* x, int* y) {
      for (volatile int on = x[0]; on != 0;) fprintf(stdout, "%.*s", on - 1, "");
      y[0] = 1;
    })")};
  return compile(npu2, [](Program& p) {
    const ObjectFifo<Tile> in{p, "in"}, out{p, "out"};
    const auto body = [](Core&, auto from, auto to) {
      chatter(from.acquire(), to.acquire());
      from.release();
      to.release();
    };
    Worker{p, "A", body, in.cons(), out.prod()};
    Runtime{p, [&](In<Tile> a, Out<Tile> c) { in.fill(a), out.drain(c); }};
  });
}

TEST_CASE("a child can call, start and drop what its parent has loaded, and so can the parent") {
  std::optional run = Device::simulator(npu2, {.threads = 2}).load(four_workers());
  for (int call = 0; call < 3; ++call) REQUIRE(adds_a_thousand(*run, call == 0));
  const Ints input = counting(1024);
  Ints output(1024);
  std::optional pending = run->start(input, output);
  CHECK(status_of_child([&] {
          pending->wait();
          const bool right = output[0] == 1001 && adds_a_thousand(*run, false) && adds_a_thousand(*run, true);
          pending.reset();
          run.reset();
          return right;
        }) == 0);
  CHECK(adds_a_thousand(*run, true));
}

TEST_CASE("a child can call a design that another thread of its parent was calling") {
  const LoadedDesign run = Device::simulator(npu2, {.threads = 1}).load(four_workers());
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) adds_a_thousand(run, false);
  });
  for (int attempt = 0; attempt < 10; ++attempt)
    REQUIRE(status_of_child([&] { return adds_a_thousand(run, false); }) == 0);
}

TEST_CASE("the time limit leaves no lock of a library taken, and works in a child too") {
  const LoadedDesign run = Device::simulator(npu2, {.time_limit = 0.05}).load(chatterer());
  Ints output(16);
  for (int attempt = 0; attempt < 10; ++attempt) {
    CHECK_ERROR(run(Ints(16, 1), output), "ran for more than the time limit");
    bool is_free = false;
    std::thread([&] {
      is_free = ftrylockfile(stdout) == 0;
      if (is_free) funlockfile(stdout);
    }).join();
    REQUIRE(is_free);
  }
  run(Ints(16), output);
  CHECK(status_of_child([&] { return !error_of([&] { run(Ints(16, 1), output); }).empty(); }) == 0);
}

TEST_CASE("cores are compiled, and their errors reported, while SIGCHLD is ignored") {
  const TemporaryFolder folder;
  const Setting cache{"STEEL_CACHE", folder.path()};
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  CHECK(error_of([] { (void)Device::simulator().load(chatterer()); }) == "");
  const Setting compiler{"STEEL_CXX", "false"};
  CHECK_ERROR(Device::simulator().load(chatterer()), "exited with status 1");
  (void)std::signal(SIGCHLD, before);
}

TEST_CASE("a saved file keeps the mode of the one that it replaces") {
  namespace fs = std::filesystem;
  const TemporaryFolder folder;
  write_text(folder / "private.steel", "");
  fs::permissions(folder / "private.steel", fs::perms::owner_read | fs::perms::owner_write);
  save(movers(), folder / "private.steel");
  CHECK(fs::status(folder / "private.steel").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(load_image(folder / "private.steel").bytes().size() == movers().bytes().size());
}

}  // namespace
}  // namespace libsteel::test
