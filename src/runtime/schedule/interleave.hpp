#pragma once

#include <steel/compiler/analysis/expand.hpp>

#include <cstdint>

namespace libsteel::passes {

/// The transfers of a call as its ports see them: ends that share a port are cut into objects, which take turns.
/// Here `Transfer::end` is the port's first end.
constexpr Vec<Transfer> interleave(const ir::Design& design, const Vec<Transfer>& transfers, ScalarTape* tape) {
  const auto port_of = [&](TransferId transfer) { return design.host_ends[transfers[transfer].end].port; };
  struct Cursor {
    int end = 0;
    int transfer = 0;
    std::int64_t done = 0;
  };
  Vec<Transfer> result;
  Vec<int> dealt(design.host_ports.size(), -1);  // by port: the last phase that has been dealt
  for (int first = 0; first < transfers.size(); ++first) {
    const int port = port_of(first), phase = transfers[first].issued;
    Vec<Cursor> lanes;
    for (int end = 0; end < design.host_ends.size(); ++end)
      if (design.host_ends[end].port == port) lanes.push({end, first});
    if (lanes.size() == 1) result.push(transfers[first]);
    if (lanes.size() == 1 || std::exchange(dealt[port], phase) == phase) continue;

    for (int turn = 0; true; ++turn) {
      Cursor& at = lanes[turn % lanes.size()];
      std::int64_t wanted = design.host_ends[at.end].object_bytes / hw::word_bytes;
      for (; wanted > 0 && at.transfer < transfers.size() && transfers[at.transfer].issued == phase;
           ++at.transfer, at.done = 0) {
        const Transfer& from = transfers[at.transfer];
        if (from.end != at.end) continue;
        const std::int64_t taken = base::smaller(wanted, from.words.count() - at.done);
        ir::cut(from.words, at.done, at.done + taken, [&](const ir::Pattern& part) {
          result.push({lanes[0].end, from.argument, part, phase, from.due, {}, from.node});
        });
        wanted -= taken;
        at.done += taken;
        if (at.done < from.words.count()) break;
      }
      if (wanted > 0) break;
    }
  }
  if (result.size() > transfers.size())
    merge_runs(result, design.host_ends.size(), tape, [&](const Transfer& part) {
      return design.host_ports[design.host_ends[part.end].port].packet >= 0 ? -1 : part.end;
    });
  return result;
}

}  // namespace libsteel::passes
