#pragma once

#include <ggml.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

/// The back end for ggml. docs/llama-cpp.md says how its parts go together.
namespace libsteel::ggml {

/// The tensor that owns the memory of a view.
inline const ggml_tensor* root_of(const ggml_tensor* tensor) {
  return tensor->view_src != nullptr ? tensor->view_src : tensor;
}

/// The elements that a tensor of plain numbers names. As in ggml, the first axis is the innermost.
struct Operand {
  const ggml_tensor* root;
  std::int64_t offset;  ///< it and the strides count elements
  std::array<std::int64_t, GGML_MAX_DIMS> extents{}, strides{};

  explicit Operand(const ggml_tensor* tensor);

  [[nodiscard]] std::int64_t count() const { return extents[0] * extents[1] * extents[2] * extents[3]; }
  [[nodiscard]] Operand swapped(int axis, int other) const;
  /// So many indices of an axis.
  [[nodiscard]] Operand part(int axis, std::int64_t first, std::int64_t count) const;

  /// Runs of adjacent elements, whose starts lie `stride` apart.
  struct Runs {
    std::int64_t count = 1, length = 1, stride = 0;
  };
  /// The longest that make up its elements, in their order, if any do.
  [[nodiscard]] std::optional<Runs> runs() const;

  /// Where its rows start, in their order.
  [[nodiscard]] std::vector<std::int64_t> row_offsets() const;

  friend auto operator<=>(const Operand&, const Operand&) = default;
};

// These take the bytes of the operand's root.

/// Copies its elements, in their order, from F32, F16 or BF16.
void gather(const Operand& operand, const std::byte* bytes, float* to);
/// The way back.
void scatter(const float* from, const Operand& operand, std::byte* bytes);
/// From I32 or I64.
std::vector<std::int64_t> gather_integers(const Operand& operand, const std::byte* bytes);

}  // namespace libsteel::ggml
