#pragma once

#include <steel/compiler/map/allocate_cores.hpp>
#include <steel/compiler/map/allocate_links.hpp>
#include <steel/compiler/map/allocate_pinned.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace libsteel::passes {

/// Seeks tiles for the workers where the `Placer`, which only estimates their needs, has found none that will do.
/// The allocator itself judges each placement. Simulated annealing lowers its `Shortfall`, and on a small partition
/// every placement is tried in the end.
///
/// The order of the trials is always the same, but constant evaluation can afford only the first few.
class PlacementSearch {
 public:
  /// It starts from the netlist's placement.
  constexpr PlacementSearch(const ir::Graph& graph, Netlist& netlist) : graph_(graph), netlist_(netlist) {
    int worker_at[tile_indices] = {};
    for (int& worker : worker_at) worker = -1;
    for (int worker = 0; worker < graph.workers.size(); ++worker)
      worker_at[tile_index_of(netlist.nodes[worker].tile)] = worker;
    for (int core = 0; core < graph.target.cores(); ++core) {
      const Coord tile{core / Target::core_rows, 2 + core % Target::core_rows};
      const int worker = worker_at[tile_index_of(tile)];
      if (worker >= 0 && netlist.nodes[worker].pinned) continue;
      tiles_.push(tile);
      occupants_.push(worker);
      if (worker >= 0) ++movable_;
    }
    for (int i = 0; i < movable_ && placements_ <= most_enumerated; ++i) placements_ *= tiles_.size() - i;
    annealing_ = placements_ <= few ? 0 : placements_ <= most_enumerated ? brief_annealing : long_annealing;
  }

  /// Moves the netlist's workers to another placement in which all find room. False when the search has ended.
  constexpr bool next() {
    while (movable_ > 0 && !is_cut_short()) {
      if (trials_ < annealing_) {
        if (anneal()) return true;
      } else if (placements_ <= most_enumerated && trials_ - annealing_ < placements_) {
        unrank(trials_ - annealing_);
        if (survey().bytes == 0) return true;
      } else {
        break;
      }
    }
    return false;
  }

  [[nodiscard]] constexpr bool is_cut_short() const {
    return std::is_constant_evaluated() && trials_ >= few && trials_ < annealing_ + placements_;
  }

 private:
  /// The placements of one full column, and of two.
  static constexpr int few = 24, most_enumerated = 40320;
  static constexpr int brief_annealing = 2000, long_annealing = 60000;

  constexpr Shortfall survey() {
    ++trials_;
    for (int i = 0; i < tiles_.size(); ++i)
      if (occupants_[i] >= 0) netlist_.nodes[occupants_[i]].tile = tiles_[i];
    ir::Design design;
    design.target = graph_.target;
    Failure trouble;
    Shortfall shortfall;
    Allocation all{
        .graph = graph_, .netlist = netlist_, .ledger = Ledger{design}, .failure = trouble, .survey = &shortfall};
    bool allocated = connect_cascades(all) && allocate_pinned(all);
    for (int link = 0; link < graph_.links.size() && allocated; ++link)
      if (netlist_.nodes[netlist_.first_link + link].kind == hw::TileKind::compute)
        allocated = LinkAllocation{all, link}.run();
    if (!allocated || !CoreAllocation{all}.run()) shortfall.bytes = INT32_MAX;
    return shortfall;
  }

  /// Swaps what two tiles hold, and keeps that by the Metropolis rule. Whether all workers now find room.
  constexpr bool anneal() {
    constexpr int halves_the_odds = 2048;  // bytes that are left out more
    const int from = choose_tile(), to = (from + 1 + random(tiles_.size() - 1)) % tiles_.size();
    if (occupants_[from] == occupants_[to]) return false;
    std::swap(occupants_[from], occupants_[to]);
    Shortfall after = survey();
    if (after.bytes - now_.bytes > halves_the_odds * __builtin_ctz(random(1 << 20) | 1 << 20)) {
      std::swap(occupants_[from], occupants_[to]);
      return false;
    }
    now_ = static_cast<Shortfall&&>(after);
    return now_.bytes == 0;
  }

  /// Mostly that of a worker in need, or one that it could borrow from.
  constexpr int choose_tile() {
    const int any = random(tiles_.size());
    if (now_.workers.empty() || random(4) == 0) return any;
    const int worker = now_.workers[random(now_.workers.size())], own = occupants_.find(worker);
    const Coord home = own >= 0 ? tiles_[own] : netlist_.nodes[worker].tile;
    const int near = tiles_.find(hw::tile_of_window(home, random(hw::core_windows.count)));
    return near >= 0 ? near : any;
  }

  /// Makes the placement whose digits, in a falling base, say which of the free tiles each worker takes.
  constexpr void unrank(int rank) {
    for (int& occupant : occupants_) occupant = -1;
    for (int worker = 0, free = tiles_.size(); worker < graph_.workers.size(); ++worker) {
      if (netlist_.nodes[worker].pinned) continue;
      int at = 0;
      for (int to_skip = rank % free; occupants_[at] >= 0 || to_skip > 0; ++at)
        if (occupants_[at] < 0) --to_skip;
      occupants_[at] = worker;
      rank /= free--;
    }
  }

  /// Knuth's linear congruential generator.
  constexpr int random(int below) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<int>((state_ >> 33) % static_cast<unsigned>(below));
  }

  const ir::Graph& graph_;
  Netlist& netlist_;
  Vec<Coord> tiles_;    ///< those that no pinned worker has
  Vec<int> occupants_;  ///< by tile: a worker, or -1
  int movable_ = 0;
  int placements_ = 1;  ///< counted until there are too many to try
  int annealing_ = 0;   ///< trials
  int trials_ = 0;
  Shortfall now_{INT32_MAX};
  std::uint64_t state_ = 0;
};

}  // namespace libsteel::passes
