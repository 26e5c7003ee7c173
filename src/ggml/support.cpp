#include "ggml/support.hpp"

#include "ggml/operand.hpp"
#include "ggml/weights_buffer.hpp"

#include <steel/expr/infer.hpp>

#include <ggml-impl.h>

#include <algorithm>
#include <span>

namespace libsteel::ggml {
namespace {

/// Far inside what one tensor of a device may hold, as floats.
constexpr std::int64_t most_elements = std::int64_t{1} << 29;

bool is_half(const ggml_tensor* tensor) { return tensor->type == GGML_TYPE_F16 || tensor->type == GGML_TYPE_BF16; }
bool is_float(const ggml_tensor* tensor) { return tensor->type == GGML_TYPE_F32; }
bool is_real(const ggml_tensor* tensor) { return is_float(tensor) || is_half(tensor); }

/// Whether it has no more than so many sources and words of parameters. ggml adds variants of an operation there.
bool is_plain(const ggml_tensor* node, int sources, int words) {
  return std::ranges::none_of(std::span(node->src).subspan(sources), std::identity{}) &&
         std::ranges::none_of(std::span(node->op_params).subspan(words), std::identity{});
}

bool takes_floats(const ggml_tensor* node, int sources, int words) {
  const auto is_float_or_none = [](const ggml_tensor* source) { return source == nullptr || is_float(source); };
  return is_plain(node, sources, words) && is_float(node) && std::ranges::all_of(node->src, is_float_or_none);
}

/// Its first source becomes `Weights`, so that must not be something that changes with each call.
bool is_linear(const ggml_tensor* node) {
  constexpr std::size_t largest_weights = std::size_t{3} << 30;
  const ggml_tensor* const matrix = node->src[0];
  return is_plain(node, 2, 1) && is_float(node) && is_float(node->src[1]) && WeightsBuffer::can_repack(matrix) &&
         (matrix->flags & GGML_TENSOR_FLAG_INPUT) == 0 && ggml_nbytes(matrix) <= largest_weights;
}

bool is_rotation(const ggml_tensor* node) {
  constexpr int widest_head = 512;
  const int turned = ggml_get_op_params_i32(node, 1), mode = ggml_get_op_params_i32(node, 2);
  const bool scales = ggml_get_op_params_f32(node, 7) != 0 || ggml_get_op_params_f32(node, 8) != 1;
  return is_plain(node, 3, 11) && ggml_get_op_params_i32(node, 3) == 0 && is_float(node) && is_float(node->src[0]) &&
         (mode == GGML_ROPE_TYPE_NORMAL || mode == GGML_ROPE_TYPE_NEOX) && node->ne[0] <= widest_head &&
         (turned == node->ne[0] || turned == 0 || !scales);
}

bool is_attention(const ggml_tensor* node) {
  const ggml_tensor *q = node->src[0], *k = node->src[1], *v = node->src[2], *mask = node->src[3];
  const bool has_slopes = ggml_get_op_params_f32(node, 1) != 0;
  return is_plain(node, 4, 4) && !has_slopes && ggml_get_op_params_f32(node, 0) != 0 && is_float(q) && is_real(k) &&
         is_real(v) && ggml_are_same_shape(k, v) && k->ne[3] == q->ne[3] &&
         q->ne[0] <= api::expr::Inference::largest_head && (mask == nullptr || (is_real(mask) && mask->ne[2] == 1));
}

/// Into a `Cache`, whose rows are whole words.
bool sets_cached_rows(const ggml_tensor* node) {
  const Operand rows{node};
  const auto is_whole_rows = [&](std::int64_t elements) { return elements % node->ne[0] == 0; };
  return is_plain(node, 3, 0) && is_half(node) && is_float(node->src[0]) && node->ne[0] % 2 == 0 &&
         ggml_is_contiguous(rows.root) && is_whole_rows(ggml_nelements(rows.root)) && is_whole_rows(rows.offset) &&
         std::ranges::all_of(std::span(rows.strides).subspan(1), is_whole_rows);
}

/// Picking costs a product with the whole table, so a model's embeddings are better left to the CPU.
bool picks_rows(const ggml_tensor* node) {
  constexpr std::int64_t longest_table = 8192;
  const ggml_tensor* const table = node->src[0];
  return is_plain(node, 2, 0) && is_float(node) && is_float(table) && ggml_nrows(table) == table->ne[1] &&
         table->ne[1] <= longest_table && ggml_nrows(node->src[1]) == 1 && !lies_in_weights(table);
}

bool has_operation(const ggml_tensor* node) {
  const auto is_among = [](auto given, std::initializer_list<decltype(given)> all) {
    return std::ranges::count(all, given) > 0;
  };
  switch (node->op) {
    case GGML_OP_ADD:
    case GGML_OP_SUB:
    case GGML_OP_MUL:
    case GGML_OP_DIV:
      return takes_floats(node, 2, 0) && broadcast_columns(node->src[0], node->src[1]);
    case GGML_OP_SCALE:
    case GGML_OP_CLAMP:
      return takes_floats(node, 1, 2);
    case GGML_OP_NORM:
    case GGML_OP_RMS_NORM:
    case GGML_OP_SOFT_MAX:
      return takes_floats(node, 1, 1);
    case GGML_OP_UNARY:
      return takes_floats(node, 1, 1) &&
             is_among(ggml_get_unary_op(node), {GGML_UNARY_OP_RELU, GGML_UNARY_OP_SILU, GGML_UNARY_OP_GELU,
                                                GGML_UNARY_OP_TANH, GGML_UNARY_OP_SIGMOID});
    case GGML_OP_GLU:
      return takes_floats(node, 2, 2) &&
             is_among(ggml_get_glu_op(node), {GGML_GLU_OP_REGLU, GGML_GLU_OP_SWIGLU, GGML_GLU_OP_GEGLU});
    case GGML_OP_CONT:
      return takes_floats(node, 1, 0) && node->src[0]->nb[0] == sizeof(float);
    case GGML_OP_CPY:  // as `ggml_cast` makes it, of a mask or of keys
      return node->src[1] == node && is_half(node) && is_float(node->src[0]);
    case GGML_OP_MUL_MAT:
      return is_linear(node);
    case GGML_OP_ROPE:
      return is_rotation(node);
    case GGML_OP_FLASH_ATTN_EXT:
      return is_attention(node);
    case GGML_OP_SET_ROWS:
      return sets_cached_rows(node);
    case GGML_OP_GET_ROWS:
      return picks_rows(node);
    default:
      return false;
  }
}

}  // namespace

bool is_idle(const ggml_tensor* node) {
  return node->op == GGML_OP_NONE || node->op == GGML_OP_VIEW || node->op == GGML_OP_RESHAPE ||
         node->op == GGML_OP_PERMUTE || node->op == GGML_OP_TRANSPOSE;
}

bool is_supported(const ggml_tensor* node) {
  if (is_idle(node)) return true;
  for (const ggml_tensor* const source : node->src) {
    if (source == nullptr || source == node->view_src || (node->op == GGML_OP_MUL_MAT && source == node->src[0]))
      continue;
    if (ggml_nelements(source) > most_elements) return false;
    if (ggml_is_empty(source) && !ggml_is_empty(node) && node->op != GGML_OP_SET_ROWS) return false;
  }
  return ggml_nelements(node) <= (node->op == GGML_OP_SET_ROWS ? 2 : 1) * most_elements && has_operation(node) &&
         (node->view_src == nullptr || WeightsBuffer::of(node) == nullptr);
}

std::optional<std::int64_t> broadcast_columns(const ggml_tensor* first, const ggml_tensor* second) {
  if (ggml_are_same_shape(first, second) || ggml_nelements(second) == 1) return 0;
  if (second->ne[0] == 1 && ggml_nrows(second) == ggml_nrows(first)) return first->ne[0];
  std::int64_t row = 1;
  for (int axis = 0; axis < GGML_MAX_DIMS && first->ne[axis] == second->ne[axis]; ++axis) row *= first->ne[axis];
  return row == ggml_nelements(second) ? std::optional{row} : std::nullopt;
}

}  // namespace libsteel::ggml
