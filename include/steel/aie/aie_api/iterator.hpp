// Iterators that walk an array a vector at a time.
#pragma once

#include <type_traits>

#include "vector.hpp"

namespace aie {

/// `T` is const for one that only reads. As with AMD's, an iterator that is itself const cannot be dereferenced.
template <class T, unsigned N, aie_dm_resource = aie_dm_resource::none>
class vector_iterator {
 public:
  using value_type = vector<std::remove_const_t<T>, N>;
  using reference = std::conditional_t<std::is_const_v<T>, const value_type&, value_type&>;
  using difference_type = ptrdiff_t;

  STEEL_AIE_FLAT vector_iterator(T* at) : at_(at) {}

  STEEL_AIE_FLAT reference operator*() {
    detail::check_alignment<value_type::bytes()>("a vector iterator", at_);
    return *reinterpret_cast<std::remove_reference_t<reference>*>(at_);
  }
  STEEL_AIE_FLAT auto operator->() { return &**this; }
  STEEL_AIE_FLAT reference operator[](difference_type offset) { return *(*this + offset); }

  STEEL_AIE_FLAT vector_iterator operator+(difference_type offset) const {
    return at_ + offset * static_cast<difference_type>(value_type::bytes() / sizeof(T));
  }
  STEEL_AIE_FLAT vector_iterator operator-(difference_type offset) const { return *this + -offset; }
  STEEL_AIE_FLAT vector_iterator& operator+=(difference_type offset) { return *this = *this + offset; }
  STEEL_AIE_FLAT vector_iterator& operator-=(difference_type offset) { return *this += -offset; }
  STEEL_AIE_FLAT vector_iterator& operator++() { return *this += 1; }
  STEEL_AIE_FLAT vector_iterator& operator--() { return *this -= 1; }
  STEEL_AIE_FLAT vector_iterator operator++(int) { return ++*this - 1; }
  STEEL_AIE_FLAT vector_iterator operator--(int) { return --*this + 1; }
  bool operator==(const vector_iterator&) const = default;

 private:
  T* at_;
};

template <class T, unsigned N, aie_dm_resource Bank = aie_dm_resource::none>
using const_vector_iterator = vector_iterator<const T, N, Bank>;
template <class T, unsigned N, aie_dm_resource Bank = aie_dm_resource::none>
using restrict_vector_iterator = vector_iterator<T, N, Bank>;
template <class T, unsigned N, aie_dm_resource Bank = aie_dm_resource::none>
using const_restrict_vector_iterator = vector_iterator<const T, N, Bank>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are not expressions.
#define STEEL_AIE_BEGIN(name, Iterator)                                        \
  template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class T> \
    requires detail::Element<std::remove_const_t<T>>                           \
  STEEL_AIE_INLINE auto name(T* base) {                                        \
    return Iterator<T, N, Bank>(base);                                         \
  }
STEEL_AIE_BEGIN(begin_vector, vector_iterator)
STEEL_AIE_BEGIN(cbegin_vector, const_vector_iterator)
STEEL_AIE_BEGIN(begin_restrict_vector, restrict_vector_iterator)
STEEL_AIE_BEGIN(cbegin_restrict_vector, const_restrict_vector_iterator)
#undef STEEL_AIE_BEGIN
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace aie
