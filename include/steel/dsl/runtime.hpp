#pragma once

#include <steel/dsl/transfer.hpp>

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace steel {

/// A number that the caller passes: an argument of a Runtime's body.
template <class T>
  requires(std::integral<T> || std::same_as<T, float>)
using ScalarIn = Value<T>;

namespace detail {

template <class T>
concept TensorArgument = requires { T::access; } && std::same_as<T, HostTensor<typename T::Shape, T::access>>;
template <class T>
concept ScalarArgument = Traced<T> && std::same_as<T, ScalarIn<typename T::Type>>;

template <class Argument>
constexpr Argument declare_argument(Recorder& recorder) {
  base::Vec<ir::Argument>& arguments = recorder.graph.sequences.back().arguments;
  if constexpr (TensorArgument<Argument>) {
    using Shape = typename Argument::Shape;
    ir::Argument tensor{Argument::access, element_of<typename Shape::Element>, {}};
    for (const int extent : Shape::extents) tensor.shape.push(extent);
    return {recorder, arguments.push(tensor)};
  } else {
    const int index = arguments.push({ir::Access::scalar, element_of<typename Argument::Type>, {ir::dynamic_extent}});
    return Argument{
        recorder.emit({.code = ir::Opcode::extent, .type = scalar_of<typename Argument::Type>, .slot = index})};
  }
}

/// The arguments of a body's call operator, without a leading `Sequence&`.
template <class Operator>
struct Signature;
template <class Class, class Result, class... Arguments>
struct Signature<Result (Class::*)(Arguments...) const> {
  using Type = void(std::remove_cvref_t<Arguments>...);
};
template <class Class, class Result, class... Arguments>
struct Signature<Result (Class::*)(Sequence&, Arguments...) const> : Signature<Result (Class::*)(Arguments...) const> {
};

template <class Class, class Result, class... Arguments>
struct Signature<Result (Class::*)(Arguments...) const noexcept> : Signature<Result (Class::*)(Arguments...) const> {};

/// Stands for the arguments of a body that does not state them.
struct Unstated {};

template <class Body>
struct BodySignature {
  using Type = void(Unstated);
};

template <class Body>
  requires requires { typename Signature<decltype(&Body::operator())>::Type; }
struct BodySignature<Body> : Signature<decltype(&Body::operator())> {};

template <class Body>
using SignatureOf = typename BodySignature<Body>::Type;

}  // namespace detail

template <class T>
concept RuntimeArgument = detail::TensorArgument<T> || detail::ScalarArgument<T>;

template <class Signature>
class Runtime;

/// What a call does: `body` takes a `Sequence&` if it likes, then one `In`, `Out`, `InOut` or `ScalarIn` for each
/// argument of the call. Several named ones share one configuration of the array.
template <class... Arguments>
class Runtime<void(Arguments...)> {
  template <class Body>
  static constexpr void record(Program& program, const Name& name, const Body& body) {
    detail::Recorder& recorder = program.recorder();
    const ir::Where where = recorder.where(name.location);
    for (const ir::Sequence& other : recorder.graph.sequences)
      if (other.name == name.text) recorder.fail(where, "has two Runtimes named '", name.text, "'; name each");
    recorder.graph.sequences.push({name.text, {}, {}, {}});
    recorder.start_body(-1, where);

    Sequence host{recorder};
    // The braces declare the arguments in order, under every compiler.
    boost::hana::basic_tuple<Arguments...> arguments{detail::declare_argument<Arguments>(recorder)...};
    boost::hana::unpack(arguments, [&](Arguments&... each) {
      if constexpr (std::invocable<const Body&, Sequence&, Arguments&...>) {
        body(host, each...);
      } else {
        body(each...);
      }
    });
    recorder.graph.sequences.back().code = recorder.finish();
  }

 public:
  template <class Body>
  constexpr Runtime(Program& program, const Body& body, detail::Location location = detail::Location::current())
      : Runtime(program, Name{"main", location}, body) {}

  template <class Body>
  constexpr Runtime(Program& program, const Name& name, const Body& body) {
    constexpr bool stated = (RuntimeArgument<Arguments> && ...);
    STEEL_DEMAND("a Runtime's body takes In, Out, InOut and ScalarIn arguments, not auto, and is not mutable", stated);
    if constexpr (stated) {
      record(program, name, body);
    } else {
      program.recorder().abandon();
    }
  }
};

template <class Body>
Runtime(Program&, const Body&) -> Runtime<detail::SignatureOf<Body>>;
template <class Body>
Runtime(Program&, Name, const Body&) -> Runtime<detail::SignatureOf<Body>>;

}  // namespace steel
