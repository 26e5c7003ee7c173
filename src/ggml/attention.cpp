#include "ggml/attention.hpp"

#include <ggml-impl.h>

#include <algorithm>
#include <bit>

namespace libsteel::ggml {
namespace {

/// What an integer argument stands for, within its mask or its run of rows.
enum Role : std::uint8_t { position, first_row, row_count, key_count, roles };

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

/// Adjacent rows of a source that go to adjacent rows of a cache.
struct Run {
  std::int64_t from, to, count;
};

std::vector<Run> runs_of(const std::vector<std::int64_t>& destinations) {
  std::vector<Run> all;
  for (std::int64_t from = 0; const std::int64_t to : destinations) {
    if (all.empty() || all.back().to + all.back().count != to) all.push_back({from, to, 0});
    ++all.back().count;
    ++from;
  }
  return all;
}

}  // namespace

void Attention::set_rows(const ggml_tensor* node) {
  const std::int64_t columns = node->ne[0];
  const Value source = call_.read(Operand{node->src[0]}, columns);
  const std::vector<Run> runs = runs_of(destinations(node, call_.integers_of(Operand{node->src[1]})));
  // The lengths of a few runs are arguments too, unless they follow from the shapes. The cores have room for few.
  constexpr std::size_t few = 4;
  const auto is_share = [&](const Run& run) { return run.count == runs[0].count; };
  const bool are_fixed =
      runs.size() == 1 ? runs[0].count == source.rows : runs.size() > few || std::ranges::all_of(runs, is_share);

  Call::Cached& cached = call_.cached(root_of(node), columns);
  for (int index = 0; const auto [from, to, count] : runs) {
    const auto integer = [&, own = index++](Role role, std::int64_t number) {
      return call_.integer(node->src[1], own * roles + role, number);
    };
    const Integer start = integer(position, to);
    const Reals part = are_fixed   ? expr::slice_rows(source.all, from, count)
                       : from == 0 ? expr::slice_rows(source.all, 0, integer(row_count, count))
                                   : expr::slice_rows(source.all, integer(first_row, from), integer(row_count, count));
    const Reals all = cached.cache.write(part, start);
    cached.written.reset();
    if (cached.writes == 0 && count == source.rows) cached.written.emplace(all, start + count, to + count);
    call_.note_write(root_of(node), to * columns, count * columns);
  }
}

const std::vector<Attention::Sight>& Attention::sights_of(const Operand& mask, std::int64_t rows, std::int64_t spare) {
  const auto [known, is_new] = sights_.try_emplace({mask, rows, spare});
  std::vector<Sight>& all = known->second;
  if (!is_new) return all;
  const std::int64_t keys = mask.extents[0], size = keys * mask.extents[1], sequences = mask.extents[3];
  const std::vector<float> biases = call_.reals_of(mask);
  std::optional<Reals> stacked;  // one argument serves all sequences
  for (std::int64_t sequence = 0; sequence < sequences; ++sequence) {
    const std::optional<Band> band = band_of(std::span{biases}.subspan(sequence * size, size), keys);
    if (band && (!band->causal || rows - mask.extents[1] <= spare)) {
      all.push_back({*band});
      continue;
    }
    // The columns are padded too, so that a growing cache takes few designs.
    const auto columns = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(keys)));
    if (!stacked) stacked = call_.matrix(biases, keys, sequences * rows, columns).all;
    all.push_back({{0, keys}, expr::slice_rows(*stacked, sequence * rows, rows)});
  }
  return all;
}

Attention::Keys Attention::keys_of(const Operand& all, int sequence, const ggml_tensor* origin, const Band& band,
                                   const std::optional<Integer>& given_count) {
  const Operand own = all.part(3, sequence, 1);
  const std::int64_t width = all.extents[0] * all.extents[1], wanted = band.end - band.first;
  // Sequences of one length share its argument, as the cores have room for few.
  const auto count = [&] { return given_count ? *given_count : call_.integer(origin, key_count, wanted); };
  if (!lie_in_cache(own))
    return {expr::slice_rows(call_.read(all, width).all, sequence * all.extents[2] + band.first, count()), count()};
  const Call::Cached& cached = call_.cached(all.root, width);
  const std::int64_t first = own.offset / width + band.first;
  // With what the write gives, the compiler knows which rows are old, and lets those flow early.
  if (!given_count && first == 0 && cached.written && std::get<std::int64_t>(*cached.written) == wanted)
    return {std::get<Reals>(*cached.written), std::get<Integer>(*cached.written)};
  if (first == 0) return {cached.cache.read(count()), count()};
  const Integer start = call_.integer(origin, first_row, first);
  return {expr::slice_rows(Reals{cached.cache.read(start + count())}, start, count()), count()};
}

Reals Attention::attend_sequence(const ggml_tensor* node, int sequence, const Value& queries) {
  const ggml_tensor *q = node->src[0], *mask = node->src[3];
  const Operand k = Operand{node->src[1]}.swapped(1, 2), v = Operand{node->src[2]}.swapped(1, 2);
  const auto is_padded = [](const Operand& keys) {
    return lie_in_cache(keys.part(3, 0, 1)) && SharedBuffer::is_kv_cache(keys.root) &&
           keys.root->ne[0] == keys.extents[0] * keys.extents[1];
  };
  const std::int64_t spare = is_padded(k) && is_padded(v) ? SharedBuffer::padding_rows : 0;
  Sight sight = mask == nullptr
                    ? Sight{{0, k.extents[2]}}
                    : sights_of(Operand{mask}.part(1, 0, q->ne[1]), queries.rows, spare)[sequence % mask->ne[3]];
  // The last causal query sees the last key, so queries that are padding need keys that are too.
  if (sight.band.causal) sight.band.end += queries.rows - q->ne[1];
  const ggml_tensor* const origin = mask != nullptr ? mask : node;
  const Keys keys = keys_of(k, sequence, origin, sight.band, {});
  const Reals values = keys_of(v, sequence, origin, sight.band, keys.count).rows;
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
