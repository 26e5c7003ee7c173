#pragma once

#include <steel/base/refuse.hpp>
#include <steel/dsl/tensor_access_pattern.hpp>

#include <cstdint>
#include <type_traits>

namespace steel {

/// A tensor argument of a Runtime's body.
template <ArrayType A, ir::Access Mode>
class [[maybe_unused]] HostTensor {
 public:
  using Shape = A;
  static constexpr ir::Access access = Mode;

  constexpr HostTensor(detail::Recorder& recorder, int argument)
      : recorder_(&recorder), sequence_(recorder.graph.sequences.size()), argument_(argument) {}

  [[nodiscard]] constexpr Value<std::int64_t> extent(int axis) const {
    if (axis < 0 || axis >= A::rank) recorder_->fail({}, "asks for extent ", axis, " of a tensor of rank ", A::rank);
    return Value<std::int64_t>{
        recorder_->emit({.code = ir::Opcode::extent, .type = ir::Scalar::i64, .slot = argument(), .imm = axis})};
  }

  /// The number of elements.
  [[nodiscard]] constexpr Value<std::int64_t> size() const {
    Value<std::int64_t> product = extent(0);
    for (int axis = 1; axis < A::rank; ++axis) product = product * extent(axis);
    return product;
  }

  /// The whole tensor, in order: the start for a pattern on dynamic extents.
  [[nodiscard]] constexpr TensorAccessPattern<A> pattern() const {
    Index sizes[A::rank], strides[A::rank], stride = 1;
    for (int axis = A::rank - 1; axis >= 0; --axis) {
      sizes[axis] = A::extents[axis] == dynamic ? Index{extent(axis)} : Index{A::extents[axis]};
      strides[axis] = stride;
      stride = stride * sizes[axis];
    }
    return {0, sizes, strides};
  }

  [[nodiscard]] constexpr int argument() const {
    if (recorder_->worker >= 0 || sequence_ != recorder_->graph.sequences.size())
      recorder_->fail({}, "uses a tensor outside the Runtime that it is an argument of");
    return argument_;
  }

 private:
  detail::Recorder* recorder_;
  int sequence_;  ///< counted from 1
  int argument_;
};

template <ArrayType A>
using In = HostTensor<A, ir::Access::in>;
template <ArrayType A>
using Out = HostTensor<A, ir::Access::out>;
template <ArrayType A>
using InOut = HostTensor<A, ir::Access::in_out>;

/// The body of a Runtime, as its optional first argument. Its loops and branches run on the host, at the call.
class Sequence : public detail::Control<std::int64_t> {
 public:
  using Control::Control;

  /// Refuses a call, before anything moves, unless `holds`.
  constexpr void require(const Operand auto& holds, std::string_view message,
                         detail::Location location = detail::Location::current()) {
    const int condition = detail::operand<bool>(recorder(), holds);
    detail::require_at_call(recorder(), condition, base::text(message), recorder().where(location));
  }
};

/// Transfers that later ones wait for. A call needs none of these to end well: it waits for every drain anyway.
class TaskGroup {
 public:
  constexpr explicit TaskGroup(Sequence& host) : TaskGroup(host.recorder()) {}
  constexpr explicit TaskGroup(Program& program) : TaskGroup(program.recorder()) {}

  /// What follows starts only when the group's drains have finished. The group is then empty, and can be used again.
  constexpr void finish(detail::Location location = detail::Location::current()) const {
    detail::Tracer& tracer = *group_.tracer;
    tracer.emit({.code = ir::Opcode::finish, .a = tracer.use(group_), .where = tracer.where(location)});
  }

  [[nodiscard]] constexpr detail::Ref ref() const { return group_; }

 private:
  constexpr explicit TaskGroup(detail::Recorder& recorder) {
    recorder.in_sequence({});
    group_ = recorder.emit({ir::Opcode::group, ir::Scalar::i64});
  }

  detail::Ref group_;
};

namespace detail {

/// The group of a transfer, if it has one.
struct Membership {
  constexpr Membership() = default;
  constexpr Membership(const TaskGroup& of) : group(of.ref()) {}

  Ref group;
};

/// `fill` and `drain`, for whatever has a side at the host. `Self` has `recorder()` and `host_use(fills, where)`.
/// `Object` is the type of what moves, or `void` if any will do.
template <class Self, class Object>
class HostSide {  // NOLINT(bugprone-crtp-constructor-accessibility): `Self` may derive from it through another base
 public:
  /// Queues a transfer from the tensor, and goes on at once.
  template <class A, ir::Access Mode>
  constexpr void fill(const HostTensor<A, Mode>& from, const TensorAccessPattern<std::type_identity_t<A>>& pattern,
                      Membership in = {}, Location location = Location::current()) const {
    transfer(true, from.argument(), pattern, in, location);
  }
  template <class A, ir::Access Mode>
  constexpr void fill(const HostTensor<A, Mode>& from, Membership in = {},
                      Location location = Location::current()) const {
    fill(from, from.pattern(), in, location);
  }

  /// Queues a transfer to the tensor, and goes on at once.
  template <class A, ir::Access Mode>
  constexpr void drain(const HostTensor<A, Mode>& to, const TensorAccessPattern<std::type_identity_t<A>>& pattern,
                       Membership in = {}, Location location = Location::current()) const {
    STEEL_DEMAND("drain writes its tensor; declare it Out or InOut, not In", Mode != ir::Access::in);
    if (Mode == ir::Access::in) static_cast<const Self&>(*this).recorder().abandon();
    transfer(false, to.argument(), pattern, in, location);
  }
  template <class A, ir::Access Mode>
  constexpr void drain(const HostTensor<A, Mode>& to, Membership in = {},
                       Location location = Location::current()) const {
    drain(to, to.pattern(), in, location);
  }

 private:
  template <class A>
  constexpr void transfer(bool fills, int argument, const TensorAccessPattern<A>& pattern, const Membership& in,
                          const Location& location) const {
    const Self& self = static_cast<const Self&>(*this);
    Recorder& recorder = self.recorder();
    if constexpr (!std::is_void_v<Object>) {
      if (!SameElement<Object, A>) recorder.abandon();
      STEEL_DEMAND("a fifo and the tensor that it moves must have the same element type", SameElement<Object, A>,
                   Object, A);
    }

    const ir::Where where = recorder.where(location);
    if (pattern.problem() != nullptr) recorder.fail(where, "uses a pattern that is not valid: ", pattern.problem());
    if (!recorder.in_sequence(where)) return;

    const int use = self.host_use(fills, where);
    int list[1 + 2 * TensorAccessPattern<A>::max_rank] = {pattern.offset().operand(recorder)};
    for (int axis = 0; axis < pattern.rank(); ++axis) {
      list[1 + 2 * axis] = pattern.size(axis).operand(recorder);
      list[2 + 2 * axis] = pattern.stride(axis).operand(recorder);
    }
    const int group = in.group.tracer != nullptr ? recorder.use(in.group) : -1;
    recorder.emit({ir::Opcode::transfer, {}, group, -1, -1, argument, use, {0, 1 + 2 * pattern.rank()}, where}, list);
  }
};

/// The index that transfers through a fifo's end, or a flow's channel, go by.
constexpr int host_use(ir::Graph& graph, ir::HostUse use) {
  for (int i = 0; i < graph.host_uses.size(); ++i)
    if (graph.host_uses[i].end == use.end && graph.host_uses[i].channel == use.channel) return i;
  return graph.host_uses.push(use);
}

}  // namespace detail
}  // namespace steel
