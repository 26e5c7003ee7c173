#include "tools/views/array_map.hpp"

#include <algorithm>
#include <map>

namespace libsteel::views {
namespace {

/// One topic for each name, and a last for what has none. Names that differ only in digits share a colour.
std::vector<ArrayMap::Topic> topics_of(const ir::Names& names) {
  std::vector<ArrayMap::Topic> topics;
  std::map<std::string, int> colours;
  for (const ir::NameEntry& entry : names.entries) {
    if (entry.kind == ir::NameKind::worker) {
      topics.push_back({"stack, data"});
      continue;
    }
    std::string family(entry.name.view());
    std::erase_if(family, [](char c) { return c >= '0' && c <= '9'; });
    const int colour = colours.try_emplace(family, colours.size()).first->second;
    topics.push_back({std::string(entry.name.view()), colour});
  }
  topics.push_back({"stream"});
  return topics;
}

/// The name that a stream has at one of its ends.
ir::NameId name_at(const ir::Design& design, Endpoint end, hw::Role role) {
  const hw::Direction direction = role == hw::Role::slave ? hw::Direction::mm2s : hw::Direction::s2mm;
  const auto matches = [&](const auto& channel) {
    return Endpoint{channel.tile, {hw::Bundle::dma, channel.number}} == end && channel.direction == direction;
  };
  for (const ir::Channel& channel : design.channels)
    if (matches(channel)) return channel.name_id;
  for (const ir::HostPort& port : design.host_ports)
    if (matches(port)) return port.name_id;
  const ir::Opcode use = role == hw::Role::slave ? ir::Opcode::send : ir::Opcode::receive;
  for (const ir::CoreConfig& core : design.cores)
    for (const ir::Op& op : design.programs[core.program].ops)
      if (core.tile == end.tile && op.code == use) return core.slots[op.slot].name_id;
  return design.names.entries.size();
}

void add_routes(const ir::Design& design, ArrayMap& map) {
  map.routes = trace_routes(design.connections);
  const auto add_end = [&](const Route& route, Endpoint end, hw::Role role) {
    const int topic = name_at(design, end, role);
    map.add_end(route, end, role, topic, map.topics[topic].name);
    return topic;
  };
  for (const Route& route : map.routes) {
    map.route_topics.push_back(add_end(route, route.source, hw::Role::slave));
    for (const Endpoint sink : route.sinks) add_end(route, sink, hw::Role::master);
  }
}

}  // namespace

void ArrayMap::add_end(const Route& route, Endpoint where, hw::Role role, int topic, std::string label) {
  std::vector<End>& ends = at(where.tile).ends;
  if (std::ranges::any_of(ends, [&](const End& end) { return end.role == role && end.port == where.port; })) return;
  int heading = 0;
  for (const ir::Connection& hop : route.hops) {
    const bool sends = role == hw::Role::slave;
    if (endpoint_at(hop.tile, role, sends ? hop.slave : hop.master) != where) continue;
    const hw::Bundle side = (sends ? hop.master : hop.slave).bundle;
    if (side == hw::Bundle::north || side == hw::Bundle::south) heading = side == hw::Bundle::north ? -1 : 1;
  }
  ends.insert(std::ranges::upper_bound(ends, heading, {}, &End::heading),
              {topic, role, where.port, std::move(label), heading});
}

void ArrayMap::add_share(Share share) {
  if (share.user != share.owner && std::ranges::count(shares, share) == 0) shares.push_back(share);
}

ArrayMap map_of(const ir::Design& design) {
  ArrayMap map;
  map.title = base::text(design.target, ", ", base::counted(design.cores.size(), "worker")).view();
  map.columns = design.target.columns;
  map.topics = topics_of(design.names);
  add_routes(design, map);
  for (const ir::Region& region : design.regions)
    map.at(region.tile).blocks.push_back({region.name_id, region.address, region.bytes});

  const auto use = [&](Coord user, int region) {
    map.add_share({design.regions[region].name_id, user, design.regions[region].tile});
  };
  for (const ir::CoreConfig& core : design.cores) {
    map.at(core.tile).worker = design.names.entries[core.name_id].name.view();
    map.at(core.tile).runs = true;
    for (const ir::Slot& slot : core.slots)
      for (const int region : slot.objects) use(core.tile, region);
  }
  for (const ir::Channel& channel : design.channels)
    for (const ir::Bd& bd : channel.chain) use(channel.tile, bd.region);
  for (const ir::Cascade& cascade : design.cascades)
    map.cascades.emplace_back(design.cores[cascade.from].tile, design.cores[cascade.to].tile);
  return map;
}

}  // namespace libsteel::views
