#pragma once

#include <steel/expr/operations.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

namespace libsteel::api::expr {
namespace detail {

/// What a function gives, as a tuple: one array, or those of a tuple, a pair or a `std::array`.
template <class Given>
constexpr auto results_of(const Given& given) {
  if constexpr (requires { std::tuple_size<Given>::value; }) {
    return std::tuple_cat(given);
  } else {
    return std::tuple{given};
  }
}

template <class Results>
inline constexpr bool all_stored = false;
template <Stored... Ts>
inline constexpr bool all_stored<std::tuple<Expr<Ts>...>> = sizeof...(Ts) > 0;

constexpr int converted(Body& body, int id, ir::Scalar to) {
  return body.code.ops[id].type == to ? id : body.emit({ir::Opcode::cast, to, id});
}

template <Stored T>
constexpr Expr<T> take_argument(Body& body, int index) {
  return {body,
          converted(body, body.emit({.code = ir::Opcode::argument, .type = scalar_of<T>, .slot = index}), held<T>)};
}

template <Element T>
constexpr void give_result(Body& body, const Expr<T>& result, int index) {
  const int value = converted(body, operand<T>(body, result), scalar_of<T>);
  body.emit({.code = ir::Opcode::result, .type = scalar_of<T>, .a = value, .imm = index});
}

}  // namespace detail

template <class Function, class... Elements>
using ResultsOf = decltype(detail::results_of(std::declval<const Function&>()(std::declval<Expr<Elements>>()...)));

/// A function that takes arrays of these elements, and gives one array or several.
template <class Function, class... Elements>
concept ArrayFunction = sizeof...(Elements) > 0 &&
                        (Stored<Elements> && ...) && detail::all_stored<ResultsOf<Function, Elements...>>;

/// steel's own name for an element type, such as Eigen's `bfloat16`.
template <class T>
using Own = std::conditional_t<scalar_of<T> == ir::Scalar::bf16, bfloat16, T>;

/// Records one call of `function`. Without `captures` it cannot use `Weights` or a `Cache`.
template <class... Elements, class Function>
constexpr Module trace(const Function& function, detail::Captures* captures = nullptr) {
  STEEL_DEMAND("an array function takes and gives arrays of bfloat16, float, int8 or int32; cast<>() a comparison",
               ArrayFunction<Function, Elements...>);
  Module module;
  module.captures = captures;
  detail::Body body{module};
  int results = 0;
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    const int ids[] = {detail::take_argument<Elements>(body, I).id()...};
    std::apply([&](const auto&... all) { (detail::give_result(body, all, results++), ...); },
               detail::results_of(function(Expr<Elements>{body, ids[I]}...)));
  }(std::index_sequence_for<Elements...>{});
  module.main = body.code;
  module.captures = nullptr;
  return module;
}

}  // namespace libsteel::api::expr
