// What the kernels of array expressions are written in. Every value is sixteen lanes; a truth value is the word 0 or 1.
// Most long functions are not forced inline: an expression would compile slowly, and outgrow a core's program memory.
#pragma once

#include <steel/kernels/formulas.hpp>

namespace steel_kernels::fused {

template <class T>
using Lanes = aie::vector<T, lanes>;

STEEL_KERNEL_INLINE Floats exp(const Floats& x) { return formula::exp(x); }
inline Words sign_of(const Floats& x) { return aie::bit_and(bits(floats(-0.0F)), bits(x)); }
inline Floats tanh(const Floats& x) { return from_bits(aie::bit_or(bits(formula::tanh(x)), sign_of(x))); }
inline Floats relu(const Floats& x) { return formula::relu(x); }
inline Floats sigmoid(const Floats& x) { return formula::sigmoid(x); }
inline Floats silu(const Floats& x) { return formula::silu(x); }
inline Floats gelu(const Floats& x) { return formula::gelu(x); }

template <class T>
STEEL_KERNEL_INLINE Lanes<T> constant(uint32 pattern) {
  return words(static_cast<int32>(pattern)).cast_to<T>();
}

/// For what only the scalar unit does.
template <class To, class From, class Function>
Lanes<To> lane_by_lane(const Lanes<From>& x, Function function) {
  alignas(aie::vector_decl_align) From from[lanes];
  alignas(aie::vector_decl_align) To to[lanes];
  aie::store_v(from, x);
  for (int lane = 0; lane < lanes; ++lane) to[lane] = function(from[lane]);
  return aie::load_v<lanes>(to);
}

template <class To, class From>
STEEL_KERNEL_INLINE Lanes<To> cast(const Lanes<From>& x) {
  if constexpr (is_real<To> == is_real<From>) {
    return as<To>(x);
  } else if constexpr (is_real<To>) {
    return aie::to_float(x, 0);
  } else {
    return lane_by_lane<int32>(bits(x), [](int32 pattern) -> int32 {
      const int32 size = pattern & 0x7fffffff;
      if (size < 0x4f000000) return static_cast<int32>(__builtin_bit_cast(float, pattern));
      return size > infinity_bits ? 0 : 0x7fffffff ^ (pattern >> 31);
    });
  }
}

// Arithmetic.

template <class T>
STEEL_KERNEL_INLINE Lanes<T> add(const Lanes<T>& a, const Lanes<T>& b) {
  return aie::add(a, b);
}
template <class T>
STEEL_KERNEL_INLINE Lanes<T> subtract(const Lanes<T>& a, const Lanes<T>& b) {
  return aie::sub(a, b);
}
STEEL_KERNEL_INLINE Words multiply(const Words& a, const Words& b) { return aie::mul(a, b).to_vector<int32>(); }

STEEL_KERNEL_INLINE Words sign_of_product(const Floats& a, const Floats& b) { return aie::sub(sign_of(a), sign_of(b)); }

/// |x| as a float from 1 to 2, and a power of two. Denormals too, but not zero, infinity or NaN.
struct Scientific {
  Floats digits;
  Words exponent;

  explicit Scientific(const Floats& x) {
    const Words one = bits(floats(1.0F));
    const auto denormal = aie::lt(size_of(x), words(0x800000));
    const Words raised = bits(minus(from_bits(aie::bit_or(size_of(x), one)), floats(1.0F)));  // by 2^126
    const Words size = aie::select(size_of(x), raised, denormal);
    const Words power = aie::bit_and(size, words(infinity_bits));
    digits = from_bits(aie::bit_or(aie::sub(size, power), one));
    exponent = aie::sub(aie::downshift(power, 23), aie::select(words(127), words(127 + 126), denormal));
  }
};

/// The bits of positive `digits` times 2 to the `exponent`: infinity above a float's range, and zero below it.
inline Words scaled(const Floats& digits, const Words& exponent) {
  const Words power = aie::bit_and(bits(digits), words(infinity_bits));
  const Words biased = aie::add(aie::downshift(power, 23), exponent);
  const Words normal =
      aie::add(aie::sub(bits(digits), power), aie::upshift(aie::min(aie::max(biased, words(0)), words(255)), 23));
  return aie::select(aie::min(normal, words(infinity_bits)), words(0), aie::lt(biased, words(1)));
}

/// The product or quotient whose size is `finite` unless an operand is special. `grows` and `shrinks` say where one
/// makes it infinite or zero; both together make it NaN.
inline Floats with_specials(const Floats& a, const Floats& b, Words finite, const aie::mask<lanes>& grows,
                            const aie::mask<lanes>& shrinks) {
  const auto nan = (grows & shrinks) | aie::lt(words(infinity_bits), aie::max(size_of(a), size_of(b)));
  finite = aie::select(aie::select(finite, words(0), shrinks), words(infinity_bits), grows);
  return from_bits(aie::bit_or(aie::select(finite, words(0x7fc00000), nan), sign_of_product(a, b)));
}

STEEL_KERNEL_INLINE aie::mask<lanes> is_zero(const Floats& x) { return aie::lt(size_of(x), words(1)); }
STEEL_KERNEL_INLINE aie::mask<lanes> is_unbounded(const Floats& x) {
  return aie::lt(words(infinity_bits - 1), size_of(x));
}

__attribute__((noinline)) inline Floats extreme_product(Floats a, Floats b) {
  const Scientific x{a}, y{b};
  // Digits of 1 are passed through exactly, so that the largest float times 1 stays finite.
  Floats digits = times(x.digits, y.digits);
  digits = from_bits(aie::select(bits(digits), bits(x.digits), aie::lt(bits(y.digits), words(0x3f800001))));
  digits = from_bits(aie::select(bits(digits), bits(y.digits), aie::lt(bits(x.digits), words(0x3f800001))));
  return with_specials(a, b, scaled(digits, aie::add(x.exponent, y.exponent)), is_unbounded(a) | is_unbounded(b),
                       is_zero(a) | is_zero(b));
}

__attribute__((noinline)) inline Floats extreme_quotient(Floats a, Floats b) {
  const Scientific x{a}, y{b};
  Floats digits = times(x.digits, reciprocal(y.digits));
  digits = from_bits(aie::select(bits(digits), bits(x.digits), aie::lt(bits(y.digits), words(0x3f800001))));
  return with_specials(a, b, scaled(digits, aie::sub(x.exponent, y.exponent)), is_unbounded(a) | is_zero(b),
                       is_zero(a) | is_unbounded(b));
}

/// Negative where a factor is too large, too small or too special for the core's own product.
STEEL_KERNEL_INLINE Words extremes(const Floats& x) {
  // Less one, zero has the highest bits once the sign is dropped.
  const Words nonzero = aie::bit_and(aie::sub(bits(x), words(1)), words(0x7fffffff));
  return aie::bit_or(aie::sub(bits(floats(0x1p62F)), size_of(x)), aie::sub(nonzero, bits(floats(0x1p-108F))));
}
STEEL_KERNEL_INLINE bool any_negative(const Words& x) { return !aie::lt(x, words(0)).empty(); }

STEEL_KERNEL_INLINE Floats plain_product(const Floats& a, const Floats& b) {
  return from_bits(aie::bit_or(bits(times(a, b)), sign_of_product(a, b)));  // a zero has lost its sign
}

STEEL_KERNEL_INLINE Floats multiply(const Floats& a, const Floats& b) {
  if (any_negative(aie::bit_or(extremes(a), extremes(b)))) [[unlikely]]
    return extreme_product(a, b);
  return plain_product(a, b);
}

/// Sizes under 2^-120 count as zero, and those over 2^120 as infinite.
inline Floats inverse(const Floats& x) {
  const Words size = size_of(x);
  Words result = bits(reciprocal(from_bits(size)));
  result = aie::select(result, words(infinity_bits), aie::lt(size, bits(floats(0x1p-120F))));
  result = aie::select(result, words(0), aie::lt(bits(floats(0x1p120F)), size));
  return keep_nan(x, from_bits(aie::bit_or(result, sign_of(x))));
}

/// `inverted` is `inverse(b)`, which a whole row may share.
STEEL_KERNEL_INLINE Floats divide(const Floats& a, const Floats& b, const Floats& inverted) {
  if (any_negative(aie::bit_or(extremes(a), aie::bit_or(extremes(b), extremes(inverted))))) [[unlikely]]
    return extreme_quotient(a, b);
  return plain_product(a, inverted);
}

inline Floats rsqrt(const Floats& x) {
#if __AIE_ARCH__ == 20
  return lane_by_lane<float>(x, [](float value) { return aie::invsqrt(value); });
#else
  return aie::invsqrt(x);
#endif
}
/// For equal lanes.
inline Floats uniform_rsqrt(const Floats& x) { return floats(aie::invsqrt(static_cast<float>(x.get(0)))); }

// Order. Only integers are compared.

template <class T>
Lanes<T> select(const Words& truth, const Lanes<T>& a, const Lanes<T>& b) {
  return aie::select(b.template cast_to<int32>(), a.template cast_to<int32>(), aie::lt(words(0), truth))
      .template cast_to<T>();
}
inline Words bit_and(const Words& a, const Words& b) { return aie::bit_and(a, b); }
inline Words bit_or(const Words& a, const Words& b) { return aie::bit_or(a, b); }
inline Words opposite(const Words& truth) { return aie::sub(words(1), truth); }

/// Integers in the order of the floats, with both zeros as 0.
inline Words rank(const Floats& x) {
  return aie::select(size_of(x), aie::sub(words(0), size_of(x)), aie::lt(bits(x), words(0)));
}

inline Words less(const Words& a, const Words& b) { return aie::select(words(0), words(1), aie::lt(a, b)); }
inline Words less_equal(const Words& a, const Words& b) { return opposite(less(b, a)); }

inline Words unless_nan(const Floats& a, const Floats& b, const Words& truth) {
  return aie::select(truth, words(0), aie::lt(words(infinity_bits), aie::max(size_of(a), size_of(b))));
}
inline Words less(const Floats& a, const Floats& b) { return unless_nan(a, b, less(rank(a), rank(b))); }
inline Words less_equal(const Floats& a, const Floats& b) { return unless_nan(a, b, less_equal(rank(a), rank(b))); }

template <class T>
Words equal(const Lanes<T>& a, const Lanes<T>& b) {
  return aie::bit_and(less_equal(a, b), less_equal(b, a));
}
template <class T>
Words not_equal(const Lanes<T>& a, const Lanes<T>& b) {
  return opposite(fused::equal(a, b));
}
template <class T>
Lanes<T> minimum(const Lanes<T>& a, const Lanes<T>& b) {
  return fused::select(less(b, a), b, a);
}
template <class T>
Lanes<T> maximum(const Lanes<T>& a, const Lanes<T>& b) {
  return fused::select(less(a, b), b, a);
}

// Rows. `get` and `put` move the sixteen columns from `i` on.

/// Up to one vector's elements.
template <class T>
__attribute__((noinline)) void store_part(T* __restrict to, Lanes<T> x, int count) {
  alignas(aie::vector_decl_align) T part[lanes];
  aie::store_v(part, x);
  for (int lane = 0; lane < lanes && lane < count; ++lane) to[lane] = part[lane];
}

/// A row of a matrix without gaps. Vectors must be aligned, so those of other rows are pieced together from two.
template <class Element, int Columns>
struct Row {
  using T = std::remove_const_t<Element>;

  template <class Byte>
  Row(Byte* start, int row) : matrix(reinterpret_cast<Element*>(start)), first(row * Columns) {
    if constexpr (Columns % lanes != 0) {
      const int skew = reinterpret_cast<uintptr_t>(start) / sizeof(T) % lanes;
      matrix -= skew;
      first += skew;
    }
  }

  /// Lanes past the row's end may hold anything.
  [[nodiscard]] STEEL_KERNEL_INLINE Lanes<T> get(int i) const {
    if constexpr (Columns % lanes == 0) {
      return aie::load_v<lanes>(matrix + first + i);
    } else if constexpr (Columns == 1) {
      return aie::broadcast<T, lanes>(matrix[first]);
    } else {
      return load_from<lanes>(matrix, first + i, Columns - i < lanes ? Columns - i : lanes);
    }
  }

  /// It may spoil the row's later columns.
  STEEL_KERNEL_INLINE void put(int i, const Lanes<T>& x) const {
    if constexpr (Columns % lanes == 0) {
      aie::store_v(matrix + first + i, x);
    } else if (i + 2 * lanes > Columns) {
      store_part(matrix + first + i, x, Columns - i);
    } else {
      const int skew = first % lanes;
      T* const aligned = matrix + first + i - skew;
      const Lanes<T> before = aie::load_v<lanes>(aligned);
      const Lanes<T> turned = aie::shuffle_down_fill(x, x, lanes - skew);
      aie::store_v(aligned, aie::select(turned, before, aie::mask<lanes>::from_uint32((1U << skew) - 1)));
      aie::store_v(aligned + lanes, turned);
    }
  }

  Element* matrix;  ///< aligned, at or before the first row
  int first;
};

/// A row on the stack.
template <class T, int Columns>
struct Kept {
  [[nodiscard]] STEEL_KERNEL_INLINE Lanes<T> get(int i) const { return aie::load_v<lanes>(data + i); }
  STEEL_KERNEL_INLINE void put(int i, const Lanes<T>& x) { aie::store_v(data + i, x); }

  alignas(aie::vector_decl_align) T data[(Columns + lanes - 1) / lanes * lanes];
};

/// `x`, with `filler` past the row's end.
template <int Columns>
STEEL_KERNEL_INLINE Words within(int i, const Words& x, int32 filler) {
  if (Columns % lanes == 0 || i + lanes <= Columns) return x;
  return aie::select(words(filler), x, aie::mask<lanes>::from_uint32((1U << Columns % lanes) - 1));
}

template <class T, int Columns>
struct Sum {
  static constexpr int32 neutral = is_real<T> ? -0x7fffffff - 1 : 0;  ///< for reals, minus zero

  STEEL_KERNEL_INLINE void put(int i, const Lanes<T>& x) {
    sums = aie::add(sums, within<Columns>(i, x.template cast_to<int32>(), neutral).template cast_to<T>());
  }
  [[nodiscard]] STEEL_KERNEL_INLINE Lanes<T> total() const { return aie::broadcast<T, lanes>(aie::reduce_add(sums)); }
  [[nodiscard]] STEEL_KERNEL_INLINE Floats mean() const { return floats(aie::reduce_add(sums) / Columns); }

  Lanes<T> sums = words(neutral).template cast_to<T>();
};

/// The largest float has the highest bits, as an integer, unless all are negative: then it has the lowest. A NaN
/// counts as the largest, whatever its sign.
template <class T, int Columns>
struct Max {
  static constexpr int32 top = 0x7fffffff, bottom = -top - 1;

  STEEL_KERNEL_INLINE void put(int i, const Lanes<T>& x) {
    Words pattern = x.template cast_to<int32>();
    if constexpr (is_real<T>) pattern = aie::select(pattern, size_of(x), aie::lt(words(infinity_bits), size_of(x)));
    highest = aie::max(highest, within<Columns>(i, pattern, bottom));
    lowest = aie::min(lowest, within<Columns>(i, pattern, top));
  }
  [[nodiscard]] STEEL_KERNEL_INLINE Lanes<T> total() const {
    const int32 high = aie::reduce_max(highest);
    return words(is_real<T> && high < 0 ? aie::reduce_min(lowest) : high).template cast_to<T>();
  }

  Words highest = words(bottom), lowest = words(top);
};

/// One row, times the matrix whose first row is `weights`.
template <class T, int Depth, class Weight, int Columns>
void matmul(const Kept<T, Depth>& left, const Row<Weight, Columns>& weights, Kept<T, Columns>& product) {
  for (int i = 0; i < Columns; i += lanes) {
    Lanes<T> sums = aie::zeros<T, lanes>();
#pragma GCC unroll 1
    for (int k = 0; k < Depth; ++k) {
      const Lanes<T> right = cast<T>(Row<Weight, Columns>{weights.matrix + weights.first, k}.get(i));
      sums = aie::add(sums, multiply(aie::broadcast<T, lanes>(left.data[k]), right));
    }
    product.put(i, sums);
  }
}

}  // namespace steel_kernels::fused
