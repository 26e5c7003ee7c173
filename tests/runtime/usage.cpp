// What `Device::usage` counts, on whichever device STEEL_DEVICE names.
#include "designs.hpp"
#include "support/support.hpp"

#include <steel/host/device.hpp>

#include <array>
#include <chrono>
#include <thread>

namespace libsteel {
namespace {

TEST_CASE("usage counts dispatches, and switches between designs but not between sequences") {
  const Device device = Device::open();
  const LoadedDesign first = device.load(test::movers()), second = device.load(test::movers());
  auto x = device.tensor<int>({6, 8}), y = device.tensor<int>({6, 8});
  CHECK(device.usage().dispatches == 0);
  CHECK(device.usage().seconds == 0);

  const auto start = std::chrono::steady_clock::now();
  first(x, y);
  first["half"](x, y);
  CHECK(device.usage().switches == 0);
  second(x, y);
  CallBatch().add(second, x, y).add(first, x, y).add(first, y, x)();
  first.start(x, y).wait();
  CHECK_THROWS_AS(first(x), Error);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  const Usage used = device.usage();
  CHECK(used.dispatches == 7);
  CHECK(used.switches == 2);
  CHECK(used.copied_bytes == 0);
  CHECK(used.seconds > 0);
  CHECK(used.seconds <= elapsed.count());
  CHECK(Device::open().usage().dispatches == 0);
}

TEST_CASE("usage counts the copies of arguments and of constants") {
  const Device device = Device::open();
  const LoadedDesign run = device.load(test::movers());
  auto x = device.tensor<int>({6, 8}), y = device.tensor<int>({6, 8}), wide = device.tensor<int>({6, 16});
  constexpr int bytes = 6 * 8 * 4;
  const auto copied = [&](const auto& action) {
    const std::int64_t before = device.usage().copied_bytes;
    action();
    return device.usage().copied_bytes - before;
  };
  CHECK(copied([&] { run(wide.view(0, {6, 8}, {16, 1}), y); }) == bytes);
  CHECK(copied([&] { run(x, wide.view(0, {6, 8}, {16, 1})); }) == 2 * bytes);
  CHECK(copied([&] { run(x, x); }) == bytes);
  CHECK(copied([&] { run(device.constant<int>(x), y); }) == bytes);
}

TEST_CASE("usage loses nothing when threads call and read it at once") {
  const Device device = Device::open();
  constexpr int rounds = 50, threads = 3;
  std::array<bool, threads> grew{};
  {
    std::array<std::jthread, threads> all;
    for (int thread = 0; thread < threads; ++thread)
      all[thread] = std::jthread([&, thread] {
        const LoadedDesign run = device.load(test::movers());
        auto x = device.tensor<int>({6, 8});
        grew[thread] = true;
        for (int round = 0; round < rounds; ++round) {
          const Usage before = device.usage();
          run(x, x);
          grew[thread] &= device.usage().dispatches > before.dispatches && device.usage().seconds > before.seconds;
        }
      });
  }
  const Usage used = device.usage();
  CHECK(grew == std::array{true, true, true});
  CHECK(used.dispatches == threads * rounds);
  CHECK(used.copied_bytes == threads * rounds * 6 * 8 * 4);
  CHECK(used.switches >= threads - 1);
}

}  // namespace
}  // namespace libsteel
