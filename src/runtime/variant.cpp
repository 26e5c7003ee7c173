#include "runtime/variant.hpp"

#include "backend/lower.hpp"
#include "backend/writes.hpp"

#include <steel/base/throw.hpp>
#include <steel/compiler/analysis/constant_tables.hpp>

#include <algorithm>
#include <cstring>
#include <vector>

namespace libsteel::api::host {

Variant::Variant(const LoadedDesign& loaded, ir::Sequence sequence, std::span<const Table> tables)
    : state_(loaded.state_) {
  ir::Design design = design_of(loaded);
  const ir::Vec<bool> is_constant = passes::constant_tables(design);
  std::vector<formats::Instruction> writes;
  for (const Table& table : tables) {
    ir::Region& region = design.regions[table.region];
    STEEL_ASSERT(is_constant[table.region] && table.offset + std::ssize(table.bytes) <= region.initial.size());
    std::ranges::copy(table.bytes, region.initial.data() + table.offset);
    formats::Write write = backend::write_word(region.tile, region.address + table.offset, 0);
    write.words.resize(table.bytes.size() / hw::word_bytes);
    std::memcpy(write.words.data(), table.bytes.data(), table.bytes.size());
    writes.emplace_back(std::move(write));
  }

  ir::Shapes shapes;
  for (const ir::Argument& argument : sequence.arguments) shapes.push(argument.shape);
  shapes.resize(sequence.passed());
  design.sequences = {sequence};
  const CallPlan plan = Planner{design}.plan(0, shapes);
  formats::InstructionStream stream = backend::make_instructions(design, plan.steps);
  stream.instructions.insert(stream.instructions.begin(), writes.begin(), writes.end());
  plan_ = state_.as<DesignState>().adopt(std::move(sequence), plan, std::move(stream));
}

void Variant::operator()(std::span<const Argument> arguments) const {
  auto& state = state_.as<DesignState>();
  const Call call{-1, arguments, &plan_};
  state.engine().started.catch_up();
  state.run({&call, 1});
}

const ir::Design& Variant::design_of(const LoadedDesign& loaded) { return loaded.state_.as<DesignState>().design(); }

}  // namespace libsteel::api::host
