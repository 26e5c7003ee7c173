// What only an NPU has: a driver, caches, few contexts and a watchdog.
#include "runtime/designs.hpp"
#include "runtime/xrt/stand_in/stand_in.hpp"
#include "support/setting.hpp"
#include "support/support.hpp"

#include <steel/steel.hpp>

#include <drm/amdxdna_accel.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xrt/detail/ert.h>

#include <algorithm>
#include <array>
#include <thread>

namespace libsteel {
namespace {

using test::counting;
using test::Ints;

stand_in::Controls& driver = stand_in::controls();

/// A machine, for as long as this lives.
struct Installed {
  explicit Installed(const stand_in::Machine& machine = {}) {
    stand_in::install(machine);
    driver = {};
  }
  Installed(const Installed&) = delete;
  Installed& operator=(const Installed&) = delete;
  ~Installed() { CHECK(driver.contexts == 0); }
};

struct Npu : Installed {
  Device device = Device::npu();
  LoadedDesign run = device.load(test::movers());
  Tensor<int> a = device.tensor<int>(48), c = device.tensor<int>(48);

  /// Whether a call copies new values.
  bool copies(int first) {
    std::ranges::copy(counting(48, first), a.begin());
    run(a, c);
    return std::ranges::equal(a, c);
  }
};

TEST_CASE("the driver's name tells the generation, and an image for the other is refused") {
  for (const auto& [name, target] : {std::pair{"RyzenAI-npu1", npu1},
                                     {"NPU Phoenix", npu1},
                                     {"RyzenAI-npu4", npu2},
                                     {"RyzenAI-npu6", npu2},
                                     {"NPU Strix Halo", npu2},
                                     {"NPU Krackan 1", npu2}}) {
    const Installed machine({name});
    const Device device = Device::open();
    CHECK(!device.is_simulator());
    CHECK(device.name() == name);
    CHECK(device.target() == target);
    CHECK_ERROR(device.load(test::two_names(target == npu1 ? npu2 : npu1)), "but the device is npu");
    Ints c(8);
    device.load(test::two_names(target))["a"](counting(8), c);
    CHECK(c == counting(8));
  }
}

TEST_CASE("what is missing is named, and Device::open takes the simulator") {
  (void)(Installed(), Device::npu());  // XRT looks for devices only once
  for (const auto& [machine, missing] : {std::pair<stand_in::Machine, const char*>{{""}, "has no Ryzen AI NPU"},
                                         {{.driver = false}, "the amdxdna driver has not taken it"},
                                         {{"RyzenAI-npu10"}, "'RyzenAI-npu10', which is no NPU that steel knows"},
                                         {{.node = false}, "XRT cannot open it"}}) {
    const Installed installed(machine);
    CHECK_ERROR(Device::npu(), missing);
    CHECK(Device::open().is_simulator());
    const test::Setting choice("STEEL_DEVICE", "npu");
    CHECK_ERROR(Device::open(), missing);
  }
  // A failed opening spoils the plug-in's path to sysfs, until it has closed the device once.
  test::error_of([] { (void)(Installed(), Device::npu()); });
  const test::Setting choice("STEEL_DEVICE", "gpu");
  CHECK_ERROR(Device::open(), "STEEL_DEVICE is 'gpu'");
}

TEST_CASE_FIXTURE(Npu, "without Peano, a design with cores says so") {
  const test::Setting no_stock("STEEL_TEST_TOOLCHAIN", ""), no_peano("PEANO_INSTALL_DIR", "/nonexistent");
  CHECK_ERROR(device.load(test::workers()), "PEANO_INSTALL_DIR");
}

TEST_CASE_FIXTURE(Npu, "the stand-in shows a missing sync in either direction") {
  REQUIRE(copies(1));
  for (const int direction : {SYNC_DIRECT_TO_DEVICE, SYNC_DIRECT_FROM_DEVICE}) {
    driver.dropped_syncs = direction;
    CHECK(!copies(100 + direction));
    driver.dropped_syncs = -1;
    CHECK(copies(200 + direction));
  }
}

TEST_CASE_FIXTURE(Installed,
                  "a new offset makes no buffer and syncs only its own bytes, and scratch memory needs no sync") {
  using Row = Array<int, 16>;
  const Device device = Device::npu();
  const LoadedDesign run = device.load(compile(npu2, [](Program& p) {
    const ObjectFifo<Row> in{p, "in"};
    const auto out = in.cons().forward("out");
    Runtime{p, [&](Sequence& host, In<Array<int, 48>> a, Out<Row> c, ScalarIn<int> at, Scratch<Row> scratch) {
              const TaskGroup group{host};
              in.fill(a, {at, {Row::size}, {1}});
              out.drain(scratch, group);
              group.finish();
              in.fill(scratch);
              out.drain(c);
            }};
  }));
  const Tensor<const int> a = device.constant<int>(counting(48));
  Tensor<int> c = device.tensor<int>(16);
  run(a, c, 0);
  const stand_in::Controls before = driver;
  run(a, c, 20);
  CHECK(c[0] == a[20]);
  CHECK(driver.objects_made == before.objects_made);
  CHECK(driver.bytes_synced - before.bytes_synced == 2 * 64 + 8);
}

TEST_CASE_FIXTURE(Npu, "a resident tensor is synchronized only where the caller asks, or where a call copies it") {
  Tensor<int> state = device.resident<int>(4096);
  const auto part = [&](int first) { return std::span{state}.subspan(first, 48); };
  REQUIRE(copies(1));
  std::ranges::copy(counting(48, 5), state.begin());
  device.synchronize(std::as_bytes(part(0)));
  const auto before = driver.bytes_synced;
  run(state.view(0, 48), state.view(1024, 48));
  CHECK(driver.bytes_synced == before);
  CHECK(state[1024] == 0);
  device.synchronize(std::as_bytes(part(1024)));
  CHECK(std::ranges::equal(part(1024), part(0)));

  run(a, state.view(2048, 48));
  run(state.view(2048 + 47, {48}, {-1}), c);
  CHECK(c[0] == a[47]);
}

TEST_CASE_FIXTURE(Npu, "a repeated call makes no buffer, and syncs its own bytes but no constant's") {
  const Tensor<const int> weights = device.constant<int>(counting(48));
  Tensor<int> arena = device.tensor<int>(4096);
  REQUIRE(copies(1));
  const stand_in::Controls before = driver;
  CHECK(copies(2));
  CHECK(driver.bytes_synced - before.bytes_synced == 3 * 192);
  run(weights, arena.view(1024, 48));
  CHECK(driver.bytes_synced - before.bytes_synced == 5 * 192);
  CHECK(arena[1024 + 47] == 48);
  CHECK(driver.objects_made == before.objects_made);
}

TEST_CASE_FIXTURE(Npu, "an output that shares a cache line with other data is copied") {
  CHECK(!device.reaches(a.view(0, 8)));
  CHECK(!device.reaches(std::as_const(a).view(8, 16)));
  CHECK(device.reaches(std::as_const(a).view(0, 8)));
  CHECK(device.reaches(device.tensor<int>(8)));
}

TEST_CASE_FIXTURE(Npu, "memory that the driver does not take is copied, or refused") {
  alignas(64) std::array<int, 48> memory{};
  CHECK(!device.reaches(memory));
  CHECK(device.reaches(device.borrow(memory)));
  CHECK(!device.reaches(memory));

  driver.refuses_user_memory = true;
  const auto loan = device.borrow(memory);
  CHECK(!device.reaches(loan));
  run(counting(48), loan);
  CHECK(memory.back() == 48);

  driver.refuses_memory = true;
  CHECK_ERROR(device.tensor<int>(100), "no memory for a tensor of 400 bytes");
}

TEST_CASE_FIXTURE(Npu, "a failure becomes an Error, and the next call works") {
  CallBatch batch;
  batch.add(run, a, c).add(run, a, c).add(run, a, c);
  int first = 0;
  for (const auto& [state, message] : {std::pair{ERT_CMD_STATE_TIMEOUT, "timed out on the NPU"},
                                       {ERT_CMD_STATE_ERROR, "the NPU failed the call (state 5)"},
                                       {ERT_CMD_STATE_ABORT, "the NPU aborted the call"}}) {
    const int contexts = driver.contexts_made;
    driver.failure = state;
    driver.commands_before_failure = 0;
    CHECK_ERROR(run(a, c), message);
    CHECK(copies(++first));
    driver.commands_before_failure = 1;
    CHECK_ERROR(batch.start().wait(), message);
    CHECK(copies(++first));
    CHECK(driver.contexts_made == contexts + 2);
  }
  for (int* const error : {&driver.submit_error, &driver.wait_error}) {
    *error = EIO;
    CHECK_ERROR(run(a, c), "the NPU failed the call: ");
    CHECK(copies(++first));
    *error = EIO;
    CHECK_ERROR(batch(), "the NPU failed the call");
    CHECK(copies(++first));
  }
}

TEST_CASE_FIXTURE(Npu, "a signal does not end a wait") {
  driver.signals = true;
  CHECK(copies(1));
  CallBatch().add(run, counting(48), a).add(run, a, c)();
  CHECK(c[47] == 48);
  CHECK(driver.contexts_made == 1);
}

TEST_CASE("a kernel that stops its core is a timeout, and calls are right after a suspend") {
  const Installed machine({"NPU Phoenix"});
  const LoadedDesign run = Device::npu().load(test::summer().image);
  float total[1] = {};
  CHECK_ERROR(run(std::vector(8, bfloat16(-1.0F)), total), "timed out");
  for (const float term : {1.0F, 2.0F, 3.0F, 4.0F}) {
    driver.suspends = term > 2;
    run(std::vector(8, bfloat16(term)), total);
    CHECK(total[0] == 8 * term);
  }
}

TEST_CASE_FIXTURE(Npu, "sixteen buffers go through, also in the longest chains") {
  const LoadedDesign wide = device.load(test::sixteen_buffers());
  std::vector<Ints> out(8, Ints(8));
  std::vector<Tensor<int>> t;
  t.reserve(8);
  for (int index = 0; index < 8; ++index) t.push_back(device.tensor<int>(8));
  const auto in = [](int index) { return counting(8, 10 * index); };
  CallBatch batch;
  for (int call = 0; call < 32; ++call)
    batch.add(wide, in(0), t[0], in(1), t[1], in(2), t[2], in(3), t[3], in(4), t[4], in(5), t[5], in(6), t[6], in(7),
              t[7]);
  batch();
  CHECK(driver.commands == 32);
  CHECK(driver.submissions == 2);
  wide(t[0], out[0], t[1], out[1], t[2], out[2], t[3], out[3], t[4], out[4], t[5], out[5], t[6], out[6], t[7], out[7]);
  for (int index = 0; index < 8; ++index) CHECK(out[index] == in(index));
}

TEST_CASE("on an npu1 a batch goes call by call") {
  const Installed machine({"RyzenAI-npu1"});
  const Device device = Device::npu();
  const LoadedDesign run = device.load(test::two_names(npu1));
  Tensor<int> b = device.tensor<int>(8), c = device.tensor<int>(8);
  CallBatch().add(run["a"], counting(8), b).add(run["b"], b, c)();
  CHECK(c[7] == 8);
  CHECK(driver.submissions == 2);
}

TEST_CASE("more designs than contexts take turns, the longest idle giving way") {
  const Installed machine({"RyzenAI-npu1"});
  const Image image = test::two_names(npu1.narrowed(1));
  std::vector<LoadedDesign> designs;
  designs.reserve(9);
  for (int design = 0; design < 9; ++design) designs.push_back(Device::npu().load(image)["a"]);
  CHECK(driver.contexts == 6);
  Ints c(8);
  for (const int design : {3, 0, 3, 5, 6, 7, 8}) {
    designs[design](counting(8, design), c);
    CHECK(c == counting(8, design));
  }
  CHECK(driver.contexts_made == 10);

  designs.clear();
  driver.foreign_contexts = 6;
  CHECK_ERROR(Device::npu().load(image), "other programs hold all of its contexts");
}

TEST_CASE("threads share the one context that other programs leave") {
  const Installed machine;
  driver.foreign_contexts = 15;
  const Image image = test::two_names(npu2.narrowed(1));
  std::array<int, 3> right{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(right.size());
    for (int& count : right)
      threads.emplace_back([&count, run = Device::npu().load(image)["a"]] {
        for (int call = 0; call < 20; ++call) {
          Ints c(8);
          run(counting(8, call), c);
          count += c == counting(8, call) ? 1 : 0;
        }
      });
  }
  CHECK(right == std::array{20, 20, 20});
}

int count(const LoadedDesign& run, int more) {
  Ints total(1);
  run(Ints{more}, total);
  return total[0];
}

TEST_CASE_FIXTURE(Npu, "a design that carries state goes on with it, or throws once when a suspend has lost it") {
  using enum test::Memory;
  for (const test::Memory memory : {variable, buffer, kernel, fifo}) {
    const LoadedDesign counter = device.load(test::counter(memory));
    driver.suspends = true;  // before the first call there is nothing to lose
    CHECK(count(counter, 1) == 1);
    driver.suspends = false;
    CHECK(count(counter, 2) == 3);
    driver.suspends = true;
    CHECK_ERROR(count(counter, 3), "the state that the design carries from call to call is lost");
    driver.suspends = false;
    CHECK(count(counter, 4) == 4);
    CHECK(count(counter, 5) == 9);
  }
  const LoadedDesign stateless = device.load(test::counter(nowhere));
  driver.suspends = true;
  for (const int number : {1, 2, 3}) CHECK(count(stateless, number) == number);
}

TEST_CASE_FIXTURE(Npu, "a design with state is the last to lose its context, and then says so") {
  driver.foreign_contexts = 14;  // of 16
  const LoadedDesign first = device.load(test::counter(test::Memory::variable));
  CHECK(count(first, 1) == 1);
  CHECK(copies(1));
  const LoadedDesign second = device.load(test::counter(test::Memory::buffer));
  CHECK(count(second, 1) == 1);
  CHECK(count(first, 1) == 2);
  CHECK(copies(2));
  CHECK_ERROR(count(second, 1), "another design needed this one's context on the NPU");
  CHECK(count(second, 5) == 5);
}

TEST_CASE_FIXTURE(Npu, "a child leaves its parent's NPU alone") {
  CHECK(copies(1));
  const pid_t child = fork();
  if (child == 0) _exit(test::error_of([&] { run(a, c); }).find("opened before a fork") == std::string::npos ? 1 : 0);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(copies(2));
}

}  // namespace
}  // namespace libsteel
