// Conversions between accumulator lanes and vector lanes, under the core's modes.
#pragma once

#include "convert.hpp"
#include "core.hpp"

namespace steel_aie {

/// What to add to the `shift` bits that are dropped, so that their carry rounds. A mode's bit 3 says "to nearest";
/// its bit 1 or 2 makes the sign or the parity decide between down and up; its bit 0 inverts the decision.
template <class U, class Bits>
STEEL_AIE_INLINE Bits rounding_bias(Bits x, unsigned shift, unsigned mode) {
  const U dropped = (U{1} << shift) - 1;
  const bool nearest = (mode & 8U) != 0;
  const unsigned deciding_bit = (mode & 4U) != 0 ? shift : 8 * sizeof(U) - 1;
  const Bits up = ((x >> deciding_bit) & U{(mode & 6U) != 0}) ^ U { mode & 1U };
  return (nearest ? dropped >> 1U : U{0}) + (-up & (nearest ? U{1} : dropped));
}

/// For registers of 32 bytes: the floats of bfloat16 lanes 0 to 3, 8 to 11, 4 to 7 and 12 to 15.
template <unsigned N>
STEEL_AIE_INLINE Lanes<float, N> widen_in_halves(const Lanes<uint16, N>& x) {
  const Register<uint16, N> zero{}, v = x.reg;
  return view<float>(Lanes<uint16, 2 * N>{
      {__builtin_shufflevector(zero, v, 0, 16, 1, 17, 2, 18, 3, 19, 8, 24, 9, 25, 10, 26, 11, 27)},
      {__builtin_shufflevector(zero, v, 4, 20, 5, 21, 6, 22, 7, 23, 12, 28, 13, 29, 14, 30, 15, 31)}});
}

/// Between that order and the natural one, either way.
template <unsigned N>
STEEL_AIE_INLINE Lanes<uint16, N> swap_quarters(const Lanes<uint16, N>& x) {
  const auto quarters = view<int64_t>(x).reg;
  return {Register<uint16, N>(__builtin_shufflevector(quarters, quarters, 0, 2, 1, 3))};
}

template <unsigned N>
STEEL_AIE_INLINE Lanes<float, N> from_bfloat16(const Lanes<uint16, N>& x) {
  if constexpr (!fits<uint16, N>) {
    return join(from_bfloat16(low(x)), from_bfloat16(high(x)));
  } else if constexpr (register_bytes == 32 && N == 16) {
    // One shuffle across the register's halves, which is the slow kind, instead of three.
    return widen_in_halves(swap_quarters(x));
  } else {
    return map<float>([](auto bits) STEEL_AIE_FLAT { return bits << 16U; }, convert<uint32>(x));
  }
}

/// Rounds the magnitude and keeps denormals. A NaN keeps its top half, and stays a NaN.
template <unsigned N>
STEEL_AIE_INLINE Lanes<uint16, N> round_to_bfloat16(const Lanes<float, N>& x, unsigned mode) {
  // On a magnitude, "toward zero" ignores the sign and "toward minus infinity" depends on it.
  const unsigned on_magnitude = (mode & 4U) != 0 ? mode : mode ^ 2U;
  const auto round = [on_magnitude](auto bits) STEEL_AIE_FLAT {
    using Bits = decltype(bits);
    using Ints = decltype(bits == 0);
    const Bits rounded = bits + rounding_bias<uint32>(bits, 16, on_magnitude);
    const Bits nan = bits | (Bits((bits & 0x7f0000U) == 0) & 0x10000U);
    return (Ints(bits & 0x7fffffffU) > 0x7f800000 ? nan : rounded) >> 16U;
  };
  return convert<uint16>(map<uint32>(round, view<uint32>(x)));
}

/// With `InHalves`, `x` is in the order of `widen_in_halves`.
template <bool InHalves = false, unsigned N>
STEEL_AIE_INLINE Lanes<uint16, N> any_bfloat16(const Lanes<float, N>& x, unsigned mode) {
  if constexpr (InHalves) {
    return swap_quarters(round_to_bfloat16(x, mode));
  } else {
    return round_to_bfloat16(x, mode);
  }
}

template <bool InHalves = false, unsigned N>
STEEL_AIE_INLINE Lanes<uint16, N> nearest_bfloat16(const Lanes<float, N>& x) {
#if defined(__AVX512BF16__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
  if constexpr (N > 16) {
    return join(nearest_bfloat16(low(x)), nearest_bfloat16(high(x)));
  } else if constexpr (N == 16) {
    // The host's instruction differs from the device's on these alone.
    constexpr int nan_or_denormal = 0xa1;
    if (__builtin_ia32_fpclassps512_mask(x.reg, nan_or_denormal, 0xffff) == 0) [[likely]] {
      Register<uint16, N> rounded;
      asm("vcvtneps2bf16 %1, %0" : "=v"(rounded) : "v"(x.reg));
      return {rounded};
    }
  }
#elif defined(__AVX2__) && !defined(__AVX512BW__) && !defined(STEEL_AIE_MODEL_AVX512)
  if constexpr (N > 16) {
    return join(nearest_bfloat16(low(x)), nearest_bfloat16(high(x)));
  } else if constexpr (N == 16) {
    // Without NaNs, two registers round in a third of the instructions.
    constexpr int unordered = 3;
    if (__builtin_ia32_movmskps256(__builtin_ia32_cmpps256(x.low.reg, x.high.reg, unordered)) == 0) [[likely]] {
      const auto round = [](auto bits) STEEL_AIE_FLAT { return (bits + 0x7fffU + (bits >> 16U & 1U)) >> 16U; };
      const auto both = map<int32>(round, view<uint32>(x));
      const Lanes<uint16, N> packed{Register<uint16, N>(__builtin_ia32_packusdw256(both.low.reg, both.high.reg))};
      return InHalves ? packed : swap_quarters(packed);
    }
  }
#endif
  return any_bfloat16<InHalves>(x, rnd_conv_even);
}

template <bool InHalves = false, unsigned N>
STEEL_AIE_INLINE Lanes<uint16, N> to_bfloat16(const Lanes<float, N>& x) {
  const auto mode = static_cast<unsigned>(rounding);
  if (mode != rnd_conv_even) [[unlikely]]
    return any_bfloat16<InHalves>(x, mode);
  return nearest_bfloat16<InHalves>(x);
}

template <class E, unsigned N>
STEEL_AIE_INLINE Lanes<E, N> clamp_lanes(const Lanes<E, N>& x, Same<E> least, Same<E> most) {
  const auto bound = [](auto v, auto from, auto to) STEEL_AIE_FLAT {
    const auto raised = v < from ? from : v;
    return raised > to ? to : raised;
  };
  return map<E>(bound, x, splat<N>(least), splat<N>(most));
}

/// Limits signed lanes to the range of `T`, if the core's mode says so.
template <class T, class E, unsigned N>
STEEL_AIE_INLINE Lanes<E, N> saturate(const Lanes<E, N>& x) {
  if (saturation == Saturation::none) return x;
  constexpr auto most = static_cast<E>(highest<T> < highest<E> ? highest<T> : highest<E>);
  const bool symmetric = is_signed<T> && saturation == Saturation::symmetric;
  return clamp_lanes(x, static_cast<E>(symmetric ? -most : lowest<T>), most);
}

template <class E, unsigned N>
STEEL_AIE_INLINE Lanes<E, N> shift_up(const Lanes<E, N>& x, unsigned shift) {
  const bool limited = saturation != Saturation::none;
  const bool all_out = shift >= bits_of<E>;
  const unsigned by = all_out ? bits_of<E> - 1 : shift;
  const auto up = [=](auto v, auto bits) STEEL_AIE_FLAT {
    using V = decltype(v);
    const V shifted = all_out ? V{} : V(bits << by);
    if (!limited) return shifted;
    return V((shifted >> by) == v ? shifted : V((v >> (bits_of<E> - 1)) ^ static_cast<E>(highest<E>)));
  };
  return map<E>(up, x, view<Unsigned<sizeof(E)>>(x));
}

/// Divides signed lanes by 2 to the `shift`, which is positive, and rounds by the core's mode.
template <class E, unsigned N>
STEEL_AIE_INLINE Lanes<E, N> shift_down(const Lanes<E, N>& x, unsigned shift) {
  using U = Unsigned<sizeof(E)>;
  const auto mode = static_cast<unsigned>(rounding);
  const auto down = [=](auto v) STEEL_AIE_FLAT {
    using V = decltype(v);
    using Bits = Register<U, sizeof(V) / sizeof(U)>;
    unsigned by = shift;
    if (by >= bits_of<E>) {
      // Only the sign is left to matter, and the one tie of the lowest value at a shift of the full width.
      const V tie = by == bits_of<E> ? V(v == static_cast<E>(lowest<E>)) : V{};
      v = tie != 0 ? v >> 1 : V((v < 0) - (v > 0));
      by = bits_of<E> - 1;
    }
    if (mode == rnd_floor) return v >> by;
    const Bits dropped = Bits(v) & ((U{1} << by) - 1);
    return (v >> by) + V((dropped + rounding_bias<U>(Bits(v), by, mode)) >> by);
  };
  return map<E>(down, x);
}

STEEL_AIE_INLINE void check_shift(int shift, int least) {
  if (faulty(shift < least || shift > 63)) fault("an accumulator cannot be shifted by %d bits", shift);
}

/// Shift, round, saturate: the way from an integer accumulator to a vector.
template <class T, class E, unsigned N>
STEEL_AIE_INLINE Lanes<T, N> narrow(const Lanes<E, N>& x, int shift) {
  if (shift > 0) {
    [[maybe_unused]] const bool marker = rounds_integers;
  }
  // In the usual modes, a carry out of the lane is among the bits that are dropped.
  const bool usual = (static_cast<unsigned>(rounding) == rnd_conv_even || shift == 0) && saturation == Saturation::none;
  if (shift >= 0 && shift + bits_of<T> <= bits_of<E> && usual) [[likely]] {
    using U = Unsigned<sizeof(E)>;
    const auto nearest = [shift](auto v)
                             STEEL_AIE_FLAT { return (v + ((U{1} << (shift - 1)) - 1) + (v >> shift & 1U)) >> shift; };
    return convert<T>(shift == 0 ? x : map<E>(nearest, view<U>(x)));
  }
  Lanes<E, N> scaled = x;
  if (shift > 0) scaled = shift_down(x, static_cast<unsigned>(shift));
  if (shift < 0) scaled = shift_up(x, static_cast<unsigned>(-shift));
  return convert<T>(saturate<T>(scaled));
}

/// The way from an integer vector to an accumulator.
template <class E, class T, unsigned N>
STEEL_AIE_INLINE Lanes<E, N> widen(const Lanes<T, N>& x, int shift) {
  return shift == 0 ? convert<E>(x) : shift_up(convert<E>(x), static_cast<unsigned>(shift));
}

/// Exact for exponents of a normal float.
STEEL_AIE_INLINE float two_to_the(int exponent) {
  return __builtin_bit_cast(float, static_cast<uint32>(exponent + 127) << 23U);
}

/// The floor of `x` times 2 to the `shift`, limited to 32 bits.
template <unsigned N>
STEEL_AIE_INLINE Lanes<int32, N> floor_to_int(const Lanes<float, N>& x, int shift) {
  const auto floor = [scale = two_to_the(shift)](auto v) STEEL_AIE_FLAT {
    using V = decltype(v);
    using Ints = decltype(v < 0);
    const V scaled = v * scale;
    const Ints in_range = (scaled >= -0x1p31F) & (scaled < 0x1p31F);
    const Ints whole = __builtin_convertvector(in_range ? scaled : V{}, Ints);
    // A negative value that the scaling took to zero still floors to -1.
    const Ints above = (__builtin_convertvector(whole, V) > scaled) | ((scaled == 0) & (v < 0));
    return in_range ? whole + (above & in_range) : (Ints(v) >> 31) ^ INT32_MAX;
  };
  return map<int32>(floor, x);
}

}  // namespace steel_aie
