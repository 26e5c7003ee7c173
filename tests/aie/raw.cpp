#include "fixture.hpp"

using namespace libsteel::test;

namespace {

template <class Sum>
concept NarrowsToAQuarter = requires(Sum sum) { ssrs(sum, 0); };
template <class V>
concept WidensToWords = requires(V v) { sups(v, 0); };
template <class V>
concept HasAtMost = requires(V v) { le(v, v); };
template <class Iterator>
concept Jumps = requires(Iterator at) { at += 2; };

static_assert(NarrowsToAQuarter<v32acc32> && NarrowsToAQuarter<v16acc64> && !NarrowsToAQuarter<v16acc32>);
static_assert(WidensToWords<v32uint8> && !WidensToWords<v16int32> && !WidensToWords<v16int8>);
static_assert(WidensToWords<v64int8> == (__AIE_ARCH__ == 21));
static_assert(HasAtMost<v32bfloat16> && !HasAtMost<v16float> && !HasAtMost<v16int16>);

template <class T, unsigned N>
void check_comparisons() {
  const auto a = random_vector<T, N>().to_native(), b = random_vector<T, N>().to_native();
  const auto less = lt(a, b);
  static_assert(sizeof less == (N == 64 ? 8 : 4));
  for (unsigned i = 0; i < N; ++i) CHECK((less >> i & 1U) == (a[i] < b[i]));
  CHECK(gt(b, a) == less);
  CHECK(__builtin_popcountll(ge(a, b) ^ less) == N);
  CHECK_LANES(sel(a, b, less), a[i] < b[i] ? b[i] : a[i]);
  if constexpr (HasAtMost<decltype(a)>) {
    CHECK(le(a, b) == (less | eq(a, b)));
    CHECK(ne(a, b) == (less | gt(a, b)));
    CHECK_LANES(abs(a), static_cast<double>(a[i]) < 0 ? static_cast<T>(-a[i]) : a[i]);
  }
}

}  // namespace

TEST_CASE("raw comparisons give a bit for each lane, and sel follows those bits") {
  check_comparisons<int8, 64>();
  check_comparisons<uint32, 16>();
  check_comparisons<bfloat16, 32>();
  check_comparisons<float, 16>();
}

TEST_CASE("raw shifts into and out of accumulators follow the core's modes") {
  const Modes modes(rnd_pos_inf, 1);
  const auto bytes = random_vector<uint8, 32>();
  const v32acc32 wide = sups(bytes, 3);
  CHECK_LANES(ussrs(wide, 4), (bytes[i] + 1) / 2);
  CHECK_LANES(ssrs(wide, 3), bytes[i] < 127 ? bytes[i] : 127);
  CHECK_LANES(lsrs(wide, 0), bytes[i] * 8);
  CHECK_LANES(srs_to_v32uint16(ups_to_v32acc32(bytes, 1), 0), bytes[i] * 2);
  CHECK_LANES(lsrs(sups(bytes, 0, 1), 0), static_cast<int8>(bytes[i]));
  CHECK_LANES(ssrs(wide, 3, 0), bytes[i]);
  const auto shorts = random_vector<int16, 16>();
  CHECK_LANES(lsrs(lups(shorts, 20), 4), shorts[i] * 65536);
  CHECK_LANES(ulsrs(lups(shorts, 0), 0), shorts[i] < 0 ? 0 : shorts[i]);

  const auto reals = random_vector<bfloat16, 16>();
  CHECK_LANES(v16float(shift(ups(reals), ups(reals), 3)), reals[(i + 3) % 16]);
  CHECK_LANES(broadcast_to_v32bfloat16(extract_v4bfloat16(reals, 1)), reals[4 + i % 4]);
}

TEST_CASE("extremes come with the lanes that chose the second operand") {
  const auto a = vector_of<int16, 32>([](unsigned i) { return i % 3; }), b = aie::broadcast<int16, 32>(1);
  const auto [most, was_less] = aie::max_cmp(a, b);
  const auto [least, was_not_less] = aie::min_cmp(a, b);
  CHECK_LANES(most, i % 3 == 2 ? 2 : 1);
  CHECK_LANES(least, i % 3 == 0 ? 0 : 1);
  CHECK(was_less.to_uint32() == 0x49249249U);
  CHECK(was_not_less == ~was_less);
}

TEST_CASE("products of lanes, and sums of several vectors") {
  const auto small = vector_of<int16, 16>([](unsigned i) { return i % 4 == 1 ? -3 : 1; });
  CHECK(aie::reduce_mul(small) == 81);
  CHECK(aie::reduce_mul(aie::concat(small, small, small, aie::broadcast<int16, 16>(1))) == int16(81 * 81 * 81));
  CHECK(aie::reduce_mul(aie::vector<float, 4>(0.5F, 3, -2, 7)) == -21);
  const Modes modes(rnd_floor, 1);
  CHECK(aie::reduce_mul(aie::broadcast<int8, 16>(2)) == 127);
  CHECK(aie::reduce_mul<acc64>(aie::broadcast<int16, 16>(2)) == 0);
  CHECK_LANES(aie::reduce_add_v(small, aie::abs(small)), i == 1 ? 24 : 0);
}

TEST_CASE("squared magnitudes") {
  const aie::vector<int16, 8> parts(3, 4, -5, 12, 0, -7, 300, 400);
  const aie::vector<int32, 4> expected(25, 169, 49, 250000);
  CHECK_LANES(aie::abs_square(parts.cast_to<cint16>()), expected[i]);
  CHECK_LANES(aie::abs_square(parts.unpack().cast_to<cint32>(), 2), expected[i] >> 2);
  CHECK(aie::abs_square(cfloat{3, 4}) == 25);
}

TEST_CASE("floor loads and stores round their address down") {
  alignas(64) int32 data[32];
  for (int i = 0; i < 32; ++i) data[i] = i;
  CHECK_LANES(aie::load_floor_v<8>(data + 13), 8 + i);
  CHECK_LANES(aie::load_floor_v<8>(data + 29, 16), 16 + i);
  CHECK_LANES(aie::load_floor_bytes_v<4>(data + 7, 16), 4 + i);
  CHECK(aie::store_floor_v(data + 23, aie::zeros<int32, 8>()) == data + 16);
  CHECK((data[15] == 15 && data[16] == 0 && data[24] == 24));
}

TEST_CASE("circular iterators go round, and only the random ones jump") {
  alignas(64) int32 data[24];
  for (int i = 0; i < 24; ++i) data[i] = i;
  auto each = aie::begin_circular(data, 5);
  for (int i = 0; i < 12; ++i) CHECK(*each++ == i % 5);
  auto vectors = aie::cbegin_vector_circular<8>(data);
  for (unsigned turn = 0; turn < 4; ++turn) {
    const auto v = *vectors++;
    CHECK_LANES(v, turn % 3 * 8 + i);
  }
  auto jumping = aie::begin_vector_random_circular<8, 16>(data);
  *(jumping -= 1) = aie::zeros<int32, 8>();
  CHECK((data[7] == 7 && data[8] == 0 && data[16] == 16));
  CHECK(aie::cbegin_random_circular<7>(data)[-9] == 5);
  CHECK(jumping + 1 == aie::begin_vector_random_circular<8, 16>(data));
  static_assert(Jumps<decltype(jumping)> && !Jumps<decltype(each)> && !Jumps<decltype(vectors)>);
}
