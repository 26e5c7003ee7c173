#pragma once

#include <steel/base/refuse.hpp>
#include <steel/dsl/buffer.hpp>
#include <steel/dsl/kernel.hpp>
#include <steel/dsl/object_fifo.hpp>
#include <steel/dsl/statement.hpp>

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace steel {

/// The body of a Worker, as its first argument.
class Core : public detail::Control<std::int32_t> {
 public:
  using Control::Control;

  /// `for (auto _ : core.forever())` ends a body whose start is to run only once, when the design is loaded.
  constexpr detail::Loop<std::int32_t> forever(detail::Location location = detail::Location::current()) {
    const ir::Where where = recorder().where(location);
    if (recorder().depth() != 1 || has_prologue_)
      recorder().fail(where, "has a forever() in a loop, in a branch or after another");
    recorder().dissolve();
    has_prologue_ = true;
    return {recorder(), {.code = ir::Opcode::forever, .where = where}};
  }

  template <class... Parameters>
  constexpr void call(const Kernel<Parameters...>& kernel, const auto&... arguments) {
    kernel.record_call(recorder(), arguments...);
  }

  /// For the DSL's own classes.
  [[nodiscard]] constexpr bool has_prologue() const { return has_prologue_; }

 private:
  bool has_prologue_ = false;
};

namespace detail {

template <class T>
inline constexpr bool is_fifo = false;
template <class A>
inline constexpr bool is_fifo<ObjectFifo<A>> = true;

/// What the body receives for an argument of its Worker. Ends become the worker's, whether or not it uses them.
template <class Argument>
constexpr auto bind_argument(Recorder& recorder, ir::Where where, const Argument& argument) {
  if constexpr (requires { argument.in_body(); }) {
    return argument.in_body();
  } else if constexpr (requires { argument.slot_use(); }) {
    recorder.slot(argument.slot_use(), where);
    return argument;
  } else if constexpr (requires { argument[0].slot_use(); }) {
    Several<decltype(bind_argument(recorder, where, argument[0]))> all;
    for (const auto& each : argument) all.push(bind_argument(recorder, where, each));
    return all;
  } else {
    return argument;
  }
}

template <class Argument>
using Bound = decltype(bind_argument(std::declval<Recorder&>(), {}, std::declval<const Argument&>()));

}  // namespace detail

template <class Body, class... Arguments>
concept WorkerBody = std::invocable<Body&, Core&, detail::Bound<Arguments>&...>;

/// One core's program: `body(core, arguments...)`, repeated for as long as data comes.
template <class Body, class... Arguments>
class Worker {
 public:
  constexpr Worker(Program& program, Name name, Body body, const Arguments&... arguments)
      : recorder_(&program.recorder()),
        index_(recorder_->graph.workers.push({recorder_->add_subject(ir::SubjectKind::worker, name)})) {
    constexpr bool takes_ends = !(detail::is_fifo<Arguments> || ...);
    STEEL_DEMAND("a Worker takes an end of a fifo: pass its .cons() or its .prod()", takes_ends);
    if constexpr (takes_ends) {
      STEEL_DEMAND("a Worker's body takes a Core&, then one parameter for each argument",
                   WorkerBody<Body, Arguments...>);
      if constexpr (WorkerBody<Body, Arguments...>) {
        record(body, arguments...);
        return;
      }
    }
    recorder_->abandon();
  }

  /// Pins it to a compute tile.
  constexpr Worker at(Coord tile) const {
    recorder_->graph.workers[index_].tile = tile;
    return *this;
  }
  /// The stack that its core must have, if that is more than its kernels declare.
  constexpr Worker stack(int bytes) const {
    recorder_->graph.workers[index_].stack_bytes = bytes;
    return *this;
  }

  /// Declares that no call depends on what an earlier one left in the worker's variables, its buffers or its kernels'
  /// static data. A design of such workers simply goes on when the driver has reset the array.
  constexpr Worker stateless() const {
    recorder_->graph.workers[index_].stateless = true;
    return *this;
  }

  [[nodiscard]] constexpr int index() const { return index_; }

 private:
  constexpr void record(Body& body, const Arguments&... arguments) {
    detail::Recorder& recorder = *recorder_;
    const int subject = recorder.graph.workers[index_].subject;
    const ir::Where where = recorder.graph.names.subjects[subject].where;
    recorder.worker = index_;
    recorder.start_body(subject, where);

    const detail::Probe& probe = recorder.probe();
    const bool repeated = probe.repeated_worker == index_ || probe.repeated_worker == probe.every_worker;
    recorder.open({ir::Opcode::forever});
    recorder.repeat_body(repeated);
    Core core{recorder};
    int given = 0;  // slots
    do {
      // The braces bind the arguments in order, under every compiler.
      boost::hana::basic_tuple<detail::Bound<Arguments>...> bound{detail::bind_argument(recorder, where, arguments)...};
      if (!recorder.replays()) given = recorder.graph.workers[index_].slots.size();
      boost::hana::unpack(bound, [&](auto&... each) { body(core, each...); });
    } while (!core.has_prologue() && recorder.again());
    if (!core.has_prologue()) recorder.close();
    if (repeated && probe.throws_after_repeats) throw detail::ProbeEnded{};
    recorder.graph.workers[index_].code = recorder.finish();
    if (!recorder.together.empty()) detail::WaitOrder{recorder, given}.run();
    recorder.worker = -1;
  }

  detail::Recorder* recorder_;
  int index_;
};

template <class Body, class... Arguments>
Worker(Program&, Name, Body, const Arguments&...) -> Worker<Body, Arguments...>;

/// Any Worker, so that workers with different bodies fit in one list.
struct WorkerId {
  constexpr WorkerId() = default;
  template <class... Ts>
  constexpr WorkerId(const Worker<Ts...>& worker) : index(worker.index()) {}

  int index = -1;
};

/// The 512-bit link from one core to its neighbour to the south or east. Kernels move the data.
struct CascadeFlow {
  constexpr CascadeFlow(Program& program, WorkerId from, WorkerId to,
                        detail::Location location = detail::Location::current()) {
    detail::Recorder& recorder = program.recorder();
    const ir::Where where = recorder.where(location);
    if (from.index < 0 || to.index < 0) recorder.fail(where, "has a cascade with a WorkerId that was never assigned");
    recorder.graph.cascades.push({from.index, to.index, where});
  }
};

}  // namespace steel
