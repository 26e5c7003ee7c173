// The map of an xclbin, from the registers that its configuration writes.
#include "base/messages.hpp"
#include "tools/views/array_map.hpp"

#include <steel/target/descriptor.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace libsteel::views {
namespace {

using Word = std::uint32_t;

class Reader {
 public:
  explicit Reader(const formats::Xclbin& xclbin) {
    map_.columns = xclbin.columns;
    for (const formats::Write& write : xclbin.configuration)
      for (Word address = write.address; const Word word : write.words) {
        registers_[address] = (registers_[address] & ~write.mask) | (word & write.mask);
        address += hw::word_bytes;
      }
  }

  ArrayMap read() && {
    std::vector<Coord> tiles;
    for (int col = 0; col < map_.columns; ++col)
      for (int row = 0; row < Target::rows; ++row) tiles.push_back({col, row});
    int cores = 0;
    for (const Coord tile : tiles) {
      read_switch(tile);
      if (!runs(tile)) continue;
      ++cores;
      map_.at(tile).runs = true;
      map_.at(tile).worker = "core";
      read_cascade(tile);
    }
    map_.routes = trace_routes(connections_);
    for (const Route& route : map_.routes) add_route(route);
    map_.title = spell("xclbin, ", base::counted(map_.columns, "column"), ", ", base::counted(cores, "core"));
    return std::move(map_);
  }

 private:
  [[nodiscard]] std::optional<Word> written(Coord tile, Word offset) const {
    const auto found = registers_.find(hw::address::of(tile, offset));
    return found == registers_.end() ? std::nullopt : std::optional(found->second);
  }
  [[nodiscard]] Word get(Coord tile, Word offset) const { return written(tile, offset).value_or(0); }

  [[nodiscard]] bool runs(Coord tile) const {
    return tile.row >= 2 && hw::core_control::enable.get(get(tile, hw::core_control::at)) != 0;
  }

  /// A link needs the register at both ends, which by default join north to south.
  void read_cascade(Coord from) {
    const auto control = written(from, hw::cascade_control::at);
    if (!control) return;
    const Word sideways = hw::cascade_control::to_east.get(*control);
    const Coord to = hw::neighbour(from, sideways != 0 ? hw::Bundle::east : hw::Bundle::south);
    const auto other = written(to, hw::cascade_control::at);
    if (other && runs(to) && hw::cascade_control::from_west.get(*other) == sideways)
      map_.cascades.emplace_back(from, to);
  }

  /// Packet ids are not told apart: a route is wherever any packet of its source may go.
  void read_switch(Coord tile) {
    const hw::TileKind kind = hw::kind_of(tile);
    const hw::RegisterMap& at = hw::registers(kind);
    for (int master = 0; master < at.masters.count; ++master) {
      const Word setting = get(tile, at.masters[master]);
      if (hw::switch_port::enable.get(setting) == 0) continue;
      const bool packets = hw::switch_port::packet.get(setting) != 0;
      const auto feeds = [&](int slave) {
        if (!packets) return static_cast<int>(hw::switch_port::slave.get(setting)) == slave;
        for (int slot = 0; slot < hw::slots_per_slave; ++slot) {
          const Word rule = get(tile, at.slots[slave * hw::slots_per_slave + slot]);
          if (hw::switch_slot::enable.get(rule) != 0 &&
              hw::switch_slot::arbiter.get(rule) == hw::switch_port::arbiter.get(setting) &&
              (hw::switch_port::selects.get(setting) >> hw::switch_slot::select.get(rule) & 1U) != 0)
            return true;
        }
        return false;
      };
      for (int slave = 0; slave < at.slaves.count; ++slave)
        if (feeds(slave))
          connections_.push_back({tile, hw::port_at(kind, hw::Role::slave, slave),
                                  hw::port_at(kind, hw::Role::master, master), -1, packets ? 0 : -1});
    }
  }

  void add_route(const Route& route) {
    const int topic = static_cast<int>(map_.topics.size());
    const std::string source = spell("from ", route.source.tile);
    map_.topics.push_back({source, topic});
    map_.route_topics.push_back(topic);
    const bool traces = route.source.port.bundle == hw::Bundle::trace;
    map_.add_end(route, route.source, hw::Role::slave, topic,
                 route.sinks.size() > 1 ? spell("to ", route.sinks.size(), " tiles")
                                        : spell(traces ? "trace to " : "to ", route.sinks[0].tile));
    read_chain(route.source, hw::Direction::mm2s, topic);
    for (const Endpoint sink : route.sinks) {
      map_.add_end(route, sink, hw::Role::master, topic, source);
      read_chain(sink, hw::Direction::s2mm, topic);
    }
  }

  void read_chain(Endpoint end, hw::Direction direction, int topic) {
    const hw::TileKind kind = hw::kind_of(end.tile);
    if (kind == hw::TileKind::shim || end.port.bundle != hw::Bundle::dma) return;
    const auto start = written(end.tile, hw::start_queue::at(kind, direction, end.port.number));
    if (!start) return;
    const hw::RegisterMap& at = hw::registers(kind);
    std::set<int> seen;
    for (int id = static_cast<int>(hw::start_queue::first_descriptor(kind).get(*start));
         id < at.descriptors.count && seen.insert(id).second;) {
      hw::DescriptorWords words{};
      for (int word = 0; word < at.descriptor_words; ++word)
        words[word] = get(end.tile, at.descriptors[id] + word * hw::word_bytes);
      const hw::Descriptor bd = hw::decode(kind, words);
      add_block(end.tile, bd, topic);
      if (bd.use_next != 0) id = static_cast<int>(bd.next);
    }
  }

  /// The words from a descriptor's first to its last.
  static std::int64_t reach(const hw::Descriptor& bd) {
    std::int64_t last = (bd.iteration_count - 1) * bd.iteration_step, steps = bd.length;
    for (int d = 0; d < 4 && steps > 0; ++d) {
      const bool wraps = d < 3 && bd.wrap[d] != 0;
      last += ((wraps ? std::min(steps, bd.wrap[d]) : steps) - 1) * bd.step[d];
      const std::int64_t round = wraps ? bd.pad_before[d] + bd.wrap[d] + bd.pad_after[d] : steps;
      steps = (steps + round - 1) / round;
    }
    return last + 1;
  }

  void add_block(Coord user, const hw::Descriptor& bd, int topic) {
    const int size = hw::resources(user).memory_bytes, start = static_cast<int>(bd.word_address) * hw::word_bytes;
    if (start / size >= hw::memory_windows.count) return;
    const Coord owner = hw::kind_of(user) == hw::TileKind::memory ? hw::tile_of_window(user, start / size) : user;
    if (owner.col < 0 || owner.col >= map_.columns) return;
    const auto bytes = std::min<std::int64_t>(reach(bd) * hw::word_bytes, size - start % size);
    const ArrayMap::Block block{topic, start % size, static_cast<int>(bytes)};
    map_.add_share({topic, user, owner});
    // The two sides of a link see the same memory, which is shown once, in its largest pieces.
    const auto holds = [](const ArrayMap::Block& outer, const ArrayMap::Block& inner) {
      return outer.address <= inner.address && inner.address + inner.bytes <= outer.address + outer.bytes;
    };
    std::vector<ArrayMap::Block>& blocks = map_.at(owner).blocks;
    if (std::ranges::any_of(blocks, [&](const ArrayMap::Block& known) { return holds(known, block); })) return;
    std::erase_if(blocks, [&](const ArrayMap::Block& known) { return holds(block, known); });
    blocks.push_back(block);
  }

  std::map<Word, Word> registers_;
  std::vector<ir::Connection> connections_;
  ArrayMap map_;
};

}  // namespace

ArrayMap map_of(const formats::Xclbin& xclbin) { return Reader(xclbin).read(); }

}  // namespace libsteel::views
