// Devices and loaded designs, from several threads at once. CI runs these under ThreadSanitizer too.
#include "designs.hpp"
#include "support/setting.hpp"
#include "support/support.hpp"

#include <steel/host/device.hpp>

#include <array>
#include <functional>
#include <thread>

namespace libsteel {
namespace {

using test::counting;
using test::Ints;

/// Whether `holds` is true for each round of each of three threads. No two of its calls get the same number.
bool holds_on_threads(int rounds, const std::function<bool(int number)>& holds) {
  std::array<bool, 3> right{true, true, true};
  {
    std::array<std::jthread, 3> threads;
    for (int thread = 0; thread < 3; ++thread)
      threads[thread] = std::jthread([&, thread] {
        for (int round = 0; round < rounds; ++round) right[thread] &= holds(3 * round + thread);
      });
  }
  return right == std::array{true, true, true};
}

bool scales(const LoadedDesign& workers, int factor) {
  Ints c(64);
  workers["scale"](counting(64), factor, c);
  return c[0] == factor && c[63] == 64 * factor;
}

bool counts_up(const LoadedDesign& four_workers, int first) {
  Ints c(1024);
  four_workers(counting(1024, first), c);
  return c == counting(1024, first + 1000);
}

TEST_CASE("threads take turns on a design with workers") {
  const LoadedDesign run = Device::open().load(test::workers());
  CHECK(holds_on_threads(100, [&](int number) { return scales(run, number); }));
}

TEST_CASE("threads load, call and drop designs, on one device and on their own, from an empty cache") {
  const test::TemporaryFolder folder;
  const test::Setting cache{"STEEL_CACHE", folder.path()};
  const Device shared = Device::open();
  CHECK(holds_on_threads(6, [&](int number) {
    return scales((number % 2 == 0 ? shared : Device::open()).load(test::workers()), number);
  }));
  CHECK(shared.loads() == 9);
}

TEST_CASE("threads start calls and batches on one device, and make its tensors") {
  Device device = Device::open();
  const LoadedDesign move = device.load(test::movers())["flat"], scale = device.load(test::workers())["scale"];
  CHECK(holds_on_threads(40, [&](int number) {
    Tensor<int> b = device.tensor<int>(64), c = device.tensor<int>(64);
    Ints d(64);
    const host::Pending first = move.start(device.constant<int>(counting(64)), b);
    CallBatch batch;
    batch.add(scale, b, number, c).add(move, c, d);
    number % 2 == 0 ? batch() : batch.start().wait();
    return first.ready() && d[63] == 64 * number && move.accepts({{8 + 8 * number}, {8 + 8 * number}});
  }));
}

TEST_CASE("threads call designs that have threads of their own") {
  const Device device = Device::simulator(npu2, {.threads = 3});
  const std::array runs{device.load(test::four_workers()), device.load(test::four_workers())};
  CHECK(holds_on_threads(30, [&](int number) { return counts_up(runs[number % 2], number); }));
}

TEST_CASE("one thread's failed call does no harm to another's") {
  const LoadedDesign run = Device::simulator(npu1).load(test::summer().image);
  CHECK(holds_on_threads(8, [&](int number) {
    const bool bad = number % 4 == 0;
    float total[1] = {};
    const std::string error = test::error_of([&] { run(std::vector(8, bfloat16(bad ? -1.0F : 1.5F)), total); });
    return bad ? error.find("worker 'adder'") != std::string::npos : error.empty() && total[0] == 12;
  }));
}

}  // namespace
}  // namespace libsteel
