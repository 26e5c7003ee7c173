#pragma once

#include <steel/dsl/control.hpp>

#include <cstdint>

namespace steel {

/// An offset, size or stride of a pattern: a plain number, or one that a sequence computes at the call.
class Index {
 public:
  constexpr Index() = default;
  template <IntegerOperand I>
  constexpr Index(const I& number) {
    if constexpr (Traced<I>) {
      traced_ = detail::convert<std::int64_t>(number.tracer(), number);
    } else {
      constant_ = static_cast<std::int64_t>(number);
    }
  }

  [[nodiscard]] constexpr bool known() const { return traced_.tracer == nullptr; }
  /// Its value. The design is refused unless it is `known`.
  [[nodiscard]] constexpr std::int64_t constant() const {
    if (!known())
      tracer()->fail({},
                     "asks for the count, the positions or a number of a pattern that is known only at the call; "
                     "compute it from the tensor's size() or extent()");
    return constant_;
  }
  /// Null if it is `known`.
  [[nodiscard]] constexpr detail::Tracer* tracer() const { return traced_.tracer; }
  [[nodiscard]] constexpr int operand(detail::Tracer& tracer) const {
    return known() ? detail::operand<std::int64_t>(tracer, constant_) : tracer.use(traced_);
  }

  /// A binary operation, folded if both sides are known. A comparison gives 0 or 1.
  [[nodiscard]] constexpr Index apply(ir::Opcode code, const Index& other) const {
    constexpr ir::Scalar wide = ir::Scalar::i64;
    if (known() && other.known()) return ir::evaluate(code, wide, wide, constant_, other.constant_, 0);
    detail::Tracer& into = known() ? *other.tracer() : *tracer();
    const int a = operand(into), b = other.operand(into);
    if (code < ir::Opcode::equal) return Value<std::int64_t>{into.emit({code, wide, a, b})};
    return Value<bool>{into.emit({code, ir::Scalar::boolean, a, b})};
  }

  friend constexpr Index operator+(const Index& a, const Index& b) { return a.apply(ir::Opcode::add, b); }
  friend constexpr Index operator-(const Index& a, const Index& b) { return a.apply(ir::Opcode::subtract, b); }
  friend constexpr Index operator*(const Index& a, const Index& b) { return a.apply(ir::Opcode::multiply, b); }
  friend constexpr Index operator/(const Index& a, const Index& b) { return a.apply(ir::Opcode::divide, b); }
  friend constexpr Index operator%(const Index& a, const Index& b) { return a.apply(ir::Opcode::remainder, b); }

 private:
  detail::Ref traced_;
  std::int64_t constant_ = 0;
};

namespace detail {

/// Records that a call is refused, with `message`, unless the operand `holds` is true.
constexpr void require_at_call(Recorder& recorder, int holds, base::Text message, ir::Where where) {
  if (!recorder.in_sequence(where)) return;
  base::Vec<base::Text>& messages = recorder.graph.sequences.back().messages;
  const int known = messages.find(message);
  const int index = known >= 0 ? known : messages.push(static_cast<base::Text&&>(message));
  recorder.emit({.code = ir::Opcode::require, .a = holds, .imm = index, .where = where});
}

}  // namespace detail
}  // namespace steel
