#include "ops/resident.hpp"

#include <steel/compiler/analysis/constant_tables.hpp>
#include <steel/compiler/analysis/simplify.hpp>

#include <algorithm>
#include <vector>

namespace libsteel::arrays {
namespace {

/// Convolutions need up to half of it.
constexpr int table_bytes = 2048;

Pinned pinned_for(Target target, bool bfp16, std::span<const GraphFunction> samples) {
  Pinned pinned{Fabric::choose(target, false, 0)};
  pinned.fabric.bfp16 = bfp16;
  pinned.fabric.table_bytes = table_bytes;
  for (const GraphFunction& sample : samples)
    pinned.primitives = Compilation{sample.module, sample.graph, sample.inputs, pinned}.table.primitives;
  return pinned;
}

}  // namespace

Resident::Resident(Target target, bool bfp16, std::span<const GraphFunction> samples)
    : pinned_(pinned_for(target, bfp16, samples)), idle_({}, {}, {}, pinned_) {
  idle_.table.words.resize(table_bytes / 2);
}

void Resident::record(ir::Builder& builder) {
  const ir::Builder::LibraryCode library{builder};
  if (idle_.failure) return (void)builder.refuse(idle_.failure.message);
  idle_.write_sequence(builder, Cores{builder, idle_.plan, idle_.table}, "idle", {}, {});
}

api::host::Variant Resident::variant(const api::LoadedDesign& loaded, GraphFunction function) {
  Compilation compilation{std::move(function.module), std::move(function.graph), function.inputs, pinned_};
  if (compilation.failure) fail("{}", compilation.failure.message);
  STEEL_ASSERT(compilation.table.primitives == pinned_.primitives && compilation.plan.parameters.empty());

  if (!recording_ || recording_->failure) {
    recording_.emplace(pinned_.fabric.target);
    recording_->cores.emplace(recording_->builder, idle_.plan, idle_.table);
  }
  ir::Builder& builder = recording_->builder;
  compilation.write_sequence(builder, *recording_->cores, "main", {}, [&](int, const Node& node, ir::Access access) {
    const std::int64_t count = node.rows.constant() * node.columns;
    if (count > INT32_MAX) builder.refuse(base::text("an operator's argument has more than 2^31 elements"));
    const int extents[] = {static_cast<int>(count)};
    return builder.add_tensor(access, {node.type, bytes_of(node.type)}, extents);
  });
  if (recording_->failure) fail("{}", recording_->failure.message);
  ir::Sequence sequence = std::move(recording_->graph.sequences.back());
  recording_->graph.sequences.pop();

  // Each core keeps its own row and column.
  const Table& table = compilation.table;
  const std::span bytes{reinterpret_cast<const std::uint8_t*>(table.words.data()),
                        static_cast<std::size_t>(table.bytes())};
  constexpr int first = 2 * Table::root;
  std::vector<api::host::Variant::Table> tables;
  const Vec<bool> is_table = passes::constant_tables(api::host::Variant::design_of(loaded));
  for (int region = 0; region < is_table.size(); ++region)
    if (is_table[region]) tables.push_back({region, first, bytes.subspan(first)});
  return {loaded, std::move(sequence), tables};
}

bool has_same_cores(const ir::Design& a, const ir::Design& b) {
  const auto same_header = [](const ir::Header& x, const ir::Header& y) {
    return x.path == y.path && x.text == y.text;
  };
  const auto same_region = [](const ir::Region& x, const ir::Region& y) {
    return x.name_id == y.name_id && x.tile == y.tile && x.bytes == y.bytes && x.initial == y.initial;
  };
  const auto same_code = [](const ir::Code& x, const ir::Code& y) { return ir::same_code(x, y); };
  return a.kernels == b.kernels && a.sources == b.sources && std::ranges::equal(a.headers, b.headers, same_header) &&
         std::ranges::equal(a.regions, b.regions, same_region) && std::ranges::equal(a.programs, b.programs, same_code);
}

}  // namespace libsteel::arrays
