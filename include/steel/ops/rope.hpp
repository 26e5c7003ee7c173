#pragma once

#include <steel/ops/elementwise.hpp>

#include <cmath>
#include <cstdint>
#include <string_view>

namespace libsteel::api::ops {

/// Which angles a rotary position embedding turns by.
struct Angles {
  std::int64_t head = 0;   ///< the columns of one head; 0 for a whole row
  std::int64_t first = 0;  ///< the position of row 0
  double base = 10000;
};

/// `rope(x, rotations, y)` turns each pair of neighbours in a row by the cosine and sine at its place in `rotations`.
template <kernels::Bfloat16 T>
struct BasicRope : detail::Flat<BasicRope<T>, kernels::rope<T, detail::flat_tile>, Load::light> {
  static constexpr std::string_view name = "rope";

  using detail::Flat<BasicRope, kernels::rope<T, detail::flat_tile>, Load::light>::Flat;

  /// A table in the device's memory: pair i of each head of row r turns by (first + r) base^(-2 i / head).
  [[nodiscard]] Tensor<T> rotations(std::int64_t rows, std::int64_t columns, const Angles& angles = {}) const {
    Tensor<T> table = this->device().template tensor<T>({rows, columns});
    if (table.size() == 0) return table;
    const std::int64_t head = angles.head == 0 ? columns : angles.head;
    if (head < 0 || head % 2 != 0 || columns % head != 0)
      base::throw_error(name, " needs heads of an even size that divides the ", columns, " columns, not ", head);
    if (!(angles.base > 0)) base::throw_error(name, " needs a positive base");
    for (std::int64_t at = 0; at < rows * columns; at += 2) {
      const std::int64_t position = angles.first + at / columns, column = at % columns;
      if (column >= head) {
        table[at] = table[at - head];
        table[at + 1] = table[at + 1 - head];
        continue;
      }
      const double angle = static_cast<double>(position) * std::pow(angles.base, -static_cast<double>(column) / head);
      table[at] = T(static_cast<float>(std::cos(angle)));
      table[at + 1] = T(static_cast<float>(std::sin(angle)));
    }
    return table;
  }

  /// Pairs lie along rows, so it never works by columns, and refuses rows of odd length.
  static bool by_columns(const detail::Matrix& y) {
    const std::int64_t length = y.columns() == 1 ? y.rows() : y.columns();
    if (length % 2 != 0) base::throw_error(name, " turns pairs, so it cannot take rows of ", length, " elements");
    return false;
  }
};

using Rope = BasicRope<bfloat16>;

}  // namespace libsteel::api::ops
