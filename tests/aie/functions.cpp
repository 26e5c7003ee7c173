#include "fixture.hpp"

#include <array>

using namespace libsteel::test;

namespace {

/// Entries as a table of four parallel reads holds them: every 16 bytes twice, or on npu2 every 32.
template <class T, unsigned N>
std::array<T, 2 * N> banked(const auto& entry) {
  constexpr unsigned run = (__AIE_ARCH__ == 20 ? 16 : 32) / sizeof(T);
  std::array<T, 2 * N> table;
  for (unsigned i = 0; i < 2 * N; ++i) table[i] = static_cast<T>(entry(i / (2 * run) * run + i % run));
  return table;
}

}  // namespace

TEST_CASE("reciprocals") {
  const auto x = vector_of<float, 16>([](unsigned i) { return 1U << 2 * i; });
  CHECK_LANES(aie::inv(x), 1 / x[i]);
  CHECK_LANES(aie::invsqrt(x), 1.0F / static_cast<float>(1U << i));
  CHECK(aie::invsqrt(bfloat16(4)) == 0.5F);
}

TEST_CASE("lookups saturate or truncate their keys, and round them as the device does") {
  const auto data = banked<uint16, 32>([](unsigned i) { return 100 + i; });
  using Table = aie::lut<4, uint16>;
  const Table table(32, data.data(), data.data());
  const auto keys = vector_of<uint16, 16>([](unsigned i) { return 63 + 48 * i; });
  CHECK_LANES((aie::parallel_lookup<uint16, Table>(table, 4).fetch(keys)), i < 10 ? 103 + 3 * i : 131);
  aie::parallel_lookup<uint16, Table, aie::lut_oor_policy::truncate> wrapping(table, 4);
  CHECK_LANES(wrapping.fetch(keys), 100 + (3 + 3 * i) % 32);
  const Modes modes(rnd_conv_even);
  CHECK_LANES(wrapping.fetch(keys), 100 + (4 + 3 * i) % 32);
}

TEST_CASE("a raw table load gives each lane 64 bits, with its entry lowest") {
  alignas(64) const auto ab = banked<int16, 64>([](unsigned i) { return 100 + i; });
  alignas(64) const auto cd = banked<int16, 64>([](unsigned i) { return 200 + i; });
  const auto entry = [](unsigned lane, unsigned index) { return (lane / 2 % 2 == 0 ? 100 : 200) + index; };
  // An offset counts the repeats, and its bits below an entry are dropped.
  const auto offsets = vector_of<int32, 16>([](unsigned i) { return 4 * (3 * i + 1) + i % 4; });
  v64int8 first, second;
  load_lut_2x_int8(ab.data(), cd.data(), offsets, first, second);
  CHECK_LANES(extract_v16int16(shuffle(v32int16(first), v32int16(second), T16_16x4_lo), 0), entry(i, 3 * i + 1));
  load_lut_int8(ab.data() + 64, cd.data() + 64, aie::neg(aie::bit_and(-4, offsets)), first);
  CHECK_LANES(extract_v8int16(shuffle(v32int16(first), v32int16(first), T16_16x4_lo), 0), entry(i, 31 - 3 * i));

  v32int16 pairs;
  load_lut_int16(ab.data(), cd.data(), vector_of<uint32, 16>([](unsigned i) { return 8 * i + 4; }), pairs);
  CHECK_LANES(extract_v16int16(shuffle(pairs, pairs, T32_16x2_lo), 0), entry(i / 2, i));
  v16int32 fours;
  load_lut_int32(ab.data(), cd.data(), vector_of<int32, 16>([](unsigned i) { return 16 * i + 12; }), fours);
  CHECK_LANES(v32int16(fours), entry(i / 4, i));
}

TEST_CASE("a linear approximation picks the segment of its input") {
  // Segment s covers [s / 2 - 2, s / 2 - 1.5), with slope s and offset 10 s.
  const auto data = banked<float, 16>([](unsigned i) { return i / 2 * (i % 2 == 0 ? 1 : 10); });
  using Table = aie::lut<4, float, bfloat16>;
  aie::linear_approx<bfloat16, Table> line(Table(8, data.data(), data.data()), -1, 4);
  const aie::vector<bfloat16, 8> x(-9, -1.25F, 0.75F, 9, 0, 0, 0, 0);
  const aie::vector<float, 8> expected(0, 8.75F, 53.75F, 133, 40, 40, 40, 40);
  CHECK_LANES(line.compute(x).to_vector<float>(), expected[i]);
}

#if __AIE_ARCH__ == 21
TEST_CASE("exp2 is linear between the powers of two, and tanh is within a rounding of the true value") {
  const auto near = [](float got, float exact) { return fabsf(got - exact) <= fabsf(exact) * 0.00392F; };
  for (int trial = 0; trial < 100; ++trial) {
    const auto x = vector_of<float, 16>([](unsigned i) {
      return ldexpf(static_cast<float>(static_cast<int32>(random_bits())), -25 - static_cast<int>(i));
    });
    const auto power = aie::exp2(x);
    const auto tangent = aie::tanh(x);
    for (unsigned i = 0; i < 16; ++i)
      CHECK((near(power[i], exp2f(floorf(x[i])) * (1 + x[i] - floorf(x[i]))) && near(tangent[i], tanhf(x[i]))));
  }
  const aie::vector<float, 16> ends(-INFINITY, -200, 200, INFINITY);
  CHECK_LANES(aie::exp2(ends), exp2f(ends[i]));
  CHECK_LANES(aie::tanh(ends), tanhf(ends[i]));
}

TEST_CASE("the quick way through blocks gives what encoding and decoding them would") {
  const Modes modes(rnd_conv_even);
  for (unsigned trial = 0; trial < 2000; ++trial) {
    const auto x =
        vector_of<uint16, 64>([&](unsigned) { return (random_bits() & 0x83ffU) + ((1 + trial % 228) << 7U); });
    const auto same = [](const auto& quick, const auto& slow) {
      const aie::vector<bfloat16, 64> got(quick), wanted(slow);
      CHECK_LANES(got, static_cast<float>(wanted[i]));
    };
    same(steel_aie::round_trip<1>(x.lanes), steel_aie::any_round_trip<1>(x.lanes));
    same(steel_aie::round_trip<8>(x.lanes), steel_aie::any_round_trip<8>(x.lanes));
  }
}

TEST_CASE("block vectors keep the device's layout, and multiply by a transpose") {
  const Modes modes(rnd_conv_even);
  const auto a = random_vector<float, 64>();
  auto b = random_vector<float, 64>();
  b.insert(0, aie::vector<float, 8>(64, -3, 2.5F, 3.5F));
  uint8 memory[2 * 72];
  aie::block_vector_output_buffer_stream<bfp16ebs8, 64> out(reinterpret_cast<bfp16ebs8*>(memory));
  out << aie::accum<accfloat, 64>(b).to_vector<bfp16ebs8>() << aie::accum<accfloat, 64>(a).to_vector<bfp16ebs8>();
  const uint8 first_block[] = {133, 64, 253, 2, 4, 0, 0, 0, 0};
  CHECK(memcmp(memory, first_block, sizeof first_block) == 0);

  aie::block_vector_input_buffer_stream<bfp16ebs8, 64> in(reinterpret_cast<bfp16ebs8*>(memory));
  const auto b_blocks = in.pop();
  const auto rounded = aie::accum<accfloat, 64>(b_blocks).to_vector<float>();
  const aie::accum<accfloat, 64> product = mul_8x8_8x8T(in.pop(), b_blocks);
  const auto expected = [&](unsigned lane) {
    float sum = 0;
    for (unsigned k = 0; k < 8; ++k) sum += a[lane / 8 * 8 + k] * rounded[lane % 8 * 8 + k];
    return sum;
  };
  CHECK_LANES(product.to_vector<float>(), expected(i));
}

TEST_CASE("block mantissas round by the core's mode, and stop at the ends of a byte") {
  aie::vector<float, 64> values = aie::zeros<float, 64>();
  values.insert(0, aie::vector<float, 8>(127.75F, -127.75F, 2.5F, -2.5F, 3.5F, 0x1p-30F, -0x1p-30F, 7.0F));
  const auto check = [&](unsigned mode, std::array<float, 8> expected) {
    const Modes modes(mode);
    const aie::accum<accfloat, 64> decoded(aie::accum<accfloat, 64>(values).to_vector<bfp16ebs8>());
    CHECK_LANES(decoded.to_vector<float>(), i < 8 ? expected[i] : 0.0F);
  };
  check(rnd_conv_even, {127, -128, 2, -2, 4, 0, 0, 7});
  check(rnd_floor, {127, -128, 2, -3, 3, 0, -1, 7});
  check(rnd_ceil, {127, -127, 3, -2, 4, 1, 0, 7});
  check(rnd_sym_inf, {127, -128, 3, -3, 4, 0, 0, 7});
}
#endif
