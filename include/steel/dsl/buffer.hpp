#pragma once

#include <steel/dsl/initial_values.hpp>
#include <steel/dsl/object.hpp>

#include <cstdint>

namespace libsteel::api {

/// An array in tile memory. A Worker's body receives it as an `Object`. Its contents last from call to call.
template <StaticArray A>
class Buffer : public detail::Handle<ir::Buffer> {
 public:
  constexpr Buffer() = default;
  constexpr Buffer(Program& program, const Name& name)
      : Handle(builder_of(program),
               builder_of(program).add_buffer(label_of(name), element_of<typename A::Element>, A::size)) {}

  /// Pins it. Only a pinned buffer can be shared by workers, or used by a `Descriptor`.
  constexpr Buffer at(Coord tile) const {
    builder_of(*this).pin(id_of(*this), tile);
    return *this;
  }

  template <RangeOf<typename A::Element> Range = std::initializer_list<typename A::Element>>
  constexpr Buffer initial(const Range& values) const {
    builder_of(*this).set_initial(id_of(*this), detail::bytes_of<typename A::Element>(values));
    return *this;
  }

  friend constexpr Object<A> bind_to_worker(const Buffer& buffer) {
    return Object<A>{builder_of(buffer).bind(id_of(buffer))};
  }
};

/// A number that each call sets, and that a Worker's body receives as a `Value`. The library orders the two:
///
/// - If the body first needs it after it has acquired an input, it is read then, on every pass.
/// - Otherwise (it says how much to acquire, say) each `set` starts one pass of the body.
template <class T>
  requires(ScalarType<T> && sizeof(T) == 4)
class Parameter : public detail::Handle<ir::NameEntry> {
 public:
  constexpr Parameter() = default;
  constexpr Parameter(Program& program, const Name& name)
      : Handle(builder_of(program), builder_of(program).add_parameter(label_of(name))) {}

  /// In a Runtime. Setting it again in the same call first waits for the drains so far.
  template <Operand From>
    requires(std::floating_point<T> || IntegerOperand<From>)
  constexpr void set(const From& value, detail::Location location = detail::Location::current()) const {
    using Wide = std::conditional_t<std::integral<T>, std::int64_t, T>;
    ir::Builder& builder = builder_of(*this);
    if (builder.expect_sequence(location))
      builder.set(id_of(*this), scalar_of<T>, detail::convert<Wide>(builder, value), location);
  }

  friend constexpr Value<T> bind_to_worker(const Parameter& parameter) {
    return Value<T>{builder_of(parameter).bind(id_of(parameter), scalar_of<T>)};
  }
};

}  // namespace libsteel::api
