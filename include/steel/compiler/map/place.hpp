#pragma once

#include <steel/compiler/map/netlist.hpp>
#include <steel/compiler/map/wire_length.hpp>

#include <cstdint>

namespace libsteel::passes {

/// Gives each node a tile. It lays the workers out in a few regular orders, adds the links and the host's ends where
/// they cost least, and improves the best of these by moves and swaps. It is deterministic, and needs no seed.
///
/// The cost is the estimated number of switch connections, plus a penalty for whatever a tile cannot hold.
class Placer {
 public:
  /// `effort` bounds the nets that improvement may evaluate, since constant evaluation is slow.
  constexpr Placer(Netlist& netlist, Target target, int effort)
      : netlist_(netlist),
        nodes_(netlist.nodes.data()),
        nets_(netlist.nets.data()),
        count_(netlist.nodes.size()),
        columns_(target.columns),
        effort_(effort),
        tile_indices_(count_, -1),
        tile_index_(tile_indices_.data()) {
    for (int& worker : worker_at_) worker = -1;
    for (int node = 0; node < count_; ++node)
      if (nodes_[node].is_worker && nodes_[node].pressure > 0) crowded_.push(node);
    effort_ += effort * crowded_.size();
    for (const Node& fixture : netlist.fixtures) load(fixture.demand, tile_index_of(fixture.tile), 1);
    for (int node = 0; node < count_; ++node)
      if (nodes_[node].pinned) move(node, tile_index_of(nodes_[node].tile));
  }
  Placer(const Placer&) = delete;
  Placer& operator=(const Placer&) = delete;

  constexpr void run() {
    Vec<std::int64_t> keys(count_);
    for (int node = 0; node < count_; ++node) {
      const Need& demand = nodes_[node].demand;
      keys[node] = nodes_[node].kind == hw::TileKind::shim ? 0 : demand.inputs + demand.outputs;
    }
    for (const Vec<int> order = base::descending(keys); const int node : order)
      if (!nodes_[node].pinned) (nodes_[node].is_worker ? workers_ : others_).push(node);

    start();
    for (bool better = true; better;) {
      better = false;
      for (const int node : others_) better = improve(node) || better;
      for (const int node : workers_) better = improve(node) || better;
    }
    for (int node = 0; node < count_; ++node) nodes_[node].tile = tile_at(tile_index_[node]);
  }

 private:
  static constexpr int penalty = 1000;

  struct Order {
    int height;  ///< of the columns that the workers fill; 1 fills row by row
    bool snakes;
  };

  constexpr void start() {
    const int needed = base::divide_up(workers_.size(), columns_);
    bool chained = false;
    for (const Net& net : netlist_.nets)
      chained = chained || net.kind == NetKind::shareable || net.kind == NetKind::cascade;
    Vec<Order> orders{{Target::core_rows, false}};
    if (workers_.size() > 1) orders.push({1, false});
    if (needed > 1 && needed < Target::core_rows) orders.push({needed, false});
    if (chained && workers_.size() > Target::core_rows) orders.push({Target::core_rows, true});

    Vec<int> best;
    int lowest = INT32_MAX;
    for (const Order order : orders) {
      lay_out(order);
      const int cost = orders.size() > 1 ? total() : 0;
      if (cost >= lowest) continue;
      lowest = cost;
      best = tile_indices_;
    }
    for (const int node : workers_) move(node, -1);
    for (int node = 0; node < count_; ++node) move(node, best[node]);
  }

  constexpr void lay_out(Order order) {
    for (const int node : workers_) move(node, -1);
    for (const int node : others_) move(node, -1);
    int next = 0;
    for (int bottom = 0; bottom < Target::core_rows; bottom += order.height) {
      const int height = base::smaller(order.height, Target::core_rows - bottom);
      for (int i = 0; i < columns_ * height && next < workers_.size(); ++i) {
        const int col = i / height, up = order.snakes && col % 2 == 1 ? height - 1 - i % height : i % height;
        if (const int tile_index = col * column_stride + 2 + bottom + up; worker_at_[tile_index] < 0)
          move(workers_[next++], tile_index);
      }
    }
    for (const int node : others_) settle(node);
  }

  /// Puts a link or a host's end into the column nearest its peers that has room, the emptier of two equally near.
  constexpr void settle(int node) {
    int cost[Target::max_columns] = {};
    const int row = nodes_[node].kind == hw::TileKind::shim ? 0 : 1;
    for (const int net : nodes_[node].nets) {
      const TileSet peers = tiles_of(nets_[net]);
      if (peers == 0) continue;
      const int first = __builtin_ctzll(peers) / column_stride, last = (63 - __builtin_clzll(peers)) / column_stride;
      for (int col = 0; col < first; ++col) cost[col] += first - col;
      for (int col = last + 1; col < columns_; ++col) cost[col] += col - last;
    }
    int best = 0, lowest = INT32_MAX;
    for (int col = 0; col < columns_; ++col) {
      const int tile_index = col * column_stride + row,
                near = 16 * cost[col] + loads_[tile_index].inputs + loads_[tile_index].outputs;
      if (near >= lowest) continue;
      const int before = penalty_at(tile_index);
      move(node, tile_index);
      if (const int all = near + 16 * (penalty_at(tile_index) - before); all < lowest) {
        lowest = all;
        best = tile_index;
      }
      move(node, -1);
    }
    move(node, best);
  }

  /// Makes the first move of `node`, or swap with it, that lowers the cost.
  constexpr bool improve(int node) {
    const Node& moved = nodes_[node];
    const int from = tile_index_[node], rows = moved.is_worker ? Target::core_rows : 1;
    if (effort_ <= 0 && penalty_at(from) == 0) return false;
    const int own = cost_of(node, -1);
    if (own <= least_cost(node) && penalty_at(from) == 0 && moved.pressure == 0) return false;
    for (int i = 0; i < columns_ * rows && (effort_ > 0 || penalty_at(from) > 0); ++i) {
      const int to = i / rows * column_stride + (moved.is_worker ? 2 + i % rows : from % column_stride);
      if (to == from) continue;
      if (moved.is_worker) {
        const int other = worker_at_[to];
        if ((other < 0 || !nodes_[other].pinned) && exchange(node, own, other, to)) return true;
        continue;
      }
      if (exchange(node, own, -1, to)) return true;
      for (const int other : others_)
        if (tile_index_[other] == to && exchange(node, own, other, to)) return true;
    }
    return false;
  }

  /// Moves `node`, whose nets cost `own`, to `to`, and `other`, if any, the other way; unless that is no better.
  constexpr bool exchange(int node, int own, int other, int to) {
    const int from = tile_index_[node];
    const auto put = [&](int first, int second) {
      if (other >= 0) move(other, -1);
      move(node, first);
      if (other >= 0) move(other, second);
    };
    const auto rest = [&] {
      return penalty_at(from) + penalty_at(to) + crowding() + (other < 0 ? 0 : cost_of(other, node));
    };
    const int before = own + rest();
    put(to, from);
    if (cost_of(node, -1) + rest() < before) return true;
    put(from, to);
    return false;
  }

  constexpr void load(const Need& demand, int tile_index, int sign) {
    Need& held = loads_[tile_index];
    held.inputs += sign * demand.inputs;
    held.outputs += sign * demand.outputs;
    held.descriptors += sign * demand.descriptors;
    held.bytes += sign * demand.bytes;
  }

  constexpr void move(int node, int tile_index) {
    const int from = tile_index_[node];
    tile_index_[node] = tile_index;
    if (nodes_[node].is_worker) {
      if (from >= 0) worker_at_[from] = -1;
      STEEL_ASSERT(tile_index < 0 || worker_at_[tile_index] < 0);
      if (tile_index >= 0) worker_at_[tile_index] = node;
      return;
    }
    const int pressure = nodes_[node].pressure;
    if (from >= 0) load(nodes_[node].demand, from, -1), pressure_at_[from] -= pressure;
    if (tile_index >= 0) load(nodes_[node].demand, tile_index, 1), pressure_at_[tile_index] += pressure;
  }

  [[nodiscard]] constexpr int penalty_at(int tile_index) const {
    const Need& held = loads_[tile_index];
    const int row = tile_index % column_stride, used = held.inputs + held.outputs;
    if (row > 1) return worker_at_[tile_index] >= 0 ? 4 * used : 0;
    const hw::Resources& has = hw::tile_resources[row];
    int excess = 0;
    if (held.inputs > has.channels) excess += penalty * (held.inputs - has.channels);
    if (held.outputs > has.channels) excess += penalty * (held.outputs - has.channels);
    if (row == 0) return excess;
    if (held.descriptors > has.descriptors) excess += penalty / 4 * (held.descriptors - has.descriptors);
    if (held.bytes > has.memory_bytes)
      excess += 10 + static_cast<int>(base::smaller<std::int64_t>((held.bytes - has.memory_bytes) >> 14, penalty));
    return excess + 4 * pressure_at_[tile_index] * used;
  }

  /// A penalty for each neighbour's tile that a worker in need cannot borrow from.
  [[nodiscard]] constexpr int crowding() const {
    int cost = 0;
    for (const int node : crowded_) {
      for (int window = 0; window < hw::core_windows.count - 1; ++window) {
        const Coord tile = hw::tile_of_window(tile_at(tile_index_[node]), window);
        const bool absent = tile.col < 0 || tile.row < 2 || tile.row >= Target::rows;
        cost += nodes_[node].pressure * (absent ? 6 : worker_at_[tile_index_of(tile)] >= 0 ? 4 : 0);
      }
    }
    return cost;
  }

  [[nodiscard]] constexpr TileSet tiles_of(const Net& net) const {
    TileSet tiles = 0;
    for (const int node : net.nodes)
      if (tile_index_[node] >= 0) tiles |= TileSet{1} << tile_index_[node];
    return tiles;
  }

  /// Links sideways run out first, and so do those on which a stream turns back into the tile that it came from.
  static constexpr int scarce_wires(const Net& net, TileSet tiles) {
    return columns_crossed(tiles) + 6 * (net.nodes.size() - __builtin_popcountll(tiles));
  }

  [[nodiscard]] constexpr int cost_of(const Net& net) const {
    if (net.kind == NetKind::reach) {
      const Coord tile = tile_at(tile_index_[net.nodes[0]]);
      return hw::window_to(tile, net.anchor) >= 0
                 ? 0
                 : penalty + base::distance(tile.col, net.anchor.col) + base::distance(tile.row, net.anchor.row);
    }
    const TileSet tiles = tiles_of(net);
    const int wires = tree_size(tiles) + (netlist_.congestion > 0 ? netlist_.congestion * scarce_wires(net, tiles) : 0);
    if (net.kind == NetKind::stream) return wires;
    const int from = net.nodes[0], to = net.nodes[1], step = tile_index_[to] - tile_index_[from];
    if (net.kind == NetKind::cascade) return step == -1 || step == column_stride ? 0 : penalty + 4 * wires;
    if (step == 0 || step == 1 || step == -1 || step == column_stride || step == -column_stride) return 0;
    return wires + 2 + 8 * (nodes_[from].pressure + nodes_[to].pressure);
  }

  /// The cost of the nets of `node` that are not also those of `besides`.
  constexpr int cost_of(int node, int besides) {
    int cost = 0;
    for (const int net : nodes_[node].nets) {
      if (besides >= 0 && nodes_[besides].nets.find(net) >= 0) continue;
      cost += cost_of(nets_[net]);
      --effort_;
    }
    return cost;
  }

  /// No placement makes the nets of `node` cost less.
  [[nodiscard]] constexpr int least_cost(int node) const {
    int cost = 0;
    for (const int net : nodes_[node].nets) {
      if (nets_[net].kind != NetKind::stream) continue;
      unsigned kinds = 0;
      for (const int peer : nets_[net].nodes) kinds |= 1U << static_cast<int>(nodes_[peer].kind);
      cost += __builtin_popcountll(tiles_of(nets_[net])) + (kinds == 0b101 ? 1 : 0);  // past a memory tile
    }
    return cost;
  }

  [[nodiscard]] constexpr int total() const {
    int cost = crowding();
    for (const Net& net : netlist_.nets) cost += cost_of(net);
    for (int col = 0; col < columns_; ++col)
      cost += penalty_at(col * column_stride) + penalty_at(col * column_stride + 1);
    return cost;
  }

  Netlist& netlist_;
  Node* nodes_;  // raw pointers, since each Vec::operator[] is a call in constant evaluation
  const Net* nets_;
  int count_;
  int columns_;
  int effort_;
  Vec<int> tile_indices_;
  int* tile_index_;
  Vec<int> workers_, others_;  ///< those that may move
  Vec<int> crowded_;
  Need loads_[tile_indices];
  int pressure_at_[tile_indices] = {};
  int worker_at_[tile_indices] = {};  ///< a node, or -1
};

}  // namespace libsteel::passes
