#include "ggml/translator.hpp"

#include "ggml/support.hpp"
#include "ggml/weights_buffer.hpp"

#include <steel/expr/registry.hpp>

#include <ggml-impl.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace libsteel::ggml {
namespace {

float parameter(const ggml_tensor* node, int index) { return ggml_get_op_params_f32(node, index); }

bool count_up(std::span<const std::int64_t> numbers) {
  return std::ranges::adjacent_find(numbers, [](std::int64_t a, std::int64_t b) { return b != a + 1; }) ==
         numbers.end();
}

Reals activated(ggml_unary_op function, const Reals& x) {
  if (function == GGML_UNARY_OP_RELU) return expr::relu(x);
  if (function == GGML_UNARY_OP_SILU) return expr::silu(x);
  if (function == GGML_UNARY_OP_GELU) return expr::gelu(x);
  return function == GGML_UNARY_OP_TANH ? tanh(x) : expr::sigmoid(x);
}

/// YaRN leaves the quick pairs as they are, slows the slow ones by the whole scale, and has a ramp between them. This
/// gives what each pair's angle is divided by, beyond that scale.
std::vector<float> yarn_factors(const ggml_tensor* node) {
  const int turned = ggml_get_op_params_i32(node, 1);
  const float scale = parameter(node, 6), extent = parameter(node, 7);
  // The pair that makes so many turns over the context that the model was trained on.
  const auto pair_with = [&](float turns) {
    const auto context = static_cast<float>(ggml_get_op_params_i32(node, 4));
    return static_cast<float>(turned) / 2 * std::log(context / turns / (2 * std::numbers::pi_v<float>)) /
           std::log(parameter(node, 5));
  };
  const float ramp[] = {std::max(0.0F, std::floor(pair_with(parameter(node, 9)))),
                        std::min(static_cast<float>(turned - 1), std::ceil(pair_with(parameter(node, 10))))};
  std::vector<float> all(turned / 2);
  for (int pair = 0; pair < turned / 2; ++pair) {
    const float slowed =
        std::clamp((static_cast<float>(pair) - ramp[0]) / std::max(ramp[1] - ramp[0], 0.001F), 0.0F, 1.0F);
    all[pair] = extent == 0 ? 1 : scale / std::lerp(scale, 1.0F, extent * (1 - slowed));
  }
  return all;
}

}  // namespace

void Translator::record(const ggml_tensor* node) {
  if (node->op == GGML_OP_SET_ROWS) return attention_.set_rows(node);
  if (node->op == GGML_OP_CPY) return call_.define_as_cast(node);
  const Value value = value_of(node);
  node->view_src == nullptr ? call_.define(node, value) : call_.give(value, node);
}

Value Translator::value_of(const ggml_tensor* node) {
  switch (node->op) {
    case GGML_OP_ADD:
    case GGML_OP_SUB:
    case GGML_OP_MUL:
    case GGML_OP_DIV:
      return arithmetic(node);
    case GGML_OP_NORM:
    case GGML_OP_RMS_NORM:
    case GGML_OP_SOFT_MAX:
      return along_rows(node);
    case GGML_OP_GLU:
      return gated(node);
    case GGML_OP_MUL_MAT:
      return linear(node);
    case GGML_OP_ROPE:
      return rotated(node);
    case GGML_OP_GET_ROWS:
      return picked(node);
    case GGML_OP_FLASH_ATTN_EXT:
      return attention_.attend(node);
    default:
      break;
  }
  Value x = call_.read(Operand{node->src[0]});
  if (node->op == GGML_OP_UNARY) x.all = activated(ggml_get_unary_op(node), x.all);
  if (node->op == GGML_OP_CLAMP) x.all = max(min(x.all, parameter(node, 1)), parameter(node, 0));
  if (node->op == GGML_OP_SCALE) x.all = x.all * parameter(node, 0);
  if (node->op == GGML_OP_SCALE && parameter(node, 1) != 0) x.all = x.all + parameter(node, 1);
  return x;
}

Value Translator::arithmetic(const ggml_tensor* node) {
  const ggml_tensor *first = node->src[0], *second = node->src[1];
  const bool are_alike = ggml_are_same_shape(first, second);
  // An operand that lies in memory takes the form of one that does not.
  const bool follows = are_alike && !call_.defines(root_of(first)) && call_.defines(root_of(second));
  const Value model = call_.read(Operand{follows ? second : first}, *broadcast_columns(first, second));
  const Reals a = call_.read(Operand{first}, model.columns, model.rows).all;
  const std::int64_t count = ggml_nelements(second);
  const bool is_row =
      count == 1 || (second->ne[0] == first->ne[0] && count == model.columns && (!are_alike || model.rows == 1));
  const Reals b =
      is_row ? call_.read_row(second, a) : call_.read(Operand{second}, are_alike ? model.columns : 1, model.rows).all;
  return {node->op == GGML_OP_ADD   ? a + b
          : node->op == GGML_OP_SUB ? a - b
          : node->op == GGML_OP_MUL ? a * b
                                    : a / b,
          model.rows, model.columns};
}

Value Translator::along_rows(const ggml_tensor* node) {
  auto [x, rows, columns] = call_.read(Operand{node->src[0]}, node->ne[0]);
  if (node->op == GGML_OP_SOFT_MAX) {
    const Reals scaled = x * parameter(node, 0), powers = exp(scaled - row_max(scaled));
    return {powers / row_sum(powers), rows, columns};
  }
  if (node->op == GGML_OP_NORM) x = x - row_mean(x);
  return {x * rsqrt(row_mean(x * x) + parameter(node, 0)), rows, columns};
}

Value Translator::gated(const ggml_tensor* node) {
  const bool is_split = node->src[1] != nullptr, is_swapped = ggml_get_op_params_i32(node, 1) != 0;
  const std::int64_t columns = node->ne[0];
  const Value first = call_.read(Operand{node->src[0]}, node->src[0]->ne[0]);
  const auto half = [&](bool second) { return expr::slice_columns(first.all, second ? columns : 0, columns); };
  const Reals gate = is_split ? first.all : half(is_swapped);
  const Reals up = is_split ? call_.read(Operand{node->src[1]}, columns, first.rows).all : half(!is_swapped);
  const ggml_glu_op kind = ggml_get_glu_op(node);
  const ggml_unary_op function = kind == GGML_GLU_OP_SWIGLU  ? GGML_UNARY_OP_SILU
                                 : kind == GGML_GLU_OP_GEGLU ? GGML_UNARY_OP_GELU
                                                             : GGML_UNARY_OP_RELU;
  return {activated(function, gate) * up, first.rows, columns};
}

Value Translator::linear(const ggml_tensor* node) {
  const Value x = call_.read(Operand{node->src[1]}, node->src[0]->ne[0]);
  return {expr::linear(x.all, call_.weights_of(node->src[0])), x.rows, node->ne[0]};
}

Value Translator::rotated(const ggml_tensor* node) {
  const ggml_tensor *given = node->src[1], *divisors = node->src[2];
  const Value x = call_.read(Operand{node->src[0]}, node->ne[0] * node->ne[1]);
  if (ggml_get_op_params_i32(node, 1) == 0) return x;  // no column turns
  std::vector<std::int64_t> positions;
  for (std::int64_t sequence = 0; sequence < node->ne[3]; ++sequence)
    std::ranges::copy(call_.integers_of(Operand{given}), std::back_inserter(positions));
  const std::tuple key{Operand{given}, node->ne[3], x.rows};
  if (!columns_.contains(key))
    columns_.emplace(key,
                     count_up(positions) ? call_.integer(given, 0, positions[0]) : call_.column(positions, x.rows));

  std::vector<float> factors = yarn_factors(node);
  if (divisors != nullptr) {
    if (!factors_.contains(divisors)) factors_.emplace(divisors, call_.reals_of(Operand{divisors}));
    std::ranges::transform(factors, factors_.at(divisors), factors.begin(), std::multiplies{});
  }
  const bool has_halves = ggml_get_op_params_i32(node, 2) == GGML_ROPE_TYPE_NEOX;
  const Reals turned = expr::rope(x.all, columns_.at(key),
                                  {.head = static_cast<int>(node->ne[0]),
                                   .base = parameter(node, 5),
                                   .pairing = has_halves ? expr::Pairing::halves : expr::Pairing::adjacent,
                                   .scale = parameter(node, 6),
                                   .factors = factors,
                                   .turned = ggml_get_op_params_i32(node, 1)});
  // YaRN also sharpens the attention, the more so the more it stretches the context.
  const float gain = parameter(node, 8) * (parameter(node, 7) == 0 ? 1 : 1 - std::log(parameter(node, 6)) / 10);
  return {gain == 1 ? turned : turned * gain, x.rows, x.columns};
}

Value Translator::picked(const ggml_tensor* node) {
  const ggml_tensor* const given = node->src[1];
  const Value table = call_.read(Operand{node->src[0]}, node->ne[0]);
  const std::vector<std::int64_t> indices = call_.integers_of(Operand{given});
  for (const std::int64_t row : indices)
    if (row < 0 || row >= node->src[0]->ne[1])
      throw api::Error("row " + std::to_string(row) + " of '" + node->src[0]->name +
                       "' is read, but it has no such row");
  const std::int64_t rows = Value::padded(std::ssize(indices));
  if (count_up(indices) && indices[0] + rows <= table.rows)
    return {rows == table.rows ? table.all : expr::slice_rows(table.all, call_.integer(given, 0, indices[0]), rows),
            rows, table.columns};
  const std::tuple key{Operand{given}, std::int64_t{0}, rows};
  if (!columns_.contains(key)) columns_.emplace(key, call_.column(indices, rows));
  return {expr::pick_rows(table.all, columns_.at(key)), rows, table.columns};
}

}  // namespace libsteel::ggml
