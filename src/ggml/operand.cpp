#include "ggml/operand.hpp"

#include <cstring>
#include <utility>

namespace libsteel::ggml {
namespace {

/// Calls `visit(place, index, count)` for adjacent elements, with the byte of the first in the root and its index.
void for_each_run(const Operand& operand, const auto& visit) {
  const auto size = static_cast<std::int64_t>(ggml_type_size(operand.root->type));
  const std::int64_t length = operand.strides[0] == 1 ? operand.extents[0] : 1;
  std::int64_t index = 0;
  for (const std::int64_t row : operand.row_offsets())
    for (std::int64_t column = 0; column < operand.extents[0]; column += length, index += length)
      visit((row + column * operand.strides[0]) * size, index, length);
}

}  // namespace

Operand::Operand(const ggml_tensor* tensor)
    : root(root_of(tensor)), offset(static_cast<std::int64_t>(tensor->view_offs / ggml_type_size(tensor->type))) {
  for (int axis = 0; axis < GGML_MAX_DIMS; ++axis) {
    extents[axis] = tensor->ne[axis];
    strides[axis] = static_cast<std::int64_t>(tensor->nb[axis] / ggml_type_size(tensor->type));
  }
}

Operand Operand::swapped(int axis, int other) const {
  Operand result = *this;
  std::swap(result.extents[axis], result.extents[other]);
  std::swap(result.strides[axis], result.strides[other]);
  return result;
}

Operand Operand::part(int axis, std::int64_t first, std::int64_t count) const {
  Operand result = *this;
  result.offset += first * strides[axis];
  result.extents[axis] = count;
  return result;
}

std::optional<Operand::Runs> Operand::runs() const {
  Runs all;
  for (int axis = 0; axis < GGML_MAX_DIMS; ++axis) {
    if (extents[axis] == 1) continue;
    if (all.count == 1 && strides[axis] == all.length) {
      all.length *= extents[axis];
      continue;
    }
    if (all.count == 1) all.stride = strides[axis];
    if (strides[axis] != all.count * all.stride) return {};
    all.count *= extents[axis];
  }
  return all;
}

std::vector<std::int64_t> Operand::row_offsets() const {
  std::vector<std::int64_t> all;
  for (std::int64_t k = 0; k < extents[3]; ++k)
    for (std::int64_t j = 0; j < extents[2]; ++j)
      for (std::int64_t i = 0; i < extents[1]; ++i)
        all.push_back(offset + i * strides[1] + j * strides[2] + k * strides[3]);
  return all;
}

void gather(const Operand& operand, const std::byte* bytes, float* to) {
  const ggml_to_float_t widen = ggml_get_type_traits(operand.root->type)->to_float;
  for_each_run(operand, [&](std::int64_t place, std::int64_t index, std::int64_t count) {
    if (operand.root->type == GGML_TYPE_F32)
      std::memcpy(to + index, bytes + place, count * sizeof(float));
    else
      widen(bytes + place, to + index, count);
  });
}

void scatter(const float* from, const Operand& operand, std::byte* bytes) {
  const ggml_from_float_t narrow = ggml_get_type_traits(operand.root->type)->from_float_ref;
  for_each_run(operand, [&](std::int64_t place, std::int64_t index, std::int64_t count) {
    if (operand.root->type == GGML_TYPE_F32)
      std::memcpy(bytes + place, from + index, count * sizeof(float));
    else
      narrow(from + index, bytes + place, count);
  });
}

std::vector<std::int64_t> gather_integers(const Operand& operand, const std::byte* bytes) {
  std::vector<std::int64_t> all;
  for_each_run(operand, [&](std::int64_t place, std::int64_t /*index*/, std::int64_t count) {
    const auto append = [&](const auto* first) { all.insert(all.end(), first, first + count); };
    if (operand.root->type == GGML_TYPE_I32)
      append(reinterpret_cast<const std::int32_t*>(bytes + place));
    else
      append(reinterpret_cast<const std::int64_t*>(bytes + place));
  });
  return all;
}

}  // namespace libsteel::ggml
