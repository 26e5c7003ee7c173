// Iterators that go round an array, by elements or by vectors.
#pragma once

#include <utility>

#include "iterator.hpp"

namespace aie {

inline constexpr size_t dynamic_extent = ~size_t{0};

namespace detail {

constexpr int wrapped(int at, int size) { return at >= 0 && at < size ? at : (at % size + size) % size; }

/// Steps by `N` of an array's `Size` elements. Only a `Random` one goes back or jumps. Kernels cast between iterators
/// of different steps, so all are laid out alike.
template <class T, unsigned N, size_t Size, bool Random>
class [[gnu::may_alias]] Circular {
  static_assert(Size == dynamic_extent || Size % N == 0, "a circular iterator's array holds whole vectors");

 public:
  using difference_type = ptrdiff_t;

  Circular(T* first)
    requires(Size != dynamic_extent)
      : Circular(first, first) {}
  Circular(T* at, T* first)
    requires(Size != dynamic_extent)
      : first_(first), count_(Size), at_(static_cast<int>(at - first)) {}
  Circular(T* first, size_t count)
    requires(Size == dynamic_extent)
      : Circular(first, first, count) {}
  Circular(T* at, T* first, size_t count)
    requires(Size == dynamic_extent)
      : first_(first), count_(static_cast<int>(count)), at_(static_cast<int>(at - first)) {
    check_index("the start of a circular iterator", at_, count_);
    if (faulty(!versal && count % N != 0))
      fault("a circular iterator's %zu elements are not whole vectors of %u", count, N);
  }

  decltype(auto) operator*() {
    if constexpr (N == 1) {
      return first_[at_];
    } else {
      return *aie::begin_vector<N>(first_ + at_);
    }
  }
  auto operator->() { return &**this; }
  bool operator==(const Circular& other) const { return first_ + at_ == other.first_ + other.at_; }

  Circular& operator++() { return step(1); }
  Circular operator++(int) { return std::exchange(*this, Circular(*this).step(1)); }

  // clang-format off
  decltype(auto) operator[](int offset) requires Random { return *(*this + offset); }
  Circular& operator+=(int offset) requires Random { return step(offset); }
  Circular& operator-=(int offset) requires Random { return step(-offset); }
  Circular operator+(int offset) const requires Random { return Circular(*this).step(offset); }
  Circular operator-(int offset) const requires Random { return *this + -offset; }
  Circular& operator--() requires Random { return step(-1); }
  Circular operator--(int) requires Random { return std::exchange(*this, *this - 1); }
  // clang-format on

 private:
  Circular& step(int offset) {
    at_ = wrapped(at_ + offset * static_cast<int>(N), count_);
    return *this;
  }

  T* first_;
  int count_, at_;
};

}  // namespace detail

// Each takes the array's length as an argument, as a template argument, or from its type.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are not expressions.
#define STEEL_AIE_CIRCULAR(prefix, begin, name, Element, random)                                        \
  template <class T, size_t Size = dynamic_extent, aie_dm_resource = aie_dm_resource::none>             \
  using prefix##name##_iterator = detail::Circular<Element, 1, Size, random>;                           \
  template <class T, unsigned N, size_t Size = dynamic_extent, aie_dm_resource = aie_dm_resource::none> \
  using prefix##vector_##name##_iterator = detail::Circular<Element, N, Size, random>;                  \
  template <aie_dm_resource = aie_dm_resource::none, class T>                                           \
  prefix##name##_iterator<T> begin##_##name(Element* first, size_t count) {                             \
    return {first, count};                                                                              \
  }                                                                                                     \
  template <size_t Size, aie_dm_resource = aie_dm_resource::none, class T>                              \
  prefix##name##_iterator<T, Size> begin##_##name(Element* first) {                                     \
    return first;                                                                                       \
  }                                                                                                     \
  template <aie_dm_resource = aie_dm_resource::none, class T, size_t Size>                              \
  prefix##name##_iterator<T, Size> begin##_##name(Element(&array)[Size]) {                              \
    return +array;                                                                                      \
  }                                                                                                     \
  template <unsigned N, aie_dm_resource = aie_dm_resource::none, class T>                               \
  prefix##vector_##name##_iterator<T, N> begin##_vector_##name(Element* first, size_t count) {          \
    return {first, count};                                                                              \
  }                                                                                                     \
  template <unsigned N, size_t Size, aie_dm_resource = aie_dm_resource::none, class T>                  \
  prefix##vector_##name##_iterator<T, N, Size> begin##_vector_##name(Element* first) {                  \
    return first;                                                                                       \
  }                                                                                                     \
  template <unsigned N, aie_dm_resource = aie_dm_resource::none, class T, size_t Size>                  \
  prefix##vector_##name##_iterator<T, N, Size> begin##_vector_##name(Element(&array)[Size]) {           \
    return +array;                                                                                      \
  }
STEEL_AIE_CIRCULAR(, begin, circular, T, false)
STEEL_AIE_CIRCULAR(, begin, random_circular, T, true)
STEEL_AIE_CIRCULAR(const_, cbegin, circular, const T, false)
STEEL_AIE_CIRCULAR(const_, cbegin, random_circular, const T, true)
#undef STEEL_AIE_CIRCULAR
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace aie
