#include <aie_api/utils.hpp>

#include "fixture.hpp"

using namespace libsteel::test;

TEST_CASE_TEMPLATE("shuffles move the lanes that they should", T, uint8, float) {
  constexpr unsigned n = 64 / sizeof(T);
  const auto both = vector_of<T, 2 * n>([](unsigned i) { return i; });
  const auto a = both.template extract<n>(0);
  const auto b = both.template extract<n>(1);
  for (const unsigned by : {0U, 3U, n / 2, n / 2 + 1, n}) {
    CHECK_LANES(aie::shuffle_down_fill(a, b, by), i + by);
    CHECK_LANES(aie::shuffle_up_fill(b, a, by), n + i - by);
  }
  CHECK_LANES(aie::shuffle_down_fill(a, b, 1), i + 1);
  CHECK_LANES(aie::shuffle_up_fill(b, a, 1), n + i - 1);
  CHECK_LANES(aie::shuffle_up_replicate(b, 2), i < 2 ? n : n + i - 2);
  CHECK_LANES(aie::shuffle_down_rotate(a, 5), (i + 5) % n);
  CHECK_LANES(aie::reverse(a), n - 1 - i);
  for (unsigned c = 1; c < n; c *= 2) {
    CHECK_LANES(aie::filter_odd(a, c), i / c * 2 * c + c + i % c);
    CHECK_LANES(aie::transpose(a, c, n / c), i % c * (n / c) + i / c);
    const auto zipped = aie::interleave_zip(a, b, c);
    CHECK_LANES(aie::concat(zipped), i / c % 2 * n + i / (2 * c) * c + i % c);
    CHECK_LANES(aie::concat(aie::interleave_unzip(zipped.first, zipped.second, c)), i);
  }
}

TEST_CASE("parts and single lanes") {
  auto v = vector_of<int16, 64>([](unsigned i) { return i; });
  const auto third = v.extract<8>(2);
  CHECK_LANES(aie::concat(third, third, v.extract<8>(4), third), i / 8 == 2 ? 16 + i : 16 + i % 8);
  CHECK_LANES(third.grow_replicate<32>(), 16 + i % 8);
  CHECK_LANES(third.grow<32>(1).extract<8>(1), 16 + i);
  v.insert(5, third);
  v[0] = v[9];
  CHECK_LANES(v, i == 0 ? 9 : i / 8 == 5 ? i - 24 : i);
  CHECK_LANES(v.extract<8>(1).push(7), 7 + i);
}

TEST_CASE("iterators step by whole vectors") {
  alignas(64) int32 data[48] = {};
  auto out = aie::begin_restrict_vector<16>(data);
  aie::unroll_times<3>([&](auto index) { *out++ = aie::broadcast<int32, 16>(index + 1); });
  CHECK(data[15] + data[16] + data[47] == 6);
  CHECK_LANES(aie::cbegin_vector<16>(data)[2], 3);
  // AMD's iterators cannot be read while they are const themselves.
  const auto can_read = []<class It>(It& it) { return std::bool_constant<requires { *it; } || requires { it[0]; }>{}; };
  const auto fixed = aie::begin_vector<16>(data);
  static_assert(!decltype(can_read(fixed))::value);
}

TEST_CASE("raw vectors and intrinsics mix with the API") {
  alignas(64) int32 data[16];
  const auto ramp = vector_of<int32, 16>([](unsigned i) { return i; });
  *reinterpret_cast<v16int32*>(data) = add(ramp, broadcast_to_v16int32(16));
  const v16int32 next = aie::load_v<16>(data);
  CHECK_LANES(shift_bytes(ramp, next, 8), i + 2);
  CHECK_LANES(shuffle(ramp, next, T32_2x16_hi), 8 + i / 2 + i % 2 * 16);
  CHECK_LANES(shuffle(ramp, next, T32_16x2_lo), 2 * i);
  CHECK_LANES(extract_v8int32(concat(next, ramp), 3), 8 + i);
  CHECK(ext_elem(upd_elem(next, 3, -1), 3) == -1);
  CHECK(v32int16(next)[2] == 17);
}

TEST_CASE("raw conversions and products") {
  const auto shorts = random_vector<int16, 16>();
  CHECK_LANES(lsrs(sups(shorts, 2), 3), shorts[i] >> 1);
  const auto a = random_vector<bfloat16, 32>();
  const auto b = random_vector<bfloat16, 32>();
  CHECK_LANES(to_v16bfloat16(ups_to_v16accfloat(a.extract<16>(1))), a[16 + i]);
#if __AIE_ARCH__ == 20
  CHECK_LANES(v16float(mac_elem_16_2(a, b, broadcast_to_v16accfloat(1))),
              1 + float(a[i]) * b[i] + float(a[i + 16]) * b[i + 16]);
  aie::mmul<4, 8, 4, bfloat16> product;
  product.mul(a, b);
  CHECK_LANES(v16float(mul_4x8_8x4(a, b)), product.to_vector<float>().get(i));
#else
  CHECK_LANES(v32float(mul_elem_32(a, b)), float(a[i]) * b[i]);
#endif
}
