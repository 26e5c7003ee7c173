#pragma once

#include <steel/base/refuse.hpp>
#include <steel/dsl/buffer.hpp>
#include <steel/dsl/kernel.hpp>
#include <steel/dsl/object_fifo.hpp>

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace libsteel::api {

/// The body of a Worker, as its first argument.
class Core : public detail::Control<std::int32_t> {
 public:
  using Control::Control;

  /// `for (auto _ : core.forever())` ends a body whose start is to run only once, when the array is configured.
  constexpr detail::Loop<std::int32_t> forever(detail::Location location = detail::Location::current()) {
    return {builder_of(*this), {}, location};
  }

  template <class... Parameters>
  constexpr void call(const Kernel<Parameters...>& kernel, const auto&... arguments) {
    kernel.record_call(builder_of(*this), arguments...);
  }
};

}  // namespace libsteel::api

namespace libsteel::detail {

template <class T>
inline constexpr bool is_fifo = false;
template <class A>
inline constexpr bool is_fifo<ObjectFifo<A>> = true;

template <class T>
concept Bindable = requires(const T& handle) { bind_to_worker(handle); };

/// Of ends, buffers or locks.
template <class T>
concept ListOfHandles = requires(const T& list) { requires !Traced<decltype(bind_to_worker(list[0]))>; };

/// What the body receives for an argument of its Worker: a buffer's object, a parameter's value, a list of what it
/// receives for each item of a list of handles, or else a copy. Ends become the worker's, whether or not it uses them.
template <class Argument>
constexpr auto bind_argument(const Argument& argument) {
  if constexpr (Bindable<Argument>) {
    if constexpr (std::is_void_v<decltype(bind_to_worker(argument))>) {
      bind_to_worker(argument);
      return argument;
    } else {
      return bind_to_worker(argument);
    }
  } else if constexpr (ListOfHandles<Argument>) {
    Several<decltype(bind_argument(argument[0]))> all;
    for (const auto& each : argument) all.push(bind_argument(each));
    return all;
  } else {
    return argument;
  }
}

template <class Argument>
using Bound = decltype(bind_argument(std::declval<const Argument&>()));

}  // namespace libsteel::detail

namespace libsteel::api {

template <class Body, class... Arguments>
concept WorkerBody = std::invocable<Body&, Core&, detail::Bound<Arguments>&...>;

/// One core's program: `body(core, arguments...)`, repeated for as long as data comes.
template <class Body, class... Arguments>
class Worker : public detail::Handle<ir::Worker> {
  static constexpr ir::Id<ir::Worker> record(ir::Builder& builder, const Name& name, Body& body,
                                             const Arguments&... arguments) {
    constexpr bool takes_ends = !(detail::is_fifo<Arguments> || ...);
    STEEL_DEMAND("a Worker takes an end of a fifo: pass its .cons() or its .prod()", takes_ends);
    if constexpr (takes_ends) {
      STEEL_DEMAND("a Worker's body takes a Core&, then one parameter for each argument",
                   WorkerBody<Body, Arguments...>);
      if constexpr (WorkerBody<Body, Arguments...>) {
        Core core{builder};
        return builder.add_worker(label_of(name), [&] {
          // The braces bind the arguments in order, under every compiler.
          boost::hana::basic_tuple<detail::Bound<Arguments>...> bound{detail::bind_argument(arguments)...};
          builder.end_arguments();
          boost::hana::unpack(bound, [&](auto&... each) { body(core, each...); });
        });
      }
    }
    builder.abandon();
    return builder.add_worker(label_of(name), [] {});
  }

 public:
  constexpr Worker(Program& program, const Name& name, Body body, const Arguments&... arguments)
      : Handle(builder_of(program), record(builder_of(program), name, body, arguments...)) {}

  /// Pins it to a compute tile.
  constexpr Worker at(Coord tile) const {
    builder_of(*this).pin(id_of(*this), tile);
    return *this;
  }
  /// The stack that its core must have, if that is more than its kernels declare.
  constexpr Worker stack(int bytes) const {
    builder_of(*this).set_stack(id_of(*this), bytes);
    return *this;
  }
  /// Declares that no call depends on what an earlier one left in the worker's variables, its buffers or its kernels'
  /// static data. A design of such workers simply goes on when the driver has reset the array.
  constexpr Worker stateless() const {
    builder_of(*this).set_stateless(id_of(*this));
    return *this;
  }
};

template <class Body, class... Arguments>
Worker(Program&, const Name&, Body, const Arguments&...) -> Worker<Body, Arguments...>;

/// Any Worker, so that workers with different bodies fit in one list.
class WorkerId {
 public:
  constexpr WorkerId() = default;
  template <class... Ts>
  constexpr WorkerId(const Worker<Ts...>& worker) : id_(id_of(worker)) {}

 private:
  friend struct CascadeFlow;
  ir::Id<ir::Worker> id_;
};

/// The 512-bit link from one core to its neighbour to the south or east. Kernels move the data.
struct CascadeFlow {
  constexpr CascadeFlow(Program& program, WorkerId from, WorkerId to,
                        detail::Location location = detail::Location::current()) {
    builder_of(program).add_cascade(from.id_, to.id_, location);
  }
};

}  // namespace libsteel::api
