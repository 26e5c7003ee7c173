#pragma once

#include <steel/dsl/value.hpp>

#include <concepts>
#include <type_traits>

/// Operators on traced values. They follow C++'s conversions; `ir::Opcode` says what C++ leaves undefined.
namespace libsteel::api {

template <class A, class B>
concept TracedPair = (Traced<A> || Traced<B>) && Operand<A> && Operand<B>;

template <class A, class B>
concept TracedIntegers = TracedPair<A, B> && std::integral<detail::Common<A, B>>;

}  // namespace libsteel::api

namespace libsteel::detail {

template <class A, class B>
constexpr ir::Tracer& either_tracer(const A& a, const B& b) {
  if constexpr (Traced<A>) {
    return tracer_of(a);
  } else {
    return tracer_of(b);
  }
}

template <class In, class Out = In, class A, class B>
constexpr Value<Out> binary(ir::Opcode code, const A& a, const B& b) {
  if constexpr (!std::same_as<In, bool>) refuse_doubles<A, B>();
  ir::Tracer& tracer = either_tracer(a, b);
  const ir::Ref x = convert<In>(tracer, a);
  return Value<Out>{tracer.operation(code, scalar_of<Out>, x, convert<In>(tracer, b))};
}

}  // namespace libsteel::detail

namespace libsteel::api {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and operators
#define STEEL_BINARY(name, Requirement, code, ...)              \
  template <class A, class B>                                   \
    requires Requirement<A, B>                                  \
  constexpr auto name(const A& a, const B& b) {                 \
    return detail::binary<__VA_ARGS__>(ir::Opcode::code, a, b); \
  }
#define STEEL_ARITHMETIC(symbol, Requirement, code, ...)                              \
  STEEL_BINARY(operator symbol, Requirement, code, __VA_ARGS__)                       \
  template <class A, class B>                                                         \
    requires Traced<std::remove_cvref_t<A>> && Requirement<std::remove_cvref_t<A>, B> \
  constexpr void operator symbol##=(A&& a, const B& b) {                              \
    static_cast<A&&>(a) = a symbol b;                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

STEEL_ARITHMETIC(+, TracedPair, add, detail::Common<A, B>)
STEEL_ARITHMETIC(-, TracedPair, subtract, detail::Common<A, B>)
STEEL_ARITHMETIC(*, TracedPair, multiply, detail::Common<A, B>)
STEEL_ARITHMETIC(/, TracedPair, divide, detail::Common<A, B>)
STEEL_ARITHMETIC(%, TracedIntegers, remainder, detail::Common<A, B>)
STEEL_ARITHMETIC(&, TracedIntegers, bit_and, detail::Common<A, B>)
STEEL_ARITHMETIC(|, TracedIntegers, bit_or, detail::Common<A, B>)
STEEL_ARITHMETIC(^, TracedIntegers, bit_xor, detail::Common<A, B>)
STEEL_ARITHMETIC(<<, TracedIntegers, shift_left, detail::Promoted<A>)
STEEL_ARITHMETIC(>>, TracedIntegers, shift_right, detail::Promoted<A>)
STEEL_BINARY(operator==, TracedPair, equal, detail::Common<A, B>, bool)
STEEL_BINARY(operator!=, TracedPair, not_equal, detail::Common<A, B>, bool)
STEEL_BINARY(operator<, TracedPair, less, detail::Common<A, B>, bool)
STEEL_BINARY(operator<=, TracedPair, less_equal, detail::Common<A, B>, bool)
STEEL_BINARY(operator&&, TracedPair, bit_and, bool)  // both sides are always evaluated
STEEL_BINARY(operator||, TracedPair, bit_or, bool)
STEEL_BINARY(min, TracedPair, minimum, detail::Common<A, B>)
STEEL_BINARY(max, TracedPair, maximum, detail::Common<A, B>)

#undef STEEL_ARITHMETIC
#undef STEEL_BINARY

template <class A, class B>
  requires TracedPair<A, B>
constexpr Value<bool> operator>(const A& a, const B& b) {
  return b < a;
}

template <class A, class B>
  requires TracedPair<A, B>
constexpr Value<bool> operator>=(const A& a, const B& b) {
  return b <= a;
}

template <Traced A>
constexpr auto operator-(const A& a) {
  if constexpr (std::integral<detail::Promoted<A>>) {
    return 0 - a;
  } else {
    return -0.0F - a;  // so that zero changes its sign too
  }
}

template <Traced A>
  requires std::integral<detail::Promoted<A>>
constexpr auto operator~(const A& a) {
  return a ^ ~detail::Promoted<A>{};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators
#define STEEL_STEP(symbol, sign)                                          \
  template <class A>                                                      \
    requires Traced<std::remove_cvref_t<A>>                               \
  constexpr auto operator symbol(A&& a) {                                 \
    const Value<typename std::remove_cvref_t<A>::Type> after = a sign 1;  \
    static_cast<A&&>(a) = after;                                          \
    return after;                                                         \
  }                                                                       \
  template <class A>                                                      \
    requires Traced<std::remove_cvref_t<A>>                               \
  constexpr auto operator symbol(A&& a, int) {                            \
    const Value<typename std::remove_cvref_t<A>::Type> before{ref_of(a)}; \
    static_cast<A&&>(a) = before sign 1;                                  \
    return before;                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

STEEL_STEP(++, +)
STEEL_STEP(--, -)

#undef STEEL_STEP

template <Traced A>
constexpr Value<bool> operator!(const A& a) {
  return a == 0;
}

template <ScalarType To, Traced From>
constexpr Value<To> cast(const From& from) {
  return from;
}

/// `condition ? a : b`, with both sides evaluated.
template <Traced Condition, Operand A, Operand B>
constexpr auto select(const Condition& condition, const A& a, const B& b) {
  using T = detail::Common<A, B>;
  detail::refuse_doubles<A, B>();
  ir::Tracer& tracer = tracer_of(condition);
  const ir::Ref chosen = detail::convert<bool>(tracer, condition), x = detail::convert<T>(tracer, a);
  return Value<T>{tracer.select(scalar_of<T>, chosen, x, detail::convert<T>(tracer, b))};
}

}  // namespace libsteel::api
