#include "ggml/attention.hpp"

#include <ggml-impl.h>

#include <bit>

namespace libsteel::ggml {
namespace {

/// What an integer argument stands for, within its mask or its run of rows.
enum Role : std::uint8_t { position, row_count, first_key, key_count, roles };

/// Whether keys, with an axis for their heads before that for their rows, are whole rows of a tensor that the device
/// can read where it lies.
bool lie_in_cache(const Operand& keys) {
  const std::int64_t width = keys.extents[0] * keys.extents[1];
  const auto runs = keys.runs();
  return keys.root->type != GGML_TYPE_F32 && SharedBuffer::of(keys.root) != nullptr && keys.root->op == GGML_OP_NONE &&
         keys.root->buffer->usage != GGML_BACKEND_BUFFER_USAGE_COMPUTE && ggml_is_contiguous(keys.root) && runs &&
         runs->count == 1 && width % 2 == 0 && keys.offset % width == 0 && ggml_nelements(keys.root) % width == 0;
}

/// For each row of the node's source, the row of its root that it goes to.
std::vector<std::int64_t> destinations(const ggml_tensor* node, std::span<const std::int64_t> indices) {
  const ggml_tensor *source = node->src[0], *index = node->src[1];
  const Operand to{node};
  std::vector<std::int64_t> all;
  for (std::int64_t k = 0; k < source->ne[3]; ++k) {
    for (std::int64_t j = 0; j < source->ne[2]; ++j) {
      const auto own =
          indices.subspan((k % index->ne[2] * index->ne[1] + j % index->ne[1]) * index->ne[0], index->ne[0]);
      for (const std::int64_t row : own) {
        if (row < 0 || row >= node->ne[1])
          throw api::Error("row " + std::to_string(row) + " of '" + to.root->name + "' is set, but it has no such row");
        all.push_back((to.offset + row * to.strides[1] + j * to.strides[2] + k * to.strides[3]) / node->ne[0]);
      }
    }
  }
  return all;
}

}  // namespace

void Attention::set_rows(const ggml_tensor* node) {
  const std::int64_t columns = node->ne[0];
  const Value source = call_.read(Operand{node->src[0]}, columns);
  const std::vector<std::int64_t> rows = destinations(node, call_.integers_of(Operand{node->src[1]}));
  Call::Cached& cached = call_.cached(root_of(node), columns);
  for (std::int64_t first = 0, end = 1, run = 0; first < std::ssize(rows); first = end++, ++run) {
    while (end < std::ssize(rows) && rows[end] == rows[end - 1] + 1) ++end;
    const auto integer = [&](Role role, std::int64_t number) {
      return call_.integer(node->src[1], static_cast<int>(run) * roles + role, number);
    };
    const std::int64_t count = end - first;
    const Integer start = integer(position, rows[first]);
    const Reals part = count == source.rows        ? source.all
                       : count == std::ssize(rows) ? expr::slice_rows(source.all, 0, integer(row_count, count))
                                                   : expr::slice_rows(source.all, first, count);
    const Reals all = cached.cache.write(part, start);
    cached.written.reset();
    if (cached.writes == 0 && count == source.rows) cached.written.emplace(all, start + count, rows[first] + count);
    call_.note_write(root_of(node), rows[first] * columns, count * columns);
  }
}

const Attention::Sight& Attention::sight_of(const Operand& mask, std::int64_t rows, std::int64_t spare) {
  const std::tuple key{mask, rows, spare};
  if (sights_.contains(key)) return sights_.at(key);
  const std::int64_t keys = mask.extents[0], padding = rows - mask.extents[1];
  const std::vector<float> biases = call_.reals_of(mask);
  const std::optional<Band> band = band_of(biases, keys);
  if (band && (!band->causal || padding <= spare)) return sights_.emplace(key, Sight{*band}).first->second;
  // The columns are padded too, so that a growing cache takes few designs.
  const auto columns = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(keys)));
  return sights_.emplace(key, Sight{{0, keys}, call_.matrix(biases, keys, rows, columns).all}).first->second;
}

Attention::Keys Attention::keys_of(const Operand& all, const ggml_tensor* origin, const Band& band,
                                   std::int64_t padding, const std::optional<Integer>& count) {
  const std::int64_t width = all.extents[0] * all.extents[1], wanted = band.end - band.first + padding;
  // Sequences of one length share its argument, as the cores have room for few.
  const auto integer = [&](Role role, std::int64_t number) { return call_.integer(origin, role, number); };
  if (!lie_in_cache(all)) {
    const Integer own = count ? *count : integer(key_count, wanted);
    return {expr::slice_rows(call_.read(all, width).all, band.first, own), own};
  }
  const Call::Cached& cached = call_.cached(all.root, width);
  const std::int64_t first = all.offset / width + band.first;
  // With what the write gives, the compiler knows which rows are old, and lets those flow early.
  if (!count && first == 0 && cached.written && std::get<std::int64_t>(*cached.written) == wanted)
    return {std::get<Reals>(*cached.written), std::get<Integer>(*cached.written)};
  const Integer own = count ? *count : integer(key_count, wanted);
  if (first == 0) return {cached.cache.read(own), own};
  const Integer start = integer(first_key, first);
  return {expr::slice_rows(Reals{cached.cache.read(start + own)}, start, own), own};
}

Reals Attention::attend_sequence(const ggml_tensor* node, int sequence, const Value& queries) {
  const ggml_tensor *q = node->src[0], *mask = node->src[3];
  const auto own = [&](const ggml_tensor* all) { return Operand{all}.part(3, sequence % all->ne[3], 1); };
  const Operand k = own(node->src[1]).swapped(1, 2), v = own(node->src[2]).swapped(1, 2);
  const auto is_padded = [](const Operand& keys) {
    return lie_in_cache(keys) && SharedBuffer::is_kv_cache(keys.root) &&
           keys.root->ne[0] == keys.extents[0] * keys.extents[1];
  };
  const Sight sight = mask == nullptr ? Sight{{0, k.extents[2]}}
                                      : sight_of(own(mask).part(1, 0, q->ne[1]), queries.rows,
                                                 is_padded(k) && is_padded(v) ? SharedBuffer::padding_rows : 0);
  // The last causal query sees the last key, so queries that are padding need keys that are too.
  const std::int64_t padding = sight.band.causal ? queries.rows - q->ne[1] : 0;
  const ggml_tensor* const origin = mask != nullptr ? mask : node;
  const Keys keys = keys_of(k, origin, sight.band, padding, {});
  const Reals values = keys_of(v, origin, sight.band, padding, keys.count).rows;
  const expr::AttentionOptions options{.heads = static_cast<int>(q->ne[2]),
                                       .kv_heads = static_cast<int>(k.extents[1]),
                                       .causal = sight.band.causal,
                                       .scale = ggml_get_op_params_f32(node, 0),
                                       .window = sight.band.window,
                                       .softcap = std::abs(ggml_get_op_params_f32(node, 2))};
  return sight.bias ? expr::attention(queries.all, keys.rows, values, *sight.bias, options)
                    : expr::attention(queries.all, keys.rows, values, options);
}

Value Attention::attend(const ggml_tensor* node) {
  const ggml_tensor* const q = node->src[0];
  const Value all = call_.read(Operand{q}.swapped(1, 2), q->ne[0] * q->ne[2]);
  if (q->ne[3] == 1) return {attend_sequence(node, 0, all), all.rows, all.columns};
  const std::int64_t tokens = q->ne[1], padding = all.rows - tokens * q->ne[3];
  const auto of_sequence = [&](int sequence) {
    return attend_sequence(node, sequence, {expr::slice_rows(all.all, sequence * tokens, tokens), tokens, all.columns});
  };
  Reals joined = of_sequence(0);
  for (int sequence = 1; sequence < q->ne[3]; ++sequence) joined = expr::join_rows(joined, of_sequence(sequence));
  if (padding > 0) joined = expr::join_rows(joined, expr::cast<api::bfloat16>(expr::slice_rows(all.all, 0, padding)));
  return {joined, all.rows, all.columns};
}

}  // namespace libsteel::ggml
