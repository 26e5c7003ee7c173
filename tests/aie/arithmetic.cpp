#include "fixture.hpp"

using namespace libsteel::test;

namespace {

template <class A, class B>
concept Addable = requires(A a, B b) { aie::add(a, b); };
template <class A, class B>
concept Multipliable = requires(A a, B b) { aie::mul(a, b); };

}  // namespace

TEST_CASE("the sum of bfloat16 lanes is rounded once") {
  // Each 1 alone would vanish beside 256.
  const auto lanes = vector_of<bfloat16, 16>([](unsigned i) { return i == 0 ? 256 : i == 1 || i == 8 ? 1 : 0; });
  CHECK(aie::reduce_add(lanes) == 258.0F);
}

TEST_CASE("a mask with any one lane set is not empty") {
  const auto check = []<unsigned N>(const aie::mask<N>& none) {
    CHECK(none.empty());
    for (unsigned lane = 0; lane < N; ++lane) {
      aie::mask<N> one = none;
      one.set(lane);
      CHECK(!one.empty());
    }
  };
  check(aie::mask<4>{});
  check(aie::mask<16>{});
  check(aie::mask<128>{});
}

TEST_CASE_TEMPLATE("lane arithmetic agrees with scalar arithmetic", T, uint8, int32, bfloat16) {
  using Exact = std::conditional_t<std::is_integral_v<T>, int64_t, float>;
  const Modes modes(rnd_conv_even);
  const auto a = random_vector<T, 32>();
  const auto b = random_vector<T, 32>();
  CHECK_LANES(aie::add(a, b), Exact(a[i]) + b[i]);
  CHECK_LANES(aie::sub(b[3], a), Exact(b[3]) - a[i]);
  CHECK_LANES(aie::max(a, b), a[i] > b[i] ? a[i] : b[i]);
  CHECK_LANES(aie::min(a, b[0]), a[i] < b[0] ? a[i] : b[0]);
  CHECK_LANES(aie::abs(a), a[i] < 0 ? -Exact(a[i]) : Exact(a[i]));
  CHECK_LANES(aie::select(a, b, aie::lt(a, b)), a[i] < b[i] ? b[i] : a[i]);
  CHECK_LANES(aie::msc(aie::mul(a, b), a, b[1]).template to_vector<T>(), Exact(a[i]) * b[i] - Exact(a[i]) * b[1]);
  T most = a[0];
  for (unsigned i = 0; i < 32; ++i) most = a[i] > most ? a[i] : most;
  CHECK(static_cast<Exact>(aie::reduce_max(a)) == static_cast<Exact>(most));
  CHECK(static_cast<Exact>(aie::reduce_add(vector_of<T, 16>([](unsigned i) { return i; }))) == 120);
}

TEST_CASE("bfloat16 sums follow the rounding mode, which starts as floor") {
  const auto a = aie::broadcast<bfloat16, 16>(256);
  CHECK_LANES(aie::add(a, bfloat16(1.5F)), 256);
  CHECK_LANES(aie::sub(aie::neg(a), bfloat16(0.5F)), -258);
  const Modes modes(rnd_conv_even);
  CHECK_LANES(aie::add(a, bfloat16(1.5F)), 258);
}

TEST_CASE("bfloat16 sums keep their lanes in every mode, and beside a NaN") {
  const auto numbers = vector_of<bfloat16, 16>([](unsigned i) { return i; });
  auto spoilt = numbers;
  spoilt[0] = __builtin_nanf("");
  for (const unsigned mode : {rnd_floor, rnd_conv_even}) {
    const Modes modes(mode);
    CHECK_LANES(aie::add(numbers, numbers), 2 * i);
    auto sums = aie::add(numbers, spoilt);
    CHECK(__builtin_isnan(static_cast<float>(sums.get(0))));
    sums[0] = 0;
    CHECK_LANES(sums, 2 * i);
  }
}

TEST_CASE("float sums use denormal operands and flush denormal results") {
  const auto tiny = aie::broadcast<float, 16>(0x1p-127F);
  CHECK_LANES(aie::add(tiny, tiny), 0x1p-126F);
  CHECK_LANES(aie::sub(tiny, 0x1p-126F).cast_to<uint32>(), 0x80000000);
}

TEST_CASE("accumulators have the device's widths") {
  const auto most = aie::broadcast<int16, 16>(INT16_MIN);
  const auto narrow = aie::mac_square(aie::mul_square(most), most);
  const auto wide = aie::mac_square(aie::mul_square<acc48>(most), most);
  CHECK_LANES(narrow.to_vector<int16>(20), -2048);
  CHECK_LANES(wide.to_vector<int16>(20), 2048);
  CHECK_LANES(aie::add(wide, most).to_vector<int32>(15), 65535);
  static_assert(std::is_same_v<decltype(aie::mul(most, 3)), aie::accum<acc64, 16>>);
}

TEST_CASE("saturating sums, bit operations and operators") {
  using namespace aie::operators;
  const aie::vector<int8, 16> a(100, -100, 5);
  const aie::vector<int8, 16> doubled(127, -128, 10);
  CHECK_LANES(aie::saturating_add(a, a), doubled[i]);
  CHECK_LANES(aie::maxdiff(a, int8{3}), a[i] > 3 ? a[i] - 3 : 0);
  CHECK_LANES((~a & doubled) - a, (~a[i] & doubled[i]) - a[i]);
  CHECK((a > int8{0}).to_uint32() == 0b101);
}

TEST_CASE("a mask is a set of lanes") {
  auto mask = aie::mask<64>::from_uint32(0x11U, 0x80000000U);
  mask.set(1);
  mask.clear(0);
  CHECK(mask.to_uint64() == 0x8000000000000012);
  CHECK((mask << 4).to_uint64() == 0x120);
  CHECK((mask >> 4).to_uint32(1) == 0x08000000);
  CHECK((~mask).count() == 61);
  CHECK(aie::mask<4>::from_uint32(0xf9U).to_uint32() == 9);
  CHECK(aie::mask<16>::from_uint32(0x18102U).to_uint32() == 0x8102);
  CHECK(aie::mask<128>::from_uint64(1, 0x8000000100000002).to_uint64(1) == 0x8000000100000002);
}

TEST_CASE("weighted and sliding sums") {
  const auto weights = random_vector<int8, 32>();
  const auto data = random_vector<uint8, 64>();
  const auto sum = aie::accumulate<32>(weights, 2, data.extract<32>(0), data.extract<32>(1));
  CHECK_LANES(sum.to_vector<int32>(), weights[2] * data[i] + weights[3] * data[32 + i]);
  const auto slid = aie::sliding_mul_xy_ops<32, 8, 1, 1, int8, uint8>::mul(weights, 8, data, 40);
  const auto expected = [&](unsigned lane) {
    int total = 0;
    for (unsigned p = 0; p < 8; ++p) total += weights[8 + p] * data[(40 + lane + p) % 64];
    return total;
  };
  CHECK_LANES(slid.to_vector<int32>(), expected(i));
}

TEST_CASE("operands that the device would refuse do not mix") {
  static_assert(Addable<aie::vector<int16>, int16> && !Addable<aie::vector<int16>, int>);
  static_assert(!Addable<aie::vector<int16, 16>, aie::vector<int16, 32>>);
  static_assert(Multipliable<aie::vector<bfloat16>, bfloat16> && !Multipliable<aie::vector<bfloat16>, float>);
  static_assert(!Multipliable<aie::vector<int8>, int>);
  CHECK(!std::is_convertible_v<aie::accum<acc32, 32>, aie::vector<int16, 32>>);
  CHECK(std::is_convertible_v<aie::accum<accfloat, 32>, aie::vector<bfloat16, 32>>);
}
