#pragma once

#include <steel/base/text.hpp>
#include <steel/ir/evaluate.hpp>

#include <cstdint>

namespace libsteel::api::expr {

/// The formulas behind `Size`s, each once. Their leaves are the `extent` operations of a sequence.
struct Formulas {
  base::Vec<ir::Op> ops;
  base::Vec<std::int64_t> typical;  ///< by operation: its value in a call that stands for all

  constexpr int add(const ir::Op& op, std::int64_t value) {
    for (int id = 0; id < ops.size(); ++id)
      if (ir::same_operation(ops[id], op)) return id;
    typical.push(value);
    return ops.push(op);
  }
};

/// A whole number that may depend on the call: a constant, plus a formula if it has one. Equal ones compare equal if
/// they were computed in the same way.
class Size {
 public:
  constexpr Size(std::int64_t constant = 0) : constant_(constant) {}

  /// The first extent of an argument, or the value of one that is an integer.
  static constexpr Size of_argument(Formulas& formulas, int argument, std::int64_t typical) {
    return {formulas, formulas.add({.code = ir::Opcode::extent, .type = wide, .slot = argument}, typical), 0};
  }

  [[nodiscard]] constexpr bool is_constant() const { return formula_ < 0; }
  [[nodiscard]] constexpr std::int64_t constant() const { return constant_; }
  [[nodiscard]] constexpr int formula() const { return formula_; }
  /// Its value, if it is constant. Else it may guide a choice that is right for any value.
  [[nodiscard]] constexpr std::int64_t typical() const {
    return constant_ + (is_constant() ? 0 : formulas_->typical[formula_]);
  }

  /// A comparison gives 0 or 1.
  static constexpr Size apply(ir::Opcode code, Size a, Size b) {
    const std::int64_t value = ir::evaluate(code, wide, wide, a.typical(), b.typical(), 0);
    if (a.is_constant() && b.is_constant()) return value;
    Formulas& formulas = a.is_constant() ? *b.formulas_ : *a.formulas_;
    return {formulas, formulas.add({code, wide, a.in(formulas), b.in(formulas)}, value), 0};
  }

  friend constexpr bool operator==(Size a, Size b) { return a.formula_ == b.formula_ && a.constant_ == b.constant_; }
  friend constexpr Size operator+(Size a, Size b) {
    Size sum = a.is_constant() ? b.bare() : b.is_constant() ? a.bare() : apply(ir::Opcode::add, a.bare(), b.bare());
    sum.constant_ = a.constant_ + b.constant_;
    return sum;
  }
  friend constexpr Size operator-(Size a, Size b) {
    if (a.formula_ == b.formula_) return a.constant_ - b.constant_;
    return (b.is_constant() ? a.bare() : apply(ir::Opcode::subtract, a.bare(), b.bare())) + (a.constant_ - b.constant_);
  }
  friend constexpr Size operator*(Size a, Size b) {
    if (!b.is_constant()) return a.is_constant() ? b * a : apply(ir::Opcode::multiply, a, b);
    if (b.constant_ == 0 || b.constant_ == 1) return b.constant_ == 0 ? b : a;
    return apply(ir::Opcode::multiply, a.bare(), b) + a.constant_ * b.constant_;
  }
  // These two are for numbers that are not negative.
  friend constexpr Size operator/(Size a, std::int64_t b) { return b == 1 ? a : apply(ir::Opcode::divide, a, b); }
  friend constexpr Size operator%(Size a, std::int64_t b) { return b == 1 ? 0 : apply(ir::Opcode::remainder, a, b); }

  friend constexpr base::Text& operator<<(base::Text& out, Size size) {
    return size.is_constant() ? out << size.constant_ : out << "any";
  }

 private:
  static constexpr ir::Scalar wide = ir::Scalar::i64;

  constexpr Size(Formulas& formulas, int formula, std::int64_t constant)
      : constant_(constant), formula_(formula), formulas_(&formulas) {}

  [[nodiscard]] constexpr Size bare() const { return is_constant() ? Size{} : Size{*formulas_, formula_, 0}; }

  /// The operation that has its value.
  [[nodiscard]] constexpr int in(Formulas& formulas) const {
    if (!is_constant() && constant_ == 0) return formula_;
    const int constant = formulas.add({.type = wide, .imm = constant_}, constant_);
    return is_constant() ? constant : formulas.add({ir::Opcode::add, wide, formula_, constant}, typical());
  }

  std::int64_t constant_ = 0;
  int formula_ = -1;
  Formulas* formulas_ = nullptr;
};

constexpr Size least(Size a, Size b) { return Size::apply(ir::Opcode::minimum, a, b); }
constexpr Size most(Size a, Size b) { return Size::apply(ir::Opcode::maximum, a, b); }
/// 1 if `a` is no more than `b`, and else 0.
constexpr Size at_most(Size a, Size b) {
  if ((b - a).is_constant()) return (b - a).constant() >= 0 ? 1 : 0;
  return Size::apply(ir::Opcode::less_equal, a, b);
}
constexpr Size ceil_div(Size a, std::int64_t b) { return (a + (b - 1)) / b; }

}  // namespace libsteel::api::expr
