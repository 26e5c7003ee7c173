#pragma once

#include <steel/compiler/analysis/waits.hpp>
#include <steel/compiler/verify/model_run.hpp>

#include <cstdint>
#include <utility>

namespace libsteel::passes {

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
        if (!action.uses_lock() || design.locks[action.cell].role == ir::LockRole::space) continue;
        const bool waits = action.takes_lock();
        if (waits ? marked[actor] : awaited[action.cell]) mark(waits ? awaited[action.cell] : marked[actor]);
      }
    }
  }
}

/// The actors that have a part in results which are made but not drained. The model runs ahead, so a real core
/// need not have begun on those yet.
constexpr Vec<bool> unfinished(const Model& model, const ModelRun& model_run) {
  const ir::Design& design = *model.design;
  Vec<bool> found(model.actors.size());
  ModelRun emptied = model_run;
  for (int port = 0; port < emptied.queued.size(); ++port)
    if (design.host_ports[port].direction == hw::Direction::s2mm) ++emptied.queued[port];
  emptied.settle();
  for (int port = 0; port < emptied.queued.size(); ++port)
    found[port] =
        design.host_ports[port].direction == hw::Direction::s2mm && emptied.moved(port) > model_run.moved(port);
  if (found.find(true) >= 0) spread_upstream(model, found);
  return found;
}

/// Proves that workers have done with a parameter's value when the host sets it again, in this call or in the next.
class SettingCheck : CallPass {
 public:
  /// `model_run` is at the end of a phase.
  constexpr SettingCheck(const CallPass& pass, const ModelRun& model_run) : CallPass(pass), model_run_(model_run) {}

  constexpr bool before_next_phase() {
    Vec<bool> behind;
    for (const Setting& setting : call_.phases[model_run_.phase + 1].settings) {
      for (int copy = 0; copy < design_.parameters.size(); ++copy) {
        const ir::ParameterCopy& kept = design_.parameters[copy];
        if (kept.name_id != setting.parameter || state_of(copy) == not_set) continue;
        if (behind.empty()) behind = unfinished(model_, model_run_);
        const int actor = model_.actor_of(kept.core), place = model_.place_of(actor), lock = lock_of(kept);
        const bool waits = lock >= 0 ? model_run_.state.cells[lock] == 0
                                     : model_run_.state.cells[place] == checker_.at_rest.cells[place];
        if (waits && !behind[actor] && !may_read_late(copy)) continue;
        return failure_("the runtime sets ", names_(setting.parameter), " again while ",
                        names_(design_.cores[kept.core].name_id),
                        " may still need its old value; drain what that worker makes first", names_.at(setting.where));
      }
    }
    return true;
  }

  constexpr bool before_next_call() {
    for (int copy = 0; copy < design_.parameters.size(); ++copy) {
      if (!may_read_late(copy)) continue;
      const ir::ParameterCopy& kept = design_.parameters[copy];
      return failure_("the call can return before ", names_(design_.cores[kept.core].name_id), " has read ",
                      names_(kept.name_id), ", which the next call sets again; drain something that the worker makes",
                      names_.at(kept.name_id));
    }
    return true;
  }

 private:
  [[nodiscard]] constexpr std::int64_t state_of(int copy) const {
    return model_run_.state.cells[model_.parameter_cell(copy) + 1];
  }
  [[nodiscard]] constexpr int lock_of(const ir::ParameterCopy& kept) const {
    return design_.cores[kept.core].slots[kept.slot].acquire;
  }

  /// Whether the actor has a part in a drain that the host has waited for.
  constexpr bool feeds_awaited_drain(ActorId actor) {
    if (feeds_awaited_drain_.empty()) {
      feeds_awaited_drain_.resize(model_.actors.size());
      for (int transfer = 0; transfer < call_.transfers.size(); ++transfer) {
        const Transfer& at = call_.transfers[transfer];
        if (at.due <= model_run_.phase && !design_.host_ends[at.end].fills)
          feeds_awaited_drain_[model_run_.port_of(transfer)] = true;
      }
      spread_upstream(model_, feeds_awaited_drain_);
    }
    return feeds_awaited_drain_[actor];
  }

  [[nodiscard]] constexpr Effort effort(int core) const {
    return effort_of(design_.programs[design_.cores[core].program], [&](int word, std::int64_t& value) {
      for (int copy = 0; copy < design_.parameters.size(); ++copy) {
        if (design_.parameters[copy].core != core || design_.parameters[copy].word != word) continue;
        value = model_run_.state.cells[model_.parameter_cell(copy)];
        return state_of(copy) != not_set;
      }
      return false;
    });
  }

  /// Whether the core has no work left when a call returns: all its work leads to an object or a word that it hands on,
  /// and no worker swallows what it is handed.
  [[nodiscard]] constexpr bool rests_between_calls(int index) const {
    for (const ir::CoreConfig& core : design_.cores) {
      const Vec<ir::Op>& ops = design_.programs[core.program].ops;
      int last_work = -1, last_output = -1;
      for (int id = 0; id < ops.size(); ++id) {
        const ir::Op& op = ops[id];
        const bool works = op.code == ir::Opcode::call || op.code == ir::Opcode::store;
        if (works) last_work = id;
        if (op.code == ir::Opcode::send || op.code == ir::Opcode::give ||
            (op.code == ir::Opcode::call && design_.kernels[op.kernel()].cascade_writes > 0) ||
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
    if (state_of(copy) != was_read || feeds_awaited_drain(model_.actor_of(kept.core))) return false;
    if (lock_of(kept) >= 0) {
      const Effort pass = effort(kept.core);
      // A core that already waits for its parameters reads them at once.
      if (pass == Effort::idles || (pass == Effort::waits && rests_between_calls(kept.core))) return false;
    }

    constexpr std::int64_t plenty = std::int64_t{1} << 62;
    ModelRun counted{checked_}, stopped = counted;
    counted.state.stop_before(copy, plenty);
    counted.finish(model_run_.phase);
    stopped.state.stop_before(copy, plenty - counted.state.counters.back());
    if (!stopped.finish(model_run_.phase)) return false;
    // A call also returns no sooner than its fills end.
    for (int transfer = 0; model_run_.phase + 1 == call_.phases.size() && transfer < call_.transfers.size(); ++transfer)
      if (!stopped.complete(transfer)) return false;
    return true;
  }

  const ModelRun& model_run_;
  Vec<bool> feeds_awaited_drain_;  ///< by actor
};

}  // namespace libsteel::passes
