// Moving lanes about: shifts, interleaving, filters and transposition.
#pragma once

#include <utility>

#include "vector.hpp"

namespace aie {

namespace detail {

template <class T, unsigned N>
STEEL_AIE_INLINE vector<T, N> slide(const vector<T, N>& a, const vector<T, N>& b, unsigned distance, bool up) {
  static_assert(Whole<T>, "4-bit lanes cannot be shuffled here: unpack them first");
  check_index("the distance of a shuffle", distance, N + 1);
  return vector<T, N>(shifted(a.lanes, b.lanes, up ? N - distance : distance));
}

/// Calls `f<size>()`. The API passes sizes as values, but nearly always constant ones, so only one call survives.
template <unsigned Most, unsigned Size = 1, class F>
STEEL_AIE_INLINE auto with_size(const char* what, unsigned size, F f) {
  if constexpr (Size < Most) {
    if (size != Size) return with_size<Most, 2 * Size>(what, size, f);
  } else if (faulty(size != Size)) {
    fault("%s is %u, but must be a power of two up to %u", what, size, Most);
  }
  return f.template operator()<Size>();
}

template <unsigned Half, Number T, unsigned N>
STEEL_AIE_INLINE vector<T, N / 2> filter(const vector<T, N>& v, unsigned chunk) {
  return with_size<N / 2>("the chunk size of a filter", chunk, [&]<unsigned Chunk>() STEEL_AIE_FLAT {
    return moved<T>(permute<N / 2, Transposed<N / 2 / Chunk, 2, Chunk>, Half * N / 2>(v.lanes));
  });
}

template <bool Zip, Number T, unsigned N>
STEEL_AIE_INLINE std::pair<vector<T, N>, vector<T, N>> interleave(const vector<T, N>& a, const vector<T, N>& b,
                                                                  unsigned chunk) {
  const auto both = with_size<N>("the chunk size of an interleave", chunk, [&]<unsigned Chunk>() STEEL_AIE_FLAT {
    return permute<2 * N, Transposed<Zip ? 2 : N / Chunk, Zip ? N / Chunk : 2, Chunk>>(join(a.lanes, b.lanes));
  });
  const auto result = moved<T>(both).lanes;
  return {vector<T, N>(low(result)), vector<T, N>(high(result))};
}

template <unsigned N>
struct Reversed {
  constexpr unsigned operator()(unsigned i) const { return N - 1 - i; }
};

}  // namespace detail

/// Lane i + n moves to lane i. The top lanes come from the low end of `fill`.
template <Vector V>
STEEL_AIE_INLINE V shuffle_down_fill(const V& v, const V& fill, unsigned n) {
  return detail::slide(v, fill, n, false);
}
template <Vector V>
STEEL_AIE_INLINE V shuffle_down(const V& v, unsigned n) {
  return shuffle_down_fill(v, V(), n);
}
template <Vector V>
STEEL_AIE_INLINE V shuffle_down_rotate(const V& v, unsigned n) {
  return shuffle_down_fill(v, v, n);
}
template <class T, unsigned N>
STEEL_AIE_INLINE vector<T, N> shuffle_down_replicate(const vector<T, N>& v, unsigned n) {
  return shuffle_down_fill(v, broadcast<T, N>(v[N - 1]), n);
}

/// Lane i moves to lane i + n. The bottom lanes come from the high end of `fill`.
template <Vector V>
STEEL_AIE_INLINE V shuffle_up_fill(const V& v, const V& fill, unsigned n) {
  return detail::slide(fill, v, n, true);
}
template <Vector V>
STEEL_AIE_INLINE V shuffle_up(const V& v, unsigned n) {
  return shuffle_up_fill(v, V(), n);
}
template <Vector V>
STEEL_AIE_INLINE V shuffle_up_rotate(const V& v, unsigned n) {
  return shuffle_up_fill(v, v, n);
}
template <class T, unsigned N>
STEEL_AIE_INLINE vector<T, N> shuffle_up_replicate(const vector<T, N>& v, unsigned n) {
  return shuffle_up_fill(v, broadcast<T, N>(v[0]), n);
}

template <detail::Number T, unsigned N>
STEEL_AIE_INLINE vector<T, N> reverse(const vector<T, N>& v) {
  return detail::moved<T>(detail::permute<N, detail::Reversed<N>>(v.lanes));
}

template <Vector V>
STEEL_AIE_INLINE auto filter_even(const V& v, unsigned chunk = 1) {
  return detail::filter<0>(v, chunk);
}
template <Vector V>
STEEL_AIE_INLINE auto filter_odd(const V& v, unsigned chunk = 1) {
  return detail::filter<1>(v, chunk);
}

template <Vector V>
STEEL_AIE_INLINE std::pair<V, V> interleave_zip(const V& a, const V& b, unsigned chunk) {
  return detail::interleave<true>(a, b, chunk);
}
template <Vector V>
STEEL_AIE_INLINE std::pair<V, V> interleave_unzip(const V& a, const V& b, unsigned chunk) {
  return detail::interleave<false>(a, b, chunk);
}
template <Vector V>
STEEL_AIE_INLINE auto concat(const std::pair<V, V>& halves) {
  return aie::concat(halves.first, halves.second);
}

/// `v` is a row-major matrix of `rows` by `columns`.
template <detail::Number T, unsigned N>
STEEL_AIE_INLINE vector<T, N> transpose(const vector<T, N>& v, unsigned rows, unsigned columns) {
  using namespace detail;
  if (faulty(rows * columns != N)) fault("transpose was given %u lanes as a matrix of %u by %u", N, rows, columns);
  return with_size<N>("the row count of transpose", rows, [&]<unsigned Rows>() STEEL_AIE_FLAT {
    return moved<T>(permute<N, Transposed<Rows, N / Rows>>(v.lanes));
  });
}

namespace detail {

/// Internal to AMD's headers, but AMD's examples call it.
template <class T, unsigned N>
struct transpose {
  STEEL_AIE_FLAT static vector<T, N> run(const vector<T, N>& v, unsigned rows, unsigned columns) {
    return aie::transpose(v, rows, columns);
  }
};

}  // namespace detail

}  // namespace aie
