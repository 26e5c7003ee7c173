// What the kernels of array expressions are written in. Every value has N lanes, which is 16 or 32. A truth value is
// the word 0 or 1.
#pragma once

#include <steel/kernels/fused_math.hpp>

namespace steel_kernels::fused {

#define STEEL_FUSED(name, function) \
  inline constexpr auto name = [](const auto& x) STEEL_KERNEL_FLAT { return function(x); };
STEEL_FUSED(exp, steel_kernels::exp)
STEEL_FUSED(tanh, steel_kernels::tanh)
STEEL_FUSED(relu, steel_kernels::relu)
STEEL_FUSED(sigmoid, steel_kernels::sigmoid)
STEEL_FUSED(silu, steel_kernels::silu)
STEEL_FUSED(gelu, steel_kernels::gelu)
STEEL_FUSED(rsqrt, inverse_root)
#undef STEEL_FUSED

template <class T, unsigned N, uint32 Pattern>
STEEL_KERNEL_INLINE auto constant() {
  if constexpr (std::is_same_v<T, float> && Pattern % 0x10000 == 0) {
    return Widened<N>(all<bfloat16, N>(__builtin_bit_cast(float, Pattern)));
  } else {
    return words<N>(static_cast<int32>(Pattern)).template cast_to<T>();
  }
}

/// Toward zero. It saturates, and NaN gives 0.
template <unsigned N>
STEEL_KERNEL_INLINE Words<N> truncated(const Reals<N>& x) {
  const Reals<N> size = magnitude(x, 0x1.fffffep30F);
  const Words<N> nearest = aie::to_fixed<int32>(size, 0);
  const Words<N> whole =
      aie::sub(nearest, aie::select(int32{0}, int32{1}, aie::lt(bits(size), bits(aie::to_float(nearest, 0)))));
  const auto negative = aie::lt(bits(x), int32{0});
  const Words<N> limit =
      aie::select(aie::select(size_bits<float>, bits_of<float>(-0.0F), negative), int32{0}, is_nan(x));
  return aie::select(limit, aie::select(whole, aie::sub(int32{0}, whole), negative),
                     aie::lt(size_of(x), bits_of<float>(0x1p31F)));
}

template <class To, class From, unsigned N>
STEEL_KERNEL_INLINE auto cast(const aie::vector<From, N>& x) {
  if constexpr (std::is_same_v<To, float> && std::is_same_v<From, bfloat16>) {
    return Widened<N>(x);
  } else if constexpr (is_real<To> == is_real<From>) {
    return as<To>(x);
  } else if constexpr (is_real<To>) {
    return aie::to_float(x, 0);
  } else {
    return truncated(x);
  }
}

template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> add(const aie::vector<T, N>& a, const aie::vector<T, N>& b) {
  return aie::add(a, b);
}
template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> subtract(const aie::vector<T, N>& a, const aie::vector<T, N>& b) {
  return aie::sub(a, b);
}
template <class Math, class A, class B>
STEEL_KERNEL_INLINE auto multiply(Math& math, const A& a, const B& b) {
  if constexpr (is_real<typename A::value_type>) {
    return math.multiply(a, b);
  } else {
    return aie::mul(a, b).template to_vector<int32>();
  }
}

// Order. Only integers are compared.

template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::vector<T, N> select(const Words<N>& truth, const aie::vector<T, N>& a,
                                             const aie::vector<T, N>& b) {
  return where(aie::lt(int32{0}, truth), a, b);
}
template <unsigned N>
STEEL_KERNEL_INLINE Words<N> bit_and(const Words<N>& a, const Words<N>& b) {
  return aie::bit_and(a, b);
}
template <unsigned N>
STEEL_KERNEL_INLINE Words<N> bit_or(const Words<N>& a, const Words<N>& b) {
  return aie::bit_or(a, b);
}

/// Integers in the order of the numbers, with both zeros as 0.
template <class T, unsigned N>
STEEL_KERNEL_INLINE Words<N> rank(const aie::vector<T, N>& x) {
  if constexpr (is_real<T>) return aie::select(size_of(x), aie::sub(int32{0}, size_of(x)), aie::lt(bits(x), int32{0}));
  return bits(x);
}
template <class T, unsigned N>
STEEL_KERNEL_INLINE aie::mask<N> unless_nan(const aie::vector<T, N>& a, const aie::vector<T, N>& b,
                                            const aie::mask<N>& truth) {
  if constexpr (is_real<T>) return truth & ~aie::lt(infinity, aie::max(size_of(a), size_of(b)));
  return truth;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are not expressions.
#define STEEL_FUSED(name, Result, ...)                                                      \
  template <class T, unsigned N>                                                            \
  STEEL_KERNEL_INLINE Result name(const aie::vector<T, N>& a, const aie::vector<T, N>& b) { \
    return __VA_ARGS__;                                                                     \
  }
#define STEEL_COMPARISON(name, ...) STEEL_FUSED(name, Words<N>, aie::select(int32{0}, int32{1}, __VA_ARGS__))
STEEL_COMPARISON(less, unless_nan(a, b, aie::lt(rank(a), rank(b))))
STEEL_COMPARISON(less_equal, unless_nan(a, b, aie::le(rank(a), rank(b))))
STEEL_COMPARISON(equal, unless_nan(a, b, aie::eq(rank(a), rank(b))))
STEEL_COMPARISON(not_equal, ~unless_nan(a, b, aie::eq(rank(a), rank(b))))
STEEL_FUSED(minimum, auto, where(unless_nan(a, b, aie::lt(rank(b), rank(a))), b, a))
STEEL_FUSED(maximum, auto, where(unless_nan(a, b, aie::lt(rank(a), rank(b))), b, a))
#undef STEEL_COMPARISON
#undef STEEL_FUSED
// NOLINTEND(bugprone-macro-parentheses)

// Rows. `get` and `put` move the N columns from `i` on.

/// Up to one vector's elements.
template <class T, unsigned N>
__attribute__((noinline)) void store_part(T* __restrict to, aie::vector<T, N> x, int count) {
  alignas(aie::vector_decl_align) T part[N];
  aie::store_v(part, x);
  for (int lane = 0; lane < int{N} && lane < count; ++lane) to[lane] = part[lane];
}

/// A row of a matrix without gaps. Vectors must be aligned, so those of other rows are pieced together from two.
template <class Element, int Columns, int N>
struct Row {
  using T = std::remove_const_t<Element>;
  using Lanes = aie::vector<T, N>;

  template <class Byte>
  STEEL_KERNEL_INLINE Row(Byte* start, int row) : matrix(reinterpret_cast<Element*>(start)), first(row * Columns) {
    if constexpr (Columns % N != 0 && Columns > 1) {
      const int skew = reinterpret_cast<uintptr_t>(start) / sizeof(T) % N;
      matrix -= skew;
      first += skew;
    }
  }

  /// Lanes past the row's end may hold anything.
  [[nodiscard]] STEEL_KERNEL_INLINE Lanes get(int i) const {
    if constexpr (Columns % N == 0) {
      return aie::load_v<N>(matrix + first + i);
    } else if constexpr (Columns == 1) {
      return aie::broadcast<T, N>(matrix[first]);
    } else {
      return load_from<N>(matrix, first + i, Columns - i < N ? Columns - i : N);
    }
  }

  /// It may spoil the row's later columns.
  STEEL_KERNEL_INLINE void put(int i, const Lanes& x) const {
    if constexpr (Columns % N == 0) {
      aie::store_v(matrix + first + i, x);
    } else if constexpr (Columns == 1) {
      matrix[first] = x.get(0);
    } else if (i + 2 * N > Columns) {
      store_part(matrix + first + i, x, Columns - i);
    } else {
      const int skew = first & (N - 1);
      T* const aligned = matrix + first + i - skew;
      const Lanes turned = aie::shuffle_down_fill(x, x, N - skew);
      aie::store_v(aligned, where(first_lanes<N>(skew), aie::load_v<N>(aligned), turned));
      aie::store_v(aligned + N, turned);
    }
  }

  Element* matrix;  ///< aligned, at or before the first row
  int first;
};

/// A row on the stack.
template <class T, int Columns, int N>
struct Kept {
  [[nodiscard]] STEEL_KERNEL_INLINE aie::vector<T, N> get(int i) const { return aie::load_v<N>(data + i); }
  STEEL_KERNEL_INLINE void put(int i, const aie::vector<T, N>& x) { aie::store_v(data + i, x); }

  alignas(aie::vector_decl_align) T data[(Columns + N - 1) / N * N];
};

/// `x`, with `filler` past the row's end.
template <int Columns, unsigned N>
STEEL_KERNEL_INLINE Words<N> within(int i, const Words<N>& x, int32 filler) {
  if constexpr (Columns % N == 0) return x;
  return aie::select(filler, x, first_lanes<N>(Columns - i));
}

template <class T, int Columns, int N>
struct Sum {
  using Lanes = aie::vector<T, N>;
  static constexpr int32 neutral = is_real<T> ? bits_of<float>(-0.0F) : 0;

  STEEL_KERNEL_INLINE void put(int i, const Lanes& x) {
    sums = aie::add(sums, within<Columns>(i, bits(x), neutral).template cast_to<T>());
  }
  [[nodiscard]] STEEL_KERNEL_INLINE Lanes total() const { return aie::broadcast<T, N>(aie::reduce_add(sums)); }
  template <class Math>
  [[nodiscard]] STEEL_KERNEL_INLINE Lanes mean(Math& math) const {
    return math.multiply(total(), constant<float, N, bits_of<float>(1.0F / Columns)>());
  }

  Lanes sums = words<N>(neutral).template cast_to<T>();
};

/// The largest float has the highest bits, as an integer, unless all are negative: then it has the lowest. A NaN
/// counts as the largest, whatever its sign.
template <class T, int Columns, int N>
struct Max {
  static constexpr int32 top = 0x7fffffff, bottom = -top - 1;

  STEEL_KERNEL_INLINE void put(int i, const aie::vector<T, N>& x) {
    Words<N> pattern = bits(x);
    if constexpr (is_real<T>) pattern = aie::select(pattern, size_of(x), is_nan(x));
    highest = aie::max(highest, within<Columns>(i, pattern, bottom));
    lowest = aie::min(lowest, within<Columns>(i, pattern, top));
  }
  [[nodiscard]] STEEL_KERNEL_INLINE aie::vector<T, N> total() const {
    const int32 high = aie::reduce_max(highest), low = aie::reduce_min(lowest);
    return words<N>(is_real<T> && high < 0 ? low : high).template cast_to<T>();
  }

  Words<N> highest = words<N>(bottom), lowest = words<N>(top);
};

/// One row, times the matrix whose first row is `weights`.
template <class Math, class T, int Depth, class Weight, int Columns, int N>
STEEL_KERNEL_INLINE void matmul(Math& math, const Kept<T, Depth, N>& left, const Row<Weight, Columns, N>& weights,
                                Kept<T, Columns, N>& product) {
  STEEL_ROLLED
  for (int i = 0; i < Columns; i += N) {
    aie::vector<T, N> sums = aie::zeros<T, N>();
    STEEL_ROLLED
    for (int k = 0; k < Depth; ++k) {
      const auto right = cast<T>(Row<Weight, Columns, N>{weights.matrix + weights.first, k}.get(i));
      sums = aie::add(sums, multiply(math, aie::broadcast<T, N>(left.data[k]), right));
    }
    product.put(i, sums);
  }
}

}  // namespace steel_kernels::fused
