#include "rig.hpp"
#include "sim/checks/rerun.hpp"
#include "support/support.hpp"

#include <csignal>
#include <thread>

using namespace libsteel;
using namespace libsteel::test;
using namespace std::chrono_literals;

namespace {

Words mischief(Mischief what, int place = 0, std::size_t size = 16) {
  Words words(size);
  words[0] = static_cast<std::uint32_t>(what);
  words[1] = static_cast<std::uint32_t>(place);
  return words;
}

volatile std::sig_atomic_t signals_seen = 0;
void count_signal(int /*signal*/) { signals_seen = signals_seen + 1; }

}  // namespace

TEST_CASE("each core has its own statics, which last from run to run") {
  const Rig rig = pipelines(2, 2, {Program::add_count, 1}, 3);
  sim::Simulator simulator(rig.setup);
  Words in(6, 100), out(6);
  run(simulator, rig, {&in, &out});
  CHECK(out == Words{100, 102, 104, 100, 102, 104});
  std::thread([&] { run(simulator, rig, {&in, &out}); }).join();
  CHECK(out == Words{106, 108, 110, 106, 108, 110});
  CHECK(result(rig, in, 6) == Words{100, 102, 104, 100, 102, 104});
}

TEST_CASE("threads, shuffling and the checks leave the result as it is") {
  constexpr std::size_t words = 512, objects = 24, total = 3 * objects * words;
  Rig rig = pipelines(3, 4, {Program::churn, words, 3000}, objects);
  rig.setup.threads = 1;
  const Words expected = result(rig, counting(total), total);
  CHECK(expected[0] != 1);
  CHECK(expected.back() == total);
  rig.setup.threads = 3;
  CHECK((result(rig, counting(total), total) == expected));
  for (const std::uint64_t seed : {1U, 2U}) {
    rig.setup.options = {seed == 1 ? sim::Slack::least : sim::Slack::real, seed, true, true};
    CHECK((result(rig, counting(total), total) == expected));
  }
}

TEST_CASE("cores use their stream ports and cascades") {
  for (const std::uint64_t seed : {0U, 1U, 2U}) {
    Rig streams;
    streams.setup.options = {seed == 1 ? sim::Slack::least : sim::Slack::real, seed};
    Rig cascade = streams;
    streams.worker(tile2, {Program::add_to_stream, 1, 1000});
    streams.flow(shim, {Bundle::dma, 0}, tile2, {Bundle::core, 0}, 0);
    streams.flow(tile2, {Bundle::core, 0}, shim, {Bundle::dma, 0}, 0);
    streams.round_trip(300, 300);
    CHECK(result(streams, counting(300), 300) == counting(300, 1001));

    cascade.worker(tile3, {Program::into_cascade, 160});
    cascade.worker(tile2, {Program::from_cascade, 160});
    cascade.from_host(tile3);
    cascade.to_host(tile2);
    Rig crossed = cascade;
    cascade.round_trip(800, 800);
    CHECK((result(cascade, counting(800), 800) == counting(800)));
    crossed.write(tile2, hw::cascade_control::at, {hw::cascade_control::from_west.mask()});
    crossed.round_trip(800, 800);
    CHECK_ERROR(result(crossed, counting(800), 800), "which leads to no core");
  }
}

TEST_CASE("a core in reset starts its program anew") {
  Rig rig;
  rig.worker(tile2, {Program::generate, 1});
  rig.to_host(tile2);
  rig.begin();
  rig.write(tile2, hw::core_control::at, {hw::core_control::reset.mask()});
  rig.write(tile2, hw::core_control::at, {hw::core_control::enable.mask()});
  rig.transfer(shim, s2mm, 0, 1, linear(0, 5), true);
  rig.sync(shim, s2mm);
  CHECK(result(rig, {}, 5) == Words{1, 2, 1, 2, 3});
}

TEST_CASE("a faulty kernel is reported with its worker, and the next run works") {
  Rig rig = pipelines(1, 1, {Program::misbehave, 16}, 1);
  rig.setup.options.time_limit = 300ms;
  sim::Simulator simulator(rig.setup);
  const std::pair<Mischief, const char*> faults[] = {
      {Mischief::null_write, "crashed on a bad memory access (SIGSEGV)"},
      {Mischief::divide_by_zero, "crashed on an arithmetic fault"},
      {Mischief::trap, "crashed on a trap"},
      {Mischief::abort, "aborted"},
      {Mischief::recurse, "overflowed its stack"},
      {Mischief::spin, "ran for more than the time limit of 300 ms"},
      {Mischief::fault, "stopped: a misaligned load"},
      {Mischief::throws, "threw an exception"},
      {Mischief::leave, "returned from its main loop"},
      {Mischief::south_lock, "uses lock id 0, where it sees no lock"},
      {Mischief::address_zero, "uses address 0x0, where it sees no memory"},
      {Mischief::over_release, "brings lock 0 of compute tile (0,2) to 6"},
      {Mischief::null_write, "crashed"},
  };
  for (const auto& fault : faults) {
    Words in = mischief(fault.first), out(16);
    CHECK_ERROR(run(simulator, rig, {&in, &out}), std::string("worker 'w1' on tile (0,2) ") + fault.second);
    in = mischief(Mischief::none, 5);
    run(simulator, rig, {&in, &out});
    CHECK(out == in);
  }
}

TEST_CASE("the program's signal handlers and mask stay as they are") {
  const Rig rig = pipelines(1, 1, {Program::misbehave, 16}, 1);
  struct sigaction ours{}, old_segv{}, old_usr{}, found{};
  ours.sa_handler = count_signal;
  sigaction(SIGSEGV, &ours, &old_segv);
  sigaction(SIGUSR1, &ours, &old_usr);
  result(rig, mischief(Mischief::signal_program), 16);
  std::thread([&] {
    sigset_t mask;
    sigfillset(&mask);
    pthread_sigmask(SIG_BLOCK, &mask, nullptr);
    CHECK_ERROR(result(rig, mischief(Mischief::recurse), 16), "overflowed its stack");
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    CHECK(sigismember(&mask, SIGSEGV) == 1);
  }).join();
  sigaction(SIGUSR1, &old_usr, nullptr);
  sigaction(SIGSEGV, &old_segv, &found);
  CHECK((found.sa_handler == count_signal));
  CHECK((signals_seen == 1));
}

TEST_CASE("the object check catches a kernel that strays") {
  const auto stray = [](Mischief what, int place, std::uint64_t seed, std::uint32_t words = 16) {
    Rig rig = pipelines(1, 1, {Program::misbehave, words}, 1);
    rig.setup.options = {.seed = seed, .check_objects = true};
    return error_of([&] { result(rig, mischief(what, place, words), words); });
  };
  for (const std::uint64_t seed : {0U, 1U}) {
    CHECK(stray(Mischief::write_at, 63, seed).empty());
    CHECK_CONTAINS(stray(Mischief::write_at, 64, seed),
                   "writes byte 64 of an object of fifo 'out', which has 64 bytes");
    CHECK_CONTAINS(stray(Mischief::write_at, 20, seed, 5), "writes byte 20 of an object of fifo 'out', which has 20");
    CHECK_CONTAINS(stray(Mischief::write_at, -1, seed), "writes byte -1 of an object of fifo 'out'");
    CHECK_CONTAINS(stray(Mischief::read_released, 0, seed), "an object of fifo 'in' that it does not hold");
  }
  CHECK_CONTAINS(stray(Mischief::read_at, 64, 0), "reads or writes byte 64 of an object of fifo 'out'");
  CHECK_CONTAINS(stray(Mischief::read_at, -1, 1), "reads or writes byte -1 of an object of fifo 'out'");
}

TEST_CASE("reruns catch a result that rests on luck") {
  const auto rerun = [](const Rig& rig, Words in, std::size_t words_out) {
    sim::Simulator simulator(rig.setup);
    Words out(words_out);
    const std::span<std::uint8_t> buffers[] = {bytes_in(in), bytes_in(out)};
    const std::string error = error_of([&] { sim::Rerunner(simulator, 0).run(rig.stream, buffers); });
    CHECK((out == result(rig, in, words_out)));
    return error;
  };
  CHECK(rerun(pipelines(1, 2, {Program::copy, 16}, 5), counting(80), 80).empty());
  CHECK_CONTAINS(rerun(pipelines(1, 1, {Program::add_count, 1}, 1), {7}, 1), "on a used array with no slack");

  Rig junk;
  junk.relay(linear(own_words, 1), linear(own_words, 2));
  junk.round_trip(1, 2);
  CHECK_CONTAINS(rerun(junk, {7}, 2), "byte 4 of host buffer 1 differs");

  Rig surplus = pipelines(1, 1, {Program::copy, 16}, 1);
  surplus.round_trip(20, 16);
  CHECK_CONTAINS(rerun(surplus, counting(20), 16), "words left over at S2MM 0 of compute tile (0,2) for fifo 'in'");
}

TEST_CASE("a crash is caught in a tight loop of runs, which leaves no handler behind") {
  const Rig rig = pipelines(1, 1, {Program::misbehave, 16}, 1);
  struct sigaction before{}, after{};
  sigaction(SIGSEGV, nullptr, &before);
  {
    sim::Simulator simulator(rig.setup);
    Words in(16), out(16);
    for (int i = 0; i < 1000; ++i) run(simulator, rig, {&in, &out});
    in[0] = static_cast<std::uint32_t>(Mischief::null_write);
    CHECK_ERROR(run(simulator, rig, {&in, &out}), "SIGSEGV");
  }
  sigaction(SIGSEGV, nullptr, &after);
  CHECK((after.sa_handler == before.sa_handler));
}

TEST_CASE("a crash is caught on whichever thread the core runs") {
  constexpr std::size_t words = 2048, objects = 40;
  Rig rig = pipelines(8, 2, {Program::misbehave, words, 3000}, objects);
  rig.setup.threads = 2;
  rig.setup.options.time_limit = 300ms;
  for (const Mischief what : {Mischief::recurse, Mischief::spin}) {
    Words in(8 * objects * words);
    in[in.size() - words] = static_cast<std::uint32_t>(what);
    CHECK_ERROR(result(rig, in, in.size()), "worker 'w15' on tile (7,2)");
  }
}

TEST_CASE("a deadlock names those who wait, beside a core that never rests") {
  Rig rig;
  rig.worker(tile2, {Program::copy, 16});
  rig.worker(tile3, {Program::idle_busily, 16});
  rig.from_host(tile2);
  rig.to_host(tile2);
  rig.round_trip(16, 32);
  const std::string report = error_of([&] { result(rig, counting(16), 32); });
  CHECK_CONTAINS(report, "deadlock");
  CHECK_CONTAINS(report, "worker 'w1' on tile (0,2) waits for data in fifo 'in' (lock 1 of compute tile (0,2))");
  CHECK(report.find("w2") == std::string::npos);

  // Without its slots, the busy core might yet release any lock in its reach.
  rig.setup.cores[1].slots.clear();
  rig.setup.options.time_limit = 100ms;
  CHECK_ERROR(result(rig, counting(16), 32), "time limit of 100 ms");
}

TEST_CASE("a stand-in that cannot be loaded is refused") {
  Rig rig;
  rig.worker(tile2, {});
  rig.setup.cores[0].shared_object = std::make_shared<const std::vector<std::uint8_t>>(3);
  CHECK_ERROR(sim::Simulator(rig.setup), "cannot load the program of worker 'w1' on tile (0,2): ");
  rig.setup.cores[0].tile = mem;
  CHECK_ERROR(sim::Simulator(rig.setup), "where npu2 has no core");
}
