#pragma once

#include <steel/compiler/verify/model_run.hpp>

#include <cstdint>

namespace libsteel::passes {

/// Runs the model beside the scheduler, to tell how far the array gets with what is queued.
class ProgressOracle {
 public:
  constexpr explicit ProgressOracle(CheckedCall& checked)
      : model_(checked.checker.model), run_(checked), history_(checked.history) {}

  constexpr void queue(PortId port, std::int64_t words) {
    run_.queued[port] += words;
    stale_ = true;
  }
  /// After `advance`.
  constexpr void set(const Setting& setting) {
    run_.set(setting);
    stale_ = true;
  }

  /// If not, `moved` only repeats what is queued.
  [[nodiscard]] constexpr bool follows(PortId port) const { return !model_.is_opaque(port); }

  /// What the port is sure to move, as of the last `advance`.
  [[nodiscard]] constexpr std::int64_t moved(PortId port) const { return run_.moved(port); }

  /// False if the model has no answer.
  constexpr bool advance() {
    if (!std::exchange(stale_, false)) return true;
    run_.feed();

    for (const Known& known : known_) {
      if (run_.state.max_repeats(known.period) == 0) continue;
      run_.state.follow(known.period, 1);
      run_.state.cells = known.cells_after;
      return true;
    }
    const ModelState before = run_.state;
    if (run_.state.run(history_) != Outcome::rests) return false;
    if (known_.size() == max_known) known_.erase(0);
    known_.push({run_.state.period_since(before), run_.state.cells});
    return true;
  }

 private:
  /// A long call gives the model the same work again and again.
  struct Known {
    ModelState::Period period = {};
    Vec<std::int64_t> cells_after = {};
  };
  static constexpr int max_known = 16;

  const Model& model_;
  ModelRun run_;  ///< the scheduler queues its work, in place of the phases
  ModelState::History& history_;
  Vec<Known> known_;
  bool stale_ = false;  ///< the model has not run since it was last given work
};

}  // namespace libsteel::passes
