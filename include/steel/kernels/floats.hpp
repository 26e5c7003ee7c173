// Vectors of reals, and their bits. A core compares floats only slowly, so their order is taken from their bits.
#pragma once

#include <steel/kernels/loops.hpp>

namespace steel_kernels {

/// The bfloat16 numbers of one register, and those that one instruction multiplies.
inline constexpr int register_lanes = 32, product_lanes = npu_generation == 1 ? 16 : 32;

template <unsigned N>
using Reals = aie::vector<float, N>;
template <unsigned N>
using Halves = aie::vector<bfloat16, N>;
template <unsigned N>
using Words = aie::vector<int32, N>;
template <unsigned N>
using Shorts = aie::vector<int16, N>;
template <unsigned N>
using Sums = aie::accum<accfloat, N>;

template <class T>
inline constexpr bool is_real = std::is_same_v<T, float> || std::is_same_v<T, bfloat16>;

/// The signed integer as wide as a real.
template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 2, int16, int32>;

template <class T>
inline constexpr BitsOf<T> infinity_bits = 0x7f800000 >> (32 - 8 * sizeof(T));
template <class T>
inline constexpr BitsOf<T> size_bits = 0x7fffffff >> (32 - 8 * sizeof(T));

/// Those of a bfloat16 are rounded toward zero.
template <class T>
constexpr BitsOf<T> bits_of(float value) {
  return static_cast<BitsOf<T>>(__builtin_bit_cast(int32, value) >> (32 - 8 * sizeof(T)));
}

template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<BitsOf<T>, N> bits(const aie::vector<T, N>& x) {
  return x.template cast_to<BitsOf<T>>();
}
template <class Bits, unsigned N>
STEEL_KERNEL_INLINE auto from_bits(const aie::vector<Bits, N>& x) {
  return x.template cast_to<std::conditional_t<sizeof(Bits) == 2, bfloat16, float>>();
}

/// `value` in every lane. It must be exact in `T`.
template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> all(float value) {
  return from_bits(aie::broadcast<BitsOf<T>, N>(bits_of<T>(value)));
}

/// To another type, through an accumulator: integers to integers, and reals to reals. It follows the core's modes.
template <class To, class From, unsigned N>
STEEL_KERNEL_INLINE aie::vector<To, N> as(const aie::vector<From, N>& x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else {
    return aie::accum<std::conditional_t<is_real<To>, accfloat, acc32>, N>(x).template to_vector<To>();
  }
}

template <unsigned N>
STEEL_KERNEL_INLINE Halves<N> rounded(const Sums<N>& x) {
  return x.template to_vector<bfloat16>();
}
template <unsigned N>
STEEL_KERNEL_INLINE Reals<N> reals(const Sums<N>& x) {
  return x.template to_vector<float>();
}

/// The bits of |x|.
template <class T, unsigned N>
STEEL_KERNEL_INLINE auto size_of(const aie::vector<T, N>& x) {
  return aie::bit_and(size_bits<T>, bits(x));
}
/// The bits of 0 with the sign of `x`.
template <class T, unsigned N>
STEEL_KERNEL_INLINE auto sign_of(const aie::vector<T, N>& x) {
  return aie::bit_and(bits_of<T>(-0.0F), bits(x));
}

/// |x|, but no more than `limit`, which NaN gives too.
template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> magnitude(const aie::vector<T, N>& x, float limit) {
  return from_bits(aie::min(size_of(x), bits_of<T>(limit)));
}

/// `size`, which is not negative, with the sign of `x`.
template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> with_sign(const aie::vector<T, N>& x, const aie::vector<T, N>& size) {
  return from_bits(aie::bit_or(sign_of(x), bits(size)));
}

/// `x`, but no further from zero than `limit`.
template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> bounded(const aie::vector<T, N>& x, float limit) {
  return with_sign(x, magnitude(x, limit));
}

/// `chosen` where the mask is set, and `otherwise` elsewhere.
template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> where(const aie::mask<N>& mask, const aie::vector<T, N>& chosen,
                                            const aie::vector<T, N>& otherwise) {
  return aie::select(bits(otherwise), bits(chosen), mask).template cast_to<T>();
}

template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::mask<N> is_nan(const aie::vector<T, N>& x) {
  return aie::lt(infinity_bits<T>, size_of(x));
}

/// `y`, or NaN where `x` is.
template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> keep_nan(const aie::vector<T, N>& x, const aie::vector<T, N>& y) {
  return where(is_nan(x), x, y);
}

/// The first `count` lanes, of up to 32.
template <unsigned N>
STEEL_KERNEL_INLINE aie::mask<N> first_lanes(int count) {
  return aie::mask<N>::from_uint32(count >= 32 ? ~0U : (1U << count) - 1);
}

/// A vector that starts with the `count` elements at any `offset`. It reads no vector that holds none of those.
template <int N, class T>
STEEL_KERNEL_INLINE aie::vector<T, N> load_from(const T* aligned, int offset, int count) {
  return aie::shuffle_down_fill(aie::load_v<N>(aligned + (offset & -N)),
                                aie::load_v<N>(aligned + ((offset + count - 1) & -N)), offset & (N - 1));
}

/// Interleaves four vectors, `chunk` words at a time.
STEEL_KERNEL_INLINE void interleave(Words<16> (&four)[4], unsigned chunk) {
  const auto even = aie::interleave_zip(four[0], four[2], chunk), odd = aie::interleave_zip(four[1], four[3], chunk);
  const auto low = aie::interleave_zip(even.first, odd.first, chunk),
             high = aie::interleave_zip(even.second, odd.second, chunk);
  four[0] = low.first;
  four[1] = low.second;
  four[2] = high.first;
  four[3] = high.second;
}

/// Sets how conversions to integers treat an overflow while it lives. The mode outlasts a call, so it is put back.
class Overflow {
 public:
  explicit Overflow(aie::saturation_mode mode) { aie::set_saturation(mode); }
  Overflow(const Overflow&) = delete;
  Overflow& operator=(const Overflow&) = delete;
  ~Overflow() { aie::set_saturation(before_); }

 private:
  aie::saturation_mode before_ = aie::get_saturation();
};

}  // namespace steel_kernels
