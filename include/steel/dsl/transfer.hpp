#pragma once

#include <steel/base/refuse.hpp>
#include <steel/dsl/tensor_access_pattern.hpp>

#include <cstdint>
#include <type_traits>

namespace libsteel::api {

/// A tensor argument of a Runtime's body.
template <ArrayType A, ir::Access Mode>
class [[maybe_unused]] HostTensor {
 public:
  using Shape = A;
  static constexpr ir::Access access = Mode;

  constexpr HostTensor(ir::Builder& builder, ir::ArgumentId id) : builder_(&builder), id_(id) {}

  [[nodiscard]] constexpr Value<std::int64_t> extent(int axis) const {
    return Value<std::int64_t>{builder_->extent(id_, axis)};
  }

  /// The number of elements.
  [[nodiscard]] constexpr Value<std::int64_t> size() const {
    Value<std::int64_t> product = extent(0);
    for (int axis = 1; axis < A::rank; ++axis) product = product * extent(axis);
    return product;
  }

  /// The whole tensor, in order: the start for a pattern on dynamic extents.
  [[nodiscard]] constexpr TensorAccessPattern<A> pattern() const {
    return TensorAccessPattern<A>{builder_->whole(id_)};
  }

  friend constexpr ir::ArgumentId id_of(const HostTensor& tensor) { return tensor.id_; }

 private:
  ir::Builder* builder_;
  ir::ArgumentId id_;
};

template <ArrayType A>
using In = HostTensor<A, ir::Access::in>;
template <ArrayType A>
using Out = HostTensor<A, ir::Access::out>;
template <ArrayType A>
using InOut = HostTensor<A, ir::Access::in_out>;
/// Memory for what one call drains and then fills again. It is the last argument, and the caller does not pass it.
template <ArrayType A>
using Scratch = HostTensor<A, ir::Access::scratch>;

/// The body of a Runtime, as its optional first argument. Its loops and branches run on the host, at the call.
class Sequence : public detail::Control<std::int64_t> {
 public:
  using Control::Control;

  /// Refuses a call, before anything moves, unless `holds`.
  constexpr void require(const Operand auto& holds, std::string_view message,
                         detail::Location location = detail::Location::current()) {
    ir::Builder& builder = builder_of(*this);
    builder.require(detail::convert<bool>(builder, holds), message, location);
  }

  /// Keeps a number in the image, for `LoadedDesign::metadata`.
  constexpr void metadata(std::string_view key, std::int64_t value) { builder_of(*this).add_metadata(key, value); }
};

/// Transfers that later ones wait for. A call needs none of these to end well: it waits for every drain anyway.
class TaskGroup {
 public:
  constexpr explicit TaskGroup(Sequence& host) : group_(builder_of(host).add_group()) {}
  constexpr explicit TaskGroup(Program& program) : group_(builder_of(program).add_group()) {}

  /// What follows starts only when the group's drains have finished. The group is then empty, and can be used again.
  constexpr void finish(detail::Location location = detail::Location::current()) const {
    detail::builder_of(group_).finish_group(group_, location);
  }

  friend constexpr ir::Ref ref_of(const TaskGroup& group) { return group.group_; }

 private:
  ir::Ref group_;
};

}  // namespace libsteel::api

namespace libsteel::detail {

/// The group of a transfer, if it has one.
struct Membership {
  constexpr Membership() = default;
  constexpr Membership(const TaskGroup& of) : group(ref_of(of)) {}

  ir::Ref group;
};

/// `fill` and `drain`, for whatever has a side at the host. `Self` is a `Handle` of a fifo, an end or a flow.
/// `Object` is the type of what moves, or `void` if any will do.
template <class Self, class Object>
class HostSide {  // NOLINT(bugprone-crtp-constructor-accessibility): `Self` may derive from it through another base
 public:
  /// Queues a transfer from the tensor, and goes on at once.
  template <class A, ir::Access Mode>
  constexpr void fill(const HostTensor<A, Mode>& from, const TensorAccessPattern<std::type_identity_t<A>>& pattern,
                      Membership in = {}, Location location = Location::current()) const {
    transfer(true, id_of(from), pattern, in, location);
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
    if (Mode == ir::Access::in) builder_of(static_cast<const Self&>(*this)).abandon();
    transfer(false, id_of(to), pattern, in, location);
  }
  template <class A, ir::Access Mode>
  constexpr void drain(const HostTensor<A, Mode>& to, Membership in = {},
                       Location location = Location::current()) const {
    drain(to, to.pattern(), in, location);
  }

 private:
  template <class A>
  constexpr void transfer(bool fills, ir::ArgumentId tensor, const TensorAccessPattern<A>& pattern,
                          const Membership& in, const Location& location) const {
    const Self& self = static_cast<const Self&>(*this);

    if constexpr (!std::is_void_v<Object>) {
      if (!SameElement<Object, A>) builder_of(self).abandon();
      STEEL_DEMAND("a fifo and the tensor that it moves must have the same element type", SameElement<Object, A>,
                   Object, A);
    }

    builder_of(self).transfer(id_of(self), {fills, tensor, untyped(pattern), in.group, location});
  }
};

}  // namespace libsteel::detail
