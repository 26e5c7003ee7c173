#include <algorithm>
#include <bit>

#include "fixture.hpp"
#include "support/support.hpp"

using namespace libsteel::test;

namespace {

/// `x` over 2 to the `shift`, rounded as the manual words each mode.
int64_t divide(int64_t x, int shift, unsigned mode) {
  const int64_t below = x >> shift;
  const uint64_t rest = static_cast<uint64_t>(x) & ((uint64_t{1} << shift) - 1);
  if (rest == 0) return below;
  const uint64_t half = uint64_t{1} << (shift - 1);
  if (mode >= rnd_neg_inf && rest != half) return rest > half ? below + 1 : below;
  switch (mode) {
    case rnd_floor:
    case rnd_neg_inf:
      return below;
    case rnd_ceil:
    case rnd_pos_inf:
      return below + 1;
    case rnd_sym_floor:
    case rnd_sym_zero:
      return x < 0 ? below + 1 : below;
    case rnd_sym_ceil:
    case rnd_sym_inf:
      return x < 0 ? below : below + 1;
    case rnd_conv_even:
      return below % 2 == 0 ? below : below + 1;
    default:
      return below % 2 == 0 ? below + 1 : below;
  }
}

template <class T>
int64_t limit(int64_t x, unsigned saturation) {
  const int64_t most = std::numeric_limits<T>::max();
  const int64_t least = saturation == 3 && std::is_signed_v<T> ? -most : std::numeric_limits<T>::min();
  return saturation == 0 ? x : std::clamp(x, least, most);
}

template <class Tag, class T>
void check_narrowing() {
  using Lane = steel_aie::Lane<Tag>;
  for (const unsigned rounding : rounding_modes) {
    for (const unsigned saturation : {0, 1, 3}) {
      const Modes modes(rounding, saturation);
      for (const int shift : {0, 1, 2, 7, 16, 31, 32, 33, 59}) {
        Lane in[16];
        for (Lane& x : in)
          x = static_cast<Lane>(int64_t{random_value<int32>()} << random_bits() % 32) >> random_bits() % 31;
        in[0] = std::numeric_limits<Lane>::min();
        in[1] = std::numeric_limits<Lane>::max();
        const auto acc = std::bit_cast<aie::accum<Tag, 16>>(in);
        CHECK_LANES(acc.template to_vector<T>(shift), limit<T>(divide(in[i], shift, rounding), saturation));
      }
    }
  }
}

uint16_t narrowed_bits(uint32_t bits) {
  const aie::accum<accfloat, 16> acc(aie::broadcast<float, 16>(std::bit_cast<float>(bits)));
  return acc.to_vector<bfloat16>().cast_to<uint16>().get(bits % 16);
}

}  // namespace

TEST_CASE("integer accumulators shift, round and saturate in every mode") {
  check_narrowing<acc32, int8>();
  check_narrowing<acc32, uint16>();
  check_narrowing<acc64, int32>();
}

TEST_CASE("a shift to the left wraps or saturates") {
  const aie::vector<int16, 16> v(3, -3, 20000, -20000);
  CHECK_LANES((aie::accum<acc32, 16>(v, 17).to_vector<int32>()), v[i] << 17);
  CHECK_LANES((aie::accum<acc32, 16>(v).to_vector<int32>(-2)), v[i] * 4);
  const Modes modes(rnd_floor, 1);
  CHECK_LANES((aie::accum<acc32, 16>(v, 17).to_vector<int32>()), limit<int32>(int64_t{v[i]} << 17, 1));
  CHECK_LANES(aie::upshift(v, 1), limit<int16>(v[i] * 2, 1));
  CHECK_LANES(aie::downshift(v, 1), v[i] >> 1);
  CHECK_LANES(aie::logical_downshift(v, 1), static_cast<uint16>(v[i]) >> 1);
}

TEST_CASE("floats round to bfloat16 in every mode, denormals included") {
  for (const unsigned mode : rounding_modes) {
    const Modes modes(mode);
    for (int trial = 0; trial < 200; ++trial) {
      const uint32_t magnitude =
          (random_bits() % 0x7f800000 >> (trial % 5 == 0 ? 8 : 0)) & (trial % 3 == 0 ? ~0x7fffU : ~0U);
      CHECK(narrowed_bits(magnitude) == divide(magnitude, 16, mode));
      CHECK(narrowed_bits(magnitude | 0x80000000) == 0x8000 - divide(-int64_t{magnitude}, 16, mode));
    }
    CHECK(narrowed_bits(0x7f800001) == 0x7f81);
    CHECK(narrowed_bits(0xffffffff) == 0xffff);
  }
}

TEST_CASE("scalar bfloat16 rounds to nearest even and keeps its type") {
  static_assert(bfloat16(257) == 256 && bfloat16(259) == 260 && -bfloat16(2) == -2);
  static_assert(std::is_same_v<decltype(bfloat16(1) * bfloat16(2) + 1), bfloat16>);
  static_assert(std::is_same_v<decltype(bfloat16(1) * 2.0F), float>);
  CHECK(std::bit_cast<uint16_t>(std::numeric_limits<bfloat16>::lowest()) == 0xff7f);
}

TEST_CASE("pack follows the saturation mode, and unpack undoes it") {
  const auto wide = random_vector<int16, 32>();
  const auto bytes = random_vector<int8, 32>();
  CHECK_LANES(wide.pack(), wide[i]);
  CHECK_LANES(bytes.unpack(), bytes[i]);
  CHECK_LANES(bytes.cast_to<uint4>().unpack(), (bytes[i / 2] >> (i % 2 * 4)) & 15);
  const Modes modes(rnd_floor, 1);
  CHECK_LANES(wide.pack(), limit<int8>(wide[i], 1));
  CHECK_LANES(bytes.pack().unpack(), std::clamp<int>(bytes[i], -8, 7));
}

TEST_CASE("fixed and floating point convert both ways") {
  const auto x = random_vector<bfloat16, 16>();
  CHECK_LANES(aie::to_fixed<int32>(x, 1), floorf(x[i] * 2.0F));
  CHECK(aie::to_fixed<int32>(aie::broadcast<bfloat16, 16>(-0x1p-133F), -20).get(0) == -1);
  const aie::vector<float, 16> y(1.75F, -1.75F, 1.25F, 3e9F, -3e9F, 16777218.0F);
  const aie::vector<int32, 16> whole(2, -2, 1, INT32_MAX, INT32_MIN, 16777218);
  CHECK_LANES(aie::to_fixed<int32>(y), whole[i]);
  CHECK_LANES(aie::to_fixed<int16>(y), limit<int16>(whole[i], 1));
  CHECK_LANES(aie::to_float(whole, 3), static_cast<float>(whole[i]) / 8);
}

TEST_CASE("conversions to bfloat16 match those captured on an NPU1" * doctest::test_suite("reference")) {
  std::string table = read_text(shared_path("reference/silicon/float_to_bfloat16.tsv"));
  int rows = 0;
  for (char* at = table.data() + table.find('\n'); at[0] != 0 && at[1] != 0; ++rows) {
    const Modes modes(strtoul(at, &at, 10));
    const auto bits = static_cast<uint32_t>(strtoul(at, &at, 16));
    const auto captured = strtoul(at, &at, 16);
    CHECK(narrowed_bits(bits) == captured);
  }
  CHECK(rows == 960);
}
