#pragma once

#include <steel/compiler/verify/model_run.hpp>

#include <cstdint>

namespace libsteel::passes {

/// Puts into one sentence why a run went wrong. Fixes are found by trying them on the model.
class Explanation : CallPass {
 public:
  constexpr Explanation(const CallPass& pass, const ModelRun& failed) : CallPass(pass), failed_(failed) {}

  [[nodiscard]] constexpr Text fault() const {
    const ModelState& state = failed_.state;
    if (failed_.outcome == Outcome::endless)
      return base::text("the array never comes to rest: some workers or DMA channels run without any fill or drain");
    const Action& action = state.action_of(state.culprit);
    const Text who = names_(model_.actors[state.culprit].name_id);
    if (action.act == Act::parameter) {
      const ir::NameId parameter = design_.parameters[action.other].name_id;
      return base::text(who, " reads ", names_(parameter), " before the call has set it", names_.at(parameter));
    }
    if (action.act == Act::load) {
      const ir::Region& table = design_.regions[action.jump];
      const int bytes = ir::traits(model_.actors[state.culprit].program->ops[action.other].type).bytes;
      return base::text(who, " uses index ", state.cells[action.index], " of ", names_(table.name_id), ", which has ",
                        base::counted(table.initial.size() / bytes, "element"), names_.at(table.name_id));
    }
    const Text what = names_(design_.locks[action.cell].name_id);
    if (action.act == Act::release)
      return base::text(who, " releases more objects of ", what, " than it holds", names_.at(action.where));
    return base::text(who, " raises ", what, " above 63, the most that a lock holds", names_.at(action.where));
  }

  /// Why `transfer` does not finish.
  [[nodiscard]] constexpr Text hang(TransferId index) const {
    const Transfer& transfer = call_.transfers[index];
    const int port = failed_.port_of(index);
    const bool fills = design_.host_ends[transfer.end].fills;
    const Text name = names_(design_.host_ends[transfer.end].name_id);
    Vec<ActorId> chain;
    const int last = follow(port, chain);
    if (last >= 0) return deadlock(chain, last);
    if (const Text rates = unbalanced(); !rates.empty()) return rates;

    const int end = chain.back();
    for (int later = 0; later < call_.transfers.size(); ++later) {
      if (failed_.port_of(later) != end || call_.transfers[later].issued <= failed_.phase) continue;
      return base::text("the runtime waits for the drain of ", name, names_.at(call_.phases[failed_.phase].wait),
                        ", which needs the ", is_fill(end) ? "fill" : "drain", " of ", port_name(end),
                        " that comes only after that wait", names_.at(call_.transfers[later].where));
    }
    return base::text("the ", fills ? "fill" : "drain", " of ", name, " never finishes: it moves ",
                      amount(port, layout_.stops[index]), " and gets to ", amount(port, failed_.moved(port)),
                      ", because ", dead_end(end), names_.at(transfer.where));
  }

  /// What a call that finished leaves behind.
  [[nodiscard]] constexpr Text leftover() const {
    const char* const effect = ", so the next call would go wrong";
    ModelRun emptied = failed_;
    for (int port = 0; port < emptied.queued.size(); ++port)
      emptied.queued[port] += is_fill(port) || model_.is_opaque(port) || runs_free(port) ? 0 : plenty;
    emptied.settle();
    for (int port = 0; port < emptied.queued.size(); ++port) {
      const std::int64_t drained = failed_.moved(port), made = emptied.moved(port);
      if (is_fill(port) || made == drained) continue;
      return base::text(port_name(port), " makes ", amount(port, made), " and the call drains ", amount(port, drained),
                        ", which leaves ", amount(port, made - drained), " over", effect,
                        names_.at(design_.host_ports[port].name_id));
    }
    for (int transfer = 0; transfer < call_.transfers.size(); ++transfer)
      if (!failed_.complete(transfer)) return hang(transfer);
    if (const Text rates = unbalanced(); !rates.empty()) return rates;

    for (int actor = model_.actors.size() - 1; actor >= 0 && model_.actors[actor].kind == ActorKind::core; --actor) {
      if (!strays(actor)) continue;
      return base::text("the call ends with ", names_(model_.actors[actor].name_id),
                        " in the middle of its body, where it ", wait_of(actor), effect,
                        names_.at(failed_.state.action_of(actor).where));
    }
    return imbalance(effect);
  }

 private:
  static constexpr std::int64_t plenty = std::int64_t{1} << 40;

  /// Names a lock that the call has changed, best one that counts full objects, or else a channel that it has.
  [[nodiscard]] constexpr Text imbalance(const char* effect) const {
    int changed = -1;
    for (int lock = 0; lock < design_.locks.size(); ++lock)
      if (failed_.state.cells[lock] != at_rest_.cells[lock] &&
          (changed < 0 || design_.locks[lock].role == ir::LockRole::data))
        changed = lock;
    const auto sentence = [&](ir::NameId name_id, const auto&... counts) {
      return base::text("the call does not leave ", names_(name_id), " as it found it: ", counts..., effect,
                        names_.at(name_id));
    };
    if (changed >= 0) {
      const ir::Lock& lock = design_.locks[changed];
      const char* const counted = lock.role == ir::LockRole::data    ? "its full objects"
                                  : lock.role == ir::LockRole::space ? "its empty objects"
                                                                     : "its counts";
      return sentence(lock.name_id, counted, " in tile ", lock.tile, " go from ", at_rest_.cells[changed], " to ",
                      failed_.state.cells[changed]);
    }
    int actor = model_.actors.size() - 1;
    while (actor > 0 && !strays(actor)) --actor;
    const std::int64_t before = at_rest_.counters[actor], after = failed_.state.counters[actor];
    if (before == after) return sentence(model_.actors[actor].name_id, "its DMA ends at another of its descriptors");
    return sentence(model_.actors[actor].name_id, "the words that its DMA has yet to move of a descriptor go from ",
                    before, " to ", after);
  }

  [[nodiscard]] constexpr bool is_fill(PortId port) const {
    return design_.host_ports[port].direction == hw::Direction::mm2s;
  }
  [[nodiscard]] constexpr Text port_name(PortId port) const { return names_(design_.host_ports[port].name_id); }

  /// Whether a drain could go on with no fill at all.
  [[nodiscard]] constexpr bool runs_free(PortId port) const {
    ModelState idle = at_rest_;
    idle.counters[port] = plenty;
    return idle.run() != Outcome::rests || idle.counters[port] == 0;
  }

  [[nodiscard]] constexpr Text amount(PortId port, std::int64_t words) const {
    const std::int64_t turn = layout_.turns[port];
    const bool objects = turn > 1 && words % turn == 0;
    return base::counted(objects ? words / turn : words, objects ? "object" : "word");
  }

  [[nodiscard]] constexpr bool strays(ActorId actor) const {
    const ModelState& now = failed_.state;
    bool differs = now.cells[model_.place_of(actor)] != at_rest_.cells[model_.place_of(actor)] ||
                   now.counters[actor] != at_rest_.counters[actor];
    for (int i = model_.actors[actor].first; i < model_.actors[actor].end; ++i) {
      const Action& action = model_.actions[i];
      differs = differs || (action.act == Act::enter && now.counters[action.other] != at_rest_.counters[action.other]);
    }
    return differs;
  }

  /// The actor that could let `actor` go on, or -1.
  [[nodiscard]] constexpr ActorId blocker(ActorId actor) const {
    const Action& action = failed_.state.action_of(actor);
    if (action.act == Act::halt) return -1;
    if (action.act == Act::move) {
      if (failed_.state.counters[actor] == 0) return -1;
      const Stream& stream = model_.streams[action.cell];
      if (stream.holder >= 0 && actor != stream.ends.back()) return stream.ends.back();
      if (stream.holder >= 0 && failed_.state.cells[stream.holder] >= 0)
        return static_cast<int>(failed_.state.cells[stream.holder]);
      for (const int end : stream.ends)
        if (!failed_.state.ready(end, action.cell)) return end;
      return -1;
    }
    for (int other = 0; other < model_.actors.size(); ++other) {
      for (int i = model_.actors[other].first; i < model_.actors[other].end; ++i) {
        const Action& theirs = model_.actions[i];
        if ((theirs.act == Act::give || theirs.act == Act::release) && theirs.cell == action.cell) return other;
      }
    }
    return -1;
  }

  /// Lists who waits for whom. Returns where the list closes into a cycle, or -1 if it ends.
  constexpr int follow(ActorId actor, Vec<ActorId>& chain) const {
    for (; actor >= 0 && chain.find(actor) < 0; actor = blocker(actor)) chain.push(actor);
    return actor < 0 ? -1 : chain.find(actor);
  }

  /// "waits for data in fifo 'in'"
  [[nodiscard]] constexpr Text wait_of(ActorId actor) const {
    const Action& action = failed_.state.action_of(actor);
    if (action.act == Act::halt)
      return base::text(model_.actors[actor].kind == ActorKind::core ? "uses a cascade that it lacks"
                                                                     : "has no descriptors");
    if (action.act == Act::move)
      return base::text("waits for its ", action.cell < design_.cascades.size() ? "cascade" : "stream");
    const ir::Lock& lock = design_.locks[action.cell];
    return base::text("waits for ",
                      lock.role == ir::LockRole::space  ? "space in "
                      : lock.role == ir::LockRole::data ? "data in "
                                                        : "",
                      names_(lock.name_id));
  }

  [[nodiscard]] constexpr Text dead_end(ActorId actor) const {
    if (model_.actors[actor].kind != ActorKind::host) {
      const Action& action = failed_.state.action_of(actor);
      const bool parameter = action.act == Act::take && design_.locks[action.cell].role == ir::LockRole::parameters;
      return base::text(names_(model_.actors[actor].name_id), " ", wait_of(actor),
                        parameter ? ", and each set() starts only one pass of its body" : "");
    }
    Text cause = base::text(port_name(actor), is_fill(actor) ? " is filled with " : " is drained of ",
                            amount(actor, failed_.queued[actor]));
    const auto enough = [&](std::int64_t turns) {
      ModelRun more = failed_;
      more.queued[actor] += turns * layout_.turns[actor];
      return more.settle();
    };
    if (layout_.turns[actor] == 0 || failed_.stuck() < 0) return cause;
    std::int64_t low = 0, high = 1;
    for (; !enough(high); low = high, high *= 16)
      if (high > INT32_MAX) return cause;
    while (high - low > 1) (enough((low + high) / 2) ? high : low) = (low + high) / 2;
    return cause << " and needs " << amount(actor, failed_.queued[actor] + high * layout_.turns[actor]);
  }

  [[nodiscard]] constexpr Text deadlock(const Vec<ActorId>& chain, int first) const {
    if (const Text rates = unbalanced(); !rates.empty()) return rates;
    bool workers = false;
    for (int i = first; i < chain.size(); ++i) workers = workers || model_.actors[chain[i]].kind == ActorKind::core;
    Text cycle;
    ir::Where where;
    for (int i = first; i < chain.size(); ++i) {
      const Actor& actor = model_.actors[chain[i]];
      if (workers && actor.kind != ActorKind::core) continue;
      cycle << (cycle.empty() ? "" : ", ") << (workers ? "" : "a DMA of ") << names_(actor.name_id) << " "
            << wait_of(chain[i]);
      if (where.line == 0) where = failed_.state.action_of(chain[i]).where;
    }
    for (int i = chain.size() - 1; i >= first; --i) {
      const Action& action = failed_.state.action_of(chain[i]);
      if (action.act == Act::move || design_.locks[action.cell].role != ir::LockRole::space) continue;
      if (action.act == Act::take && action.amount > 1) continue;  // that lock counts repeats, not objects
      const ir::NameId name_id = design_.locks[action.cell].name_id;
      const int depth = design_.locks[action.cell].initial + design_.locks[action.cell + 1].initial;
      for (int more = 1; depth + more <= 32; ++more)
        if (works_deeper(name_id, more))
          return base::text(names_(name_id), " needs depth ", depth + more, ", has ", depth,
                            ", or the design deadlocks: ", cycle, names_.at(name_id));
    }
    return base::text("the design deadlocks: ", cycle, names_.at(where));
  }

  [[nodiscard]] constexpr bool works_deeper(ir::NameId name_id, int more) const {
    ModelRun deeper = failed_;
    for (int lock = 0; lock < design_.locks.size(); ++lock)
      if (design_.locks[lock].name_id == name_id && design_.locks[lock].role == ir::LockRole::space)
        deeper.state.cells[lock] += more;
    bool works = deeper.finish();
    for (int transfer = 0; transfer < call_.transfers.size(); ++transfer) works = works && deeper.complete(transfer);
    return works;
  }

  /// Two workers that share two fifos, and go through them in different proportions.
  [[nodiscard]] constexpr Text unbalanced() const {
    Vec<Vec<std::int64_t>> rates;
    for (const ir::CoreConfig& core : design_.cores)
      rates.push(rates_of(design_.programs[core.program], core.slots.size()));
    for (int a = 0; a < rates.size(); ++a)
      for (int b = a + 1; b < rates.size(); ++b)
        if (const Text found = unbalanced(design_.cores[a], rates[a], design_.cores[b], rates[b]); !found.empty())
          return found;
    return {};
  }

  [[nodiscard]] constexpr Text unbalanced(const ir::CoreConfig& a, const Vec<std::int64_t>& of_a,
                                          const ir::CoreConfig& b, const Vec<std::int64_t>& of_b) const {
    const auto bytes = [&](const ir::Slot& slot) { return design_.regions[slot.objects[0]].bytes; };
    int first_a = -1, first_b = -1;
    for (int i = 0; i < of_a.size(); ++i) {
      for (int j = 0; j < of_b.size(); ++j) {
        if (a.slots[i].name_id != b.slots[j].name_id || of_a[i] == 0 || of_b[j] == 0 ||
            bytes(a.slots[i]) != bytes(b.slots[j]) || !one_to_one(a.slots[i].name_id))
          continue;
        if (first_a < 0) first_a = i, first_b = j;
        if (of_a[first_a] * of_b[j] == of_a[i] * of_b[first_b]) continue;
        return base::text("the rates do not balance: ", names_(a.name_id), " moves ",
                          base::counted(of_a[first_a], "object"), " of ", names_(a.slots[first_a].name_id), " for ",
                          of_a[i], " of ", names_(a.slots[i].name_id), ", but ", names_(b.name_id), " moves ",
                          of_b[first_b], " for ", of_b[j], names_.at(b.name_id));
      }
    }
    return {};
  }

  /// Whether each object that enters the fifo leaves it once, from one producer.
  [[nodiscard]] constexpr bool one_to_one(ir::NameId name_id) const {
    for (const ir::Channel& channel : design_.channels)
      for (const ir::Bd& bd : channel.chain)
        if (channel.name_id == name_id && (bd.packet >= 0 || bd.acquire.lock < 0)) return false;
    return true;
  }

  const ModelState& at_rest_ = checker_.at_rest;
  const ModelRun& failed_;
};

}  // namespace libsteel::passes
