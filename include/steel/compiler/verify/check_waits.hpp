#pragma once

#include <steel/compiler/verify/check_settings.hpp>
#include <steel/compiler/verify/explain.hpp>
#include <steel/compiler/verify/read_back.hpp>

#include <cstdint>

namespace libsteel::passes {

/// Runs a call on the model, and proves or refutes that it ends, and ends clean.
class WaitCheck : CallPass {
 public:
  using CallPass::CallPass;

  constexpr bool run() {
    checked_.implied_fills.resize(layout_.totals.size());
    // Where the order cannot matter, holding the last words back is one way to start the call, and saves a run.
    const bool starts_held =
        checker_.at_call && call_.phases.size() == 1 && checker_.outcome == Outcome::rests && !model_.has_merge();
    if (starts_held) {
      const ModelRun held = without_last_words();
      model_run_ = held;
      for (std::int64_t& limit : model_run_.limits) limit = INT64_MAX;
      if (check_phases() && is_proved()) find_implied_fills(held);
    } else if (check_phases()) {
      ReadBack{checked_, failure_}.run();
      if (checker_.at_call && is_proved()) find_implied_fills(without_last_words());
    }
    return !failure_;
  }

 private:
  [[nodiscard]] constexpr bool is_proved() const { return checked_.modelled && checked_.unproved.empty(); }

  constexpr bool check_phases() {
    const Explanation why{*this, model_run_};
    for (int phase = 0; model_run_.outcome == Outcome::rests && phase < call_.phases.size(); ++phase) {
      if (phase > 0 && !SettingCheck{*this, model_run_}.before_next_phase()) return false;
      if (call_.phases.size() > many_phases && phase == call_.phases.size() - closing_phases) closing_ = model_run_;
      if (model_run_.phase < phase) model_run_.begin_next_phase();
      if (!model_run_.settle() && model_run_.outcome == Outcome::rests) return failure_(why.hang(model_run_.stuck()));
      note_progress();
    }
    if (model_run_.outcome == Outcome::unknown) {
      note_unproved("that a call of '", checked_.sequence.name,
                    "' ends: its waits follow no pattern that the checker can skip over");
      return true;
    }
    if (model_run_.outcome != Outcome::rests) return failure_(why.fault());
    if (!clean()) return failure_(why.leftover());
    if (!SettingCheck{*this, model_run_}.before_next_call()) return false;

    check_merges();
    checked_.modelled = repeats();
    return true;
  }

  constexpr void note_unproved(const auto&... parts) { checked_.unproved.push_if_new(base::text(parts...)); }

  /// The call, run as far as it gets while each port holds back the last word of its fills, if that moves in the
  /// closing phases.
  constexpr ModelRun without_last_words() {
    ModelRun held = closing_;
    for (int port = 0; port < layout_.totals.size(); ++port)
      if (design_.host_ports[port].direction == hw::Direction::mm2s && layout_.totals[port] > held.moved(port))
        held.limits[port] = layout_.totals[port] - 1;
    held.finish(never, &checked_.history);
    return held;
  }

  constexpr void find_implied_fills(const ModelRun& held) {
    for (int port = 0; port < held.limits.size(); ++port) {
      if (held.limits[port] == INT64_MAX) continue;
      ModelRun alone = held;
      for (int other = 0; other < held.limits.size(); ++other)
        if (other != port) alone.limits[other] = INT64_MAX;
      checked_.implied_fills[port] = !alone.finish() && alone.outcome == Outcome::rests;
    }
  }

  constexpr void note_progress() {
    for (int port = 0; call_.phases.size() > 1 && port < layout_.totals.size(); ++port)
      checked_.progress.push({model_run_.moved(port), model_run_.moved(port) < model_run_.queued[port]});
  }

  /// Whether the array is as the call found it. A producer may have taken its next empty objects early.
  constexpr bool clean() {
    const ModelState &now = model_run_.state, &before = checker_.at_rest;
    Vec<std::int64_t> cells = now.cells;
    bool same = now.counters == before.counters;
    for (const Action& action : model_.actions) {
      if (action.act != Act::acquire || cells[action.other] == before.cells[action.other]) continue;
      same = same && design_.locks[action.cell].role == ir::LockRole::space &&
             cells[action.other] > before.cells[action.other];
      cells[action.cell] += std::exchange(cells[action.other], before.cells[action.other]) - before.cells[action.other];
    }
    for (int cell = 0; cell < model_.first_parameter && same; ++cell) same = cells[cell] == before.cells[cell];
    return same;
  }

  /// Whether the next call finds the variables that decide what workers wait for as this one did.
  constexpr bool repeats() {
    for (const int cell : model_.lasting) {
      if (model_run_.state.cells[cell] == checker_.at_rest.cells[cell]) continue;
      note_unproved("that a second call ends: a variable that decides what a worker waits for keeps its value");
      return false;
    }
    return true;
  }

  /// The order at a merge cannot matter if what lies behind it has no other tie to its senders.
  constexpr void check_merges() {
    for (const Stream& merge : model_.streams) {
      if (merge.holder < 0) continue;
      const Vec<int> part = connected_parts(model_, &merge);
      bool free = call_.phases.size() == 1;
      for (int i = 0; i < merge.senders; ++i) {
        const Actor& sender = model_.actors[merge.ends[i]];
        free = free && part[merge.ends[i]] != part[merge.ends.back()];
        for (int action = sender.first; action + 2 < sender.end;
             ++action)  // it must not wait in the middle of a packet
          free = free && (model_.actions[action].act != Act::move || model_.actions[action].other == 0 ||
                          model_.actions[action + 1].act == Act::move);
      }
      if (!free)
        note_unproved("that a call of '", checked_.sequence.name, "' ends in every order of the packets of ",
                      names_(model_.actors[merge.ends.back()].name_id));
    }
  }

  /// The search for implied fills runs the model once for each port, so of many phases it covers only the last.
  static constexpr int many_phases = 32, closing_phases = 4;

  ModelRun model_run_{checked_};
  ModelRun closing_{checked_};  ///< before the phases that it covers
};

}  // namespace libsteel::passes
