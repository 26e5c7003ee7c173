#pragma once

#include <steel/passes/check_settings.hpp>
#include <steel/passes/explain.hpp>

#include <cstdint>

namespace steel::passes {

/// Plays a call on the model, and proves or refutes that it ends, and ends clean.
class WaitCheck {
 public:
  constexpr WaitCheck(const Checker& checker, const ir::Sequence& sequence, Call& call, const Layout& layout,
                      Vec<Text>& doubts, Failure& failure)
      : play(checker, call, layout),
        checker_(checker),
        model_(checker.model),
        design_(*model_.design),
        names_(design_.names),
        sequence_(sequence),
        call_(call),
        layout_(layout),
        doubts_(doubts),
        failure_(failure) {}

  Rehearsal play;               ///< before `run`, it may be given a head start in the first phase
  bool modelled = false;        ///< the model has played the call to its end, and every later one will go alike
  bool unheard_reader = false;  ///< see `SettingCheck`

  /// If the model is folded, this may be false with no failure recorded.
  constexpr bool run() {
    const Explanation why{model_, call_, layout_, checker_.at_rest, play};
    for (int phase = 0, unread = 0; play.outcome == Outcome::rests && phase < call_.phases.size(); ++phase) {
      if (phase > 0 && !SettingCheck{checker_, call_, layout_, play, failure_}.before_next_phase()) return false;
      if (play.phase < phase) play.begin_next_phase();
      if (!play.settle() && play.outcome == Outcome::rests) return !model_.folded && failure_(why.hang(play.stuck()));
      await_read_back(unread);
    }
    if (play.outcome == Outcome::unknown) {
      doubt("that a call of '", sequence_.name, "' ends: its waits follow no pattern that the checker can leap over");
      return true;
    }
    if (play.outcome != Outcome::rests) return !model_.folded && failure_(why.fault());
    if (!clean()) return !model_.folded && failure_(why.leftover());
    SettingCheck settings{checker_, call_, layout_, play, failure_};
    if (!settings.before_next_call()) return false;
    unheard_reader = settings.met_unheard_reader();
    check_merges();
    modelled = repeats();
    return true;
  }

 private:
  constexpr void doubt(const auto&... parts) { doubts_.push_if_new(base::text(parts...)); }

  /// A wait also covers the fills that have finished by then, if a later drain might overwrite what they read.
  constexpr void await_read_back(int& oldest) {
    if (play.phase + 1 == call_.phases.size()) return;
    for (int i = oldest; i < call_.transfers.size() && call_.transfers[i].issued <= play.phase; ++i) {
      Transfer& transfer = call_.transfers[i];
      const bool exposed = transfer.due == never && sequence_.arguments[transfer.argument].access != ir::Access::in;
      if (exposed && !model_.is_opaque(play.port_of(i)) && play.complete(i)) transfer.due = play.phase;
      if (i == oldest && (!exposed || transfer.due != never)) ++oldest;
    }
  }

  /// Whether the array is as the call found it. A producer may have taken its next empty objects early.
  constexpr bool clean() {
    const Machine &now = play.machine, &before = checker_.at_rest;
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
      if (play.machine.cells[cell] == checker_.at_rest.cells[cell]) continue;
      doubt("that a second call ends: a variable that decides what a worker waits for keeps its value");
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
        doubt("that a call of '", sequence_.name, "' ends in every order of the packets of ",
              names_(model_.actors[merge.ends.back()].subject));
    }
  }

  const Checker& checker_;
  const Model& model_;
  const ir::Design& design_;
  const ir::Names& names_;
  const ir::Sequence& sequence_;
  Call& call_;
  const Layout& layout_;
  Vec<Text>& doubts_;
  Failure& failure_;
};

}  // namespace steel::passes
