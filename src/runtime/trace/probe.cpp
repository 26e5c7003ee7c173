#include "runtime/trace/probe.hpp"

#include "backend/lower.hpp"
#include "backend/writes.hpp"
#include "formats/bytes.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

namespace libsteel::backend {
namespace {

using hw::Bundle;
using hw::Port;
namespace trace = hw::trace;

/// All cores share it, since a header also names its tile.
constexpr int packet_id = 3;
constexpr int start_broadcast = 15, stop_broadcast = 14;

/// Grows a tree of packet routes, whose root is a shim's free S2MM channel.
class Router {
 public:
  explicit Router(ir::Design& design) : design_(design) {}

  bool route(Coord core) {
    visited_.clear();
    return enter(core, trace::core_port);
  }

 private:
  struct Exit {
    Port master;
    int arbiter;
  };

  bool enter(Coord tile, Port slave) {
    const int key = tile.col * Target::rows + tile.row;
    if (!exits_.contains(key)) {
      const std::optional<int> arbiter = free_arbiter(tile);
      if (!arbiter || !visited_.insert(key).second) return false;
      const std::optional<Port> master = find_exit(tile, slave);
      // Which exits a memory tile offers depends on the way in, and no search passes one twice.
      if (hw::kind_of(tile) == hw::TileKind::memory) visited_.erase(key);
      if (!master) return false;
      exits_[key] = {*master, *arbiter};
    }
    const Exit exit = exits_.at(key);
    if (!hw::connectable(hw::kind_of(tile), slave, exit.master)) return false;
    design_.connections.push({tile, slave, exit.master, -1, exit.arbiter, 0, packet_id, false});
    return true;
  }

  std::optional<Port> find_exit(Coord tile, Port slave) {
    const hw::TileKind kind = hw::kind_of(tile);
    for (int number = 0; kind == hw::TileKind::shim && exits_.empty() && number < hw::resources(kind).channels;
         ++number) {
      const Port master = hw::dma_port(kind, hw::Direction::s2mm, number);
      if (taken(tile, master)) continue;
      design_.host_ports.push({0, tile, hw::Direction::s2mm, number, -1});
      return master;
    }
    for (const Bundle side : {Bundle::south, Bundle::west, Bundle::east}) {
      const Coord next = hw::neighbour(tile, side);
      for (int number = 0; number < hw::port_range(kind, hw::Role::master, side).count; ++number) {
        const Port master{side, number};
        if (design_.target.contains(next) && !taken(tile, master) && hw::connectable(kind, slave, master) &&
            enter(next, {hw::opposite(side), number}))
          return master;
      }
    }
    return {};
  }

  [[nodiscard]] bool taken(Coord tile, Port master) const {
    return std::ranges::any_of(design_.connections,
                               [&](const ir::Connection& used) { return used.tile == tile && used.master == master; });
  }

  /// A shared arbiter would let a full trace buffer stop the design.
  [[nodiscard]] std::optional<int> free_arbiter(Coord tile) const {
    for (int arbiter = 0; arbiter < hw::arbiters; ++arbiter) {
      const auto uses = [&](const ir::Connection& used) { return used.tile == tile && used.arbiter == arbiter; };
      if (std::ranges::none_of(design_.connections, uses)) return arbiter;
    }
    return {};
  }

  ir::Design& design_;
  std::map<int, Exit> exits_;
  std::set<int> visited_;
};

int free_descriptor(const formats::InstructionStream& stream, Coord shim) {
  const hw::Bank& bank = hw::registers(shim).descriptors;
  std::set<int> used;
  for (const formats::Instruction& instruction : stream.instructions) {
    if (const auto* write = std::get_if<formats::Write>(&instruction);
        write && hw::address::tile(write->address) == shim)
      used.insert(bank.find(hw::address::offset.get(write->address)));
  }
  for (int id = 0; id < bank.count; ++id)
    if (!used.contains(id)) return id;
  fail("the call uses all {} descriptors of shim tile ({},{}), and its trace needs one", bank.count, shim.col,
       shim.row);
}

void switch_on(Coord core, std::vector<formats::Instruction>& out) {
  const int start = trace::core_broadcast(start_broadcast), stop = trace::core_broadcast(stop_broadcast);
  out.emplace_back(write_word(core, trace::control::at,
                              trace::control::start_event.put(start) | trace::control::stop_event.put(stop)));
  out.emplace_back(write_word(core, trace::packet::at, trace::packet::id.put(packet_id)));
  for (int word = 0; word < trace::slots.count; ++word) {
    std::uint32_t events = 0;
    for (int byte = 0; byte < hw::word_bytes; ++byte)
      events |= static_cast<std::uint32_t>(traced_events[word * hw::word_bytes + byte]) << 8 * byte;
    out.emplace_back(write_word(core, trace::slots[word], events));
  }
  out.emplace_back(write_word(core, trace::timer::at, trace::timer::reset_event.put(start)));
}

void broadcast(Coord shim, int number, int user_event, std::vector<formats::Instruction>& out) {
  out.emplace_back(write_word(shim, trace::broadcasts[number], trace::shim_user_event(user_event)));
  out.emplace_back(write_word(shim, trace::raise_event, trace::shim_user_event(user_event)));
}

}  // namespace

Probe::Probe(ir::Design untraced) : design(std::move(untraced)) {
  if (design.cores.empty()) fail("the design has no worker to trace");
  Router router(design);
  for (const ir::CoreConfig& core : design.cores)
    if (router.route(core.tile)) cores.push_back(core.tile);
  if (cores.empty()) fail("the design leaves no route from a worker to a shim's free channel, and a trace needs one");
  for (ir::Sequence& sequence : design.sequences) {
    if (sequence.tensors() == hw::max_host_buffers)
      fail("the design takes {} tensors, which leaves no buffer for a trace", hw::max_host_buffers);
    sequence.arguments.push({ir::Access::out, {}, {}});
  }
}

formats::InstructionStream Probe::around(const formats::InstructionStream& stream, int buffer,
                                         std::size_t bytes) const {
  const int port = design.host_ports.size() - 1;
  const Coord shim = design.host_ports[port].tile;
  const ir::Step drain{.port = port,
                       .bd = free_descriptor(stream, shim),
                       .buffer = buffer,
                       .words = {0, {ir::Dim{static_cast<std::int64_t>(bytes / hw::word_bytes), 1}}}};
  std::vector<formats::Instruction> out;
  for (const Coord core : cores) switch_on(core, out);
  std::ranges::move(make_instructions(design, {drain}).instructions, std::back_inserter(out));
  broadcast(shim, start_broadcast, 1, out);
  out.insert(out.end(), stream.instructions.begin(), stream.instructions.end());
  broadcast(shim, stop_broadcast, 0, out);
  return {stream.target, std::move(out)};
}

}  // namespace libsteel::backend
