#include <bit>

#include "fixture.hpp"

using namespace libsteel::test;

namespace {

template <unsigned M, unsigned K, unsigned N, class A, class B = A, class Tag = accauto>
concept Has = requires { typename aie::mmul<M, K, N, A, B, Tag>; };

template <class T, unsigned N>
auto numbers(const aie::vector<T, N>& v) {
  if constexpr (steel_aie::Nibble<T>) {
    return v.unpack();
  } else {
    return v;
  }
}

template <class T, unsigned N>
aie::vector<T, N> operand(bool all_lowest) {
  if constexpr (steel_aie::Nibble<T>) {
    return random_vector<int8, N / 2>().template cast_to<T>();
  } else if constexpr (steel_aie::Integer<T>) {
    return all_lowest ? aie::broadcast<T, N>(std::numeric_limits<T>::min()) : random_vector<T, N>();
  } else {
    return random_vector<T, N>();
  }
}

/// Compares whole accumulator lanes, so that a wrong width shows.
template <unsigned M, unsigned K, unsigned N, class A, class B = A>
void check_product() {
  using Product = aie::mmul<M, K, N, A, B>;
  using Lane = steel_aie::Lane<typename Product::accum_type::value_type>;
  using Sum = std::conditional_t<steel_aie::Floating<A>, float, steel_aie::Unsigned<sizeof(Lane)>>;
  Product product;
  std::array<Sum, M * N> expected{};
  for (int step = 0; step < 6; ++step) {
    const auto a = operand<A, M * K>(step == 0);
    const auto b = operand<B, K * N>(step == 0);
    product.mac(a, b);
    const auto x = numbers(a);
    const auto y = numbers(b);
    for (unsigned i = 0; i < M * N; ++i) {
      for (unsigned k = 0; k < K; ++k)
        expected[i] += static_cast<Sum>(x[i / N * K + k]) * static_cast<Sum>(y[k * N + i % N]);
    }
  }
  INFO(M, "x", K, "x", N);
  CHECK((std::bit_cast<std::array<Sum, M * N>>(product.to_accum()) == expected));
}

}  // namespace

TEST_CASE("floating point matrix products") {
  check_product<4, 8, 4, bfloat16>();
  check_product<4, 8, 8, bfloat16>();
  check_product<8, 8, 8, bfloat16>();
  check_product<8, 1, 8, bfloat16>();
  check_product<4, 8, 4, float>();
}

TEST_CASE("integer matrix products are exact") {
  check_product<4, 8, 8, int8>();
  check_product<8, 8, 8, int8>();
  check_product<2, 8, 8, uint8, int8>();
  check_product<2, 8, 8, int8, uint8>();
  check_product<4, 4, 8, int16, int8>();
  check_product<4, 2, 8, int16>();
  check_product<4, 4, 8, int16>();
  check_product<4, 2, 8, uint16, int16>();
  check_product<4, 4, 4, int32>();
  check_product<4, 16, steel_aie::aie2p ? 16 : 8, int8, int4>();
}

TEST_CASE("a product starts from a vector, and mul starts it again") {
  aie::mmul<2, 8, 8, int8> product(aie::broadcast<int16, 16>(5), 2);
  CHECK_LANES(product.to_vector<int32>(), 20);
  product.mul(aie::broadcast<int8, 16>(2), aie::broadcast<int8, 64>(-3));
  CHECK_LANES(product.to_vector<int16>(4), -3);
}

TEST_CASE_TEMPLATE("the sums that a product starts from keep their places", T, int8, bfloat16) {
  using Sum = std::conditional_t<steel_aie::Floating<T>, float, int32>;
  aie::mmul<8, 8, 8, T> product(vector_of<Sum, 64>([](unsigned i) { return i; }));
  product.mac(aie::broadcast<T, 64>(2), aie::broadcast<T, 64>(3));
  CHECK_LANES(product.template to_vector<Sum>(), i + 48);
}

TEST_CASE("each target has only its own shapes") {
  CHECK(Has<4, 4, 4, int16> == !steel_aie::aie2p);
  CHECK(Has<4, 16, 8, bfloat16> == !steel_aie::aie2p);
  CHECK(Has<4, 16, 16, int8, int4> == steel_aie::aie2p);
  CHECK(!Has<4, 4, 4, bfloat16>);
  CHECK(!Has<4, 8, 4, bfloat16, float>);
  CHECK(!Has<4, 8, 8, int8, int8, acc64>);
  CHECK(!Has<4, 4, 4, int32, int32, acc32>);
}
