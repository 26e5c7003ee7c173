#pragma once

#include <cstdint>

namespace libsteel::api::host {

/// The last two dimensions of a tensor, somewhere in memory. Strides count bytes.
struct Plane {
  std::uint8_t* data;
  std::int64_t rows, columns;
  std::int64_t row_stride, column_stride;

  [[nodiscard]] std::uint8_t* at(std::int64_t row, std::int64_t column) const {
    return data + row * row_stride + column * column_stride;
  }
  [[nodiscard]] Plane transposed() const { return {data, columns, rows, column_stride, row_stride}; }
};

/// Between planes of one shape, whose elements have `bytes` each.
void copy_plane(const Plane& from, const Plane& to, int bytes);

}  // namespace libsteel::api::host
