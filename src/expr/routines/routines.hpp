#pragma once

#include <steel/ir/code.hpp>
#include <steel/kernels/packing.hpp>

#include <cstdint>
#include <span>

/// The loops in which `evaluate` spends its time. Their elements are floats, or int32 for all that is not real.
namespace libsteel::api::expr::detail {

using Index = std::int64_t;

inline constexpr int tile_size = 8 * 64;

/// A matrix whose rows start `stride` elements apart.
template <class T>
struct Rows {
  T* data;
  Index rows, columns;
  Index stride = columns;
};

/// Where the elements of a matrix lie, counted in elements.
struct Steps {
  Index row, column;
};

/// An operation on rows without gaps. An operand of one row, or of one column, is repeated to fit `to`.
struct RowWork {
  ir::Op op;
  bool on_reals;  ///< its first operand is real
  Rows<const void> operands[3];
  Rows<void> to;  ///< overlaps no operand
};

struct Routines {
  /// Element-wise operations, and those that reduce a row to one column.
  void (*perform)(const RowWork& work);
  /// From elements of `type`, and to them.
  void (*load)(ir::Scalar type, const void* from, Steps steps, const Rows<void>& to);
  void (*store)(ir::Scalar type, const Rows<const void>& from, void* to, Steps steps);

  void (*multiply)(const Rows<const float>& a, const Rows<const float>& b, const Rows<float>& to);
  void (*multiply_transposed)(const Rows<const float>& a, const Rows<const float>& b, const Rows<float>& to);
  void (*multiply_integers)(const Rows<const int>& a, const Rows<const int>& b, const Rows<int>& to);
  /// Adds each `a[i] * b[i]` to `sums[i]`.
  void (*add_products)(const float* a, const float* b, float* sums, Index count);
  /// The softmax of `scale * scores + mask`, in place; zeros if all are hidden. `mask` may be null.
  void (*soften)(float* scores, Index count, float scale, const float* mask);

  /// The numbers of a unit's `tile`: 8 rows by 64 columns, column-major.
  void (*decode_tile)(steel_kernels::Format format, const std::uint8_t* unit, int tile, float* to);
};

/// routines.cpp is built once for each of these. Only x86-64 has more than the first.
extern const Routines routines_base, routines_v3, routines_v4;

/// Those that this processor can run, the fastest first.
std::span<const Routines* const> usable_routines();

/// The fastest, unless a test has chosen others.
inline const Routines*& routines() {
  static const Routines* chosen = usable_routines().front();
  return chosen;
}

}  // namespace libsteel::api::expr::detail
