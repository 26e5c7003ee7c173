#pragma once

#include "runtime/schedule/movable_plan.hpp"

#include <steel/base/numbers.hpp>
#include <steel/ir/design.hpp>
#include <steel/ir/step.hpp>

#include <memory>

namespace libsteel::passes {
class Checker;
}

namespace libsteel::api::host {

/// How a call is made, for given shapes.
struct CallPlan {
  ir::Vec<ir::Step> steps;
  /// A bit for each tensor whose buffer must hold, from `snapshot_offset` on, a copy of the tensor that nothing writes.
  std::uint64_t snapshots = 0;
  std::int64_t scratch_bytes = 0;  ///< not 0 if the sequence has a scratch tensor
  ir::Vec<ir::Text> unproved;
  bool may_end_unclean = false;          ///< nothing proves that it leaves the array as it found it
  bool parameters_may_race = false;      ///< a worker may still need them when the next call sets them
  std::unique_ptr<MovablePlan> movable;  ///< null if it can serve no other scalars
};

/// In bytes, for a tensor of `bytes`.
constexpr std::int64_t snapshot_offset(std::int64_t bytes) { return base::round_up(bytes, hw::buffer_alignment); }

/// The size of the buffer that these steps need for the sequence's scratch tensor, in whole cache lines; 0 if it has
/// none.
std::int64_t scratch_bytes(const ir::Sequence& sequence, const ir::Vec<ir::Step>& steps);

/// Checks and schedules the calls of one design, which it views. It builds the checker's model once, for all of them.
class Planner {
 public:
  explicit Planner(const ir::Design& design);
  ~Planner();

  /// The steps of a call of `design.sequences[sequence]`, which do not depend on earlier calls. Throws `Error` if the
  /// shapes do not fit the arguments, or the call would hang or lose data.
  [[nodiscard]] CallPlan plan(int sequence, const ir::Shapes& shapes) const;
  /// The same, with no proof that the call ends, or that its transfers do not race.
  [[nodiscard]] CallPlan plan_unchecked(int sequence, const ir::Shapes& shapes) const;

 private:
  const ir::Design& design_;
  std::unique_ptr<const passes::Checker> checker_;
};

/// The steps of a single call, on its tensors as they are. Throws `Error` if it needs a snapshot, too.
ir::Vec<ir::Step> plan_call(const ir::Design& design, int sequence, const ir::Shapes& shapes);

}  // namespace libsteel::api::host
