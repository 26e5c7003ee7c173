// Changing the type of lanes.
#pragma once

#include "lanes.hpp"

namespace steel_aie {

/// Doubles the width of integer lanes, into 32 bytes or more. GCC 12 would take four instructions for this one.
template <class To, class E, unsigned N>
STEEL_AIE_INLINE Lanes<To, N> extend(const Lanes<E, N>& x) {
#if defined(__AVX2__) && !defined(__clang__) && !defined(STEEL_AIE_MODEL_AVX512)
  using Out = Register<To, N>;
  const auto from = Register<If<sizeof(E) == 1, char, Signed<sizeof(E)>>, N>(x.reg);
#define STEEL_AIE_EXTEND(bytes, widths, ...)                                                                    \
  if constexpr (sizeof(Out) == bytes && is_signed<E>) return {Out(__builtin_ia32_pmovsx##widths(__VA_ARGS__))}; \
  if constexpr (sizeof(Out) == bytes && !is_signed<E>) return {Out(__builtin_ia32_pmovzx##widths(__VA_ARGS__))};
#if defined(__AVX512BW__)
#define STEEL_AIE_EXTEND_ANY(widths, Wide) \
  STEEL_AIE_EXTEND(32, widths##256, from) STEEL_AIE_EXTEND(64, widths##512_mask, from, Register<Wide, N>{}, -1)
#else
#define STEEL_AIE_EXTEND_ANY(widths, Wide) STEEL_AIE_EXTEND(32, widths##256, from)
#endif
  if constexpr (sizeof(E) == 1) {
    STEEL_AIE_EXTEND_ANY(bw, short)
  } else if constexpr (sizeof(E) == 2) {
    STEEL_AIE_EXTEND_ANY(wd, int)
  } else {
    STEEL_AIE_EXTEND_ANY(dq, long long)
  }
#undef STEEL_AIE_EXTEND_ANY
#undef STEEL_AIE_EXTEND
#else
  return {__builtin_convertvector(x.reg, Register<To, N>)};
#endif
}

/// The even lanes of two registers, in one shuffle.
template <class E, unsigned N, unsigned... I>
STEEL_AIE_INLINE Lanes<E, N / 2> low_halves(const Lanes<E, N>& x, Indices<I...> /*each*/) {
  return {__builtin_shufflevector(x.low.reg, x.high.reg, 2 * I...)};
}

/// Converts by value; integers wrap.
template <class To, class E, unsigned N>
STEEL_AIE_INLINE Lanes<To, N> convert(const Lanes<E, N>& x) {
  // GCC 12 vectorizes only steps that double or halve.
  if constexpr (OneOf<E, To>) {
    return x;
  } else if constexpr (sizeof(To) > 2 * sizeof(E)) {
    return convert<To>(convert<If<is_signed<E>, Signed<2 * sizeof(E)>, Unsigned<2 * sizeof(E)>>>(x));
  } else if constexpr (2 * sizeof(To) < sizeof(E)) {
    return convert<To>(convert<Unsigned<sizeof(E) / 2>>(x));
  } else if constexpr (register_bytes == 64 && sizeof x == 128 && sizeof(To) > 1 && 2 * sizeof(To) == sizeof(E) &&
                       !OneOf<float, To, E>) {
    return low_halves(view<To>(x), UpTo<N>{});
  } else if constexpr (!fits<To, N> || !fits<E, N>) {
    return join(convert<To>(low(x)), convert<To>(high(x)));
  } else if constexpr (sizeof(To) > sizeof(E) && N * sizeof(To) >= 32 && !OneOf<float, To, E>) {
    return extend<To>(x);
  } else {
    return {__builtin_convertvector(x.reg, Register<To, N>)};
  }
}

}  // namespace steel_aie
