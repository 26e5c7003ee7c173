#pragma once

#include <steel/base/refuse.hpp>
#include <steel/expr/module.hpp>
#include <steel/ir/evaluate.hpp>
#include <steel/ir/types.hpp>

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

/// Array expressions: a function over whole matrices, recorded into `ir::Code`.
namespace libsteel::api::expr {

/// What an argument or a result holds.
template <class T>
concept Stored = std::same_as<T, bfloat16> || std::same_as<T, float> || std::same_as<T, std::int32_t> ||
                 std::same_as<T, std::int8_t>;

template <class T>
concept Element = Stored<T> || std::same_as<T, bool>;

namespace detail {

/// One function's code, while it is recorded.
struct Body {
  Module& module;
  ir::Code code = {};

  constexpr int emit(const ir::Op& op) { return code.ops.push(op); }
};

/// The type that values are computed in.
template <Element T>
inline constexpr ir::Scalar held = std::same_as<T, bfloat16>      ? ir::Scalar::f32
                                   : std::same_as<T, std::int8_t> ? ir::Scalar::i32
                                                                  : scalar_of<T>;

}  // namespace detail

/// A matrix of `T` that exists only when the function runs. One of `bfloat16` is computed in float, and is rounded only
/// as the result or by `cast`.
template <Element T>
class Expr {
 public:
  constexpr Expr(detail::Body& body, int id) : body_(&body), id_(id) {}
  template <Stored Narrow>
    requires(sizeof(Narrow) < sizeof(T) && detail::held<Narrow> == scalar_of<T>)
  constexpr Expr(const Expr<Narrow>& narrow) : Expr(narrow.body(), narrow.id()) {}

  /// Catches `if (x > 0)`, and functions of plain numbers such as `sin(x)`.
  template <class Number>
    requires std::same_as<Number, bool> || std::same_as<Number, double>
  constexpr operator Number() const {
    STEEL_DEMAND(
        "array expressions lack this operation; build it from those of <steel/expr.hpp>, and branch by select()",
        !std::is_arithmetic_v<Number>);
    return {};
  }

  [[nodiscard]] constexpr detail::Body& body() const { return *body_; }
  [[nodiscard]] constexpr int id() const { return id_; }

 private:
  detail::Body* body_;
  int id_;
};

namespace detail {

template <class T>
struct Unwrapped {};
template <class T>
struct Unwrapped<Expr<T>> {
  using Type = T;
};
template <class T>
using ElementOf = typename Unwrapped<T>::Type;

}  // namespace detail

template <class T>
concept AnyExpr = requires { typename detail::ElementOf<T>; };

/// Reals from outside the function, which enter it when they are first used: `Weights`.
template <class T>
concept Captured = requires(const T& captured, detail::Body& body) { captured.record(body); };

/// An expression, weights or a plain number.
template <class T>
concept Term = AnyExpr<T> || Captured<T> || std::is_arithmetic_v<T> || scalar_of<T> == ir::Scalar::bf16;

template <class... Ts>
concept Terms = (AnyExpr<Ts> || ...) && (Term<Ts> && ...);

namespace detail {

template <class T, class... Of>
concept ExprOf = (std::same_as<T, Expr<Of>> || ...);
template <class T>
concept Whole = ExprOf<T, std::int32_t, std::int8_t, bool> || std::integral<T>;

/// float over bfloat16 over int32. A plain number widens no real expression.
template <Term... Ts>
using Common = std::conditional_t<
    (Whole<Ts> && ...), std::int32_t,
    std::conditional_t<(ExprOf<Ts, bfloat16> || ...) && !(ExprOf<Ts, float> || ...), bfloat16, float>>;

template <Term... Ts>
using Real = Common<float, Ts...>;

constexpr Body& body_of(const auto& first, const auto&... rest) {
  if constexpr (requires { first.body(); }) {
    return first.body();
  } else {
    return body_of(rest...);
  }
}

/// The value of `from`, in the type that `To` is computed in.
template <Element To, Term From>
constexpr int operand(Body& body, const From& from) {
  if constexpr (AnyExpr<From>) {
    if (&from.body() != &body)
      body.module.failure("an intrinsic's body uses an array that is not one of its arguments");
    if (held<ElementOf<From>> == held<To>) return from.id();
    return body.emit({ir::Opcode::cast, held<To>, from.id()});
  } else if constexpr (Captured<From>) {
    return from.record(body);
  } else if constexpr (held<To> == ir::Scalar::f32) {
    return body.emit({.type = held<To>, .imm = std::bit_cast<std::uint32_t>(static_cast<float>(from))});
  } else {
    if (!std::in_range<std::int32_t>(+from)) body.module.failure("the number ", +from, " does not fit an int32 array");
    return body.emit({.type = held<To>, .imm = static_cast<To>(from)});
  }
}

/// Records an operation on one or two terms, which are converted to `In`.
template <Element In, Element Out = In, class... Ts>
constexpr Expr<Out> apply(ir::Opcode code, const Ts&... terms) {
  Body& body = body_of(terms...);
  return {body, body.emit(ir::Op{code, held<Out>, operand<In>(body, terms)...})};
}

}  // namespace detail
}  // namespace libsteel::api::expr
