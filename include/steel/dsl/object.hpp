#pragma once

#include <steel/base/refuse.hpp>
#include <steel/dsl/array.hpp>
#include <steel/dsl/control.hpp>

#include <cstdint>

namespace steel {
namespace detail {

/// An index, with the line that it was written on.
struct Subscript {
  template <IntegerOperand I>
  constexpr Subscript(const I& index, Location at = Location::current()) : location(at) {
    if constexpr (Traced<I>) {
      traced = convert<std::int32_t>(index.tracer(), index);
    } else {
      constant = static_cast<std::int64_t>(index);
    }
  }

  Ref traced;
  std::int64_t constant = 0;
  Location location;
};

}  // namespace detail

/// `object[i]`: the element's value at that moment, and the target of `object[i] = ...`.
template <ScalarType T>
class ObjectElement : public Value<T> {
 public:
  constexpr ObjectElement(detail::Tracer& tracer, int object, int index, ir::Where where)
      : Value<T>(
            tracer.emit({.code = ir::Opcode::load, .type = scalar_of<T>, .a = object, .b = index, .where = where})),
        object_(object),
        index_(index),
        where_(where) {}
  constexpr ObjectElement(const ObjectElement&) = default;
  constexpr ~ObjectElement() = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment): these record a store
  template <Operand From>
  constexpr void operator=(const From& from) && {
    const int value = detail::operand<T>(this->tracer(), from);
    this->tracer().emit({ir::Opcode::store, scalar_of<T>, object_, index_, value, -1, 0, {}, where_});
  }
  constexpr void operator=(const ObjectElement& from) && { static_cast<ObjectElement&&>(*this) = Value<T>{from.ref()}; }

  template <Operand From>
  constexpr void operator=(const From&) & {
    STEEL_DEMAND("`auto v = x[i]` is a copy that cannot change; write x[i] = ..., or use var()", !Operand<From>);
  }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

 private:
  int object_;
  int index_;
  ir::Where where_;
};

/// An array in tile memory that a worker holds: an object of a fifo, or a buffer.
template <StaticArray A>
class [[maybe_unused]] Object {
 public:
  using Shape = A;
  using Element = typename A::Element;

  constexpr Object() = default;
  constexpr explicit Object(detail::Ref object) : ref_(object) {}

  /// The element at a row-major position.
  constexpr auto operator[](const detail::Subscript& index) const
    requires ScalarType<Element>
  {
    detail::Tracer& tracer = *detail::Assigned{ref_.tracer};
    const ir::Where where = tracer.where(index.location);
    const detail::Ref at = index.traced.tracer != nullptr
                               ? index.traced
                               : tracer.emit({.type = ir::Scalar::i32, .imm = index.constant, .where = where});
    return ObjectElement<Element>{tracer, tracer.use(ref_), tracer.use(at), where};
  }

  constexpr auto operator()(const IntegerOperand auto& row, const IntegerOperand auto& column,
                            detail::Location location = detail::Location::current()) const
    requires(ScalarType<Element> && A::rank == 2)
  {
    return (*this)[{row * A::extents[1] + column, location}];
  }

  [[nodiscard]] constexpr detail::Ref ref() const { return ref_; }

 private:
  detail::Ref ref_;
};

}  // namespace steel
