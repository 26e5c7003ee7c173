#include "runtime/schedule/movable_plan.hpp"

#include "backend/lower.hpp"
#include "runtime/schedule/planner.hpp"

#include <steel/compiler/analysis/overlap.hpp>
#include <steel/compiler/verify/model_run.hpp>

#include <algorithm>

namespace libsteel::api::host {
namespace {

using passes::ScalarTape;
using passes::Transfer;

constexpr std::int64_t steps_to_find_rivals = 1 << 24, steps_for_overlaps = 1 << 20;

/// By argument: it is written, and a transfer on it moves.
std::vector<bool> contested_tensors(const passes::CheckedCall& checked) {
  std::vector<bool> contested(checked.sequence.arguments.size());
  for (const Transfer& transfer : checked.call.transfers)
    if (transfer.node >= 0 && checked.sequence.arguments[transfer.argument].access != ir::Access::in)
      contested[transfer.argument] = true;
  return contested;
}

}  // namespace

std::unique_ptr<MovablePlan> MovablePlan::of(const passes::CheckedCall& checked, const ir::Shapes& shapes,
                                             ScalarTape tape, const ir::Vec<ir::Step>& steps) {
  // Whether a snapshot is right depends on every earlier drain.
  if (tape.overflows() || !checked.snapshot_fills.empty()) return nullptr;
  const ir::Sequence& sequence = checked.sequence;
  for (const passes::Phase& phase : checked.call.phases)
    for (const passes::Setting& setting : phase.settings)
      if (checked.checker.model.deciding.find(setting.parameter) >= 0) tape.pin(setting.node);

  auto plan = std::make_unique<MovablePlan>();
  if (!plan->find_rivals(checked)) return nullptr;
  std::size_t place = 0;
  for (int index = 0; index < shapes.size(); ++index) {
    plan->places_.push_back(place);
    for (const std::int64_t extent : shapes[index]) {
      if (sequence.arguments[index].access != ir::Access::scalar) plan->fixed_extents_.emplace_back(place, extent);
      ++place;
    }
  }
  const std::vector<std::size_t> instructions = backend::value_instructions(steps);
  for (const ScalarTape::Use& use : tape.uses)
    plan->planned_.push_back(
        {instructions[use.step], static_cast<std::uint64_t>(steps[use.step].words.offset) * hw::word_bytes});
  plan->planned_scratch_ = scratch_bytes(sequence, steps);
  plan->values_.resize(tape.nodes.size());
  plan->tape_ = std::move(tape);
  plan->tape_.node_of = {};
  return plan;
}

/// The pairs that `RaceCheck` compares. False if they are too many.
bool MovablePlan::find_rivals(const passes::CheckedCall& checked) {
  const std::vector<bool> contested = contested_tensors(checked);
  const ir::Vec<ir::HostEnd>& ends = checked.checker.model.design->host_ends;
  std::vector<std::pair<const Transfer*, int>> open;
  std::int64_t budget = steps_to_find_rivals;
  for (const Transfer& later : checked.call.transfers) {
    if (!contested[later.argument]) continue;
    const int index = static_cast<int>(transfers_.size());
    transfers_.push_back({later.words, later.words.offset, later.words.last() - later.words.offset, later.node,
                          checked.sequence.arguments[later.argument].element.bytes,
                          later.argument == checked.sequence.passed()});
    budget -= std::ssize(open);
    if (budget < 0 || rivals_.size() > ScalarTape::max_length) return false;
    std::erase_if(open, [&](const auto& earlier) { return earlier.first->due < later.issued; });
    for (const auto& [earlier, number] : open) {
      if (earlier->argument == later.argument && earlier->end != later.end && earlier->node != later.node &&
          !(ends[earlier->end].fills && ends[later.end].fills))
        rivals_.emplace_back(number, index);
    }
    open.emplace_back(&later, index);
  }
  return true;
}

bool MovablePlan::evaluate(std::span<const std::int64_t> extents) {
  const auto value_of = [&](ScalarTape::Operand operand) {
    return operand.node < 0 ? operand.value : values_[operand.node];
  };
  std::int64_t* value = values_.data();
  for (const ScalarTape::Node& node : tape_.nodes) {
    *value = node.code == ir::Opcode::extent ? extents[places_[node.a.value]]
                                             : ir::evaluate(node.code, node.type, node.operand_type, value_of(node.a),
                                                            value_of(node.b), value_of(node.c));
    if (node.pinned && *value != node.value) return false;
    ++value;
  }
  return true;
}

/// The bounds come first, so that no `shift` overflows.
bool MovablePlan::meets_conditions() const {
  const auto is_sound = [&](const ScalarTape::Offset& offset) {
    const std::int64_t value = values_[offset.node];
    return value >= 0 && value <= offset.most && shift(offset.node) * offset.element_bytes % hw::word_bytes == 0;
  };
  const auto fits = [&](ScalarTape::Fit fit) { return ir::wrap(fit.type, values_[fit.node]) == values_[fit.node]; };
  return std::ranges::all_of(tape_.offsets, is_sound) && std::ranges::all_of(tape_.fits, fits) &&
         std::ranges::all_of(tape_.ties, [&](ScalarTape::Tie tie) { return shift(tie.first) == shift(tie.second); });
}

/// Two transfers that move alike keep the verdict that the plan has on them.
bool MovablePlan::stays_apart() {
  for (Placed& each : transfers_)
    each.words.offset = each.offset + shift(each.node) * each.element_bytes / hw::word_bytes;
  std::int64_t budget = steps_for_overlaps;
  return std::ranges::all_of(rivals_, [&](std::pair<int, int> pair) {
    const Placed &a = transfers_[pair.first], &b = transfers_[pair.second];
    const std::int64_t distance = b.words.offset - a.words.offset;
    return distance == b.offset - a.offset || distance > a.span || -distance > b.span ||
           passes::overlap(a.words, b.words, budget) == passes::Answer::no;
  });
}

bool MovablePlan::move(std::span<const std::int64_t> extents, std::vector<formats::Edit>& edits,
                       std::size_t& scratch_bytes) {
  if (std::ranges::any_of(fixed_extents_, [&](const auto& fixed) { return extents[fixed.first] != fixed.second; }))
    return false;
  if (!evaluate(extents) || !meets_conditions() || !stays_apart()) return false;

  edits = planned_;
  for (int index = 0; index < tape_.uses.size(); ++index) {
    const ScalarTape::Use& use = tape_.uses[index];
    if (use.element_bytes == 0)
      edits[index].value = static_cast<std::uint32_t>(values_[use.node]);
    else
      edits[index].value += static_cast<std::uint64_t>(shift(use.node) * use.element_bytes);
  }
  std::int64_t reach = planned_scratch_;
  for (const Placed& each : transfers_)
    if (each.in_scratch) reach = std::max(reach, (each.words.offset + each.span + 1) * hw::word_bytes);
  scratch_bytes = static_cast<std::size_t>(base::round_up(reach, hw::buffer_alignment));
  return true;
}

}  // namespace libsteel::api::host
