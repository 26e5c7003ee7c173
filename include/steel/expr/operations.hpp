#pragma once

#include <steel/expr/value.hpp>

#include <concepts>
#include <cstdint>

/// The primitive operations. Their arguments find them, so they need no `expr::`. An operand with one row or one column
/// is repeated to fit the other.
namespace libsteel::api::expr {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define STEEL_BINARY(name, code, ...)                          \
  template <class A, class B>                                  \
    requires Terms<A, B>                                       \
  constexpr auto name(const A& a, const B& b) {                \
    return detail::apply<__VA_ARGS__>(ir::Opcode::code, a, b); \
  }
// NOLINTEND(bugprone-macro-parentheses)

STEEL_BINARY(operator+, add, detail::Common<A, B>)
STEEL_BINARY(operator-, subtract, detail::Common<A, B>)
STEEL_BINARY(operator*, multiply, detail::Common<A, B>)
STEEL_BINARY(min, minimum, detail::Common<A, B>)
STEEL_BINARY(max, maximum, detail::Common<A, B>)
STEEL_BINARY(operator==, equal, detail::Common<A, B>, bool)
STEEL_BINARY(operator!=, not_equal, detail::Common<A, B>, bool)
STEEL_BINARY(operator<, less, detail::Common<A, B>, bool)
STEEL_BINARY(operator<=, less_equal, detail::Common<A, B>, bool)

#undef STEEL_BINARY

template <class A, class B>
  requires Terms<A, B>
constexpr auto operator/(const A& a, const B& b) {
  STEEL_DEMAND("array expressions do not divide integers; cast<float>() one side",
               !(detail::Whole<A> && detail::Whole<B>));
  return detail::apply<detail::Real<A, B>>(ir::Opcode::divide, a, b);
}

template <class A, class B>
  requires Terms<A, B>
constexpr Expr<bool> operator>(const A& a, const B& b) {
  return b < a;
}

template <class A, class B>
  requires Terms<A, B>
constexpr Expr<bool> operator>=(const A& a, const B& b) {
  return b <= a;
}

constexpr Expr<bool> operator&&(Expr<bool> a, Expr<bool> b) { return detail::apply<bool>(ir::Opcode::bit_and, a, b); }
constexpr Expr<bool> operator||(Expr<bool> a, Expr<bool> b) { return detail::apply<bool>(ir::Opcode::bit_or, a, b); }
constexpr Expr<bool> operator!(Expr<bool> a) { return detail::apply<bool>(ir::Opcode::equal, a, false); }

template <Stored T>
constexpr auto operator-(Expr<T> x) {
  if constexpr (std::integral<T>) {
    return 0 - x;
  } else {
    return -0.0F - x;  // so that zero changes its sign too
  }
}

/// `a` where the condition holds, and else `b`. Both are computed.
template <Term A, Term B>
constexpr Expr<detail::Common<A, B>> select(Expr<bool> condition, const A& a, const B& b) {
  using T = detail::Common<A, B>;
  detail::Body& body = condition.body();
  return {body, body.emit(ir::Op{ir::Opcode::select, detail::held<T>, condition.id(), detail::operand<T>(body, a),
                                 detail::operand<T>(body, b)})};
}

/// To `bfloat16` it rounds to nearest even. To an integer it goes toward zero and saturates, and NaN gives 0.
template <Stored To, Element From>
constexpr Expr<To> cast(Expr<From> x) {
  detail::Body& body = x.body();
  int value = detail::operand<To>(body, x);
  if constexpr (std::same_as<To, std::int8_t>) value = min(max(Expr<std::int32_t>{body, value}, -128), 127).id();
  if (detail::held<To> == scalar_of<To>) return {body, value};
  return {body, body.emit({ir::Opcode::cast, detail::held<To>, body.emit({ir::Opcode::cast, scalar_of<To>, value})})};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define STEEL_UNARY(name, Result)                                 \
  template <AnyExpr X>                                            \
  constexpr auto name(const X& x) {                               \
    return detail::apply<detail::Result<X>>(ir::Opcode::name, x); \
  }
// NOLINTEND(bugprone-macro-parentheses)

STEEL_UNARY(exp, Real)
STEEL_UNARY(tanh, Real)
STEEL_UNARY(rsqrt, Real)
STEEL_UNARY(round, Real)  // to the nearest whole number, with ties to even
// Each of these gives one column.
STEEL_UNARY(row_sum, Common)
STEEL_UNARY(row_max, Common)
STEEL_UNARY(row_mean, Real)

#undef STEEL_UNARY

template <Stored T>
constexpr auto abs(Expr<T> x) {
  if constexpr (std::integral<T>) {
    return max(x, -x);
  } else {
    return max(x, -x) + 0;  // of the two zeros, `max` gives the first
  }
}

template <AnyExpr X>
constexpr auto sqrt(const X& x) {
  return 1.0F / rsqrt(x);
}

/// A column with the place of each row's first largest element. NaN counts as the largest.
template <Stored T>
constexpr Expr<std::int32_t> argmax(Expr<T> x) {
  return detail::apply<T, std::int32_t>(ir::Opcode::argmax, x);
}

template <AnyExpr A, class B>
  requires AnyExpr<B> || Captured<B>
constexpr auto matmul(const A& a, const B& b) {
  return detail::apply<detail::Common<A, B>>(ir::Opcode::matmul, a, b);
}

}  // namespace libsteel::api::expr
