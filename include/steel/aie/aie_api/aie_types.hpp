// The core's modes, and the concepts that the rest of the API is stated in.
#pragma once

#include <limits>

#include "../steel_intrinsics.h"

namespace aie {

namespace detail {
using namespace ::steel_aie;

/// ADF graphs are written for Versal, whose first generation has a few forms that the NPUs lack.
#ifdef STEEL_AIE_VERSAL
inline constexpr bool versal = true;
#else
inline constexpr bool versal = false;
#endif

}  // namespace detail

enum class saturation_mode : unsigned { none = 0, truncate = 1, saturate = 1, symmetric = 3 };

enum class rounding_mode : unsigned {
  floor = rnd_floor,
  ceil = rnd_ceil,
  symmetric_floor = rnd_sym_floor,
  symmetric_ceil = rnd_sym_ceil,
  negative_inf = rnd_neg_inf,
  positive_inf = rnd_pos_inf,
  symmetric_zero = rnd_sym_zero,
  symmetric_inf = rnd_sym_inf,
  conv_even = rnd_conv_even,
  conv_odd = rnd_conv_odd,
};

inline void set_rounding(rounding_mode mode) { ::set_rnd(static_cast<unsigned>(mode)); }
inline rounding_mode get_rounding() { return static_cast<rounding_mode>(::get_rnd()); }
inline rounding_mode swap_rounding(rounding_mode mode) {
  const rounding_mode old = get_rounding();
  set_rounding(mode);
  return old;
}

inline void set_saturation(saturation_mode mode) { ::set_satmode(static_cast<unsigned>(mode)); }
inline saturation_mode get_saturation() { return static_cast<saturation_mode>(::get_satmode()); }
inline saturation_mode swap_saturation(saturation_mode mode) {
  const saturation_mode old = get_saturation();
  set_saturation(mode);
  return old;
}

class tile {
 public:
  static tile current() { return {}; }
  void set_rounding(rounding_mode mode) { aie::set_rounding(mode); }
  [[nodiscard]] rounding_mode get_rounding() const { return aie::get_rounding(); }
  void set_saturation(saturation_mode mode) { aie::set_saturation(mode); }
  [[nodiscard]] saturation_mode get_saturation() const { return aie::get_saturation(); }
};

/// Banks matter to the device's scheduler alone.
enum class aie_dm_resource : unsigned char { none, a, b, c, d, ab, ac, ad, bc, bd, cd, stack };

inline constexpr unsigned vector_decl_align = AIE_VECTOR_LDST_ALIGN;

template <class T>
inline constexpr unsigned native_vector_length_v = (detail::Tag<T> ? 1024 : 512) / detail::bits_of<T>;

template <class T, unsigned N>
inline constexpr unsigned vector_ldst_align_v = detail::alignment_of(detail::bits_of<T> * N / 8);

template <detail::Element T, unsigned N = native_vector_length_v<T>>
class [[gnu::may_alias]] vector;
template <detail::AnyTag A, unsigned N>
class accum;
template <class T, unsigned N>
class vector_elem_ref;

namespace detail {

template <class T>
struct Unwrap : Is<T> {};
template <class T, unsigned N>
struct Unwrap<vector_elem_ref<T, N>> : Is<T> {};
/// The type of a scalar operand, which may be a reference to a lane.
template <class E>
using Scalar = typename Unwrap<E>::Type;

template <class T>
inline constexpr bool is_vector = false;
template <class T, unsigned N>
inline constexpr bool is_vector<vector<T, N>> = true;
template <class T>
inline constexpr bool is_accum = false;
template <class A, unsigned N>
inline constexpr bool is_accum<accum<A, N>> = true;

}  // namespace detail

template <class T>
concept Vector = detail::is_vector<T>;
template <class T>
concept Accum = detail::is_accum<T>;
template <class T>
concept Elem = detail::Number<detail::Scalar<T>>;

}  // namespace aie

template <>
struct std::numeric_limits<bfloat16> : std::numeric_limits<float> {
  static constexpr bool is_iec559 = false;
  static constexpr int digits = 8;
  static constexpr int digits10 = 2;
  static constexpr int max_digits10 = 4;
  static constexpr bfloat16 min() noexcept { return 0x1p-126F; }
  static constexpr bfloat16 max() noexcept { return 0x1.fep127F; }
  static constexpr bfloat16 lowest() noexcept { return -max(); }
  static constexpr bfloat16 epsilon() noexcept { return 0x1p-7F; }
  static constexpr bfloat16 denorm_min() noexcept { return 0x1p-133F; }
  static constexpr bfloat16 infinity() noexcept { return __builtin_inff(); }
  static constexpr bfloat16 quiet_NaN() noexcept { return __builtin_nanf(""); }
};
