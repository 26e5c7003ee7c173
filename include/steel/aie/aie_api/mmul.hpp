// aie::mmul, for the shapes that each target has.
#pragma once

#include "../steel_aie/matrix.hpp"
#include "block_vector.hpp"
#include "multiply.hpp"

namespace aie {

namespace detail {

struct MatrixShape {
  unsigned m, k, n;
  unsigned accumulator_bits = 32;
};

template <size_t Count>
consteval unsigned find_shape(MatrixShape wanted, const MatrixShape (&shapes)[Count]) {
  for (const MatrixShape& shape : shapes) {
    if (shape.m == wanted.m && shape.k == wanted.k && shape.n == wanted.n) return shape.accumulator_bits;
  }
  return 0;
}

// Each gives the width that a shape accumulates in, or 0 if the target lacks it. `a` and `b` are the operands' widths.
// clang-format off
consteval unsigned aie2_shape(MatrixShape s, bool floating, unsigned a, unsigned b) {
  if (floating && a == 16) return find_shape(s, {{4, 8, 4}, {4, 8, 8}, {8, 8, 4}, {8, 8, 8}, {4, 16, 4}, {4, 16, 8}, {8, 1, 8}});
  if (floating && versal && find_shape(s, {{4, 2, 4}, {2, 2, 2}, {2, 4, 2}, {2, 8, 2}, {4, 2, 2}, {4, 4, 2}, {2, 4, 4}}) != 0) return 32;
  if (floating) return find_shape(s, {{4, 8, 4}, {4, 1, 4}, {4, 1, 8}});
  if (a == 8 && b == 4) return find_shape(s, {{4, 16, 8}, {8, 16, 8}, {4, 32, 8}});
  if (a == 8 && b == 8) return find_shape(s, {{2, 8, 8}, {4, 8, 4}, {4, 8, 8}, {8, 8, 4}, {8, 8, 8}, {1, 16, 8}, {2, 16, 8}, {4, 16, 4}, {4, 16, 8}, {8, 16, 8}, {4, 16, 16}});
  if (a == 8 && b == 16) return find_shape(s, {{4, 4, 4}, {4, 4, 8}});
  if (a == 16 && b == 8) return find_shape(s, {{4, 4, 4}, {4, 4, 8}, {8, 4, 4}, {8, 4, 8}, {2, 8, 8}, {4, 8, 4}, {2, 16, 8}, {4, 16, 8}});
  if (a == 16 && b == 16) return find_shape(s, {{8, 1, 8}, {4, 2, 8}, {8, 2, 8}, {2, 4, 8, 64}, {4, 4, 4, 64}, {4, 4, 8, 64}, {2, 8, 8, 64}, {4, 8, 8, 64}, {2, 8, 16, 64}});
  if (a == 16 && b == 32) return find_shape(s, {{2, 4, 8, 64}, {4, 4, 4, 64}});
  if (a == 32 && b == 16) return find_shape(s, {{4, 1, 8, 64}, {4, 2, 4, 64}, {2, 4, 8, 64}, {4, 4, 4, 64}, {4, 4, 8, 64}});
  if (a == 32 && b == 32) return find_shape(s, {{4, 1, 8, 64}, {4, 2, 4, 64}, {8, 2, 4, 64}, {4, 4, 4, 64}});
  return 0;
}

consteval unsigned aie2p_shape(MatrixShape s, bool floating, unsigned a, unsigned b) {
  if (floating && a == 16) return find_shape(s, {{4, 8, 4}, {4, 8, 8}, {8, 8, 4}, {8, 8, 8}, {8, 1, 8}});
  if (floating) return find_shape(s, {{4, 8, 4}, {4, 1, 4}, {4, 1, 8}});
  if (a == 8 && b == 4) return find_shape(s, {{4, 16, 16}});
  if (a == 8 && b == 8) return find_shape(s, {{2, 8, 8}, {4, 8, 8}, {8, 8, 8}, {4, 16, 8}, {8, 16, 8}});
  if (a == 8 && b == 16) return find_shape(s, {{8, 2, 8}, {4, 4, 8}});
  if (a == 16 && b == 8) return find_shape(s, {{4, 4, 8}, {8, 4, 8}, {4, 8, 8, 64}, {2, 16, 8, 64}, {4, 16, 8, 64}});
  if (a == 16 && b == 16) return find_shape(s, {{8, 1, 8}, {4, 2, 8}, {8, 2, 8}, {2, 4, 8, 64}, {4, 4, 8, 64}, {2, 8, 8, 64}, {4, 8, 8, 64}});
  if (a == 16 && b == 32) return find_shape(s, {{4, 4, 8, 64}});
  if (a == 32 && b == 16) return find_shape(s, {{4, 1, 8, 64}, {4, 2, 8, 64}, {2, 4, 8, 64}, {4, 4, 8, 64}});
  if (a == 32 && b == 32) return find_shape(s, {{4, 1, 8, 64}, {4, 2, 8, 64}, {8, 2, 8, 64}, {4, 4, 4, 64}, {4, 4, 8, 64}});
  return 0;
}
// clang-format on

template <unsigned M, unsigned K, unsigned N, class A, class B>
inline constexpr unsigned matrix_accumulator_bits = aie2p ? aie2p_shape({M, K, N}, Floating<A>, bits_of<A>, bits_of<B>)
                                                          : aie2_shape({M, K, N}, Floating<A>, bits_of<A>, bits_of<B>);

template <unsigned M, unsigned K, unsigned N, class A, class B, class Asked>
concept TargetHasMatrixShape =
    RealFactors<A, B> && matrix_accumulator_bits<M, K, N, A, B> != 0 &&
    (OneOf<Asked, accauto> || (HoldsProduct<Asked, A, B> && bits_of<Asked> <= matrix_accumulator_bits<M, K, N, A, B>));

#if __AIE_ARCH__ == 21 && AIE_API_EMULATE_BFLOAT16_MMUL_WITH_BFP16
inline constexpr bool bfloat16_through_blocks = true;
#else
inline constexpr bool bfloat16_through_blocks = false;
#endif

}  // namespace detail

/// C (M by N) plus A (M by K) times B (K by N), each one row-major vector. It starts as zero.
template <unsigned M_, unsigned K_, unsigned N_, class A, class B = A, class Tag = accauto>
  requires detail::TargetHasMatrixShape<M_, K_, N_, A, B, Tag>
class mmul {
  static constexpr bool wide = detail::matrix_accumulator_bits<M_, K_, N_, A, B> == 64;
  static constexpr bool through_blocks =
      detail::bfloat16_through_blocks && detail::OneOf<A, bfloat16> && K_ == 8 && N_ == 8;
  static constexpr bool in_halves = detail::SumsInHalves<M_, K_, N_, A, B>;

 public:
  static constexpr unsigned M = M_, K = K_, N = N_;
  static constexpr unsigned size_A = M * K, size_B = K * N, size_C = M * N;
  using accum_type = accum<detail::If<detail::Floating<A>, accfloat, detail::If<wide, acc64, acc32>>, size_C>;

  static constexpr unsigned size() { return size_C; }

  mmul() = default;
  STEEL_AIE_FLAT mmul(const accum_type& acc) : sum_(reordered<false>(acc)) {}
  template <class T>
  STEEL_AIE_FLAT mmul(const vector<T, size_C>& v, int shift = 0) : mmul(accum_type(v, shift)) {}

  STEEL_AIE_FLAT void mac(const vector<A, size_A>& a, const vector<B, size_B>& b) {
    using namespace detail;
    if constexpr (through_blocks) {
      sum_ = multiply_through_blocks<M, in_halves>(sum_, a.lanes, b.lanes);
    } else {
      sum_ = multiply_matrices<M, K, N, in_halves>(sum_, a, b);
    }
  }
  STEEL_AIE_FLAT void mul(const vector<A, size_A>& a, const vector<B, size_B>& b) {
    sum_ = accum_type();
    mac(a, b);
  }

  [[nodiscard]] STEEL_AIE_FLAT accum_type to_accum() const { return reordered<true>(sum_); }
  STEEL_AIE_FLAT operator accum_type() const { return to_accum(); }
  template <class T>
  [[nodiscard]] STEEL_AIE_FLAT vector<T, size_C> to_vector(int shift = 0) const {
    return to_accum().template to_vector<T>(shift);
  }

 private:
  template <bool Back>
  STEEL_AIE_FLAT static accum_type reordered(const accum_type& sums) {
    if constexpr (in_halves) {
      using Order = detail::Halved<A>;
      return accum_type(
          detail::permute<size_C, detail::If<Back, typename Order::ToRows, typename Order::FromRows>>(sums.lanes));
    } else {
      return sums;
    }
  }

  accum_type sum_;
};

}  // namespace aie
