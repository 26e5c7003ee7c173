#include "rig.hpp"
#include "support/support.hpp"

#include <algorithm>
#include <random>

using namespace libsteel;
using namespace libsteel::test;

namespace {

/// The address generator, one word at a time.
std::vector<std::size_t> addresses(const Descriptor& bd, int dimensions) {
  std::vector<std::size_t> all;
  for (std::int64_t n = 0; n < bd.length; ++n) {
    std::int64_t address = 0;
    for (std::int64_t d = 0, rest = n; d < dimensions && rest != 0; ++d) {
      const bool wraps = d + 1 < dimensions && bd.wrap[d] != 0;
      address += (wraps ? rest % bd.wrap[d] : rest) * bd.step[d];
      rest = wraps ? rest / bd.wrap[d] : 0;
    }
    all.push_back(static_cast<std::size_t>(address));
  }
  return all;
}

Descriptor random_pattern(std::mt19937& random, std::int64_t address, std::int64_t length, int dimensions) {
  constexpr std::int64_t wraps[] = {0, 1, 2, 3, 4, 5, 8, 16, 32, 70};
  Descriptor bd = linear(address, length);
  for (int d = 0; d < dimensions; ++d) {
    if (d + 1 < dimensions) bd.wrap[d] = wraps[random() % std::size(wraps)];
    const std::int64_t dense = d == 0 ? 1 : std::clamp<std::int64_t>(bd.step[d - 1] * bd.wrap[d - 1], 1, 80);
    bd.step[d] = random() % 3 < (d == 0 ? 2U : 1U) ? dense : 1 + static_cast<std::int64_t>(random() % 80);
  }
  return bd;
}

}  // namespace

TEST_CASE("random patterns on all four descriptors of a relay agree with a word-by-word model") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const std::int64_t length = 1 + static_cast<std::int64_t>(random() % 700);
    const Descriptor fill = random_pattern(random, 0, length, 3), in = random_pattern(random, own_words, length, 4);
    const Descriptor out = random_pattern(random, own_words, length, 4), drain = random_pattern(random, 0, length, 3);
    const auto read = addresses(fill, 3), stored = addresses(in, 4), loaded = addresses(out, 4),
               put = addresses(drain, 3);
    Words input = counting(std::ranges::max(read) + 1), expected(std::ranges::max(put) + 1);
    Words memory = counting(std::max(std::ranges::max(stored), std::ranges::max(loaded)) + 1, 1U << 30);
    Rig rig(npu2.narrowed(1));
    rig.write(mem, 0, memory);
    for (std::size_t i = 0; i < read.size(); ++i) memory[stored[i]] = input[read[i]];
    for (std::size_t i = 0; i < read.size(); ++i) expected[put[i]] = memory[loaded[i]];
    rig.setup.options.seed = trial % 3 == 0 ? random() : 0;
    rig.relay(in, out);
    rig.begin();
    rig.transfer(shim, mm2s, 0, 0, fill, false);
    rig.transfer(shim, s2mm, 1, 1, drain, true);
    rig.sync(shim, s2mm);
    INFO("trial ", trial);
    REQUIRE((result(rig, input, expected.size()) == expected));
    input.pop_back();
    CHECK_ERROR(result(rig, input, expected.size()), "of host buffer 0, which has");
    CHECK_ERROR(result(rig, counting(input.size() + 1), expected.size() - 1), "of host buffer 1, which has");
  }
}

TEST_CASE("the iteration counter lives in the descriptor, across tasks and runs") {
  Rig rig;
  Descriptor out = linear(own_words, 2);
  out.iteration_step = 10;
  out.iteration_count = 3;
  out.iteration_current = 1;
  rig.write(mem, 0, counting(30, 0));
  rig.descriptor(mem, 0, out);
  rig.to_host(mem);
  rig.begin();
  rig.push(mem, mm2s, 0, 0, false, 2);
  rig.transfer(shim, s2mm, 0, 0, linear(0, 4), true);
  rig.sync(shim, s2mm);
  sim::Simulator simulator(rig.setup);
  Words got(4);
  run(simulator, rig, {&got});
  CHECK(got == Words{10, 11, 20, 21});
  run(simulator, rig, {&got});
  CHECK(got == Words{0, 1, 10, 11});
  simulator.reset();
  run(simulator, rig, {&got});
  CHECK(got == Words{10, 11, 20, 21});
}

TEST_CASE("padding surrounds rows and planes, with a word of choice on npu2 alone") {
  for (const Target target : {npu1, npu2}) {
    Descriptor out = linear(own_words, 16);
    out.wrap[0] = out.wrap[1] = out.step[1] = 2;
    out.pad_before[0] = out.pad_after[0] = out.pad_after[1] = 1;
    out.pad_before[1] = 1;
    Rig rig(target);
    rig.relay(linear(own_words, 4), out);
    rig.write(mem, hw::padding_words[0], {9});
    rig.round_trip(4, 16);
    const std::uint32_t p = target == npu2 ? 9 : 0;
    CHECK(result(rig, counting(4), 16) == Words{p, p, p, p, p, 1, 2, p, p, 3, 4, p, p, p, p, p});
  }
}

TEST_CASE("memory that nothing wrote has no zero byte") {
  Rig rig;
  rig.relay(linear(own_words, 1), linear(own_words + 5000, 1));
  rig.round_trip(1, 1);
  const std::uint32_t word = result(rig, {0}, 1)[0];
  for (int shift = 0; shift < 32; shift += 8) CHECK((word >> shift & 0xFF) != 0);
}

TEST_CASE("a buffer may straddle a memory tile and its neighbour") {
  Rig rig;
  rig.relay(linear(2 * own_words - 2, 4), linear(2 * own_words, 3));
  rig.write({1, 1}, 8, {77});
  rig.round_trip(4, 3);
  CHECK(result(rig, counting(4), 3) == Words{3, 4, 77});
}

TEST_CASE("a shim lock holds a fill back until a drain has written its data") {
  Rig rig;
  rig.relay(linear(own_words, 4), linear(own_words, 4));
  rig.begin();
  Descriptor first_drain = linear(0, 4), second_fill = locked(linear(0, 4), 3, 4);
  first_drain.release_id = 3;
  first_drain.release_value = 1;
  rig.transfer(shim, mm2s, 0, 0, linear(0, 4), false);
  rig.transfer(shim, mm2s, 1, 1, second_fill, false);
  rig.transfer(shim, s2mm, 2, 1, first_drain, false);
  rig.transfer(shim, s2mm, 3, 1, linear(4, 4), true);
  rig.sync(shim, s2mm);
  CHECK(result(rig, counting(4), 8) == Words{1, 2, 3, 4, 1, 2, 3, 4});
}

TEST_CASE("a reset channel forgets its tasks, and can be given others") {
  Rig rig;
  rig.relay(linear(own_words, 4), linear(own_words, 4));
  rig.begin();
  rig.control(mem, mm2s, 0, hw::channel_control::reset, 1);
  rig.control(mem, mm2s, 0, hw::channel_control::reset, 0);
  rig.descriptor(mem, 1, locked(linear(own_words + 2, 2), own_lock + 1, own_lock));
  rig.push(mem, mm2s, 0, 1);
  rig.transfer(shim, mm2s, 0, 0, linear(0, 4), false);
  rig.transfer(shim, s2mm, 1, 1, linear(0, 2), true);
  rig.sync(shim, s2mm);
  CHECK(result(rig, counting(4), 2) == Words{3, 4});
}
