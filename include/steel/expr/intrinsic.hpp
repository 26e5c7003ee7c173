#pragma once

#include <steel/dsl/runtime.hpp>
#include <steel/expr/operations.hpp>

#include <concepts>
#include <cstddef>
#include <string_view>
#include <utility>

namespace libsteel::api::expr {

/// A named operation. `function` takes one `Expr<T>` for each argument, with its `T` spelled out.
template <class Function, class Signature = libsteel::detail::SignatureOf<Function>>
struct Intrinsic;

template <class Function, Element... Parameters>
struct Intrinsic<Function, void(Expr<Parameters>...)> {
  using Result = detail::ElementOf<std::invoke_result_t<const Function&, Expr<Parameters>...>>;

  std::string_view name;
  std::string_view comment;
  Function function;

  /// Takes expressions and numbers, which widen to its types. A float result of `bfloat16` arrays is a `bfloat16` one.
  template <class... Given>
    requires Terms<Given...> && (sizeof...(Given) == sizeof...(Parameters))
  constexpr auto operator()(const Given&... given) const {
    STEEL_DEMAND("an intrinsic is given an argument that does not widen to its declared type",
                 (widens<Given, Parameters> && ...));
    using Type = std::conditional_t<std::same_as<Result, float>, detail::Real<Given...>, Result>;
    detail::Body& body = detail::body_of(given...);
    const int list[] = {detail::operand<Parameters>(body, given)...};
    const ir::List arguments{body.code.lists.size(), sizeof...(Given)};
    body.code.lists.append(list, arguments.count);
    const int index = add_to(body.module);
    return Expr<Type>{
        body, body.emit({.code = ir::Opcode::invoke, .type = detail::held<Type>, .imm = index, .list = arguments})};
  }

  /// The index of its body among the module's functions.
  constexpr int add_to(Module& module) const {
    detail::Body body{module};
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (body.emit({.code = ir::Opcode::argument, .type = detail::held<Parameters>, .slot = I}), ...);
      const int value = detail::operand<Result>(body, function(Expr<Parameters>{body, I}...));
      body.emit({ir::Opcode::result, detail::held<Result>, value});
    }(std::index_sequence_for<Parameters...>{});

    for (int known = 0; known < module.names.size(); ++known)
      if (module.names[known].view() == name && ir::same_code(module.functions[known], body.code)) return known;
    module.functions.push(body.code);
    return module.names.push(base::text(name));
  }

 private:
  template <class Given, class To>
  static constexpr bool widens = std::same_as<To, bool> ? std::same_as<Given, Expr<bool>> || std::same_as<Given, bool>
                                                        : !std::integral<To> || detail::Whole<Given>;
};

template <class Function>
Intrinsic(std::string_view, std::string_view, Function) -> Intrinsic<Function>;

}  // namespace libsteel::api::expr
