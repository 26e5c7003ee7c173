#pragma once

#include <steel/base/text.hpp>

#include <cstdint>

namespace libsteel::api {

enum class Generation : std::uint8_t { npu1 = 1, npu2 = 2 };

/// A tile's position in its partition. Row 0 holds the shims, row 1 the memory tiles, rows 2 to 5 the cores.
struct Coord {
  int col = 0;
  int row = 0;

  friend constexpr bool operator==(Coord, Coord) = default;
  friend constexpr base::Text& operator<<(base::Text& out, Coord at) {
    return out << "(" << at.col << "," << at.row << ")";
  }
};

/// What a design is compiled for: a generation of NPU and the width of the partition.
struct Target {
  Generation generation = Generation::npu2;
  int columns = 0;

  static constexpr int rows = 6;
  static constexpr int core_rows = 4;
  static constexpr int max_columns = 8;

  /// The same NPU, in a partition of `width` columns.
  [[nodiscard]] constexpr Target narrowed(int width) const { return {generation, width}; }
  [[nodiscard]] constexpr int full_width() const { return generation == Generation::npu1 ? 4 : 8; }
  [[nodiscard]] constexpr bool valid() const {
    return (generation == Generation::npu1 || generation == Generation::npu2) && columns >= 1 &&
           columns <= full_width();
  }
  [[nodiscard]] constexpr int cores() const { return columns * core_rows; }
  [[nodiscard]] constexpr bool contains(Coord at) const {
    return at.col >= 0 && at.col < columns && at.row >= 0 && at.row < rows;
  }

  friend constexpr bool operator==(Target, Target) = default;
  friend constexpr base::Text& operator<<(base::Text& out, Target target) {
    out << "npu" << static_cast<int>(target.generation);
    return target.columns == target.full_width() ? out : out << "_" << target.columns << "col";
  }
};

inline constexpr Target npu1{Generation::npu1, 4};  ///< Phoenix, Hawk Point
inline constexpr Target npu2{Generation::npu2, 8};  ///< Strix, Strix Halo, Krackan

}  // namespace libsteel::api
