#pragma once

#include <steel/passes/idle.hpp>
#include <steel/passes/rehearsal.hpp>

#include <cstdint>
#include <utility>

namespace steel::passes {

/// Marks every actor whose data can reach a marked one.
constexpr void spread_upstream(const Model& model, Vec<bool>& marked) {
  const ir::Design& design = *model.design;
  Vec<bool> awaited(design.locks.size());
  for (bool again = true; std::exchange(again, false);) {
    const auto mark = [&](bool& flag) { again = !std::exchange(flag, true) || again; };
    for (const Stream& stream : model.streams)
      for (int sink = stream.senders; sink < stream.ends.size(); ++sink)
        for (int i = 0; i < stream.senders && marked[stream.ends[sink]]; ++i) mark(marked[stream.ends[i]]);
    for (int actor = 0; actor < marked.size(); ++actor) {
      for (int i = model.actors[actor].first; i < model.actors[actor].end; ++i) {
        const Action& action = model.actions[i];
        if (action.act > Act::release || design.locks[action.cell].role == ir::LockRole::space) continue;
        const bool waits = action.act == Act::take || action.act == Act::acquire;
        if (waits ? marked[actor] : awaited[action.cell]) mark(waits ? awaited[action.cell] : marked[actor]);
      }
    }
  }
}

/// The actors that have a part in results which are made but not drained. The model runs ahead, so a real core
/// need not have begun on those yet.
constexpr Vec<bool> unfinished(const Model& model, const Rehearsal& play) {
  const ir::Design& design = *model.design;
  Vec<bool> found(model.actors.size());
  Rehearsal emptied = play;
  for (int port = 0; port < emptied.queued.size(); ++port)
    if (design.host_ports[port].direction == hw::Direction::s2mm) ++emptied.queued[port];
  emptied.settle();
  for (int port = 0; port < emptied.queued.size(); ++port)
    found[port] = design.host_ports[port].direction == hw::Direction::s2mm && emptied.moved(port) > play.moved(port);
  if (found.find(true) >= 0) spread_upstream(model, found);
  return found;
}

/// Proves that workers have done with a parameter's value when the host sets it again, in this call or in the next.
class SettingCheck {
 public:
  /// `play` is at the end of a phase.
  constexpr SettingCheck(const Checker& checker, const Call& call, const Layout& layout, const Rehearsal& play,
                         Failure& failure)
      : checker_(checker),
        model_(checker.model),
        design_(*model_.design),
        names_(design_.names),
        call_(call),
        layout_(layout),
        play_(play),
        failure_(failure) {}

  constexpr bool before_next_phase() {
    Vec<bool> behind;
    for (const Setting& setting : call_.phases[play_.phase + 1].settings) {
      for (int copy = 0; copy < design_.parameters.size(); ++copy) {
        const ir::ParameterCopy& kept = design_.parameters[copy];
        if (kept.subject != setting.parameter || state_of(copy) == not_set) continue;
        if (behind.empty()) behind = unfinished(model_, play_);
        const int actor = model_.actor_of(kept.core), place = model_.place_of(actor), lock = lock_of(kept);
        const bool waits =
            lock >= 0 ? play_.machine.cells[lock] == 0 : play_.machine.cells[place] == checker_.at_rest.cells[place];
        if (waits && !behind[actor] && !may_read_late(copy)) continue;
        return failure_("the runtime sets ", names_(setting.parameter), " again while ",
                        names_(design_.cores[kept.core].subject),
                        " may still need its old value; drain what that worker makes first", names_.at(setting.where));
      }
    }
    return true;
  }

  constexpr bool before_next_call() {
    for (int copy = 0; copy < design_.parameters.size(); ++copy) {
      if (!may_read_late(copy)) continue;
      const ir::ParameterCopy& kept = design_.parameters[copy];
      return failure_("the call can return before ", names_(design_.cores[kept.core].subject), " has read ",
                      names_(kept.subject), ", which the next call sets again; drain something that the worker makes",
                      names_.at(kept.subject));
    }
    return true;
  }

  /// Whether some reader had no part in a drain, so that the verdict rests on how much its fifos hold.
  [[nodiscard]] constexpr bool met_unheard_reader() const { return unheard_; }

 private:
  [[nodiscard]] constexpr std::int64_t state_of(int copy) const {
    return play_.machine.cells[model_.parameter_cell(copy) + 1];
  }
  [[nodiscard]] constexpr int lock_of(const ir::ParameterCopy& kept) const {
    return design_.cores[kept.core].slots[kept.slot].acquire;
  }

  /// Whether the actor has a part in a drain that the host has waited for.
  constexpr bool is_heard(int actor) {
    if (heard_.empty()) {
      heard_.resize(model_.actors.size());
      for (int transfer = 0; transfer < call_.transfers.size(); ++transfer) {
        const Transfer& at = call_.transfers[transfer];
        if (at.due <= play_.phase && !design_.host_ends[at.end].fills) heard_[play_.port_of(transfer)] = true;
      }
      spread_upstream(model_, heard_);
    }
    return heard_[actor];
  }

  [[nodiscard]] constexpr Effort effort(int core) const {
    return effort_of(design_.programs[design_.cores[core].program], [&](int word, std::int64_t& value) {
      for (int copy = 0; copy < design_.parameters.size(); ++copy) {
        if (design_.parameters[copy].core != core || design_.parameters[copy].word != word) continue;
        value = play_.machine.cells[model_.parameter_cell(copy)];
        return state_of(copy) != not_set;
      }
      return false;
    });
  }

  /// Whether the core has no work left when a call returns: all its work leads to an object or a word that it hands on,
  /// and no worker swallows what it is handed.
  [[nodiscard]] constexpr bool rests_between_calls(int index) const {
    for (const ir::Core& core : design_.cores) {
      const Vec<ir::Op>& ops = design_.programs[core.program].ops;
      int last_work = -1, last_output = -1;
      for (int id = 0; id < ops.size(); ++id) {
        const ir::Op& op = ops[id];
        const bool works = op.code == ir::Opcode::call || op.code == ir::Opcode::store;
        if (works) last_work = id;
        if (op.code == ir::Opcode::send || op.code == ir::Opcode::give ||
            (op.code == ir::Opcode::call && design_.kernels[static_cast<int>(op.imm)].cascade_writes > 0) ||
            (op.code == ir::Opcode::release && design_.locks[core.slots[op.slot].release].role == ir::LockRole::data))
          last_output = id;
      }
      if (last_output < 0 || (&core == &design_.cores[index] && last_output < last_work)) return false;
    }
    return true;
  }

  /// Whether the host can get as far as it is while a core has yet to make its last read of the copy.
  constexpr bool may_read_late(int copy) {
    const ir::ParameterCopy& kept = design_.parameters[copy];
    if (state_of(copy) != was_read || is_heard(model_.actor_of(kept.core))) return false;
    if (lock_of(kept) >= 0) {
      const Effort pass = effort(kept.core);
      // A core that already waits for its parameters reads them at once.
      if (pass == Effort::idles || (pass == Effort::waits && rests_between_calls(kept.core))) return false;
    }
    unheard_ = true;

    constexpr std::int64_t plenty = std::int64_t{1} << 62;
    Rehearsal counted{checker_, call_, layout_}, stopped = counted;
    counted.machine.stop_before(copy, plenty);
    counted.finish(play_.phase);
    stopped.machine.stop_before(copy, plenty - counted.machine.counters.back());
    if (!stopped.finish(play_.phase)) return false;
    // A call also returns no sooner than its fills end.
    for (int transfer = 0; play_.phase + 1 == call_.phases.size() && transfer < call_.transfers.size(); ++transfer)
      if (!stopped.complete(transfer)) return false;
    return true;
  }

  const Checker& checker_;
  const Model& model_;
  const ir::Design& design_;
  const ir::Names& names_;
  const Call& call_;
  const Layout& layout_;
  const Rehearsal& play_;
  Failure& failure_;
  Vec<bool> heard_;  ///< by actor
  bool unheard_ = false;
};

}  // namespace steel::passes
