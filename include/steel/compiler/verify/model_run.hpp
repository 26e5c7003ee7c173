#pragma once

#include <steel/compiler/analysis/expand.hpp>
#include <steel/compiler/verify/build_model.hpp>
#include <steel/compiler/verify/model_state.hpp>

#include <cstdint>

namespace libsteel::passes {

/// The turns that the model gets before a verdict is "unproved". Compiling has fewer: it may be constant evaluation.
inline constexpr std::int64_t turns_at_compile = 400'000, turns_at_call = 50'000'000;

/// A design's model, at rest after its configuration: where each call starts, and must end.
class Checker {
 public:
  constexpr Checker(const ir::Design& design, std::int64_t turns)
      : model(ModelBuilder{design}.run()),
        at_rest(model, turns),
        outcome(at_rest.run()),
        at_call(turns == turns_at_call) {}
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;

  Model model;
  ModelState at_rest;
  Outcome outcome;
  bool at_call;  ///< else what it cannot afford is left to the call, which is always checked again
};

/// Where each transfer of a call lies in the stream of its port, in words.
struct Layout {
  Vec<std::int64_t> starts, stops;  ///< by transfer
  Vec<std::int64_t> totals;         ///< by port
  Vec<std::int64_t> turns;          ///< by port: one object of each of its ends

  constexpr Layout(const ir::Design& design, const Call& call)
      : totals(design.host_ports.size()), turns(totals.size()) {
    for (const ir::HostEnd& end : design.host_ends) turns[end.port] += end.object_bytes / hw::word_bytes;
    Vec<std::int64_t> moved(design.host_ends.size());
    starts.reserve(call.transfers.size());
    stops.reserve(call.transfers.size());
    for (const Transfer& transfer : call.transfers) {
      const ir::HostEnd& end = design.host_ends[transfer.end];
      const std::int64_t object = end.object_bytes / hw::word_bytes, turn = turns[end.port];
      std::int64_t& sum = moved[transfer.end];
      starts.push(turn == object ? sum : sum / object * turn);
      sum += transfer.words.count();
      stops.push(turn == object ? sum : base::divide_up(sum, object) * turn);
      totals[end.port] = base::larger(totals[end.port], stops.back());
    }
  }
};

/// How far the model gets a port, by the end of a phase.
struct Progress {
  std::int64_t moved = 0;
  bool blocked = false;  ///< more is queued
};

/// A call for given shapes, and what its checks have found out.
struct CheckedCall {
  const Checker& checker;
  const ir::Sequence& sequence;
  Call call;
  ScalarTape* tape = nullptr;  ///< if there is one, whatever relies on a value of the call says so there
  Layout layout{*checker.model.design, call};
  Vec<Text> unproved = {};
  /// By port, and only at a call: the drains depend on the last word of its fills, so their end implies that of these.
  Vec<bool> implied_fills = {};
  Vec<TransferId> snapshot_fills =
      {};                       ///< the transfers that must read their tensor as it was before the call; may repeat
  Vec<Progress> progress = {};  ///< by phase, then by port, as far as the model has run; empty for a single phase
  ModelState::History history = {};  ///< the periods of this call, which the scheduler need not find again
  bool modelled = false;             ///< the model has run the call to its end, and every later one will go alike
  bool may_end_unclean = false;      ///< it moves data or parameters through a part that the model has not followed
  bool parameters_may_race = false;  ///< with those of the next call, in such a part

  /// `progress` must not be empty. A phase that the model has not reached adds nothing.
  [[nodiscard]] constexpr Progress progress_at(int phase, PortId port) const {
    const int ports = layout.totals.size();
    return progress[base::smaller(phase, progress.size() / ports - 1) * ports + port];
  }
};

/// The base of each check of a call.
class CallPass {
 public:
  constexpr CallPass(CheckedCall& checked, Failure& failure) : checked_(checked), failure_(failure) {}

 protected:
  CheckedCall& checked_;
  Failure& failure_;
  const Checker& checker_ = checked_.checker;
  const Model& model_ = checker_.model;
  const ir::Design& design_ = *model_.design;
  const ir::Names& names_ = design_.names;
  Call& call_ = checked_.call;
  const Layout& layout_ = checked_.layout;
};

/// Runs a call on the model, with queues that are never full. A copy goes on from where the original stands.
class ModelRun {
 public:
  constexpr explicit ModelRun(const CheckedCall& checked)
      : state(checked.checker.at_rest),
        queued(checked.layout.totals.size()),
        limits(queued.size(), INT64_MAX),
        outcome(checked.checker.outcome),
        model_(&checked.checker.model),
        call_(&checked.call),
        layout_(&checked.layout),
        given_(queued.size()) {}

  ModelState state;
  Vec<std::int64_t> queued;  ///< by port: the words that the call has asked for so far
  Vec<std::int64_t> limits;  ///< by port: it moves no more than this
  int phase = -1;
  Outcome outcome;

  [[nodiscard]] constexpr std::int64_t moved(PortId port) const { return given_[port] - state.counters[port]; }
  [[nodiscard]] constexpr PortId port_of(TransferId transfer) const {
    return model_->design->host_ends[call_->transfers[transfer].end].port;
  }
  [[nodiscard]] constexpr bool complete(TransferId transfer) const {
    return moved(port_of(transfer)) >= layout_->stops[transfer];
  }

  /// The first transfer that this phase waits for in vain, or -1.
  [[nodiscard]] constexpr TransferId stuck() const {
    for (int transfer = oldest_; transfer < next_; ++transfer)
      if (call_->transfers[transfer].due == phase && !complete(transfer)) return transfer;
    return -1;
  }

  /// Hands the host ports what has been queued, up to their limits.
  constexpr void feed() {
    for (int port = 0; port < queued.size(); ++port) {
      const std::int64_t allowed = base::smaller(queued[port], limits[port]);
      if (!model_->is_opaque(port)) state.counters[port] += allowed - given_[port];
      given_[port] = allowed;
    }
  }

  /// Puts a setting into the model's copies of its parameter, and starts the workers that wait for it.
  constexpr void set(const Setting& setting) {
    const ir::Design& design = *model_->design;
    for (int copy = 0; copy < design.parameters.size(); ++copy) {
      const ir::ParameterCopy& where = design.parameters[copy];
      if (where.name_id != setting.parameter || model_->is_opaque(model_->actor_of(where.core))) continue;
      state.cells[model_->parameter_cell(copy)] = setting.value;
      state.cells[model_->parameter_cell(copy) + 1] = is_set;
      if (const int lock = design.cores[where.core].slots[where.slot].acquire; lock >= 0) state.cells[lock] = 1;
    }
  }

  /// Lets the array go as far as it can. True if it has done all that the phase waits for.
  /// A `history` keeps the periods that are found, for other runs.
  constexpr bool settle(ModelState::History* history = nullptr) {
    feed();
    outcome = history != nullptr ? state.run(*history) : state.run();
    return outcome == Outcome::rests && stuck() < 0;
  }

  constexpr void begin_next_phase() {
    STEEL_ASSERT(phase + 1 < call_->phases.size());
    for (const Setting& setting : call_->phases[++phase].settings) set(setting);
    const Vec<Transfer>& transfers = call_->transfers;
    for (; next_ < transfers.size() && transfers[next_].issued == phase; ++next_)
      queued[port_of(next_)] = base::larger(queued[port_of(next_)], layout_->stops[next_]);
    while (oldest_ < next_ && (transfers[oldest_].due < phase || transfers[oldest_].due == never)) ++oldest_;
  }

  /// Takes note of words that a fast-forward has moved through a port at its limit.
  constexpr void pass_over(PortId port, std::int64_t words) {
    limits[port] += words;
    given_[port] += words;
  }

  /// True if the call gets to its end, or to that of phase `last`.
  constexpr bool finish(int last = never, ModelState::History* history = nullptr) {
    if (phase < 0) begin_next_phase();
    while (settle(history)) {
      if (phase == last || phase == call_->phases.size() - 1) return true;
      begin_next_phase();
    }
    return false;
  }

 private:
  const Model* model_;
  const Call* call_;
  const Layout* layout_;
  Vec<std::int64_t> given_;    ///< by port: what `state` has been told of
  int oldest_ = 0, next_ = 0;  ///< the transfers that are queued and may still be due
};

}  // namespace libsteel::passes
