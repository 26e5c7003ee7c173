#pragma once

#include <steel/ir/types.hpp>

#include <concepts>
#include <type_traits>

namespace libsteel::api {

/// An extent of a host tensor that is known only at the call.
inline constexpr int dynamic = static_cast<int>(ir::dynamic_extent);

/// The type of an object or a tensor: an element type and a row-major shape.
template <ElementType T, int... Extents>
  requires(sizeof...(Extents) > 0 && ((Extents > 0 || Extents == dynamic) && ...))
struct Array {
  using Element = T;
  static constexpr int rank = sizeof...(Extents);
  static constexpr int extents[rank] = {Extents...};
  static constexpr bool is_static = ((Extents != dynamic) && ...);
  /// The number of elements, or `dynamic`.
  static constexpr int size = is_static ? (Extents * ...) : dynamic;
};

}  // namespace libsteel::api

namespace libsteel::detail {

template <class T>
inline constexpr bool is_array = false;
template <class T, int... Extents>
inline constexpr bool is_array<Array<T, Extents...>> = true;

}  // namespace libsteel::detail

namespace libsteel::api {

template <class A>
concept ArrayType = detail::is_array<std::remove_const_t<A>>;

template <class A>
concept StaticArray = ArrayType<A> && A::is_static;

template <class A, class B>
concept SameElement = element_of<typename A::Element> == element_of<typename B::Element> &&
                      (ScalarType<typename A::Element> || std::same_as<typename A::Element, typename B::Element>);

}  // namespace libsteel::api
