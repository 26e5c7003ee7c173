// Products of small row-major matrices. Each step adds one group of consecutive k to every lane of the result. The
// shuffles of A depend on A alone and those of B on B alone, so a blocked kernel shares them between its products.
#pragma once

#include "dot.hpp"
#include "matrix_avx2.hpp"
#include "raw.hpp"

namespace steel_aie {

template <unsigned Groups, unsigned N, unsigned Group>
struct RowGroup {
  constexpr unsigned operator()(unsigned lane) const { return lane / N * Groups + Group; }
};
template <unsigned Size, unsigned N, unsigned Group>
struct ColumnGroup {
  constexpr unsigned operator()(unsigned i) const { return (Group * Size + i % Size) * N + i / Size % N; }
};

/// For each lane of an M by N result, one group of its row of A, packed in a `Word`.
template <class Word, unsigned M, unsigned N, unsigned Group, class E, unsigned MK>
STEEL_AIE_INLINE Lanes<Word, M * N> row_group(const Lanes<E, MK>& a) {
  return permute<M * N, RowGroup<MK / M * sizeof(E) / sizeof(Word), N, Group>>(view<Word>(a));
}

/// The same for its column of B, but only as many rows of the result as fill a register: the rest repeat them.
template <class Word, unsigned M, unsigned N, unsigned Group, class E, unsigned KN>
STEEL_AIE_INLINE auto column_group(const Lanes<E, KN>& b) {
  constexpr unsigned size = bits_of<Word> / bits_of<E>;
  constexpr unsigned filling = fits<Word, M * N> ? M * N : fits<Word, N> ? register_bytes / sizeof(Word) : N;
  return view<Word>(permute<filling * size, ColumnGroup<size, N, Group>>(b));
}

/// `M` rows of `N` lanes, each all one word. The words are `Stride` apart.
template <unsigned M, unsigned N, unsigned Stride>
STEEL_AIE_INLINE Lanes<uint32, M * N> spread(const uint32* first) {
  if constexpr (M == 1) {
    return splat<N>(*first);
  } else {
    return join(spread<M / 2, N, Stride>(first), spread<M / 2, N, Stride>(first + M / 2 * Stride));
  }
}

/// Where a register holds one row of the result, A goes through memory: a load spreads a word over a register for
/// nothing, while a shuffle across its halves is slow.
template <unsigned M, unsigned K, unsigned N>
STEEL_AIE_INLINE Lanes<uint32, M * N> add_row_dots(Lanes<uint32, M * N> sum, const Lanes<int16, M * K>& a,
                                                   const Lanes<int16, K * N>& b) {
  uint32 pairs[M * K / 2];
  store(pairs, a);
  asm("" : "+m"(pairs));
  each_group<K / 2>([&]<unsigned G>() STEEL_AIE_FLAT {
    sum = map<uint32>(DotInt16{}, sum, spread<M, N, K / 2>(pairs + G),
                      replicate<M * N>(column_group<uint32, M, N, G>(b)));
  });
  return sum;
}

template <unsigned M, unsigned K, unsigned N, class Word, class Dot, class Sum, class A, class B>
STEEL_AIE_INLINE Lanes<Sum, M * N> add_dots(Dot dot, Lanes<Sum, M * N> sum, const Lanes<A, M * K>& a,
                                            const Lanes<B, K * N>& b) {
  each_group<K * sizeof(A) / sizeof(Word)>([&]<unsigned G>() STEEL_AIE_FLAT {
    sum = map<Sum>(dot, sum, row_group<Word, M, N, G>(a), replicate<M * N>(column_group<Word, M, N, G>(b)));
  });
  return sum;
}

/// The byte instruction wants A unsigned, so a signed A is raised by 128 and 128 times B's column sums come off again.
template <unsigned M, unsigned K, unsigned N, class A>
STEEL_AIE_INLINE Lanes<uint32, M * N> add_byte_dots(const Lanes<uint32, M * N>& sum, const Lanes<A, M * K>& a,
                                                    const Lanes<int8, K * N>& b) {
  if constexpr (is_signed<A>) {
    decltype(column_group<uint32, M, N, 0>(b)) excess{};
    each_group<K / 4>([&]<unsigned G>() STEEL_AIE_FLAT {
      excess = map<uint32>(DotBytes{}, excess, splat<sizeof excess / 4>(0x80808080U), column_group<uint32, M, N, G>(b));
    });
    const auto raised = map<uint8>(Xor{}, view<uint8>(a), splat<M * K>(uint8{0x80}));
    return add_byte_dots<M, K, N>(map<uint32>(Minus{}, sum, replicate<M * N>(excess)), raised, b);
  } else {
    return add_dots<M, K, N, uint32>(DotBytes{}, sum, a, b);
  }
}

/// A sum of two 16-bit products can reach 2^31, but its negation always fits 32 bits.
template <unsigned M, unsigned K, unsigned N>
STEEL_AIE_INLINE Lanes<uint64_t, M * N> add_wide_dots(Lanes<uint64_t, M * N> sum, const Lanes<int16, M * K>& a,
                                                      const Lanes<int16, K * N>& b) {
  const auto negated = [](auto x, auto y) STEEL_AIE_FLAT { return -DotInt16{}(decltype(x){}, x, y); };
  each_group<K / 2>([&]<unsigned G>() STEEL_AIE_FLAT {
    const auto pairs =
        map<int32>(negated, row_group<uint32, M, N, G>(a), replicate<M * N>(column_group<uint32, M, N, G>(b)));
    sum = map<uint64_t>(Minus{}, sum, view<uint64_t>(convert<int64_t>(pairs)));
  });
  return sum;
}

template <unsigned M, unsigned K, unsigned N, class Sum, class A, class B>
STEEL_AIE_INLINE Lanes<Sum, M * N> add_product(const Lanes<Sum, M * N>& sum, const Lanes<A, M * K>& a,
                                               const Lanes<B, K * N>& b) {
  constexpr bool pairs = K % 2 == 0 && OneOf<A, int8, uint8, int16> && OneOf<B, int8, uint8, int16>;
  if constexpr (fast_byte_dot && K % 4 == 0 && OneOf<Sum, uint32> && sizeof(A) == 1 && OneOf<B, int8>) {
    return add_byte_dots<M, K, N>(sum, a, b);
  } else if constexpr (pairs && OneOf<Sum, uint32> && N * sizeof(Sum) == register_bytes) {
    return add_row_dots<M, K, N>(sum, convert<int16>(a), convert<int16>(b));
  } else if constexpr (pairs && OneOf<Sum, uint32>) {
    return add_dots<M, K, N, uint32>(DotInt16{}, sum, convert<int16>(a), convert<int16>(b));
  } else if constexpr (pairs) {
    return add_wide_dots<M, K, N>(sum, convert<int16>(a), convert<int16>(b));
  } else {
    return add_dots<M, K, N, Sum>(DotWhole{}, sum, convert<Sum>(a), convert<Sum>(b));
  }
}

/// `c` plus `a` times `b`. Integer lanes wrap at the accumulator's width. With `InHalves`, the sums are `Halved`.
/// With `OfBlocks`, the factors stand for block floating point.
template <unsigned M, unsigned K, unsigned N, bool InHalves = false, bool OfBlocks = false, class Acc, class A, class B>
STEEL_AIE_INLINE Raw<Acc, M * N> multiply_matrices(const Raw<Acc, M * N>& c, const Raw<A, M * K>& a,
                                                   const Raw<B, K * N>& b) {
  const auto add = [](const auto& sums, const auto& x, const auto& y) STEEL_AIE_FLAT {
    using Sum = If<Floating<A>, float, Unsigned<sizeof(Lane<Acc>)>>;
    if constexpr (InHalves) {
      return view<Lane<Acc>>(add_product_in_halves(view<Sum>(sums), x, y));
    } else if constexpr (OneOf<A, bfloat16> && K % 2 == 0) {
      return add_dots<M, K, N, uint32>(DotBfloat16{}, sums, x.lanes, y.lanes);
    } else {
      return view<Lane<Acc>>(add_product<M, K, N>(view<Sum>(sums), values(x), values(y)));
    }
  };
  using enum Instruction;
  constexpr Instruction kind = OfBlocks          ? matrix_blocks
                               : OneOf<A, float> ? matrix_floats
                               : Floating<A>     ? matrix_bfloat16
                                                 : matrix_integers;
  constexpr unsigned size = Floating<A> ? M * K * N : M * K * N * bits_of<A> * bits_of<B> / 64;
  return Raw<Acc, M * N>(issue<kind, size>(add, c.lanes, a, b));
}

}  // namespace steel_aie
