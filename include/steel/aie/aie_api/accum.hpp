// aie::accum: wide lanes, and the conversions to and from vectors.
#pragma once

#include "vector.hpp"

namespace aie {

namespace detail {

/// Floats go with float accumulators and integers with integer ones. A float's bits also pass through `acc32`.
template <class A, class T>
concept Holds = (OneOf<A, accfloat> ? Floating<T> : Integer<T>) || (OneOf<NativeTag<A>, acc32> && OneOf<T, float>);

}  // namespace detail

template <detail::AnyTag A, unsigned N>
class accum : public detail::Raw<detail::NativeTag<A>, N> {
  static_assert(detail::power_of_two(N) && detail::bits_of<A> * N >= (detail::OneOf<A, accfloat> ? 128 : 256),
                "an aie::accum holds a power of two of lanes, and 256 bits or more (128 of accfloat)");
  static_assert(detail::versal || !detail::OneOf<A, acc80>, "the NPUs have no 80-bit accumulators");

 public:
  using value_type = A;
  using storage_t = detail::Raw<detail::NativeTag<A>, N>;

  static constexpr unsigned size() { return N; }
  static constexpr unsigned accum_bits() { return detail::bits_of<A>; }
  static constexpr unsigned value_bits() { return accum_bits(); }
  static constexpr unsigned bits() { return N * value_bits(); }
  static constexpr bool is_floating_point() { return detail::OneOf<A, accfloat>; }
  static constexpr bool is_complex() { return false; }

  STEEL_AIE_FLAT accum() : storage_t{} {}
  STEEL_AIE_FLAT accum(const storage_t& raw) : storage_t(raw.lanes) {}
  STEEL_AIE_FLAT explicit accum(const detail::LanesOf<A, N>& value) : storage_t(value) {}
  template <class T>
  STEEL_AIE_FLAT explicit accum(const vector<T, N>& v, int shift = 0) {
    from_vector(v, shift);
  }
#ifdef STEEL_AIE_VERSAL
  /// Versal's two generations give a product different widths, so a kernel may expect either.
  template <detail::Tag B>
    requires(detail::bits_of<B> != detail::bits_of<A> && !detail::OneOf<accfloat, A, B>)
  STEEL_AIE_FLAT accum(const accum<B, N>& other) : storage_t(detail::convert<detail::Lane<A>>(other.lanes)) {}
#endif
  /// From a block vector.
  template <class Block>
    requires requires(const Block& block) { storage_t(block.decode()); }
  STEEL_AIE_FLAT explicit accum(const Block& block) : storage_t(block.decode()) {}

  template <class T>
  STEEL_AIE_FLAT accum& operator=(const vector<T, N>& v) {
    from_vector(v);
    return *this;
  }
  template <detail::Floating T>
    requires(is_floating_point() && N <= 32)
  STEEL_AIE_FLAT operator vector<T, N>() const {
    return to_vector<T>();
  }
  [[nodiscard]] STEEL_AIE_FLAT storage_t to_native() const { return *this; }

  /// Shifts integers left. Floats ignore the shift.
  template <class T>
    requires detail::Holds<A, T>
  STEEL_AIE_FLAT void from_vector(const vector<T, N>& v, [[maybe_unused]] int shift = 0) {
    using namespace detail;
    if constexpr (OneOf<T, bfloat16>) {
      this->lanes = widen_floats(v.lanes);
    } else if constexpr (OneOf<T, float>) {
      this->lanes = view<Lane<A>>(v.lanes);
    } else {
      this->lanes = widen_integers<Lane<A>>(v.lanes, shift);
    }
  }

  /// Shifts integers right, then rounds and saturates by the core's modes. Floats ignore the shift.
  template <class T>
    requires detail::Holds<A, T>
  [[nodiscard]] STEEL_AIE_FLAT vector<T, N> to_vector([[maybe_unused]] int shift = 0) const {
    using namespace detail;

    if constexpr (OneOf<T, bfloat16>) {
      return vector<T, N>(narrow_floats(this->lanes));
    } else if constexpr (OneOf<T, float>) {
      return vector<T, N>(view<float>(this->lanes));
    } else {
      return vector<T, N>(narrow_integers<T>(this->lanes, shift));
    }
  }
  /// To a block vector.
  template <class Block>
    requires(is_floating_point() && requires { Block::template Vector<N>::size(); })
  [[nodiscard]] auto to_vector() const {
    return Block::template Vector<N>::encode(*this);
  }

  template <unsigned Out>
  [[nodiscard]] STEEL_AIE_FLAT accum<A, Out> extract(unsigned index) const {
    static_assert(Out <= N, "extract cannot grow");
    detail::check_index("the index of extract", index, N / Out);
    return accum<A, Out>(detail::part<Out>(this->lanes, index));
  }
  template <unsigned In>
  STEEL_AIE_FLAT accum& insert(unsigned index, const detail::Raw<detail::NativeTag<A>, In>& part) {
    static_assert(In <= N, "insert takes an accumulator no longer than this one");
    detail::check_index("the index of insert", index, N / In);
    this->lanes = detail::with_part(this->lanes, index, part.lanes);
    return *this;
  }
  template <unsigned Out>
  [[nodiscard]] STEEL_AIE_FLAT accum<A, Out> grow() const {
    return accum<A, Out>(detail::grow_lanes<Out>(this->lanes, 0));
  }
  template <detail::Tag B>
  [[nodiscard]] STEEL_AIE_FLAT auto cast_to() const {
    return accum<B, bits() / detail::bits_of<B>>(detail::view<detail::Lane<B>>(this->lanes));
  }
};

template <detail::Tag A, unsigned N = native_vector_length_v<A>>
STEEL_AIE_INLINE accum<A, N> zeros() {
  return {};
}

template <class T, class From>
  requires requires(const From& from) { from.template to_vector<T>(0); }
STEEL_AIE_INLINE auto to_vector(const From& from, int shift = 0) {
  return from.template to_vector<T>(shift);
}
template <detail::Tag A, class T, unsigned N>
STEEL_AIE_INLINE accum<A, N> from_vector(const vector<T, N>& v, int shift = 0) {
  return accum<A, N>(v, shift);
}

template <detail::Tag A, class T, unsigned N>
STEEL_AIE_INLINE auto vector_cast(const vector<T, N>& v) {
  return accum<A, N * detail::bits_of<T> / detail::bits_of<A>>(detail::view<detail::Lane<A>>(v.lanes));
}
template <detail::Element T, class A, unsigned N>
STEEL_AIE_INLINE auto vector_cast(const accum<A, N>& acc) {
  return vector<T, N * detail::bits_of<A> / detail::bits_of<T>>(detail::view<detail::Lane<T>>(acc.lanes));
}

template <class A, unsigned N, detail::OneOf<accum<A, N>>... More>
STEEL_AIE_INLINE accum<A, N * (1 + sizeof...(More))> concat(const accum<A, N>& first, const More&... more) {
  return accum<A, N * (1 + sizeof...(More))>(detail::join_all(first.lanes, more.lanes...));
}

}  // namespace aie
