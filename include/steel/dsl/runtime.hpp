#pragma once

#include <steel/dsl/transfer.hpp>

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/type.hpp>
#include <boost/hana/unpack.hpp>
#include <concepts>
#include <type_traits>

namespace libsteel::api {

/// A number that the caller passes: an argument of a Runtime's body.
template <class T>
  requires(std::integral<T> || std::same_as<T, float>)
using ScalarIn = Value<T>;

}  // namespace libsteel::api

namespace libsteel::detail {

template <class T>
concept TensorArgument = requires { T::access; } && std::same_as<T, HostTensor<typename T::Shape, T::access>>;
template <class T>
concept ScalarArgument = Traced<T> && std::same_as<T, ScalarIn<typename T::Type>>;

template <class Argument>
constexpr Argument declare_argument(ir::Builder& builder) {
  if constexpr (TensorArgument<Argument>) {
    using Shape = typename Argument::Shape;
    return {builder, builder.add_tensor(Argument::access, element_of<typename Shape::Element>, Shape::extents)};
  } else {
    return Argument{builder.add_scalar(element_of<typename Argument::Type>)};
  }
}

/// The types of a call operator's parameters.
template <class Class, class Result, class... Parameters>
constexpr auto parameters_of(Result (Class::* /*call*/)(Parameters...) const) {
  return boost::hana::make_basic_tuple(boost::hana::type_c<std::remove_cvref_t<Parameters>>...);
}

/// The signature that has these `hana::type`s as its arguments, but for a leading `Sequence`.
struct ToSignature {
  template <class... Types>
  constexpr auto operator()(Types... /*types*/) const {
    return boost::hana::type_c<void(typename Types::type...)>;
  }
  template <class... Types>
  constexpr auto operator()(boost::hana::type<Sequence> /*host*/, Types... types) const {
    return (*this)(types...);
  }
};

/// Stands for the arguments of a body that does not state them.
struct Unstated {};

template <class Body>
constexpr auto signature_of() {
  if constexpr (requires { parameters_of(&Body::operator()); }) {
    return boost::hana::unpack(parameters_of(&Body::operator()), ToSignature{});
  } else {
    return boost::hana::type_c<void(Unstated)>;
  }
}

template <class Body>
using SignatureOf = typename decltype(signature_of<Body>())::type;

}  // namespace libsteel::detail

namespace libsteel::api {

template <class T>
concept RuntimeArgument = detail::TensorArgument<T> || detail::ScalarArgument<T>;

template <class Signature>
class Runtime;

/// What a call does: `body` takes a `Sequence&` if it likes, then one `In`, `Out`, `InOut` or `ScalarIn` for each
/// argument of the call, then perhaps a `Scratch`. Several named ones share one configuration of the array.
template <class... Arguments>
class Runtime<void(Arguments...)> {
  template <class Body>
  static constexpr void record(Program& program, const Name& name, const Body& body) {
    ir::Builder& builder = builder_of(program);
    builder.add_sequence(label_of(name), [&] {
      Sequence host{builder};
      // The braces declare the arguments in order, under every compiler.
      boost::hana::basic_tuple<Arguments...> arguments{detail::declare_argument<Arguments>(builder)...};
      boost::hana::unpack(arguments, [&](Arguments&... each) {
        if constexpr (std::invocable<const Body&, Sequence&, Arguments&...>) {
          body(host, each...);
        } else {
          body(each...);
        }
      });
    });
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
      builder_of(program).abandon();
    }
  }
};

template <class Body>
Runtime(Program&, const Body&) -> Runtime<detail::SignatureOf<Body>>;
template <class Body>
Runtime(Program&, Name, const Body&) -> Runtime<detail::SignatureOf<Body>>;

}  // namespace libsteel::api
