#pragma once

#include <steel/base/numbers.hpp>
#include <steel/compiler/analysis/simplify.hpp>
#include <steel/ir/graph.hpp>

#include <cstdint>

/// A design as the placer sees it: things that need a tile, and the nets between them.
namespace libsteel::passes {

/// Resources in one tile.
struct Need {
  std::int64_t bytes = 0;
  int locks = 0;
  int descriptors = 0;
  int inputs = 0;   ///< S2MM channels
  int outputs = 0;  ///< MM2S channels
};

struct Node {
  hw::TileKind kind = hw::TileKind::compute;
  Coord tile = ir::unpinned;
  bool pinned = false;
  bool is_worker = false;
  Need demand = {};
  Vec<int> nets = {};
  /// Above 0 if its tile is too small for it, and more each time allocation fails here. The placer then keeps its
  /// peers close, and the tiles beside it free.
  int pressure = 0;
};

enum class NetKind : std::uint8_t {
  stream,     ///< costs its connections
  shareable,  ///< two workers; free if they are neighbours
  cascade,    ///< the second must be south or east of the first
  reach,      ///< one worker must reach `anchor`
};

struct Net {
  NetKind kind = NetKind::stream;
  Vec<int> nodes = {};
  Coord anchor = {};
};

/// Whether a fifo could live in memory that its two workers share.
constexpr bool shareable(const ir::Graph& graph, const ir::Fifo& fifo) {
  if (fifo.producers.size() != 1 || fifo.consumers.size() != 1 || fifo.via_dma || fifo.repeat != 1) return false;
  const ir::End &from = graph.ends[fifo.producers[0]], &to = graph.ends[fifo.consumers[0]];
  return from.owner == ir::Owner::worker && to.owner == ir::Owner::worker && from.size == to.size &&
         from.laid_over == 0 && to.laid_over == 0 && !from.stream_port && !to.stream_port;
}

/// The bytes of one object of a link's pool.
constexpr std::int64_t pool_bytes(const ir::Graph& graph, const ir::Link& link) {
  if (link.is_split_or_join) return graph.whole_bytes(link);
  return base::larger(link.whole < 0 ? 0 : graph.stored_bytes(link.whole), graph.stored_bytes(link.parts[0]));
}

constexpr int pool_depth(const ir::Graph& graph, const ir::Link& link) {
  if (link.whole < 0) return static_cast<int>(graph.fifo_of(link.parts[0]).initial.size() / pool_bytes(graph, link));
  int depth = graph.depth_of(link.whole);
  for (const int part : link.parts) depth = base::larger(depth, graph.ends[part].depth);
  return depth;
}

/// The largest factor of `repeat` that a lock can count.
constexpr int most_laps(int repeat) {
  int laps = base::smaller(repeat, hw::max_lock_value);
  while (repeat % laps != 0) --laps;
  return laps;
}

/// How often the chain of a link's part goes round for each object. A pool of one object repeats it that way, which
/// takes no further descriptors.
constexpr int laps_of(const ir::Graph& graph, const ir::Link& link, int end) {
  const int repeat = graph.fifo_of(end).repeat;
  if (repeat == 1 || link.whole < 0 || end == link.whole || !graph.ends[end].produces || pool_depth(graph, link) > 1)
    return 1;
  return link.is_split_or_join || graph.stored_bytes(end) == pool_bytes(graph, link) ? most_laps(repeat) : 1;
}

/// Whether a worker's own tile is too small for it, however its neighbours are placed.
constexpr bool must_borrow(const ir::Graph& graph, const ir::Worker& worker) {
  Need own;
  for (const ir::SlotUse use : worker.slots) {
    if (use.kind == ir::SlotKind::buffer) own.bytes += graph.buffers[use.index].bytes();
    if (use.kind != ir::SlotKind::end || graph.ends[use.index].stream_port ||
        shareable(graph, graph.fifo_of(use.index)))
      continue;
    const int depth = graph.depth_of(use.index);
    ++(graph.ends[use.index].produces ? own.outputs : own.inputs);
    own.descriptors += depth;
    own.bytes += depth * graph.stored_bytes(use.index);
  }
  const hw::Resources& has = hw::resources(hw::TileKind::compute);
  return own.bytes >= has.memory_bytes || own.descriptors > has.descriptors ||
         base::larger(own.inputs, own.outputs) > has.channels;
}

/// Nodes are the workers, then the links, then the host's ends.
struct Netlist {
  Vec<Node> nodes;
  Vec<Net> nets;
  Vec<int> node_of_end;
  Vec<Node> fixtures;  ///< what the user put on tiles by hand
  int first_link = 0;
  /// The extra cost of a scarce wire. It rises when the router finds too few.
  int congestion = 0;

  constexpr explicit Netlist(const ir::Graph& graph)
      : node_of_end(graph.ends.size()), first_link(graph.workers.size()) {
    nodes.reserve(graph.workers.size() + graph.links.size() + graph.host_uses.size());
    for (const ir::Worker& worker : graph.workers)
      nodes.push({hw::TileKind::compute,
                  worker.tile,
                  worker.tile != ir::unpinned,
                  true,
                  {},
                  {},
                  must_borrow(graph, worker) ? 1 : 0});
    for (const ir::Link& link : graph.links) add_link(graph, link);
    for (int end = 0; end < graph.ends.size(); ++end) add_end(graph, end);
    nets.reserve(graph.fifos.size());
    for (const ir::Fifo& fifo : graph.fifos) add_fifo(graph, fifo);
    for (const ir::CascadeUse& cascade : graph.cascades) add_net({NetKind::cascade, {cascade.from, cascade.to}});
    for (int worker = 0; worker < graph.workers.size(); ++worker) {
      for (const ir::SlotUse use : graph.workers[worker].slots) {
        if (use.kind == ir::SlotKind::lock) must_reach(worker, graph.locks[use.index].tile);
        if (use.kind == ir::SlotKind::buffer) must_reach(worker, graph.buffers[use.index].tile);
      }
    }
    for (const ir::UserChannel& channel : graph.channels) {
      Need demand{.descriptors = channel.chain.size()};
      ++(channel.direction == hw::Direction::mm2s ? demand.outputs : demand.inputs);
      fixtures.push({.tile = channel.tile, .demand = demand});
    }
    for (const ir::Buffer& buffer : graph.buffers)
      if (buffer.tile != ir::unpinned) fixtures.push({.tile = buffer.tile, .demand = {.bytes = buffer.bytes()}});
  }

 private:
  constexpr void add_link(const ir::Graph& graph, const ir::Link& link) {
    Coord pin = link.whole < 0 ? ir::unpinned : graph.ends[link.whole].tile;
    for (const int part : link.parts) pin = pin == ir::unpinned ? graph.ends[part].tile : pin;
    const int depth = pool_depth(graph, link);
    nodes.push({pin == ir::unpinned ? hw::TileKind::memory : hw::kind_of(pin),
                pin,
                pin != ir::unpinned,
                false,
                {depth * pool_bytes(graph, link), 0, (link.may_overlap ? 3 : 2) * depth * link.parts.size()}});
  }

  constexpr void add_end(const ir::Graph& graph, int index) {
    const ir::End& end = graph.ends[index];
    int& node = node_of_end[index];
    node = end.owner == ir::Owner::link ? first_link + end.owner_index : end.owner_index;
    if (end.owner == ir::Owner::host) {
      const Coord pin = end.tile != ir::unpinned ? end.tile : graph.fifo_of(index).host_tile;
      node = nodes.push({hw::TileKind::shim, pin, pin != ir::unpinned});
    }
    if (end.owner == ir::Owner::host || end.owner == ir::Owner::link)
      ++(end.produces ? nodes[node].demand.outputs : nodes[node].demand.inputs);
  }

  constexpr void add_fifo(const ir::Graph& graph, const ir::Fifo& fifo) {
    if (fifo.consumers.empty()) return;
    Net net{shareable(graph, fifo) ? NetKind::shareable : NetKind::stream};
    for (const int end : fifo.producers) net.nodes.push(node_of_end[end]);
    for (const int end : fifo.consumers) net.nodes.push(node_of_end[end]);
    if (net.kind != NetKind::shareable || fifo.storage == ir::unpinned) return add_net(static_cast<Net&&>(net));
    for (const int node : net.nodes) must_reach(node, fifo.storage);
  }

  constexpr void must_reach(int worker, Coord tile) {
    if (tile != ir::unpinned) add_net({NetKind::reach, {worker}, tile});
  }

  constexpr void add_net(Net net) {
    for (const int node : net.nodes) {
      Vec<int>& known = nodes[node].nets;
      if (known.empty() || known.back() != nets.size()) known.push(nets.size());
    }
    nets.push(static_cast<Net&&>(net));
  }
};

}  // namespace libsteel::passes
