// Matrix products. A matrix lies in panels: strips of a few columns, each row-major, one after the other. So the
// operand of an mmul is one aligned load, and a DMA makes the layout with three dimensions.
#pragma once

#include <aie_api/aie.hpp>
#include <steel/kernels/mmul_plan.hpp>

namespace steel_kernels {

inline constexpr int npu_generation = __AIE_ARCH__ - 19;

/// The blocked loop of every matrix kernel.
template <class T, Factors Of = factors_of<T>>
struct Product {
  static constexpr MmulPlan plan = mmul_plan(npu_generation, Of);
  static constexpr int r = plan.rows, s = plan.depth, t = plan.columns;
  using Mmul = aie::mmul<r, s, t, T, T>;

  /// Gives the operand at a row and a column of a matrix of `Rows` rows, in panels of `Width`.
  template <int Lanes, int Rows, int Width>
  struct Panels {
    const T* matrix;

    __attribute__((always_inline)) aie::vector<T, Lanes> operator()(int row, int column) const {
      return aie::load_v<Lanes>(matrix + column * Rows + row * Width);
    }
  };
  template <int Rows>
  using Left = Panels<r * s, Rows, s>;
  template <int Rows>
  using Right = Panels<s * t, Rows, t>;

  /// Adds `a` times `b` to at least the first `rows` and `columns` of `c`, which has `M` rows.
  template <int M, int K, class Sum, class A, class B>
  static void add(A a, B b, Sum* __restrict c, int rows, int columns) {
    for (int column = 0; column < columns; column += plan.across * t)
      for (int row = 0; row < rows; row += plan.down * r) add_block<M, K>(a, b, c, row, column);
  }

 private:
  template <int M, int K, class Sum, class A, class B>
  __attribute__((always_inline)) static void add_block(A a, B b, Sum* __restrict c, int row, int column) {
    constexpr int across = plan.across, count = plan.down * across;
    c += column * M + row * t;
    Mmul sums[count];
#pragma GCC unroll 16
    for (int i = 0; i < count; ++i) sums[i] = Mmul(aie::load_v<r * t>(c + (i % across * M + i / across * r) * t));
#pragma GCC unroll 1
    for (int k = 0; k < K; k += s) {
      aie::vector<T, s * t> right[across];
#pragma GCC unroll 4
      for (int j = 0; j < across; ++j) right[j] = b(k, column + j * t);
#pragma GCC unroll 4
      for (int i = 0; i < plan.down; ++i) {
        const aie::vector<T, r * s> left = a(row + i * r, k);
#pragma GCC unroll 4
        for (int j = 0; j < across; ++j) sums[i * across + j].mac(left, right[j]);
      }
    }
#pragma GCC unroll 16
    for (int i = 0; i < count; ++i)
      aie::store_v(c + (i % across * M + i / across * r) * t, sums[i].template to_vector<Sum>());
  }
};

template <int Count, class Sum>
void clear_sums(Sum* __restrict sums) {
  for (int i = 0; i < Count; i += 16) aie::store_v(sums + i, aie::zeros<Sum, 16>());
}

template <class T, int M, int K, int N, Factors Of = factors_of<T>, class Sum>
void matmul(const T* __restrict a, const T* __restrict b, Sum* __restrict c, int rows, int columns, int accumulate) {
  using P = Product<T, Of>;
  event0();
  if (accumulate == 0) clear_sums<M * N>(c);
  P::template add<M, K>(typename P::template Left<M>{a}, typename P::template Right<K>{b}, c, rows < M ? rows : M,
                        columns < N ? columns : N);
  event1();
}

/// The same, where `a` is only the `Strip` rows from row `first` on. The strip of row 0 comes first.
template <class T, int M, int K, int N, int Strip, Factors Of = factors_of<T>, class Sum>
void matmul_strip(const T* __restrict a, const T* __restrict b, Sum* __restrict c, int first, int rows, int columns,
                  int accumulate) {
  using P = Product<T, Of>;
  event0();
  if (accumulate == 0 && first == 0) clear_sums<M * N>(c);
  P::template add<M, K>(typename P::template Left<Strip>{a}, typename P::template Right<K>{b}, c + first * P::t,
                        rows - first < Strip ? rows - first : Strip, columns < N ? columns : N);
  event1();
}

}  // namespace steel_kernels
