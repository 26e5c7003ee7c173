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

  Queue& queue;
  P pass() { return *reinterpret_cast<Value*>(queue.bytes()); }
};

template <class T, class Way, class Config>
struct Argument<adf::io_buffer<T, Way, Config>&> {
  static constexpr bool in = std::is_same_v<Way, adf::direction::in>;
  static constexpr PortType type{in ? Direction::in : Direction::out, Form::buffer, sample_of<T>(), Config::samples,
                                 in ? Config::margin_samples : 0,     Config::async};

  explicit Argument(Queue& queue) : port(queue) {}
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

  explicit Argument(Queue& queue) { port.queue = &queue; }
  Port<T> port;
  Port<T>* pass() { return &port; }
};

template <template <class> class Port, class T>
  requires std::is_base_of_v<Window<T>, Port<T>>
struct Argument<Port<T>*> {
  static constexpr bool in = std::is_same_v<Port<T>, input_window<T>>;
  static constexpr PortType type{in ? Direction::in : Direction::out, Form::window, sample_of<T>()};

  explicit Argument(Queue& queue) {
    port.ptr = port.buffer = reinterpret_cast<T*>(queue.bytes());
    port.size = static_cast<int>((queue.margin + queue.block) / sizeof(T));
    port.queue = &queue;
  }
  Port<T> port;
  Port<T>* pass() { return &port; }
};

/// A reference that was declared `restrict` is a type of its own to some compilers.
template <class P>
using ArgumentFor = Argument<std::conditional_t<std::is_reference_v<P>, std::remove_reference_t<P>&, P>>;

template <class... P>
void call_with_ports(const auto& kernel, [[maybe_unused]] Queue* queues) {
  [&]<size_t... I>(std::index_sequence<I...> /*each*/) {
    kernel(ArgumentFor<P>{queues[I]}.pass()...);
  }(std::index_sequence_for<P...>{});
}

template <class... P>
void call(void (*kernel)(P...), Queue* queues) {
  call_with_ports<P...>(kernel, queues);
}
template <class Class, class... P>
void call(auto& object, void (Class::*method)(P...), Queue* queues) {
  call_with_ports<P...>([&](P... ports) { (object.*method)(ports...); }, queues);
}
template <class Class, class... P>
void call(auto& object, void (Class::*method)(P...) const, Queue* queues) {
  call_with_ports<P...>([&](P... ports) { (object.*method)(ports...); }, queues);
}

}  // namespace steel_adf

/// Makes `call` the code of one of this core's tasks.
extern "C" void steel_adf_install(uint32_t task, void (*call)(steel_adf::Queue*));
