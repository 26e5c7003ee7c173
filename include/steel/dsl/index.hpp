#pragma once

#include <steel/dsl/control.hpp>

#include <cstdint>

namespace libsteel::api {

/// An offset, size or stride of a pattern: a plain number, or one that a sequence computes at the call.
class Index {
 public:
  constexpr Index() = default;
  constexpr explicit Index(const ir::Number& number) : number_(number) {}
  template <IntegerOperand I>
  constexpr Index(const I& number) {
    if constexpr (Traced<I>) {
      number_.traced = detail::convert<std::int64_t>(tracer_of(number), number);
    } else {
      number_.constant = static_cast<std::int64_t>(number);
    }
  }

  [[nodiscard]] constexpr bool known() const { return number_.traced.tracer == nullptr; }
  /// Its value. The design is refused unless it is `known`.
  [[nodiscard]] constexpr std::int64_t constant() const { return ir::constant_of(number_); }

  friend constexpr Index operator+(const Index& a, const Index& b) { return a.apply(ir::Opcode::add, b); }
  friend constexpr Index operator-(const Index& a, const Index& b) { return a.apply(ir::Opcode::subtract, b); }
  friend constexpr Index operator*(const Index& a, const Index& b) { return a.apply(ir::Opcode::multiply, b); }
  friend constexpr Index operator/(const Index& a, const Index& b) { return a.apply(ir::Opcode::divide, b); }
  friend constexpr Index operator%(const Index& a, const Index& b) { return a.apply(ir::Opcode::remainder, b); }

  friend constexpr const ir::Number& number_of(const Index& index) { return index.number_; }

 private:
  [[nodiscard]] constexpr Index apply(ir::Opcode code, const Index& other) const {
    return Index{ir::Tracer::apply(code, number_, other.number_)};
  }

  ir::Number number_;
};

}  // namespace libsteel::api
