#pragma once

#include <steel/ir/design.hpp>

#include <optional>
#include <span>
#include <vector>

namespace libsteel::views {

/// Where a stream starts or ends: a DMA channel, a shim's too, or a core's, control or trace port.
struct Endpoint {
  Coord tile;
  hw::Port port;

  friend bool operator==(Endpoint, Endpoint) = default;
};

/// Nothing, if the switch's port leads to another switch or out of the array.
std::optional<Endpoint> endpoint_at(Coord tile, hw::Role role, hw::Port port);

/// All that one source reaches, with one packet id if it sends packets.
struct Route {
  Endpoint source;
  std::vector<Endpoint> sinks;
  std::vector<ir::Connection> hops;  ///< the first leaves the source

  [[nodiscard]] int packet() const { return hops[0].arbiter < 0 ? -1 : hops[0].packet; }
};

/// The routes that have a sink. So those of task-complete tokens are left out.
std::vector<Route> trace_routes(std::span<const ir::Connection> connections);

}  // namespace libsteel::views
