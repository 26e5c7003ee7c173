#pragma once

#include <steel/compiler/analysis/expand.hpp>
#include <steel/compiler/verify/checker.hpp>

#include <cstdint>

namespace steel::passes {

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

/// Puts a setting into the model's copies of its parameter, and starts the workers that wait for it.
constexpr void apply(const Model& model, ModelState& state, const Setting& setting) {
  const ir::Design& design = *model.design;
  for (int copy = 0; copy < design.parameters.size(); ++copy) {
    const ir::ParameterCopy& where = design.parameters[copy];
    if (where.name_id != setting.parameter || model.is_opaque(model.actor_of(where.core))) continue;
    state.cells[model.parameter_cell(copy)] = setting.value;
    state.cells[model.parameter_cell(copy) + 1] = is_set;
    if (const int lock = design.cores[where.core].slots[where.slot].acquire; lock >= 0) state.cells[lock] = 1;
  }
}

/// Runs a call on the model, with queues that are never full. A copy goes on from where the original stands.
class ModelRun {
 public:
  constexpr ModelRun(const Checker& checker, const Call& call, const Layout& layout)
      : state(checker.at_rest),
        queued(layout.totals.size()),
        outcome(checker.outcome),
        model_(&checker.model),
        call_(&call),
        layout_(&layout),
        given_(queued.size()) {
    limits.resize(queued.size(), INT64_MAX);
  }

  ModelState state;
  Vec<std::int64_t> queued;  ///< by port: the words that the call has asked for so far
  Vec<std::int64_t> limits;  ///< by port: it moves no more than this
  int phase = -1;
  Outcome outcome;

  [[nodiscard]] constexpr std::int64_t moved(int port) const { return given_[port] - state.counters[port]; }
  [[nodiscard]] constexpr int port_of(int transfer) const {
    return model_->design->host_ends[call_->transfers[transfer].end].port;
  }
  [[nodiscard]] constexpr bool complete(int transfer) const {
    return moved(port_of(transfer)) >= layout_->stops[transfer];
  }

  /// The first transfer that this phase waits for in vain, or -1.
  [[nodiscard]] constexpr int stuck() const {
    for (int transfer = oldest_; transfer < next_; ++transfer)
      if (call_->transfers[transfer].due == phase && !complete(transfer)) return transfer;
    return -1;
  }

  /// Lets the array go as far as it can. True if it has done all that the phase waits for.
  /// A `history` keeps the periods that are found, for other runs.
  constexpr bool settle(ModelState::History* history = nullptr) {
    for (int port = 0; port < queued.size(); ++port) {
      const std::int64_t allowed = base::smaller(queued[port], limits[port]);
      if (!model_->is_opaque(port)) state.counters[port] += allowed - given_[port];
      given_[port] = allowed;
    }
    outcome = history != nullptr ? state.run(*history) : state.run();
    return outcome == Outcome::rests && stuck() < 0;
  }

  constexpr void begin_next_phase() {
    for (const Setting& setting : call_->phases[++phase].settings) apply(*model_, state, setting);
    const Vec<Transfer>& transfers = call_->transfers;
    for (; next_ < transfers.size() && transfers[next_].issued == phase; ++next_)
      queued[port_of(next_)] = base::larger(queued[port_of(next_)], layout_->stops[next_]);
    while (oldest_ < next_ && (transfers[oldest_].due < phase || transfers[oldest_].due == never)) ++oldest_;
  }

  /// Takes note of words that a fast-forward has moved through a port at its limit.
  constexpr void pass_over(int port, std::int64_t words) {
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
  Vec<std::int64_t> given_;    ///< by port: what the machine has been told of
  int oldest_ = 0, next_ = 0;  ///< the transfers that are queued and may still be due
};

}  // namespace steel::passes
