// The device's common built-in functions on raw vectors. All are templates, which cost nothing until they are called.
#pragma once

#include "matrix.hpp"
#include "raw.hpp"

namespace steel_aie {

/// The vector unit works on 512 bits.
template <class T, unsigned N>
concept FullVector = Number<T> && sizeof(T) * N == 64;
template <class T, unsigned N>
concept FullIntegers = FullVector<T, N> && Integer<T>;
template <class T, unsigned N>
concept FullOrdered = FullVector<T, N> && !OneOf<T, float>;
template <class T, unsigned N>
concept Shiftable = FullVector<T, N> || (OneOf<T, accfloat> && N == 16);
template <class T, unsigned N>
concept Summable = FullIntegers<T, N> || Tag<T>;

/// Transposes the operands, taken together as a row-major matrix of `Bits`-wide elements, and keeps one half.
template <unsigned Bits, unsigned Rows, unsigned Columns, unsigned Half>
struct ShuffleMode {};

template <unsigned N, class T, unsigned M>
STEEL_AIE_INLINE Raw<T, N> extract_part(const Raw<T, M>& v, int index) {
  static_assert(N < M, "an extracted vector is shorter than its source");
  check_index("the index of extract", static_cast<unsigned>(index), M / N);
  return Raw<T, N>(part<sizeof(Raw<T, N>) / sizeof(Lane<T>)>(v.lanes, static_cast<unsigned>(index)));
}

/// Lane-by-lane products of bfloat16, `Terms` of which add into each lane or are `Taken` from it.
template <unsigned Terms, bool Taken = false, unsigned N>
STEEL_AIE_INLINE Raw<accfloat, N> add_lane_products(const Raw<bfloat16, Terms * N>& a,
                                                    const Raw<bfloat16, Terms * N>& b, const Raw<accfloat, N>& start) {
  const auto add = [](Lanes<float, N> sum, const auto& x, const auto& y) STEEL_AIE_FLAT {
    each_group<Terms>([&]<unsigned G>() STEEL_AIE_FLAT {
      const auto step = [](auto s, auto u, auto v) STEEL_AIE_FLAT { return AddProduct{}(s, Taken ? -u : u, v); };
      sum = map<float>(step, sum, from_bfloat16(slice<N, G * N>(x)), from_bfloat16(slice<N, G * N>(y)));
    });
    return flush(sum);
  };
  return Raw<accfloat, N>(issue < Terms == 2 ? Instruction::multiply_pairs : Instruction::multiply_bfloat16,
                          N > (add, start.lanes, a.lanes, b.lanes));
}

}  // namespace steel_aie

#define STEEL_AIE_BINARY(name, Operands, ...)                                                                \
  template <class T, unsigned N>                                                                             \
    requires steel_aie::Operands<T, N>                                                                       \
  STEEL_AIE_INLINE steel_aie::Raw<T, N> name(const steel_aie::Raw<T, N>& a, const steel_aie::Raw<T, N>& b) { \
    using namespace steel_aie;                                                                               \
    return __VA_ARGS__;                                                                                      \
  }
STEEL_AIE_BINARY(add, Summable, arithmetic(Plus{}, a, b))
STEEL_AIE_BINARY(sub, Summable, arithmetic(Minus{}, a, b))
STEEL_AIE_BINARY(max, FullOrdered, extreme<Greater>(a, b))
STEEL_AIE_BINARY(min, FullOrdered, extreme<Less>(a, b))
STEEL_AIE_BINARY(band, FullIntegers, lanewise(And{}, a, b))
STEEL_AIE_BINARY(bor, FullIntegers, lanewise(Or{}, a, b))
STEEL_AIE_BINARY(bxor, FullIntegers, lanewise(Xor{}, a, b))
#undef STEEL_AIE_BINARY

/// The 64 bytes of `a` followed by `b` that start at `bytes`.
template <class T, unsigned N>
  requires steel_aie::Shiftable<T, N>
STEEL_AIE_INLINE steel_aie::Raw<T, N> shift_bytes(const steel_aie::Raw<T, N>& a, const steel_aie::Raw<T, N>& b,
                                                  unsigned bytes) {
  using namespace steel_aie;
  check_index("the distance of shift_bytes", bytes, 65);
  return Raw<T, N>(view<Lane<T>>(shifted(view<uint8>(a.lanes), view<uint8>(b.lanes), bytes)));
}
template <class T, unsigned N>
  requires steel_aie::Shiftable<T, N>
STEEL_AIE_INLINE steel_aie::Raw<T, N> shift(const steel_aie::Raw<T, N>& a, const steel_aie::Raw<T, N>& b,
                                            unsigned lanes) {
  return shift_bytes(a, b, lanes * sizeof(steel_aie::Lane<T>));
}

template <class T, unsigned N, unsigned Bits, unsigned Rows, unsigned Columns, unsigned Half>
  requires steel_aie::FullVector<T, N>
STEEL_AIE_INLINE steel_aie::Raw<T, N> shuffle(const steel_aie::Raw<T, N>& a, const steel_aie::Raw<T, N>& b,
                                              steel_aie::ShuffleMode<Bits, Rows, Columns, Half> /*mode*/) {
  using namespace steel_aie;
  return moved<T>(permute<64, Transposed<Rows, Columns, Bits / 8>, 64 * Half>(view<uint8>(join(a.lanes, b.lanes))));
}
template <class T, unsigned N, unsigned Bits, unsigned Rows, unsigned Columns>
  requires(Bits* Rows* Columns == 512)
STEEL_AIE_INLINE steel_aie::Raw<T, N> shuffle(const steel_aie::Raw<T, N>& a,
                                              steel_aie::ShuffleMode<Bits, Rows, Columns, 0> mode) {
  return shuffle(a, a, mode);
}

#define STEEL_AIE_ONE(bits, rows, columns) \
  inline constexpr steel_aie::ShuffleMode<bits, rows, columns, 0> T##bits##_##rows##x##columns{};
#define STEEL_AIE_HALVES(bits, rows, columns)                                                          \
  inline constexpr steel_aie::ShuffleMode<bits, rows, columns, 0> T##bits##_##rows##x##columns##_lo{}; \
  inline constexpr steel_aie::ShuffleMode<bits, rows, columns, 1> T##bits##_##rows##x##columns##_hi{};
#define STEEL_AIE_BOTH_WAYS(bits, rows, columns) \
  STEEL_AIE_HALVES(bits, rows, columns) STEEL_AIE_HALVES(bits, columns, rows)
// clang-format off
STEEL_AIE_BOTH_WAYS(8, 2, 64) STEEL_AIE_BOTH_WAYS(16, 2, 32) STEEL_AIE_BOTH_WAYS(32, 2, 16) STEEL_AIE_BOTH_WAYS(64, 2, 8)
STEEL_AIE_BOTH_WAYS(128, 2, 4) STEEL_AIE_HALVES(256, 2, 2) STEEL_AIE_BOTH_WAYS(16, 4, 16) STEEL_AIE_BOTH_WAYS(32, 4, 8)
STEEL_AIE_ONE(8, 8, 8) STEEL_AIE_ONE(8, 16, 4) STEEL_AIE_ONE(8, 4, 16) STEEL_AIE_ONE(16, 8, 4) STEEL_AIE_ONE(16, 4, 8)
STEEL_AIE_ONE(16, 16, 2) STEEL_AIE_ONE(16, 2, 16) STEEL_AIE_ONE(32, 4, 4)
#undef STEEL_AIE_BOTH_WAYS
#undef STEEL_AIE_HALVES
#undef STEEL_AIE_ONE

template <class T, unsigned N>
  requires steel_aie::FullVector<T, N>
STEEL_AIE_INLINE T extract_elem(const steel_aie::Raw<T, N>& v, int index) {
  return v[static_cast<unsigned>(index)];
}
// clang-format on
template <class T, unsigned N>
STEEL_AIE_INLINE T ext_elem(const steel_aie::Raw<T, N>& v, int index) {
  return extract_elem(v, index);
}
template <class T, unsigned N>
  requires steel_aie::FullVector<T, N>
STEEL_AIE_INLINE steel_aie::Raw<T, N> upd_elem(const steel_aie::Raw<T, N>& v, int index, steel_aie::Same<T> value) {
  return steel_aie::with_lane(v, static_cast<unsigned>(index), value);
}
template <class T, unsigned N>
STEEL_AIE_INLINE steel_aie::Raw<T, N> insert(const steel_aie::Raw<T, N>& v, int index, steel_aie::Same<T> value) {
  return upd_elem(v, index, value);
}
template <class T, unsigned N, unsigned In>
  requires(In < N)
STEEL_AIE_INLINE steel_aie::Raw<T, N> insert(const steel_aie::Raw<T, N>& v, int index,
                                             const steel_aie::Raw<T, In>& part) {
  using namespace steel_aie;
  check_index("the index of insert", static_cast<unsigned>(index), N / In);
  return Raw<T, N>(inserted(v.lanes, static_cast<unsigned>(index), part.lanes));
}
template <class T, unsigned N, class... More>
  requires(sizeof...(More) == 1 || sizeof...(More) == 3)
STEEL_AIE_INLINE auto concat(const steel_aie::Raw<T, N>& first, const More&... more) {
  using namespace steel_aie;
  return Raw<T, N * (1 + sizeof...(More))>(join_all(first.lanes, static_cast<const Raw<T, N>&>(more).lanes...));
}

#define STEEL_AIE_MAKERS(n, type)                                                            \
  template <class V = v##n##type>                                                            \
  STEEL_AIE_INLINE V undef_v##n##type() {                                                    \
    return {};                                                                               \
  }                                                                                          \
  template <unsigned In, class V = v##n##type>                                               \
  STEEL_AIE_INLINE V set_v##n##type(int index, const steel_aie::Raw<type, In>& part) {       \
    return insert(V{}, index, part);                                                         \
  }                                                                                          \
  template <unsigned From>                                                                   \
  STEEL_AIE_INLINE auto extract_v##n##type(const steel_aie::Raw<type, From>& v, int index) { \
    return steel_aie::extract_part<n>(v, index);                                             \
  }
STEEL_AIE_EACH_VECTOR(STEEL_AIE_MAKERS)
STEEL_AIE_MAKERS(4, int16)
STEEL_AIE_MAKERS(4, bfloat16)
#undef STEEL_AIE_MAKERS

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are not expressions.
#define STEEL_AIE_BROADCAST(name, n, type, parameter, value) \
  template <class T = type>                                  \
  STEEL_AIE_INLINE auto name(parameter) {                    \
    return steel_aie::repeat<n, T>(value);                   \
  }
#define STEEL_AIE_BROADCASTS(n, type)                                                    \
  STEEL_AIE_BROADCAST(broadcast_to_v##n##type, n, type, steel_aie::Same<T> value, value) \
  STEEL_AIE_BROADCAST(broadcast_zero_to_v##n##type, n, type, , 0)                        \
  STEEL_AIE_BROADCAST(broadcast_one_to_v##n##type, n, type, , 1)                         \
  template <unsigned In>                                                                 \
    requires(In * sizeof(type) == 8)                                                     \
  STEEL_AIE_INLINE auto broadcast_to_v##n##type(const steel_aie::Raw<type, In>& group) { \
    return steel_aie::moved<type>(steel_aie::replicate<n>(group.lanes));                 \
  }
STEEL_AIE_EACH_512(STEEL_AIE_BROADCASTS)
#define STEEL_AIE_SHORT_BROADCASTS(suffix, n, type)                                 \
  STEEL_AIE_BROADCAST(broadcast_##suffix, n, type, steel_aie::Same<T> value, value) \
  STEEL_AIE_BROADCAST(broadcast_zero_##suffix, n, type, , 0)
STEEL_AIE_SHORT_BROADCASTS(s8, 64, int8)
STEEL_AIE_SHORT_BROADCASTS(u8, 64, uint8)
STEEL_AIE_SHORT_BROADCASTS(s16, 32, int16)
STEEL_AIE_SHORT_BROADCASTS(u16, 32, uint16)
STEEL_AIE_SHORT_BROADCASTS(s32, 16, int32)
STEEL_AIE_SHORT_BROADCASTS(u32, 16, uint32)
STEEL_AIE_SHORT_BROADCASTS(bfloat16, 32, bfloat16)
#undef STEEL_AIE_SHORT_BROADCASTS
#undef STEEL_AIE_BROADCASTS
#undef STEEL_AIE_BROADCAST

// NOLINTEND(bugprone-macro-parentheses)

template <class V = v16accfloat>
STEEL_AIE_INLINE V broadcast_to_v16accfloat(float value) {
  return V(steel_aie::splat<sizeof(V) / sizeof value>(value));
}

/// `mac_<name>(a, b, sum)` and `mul_<name>(a, b)`, for operands of `lanes` elements that meet `condition`.
#define STEEL_AIE_PRODUCT(name, a_lanes, b_lanes, sum_lanes, condition, ...)                                   \
  template <class A, class B>                                                                                  \
    requires(condition)                                                                                        \
  STEEL_AIE_INLINE auto mac_##name(                                                                            \
      const steel_aie::Raw<A, a_lanes>& a, const steel_aie::Raw<B, b_lanes>& b,                                \
      const steel_aie::Raw<steel_aie::If<steel_aie::Floating<A>, accfloat, acc32>, sum_lanes>& sum) {          \
    return steel_aie::__VA_ARGS__;                                                                             \
  }                                                                                                            \
  template <class A, class B>                                                                                  \
  STEEL_AIE_INLINE auto mul_##name(const steel_aie::Raw<A, a_lanes>& a, const steel_aie::Raw<B, b_lanes>& b) { \
    return mac_##name(a, b, {});                                                                               \
  }
#define STEEL_AIE_BFLOAT16S steel_aie::OneOf<A, bfloat16>&& steel_aie::OneOf<B, bfloat16>
#define STEEL_AIE_BYTES steel_aie::OneOf<A, int8, uint8>&& steel_aie::OneOf<B, int8, uint8>
#if __AIE_ARCH__ == 20
STEEL_AIE_PRODUCT(4x8_8x4, 32, 32, 16, STEEL_AIE_BFLOAT16S, multiply_matrices<4, 8, 4>(sum, a, b))
STEEL_AIE_PRODUCT(4x8_8x8, 64, 64, 32, STEEL_AIE_BYTES,
                  multiply_matrices<4, 8, 8>(sum, steel_aie::extract_part<32>(a, 0), b))
STEEL_AIE_PRODUCT(elem_16_2, 32, 32, 16, STEEL_AIE_BFLOAT16S, add_lane_products<2>(a, b, sum))
template <unsigned N>
  requires(N == 32)
STEEL_AIE_INLINE v16accfloat msc_elem_16_2(const steel_aie::Raw<bfloat16, N>& a, const steel_aie::Raw<bfloat16, N>& b,
                                           const v16accfloat& sum) {
  return steel_aie::add_lane_products<2, true>(a, b, sum);
}
#else
STEEL_AIE_PRODUCT(8x8_8x8, 64, 64, 64, STEEL_AIE_BYTES, multiply_matrices<8, 8, 8>(sum, a, b))
STEEL_AIE_PRODUCT(elem_32, 32, 32, 32, STEEL_AIE_BFLOAT16S, add_lane_products<1>(a, b, sum))
STEEL_AIE_PRODUCT(elem_64, 64, 64, 64, STEEL_AIE_BFLOAT16S, add_lane_products<1>(a, b, sum))
#endif
#undef STEEL_AIE_BYTES
#undef STEEL_AIE_BFLOAT16S
#undef STEEL_AIE_PRODUCT
