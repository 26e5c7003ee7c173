// The built-in functions between raw vectors and accumulators: upshift (`ups`), and shift, round and saturate (`srs`).
#pragma once

#include "raw.hpp"

namespace steel_aie {

/// A vector of 256 or 512 bits, whose lanes are a half or a quarter as wide as those of an accumulator that the target
/// has.
template <class T, class A, unsigned N>
concept ShiftsBetween =
    Integer<T> && OneOf<A, acc32, acc64> && (bits_of<A> == 2 * bits_of<T> || bits_of<A> == 4 * bits_of<T>) &&
    (N * bits_of<T> == 256 || N * bits_of<T> == 512) && N * bits_of<A> <= (aie2p ? 2048 : 1024);

/// `sign` says how to read the vector's bits, whatever its type.
template <class A, class T, unsigned N>
STEEL_AIE_INLINE Raw<A, N> upshifted(const Raw<T, N>& v, int shift, bool sign) {
  if (sign) return Raw<A, N>(widen_integers<Lane<A>>(view<Signed<sizeof(T)>>(v.lanes), shift));
  return Raw<A, N>(widen_integers<Lane<A>>(view<Unsigned<sizeof(T)>>(v.lanes), shift));
}
template <class T, class A, unsigned N>
STEEL_AIE_INLINE Raw<T, N> downshifted(const Raw<A, N>& sum, int shift, bool sign) {
  if (sign) return Raw<T, N>(view<T>(narrow_integers<Signed<sizeof(T)>>(sum.lanes, shift)));
  return Raw<T, N>(view<T>(narrow_integers<Unsigned<sizeof(T)>>(sum.lanes, shift)));
}

}  // namespace steel_aie

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are not expressions.
#define STEEL_AIE_UP(name, A, condition)                                               \
  template <class T, unsigned N>                                                       \
    requires(steel_aie::ShiftsBetween<T, A, N> && condition)                           \
  STEEL_AIE_INLINE steel_aie::Raw<A, N> name(const steel_aie::Raw<T, N>& v, int shift, \
                                             int sign = steel_aie::is_signed<T>) {     \
    return steel_aie::upshifted<A>(v, shift, sign != 0);                               \
  }
#define STEEL_AIE_UP_TO(n, A) STEEL_AIE_UP(ups_to_v##n##A, A, N == n)
STEEL_AIE_UP(sups, acc32, true)
STEEL_AIE_UP(lups, acc64, true)
// clang-format off
STEEL_AIE_UP_TO(16, acc32) STEEL_AIE_UP_TO(32, acc32) STEEL_AIE_UP_TO(64, acc32)
STEEL_AIE_UP_TO(8, acc64) STEEL_AIE_UP_TO(16, acc64) STEEL_AIE_UP_TO(32, acc64)
#undef STEEL_AIE_UP_TO
#undef STEEL_AIE_UP

#define STEEL_AIE_DOWN(name, T, condition)                                                 \
  template <class A, unsigned N>                                                           \
    requires(steel_aie::ShiftsBetween<T, A, N> && condition)                               \
  STEEL_AIE_INLINE steel_aie::Raw<T, N> name(const steel_aie::Raw<A, N>& sum, int shift,   \
                                             int sign = steel_aie::is_signed<T>) {         \
    return steel_aie::downshifted<T>(sum, shift, sign != 0);                               \
  }
#define STEEL_AIE_DOWN_TO(n, T) STEEL_AIE_DOWN(srs_to_v##n##T, T, N == n) STEEL_AIE_DOWN(srs_to_v##n##u##T, u##T, N == n)
// `ssrs` keeps a quarter of each lane's bits, and `lsrs` a half.
STEEL_AIE_DOWN(ssrs, steel_aie::Signed<steel_aie::bits_of<A> / 32>, true)
STEEL_AIE_DOWN(ussrs, steel_aie::Unsigned<steel_aie::bits_of<A> / 32>, true)
STEEL_AIE_DOWN(lsrs, steel_aie::Signed<steel_aie::bits_of<A> / 16>, true)
STEEL_AIE_DOWN(ulsrs, steel_aie::Unsigned<steel_aie::bits_of<A> / 16>, true)
STEEL_AIE_DOWN_TO(32, int8) STEEL_AIE_DOWN_TO(16, int16) STEEL_AIE_DOWN_TO(8, int32)
STEEL_AIE_DOWN_TO(64, int8) STEEL_AIE_DOWN_TO(32, int16) STEEL_AIE_DOWN_TO(16, int32)
#undef STEEL_AIE_DOWN_TO
#undef STEEL_AIE_DOWN

#define STEEL_AIE_FLOATS(n)                                                                            \
  template <unsigned N = n>                                                                            \
  STEEL_AIE_INLINE auto to_v##n##bfloat16(const steel_aie::Same<steel_aie::Raw<accfloat, N>>& sum) {   \
    return steel_aie::Raw<bfloat16, N>(steel_aie::narrow_floats(sum.lanes));                           \
  }                                                                                                    \
  template <unsigned N = n>                                                                            \
  STEEL_AIE_INLINE auto ups_to_v##n##accfloat(const steel_aie::Same<steel_aie::Raw<bfloat16, N>>& v) { \
    return steel_aie::Raw<accfloat, N>(steel_aie::widen_floats(v.lanes));                              \
  }
STEEL_AIE_FLOATS(16)
STEEL_AIE_FLOATS(32)
#undef STEEL_AIE_FLOATS
// NOLINTEND(bugprone-macro-parentheses)

template <unsigned N>
  requires(N == 16)
STEEL_AIE_INLINE steel_aie::Raw<accfloat, N> ups(const steel_aie::Raw<bfloat16, N>& v) {
  return ups_to_v16accfloat<N>(v);
}
// clang-format on

template <unsigned N>
  requires(N == 16)
STEEL_AIE_INLINE steel_aie::Raw<int32, N> bfloat16_to_int(const steel_aie::Raw<bfloat16, N>& v, int shift) {
  return steel_aie::Raw<int32, N>(steel_aie::floor_bfloat16(v.lanes, shift));
}
