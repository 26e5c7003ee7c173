#pragma once

#include <steel/dsl/initial_values.hpp>
#include <steel/dsl/object.hpp>

#include <cstdint>

namespace steel {

/// An array in tile memory. A Worker's body receives it as an `Object`. Its contents last from call to call only as
/// long as the device keeps the design configured.
template <StaticArray A>
class Buffer {
 public:
  constexpr Buffer() = default;
  constexpr Buffer(Program& program, Name name)
      : recorder_(&program.recorder()),
        index_(recorder_->graph.buffers.push(
            {recorder_->add_subject(ir::SubjectKind::buffer, name), element_of<typename A::Element>, A::size})) {}

  /// Pins it. Only a pinned buffer can be shared by workers, or used by a `Descriptor`.
  constexpr Buffer at(Coord tile) const {
    recorder_->graph.buffers[index_].tile = tile;
    return *this;
  }

  template <RangeOf<typename A::Element> Range = std::initializer_list<typename A::Element>>
  constexpr Buffer initial(const Range& values) const {
    recorder_->graph.buffers[index_].initial = detail::bytes_of<typename A::Element>(values);
    return *this;
  }

  [[nodiscard]] constexpr ir::SlotUse slot_use() const { return {ir::SlotKind::buffer, recorder_.vouch(index_)}; }
  [[nodiscard]] constexpr Object<A> in_body() const {
    const int slot = recorder_->slot(slot_use(), {});
    return Object<A>{
        recorder_->emit({.code = ir::Opcode::object, .type = scalar_of<typename A::Element>, .slot = slot})};
  }

 private:
  detail::Assigned<detail::Recorder> recorder_;
  int index_ = 0;
};

/// A number that each call sets, and that a Worker's body receives as a `Value`. The library orders the two:
///
/// - If the body first needs it after it has acquired an input, it is read then, on every pass.
/// - Otherwise (it says how much to acquire, say) each `set` starts one pass of the body.
template <class T>
  requires(ScalarType<T> && sizeof(T) == 4)
class Parameter {
 public:
  constexpr Parameter() = default;
  constexpr Parameter(Program& program, Name name)
      : recorder_(&program.recorder()), subject_(recorder_->add_subject(ir::SubjectKind::parameter, name)) {}

  /// In a Runtime. Setting it again in the same call first waits for the drains so far.
  template <Operand From>
    requires(std::floating_point<T> || IntegerOperand<From>)
  constexpr void set(const From& value, detail::Location location = detail::Location::current()) const {
    using Wide = std::conditional_t<std::integral<T>, std::int64_t, T>;  // so that the call can check its range
    const ir::Where where = recorder_->where(location);
    if (!recorder_->in_sequence(where)) return;
    recorder_->emit(
        {ir::Opcode::set, scalar_of<T>, detail::operand<Wide>(*recorder_, value), -1, -1, -1, subject_, {}, where});
  }

  [[nodiscard]] constexpr Value<T> in_body() const {
    const int slot = recorder_->slot({ir::SlotKind::parameters, 0}, {});
    base::Vec<int>& known = recorder_->graph.workers[recorder_->worker].parameters;
    const int word = known.find(subject_) >= 0 ? known.find(subject_) : known.push(subject_);
    return Value<T>{recorder_->emit({.code = ir::Opcode::parameter, .type = scalar_of<T>, .slot = slot, .imm = word})};
  }

 private:
  detail::Assigned<detail::Recorder> recorder_;
  int subject_ = 0;
};

}  // namespace steel
