// A long life costs no memory, descriptors, mappings or threads. This is a program of its own, as it counts them all.
#include "designs.hpp"
#include "support/support.hpp"

#include <steel/host/device.hpp>

#include <malloc.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <thread>

// NOLINTNEXTLINE(readability-identifier-naming): it is there if a sanitizer has replaced `malloc`
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace libsteel {
namespace {

using test::counting;
using test::Ints;

bool sanitized() { return &__sanitizer_get_current_allocated_bytes != nullptr; }

struct Usage {
  long heap = static_cast<long>(sanitized() ? __sanitizer_get_current_allocated_bytes()
                                            : mallinfo2().uordblks + mallinfo2().hblkhd);
  long descriptors = entries("/proc/self/fd");
  long threads = entries("/proc/self/task");
  long mappings = lines("/proc/self/maps");

  static long entries(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }
  static long lines(const char* path) {
    std::ifstream file(path);
    return std::count(std::istreambuf_iterator<char>(file), {}, '\n');
  }
};

/// After `warm_up` rounds have filled what is kept on purpose, `rounds` more must add nothing. The margins are for what
/// the allocator and the thread library keep; they are less than one allocation or one mapping for each round.
void check_steady(int warm_up, int rounds, const std::function<bool(int round)>& works) {
  mallopt(M_ARENA_MAX, 1);  // or a thread may start another at any time
  int round = 0, wrong = 0;
  for (; round < warm_up; ++round) wrong += works(round) ? 0 : 1;
  const Usage before;
  for (; round < warm_up + rounds; ++round) wrong += works(round) ? 0 : 1;
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // a thread is listed for a moment after its join
  const Usage after;
  CHECK(wrong == 0);
  CHECK(after.heap - before.heap < std::min(32 * rounds, 1 << 14));
  CHECK(after.descriptors == before.descriptors);
  CHECK(after.threads <= before.threads);
  if (!sanitized()) CHECK(after.mappings - before.mappings < 10);
}

TEST_CASE("100,000 calls leak nothing") {
  Device device = Device::open();
  const LoadedDesign scale = device.load(test::workers())["scale"];
  const Ints a = counting(64);
  Ints c(64);
  check_steady(100, 100'000, [&](int round) {
    const int factor = round % 7;
    if (round % 50 == 0) {
      scale.start(device.constant<int>(a), factor, c).wait();
    } else {
      scale(a, factor, c);
    }
    return c[63] == 64 * factor;
  });
}

TEST_CASE("calls with ever new shapes, and refused ones, leak nothing") {
  const LoadedDesign flat = Device::open().load(test::movers())["flat"];
  constexpr int warm_up = 300, rounds = 2000;
  const Ints a = counting(8 * (warm_up + rounds) + 1);
  Ints c(a.size());
  check_steady(warm_up, rounds, [&](int round) {
    const auto copy = [&](int size) { flat(std::span(a).first(size), std::span(c).first(size)); };
    const int size = 8 * (round + 1);
    copy(size);
    return c[size - 1] == size && !test::error_of([&] { copy(size + 1); }).empty();
  });
}

TEST_CASE("designs that are loaded and dropped leak nothing, nor do their devices and threads") {
  Ints c(1024);
  check_steady(40, 150, [&](int round) {
    const LoadedDesign run = Device::simulator(npu2, {.threads = 2}).load(test::four_workers());
    run(counting(1024), c);
    run.start(counting(1024, round), c).wait();
    return c[0] == round + 1000;
  });
}

TEST_CASE("calls that fail leak nothing") {
  const LoadedDesign run = Device::simulator(npu1).load(test::summer().image);
  float total[1] = {};
  check_steady(40, 300,
               [&](int) { return !test::error_of([&] { run(std::vector(8, bfloat16(-1.0F)), total); }).empty(); });
}

}  // namespace
}  // namespace libsteel
