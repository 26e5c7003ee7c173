#pragma once

#include <steel/compiler/verify/model_run.hpp>

#include <cstdint>

namespace steel::passes {

/// Runs the model beside the scheduler, to tell how far the array gets with what is queued.
class ProgressOracle {
 public:
  constexpr ProgressOracle(const Checker& checker, ModelState::History history)
      : model_(checker.model),
        state_(checker.at_rest),
        queued_(model_.host_ports),
        given_(queued_.size()),
        history_(std::move(history)) {}

  constexpr void queue(int port, std::int64_t words) {
    queued_[port] += words;
    stale_ = true;
  }
  /// After `advance`.
  constexpr void set(const Setting& setting) {
    apply(model_, state_, setting);
    stale_ = true;
  }

  /// If not, `moved` only repeats what is queued.
  [[nodiscard]] constexpr bool follows(int port) const { return !model_.is_opaque(port); }

  /// What the port is sure to move, as of the last `advance`.
  [[nodiscard]] constexpr std::int64_t moved(int port) const { return given_[port] - state_.counters[port]; }

  /// False if the model has no answer.
  constexpr bool advance() {
    if (!std::exchange(stale_, false)) return true;
    for (int port = 0; port < queued_.size(); ++port)
      if (follows(port)) state_.counters[port] += queued_[port] - given_[port];
    given_ = queued_;

    for (const Run& known : runs_) {
      if (state_.max_repeats(known.period) == 0) continue;
      state_.follow(known.period, 1);
      state_.cells = known.cells_after;
      return true;
    }
    const ModelState before = state_;
    if (state_.run(history_) != Outcome::rests) return false;
    if (runs_.size() == max_runs) runs_.erase(0);
    runs_.push({state_.period_since(before), state_.cells});
    return true;
  }

 private:
  /// A long call gives the machine the same work again and again.
  struct Run {
    ModelState::Period period = {};
    Vec<std::int64_t> cells_after = {};
  };
  static constexpr int max_runs = 16;

  const Model& model_;
  ModelState state_;
  Vec<std::int64_t> queued_, given_;  ///< by port
  ModelState::History history_;
  Vec<Run> runs_;
  bool stale_ = false;  ///< the model has not run since it was last given work
};

}  // namespace steel::passes
