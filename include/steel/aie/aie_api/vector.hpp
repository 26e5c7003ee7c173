// aie::vector, and the ways to make, load and store one.
#pragma once

#include "aie_types.hpp"

namespace aie {

template <class T, unsigned N>
class vector_elem_ref {
 public:
  using value_type = T;

  STEEL_AIE_FLAT vector_elem_ref(vector<T, N>& parent, unsigned index) : parent_(&parent), index_(index) {}
  vector_elem_ref(const vector_elem_ref&) = default;

  [[nodiscard]] STEEL_AIE_FLAT T get() const { return parent_->get(index_); }
  STEEL_AIE_FLAT operator T() const { return get(); }
  /// Where bfloat16 is a class, C++ would not chain the two conversions.
  STEEL_AIE_FLAT operator float() const
    requires(detail::OneOf<T, bfloat16> && __is_class(T))
  {
    return get();
  }
  STEEL_AIE_FLAT vector_elem_ref& operator=(T value) {
    parent_->set(value, index_);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies the lane's value.
  STEEL_AIE_FLAT vector_elem_ref& operator=(const vector_elem_ref& other) {
    parent_->set(other.get(), index_);
    return *this;
  }

 private:
  vector<T, N>* parent_;
  unsigned index_;
};

namespace detail {

template <class T, unsigned Bytes>
using Resized = If<is_signed<T>, Signed<Bytes>, Unsigned<Bytes>>;
template <class T>
using Wider = Resized<T, bits_of<T> / 4>;
template <class T>
using Narrower = If<bits_of<T> == 8, If<is_signed<T>, int4, uint4>, Resized<T, bits_of<T> / 16>>;

template <unsigned Out, class E, unsigned N>
STEEL_AIE_INLINE Lanes<E, Out> grow_lanes(const Lanes<E, N>& x, unsigned index) {
  static_assert(Out >= N, "grow cannot shrink");
  check_index("the index of grow", index, Out / N);
  return with_part(Lanes<E, Out>{}, index, x);
}

/// The device would drop the address's low bits and go on with the wrong data; here the run stops.
template <unsigned Bytes>
STEEL_AIE_INLINE void check_alignment(const char* access, const void* at) {
  const auto excess = static_cast<unsigned>(reinterpret_cast<uintptr_t>(at) % alignment_of(Bytes));
  if (faulty(excess != 0))
    fault("%s of %u bytes is misaligned: its address is %u past a multiple of %u", access, Bytes, excess,
          alignment_of(Bytes));
}

/// The address, rounded down to a multiple of `bytes`.
template <class T>
STEEL_AIE_INLINE T* floored(T* at, size_t bytes) {
  if (faulty(!power_of_two(bytes)))
    fault("an address cannot be rounded to %zu bytes, which is not a power of two", bytes);
  return at - reinterpret_cast<uintptr_t>(at) % bytes / sizeof(T);
}

}  // namespace detail

/// Lanes that the device leaves undefined are zero here.
template <detail::Element T, unsigned N>
class [[gnu::may_alias]] vector : public detail::Raw<T, N> {
  static_assert(detail::power_of_two(N) && detail::bits_of<T> * N >= 128,
                "an aie::vector holds a power of two of lanes, and 128 bits or more");
  static constexpr unsigned per_lane = detail::Nibble<T> ? 2 : 1;

 public:
  using value_type = T;
  using native_type = detail::Raw<T, N>;

  static constexpr unsigned size() { return N; }
  static constexpr unsigned type_bits() { return detail::bits_of<T>; }
  static constexpr unsigned bits() { return N * type_bits(); }
  static constexpr unsigned bytes() { return bits() / 8; }
  static constexpr bool is_signed() { return detail::is_signed<T>; }
  static constexpr bool is_floating_point() { return detail::Floating<T> || detail::OneOf<T, cfloat>; }
  static constexpr bool is_integral() { return !is_floating_point(); }
  static constexpr bool is_complex() { return detail::Complex<T>; }
  static constexpr bool is_real() { return !is_complex(); }

  STEEL_AIE_FLAT vector() : native_type{} {}
  STEEL_AIE_FLAT vector(const native_type& raw) : native_type(raw.lanes) {}
  STEEL_AIE_FLAT explicit vector(const detail::LanesOf<T, N>& value) : native_type(value) {}
  /// The first lanes, in order.
  template <class... More>
    requires(detail::Number<T> && sizeof...(More) < N)
  STEEL_AIE_FLAT explicit vector(T first, More... more) : vector() {
    unsigned index = 0;
    set(first, index);
    (set(static_cast<T>(more), ++index), ...);
  }

  [[nodiscard]] STEEL_AIE_FLAT native_type to_native() const { return *this; }

  [[nodiscard]] STEEL_AIE_FLAT T get(unsigned index) const { return native_type::operator[](index); }
  STEEL_AIE_FLAT void set(T value, unsigned index)
    requires detail::Whole<T>
  {
    *this = detail::with_lane(*this, index, value);
  }
  STEEL_AIE_FLAT T operator[](unsigned index) const { return get(index); }
  STEEL_AIE_FLAT vector_elem_ref<T, N> operator[](unsigned index) { return {*this, index}; }
  STEEL_AIE_FLAT vector_elem_ref<T, N> elem_ref(unsigned index) { return {*this, index}; }

  /// Moves every lane up by one and puts `value` first.
  STEEL_AIE_FLAT vector& push(T value) {
    return *this = vector(detail::shifted(detail::repeat<N>(value).lanes, this->lanes, N - 1));
  }

  template <unsigned Out>
  [[nodiscard]] STEEL_AIE_FLAT vector<T, Out> extract(unsigned index) const {
    static_assert(Out <= N, "extract cannot grow");
    detail::check_index("the index of extract", index, N / Out);
    return vector<T, Out>(detail::part<Out / per_lane>(this->lanes, index));
  }
  template <unsigned In>
  STEEL_AIE_FLAT vector& insert(unsigned index, const detail::Raw<T, In>& part) {
    static_assert(In <= N, "insert takes a vector no longer than this one");
    detail::check_index("the index of insert", index, N / In);
    this->lanes = detail::inserted(this->lanes, index, part.lanes);
    return *this;
  }
  template <unsigned Out>
  [[nodiscard]] STEEL_AIE_FLAT vector<T, Out> grow(unsigned index = 0) const {
    return vector<T, Out>(detail::grow_lanes<Out / per_lane>(this->lanes, index));
  }
  template <unsigned Out>
  [[nodiscard]] STEEL_AIE_FLAT vector<T, Out> grow_replicate() const {
    static_assert(Out >= N, "grow_replicate cannot shrink");
    if constexpr (Out == N) {
      return *this;
    } else {
      return vector<T, 2 * N>(detail::joined(this->lanes, this->lanes)).template grow_replicate<Out>();
    }
  }

  template <detail::Element U>
  [[nodiscard]] STEEL_AIE_FLAT auto cast_to() const {
    return vector<U, bits() / detail::bits_of<U>>(detail::view<detail::Lane<U>>(this->lanes));
  }

  template <detail::Integer U = detail::Wider<T>>
    requires(!detail::Floating<T> && detail::bits_of<U> > detail::bits_of<T>)
  [[nodiscard]] STEEL_AIE_FLAT vector<U, N> unpack() const {
    const auto widen = [](const native_type& v) STEEL_AIE_FLAT { return detail::convert<U>(detail::values(v)); };
    return vector<U, N>(detail::issue<detail::Instruction::unpack, N * sizeof(U)>(widen, to_native()));
  }

  /// Follows the core's saturation mode.
  template <detail::Element U = detail::Narrower<T>>
    requires(detail::Integer<T> && !detail::Floating<U> && 2 * detail::bits_of<U> == detail::bits_of<T>)
  [[nodiscard]] STEEL_AIE_FLAT vector<U, N> pack() const {
    using namespace detail;
    const auto halve = [](const auto& wide) STEEL_AIE_FLAT {
      const auto limited = saturate<U>(convert<Signed<(is_signed() ? 1 : 2) * sizeof(T)>>(wide));
      if constexpr (Nibble<U>) {
        const auto pair = [](auto two) STEEL_AIE_FLAT { return (two & 0x0fU) | ((two >> 4U) & 0xf0U); };
        return convert<uint8>(map<uint16>(pair, view<uint16>(convert<uint8>(limited))));
      } else {
        return convert<U>(limited);
      }
    };
    return vector<U, N>(issue<Instruction::pack, bytes() / 2>(halve, this->lanes));
  }

  template <aie_dm_resource = aie_dm_resource::none>
  STEEL_AIE_FLAT void load(const T* from) {
    detail::check_alignment<bytes()>("load_v", from);
    this->lanes = detail::load<detail::Lane<T>, N / per_lane>(from);
  }
  template <aie_dm_resource = aie_dm_resource::none>
  STEEL_AIE_FLAT void store(T* to) const {
    detail::check_alignment<bytes()>("store_v", to);
    detail::store(to, this->lanes);
  }
  template <aie_dm_resource = aie_dm_resource::none>
  STEEL_AIE_FLAT void load_unaligned(const T* from, unsigned /*aligned_elements*/ = 1) {
    using namespace detail;
    this->lanes = charged<Instruction::load_unaligned, bytes()>(detail::load<Lane<T>, N / per_lane>(from));
  }
  template <aie_dm_resource = aie_dm_resource::none>
  STEEL_AIE_FLAT void store_unaligned(T* to, unsigned /*aligned_elements*/ = 1) const {
    detail::store(to, detail::charged<detail::Instruction::store_unaligned, bytes()>(this->lanes));
  }
};

template <detail::Element T, unsigned N = native_vector_length_v<T>>
STEEL_AIE_INLINE vector<T, N> zeros() {
  return {};
}

template <Elem E, unsigned N = native_vector_length_v<detail::Scalar<E>>>
STEEL_AIE_INLINE vector<detail::Scalar<E>, N> broadcast(E value) {
  return detail::repeat<N, detail::Scalar<E>>(value);
}

template <unsigned N, aie_dm_resource = aie_dm_resource::none, detail::Element T>
STEEL_AIE_INLINE vector<T, N> load_v(const T* from) {
  vector<T, N> v;
  v.load(from);
  return v;
}
template <aie_dm_resource = aie_dm_resource::none, detail::Element T>
STEEL_AIE_INLINE vector<T> load_v(const T* from) {
  return load_v<native_vector_length_v<T>>(from);
}

template <unsigned N, aie_dm_resource = aie_dm_resource::none, detail::Element T>
STEEL_AIE_INLINE vector<T, N> load_unaligned_v(const T* from, unsigned aligned_elements = 1) {
  vector<T, N> v;
  v.load_unaligned(from, aligned_elements);
  return v;
}
template <aie_dm_resource = aie_dm_resource::none, detail::Element T>
STEEL_AIE_INLINE vector<T> load_unaligned_v(const T* from, unsigned aligned_elements = 1) {
  return load_unaligned_v<native_vector_length_v<T>>(from, aligned_elements);
}

template <aie_dm_resource = aie_dm_resource::none, class T, unsigned N>
STEEL_AIE_INLINE T* store_v(T* to, const vector<T, N>& v) {
  v.store(to);
  return to;
}
template <class T, unsigned N>
STEEL_AIE_INLINE T* store_unaligned_v(T* to, const vector<T, N>& v, unsigned aligned_elements = 1) {
  v.store_unaligned(to, aligned_elements);
  return to;
}

template <unsigned N, aie_dm_resource = aie_dm_resource::none, detail::Element T>
STEEL_AIE_INLINE vector<T, N> load_floor_bytes_v(const T* from, size_t bytes) {
  return load_v<N>(detail::floored(from, bytes));
}
template <unsigned N, aie_dm_resource = aie_dm_resource::none, detail::Element T>
STEEL_AIE_INLINE vector<T, N> load_floor_v(const T* from, unsigned elements = N) {
  return load_floor_bytes_v<N>(from, elements * sizeof(T));
}
template <aie_dm_resource = aie_dm_resource::none, class T, unsigned N>
STEEL_AIE_INLINE T* store_floor_bytes_v(T* to, const vector<T, N>& v, size_t bytes) {
  return store_v(detail::floored(to, bytes), v);
}
template <aie_dm_resource = aie_dm_resource::none, class T, unsigned N>
STEEL_AIE_INLINE T* store_floor_v(T* to, const vector<T, N>& v, unsigned elements = N) {
  return store_floor_bytes_v(to, v, elements * sizeof(T));
}

template <detail::Element U, class T, unsigned N>
STEEL_AIE_INLINE auto vector_cast(const vector<T, N>& v) {
  return v.template cast_to<U>();
}
template <Vector V, class U = detail::Wider<typename V::value_type>>
STEEL_AIE_INLINE auto unpack(const V& v) {
  return v.template unpack<U>();
}
template <Vector V, class U = detail::Narrower<typename V::value_type>>
STEEL_AIE_INLINE auto pack(const V& v) {
  return v.template pack<U>();
}

template <class T, unsigned N, detail::OneOf<vector<T, N>>... More>
STEEL_AIE_INLINE vector<T, N * (1 + sizeof...(More))> concat(const vector<T, N>& first, const More&... more) {
  return vector<T, N * (1 + sizeof...(More))>(detail::join_all(first.lanes, more.lanes...));
}

}  // namespace aie
