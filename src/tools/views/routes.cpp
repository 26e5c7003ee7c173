#include "tools/views/routes.hpp"

#include <algorithm>

namespace libsteel::views {
namespace {

Route trace(std::span<const ir::Connection> connections, const ir::Connection& first, Endpoint source) {
  Route route{source, {}, {}};
  std::vector<Endpoint> slaves{{first.tile, first.slave}};
  const auto add_once = [](std::vector<Endpoint>& all, Endpoint one) {
    if (std::ranges::count(all, one) == 0) all.push_back(one);
  };
  for (std::size_t next = 0; next < slaves.size(); ++next) {
    for (const ir::Connection& hop : connections) {
      if (Endpoint{hop.tile, hop.slave} != slaves[next] || hop.packet != first.packet) continue;
      route.hops.push_back(hop);
      if (const auto sink = endpoint_at(hop.tile, hw::Role::master, hop.master))
        add_once(route.sinks, *sink);
      else if (const hw::Bundle side = hop.master.bundle; hw::is_side(side))
        add_once(slaves, {hw::neighbour(hop.tile, side), {hw::opposite(side), hop.master.number}});
    }
  }
  return route;
}

}  // namespace

std::optional<Endpoint> endpoint_at(Coord tile, hw::Role role, hw::Port port) {
  const hw::Direction direction = role == hw::Role::slave ? hw::Direction::mm2s : hw::Direction::s2mm;
  for (int channel = 0; channel < hw::resources(tile).channels; ++channel)
    if (hw::dma_port(hw::kind_of(tile), direction, channel) == port) return Endpoint{tile, {hw::Bundle::dma, channel}};
  return hw::is_side(port.bundle) ? std::nullopt : std::optional(Endpoint{tile, port});
}

std::vector<Route> trace_routes(std::span<const ir::Connection> connections) {
  std::vector<Route> routes;
  for (const ir::Connection& first : connections) {
    const auto source = endpoint_at(first.tile, hw::Role::slave, first.slave);
    const auto same = [&](const Route& known) {
      return known.source == source && known.hops[0].packet == first.packet;
    };
    if (!source || std::ranges::any_of(routes, same)) continue;
    if (Route route = trace(connections, first, *source); !route.sinks.empty()) routes.push_back(std::move(route));
  }
  return routes;
}

}  // namespace libsteel::views
