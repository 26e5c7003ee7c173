// The operations that move elements about.
#include "expr/evaluate/operations.hpp"
#include "expr/state.hpp"
#include "expr/weights/decode.hpp"

#include <cstring>
#include <numeric>

namespace libsteel::api::expr::detail {
namespace {

void put(const Rows<const std::byte>& from, const Dense& to, Index row, Index column) {
  for (Index i = 0; i < from.rows && from.columns > 0; ++i)
    std::memcpy(to.at(row + i, column), from.data + i * from.stride * Dense::element_bytes,
                from.columns * Dense::element_bytes);
}

Dense picked(Index rows, Index columns, const Dense& indices, const auto& copy_row) {
  Dense y{indices.rows, columns};
  for (Index row = 0; row < y.rows; ++row) {
    if (const int index = *indices.at<int>(row); index >= 0 && index < rows)
      copy_row(index, y, row);
    else
      std::memset(y.at(row), 0, columns * Dense::element_bytes);
  }
  return y;
}

}  // namespace

Dense counted(Index rows, Index columns) {
  Dense y{rows, columns};
  std::iota(y.at<int>(), y.at<int>(rows), 0);
  return y;
}

Dense columns_of(const Dense& x, Index first, Index count) {
  Dense y{x.rows, count};
  put(x.block<const std::byte>(0, first, x.rows, count), y, 0, 0);
  return y;
}

Dense below(const Dense& top, const Dense& bottom) {
  Dense y{top.rows + bottom.rows, top.columns};
  put(top.all<const std::byte>(), y, 0, 0);
  put(bottom.all<const std::byte>(), y, top.rows, 0);
  return y;
}

Dense beside(const Dense& left, const Dense& right) {
  Dense y{left.rows, left.columns + right.columns};
  put(left.all<const std::byte>(), y, 0, 0);
  put(right.all<const std::byte>(), y, 0, left.columns);
  return y;
}

Dense transposed(const Dense& x, bool is_real) {
  if (x.rows <= 1 || x.columns <= 1) return x.view(0, x.columns, x.rows);
  Dense y{x.columns, x.rows};
  routines()->load(is_real ? ir::Scalar::f32 : ir::Scalar::i32, x.at(), {1, x.columns}, y.all<void>());
  return y;
}

Dense picked(const Dense& table, const Dense& indices) {
  return picked(table.rows, table.columns, indices, [&](Index from, const Dense& y, Index to) {
    put(table.block<const std::byte>(from, 0, 1, table.columns), y, to, 0);
  });
}

Dense picked(const WeightsState& table, const Dense& indices) {
  return picked(table.outline.rows, table.outline.columns, indices,
                [&](Index from, const Dense& y, Index to) { decode_rows(table, from, 1, y.at<float>(to)); });
}

Dense rows_of(const WeightsState& table, Index first, Index count) {
  Dense y{count, table.outline.columns};
  decode_rows(table, first, count, y.at<float>());
  return y;
}

}  // namespace libsteel::api::expr::detail
