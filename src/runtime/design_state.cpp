#include "runtime/design_state.hpp"

#include "backend/lower.hpp"
#include "runtime/signature.hpp"
#include "runtime/trace/join.hpp"

#include <steel/host/timeline.hpp>

#include <algorithm>
#include <chrono>

namespace libsteel::api::host {
namespace {

// The latest plan stays, whatever its length.
constexpr std::size_t max_plans = 256;
constexpr std::size_t max_instructions = 1 << 18;

}  // namespace

DesignState::DesignState(const Handle& engine, ir::Design design, const backend::Binaries& binaries)
    : engine_(engine), design_(std::move(design)), context_(engine.as<Engine>().configure(design_, binaries)) {}

Prepared DesignState::make_ready(const CallPlan& plan, formats::InstructionStream stream) const {
  return {context_->prepare(std::move(stream)), plan.snapshots, static_cast<std::size_t>(plan.scratch_bytes),
          plan.may_end_unclean && !context_->carries_state()};
}

FixedPlan DesignState::adopt(ir::Sequence sequence, const CallPlan& plan, formats::InstructionStream stream) {
  const std::scoped_lock lock(locks_.planning);
  has_variants_ = true;
  return {std::move(sequence), make_ready(plan, std::move(stream))};
}

Prepared DesignState::prepare(const Call& call, std::vector<formats::Edit>* edits) {
  const std::scoped_lock lock(locks_.planning);
  extents_.clear();
  if (call.fixed != nullptr) {
    match_arguments(call.fixed->sequence, call.arguments, extents_);
    if (edits != nullptr) edits->clear();
    return call.fixed->prepared;
  }
  if (has_variants_) fail("the design belongs to an operator, and runs only through that");
  match_arguments(design_.sequences[call.sequence], call.arguments, extents_);
  if (!find_plan(call.sequence)) make_plan(call.sequence);
  if (edits != nullptr) *edits = plans_.front().edits;
  return plans_.front().prepared;
}

bool DesignState::find_plan(int sequence) {
  auto known = std::ranges::find_if(
      plans_, [&](const Plan& plan) { return plan.sequence == sequence && plan.extents == extents_; });
  for (auto plan = plans_.begin(); known == plans_.end() && plan != plans_.end(); ++plan) {
    if (plan->sequence != sequence || !plan->movable ||
        !plan->movable->move(extents_, plan->edits, plan->prepared.scratch_bytes))
      continue;
    plan->extents = extents_;
    known = plan;
  }
  if (known == plans_.end()) return false;
  plans_.splice(plans_.begin(), plans_, known);
  return true;
}

void DesignState::make_plan(int sequence) {
  CallPlan plan = planner_.plan(sequence, split_extents(design_.sequences[sequence], extents_));
  if (plan.parameters_may_race && context_->carries_state())
    fail(
        "the call sets a parameter of a worker whose waits the checker cannot follow, so that the next call could set "
        "it too early, and the array cannot be reset between them, as the design carries state; send the value in a "
        "fifo, or declare its workers stateless()");
  for (const ir::Text& claim : plan.unproved) unproved_.push_if_new(claim);
  formats::InstructionStream stream = backend::make_instructions(design_, plan.steps);
  std::size_t total = stream.instructions.size() + (plan.movable ? plan.movable->length() : 0);
  plans_.push_front({sequence, extents_, total, make_ready(plan, std::move(stream)), std::move(plan.movable)});

  auto kept = std::next(plans_.begin());
  for (std::size_t count = 1; kept != plans_.end() && count < max_plans; ++count, ++kept) {
    total += kept->instructions;
    if (total > max_instructions) break;
  }
  plans_.erase(kept, plans_.end());
}

double DesignState::run_with_timeline(std::size_t index) {
  context_->run({&chain_[index], 1});
  Timeline own = context_->timeline();
  const std::optional<Machine> machine = engine().machine();
  if (machine && index > 0 && has_chains(design_.target.generation))
    own.dispatch_cycles = std::min(machine->chained_us, machine->dispatch_us) * 1e3 * own.clock_ghz;
  const double seconds = own.seconds();
  if (timeline_)
    append(*timeline_, own);
  else
    timeline_ = std::move(own);
  return seconds;
}

void DesignState::dispatch() {
  Meter& meter = engine().meter;
  const bool switches = meter.count_dispatches(configuration_, chain_.size());
  const auto start = std::chrono::steady_clock::now();
  double predicted = 0;
  if (context_->has_timeline()) {
    for (std::size_t index = 0; index < chain_.size(); ++index) predicted += run_with_timeline(index);
  } else {
    context_->run(chain_);
  }
  if (const std::optional<Machine> machine = engine().machine())
    meter.count_seconds(predicted + (switches ? machine->switch_us * 1e-6 : 0));
  else
    meter.count_seconds(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

void DesignState::grow_scratch(std::size_t bytes) {
  // With some room, as a tensor that grows with a call's scalars would otherwise be allocated for each call.
  if (scratch_) bytes += bytes / 8;
  scratch_.reset();
  std::unique_ptr<Allocation> grown = engine().allocate(bytes);
  grown->freeze();
  scratch_ = std::move(grown);
}

std::size_t DesignState::run_chain(std::span<const Call> calls) {
  chain_.clear();
  if (std::exchange(needs_restart_, false)) {
    context_->restart();
    configuration_ = engine().meter.new_configuration();
  }
  for (const Call& call : calls.first(std::min(calls.size(), max_chain))) {
    const ir::Sequence& sequence = call.fixed != nullptr ? call.fixed->sequence : design_.sequences[call.sequence];
    std::vector<formats::Edit>& edits = edits_[chain_.size()];
    Prepared prepared = prepare(call, &edits);
    check_outputs_apart(sequence, call.arguments);
    if (stagings_.size() == chain_.size()) stagings_.emplace_back();
    Staging& staging = stagings_[chain_.size()];
    staging.place(engine(), sequence, call.arguments, prepared.snapshots);
    if (std::any_of(stagings_.data(), &staging, [&](const Staging& earlier) { return staging.waits_for(earlier); }))
      break;
    if (prepared.scratch_bytes > (scratch_ ? scratch_->bytes.size() : 0)) {
      if (!chain_.empty()) break;  // the calls so far may use the old one
      grow_scratch(prepared.scratch_bytes);
    }
    staging.gather(engine(), scratch_ ? scratch_->bytes : Memory{});
    chain_.push_back(
        {std::move(prepared.instruction_buffer), staging.buffers(), staging.accesses(), edits, prepared.extra_slack});
    needs_restart_ = prepared.needs_restart;
    if (needs_restart_) break;
  }

  // If one call fails, those before it have their results, and the copies of those behind it are unchanged.
  const auto scatter = [&] {
    for (const Staging& staging : std::span(stagings_).first(chain_.size())) staging.scatter(engine());
  };
  try {
    dispatch();
  } catch (...) {
    configuration_ = engine().meter.new_configuration();  // as the context starts afresh
    timeline_.reset();
    scatter();
    throw;
  }
  scatter();
  return chain_.size();
}

void DesignState::run(std::span<const Call> calls) {
  const std::scoped_lock lock(locks_.turn);
  timeline_.reset();
  while (!calls.empty()) calls = calls.subspan(run_chain(calls));
}

Rest DesignState::run_until_rest(const Call& call, int extra_slack) {
  const ir::Sequence& sequence = design_.sequences[call.sequence];
  std::vector<std::int64_t> extents;
  match_arguments(sequence, call.arguments, extents);
  const CallPlan plan = planner_.plan_unchecked(call.sequence, split_extents(sequence, extents));
  FixedPlan fixed{sequence, make_ready(plan, backend::make_instructions(design_, plan.steps))};
  fixed.prepared.extra_slack = extra_slack;
  const Call planned{-1, call.arguments, &fixed};
  run({&planned, 1});
  return context_->rest(design_);
}

void DesignState::check(const Call& call) {
  prepare(call);
  check_outputs_apart(design_.sequences[call.sequence], call.arguments);
}

Timeline DesignState::timeline() {
  const std::scoped_lock lock(locks_.turn);
  return timeline_ ? *timeline_ : context_->timeline();
}

ir::Vec<ir::Text> DesignState::unproved() {
  const std::scoped_lock lock(locks_.planning);
  return unproved_;
}

bool DesignState::takes(int sequence, std::span<const Argument> arguments) {
  try {
    prepare({sequence, arguments});
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace libsteel::api::host
