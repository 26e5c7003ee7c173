#pragma once

#include <steel/base/numbers.hpp>
#include <steel/compiler/analysis/simplify.hpp>
#include <steel/compiler/map/wire_length.hpp>
#include <steel/target/ports.hpp>

#include <cstdint>

/// Finds a tree of links for each stream. Switches connect any wire of one side to any of another (but for memory
/// tiles, which `connect.hpp` deals with), so only the number of streams on each link matters here.
/// Routing by PathFinder (McMurchie and Ebeling): streams negotiate for congested links, whose costs rise until each
/// link has no more streams than wires.
namespace libsteel::passes {

/// A link out of a tile: the tile's index times four, plus the side.
using Edge = int;
inline constexpr int edge_count = tile_indices * hw::sides;
inline constexpr int tile_index_steps[hw::sides] = {-1, -column_stride, 1, column_stride};

constexpr int edge_start(Edge edge) { return edge / hw::sides; }
constexpr int edge_end(Edge edge) { return edge / hw::sides + tile_index_steps[edge % hw::sides]; }

/// A stream from `root` to `leaves`, or, if it `merges`, from the leaves to the root.
struct Route {
  int root = 0;
  TileSet leaves = 0;
  bool merges = false;
  Vec<Edge> edges = {};  ///< in the direction of the data
};

/// Negotiated congestion: streams take their cheapest trees, and links get dearer for as long as too many want them.
class Router {
 public:
  constexpr Router(Target target, Vec<Route>& routes, Failure& failure)
      : target_(target), routes_(routes), failure_(failure) {
    for (int row = 0; row < Target::rows; ++row) {
      const auto wires = [&](hw::Bundle side) {
        return hw::port_range(hw::kind_of({0, row}), hw::Role::master, side).count;
      };
      const int south = row > 0 ? wires(hw::Bundle::south) : 0,
                north = row < Target::rows - 1 ? wires(hw::Bundle::north) : 0;
      const int sideways = wires(hw::Bundle::east);
      for (int col = 0; col < target.columns; ++col) {
        int* const room = room_ + (col * column_stride + row) * hw::sides;
        room[0] = south;
        room[1] = col > 0 ? sideways : 0;
        room[2] = north;
        room[3] = col < target.columns - 1 ? sideways : 0;
      }
    }
  }

  constexpr bool run() {
    for (Route& route : routes_) grow(route);
    if (!overused()) return true;
    if (!check_cuts()) return false;

    Vec<Route> best;
    int shortest = INT32_MAX, floor = 0;
    for (const Route& route : routes_) floor += least_length(route);
    for (int round = 0, since = 0; round < max_rounds && since < patience && shortest > floor; ++round) {
      negotiate();
      since += best.empty() ? 0 : 1;
      if (overused()) continue;
      if (const int length = shorten(); length < shortest) {
        shortest = length;
        best = routes_;
        since = 0;
      }
      present_congestion_cost_ =
          first_congestion_cost;  // lets streams contest links again, in search of a shorter routing
    }
    if (best.empty()) return refuse();
    routes_ = best;
    return true;
  }

 private:
  static constexpr int unit = 64;  ///< the cost of an empty link
  static constexpr int max_rounds = 1500, patience = 120;

  [[nodiscard]] constexpr bool overused() const { return excess_ > 0; }

  constexpr void occupy(const Route& route, int sign) {
    for (const Edge edge : route.edges) {
      if (used_[edge] + (sign > 0 ? 1 : 0) > room_[edge]) excess_ += sign;
      used_[edge] += sign;
    }
  }

  constexpr void reroute(Route& route) {
    occupy(route, -1);
    grow(route);
  }

  constexpr void negotiate() {
    for (Edge edge = 0; edge < edge_count; ++edge) {
      if (used_[edge] > room_[edge]) price_[edge] += 16 * (used_[edge] - room_[edge]);
      if (used_[edge] < room_[edge]) price_[edge] = base::larger(price_[edge] - 3, 0);
    }
    present_congestion_cost_ = base::smaller(present_congestion_cost_ + 1, 8 * unit);
    for (Route& route : routes_) {
      bool contested = false;
      for (const Edge edge : route.edges) contested = contested || used_[edge] > room_[edge] || price_[edge] > 0;
      if (contested) reroute(route);
    }
  }

  /// From a legal routing, takes back each detour that free links allow. Returns the length of all routes.
  constexpr int shorten() {
    int length = 0;
    uses_history_cost_ = false;
    for (Route& route : routes_) {
      if (route.edges.size() > least_length(route)) {
        const Route before = route;
        reroute(route);
        if (overused() || route.edges.size() > before.edges.size()) {
          occupy(route, -1);
          occupy(route = before, 1);
        }
      }
      length += route.edges.size();
    }
    uses_history_cost_ = true;
    return length;
  }

  static constexpr int least_length(const Route& route) {
    return tree_size(route.leaves | TileSet{1} << route.root) - 1;
  }

  /// Builds the tree anew: each leaf, the nearest first, joins it by the cheapest path.
  constexpr void grow(Route& route) {
    route.edges.clear();
    TileSet tree = TileSet{1} << route.root;
    for (TileSet rest = route.leaves & ~tree; rest != 0; rest &= ~tree) {
      int leaf = __builtin_ctzll(rest);
      if ((rest & (rest - 1)) != 0) leaf = nearest(rest, tree);
      for (int tile_index = search(leaf, tree, route.merges); tile_index != leaf;) {
        const int side = came_from_[tile_index], next = tile_index + tile_index_steps[side];
        route.edges.push(route.merges ? next * hw::sides + (side ^ 2) : tile_index * hw::sides + side);
        tree |= TileSet{1} << (tile_index = next);
      }
    }
    occupy(route, 1);
  }

  static constexpr TileSet widened(TileSet tiles) {
    return (tiles | tiles << 1 | tiles >> 1 | tiles << column_stride | tiles >> column_stride) & 0x3F3F3F3F3F3F3F3F;
  }

  static constexpr int nearest(TileSet leaves, TileSet tree) {
    while ((tree & leaves) == 0) tree = widened(tree);
    return __builtin_ctzll(tree & leaves);
  }

  /// A* from `leaf` to the tree. Returns the tile of the tree that it met; `came_from_` leads back from there.
  constexpr int search(int leaf, TileSet tree, bool towards_tree) {
    TileSet within[20] = {tree}, seen = TileSet{1} << leaf, done = 0;  // within[n]: at most n links from the tree
    int known = 0, open[tile_indices] = {leaf}, waiting = 1;
    while ((within[known] >> leaf & 1) == 0) ++known, within[known] = widened(within[known - 1]);
    cost_[leaf] = 0;
    away_[leaf] = known;
    while (true) {
      int pick = 0, lowest = INT32_MAX;
      for (int i = 0; i < waiting; ++i) {
        const int guess = cost_[open[i]] + (unit + 1) * away_[open[i]];
        if (guess < lowest) lowest = guess, pick = i;
      }
      const int tile_index = open[pick];
      if (away_[tile_index] == 0) return tile_index;
      open[pick] = open[--waiting];
      done |= TileSet{1} << tile_index;
      if (away_[tile_index] == known) ++known, within[known] = widened(within[known - 1]);

      for (int side = 0; side < hw::sides; ++side) {
        const int next = tile_index + tile_index_steps[side];
        if (room_[tile_index * hw::sides + side] == 0 || (done >> next & 1) != 0) continue;
        const Edge edge = towards_tree ? tile_index * hw::sides + side : next * hw::sides + (side ^ 2);
        const int over = used_[edge] + 1 - room_[edge];
        const int cost = cost_[tile_index] + unit +
                         (uses_history_cost_ ? price_[edge] + (over > 0 ? over * present_congestion_cost_ : 0)
                          : over > 0         ? 99 * unit
                                             : 0);
        if ((seen >> next & 1) == 0) {
          seen |= TileSet{1} << next;
          open[waiting++] = next;
          away_[next] = away_[tile_index] - 1;
          while ((within[away_[next]] >> next & 1) == 0) ++away_[next];
        } else if (cost >= cost_[next]) {
          continue;
        }
        cost_[next] = cost;
        came_from_[next] = side ^ 2;
      }
    }
  }

  /// No routing exists if more streams must leave or enter a block of tiles than it has wires for.
  constexpr bool check_cuts() {
    const int last = target_.columns - 1;
    for (int col = 0; col < last; ++col)
      if (!check_cut({0, 0}, {col, Target::rows - 1},
                     base::text("the boundary between columns ", col, " and ", col + 1)))
        return false;
    for (int row = 0; row < Target::rows - 1; ++row)
      if (!check_cut({0, 0}, {last, row}, base::text("the boundary between rows ", row, " and ", row + 1)))
        return false;
    for (int col = 0; col <= last; ++col)
      if (!check_cut({col, 1}, {col, 1}, base::text("the boundary of memory tile ", Coord{col, 1}))) return false;
    return true;
  }

  constexpr bool check_cut(Coord low, Coord high, const Text& boundary) {
    TileSet inside = 0;
    for (int col = low.col; col <= high.col; ++col)
      inside |= ((TileSet{2} << high.row) - (TileSet{1} << low.row)) << column_stride * col;
    int wires[2] = {}, streams[2] = {};  // out, in
    for (TileSet rest = inside; rest != 0; rest &= rest - 1) {
      for (int tile_index = __builtin_ctzll(rest), side = 0; side < hw::sides; ++side) {
        const Edge edge = tile_index * hw::sides + side;
        if (room_[edge] == 0 || (inside >> edge_end(edge) & 1) != 0) continue;
        wires[0] += room_[edge];
        wires[1] += room_[edge_end(edge) * hw::sides + (side ^ 2)];
      }
    }
    for (const Route& route : routes_) {
      const bool root_inside = (inside >> route.root & 1) != 0;
      if ((route.leaves & (root_inside ? ~inside : inside)) != 0) ++streams[root_inside == route.merges ? 1 : 0];
    }
    const int way = streams[0] > wires[0] ? 0 : 1;
    return streams[way] <= wires[way] || failure_("the design cannot be routed: ", streams[way], " streams must cross ",
                                                  boundary, " one way, which carries ", wires[way]);
  }

  constexpr bool refuse() {
    Edge worst = 0;
    for (Edge edge = 0; edge < edge_count; ++edge) worst = price_[edge] > price_[worst] ? edge : worst;
    return failure_("no routing was found: too many streams need the boundary from tile ", tile_at(edge_start(worst)),
                    " to ", tile_at(edge_end(worst)), ", which carries ", room_[worst]);
  }

  static constexpr int first_congestion_cost = unit / 2;

  Target target_;
  Vec<Route>& routes_;
  Failure& failure_;
  int room_[edge_count] = {}, used_[edge_count] = {}, price_[edge_count] = {};
  int present_congestion_cost_ = first_congestion_cost;  ///< for each stream too many on a link
  int excess_ = 0;
  bool uses_history_cost_ = true;  ///< else prices do not count, and full links are avoided
  int cost_[tile_indices] = {}, away_[tile_indices] = {}, came_from_[tile_indices] = {};
};

}  // namespace libsteel::passes
