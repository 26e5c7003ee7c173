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
      wide = sizeof(typename I::Type) > sizeof(std::int32_t);
      traced =
          convert<std::conditional_t<(sizeof(typename I::Type) > sizeof(std::int32_t)), std::int64_t, std::int32_t>>(
              index.tracer(), index);
    } else {
      constant = static_cast<std::int64_t>(index);
    }
  }

  Ref traced;
  bool wide = false;  ///< `traced` has 64 bits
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
    const int at = index.wide ? tracer.use(along_axis(index, A::size).ref()) : operand_of(index);
    return ObjectElement<Element>{tracer, tracer.use(ref_), at, where};
  }

  constexpr auto operator()(const detail::Subscript& row, const detail::Subscript& column) const
    requires(ScalarType<Element> && A::rank == 2)
  {
    const Value<std::int32_t> first = along_axis(row, A::extents[0]) * A::extents[1];
    return (*this)[{first + along_axis(column, A::extents[1]), row.location}];
  }

  [[nodiscard]] constexpr detail::Ref ref() const { return ref_; }

 private:
  [[nodiscard]] constexpr int operand_of(const detail::Subscript& index) const {
    detail::Tracer& tracer = *detail::Assigned{ref_.tracer};
    if (index.traced.tracer != nullptr) return tracer.use(index.traced);
    return tracer.emit({.type = ir::Scalar::i32, .imm = index.constant, .where = tracer.where(index.location)}).id;
  }

  /// The index, which is checked against its own extent: a position that is made of it may still lie in the object.
  [[nodiscard]] constexpr Value<std::int32_t> along_axis(const detail::Subscript& index, int extent) const {
    detail::Tracer& tracer = *detail::Assigned{ref_.tracer};
    const int given = operand_of(index);
    const detail::Ref checked = tracer.emit({.code = ir::Opcode::axis_index,
                                             .type = index.wide ? ir::Scalar::i64 : ir::Scalar::i32,
                                             .a = tracer.use(ref_),
                                             .b = given,
                                             .imm = extent,
                                             .where = tracer.where(index.location)});
    if (index.wide) return Value<std::int64_t>{checked};
    return Value<std::int32_t>{checked};
  }

  detail::Ref ref_;
};

}  // namespace steel
