#include "backend/designs.hpp"
#include "backend/symmetry.hpp"

#include <steel/base/error.hpp>
#include <steel/passes/check_call.hpp>
#include <steel/passes/schedule.hpp>

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>
#include <string>

namespace steel::backend {
namespace {

using passes::Call;
using passes::Checker;
using passes::Layout;
using passes::Outcome;
using passes::Rehearsal;

/// By port: whether the last word of its fills, held back, keeps the call from ending.
using Covered = ir::Vec<bool>;

constexpr std::size_t max_families = 256;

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

/// The check of a call's waits on one model, which also finds the fills that are `Covered`.
struct Trial {
  base::Failure failure;
  ir::Vec<ir::Text> doubts;
  passes::WaitCheck waits;
  Covered covered;
  bool passed = false;

  Trial(const Checker& checker, const ir::Sequence& sequence, Call& call, const Layout& layout)
      : waits(checker, sequence, call, layout, doubts, failure), covered(layout.totals.size()) {
    const passes::Model& model = checker.model;
    std::vector<int> fills;
    Rehearsal held = waits.play;
    for (int port = 0; port < layout.totals.size(); ++port) {
      if (model.design->host_ports[port].direction != hw::Direction::mm2s || layout.totals[port] == 0) continue;
      fills.push_back(port);
      held.limits[port] = layout.totals[port] - 1;
    }
    // Where order cannot matter, holding the last words back is one way to start the call.
    if (call.phases.size() == 1 && checker.outcome == Outcome::rests && !model.has_merge()) {
      held.finish();
      waits.play = held;
      for (const int port : fills) waits.play.limits[port] = INT64_MAX;
    }
    passed = waits.run();
    if (!is_sure()) return;

    if (held.phase < 0) held.finish();
    for (const int port : fills) {
      Rehearsal alone = held;
      for (const int other : fills) alone.limits[other] += other == port ? 0 : 1;
      covered[port] = !alone.finish() && alone.outcome == Outcome::rests;
    }
    for (int port = 0; port < covered.size(); ++port) covered[port] = covered[model.proxies[port]];
  }

  [[nodiscard]] bool is_sure() const { return passed && waits.modelled && doubts.empty(); }
};

}  // namespace

/// Proves that calls end, and end clean, with as little play as it can.
///
/// Parts of a design that no lock or stream connects go their own ways. If a part is left in the same clean state by
/// one unit of work as by two, any number of units leaves it there. So one proof covers the family of all calls that
/// give each part some multiple of the same unit.
class Planner::Prover {
 public:
  explicit Prover(const ir::Design& design)
      : whole(design, passes::turns_at_call), symmetry(whole), design_(design), has_families_(may_have_families()) {
    if (!has_families_) return;
    const ir::Vec<int> parts = passes::connected_parts(whole.model);
    for (const ir::HostEnd& end : design.host_ends) parts_.push_back(parts.find(parts[end.port]));
  }

  Checker whole;
  Symmetry symmetry;

  /// Stands for `CallCheck::check_waits`.
  Covered check_waits(const ir::Sequence& sequence, passes::CallCheck& check, base::Failure& failure) {
    if (const std::optional<Covered>* const family = family_of(sequence, check.call); family != nullptr && *family) {
      check.modelled = true;
      return **family;
    }
    const Checker& folded = symmetry.folded_for(check.call, check.layout);
    std::optional<Trial> trial{std::in_place, folded, sequence, check.call, check.layout};
    if (!trial->passed && &folded != &whole) trial.emplace(whole, sequence, check.call, check.layout);
    check.modelled = trial->waits.modelled;
    check.doubts = std::move(trial->doubts);
    failure = std::move(trial->failure);
    return std::move(trial->covered);
  }

 private:
  /// A worker that waits for its parameters makes one pass, however much work there is.
  [[nodiscard]] bool may_have_families() const {
    return whole.model.opaque.empty() && whole.outcome == Outcome::rests && !whole.model.has_merge() &&
           std::ranges::count(design_.locks, ir::LockRole::parameters, &ir::Lock::role) == 0;
  }

  /// The words of each end in one unit, then each parameter that is set, with its value if that matters.
  [[nodiscard]] std::vector<std::int64_t> unit_of(const Call& call) const {
    const int ends = design_.host_ends.size();
    std::vector<std::int64_t> unit(ends), units(design_.host_ports.size());  // units: by part
    for (const passes::Transfer& transfer : call.transfers) unit[transfer.end] += transfer.words.count();
    for (int end = 0; end < ends; ++end)
      units[parts_[end]] =
          std::gcd(units[parts_[end]], unit[end] * hw::word_bytes / design_.host_ends[end].object_bytes);
    for (int end = 0; end < ends; ++end) unit[end] /= std::max<std::int64_t>(units[parts_[end]], 1);
    for (const passes::Setting& setting : call.phases[0].settings)
      unit.insert(unit.end(), {setting.parameter, symmetry.steers(setting.parameter) ? setting.value : 0});
    return unit;
  }

  /// Null, or empty, if the call's family has no proof.
  const std::optional<Covered>* family_of(const ir::Sequence& sequence, const Call& call) {
    if (!has_families_ || call.phases.size() > 1) return nullptr;
    std::vector<std::int64_t> unit = unit_of(call);
    if (const auto known = families_.find(unit); known != families_.end()) return &known->second;
    if (families_.size() == max_families) families_.clear();
    std::optional<Covered> proof = prove_family(sequence, call.phases[0], unit);
    return &families_.emplace(std::move(unit), std::move(proof)).first->second;
  }

  std::optional<Covered> prove_family(const ir::Sequence& sequence, const passes::Phase& phase,
                                      const std::vector<std::int64_t>& unit) {
    const auto call_of = [&](int units) {
      Call call{{phase}, {}};
      for (int end = 0; end < design_.host_ends.size(); ++end) {
        const int due = design_.host_ends[end].fills ? passes::never : 0;
        if (unit[end] > 0) call.transfers.push({end, 0, {0, {{units * unit[end], 1}}}, 0, due});
      }
      return call;
    };
    Call one = call_of(1), two = call_of(2);
    const Layout one_laid{design_, one}, two_laid{design_, two};
    const Checker& folded = symmetry.folded_for(one, one_laid);
    const Trial once{folded, sequence, one, one_laid};
    if (!once.is_sure() || once.waits.unheard_reader) return {};
    const Trial twice{folded, sequence, two, two_laid};
    const bool repeats = twice.is_sure() && twice.waits.play.machine.cells == once.waits.play.machine.cells;
    if (!repeats || twice.covered != once.covered) return {};
    return once.covered;
  }

  const ir::Design& design_;
  bool has_families_;
  std::vector<int> parts_;                                                ///< by host end: the first port of its part
  std::map<std::vector<std::int64_t>, std::optional<Covered>> families_;  ///< by `unit_of`
};

Planner::Planner(const ir::Design& design) : design_(design), prover_(std::make_unique<Prover>(design)) {}
Planner::~Planner() = default;

CallPlan Planner::plan(int sequence, const ir::Shapes& shapes) {
  const ir::Sequence& called = design_.sequences[sequence];
  base::Failure failure;
  passes::CallCheck check{prover_->whole, called, shapes, failure};
  passes::Scheduler scheduler{design_, called, check.call, failure};
  Covered covered;
  if (check.check_transfers()) covered = prover_->check_waits(called, check, failure);
  CallPlan plan;
  if (!failure && check.check_races())
    plan.snapshots = read_from_snapshots(called, shapes, check.snapshot_fills, check.call);
  if (failure || !scheduler.lower()) throw Error(std::string{failure.message.view()});
  if (!check.doubts.empty()) covered = Covered(covered.size());
  std::optional<passes::Guide> guide;
  if (check.modelled && scheduler.crowded()) guide.emplace(prover_->symmetry.folded_for(check.call, check.layout));
  plan.steps = scheduler.run(guide ? &*guide : nullptr, covered);
  plan.unproved = std::move(check.doubts);
  plan.may_end_unclean = check.may_end_unclean;
  plan.parameters_may_race = check.parameters_may_race;
  return plan;
}

ir::Vec<ir::Step> plan_call(const ir::Design& design, int sequence, const ir::Shapes& shapes) {
  CallPlan plan = Planner{design}.plan(sequence, shapes);
  if (plan.snapshots != 0)
    throw Error{
        "the call updates a tensor in place in a way that is safe only with a copy, which bare instructions cannot "
        "make; "
        "drain into a second tensor, or use a package"};
  return std::move(plan.steps);
}

}  // namespace steel::backend
