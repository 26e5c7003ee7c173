#pragma once

#include <steel/base/refuse.hpp>
#include <steel/dsl/array.hpp>
#include <steel/dsl/control.hpp>

#include <cstdint>

namespace libsteel::detail {

/// An index, which takes the line that it is written on.
struct Subscript : ir::Subscript {
  template <IntegerOperand I>
  constexpr Subscript(const I& index, Location at = Location::current()) {
    location = at;
    if constexpr (Traced<I>) {
      constexpr bool has_64_bits = sizeof(typename I::Type) > sizeof(std::int32_t);
      wide = has_64_bits;
      number.traced = convert<std::conditional_t<has_64_bits, std::int64_t, std::int32_t>>(tracer_of(index), index);
    } else {
      number.constant = static_cast<std::int64_t>(index);
    }
  }
};

template <class A>
struct RowOf;
template <class T, int First, int... Rest>
struct RowOf<Array<T, First, Rest...>> {
  using Type = Array<T, Rest...>;
};

}  // namespace libsteel::detail

namespace libsteel::api {

/// `object[i]`: the element's value at that moment, and the target of `object[i] = ...`.
template <ScalarType T>
class ObjectElement : public Value<T> {
 public:
  constexpr explicit ObjectElement(const ir::ElementRef& element) : Value<T>(element.value), element_(element) {}
  constexpr ObjectElement(const ObjectElement&) = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment): these record a store
  template <Operand From>
  constexpr void operator=(const From& from) && {
    ir::Tracer& tracer = *element_.value.tracer;
    tracer.store(element_, scalar_of<T>, detail::convert<T>(tracer, from));
  }
  constexpr void operator=(const ObjectElement& from) && {
    static_cast<ObjectElement&&>(*this) = Value<T>{ref_of(from)};
  }

  template <Operand From>
  constexpr void operator=(const From&) & {
    STEEL_DEMAND("`auto v = x[i]` is a copy that cannot change; write x[i] = ..., or use var()", !Operand<From>);
  }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

 private:
  ir::ElementRef element_;
};

/// `object.row(r)`: the elements with one index on the object's first axis, which a kernel can take as an array.
template <StaticArray A>
class [[maybe_unused]] ObjectRow {
 public:
  using Shape = A;
  using Element = typename A::Element;

  constexpr ObjectRow(ir::Ref object, ir::Ref first) : object_(object), first_(first) {}

  constexpr auto operator[](const detail::Subscript& index) const
    requires ScalarType<Element>
  {
    return ObjectElement<Element>{
        detail::builder_of(object_).load(object_, scalar_of<Element>, step(index, A::size), index.location)};
  }
  constexpr auto operator()(const detail::Subscript& index, const detail::Subscript& column) const
    requires(ScalarType<Element> && A::rank == 2)
  {
    return row(index)[column];
  }
  [[nodiscard]] constexpr auto row(const detail::Subscript& index) const
    requires(A::rank > 1)
  {
    return ObjectRow<typename detail::RowOf<A>::Type>{object_, step(index, A::extents[0])};
  }

  friend constexpr ir::Ref ref_of(const ObjectRow& row) { return row.object_; }
  friend constexpr ir::Ref first_of(const ObjectRow& row) { return row.first_; }

 private:
  [[nodiscard]] constexpr ir::Ref step(const detail::Subscript& index, int extent) const {
    return detail::builder_of(object_).step_along(object_, first_, index, extent, A::size / extent);
  }

  ir::Ref object_, first_;
};

/// An array in tile memory that a worker holds: an object of a fifo, or a buffer.
template <StaticArray A>
class [[maybe_unused]] Object {
 public:
  using Shape = A;
  using Element = typename A::Element;

  constexpr Object() = default;
  constexpr explicit Object(ir::Ref object) : ref_(object) {}

  /// The element at a row-major position.
  constexpr auto operator[](const detail::Subscript& index) const
    requires ScalarType<Element>
  {
    return ObjectElement<Element>{detail::builder_of(ref_).load(ref_, scalar_of<Element>, A::size, index)};
  }

  constexpr auto operator()(const detail::Subscript& row, const detail::Subscript& column) const
    requires(ScalarType<Element> && A::rank == 2)
  {
    return ObjectElement<Element>{
        detail::builder_of(ref_).load(ref_, scalar_of<Element>, A::extents[0], A::extents[1], row, column)};
  }

  [[nodiscard]] constexpr auto row(const detail::Subscript& index) const
    requires(A::rank > 1)
  {
    return ObjectRow<std::remove_const_t<A>>{ref_, {}}.row(index);
  }

  friend constexpr ir::Ref ref_of(const Object& object) { return object.ref_; }

 private:
  ir::Ref ref_;
};

}  // namespace libsteel::api
