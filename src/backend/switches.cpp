
#include "backend/writes.hpp"
#include "base/messages.hpp"

#include <bit>
#include <map>
#include <utility>
#include <vector>

namespace libsteel::backend {
namespace {

namespace port = hw::switch_port;
namespace slot = hw::switch_slot;

using IdSet = std::uint32_t;  ///< bit n stands for packet id n

/// The ids that agree with `id` wherever `mask` is set.
struct Match {
  unsigned id;
  unsigned mask;

  [[nodiscard]] IdSet ids() const {
    IdSet caught = 0;
    for (unsigned other = 0; other <= hw::max_packet_id; ++other)
      if ((other & mask) == id) caught |= IdSet{1} << other;
    return caught;
  }
};

/// Appends matches that catch all of `wanted` and none of `foreign`, halving the set until each does.
void cover(IdSet wanted, IdSet foreign, std::vector<Match>& matches) {
  const auto first = static_cast<unsigned>(std::countr_zero(wanted));
  unsigned differing = 0;
  for (unsigned id = first; id <= hw::max_packet_id; ++id)
    if ((wanted >> id & 1U) != 0) differing |= id ^ first;
  const Match all{first & ~differing, hw::max_packet_id & ~differing};
  if ((all.ids() & foreign) == 0) return matches.push_back(all);
  const IdSet lower = Match{0, std::bit_floor(differing)}.ids();
  cover(wanted & lower, foreign, matches);
  cover(wanted & ~lower, foreign, matches);
}

/// The ids that a slave sends to each arbiter and select, which are keyed as a slot register holds them.
using Rules = std::map<std::uint32_t, IdSet>;

std::vector<std::uint32_t> slots_for(const Rules& rules) {
  IdSet live = 0;
  for (const int token : hw::controller_ids) live |= IdSet{1} << token;
  for (const auto& rule : rules) live |= rule.second;

  std::vector<std::uint32_t> slots;
  for (const auto& [route, ids] : rules) {
    std::vector<Match> matches;
    cover(ids, live & ~ids, matches);
    for (const Match match : matches)
      slots.push_back(slot::id.put(match.id) | slot::mask.put(match.mask) | slot::enable.mask() | route);
  }
  return slots;
}

void configure_switch(Coord tile, const std::vector<const ir::Connection*>& connections, formats::Configuration& out) {
  const hw::RegisterMap& map = hw::registers(tile);
  const std::uint32_t packet_mode = port::enable.mask() | port::packet.mask();
  std::map<int, std::uint32_t> packet_masters;
  std::map<int, Rules> packet_slaves;

  for (const ir::Connection* connection : connections) {
    const int slave = hw::port_index(hw::kind_of(tile), hw::Role::slave, connection->slave);
    const int master = hw::port_index(hw::kind_of(tile), hw::Role::master, connection->master);
    if (connection->arbiter < 0) {
      out.push_back(write_word(tile, map.masters[master], port::enable.mask() | port::slave.put(slave)));
      out.push_back(write_word(tile, map.slaves[slave], port::enable.mask()));
      continue;
    }
    packet_masters[master] |= packet_mode | port::drop_header.put(connection->drop_header) |
                              port::selects.put(1 << connection->select) | port::arbiter.put(connection->arbiter);
    packet_slaves[slave][slot::select.put(connection->select) | slot::arbiter.put(connection->arbiter)] |=
        IdSet{1} << connection->packet;
  }

  for (const auto& [master, value] : packet_masters) out.push_back(write_word(tile, map.masters[master], value));
  for (const auto& [slave, rules] : packet_slaves) {
    const std::vector<std::uint32_t> slots = slots_for(rules);
    if (slots.size() > hw::slots_per_slave)
      fail("the packet ids on one port of the switch at {} need {} slots, and a port has {}", tile, slots.size(),
           hw::slots_per_slave);
    int next = slave * hw::slots_per_slave;
    for (const std::uint32_t value : slots) {
      out.push_back(write_word(tile, map.slaves[slave], packet_mode));
      out.push_back(write_word(tile, map.slots[next++], value));
    }
  }
}

}  // namespace

void configure_switches(const ir::Design& design, formats::Configuration& out) {
  std::map<std::pair<int, int>, std::vector<const ir::Connection*>> switches;
  for (const ir::Connection& connection : design.connections)
    switches[{connection.tile.col, connection.tile.row}].push_back(&connection);
  for (const auto& [at, connections] : switches) configure_switch({at.first, at.second}, connections, out);
}

}  // namespace libsteel::backend
