#include "sim/engine/core.hpp"
#include "sim/model/array.hpp"
#include "sim/model/stream.hpp"
#include "sim/words.hpp"

#include <algorithm>

namespace libsteel::sim {
namespace {

using hw::Bundle;
using hw::Port;
using hw::Role;
namespace port_bits = hw::switch_port;

/// Follows a source's words through the switch registers.
class Tracer {
 public:
  Tracer(Array& array, const Source& source, std::optional<std::uint32_t> id)
      : array_(array), source_(source), id_(id) {}

  Route trace() && {
    const Channel* const channel = source_.channel;
    if (channel != nullptr && !channel->reaches_switch()) {
      dead_end({}, "the shim's multiplexer does not connect it to the switch");
    } else {
      enter(source_.tile, source_.port, {});
    }
    return std::move(route_);
  }

 private:
  /// What has happened to the words on their way so far.
  struct Way {
    int slack = 0;
    bool header_dropped = false;
    int switches = 0;
  };

  static std::string place(const Tile& tile, const char* role, Port port) {
    return spell(role, " port ", port, " of ", tile_name(tile.at));
  }

  void dead_end(Way way, const auto&... parts) {
    if (!route_.dead_end.empty()) return;
    route_.dead_end = spell(parts...);
    route_.slack_before_dead_end = way.slack;
  }

  void fault(const auto&... parts) {
    if (route_.fault.empty()) route_.fault = spell(id_ ? spell("packet id ", *id_) : "words", " ", parts...);
  }

  void enter(Tile& tile, Port slave, Way way) {
    const int index = hw::port_index(tile.kind, Role::slave, slave);
    const std::uint32_t bits = tile.slaves[static_cast<std::size_t>(index)];
    if (port_bits::enable.get(bits) == 0) {
      dead_end(way, place(tile, "slave", slave), " is not enabled");
    } else if (port_bits::packet.get(bits) != 0) {
      switch_packet(tile, slave, way);
    } else {
      fan_out(tile, slave, way, [&](std::uint32_t master) {
        return port_bits::packet.get(master) == 0 && std::cmp_equal(port_bits::slave.get(master), index);
      });
    }
  }

  [[nodiscard]] std::optional<std::uint32_t> matching_slot(const Tile& tile, Port slave, std::uint32_t id) const {
    const auto first = static_cast<std::size_t>(hw::port_index(tile.kind, Role::slave, slave)) * hw::slots_per_slave;
    for (const std::uint32_t slot : std::span(tile.slots).subspan(first, hw::slots_per_slave)) {
      const bool matches = ((hw::switch_slot::id.get(slot) ^ id) & hw::switch_slot::mask.get(slot)) == 0;
      if (hw::switch_slot::enable.get(slot) != 0 && matches) return slot;
    }
    return {};
  }

  void switch_packet(Tile& tile, Port slave, Way way) {
    route_.packets = true;
    if (!id_) return;
    const std::optional<std::uint32_t> slot = matching_slot(tile, slave, *id_);
    if (way.header_dropped || !slot) {
      fault("to ", place(tile, "slave", slave),
            slot ? ", but the header is dropped before" : ", where no slot matches it");
      return;
    }
    const std::uint32_t number = hw::switch_slot::arbiter.get(*slot);
    if (number >= hw::arbiters) {
      fault("to arbiter ", number, " of ", tile_name(tile.at), ", which has ", hw::arbiters);
      return;
    }
    Arbiter* const arbiter = &tile.arbiters[number];
    if (std::ranges::count(route_.gates, arbiter, &Route::Gate::arbiter) != 0) {
      fault("twice through arbiter ", number, " of ", tile_name(tile.at), ", where it would wait for itself");
      return;
    }
    route_.gates.push_back({arbiter, way.slack});
    fan_out(tile, slave, way, [&](std::uint32_t master) {
      return port_bits::packet.get(master) != 0 && port_bits::arbiter.get(master) == number &&
             (port_bits::selects.get(master) >> hw::switch_slot::select.get(*slot) & 1) != 0;
    });
  }

  void fan_out(Tile& tile, Port slave, Way way, const auto& listens) {
    bool heard = false;
    for (int index = 0; index < hw::port_count(tile.kind, Role::master); ++index) {
      const std::uint32_t bits = tile.masters[static_cast<std::size_t>(index)];
      if (port_bits::enable.get(bits) == 0 || !listens(bits)) continue;
      heard = true;
      const Port master = hw::port_at(tile.kind, Role::master, index);
      if (!hw::connectable(tile.kind, slave, master))
        fault("from ", place(tile, "slave", slave), " to master port ", master,
              ", but the switch has no such connection");
      const int buffered = array_.options().slack == Slack::real ? hw::buffered_words(master.bundle) : 0;
      const bool drops = port_bits::packet.get(bits) != 0 && port_bits::drop_header.get(bits) != 0;
      leave(tile, master, {way.slack + buffered, way.header_dropped || drops, way.switches + 1});
    }
    if (!heard) dead_end(way, "no master port takes them from ", place(tile, "slave", slave));
  }

  void arrive(Sink& sink, Way way) {
    route_.branches.push_back({&sink, way.slack, way.header_dropped});
    route_.switches = std::max(route_.switches, way.switches);
  }

  void leave(Tile& tile, Port master, Way way) {
    const Coord next = hw::is_side(master.bundle) ? hw::neighbour(tile.at, master.bundle) : tile.at;
    if (Channel* const channel = tile.channel_at(master)) {
      if (channel->reaches_switch()) {
        arrive(channel->sink, way);
      } else {
        dead_end(way, "the shim's multiplexer does not connect ", channel->name(), " to the switch");
      }
    } else if (tile.kind == hw::TileKind::shim && master == hw::token_exit) {
      reach_firmware(tile, way);
    } else if (master.bundle == Bundle::core && tile.core) {
      route_.reaches_core = true;
      arrive(tile.core->sink, way);
    } else if (master.bundle == Bundle::control) {
      fault("to ", place(tile, "master", master), ", and the simulator does not run control packets");
    } else if (master.bundle == Bundle::fifo) {
      enter(tile, master, way);
    } else if (next != tile.at && array_.target().contains(next)) {
      enter(array_.tile(next), {hw::opposite(master.bundle), master.number}, way);
    } else {
      dead_end(way, "nothing lies behind ", place(tile, "master", master));
    }
  }

  void reach_firmware(const Tile& shim, Way way) {
    if (source_.port.bundle != Bundle::control) {
      fault("to ", place(shim, "master", hw::token_exit), ", which is for task-complete tokens");
    } else if (shim.at.col != source_.tile.at.col) {
      dead_end(way, "they leave through ", tile_name(shim.at), ", in another column");
    } else {
      arrive(array_.firmware_sink, way);
    }
  }

  Array& array_;
  const Source& source_;
  std::optional<std::uint32_t> id_;
  Route route_;
};

}  // namespace

// The recursion ends: a circuit master has one slave, so a loop can close only at an arbiter, which is checked.
Route find_route(Array& array, const Source& source, std::optional<std::uint32_t> id) {
  return Tracer(array, source, id).trace();
}

}  // namespace libsteel::sim
