#pragma once

#include "runtime/engine.hpp"
#include "runtime/queue.hpp"
#include "runtime/schedule/planner.hpp"
#include "runtime/staging.hpp"

#include <steel/host/timeline.hpp>

#include <array>
#include <list>
#include <optional>
#include <span>
#include <vector>

namespace libsteel::api::host {

/// What a run needs of a call's plan.
struct Prepared {
  std::shared_ptr<const InstructionBuffer> instruction_buffer;
  std::uint64_t snapshots;              ///< as in `CallPlan`
  std::size_t scratch_bytes;            ///< 0 without a scratch tensor
  bool needs_restart;                   ///< before the next call
  std::optional<int> extra_slack = {};  ///< as in `Run`
};

/// A plan that is not among those of the design: that of a `Variant`, or of a call that ends at a `Rest`.
struct FixedPlan {
  ir::Sequence sequence;
  Prepared prepared;
};

struct Call {
  int sequence;
  std::span<const Argument> arguments;
  const FixedPlan* fixed = nullptr;  ///< in place of `sequence`
};

/// What a `LoadedDesign` holds: a design on its configured array, with an instruction buffer for each recent shape of
/// call.
class DesignState final : public Shared {
 public:
  DesignState(const Handle& engine, ir::Design design, const backend::Binaries& binaries);

  [[nodiscard]] const ir::Design& design() const { return design_; }
  [[nodiscard]] Engine& engine() const { return engine_.as<Engine>(); }

  /// Throws `Error` unless the sequence takes these arguments.
  void check(const Call& call);
  /// Whether the sequence takes arguments of these types and shapes.
  bool takes(int sequence, std::span<const Argument> arguments);
  /// With the results of making the calls one by one.
  void run(std::span<const Call> calls);
  Rest run_until_rest(const Call& call, int extra_slack);
  /// Of all the calls of the last `run`.
  Timeline timeline();

  /// From then on, the design's own sequences are refused.
  FixedPlan adopt(ir::Sequence sequence, const CallPlan& plan, formats::InstructionStream stream);

  /// Of the design, and of the shapes that it has been called with.
  ir::Vec<ir::Text> unproved();

 private:
  struct Plan {
    int sequence;
    std::vector<std::int64_t> extents;  ///< of the latest call that it has served
    std::size_t instructions;
    Prepared prepared;
    std::unique_ptr<MovablePlan> movable;
    std::vector<formats::Edit> edits = {};  ///< for `extents`; empty until it moves
  };

  /// `edits`, if given, become those of the call's run.
  Prepared prepare(const Call& call, std::vector<formats::Edit>* edits = nullptr);
  [[nodiscard]] Prepared make_ready(const CallPlan& plan, formats::InstructionStream stream) const;
  /// Puts a plan that serves `extents_` first. False if there is none.
  bool find_plan(int sequence);
  /// Puts a new one first.
  void make_plan(int sequence);
  void grow_scratch(std::size_t bytes);
  /// Runs as many of the first calls as can go to the device together, and returns their number.
  std::size_t run_chain(std::span<const Call> calls);
  /// Gives `chain_` to the device, and counts that in its usage.
  void dispatch();
  /// Runs one call of `chain_`, and adds it to `timeline_`. Returns its seconds there.
  double run_with_timeline(std::size_t index);

  Handle engine_;
  ir::Design design_;
  std::unique_ptr<Allocation> scratch_;  ///< of all sequences; under `locks_.turn`, and it outlives the array
  std::unique_ptr<Context> context_;

  CallLocks locks_;

  // Under `locks_.planning`.
  Planner planner_{design_};
  std::list<Plan> plans_;  ///< the latest used first
  std::vector<std::int64_t> extents_;
  ir::Vec<ir::Text> unproved_ = design_.unproved;
  bool has_variants_ = false;

  // Under `locks_.turn`.
  std::vector<Run> chain_;
  bool needs_restart_ = false;
  std::uint64_t configuration_ = engine().meter.new_configuration();
  std::optional<Timeline> timeline_;
  std::vector<Staging> stagings_;                            ///< by place in the chain
  std::array<std::vector<formats::Edit>, max_chain> edits_;  ///< likewise
};

}  // namespace libsteel::api::host
