// From the parameters of a kernel to its ports: their types for the graph, and their arguments on a core.
#pragma once

#include <new>
#include <type_traits>
#include <utility>

#include "buffers.hpp"
#include "port_type.hpp"
#include "windows.hpp"

namespace steel_adf {

template <class T>
concept Real = std::is_integral_v<T> || std::is_same_v<T, float> || std::is_same_v<T, bfloat16>;
template <class T>
concept Complex = std::is_same_v<T, cint16> || std::is_same_v<T, cint32> || std::is_same_v<T, cfloat>;

template <class T>
constexpr Sample sample_of() {
  using Kind = Sample::Kind;
  if constexpr (Complex<T>) {
    return {sample_of<decltype(T::real)>().kind, sizeof(T) / 2, 2};
  } else if constexpr (Tag<T>) {
    return {Kind::accumulator, sizeof(aie::accum<T, 16>) / 16};
  } else {
    static_assert(Real<T>, "steel does not support this sample type: a port carries integers, floats or complex ones");
    constexpr Kind integer = std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer;
    return {std::is_integral_v<T> ? integer : Kind::floating, sizeof(T)};
  }
}

/// A run-time parameter, unless a specialization says otherwise.
template <class P>
struct Argument {
  using Value = std::remove_reference_t<P>;
  using Number = std::remove_cv_t<std::remove_all_extents_t<Value>>;
  static_assert(Real<Number> || Complex<Number>,
                "steel does not support this kernel parameter: it is not a buffer, window, stream or cascade port, nor "
                "a number or an array of numbers");
  static constexpr bool inout = std::is_reference_v<P> && !std::is_const_v<Value>;
  static constexpr unsigned count = parts_in<Value, Number>;
  static constexpr PortType type{inout ? Direction::inout : Direction::in, Form::parameter, sample_of<Number>(), count};

  PortHandle handle;
  P pass() { return *reinterpret_cast<Value*>(handle.data()); }
};

template <class T, class Way, class Config>
struct Argument<adf::io_buffer<T, Way, Config>&> {
  static constexpr bool in = std::is_same_v<Way, adf::direction::in>;
  static constexpr PortType type{in ? Direction::in : Direction::out, Form::buffer, sample_of<T>(), Config::samples,
                                 in ? Config::margin_samples : 0,     Config::async};

  explicit Argument(PortHandle handle) : port(handle) {}
  adf::io_buffer<T, Way, Config> port;
  auto& pass() { return port; }
};
template <class T, class Way, class Config>
struct Argument<const adf::io_buffer<T, Way, Config>&> : Argument<adf::io_buffer<T, Way, Config>&> {
  using Argument<adf::io_buffer<T, Way, Config>&>::Argument;
};

template <template <class> class Port, class T>
  requires std::is_base_of_v<input_stream<T>, Port<T>> || std::is_base_of_v<output_stream<T>, Port<T>>
struct Argument<Port<T>*> {
  static constexpr bool in = std::is_base_of_v<input_stream<T>, Port<T>>;
  static constexpr PortType type{in ? Direction::in : Direction::out, Form::stream, sample_of<T>()};

  explicit Argument(PortHandle handle) { port.port = handle; }
  Port<T> port;
  Port<T>* pass() { return &port; }
};

template <template <class> class Port, class T>
  requires std::is_base_of_v<Window<T>, Port<T>>
struct Argument<Port<T>*> {
  static constexpr bool in = std::is_same_v<Port<T>, input_window<T>>;
  static constexpr PortType type{in ? Direction::in : Direction::out, Form::window, sample_of<T>()};

  explicit Argument(PortHandle handle) {
    port.ptr = port.buffer = reinterpret_cast<T*>(handle.data());
    port.size = static_cast<int>((handle.spec->margin + handle.spec->block) / sizeof(T));
    port.port = handle;
  }
  Port<T> port;
  Port<T>* pass() { return &port; }
};

/// A reference that was declared `restrict` is a type of its own to some compilers.
template <class P>
using ArgumentFor = Argument<std::conditional_t<std::is_reference_v<P>, std::remove_reference_t<P>&, P>>;

template <class... P>
struct Signature {
  /// `Kernel` is a function, or a method of `object`. Clang inlines only the calls that stand here; GCC would go on.
  template <auto Kernel>
#ifdef __clang__
  [[gnu::flatten, gnu::always_inline]]
#endif
  static void call([[maybe_unused]] auto* object, auto... ports) {
    (ports.begin_call(), ...);
    if constexpr (std::is_member_function_pointer_v<decltype(Kernel)>) {
      (object->*Kernel)(ArgumentFor<P>{ports}.pass()...);
    } else {
      Kernel(ArgumentFor<P>{ports}.pass()...);
    }
    (ports.end_call(), ...);
  }
};
template <class... P>
Signature<P...> signature_of(void (*function)(P...));
template <class Class, class... P>
Signature<P...> signature_of(void (Class::*method)(P...));
template <class Class, class... P>
Signature<P...> signature_of(void (Class::*method)(P...) const);

}  // namespace steel_adf
