// From one element type to another.
#pragma once

#include <steel/kernels/floats.hpp>

namespace steel_kernels {

/// The floats around this one are the integers, so their bits count by one.
inline constexpr float integer_origin = 0x1.8p23F;

template <class From>
STEEL_KERNEL_INLINE Floats to_floats(const aie::vector<From, lanes>& x) {
  if constexpr (is_real<From>) {
    return as<float>(x);
  } else {
    return minus(from_bits(aie::add(as<int32>(x), bits(floats(integer_origin)))), floats(integer_origin));
  }
}

template <class To>
STEEL_KERNEL_INLINE aie::vector<To, lanes> from_floats(const Floats& x) {
  if constexpr (is_real<To>) {
    return as<To>(x);
  } else {
    return as<To>(aie::sub(bits(plus(bounded(x, 0x1p16F), floats(integer_origin))), bits(floats(integer_origin))));
  }
}

template <class From, class To, int N>
void convert(const From* x, To* __restrict y) {
  const Saturating mode;
  for (int i = 0; i < N; i += lanes) {
    if constexpr (is_real<From> == is_real<To>) {
      aie::store_v(y + i, as<To>(aie::load_v<lanes>(x + i)));
    } else {
      aie::store_v(y + i, from_floats<To>(to_floats(aie::load_v<lanes>(x + i))));
    }
  }
}

/// Two values a byte, the earlier in the low half; each is its 4 bits less 8, times its group's scale.
template <class T, int N, int Group>
void dequantize(const uint8* packed, const T* scales, T* __restrict y) {
  using Shorts = aie::vector<int16, lanes>;
  const auto value = [](const Shorts& nibbles, const Halves& scale) {
    // The bfloat16 values from 128 on are the integers.
    const Halves raised = aie::bit_or(aie::broadcast<int16, lanes>(0x4300), nibbles).template cast_to<T>();
    return as<T>(times(aie::sub(raised, aie::broadcast<T, lanes>(136.0F)), scale));
  };
  for (int i = 0; i < N; i += 2 * lanes) {
    const Shorts bytes = as<int16>(aie::load_v<lanes>(packed + i / 2));
    const Shorts low = aie::bit_and(aie::broadcast<int16, lanes>(0x0f), bytes);
    const Shorts high = aie::accum<acc32, lanes>(aie::sub(bytes, low)).to_vector<int16>(4);
    const Halves scale = aie::broadcast<T, lanes>(scales[i / Group]);
    const auto [first, second] = aie::interleave_zip(low, high, 1);
    aie::store_v(y + i, value(first, scale));
    aie::store_v(y + i + lanes, value(second, scale));
  }
}

}  // namespace steel_kernels
