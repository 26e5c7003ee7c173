#include "runtime/schedule/planner.hpp"

#include <steel/base/error.hpp>
#include <steel/base/throw.hpp>
#include <steel/compiler/verify/check_call.hpp>
#include "runtime/schedule/scheduler.hpp"

#include <algorithm>

#include <optional>
#include <set>
#include <vector>

namespace steel::host {
namespace {

using passes::Call;
using passes::Checker;
using passes::Layout;
using passes::ModelRun;
using passes::Outcome;

/// Moves the fills to the snapshots of their tensors, and returns a bit for each such tensor.
std::uint64_t read_from_snapshots(const ir::Sequence& sequence, const ir::Shapes& shapes, const ir::Vec<int>& fills,
                                  Call& call) {
  std::uint64_t snapshots = 0;
  for (const int fill : std::set(fills.begin(), fills.end())) {
    passes::Transfer& transfer = call.transfers[fill];
    const ir::Argument* const argument = &sequence.arguments[transfer.argument];
    std::int64_t bytes = argument->element.bytes;
    for (const std::int64_t extent : shapes[transfer.argument]) bytes *= extent;
    transfer.words.offset += snapshot_offset(bytes) / hw::word_bytes;
    snapshots |= std::uint64_t{1} << std::count_if(
                     sequence.arguments.begin(), argument,
                     [](const ir::Argument& earlier) { return earlier.access != ir::Access::scalar; });
  }
  return snapshots;
}

/// Runs the call with the last word of each port's fills held back. `filled` gets those ports.
ModelRun hold_back_last_words(const Checker& checker, const Call& call, const Layout& layout,
                              std::vector<int>& filled) {
  ModelRun held{checker, call, layout};
  for (int port = 0; port < layout.totals.size(); ++port) {
    if (checker.model.design->host_ports[port].direction != hw::Direction::mm2s || layout.totals[port] == 0) continue;
    filled.push_back(port);
    held.limits[port] = layout.totals[port] - 1;
  }
  held.finish();
  return held;
}

/// By port: the drains depend on the last word of its fills. The end of the drains then implies that of these fills,
/// which need no completion token.
ir::Vec<bool> fills_without_token(const Checker& checker, const Call& call, const Layout& layout) {
  ir::Vec<bool> without_token(layout.totals.size());
  std::vector<int> filled;
  const ModelRun held = hold_back_last_words(checker, call, layout, filled);
  for (const int port : filled) {
    ModelRun alone = held;
    for (const int other : filled) alone.limits[other] += other == port ? 0 : 1;
    without_token[port] = !alone.finish() && alone.outcome == Outcome::rests;
  }
  return without_token;
}

}  // namespace

Planner::Planner(const ir::Design& design)
    : design_(design), checker_(std::make_unique<const Checker>(design, passes::turns_at_call)) {}
Planner::~Planner() = default;

CallPlan Planner::plan(int sequence, const ir::Shapes& shapes) const {
  const ir::Sequence& called = design_.sequences[sequence];
  base::Failure failure;
  passes::CallCheck check{*checker_, called, shapes, failure};
  if (!check.run()) base::throw_error(failure.message);
  const bool proved = check.modelled && check.unproved.empty();
  const ir::Vec<bool> without_token =
      proved ? fills_without_token(*checker_, check.call, check.layout) : ir::Vec<bool>(check.layout.totals.size());

  CallPlan plan;
  plan.snapshots = read_from_snapshots(called, shapes, check.snapshot_fills, check.call);
  passes::Scheduler scheduler{design_, called, check.call, failure};
  if (!scheduler.lower()) base::throw_error(failure.message);
  std::optional<passes::ProgressOracle> oracle;
  if (check.modelled && scheduler.exceeds_queue_depth()) oracle.emplace(*checker_);
  plan.steps = scheduler.run(oracle ? &*oracle : nullptr, without_token);
  plan.unproved = std::move(check.unproved);
  plan.may_end_unclean = check.may_end_unclean;
  plan.parameters_may_race = check.parameters_may_race;
  return plan;
}

ir::Vec<ir::Step> plan_call(const ir::Design& design, int sequence, const ir::Shapes& shapes) {
  CallPlan plan = Planner{design}.plan(sequence, shapes);
  if (plan.snapshots != 0)
    throw Error{
        "the call updates a tensor in place in a way that is safe only with a copy, which bare instructions cannot "
        "make; drain into a second tensor, or use a package"};
  return std::move(plan.steps);
}

}  // namespace steel::host
