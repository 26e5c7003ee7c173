#pragma once

#include "expr/routines/routines.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>
#include <utility>

/// The shapes of loop in routines.cpp, which alone includes this. They have internal linkage, since the linker must not
/// take one instruction set's for another's.
namespace libsteel::api::expr::detail {
namespace {

template <class T>
struct Repeated {
  T value;
  T operator[](Index) const { return value; }
};

/// Calls `then` with something to index for a row of the operand.
template <class T>
void with_row(const Rows<const void>& operand, Index row, bool is_repeated, const auto& then) {
  const T* const first = static_cast<const T*>(operand.data) + (operand.rows == 1 ? 0 : row * operand.columns);
  is_repeated ? then(Repeated<T>{*first}) : then(first);
}

template <int Operand, class... Rest>
void zip_row(const RowWork& work, Index row, Index count, const auto& function, const auto&... bound) {
  if constexpr (sizeof...(Rest) == Operand) {
    using Out = decltype(function(bound[0]...));
    [](Out* __restrict to, Index size, const auto& each, const auto... from) {
      for (Index i = 0; i < size; ++i) to[i] = each(from[i]...);
    }(static_cast<Out*>(work.to.data) + row * count, count, function, bound...);
  } else {
    const Rows<const void>& operand = work.operands[Operand];
    const bool is_repeated = operand.columns == 1 && (operand.rows == 1 || work.to.columns > 1);
    with_row<std::tuple_element_t<Operand, std::tuple<Rest...>>>(operand, row, is_repeated, [&](const auto& next) {
      zip_row<Operand + 1, Rest...>(work, row, count, function, bound..., next);
    });
  }
}

/// Applies `function` to each element of operands of these types. Whole arrays and scalars make one long row.
template <class... Ts>
void zip(const RowWork& work, const auto& function) {
  const Index size = work.to.rows * work.to.columns;
  const bool is_flat = std::all_of(work.operands, work.operands + sizeof...(Ts), [&](const Rows<const void>& operand) {
    return operand.rows * operand.columns == size || operand.rows * operand.columns == 1;
  });
  for (Index row = 0; row < (is_flat ? 1 : work.to.rows); ++row)
    zip_row<0, Ts...>(work, row, is_flat ? size : work.to.columns, function);
}

/// `function(row, length)` gives each element of a column.
template <class T>
void reduce(const RowWork& work, const auto& function) {
  const Rows<const void>& from = work.operands[0];
  using Out = decltype(function(static_cast<const T*>(nullptr), Index{}));
  for (Index row = 0; row < from.rows; ++row)
    static_cast<Out*>(work.to.data)[row] =
        function(static_cast<const T*>(from.data) + row * from.columns, from.columns);
}

/// Eigen calls the C library for the ends of an array, which is slow and rounds in another way. These have no ends.
using Chunk = Eigen::Array<float, 64, 1>;

/// `function` changes a chunk in place. `from` may be `to`.
void by_chunks(const float* from, float* to, Index count, const auto& function) {
  constexpr Index size = Chunk::SizeAtCompileTime;
  Chunk chunk;
  for (Index first = 0; first < count; first += size) {
    const bool is_whole = first + size <= count;
    const std::size_t bytes = (count - first) * sizeof(float);
    is_whole ? std::memcpy(chunk.data(), from + first, sizeof chunk)
             : std::memcpy(chunk.setZero().data(), from + first, bytes);
    function(chunk);
    is_whole ? std::memcpy(to + first, chunk.data(), sizeof chunk) : std::memcpy(to + first, chunk.data(), bytes);
  }
}

/// Copies and converts a matrix between any two layouts.
template <class From, class To>
void copy(const From* __restrict from, Steps in, To* __restrict to, Steps out, Index rows, Index columns,
          const auto& convert) {
  if (columns == 1) in.column = out.column = 1;
  if (in.column == 1 && out.column == 1) {
    if (in.row == columns && out.row == columns) columns *= std::exchange(rows, 1);
    for (Index row = 0; row < rows; ++row)
      for (Index column = 0; column < columns; ++column)
        to[row * out.row + column] = convert(from[row * in.row + column]);
    return;
  }
  // Through a tile, so that each side has one cache line in use at a time, whatever its stride.
  constexpr Index side = 16;
  To tile[side][side];
  const auto walk = [](Steps steps, Index height, Index width, const auto& visit) {
    if (steps.column == 1) {
      for (Index row = 0; row < height; ++row)
        for (Index column = 0; column < width; ++column) visit(row, column, row * steps.row + column);
    } else {
      for (Index column = 0; column < width; ++column)
        for (Index row = 0; row < height; ++row) visit(row, column, row * steps.row + column * steps.column);
    }
  };
  for (Index top = 0; top < rows; top += side) {
    for (Index left = 0; left < columns; left += side) {
      const Index height = std::min(side, rows - top), width = std::min(side, columns - left);
      const From* const source = from + top * in.row + left * in.column;
      To* const target = to + top * out.row + left * out.column;
      walk(in, height, width, [&](Index row, Index column, Index at) { tile[row][column] = convert(source[at]); });
      walk(out, height, width, [&](Index row, Index column, Index at) { target[at] = tile[row][column]; });
    }
  }
}

}  // namespace
}  // namespace libsteel::api::expr::detail
