#pragma once

#include <steel/compiler/map/chains.hpp>
#include <steel/compiler/map/ledger.hpp>

/// What the user put on tiles by hand, and the shim channels.
namespace libsteel::passes {

constexpr bool check_pinned(Allocation& all, ir::NameId name_id, Coord tile, const Need& need) {
  return all.ledger.fits(tile, need) ||
         all.failure(all.graph.names(name_id), " ", all.ledger.explain(tile, need), all.graph.names.at(name_id));
}

/// Comes before any other lock, so that the user's locks keep their indices.
constexpr bool allocate_pinned(Allocation& all) {
  const ir::Graph& graph = all.graph;
  for (const ir::UserLock& lock : graph.locks) {
    if (!check_pinned(all, lock.name_id, lock.tile, {0, 1})) return false;
    all.ledger.add_lock(lock.name_id, ir::LockRole::custom, lock.tile, lock.initial);
  }
  all.buffer_regions.resize(graph.buffers.size(), -1);
  for (int index = 0; index < graph.buffers.size(); ++index) {
    const ir::Buffer& buffer = graph.buffers[index];
    if (buffer.tile == ir::unpinned) continue;
    if (!check_pinned(all, buffer.name_id, buffer.tile, {aligned(buffer.bytes())})) return false;
    all.add_buffer(index, buffer.tile);
  }
  for (const ir::UserChannel& user : graph.channels) {
    if (user.tile.row == 0) continue;
    ir::Channel channel{user.name_id, user.tile, user.direction, user.number, graph.fifos.size() + user.stream, {}};
    for (const ir::UserBd& bd : user.chain) {
      ir::Pattern words = bd.elements;
      to_words(words, graph.buffers[bd.buffer].element.bytes);
      const Vec<ir::Bd> visit = descriptors_for(words, hw::kind_of(user.tile));
      if (visit.empty()) return all.no_descriptors(user.name_id, user.tile);
      append_visit(channel.chain, visit, all.buffer_regions[bd.buffer], {bd.acquire, bd.acquire_count},
                   {bd.release, bd.release_count});
    }
    if (!check_pinned(all, user.name_id, user.tile, {0, 0, channel.chain.size()})) return false;
    all.ledger.add_channel(static_cast<ir::Channel&&>(channel), -1);
  }
  return true;
}

constexpr bool allocate_host_ports(Allocation& all) {
  const ir::Graph& graph = all.graph;
  ir::Design& design = all.ledger.design();
  unsigned taken[Target::max_columns][2] = {};
  Vec<int> port_of_channel(graph.channels.size()), port_of_end(graph.ends.size());
  for (int index = 0; index < graph.channels.size(); ++index) {
    const ir::UserChannel& user = graph.channels[index];
    if (user.tile.row != 0) continue;
    taken[user.tile.col][static_cast<int>(user.direction)] |= 1U << user.number;
    port_of_channel[index] = design.host_ports.push(
        {user.name_id, user.tile, user.direction, user.number, graph.fifos.size() + user.stream});
  }
  for (int index = 0; index < graph.ends.size(); ++index) {
    const ir::End& end = graph.ends[index];
    if (end.owner != ir::Owner::host) continue;
    const int node = all.netlist.node_of_end[index];
    const ir::NameId name_id = graph.fifos[end.fifo].name_id;
    const Coord tile = all.netlist.nodes[node].tile;
    unsigned& numbers = taken[tile.col][static_cast<int>(direction_of(end))];
    const int number = __builtin_ctz(~numbers);
    if (number >= hw::resources(tile).channels)
      return all.fail(node, graph.names(name_id), " is the third to be ", end.produces ? "filled" : "drained",
                      " by shim tile ", tile, ", which has 2 channels each way", graph.names.at(name_id));
    numbers |= 1U << number;
    port_of_end[index] = design.host_ports.push({name_id, tile, direction_of(end), number, end.fifo});
  }
  for (int index = 0; index < graph.host_uses.size(); ++index) {
    const ir::HostUse use = graph.host_uses[index];
    const int shares_channel_with = use.end < 0 ? -1 : graph.ends[use.end].shares_channel_with;
    design.host_ends[index].port = use.end < 0 ? port_of_channel[use.channel]
                                               : port_of_end[shares_channel_with >= 0 ? shares_channel_with : use.end];
  }
  return true;
}

}  // namespace libsteel::passes
