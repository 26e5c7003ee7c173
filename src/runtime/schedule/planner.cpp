#include "runtime/schedule/planner.hpp"

#include "base/messages.hpp"
#include "runtime/schedule/scheduler.hpp"

#include <steel/compiler/verify/check_call.hpp>

#include <optional>
#include <set>

namespace libsteel::api::host {
namespace {

using passes::Call;
using passes::Checker;

/// Moves the fills to the snapshots of their tensors, and returns a bit for each such tensor.
std::uint64_t read_from_snapshots(const ir::Sequence& sequence, const ir::Shapes& shapes, const ir::Vec<int>& fills,
                                  Call& call) {
  std::uint64_t snapshots = 0;
  for (const int fill : std::set(fills.begin(), fills.end())) {
    passes::Transfer& transfer = call.transfers[fill];
    if (transfer.argument == sequence.passed()) continue;  // a scratch tensor has no old values to keep
    std::int64_t bytes = sequence.arguments[transfer.argument].element.bytes;
    for (const std::int64_t extent : shapes[transfer.argument]) bytes *= extent;
    transfer.words.offset += snapshot_offset(bytes) / hw::word_bytes;
    snapshots |= std::uint64_t{1} << sequence.tensors_before(transfer.argument);
  }
  return snapshots;
}

}  // namespace

std::int64_t scratch_bytes(const ir::Sequence& sequence, const ir::Vec<ir::Step>& steps) {
  if (!sequence.has_scratch()) return 0;
  const int buffer = sequence.tensors() - 1;
  std::int64_t last = 0;
  for (const ir::Step& step : steps)
    if (step.kind == ir::Step::Kind::start && step.buffer == buffer)
      last = std::max(last, step.words.last() + (step.iteration.size - 1) * step.iteration.stride);
  return base::round_up((last + 1) * hw::word_bytes, hw::buffer_alignment);
}

Planner::Planner(const ir::Design& design)
    : design_(design), checker_(std::make_unique<const Checker>(design, passes::turns_at_call)) {}
Planner::~Planner() = default;

CallPlan Planner::plan(int sequence, const ir::Shapes& shapes) const {
  const ir::Sequence& called = design_.sequences[sequence];
  base::Failure failure;
  passes::ScalarTape tape;
  const bool has_scalars = called.tensors() < called.arguments.size();
  passes::CallCheck check{*checker_, called, shapes, failure, has_scalars ? &tape : nullptr};
  if (!check.run()) fail("{}", failure.message);

  CallPlan plan;
  plan.snapshots = read_from_snapshots(called, shapes, check.snapshot_fills, check.call);
  passes::Scheduler scheduler{check, failure};
  if (!scheduler.lower()) fail("{}", failure.message);
  std::optional<passes::ProgressOracle> oracle;
  if (check.modelled && scheduler.exceeds_queue_depth()) oracle.emplace(check);
  // A wait that the call could do without must be sure to end, in every order of a merge.
  std::optional<passes::Forecast> forecast;
  if (oracle && !check.progress.empty() && !checker_->model.has_merge()) forecast.emplace(check);
  plan.steps = scheduler.run(oracle ? &*oracle : nullptr, forecast ? &*forecast : nullptr);
  plan.scratch_bytes = scratch_bytes(called, plan.steps);
  if (has_scalars) plan.movable = MovablePlan::of(check, shapes, std::move(tape), plan.steps);
  plan.unproved = std::move(check.unproved);
  const bool vouched = called.has(ir::Metadata::ends_clean);
  plan.may_end_unclean = check.may_end_unclean && !vouched;
  plan.parameters_may_race = check.parameters_may_race && !vouched;
  return plan;
}

CallPlan Planner::plan_unchecked(int sequence, const ir::Shapes& shapes) const {
  base::Failure failure;
  passes::CallCheck expanded{*checker_, design_.sequences[sequence], shapes, failure};
  expanded.implied_fills.resize(design_.host_ports.size());
  passes::Scheduler scheduler{expanded, failure};
  if (failure || !scheduler.lower()) fail("{}", failure.message);
  CallPlan plan;
  plan.steps = scheduler.run(nullptr, nullptr);
  return plan;
}

ir::Vec<ir::Step> plan_call(const ir::Design& design, int sequence, const ir::Shapes& shapes) {
  CallPlan plan = Planner{design}.plan(sequence, shapes);
  if (plan.snapshots != 0)
    fail(
        "the call updates a tensor in place in a way that is safe only with a copy, which bare instructions cannot "
        "make; drain into a second tensor, or use a package");
  return std::move(plan.steps);
}

}  // namespace libsteel::api::host
