#pragma once

#include <steel/compiler/map/netlist.hpp>
#include <steel/compiler/map/wire_length.hpp>
#include <steel/ir/design.hpp>

#include <cstdint>

namespace libsteel::passes {

constexpr std::int64_t aligned(std::int64_t bytes) { return base::round_up(bytes, hw::buffer_alignment); }

/// The two locks of a ring of objects.
struct RingLocks {
  int space = -1;
  int data = -1;

  [[nodiscard]] constexpr int acquired_by(bool producer) const { return producer ? space : data; }
  [[nodiscard]] constexpr int released_by(bool producer) const { return producer ? data : space; }
};

/// Adds things to a design, and counts what they take of each tile. Addresses and numbers are given later.
class Ledger {
 public:
  constexpr explicit Ledger(ir::Design& design) : design_(design) {}

  [[nodiscard]] constexpr ir::Design& design() const { return design_; }
  [[nodiscard]] constexpr std::int64_t free_bytes(Coord tile) const {
    return hw::resources(tile).memory_bytes - used_[tile_index_of(tile)].bytes;
  }

  [[nodiscard]] constexpr bool fits(Coord tile, const Need& need) const { return shortage(tile, need).unit == nullptr; }

  /// Whether even an empty tile of this kind is too small.
  static constexpr bool exceeds(Coord tile, const Need& need) {
    return need.bytes > hw::resources(tile).memory_bytes || need.descriptors > hw::resources(tile).descriptors;
  }

  /// "needs 3 input DMA channels, and tile (0,2) has 0 of 2 left"; nothing if it fits.
  [[nodiscard]] constexpr Text explain(Coord tile, const Need& need) const {
    const Shortage lack = shortage(tile, need);
    if (lack.unit == nullptr) return {};
    return base::text("needs ", base::counted(lack.wanted, lack.unit), ", and ", hw::resources(tile).name, " ", tile,
                      " has ", base::larger<std::int64_t>(lack.total - lack.used, 0), " of ", lack.total, " left");
  }

  constexpr int add_region(ir::NameId name_id, Coord tile, std::int64_t bytes) {
    used_[tile_index_of(tile)].bytes += aligned(bytes);
    return design_.regions.push({name_id, tile, 0, static_cast<int>(bytes), {}});
  }

  constexpr int add_lock(ir::NameId name_id, ir::LockRole role, Coord tile, int initial) {
    return design_.locks.push({name_id, role, tile, used_[tile_index_of(tile)].locks++, initial});
  }

  constexpr RingLocks add_ring_locks(ir::NameId name_id, Coord tile, int depth, int full) {
    const int space = add_lock(name_id, ir::LockRole::space, tile, depth - full);
    return {space, add_lock(name_id, ir::LockRole::data, tile, full)};
  }

  /// `node` is the netlist's node that the channel serves, or -1.
  constexpr void add_channel(ir::Channel channel, int node) {
    Need& used = used_[tile_index_of(channel.tile)];
    used.descriptors += channel.chain.size();
    ++(channel.direction == hw::Direction::s2mm ? used.inputs : used.outputs);
    design_.channels.push(static_cast<ir::Channel&&>(channel));
    channel_nodes_.push(node);
  }
  [[nodiscard]] constexpr int node_of_channel(int channel) const { return channel_nodes_[channel]; }

  /// The tiles whose memory `tile` reaches, its own first.
  [[nodiscard]] constexpr Vec<Coord> in_reach(Coord tile) const {
    Vec<Coord> tiles{tile};
    for (int window = hw::windows_of(tile).count - 1; window >= 0; --window) {
      const Coord other = hw::tile_of_window(tile, window);
      if (other != tile && hw::reaches(design_.target, tile, other)) tiles.push(other);
    }
    return tiles;
  }

 private:
  struct Shortage {
    const char* unit = nullptr;
    std::int64_t wanted = 0, used = 0, total = 0;
  };

  [[nodiscard]] constexpr Shortage shortage(Coord tile, const Need& need) const {
    const hw::Resources& has = hw::resources(tile);
    const Need& used = used_[tile_index_of(tile)];
    if (used.bytes + need.bytes > has.memory_bytes) return {"byte", need.bytes, used.bytes, has.memory_bytes};
    if (used.inputs + need.inputs > has.channels) return {"input DMA channel", need.inputs, used.inputs, has.channels};
    if (used.outputs + need.outputs > has.channels)
      return {"output DMA channel", need.outputs, used.outputs, has.channels};
    if (used.descriptors + need.descriptors > has.descriptors)
      return {"descriptor", need.descriptors, used.descriptors, has.descriptors};
    if (used.locks + need.locks > has.locks) return {"lock", need.locks, used.locks, has.locks};
    return {};
  }

  ir::Design& design_;
  Need used_[tile_indices];
  Vec<int> channel_nodes_;
};

/// What finds no room in one placement.
struct Shortfall {
  std::int64_t bytes = 0;  ///< and a fixed amount for each thing
  Vec<int> workers = {};   ///< whose things those are
};

/// What the steps of allocation share.
struct Allocation {
  const ir::Graph& graph;
  const Netlist& netlist;
  Ledger ledger;
  Failure& failure;
  Vec<int> buffer_regions = {};  ///< by buffer; -1 until it has one
  int culprit = -1;              ///< the node that did not fit
  bool hopeless = false;         ///< and would not even in an empty tile

  Shortfall* survey = nullptr;  ///< with one, allocation leaves out what does not fit, and goes on

  /// Whether this is a survey, which has now counted `bytes` of the worker's as left out.
  [[nodiscard]] constexpr bool leaves_out(int worker, std::int64_t bytes) const {
    constexpr int for_each = 2048;
    if (survey == nullptr) return false;
    survey->bytes += bytes + for_each;
    survey->workers.push(worker);
    return true;
  }
  /// The same for something that must be beside the worker's tile, or in it, and is at `tile`.
  [[nodiscard]] constexpr bool leaves_out_of_reach(int worker, Coord tile) const {
    constexpr int for_each_step = 4096;
    const Coord own = netlist.nodes[worker].tile;
    return leaves_out(worker, for_each_step * (base::distance(own.col, tile.col) + base::distance(own.row, tile.row)));
  }

  constexpr bool fail(int node, const auto&... parts) {
    if (!failure) culprit = node;
    return failure(parts...);
  }

  constexpr bool no_descriptors(ir::NameId name_id, Coord tile) {
    return failure(graph.names(name_id), " has a layout or a repeat that the descriptors of a ",
                   hw::resources(tile).name, " cannot express: they have ", hw::resources(tile).dimensions,
                   " dimensions, a repeat's prime factors are at most 63, and only a memory tile's pad, by at most 63 "
                   "words, 31 rows and 15 planes",
                   graph.names.at(name_id));
  }

  constexpr int add_buffer(int index, Coord tile) {
    const ir::Buffer& buffer = graph.buffers[index];
    const int region = ledger.add_region(buffer.name_id, tile, buffer.bytes());
    ledger.design().regions[region].initial = buffer.initial;
    return buffer_regions[index] = region;
  }

  /// Copies a fifo's initial objects into the first of `objects`.
  constexpr void fill_objects(const ir::Fifo& fifo, const Vec<int>& objects) const {
    for (int at = 0, object = 0; at < fifo.initial.size(); ++object) {
      ir::Region& region = ledger.design().regions[objects[object]];
      region.initial.append(&fifo.initial[at], region.bytes);
      at += region.bytes;
    }
  }
};

constexpr hw::Direction direction_of(const ir::End& end) {
  return end.produces ? hw::Direction::mm2s : hw::Direction::s2mm;
}

}  // namespace libsteel::passes
