#pragma once

#include <steel/passes/rehearsal.hpp>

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

}  // namespace steel::passes
