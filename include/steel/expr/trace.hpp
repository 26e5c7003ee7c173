#pragma once

#include <steel/expr/operations.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace libsteel::api::expr {

/// A function that takes arrays of these elements, and gives one array.
template <class Function, class... Elements>
concept ArrayFunction =
    sizeof...(Elements) > 0 &&
    (Stored<Elements> && ...) && Stored<detail::ElementOf<std::invoke_result_t<const Function&, Expr<Elements>...>>>;

template <class Function, class... Elements>
using ResultOf = detail::ElementOf<std::invoke_result_t<const Function&, Expr<Elements>...>>;

/// steel's own name for an element type, such as Eigen's `bfloat16`.
template <class T>
using Own = std::conditional_t<scalar_of<T> == ir::Scalar::bf16, bfloat16, T>;

/// Records one call of `function`.
template <class... Elements, class Function>
constexpr Module trace(const Function& function) {
  STEEL_DEMAND("an array function takes and gives arrays of bfloat16, float or int32; cast<>() a comparison",
               ArrayFunction<Function, Elements...>);
  Module module;
  detail::Body body{module};
  const auto widened = [&](ir::Scalar type, int slot) {
    const int id = body.emit({.code = ir::Opcode::argument, .type = type, .slot = slot});
    return type == ir::Scalar::bf16 ? body.emit({ir::Opcode::cast, ir::Scalar::f32, id}) : id;
  };
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    using Result = ResultOf<Function, Elements...>;
    const int ids[] = {widened(scalar_of<Elements>, I)...};
    int value = detail::operand<Result>(body, function(Expr<Elements>{body, ids[I]}...));
    if (std::same_as<Result, bfloat16>) value = body.emit({ir::Opcode::cast, ir::Scalar::bf16, value});
    body.emit({ir::Opcode::result, scalar_of<Result>, value});
  }(std::index_sequence_for<Elements...>{});
  module.main = body.code;
  return module;
}

}  // namespace libsteel::api::expr
