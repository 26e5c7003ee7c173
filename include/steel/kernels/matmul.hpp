// Matrix products. A matrix lies in panels: strips of a few columns, each row-major, one after the other. So the
// operand of an mmul is one aligned load, and a DMA makes the layout with three dimensions.
#pragma once

#include <steel/kernels/loops.hpp>
#include <steel/kernels/mmul_plan.hpp>

namespace steel_kernels {

/// The blocked loop of every matrix kernel.
template <class T, Factors Of = factors_of<T>>
struct Product {
  static constexpr MmulPlan plan = mmul_plan(npu_generation, Of);
  static constexpr int r = plan.rows, s = plan.depth, t = plan.columns;
  using Mmul = aie::mmul<r, s, t, T, T>;

  /// A place in a matrix of `Rows` rows, in panels of `Width`. The loop reads all operands through such cursors.
  template <int Lanes, int Rows, int Width>
  struct Panels {
    const T* at;

    [[nodiscard]] STEEL_KERNEL_INLINE Panels moved(int down, int across) const {
      return {at + across * Rows + down * Width};
    }
    STEEL_KERNEL_INLINE aie::vector<T, Lanes> operator*() const { return aie::load_v<Lanes>(at); }
  };
  template <int Rows>
  using Left = Panels<r * s, Rows, s>;
  template <int Rows>
  using Right = Panels<s * t, Rows, t>;

  /// Adds `a` times `b` to at least the first `rows` and `columns` of `c`, which has `M` rows.
  template <int M, int K, class Sum, class A, class B>
  STEEL_KERNEL_INLINE static void add(A a, B b, Sum* c, int rows, int columns) {
    const int blocks = rows > 0 ? static_cast<int>((rows - 1U) / (plan.down * r)) + 1 : 0;
    STEEL_ROLLED
    for (; columns > 0; columns -= plan.across * t) {
      A left = a;
      Sum* block = c;
      repeat(blocks, [&]() STEEL_KERNEL_FLAT {
        add_block<M, K>(left, b, block);
        left = left.moved(plan.down * r, 0);
        block += plan.down * r * t;
      });
      b = b.moved(0, plan.across * t);
      c += plan.across * t * M;
    }
  }

 private:
  template <int M, int K, class Sum, class A, class B>
  STEEL_KERNEL_INLINE static void add_block(A a, B b, Sum* c) {
    constexpr int across = plan.across, count = plan.down * across;
    const auto place = [&](int i) STEEL_KERNEL_FLAT { return c + (i % across * M + i / across * r) * t; };
    Mmul sums[count];
    unroll<count>([&](int i) STEEL_KERNEL_FLAT { sums[i] = Mmul(aie::load_v<r * t>(place(i))); });
    const auto step = [&](auto... /*turn*/) STEEL_KERNEL_FLAT {
      aie::vector<T, s * t> right[across];
      unroll<across>([&](int j) STEEL_KERNEL_FLAT { right[j] = *b.moved(0, j * t); });
      unroll<plan.down>([&](int i) STEEL_KERNEL_FLAT {
        const aie::vector<T, r * s> left = *a.moved(i * r, 0);
        unroll<across>([&](int j) STEEL_KERNEL_FLAT { sums[i * across + j].mac(left, right[j]); });
      });
      a = a.moved(0, s);
      b = b.moved(s, 0);
    };
    // Without a loop, a few steps overlap the loads and stores of the sums.
    if constexpr (K / s <= 4) unroll<K / s>(step);
    if constexpr (K / s > 4) repeat(exactly<K / s>, step);
    unroll<count>([&](int i) STEEL_KERNEL_FLAT { aie::store_v(place(i), sums[i].template to_vector<Sum>()); });
  }
};

template <int Count, class Sum>
STEEL_KERNEL_INLINE void clear_sums(Sum* sums) {
  transform<16>(exactly<Count>, []() STEEL_KERNEL_FLAT { return aie::zeros<Sum, 16>(); }, sums);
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
