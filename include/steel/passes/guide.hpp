#pragma once

#include <steel/passes/rehearsal.hpp>

#include <cstdint>

namespace steel::passes {

/// Runs the model beside the scheduler, to tell how far the array gets with what is queued.
class Guide {
 public:
  constexpr explicit Guide(const Checker& checker)
      : model_(checker.model), machine_(checker.at_rest), queued_(model_.proxies.size()), given_(queued_.size()) {}

  constexpr void queue(int port, std::int64_t words) {
    queued_[port] += words;
    stale_ = true;
  }
  /// After `catch_up`.
  constexpr void set(const Setting& setting) {
    apply(model_, machine_, setting);
    stale_ = true;
  }

  /// If not, `moved` only repeats what is queued.
  [[nodiscard]] constexpr bool follows(int port) const { return !model_.is_opaque(port); }

  /// What the port is sure to move, as of the last `catch_up`.
  [[nodiscard]] constexpr std::int64_t moved(int port) const {
    return given_[model_.proxies[port]] - machine_.counters[model_.proxies[port]];
  }

  /// False if the model has no answer.
  constexpr bool catch_up() {
    if (!std::exchange(stale_, false)) return true;
    // A proxy gets the least that any of its ports has.
    Vec<std::int64_t> least = queued_;
    for (int port = 0; port < queued_.size(); ++port)
      least[model_.proxies[port]] = base::smaller(least[model_.proxies[port]], queued_[port]);
    for (int port = 0; port < queued_.size(); ++port) {
      if (model_.proxies[port] != port) continue;
      if (follows(port)) machine_.counters[port] += least[port] - given_[port];
      given_[port] = least[port];
    }

    for (const Run& known : runs_) {
      if (machine_.allows(known.passage) == 0) continue;
      machine_.follow(known.passage, 1);
      machine_.cells = known.cells_after;
      return true;
    }
    const Machine before = machine_;
    if (machine_.run(history_) != Outcome::rests) return false;
    if (runs_.size() == max_runs) runs_.erase(0);
    runs_.push({machine_.passage_since(before), machine_.cells});
    return true;
  }

 private:
  /// A long call gives the machine the same work again and again.
  struct Run {
    Machine::Passage passage = {};
    Vec<std::int64_t> cells_after = {};
  };
  static constexpr int max_runs = 16;

  const Model& model_;
  Machine machine_;
  Vec<std::int64_t> queued_, given_;  ///< by port
  Machine::History history_;
  Vec<Run> runs_;
  bool stale_ = false;  ///< the machine has not run since it was last given work
};

}  // namespace steel::passes
