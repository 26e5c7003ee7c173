#pragma once

#include <steel/expr/value.hpp>

#include <concepts>
#include <cstdint>

/// The operations that move elements about. An `Integer` is a plain one, or is computed from the function's integer
/// arguments and plain ones.
namespace libsteel::api::expr {

template <class T>
concept Integer = std::integral<T> || std::same_as<T, Expr<std::int32_t>>;

namespace detail {

/// Records an operation on an array, and on whole numbers or arrays of them.
template <Element Out, Term X, class... Numbers>
constexpr Expr<Out> arrange(ir::Opcode code, const X& x, const Numbers&... numbers) {
  Body& body = body_of(x, numbers...);
  int array = 0;
  if constexpr (AnyExpr<X>) {
    array = operand<ElementOf<X>>(body, x);
  } else {
    array = x.record(body);
  }
  return {body, body.emit(ir::Op{code, held<Out>, array, operand<std::int32_t>(body, numbers)...})};
}

template <AnyExpr First, Term... Rest>
constexpr auto join(ir::Opcode code, const First& first, const Rest&... rest) {
  using T = std::conditional_t<(std::same_as<First, Rest> && ...), ElementOf<First>, Common<First, Rest...>>;
  Expr<T> all{first.body(), operand<T>(first.body(), first)};
  ((all = apply<T>(code, all, rest)), ...);
  return all;
}

}  // namespace detail

/// `count` rows, from row `first` on. A plain `first` that is negative counts from the end.
template <Element T, Integer First, Integer Count>
constexpr Expr<T> slice_rows(Expr<T> x, const First& first, const Count& count) {
  return detail::arrange<T>(ir::Opcode::slice_rows, x, first, count);
}
template <Captured Table, Integer Count>
constexpr Expr<float> slice_rows(const Table& table, Expr<std::int32_t> first, const Count& count) {
  return detail::arrange<float>(ir::Opcode::slice_rows, table, first, count);
}

template <Element T>
constexpr Expr<T> slice_columns(Expr<T> x, std::int64_t first, std::int64_t count) {
  return detail::arrange<T>(ir::Opcode::slice_columns, x, first, count);
}

/// One below the other.
template <AnyExpr First, Term... Rest>
constexpr auto join_rows(const First& first, const Rest&... rest) {
  return detail::join(ir::Opcode::join_rows, first, rest...);
}

/// Side by side.
template <AnyExpr First, Term... Rest>
constexpr auto join_columns(const First& first, const Rest&... rest) {
  return detail::join(ir::Opcode::join_columns, first, rest...);
}

/// The same elements in row-major order, in rows of another length.
template <Element T>
constexpr Expr<T> reshape(Expr<T> x, std::int64_t columns) {
  return detail::arrange<T>(ir::Opcode::reshape, x, columns);
}

template <Element T>
constexpr Expr<T> transpose(Expr<T> x) {
  return detail::arrange<T>(ir::Opcode::transpose, x);
}

/// For each element of the column `indices`, that row. An index that names no row gives zeros.
template <Stored T>
constexpr Expr<T> pick_rows(Expr<T> table, Expr<std::int32_t> indices) {
  return detail::arrange<T>(ir::Opcode::pick_rows, table, indices);
}
template <Captured Table>
constexpr Expr<float> pick_rows(const Table& table, Expr<std::int32_t> indices) {
  return detail::arrange<float>(ir::Opcode::pick_rows, table, indices);
}

/// A column that numbers the rows of `x` from 0.
template <Element T>
constexpr Expr<std::int32_t> row_index(Expr<T> x) {
  return detail::arrange<std::int32_t>(ir::Opcode::row_index, x);
}

/// A row that numbers the columns of `x` from 0.
template <Element T>
constexpr Expr<std::int32_t> column_index(Expr<T> x) {
  return detail::arrange<std::int32_t>(ir::Opcode::column_index, x);
}

}  // namespace libsteel::api::expr
