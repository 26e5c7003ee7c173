#pragma once

#include <steel/compiler/map/assign.hpp>
#include <steel/compiler/map/connect.hpp>
#include <steel/compiler/map/place.hpp>
#include <steel/compiler/map/search.hpp>
#include <steel/compiler/map/stage.hpp>

/// Places, allocates and routes. What the allocator or the router cannot do is fed back to the placer.
namespace libsteel::passes {

/// A design, or why there is none.
struct Mapping {
  ir::Design design;
  Failure trouble;
  bool hopeless = false;    ///< no placement would help
  bool lacks_room = false;  ///< a worker did, in some attempt
};

constexpr Mapping place_and_route(const ir::Graph& graph, Netlist& netlist) {
  constexpr int attempts = 6, first_effort = 400, later_effort = 30000;
  bool movable = false;
  for (const Node& node : netlist.nodes) movable = movable || !node.pinned;

  Mapping mapping;
  for (int attempt = 0; attempt < attempts && !mapping.hopeless; ++attempt) {
    Placer{netlist, graph.target, attempt == 0 ? first_effort : later_effort}.run();
    ir::Design& design = mapping.design;
    if (attempt > 0) {
      design = {};
      mapping.trouble = {};
    }
    design.target = graph.target;
    design.host_ends = host_ends(graph);
    design.regions.reserve(2 * (graph.ends.size() + graph.workers.size()));
    design.locks.reserve(2 * graph.ends.size());
    design.channels.reserve(graph.ends.size());
    design.connections.reserve(3 * graph.ends.size());

    Allocation all{graph, netlist, Ledger{design}, mapping.trouble};
    const bool allocated = connect_cascades(all) && allocate_host_ports(all) && allocate_pinned(all) &&
                           allocate_links(all) && CoreAllocation{all}.run() && assign_numbers(all);
    if (allocated && Connector{design, graph.names, mapping.trouble}.run()) break;

    if (allocated) netlist.congestion = 2 * netlist.congestion + 1;
    if (all.culprit >= 0) ++netlist.nodes[all.culprit].pressure;
    mapping.lacks_room = mapping.lacks_room || (all.culprit >= 0 && all.culprit < netlist.first_link);
    mapping.hopeless = !movable || (!allocated && (all.culprit < 0 || all.hopeless));
  }
  return mapping;
}

/// The design without its names, code and kernels, which the graph still has.
constexpr ir::Design map_to_array(const ir::Graph& graph, Failure& failure) {
  Netlist netlist{graph};
  Mapping first = place_and_route(graph, netlist);
  if (!first.trouble || first.hopeless) {
    if (first.trouble) failure(first.trouble.message);
    return static_cast<ir::Design&&>(first.design);
  }

  // A placement in which all workers find room may still have no routes.
  constexpr int most_routed = 16;
  PlacementSearch search{graph, netlist};
  for (int routed = 0; first.lacks_room && routed < most_routed && search.next(); ++routed) {
    Netlist settled{graph};
    for (int worker = 0; worker < graph.workers.size(); ++worker) {
      settled.nodes[worker].tile = netlist.nodes[worker].tile;
      settled.nodes[worker].pinned = true;
    }
    if (Mapping other = place_and_route(graph, settled); !other.trouble) return static_cast<ir::Design&&>(other.design);
  }

  bool pinned = first.lacks_room;
  for (const ir::Worker& worker : graph.workers) pinned = pinned && worker.tile != ir::unpinned;
  const char* const further =
      search.is_cut_short() ? " while compiling, but compile(target, design) searches further" : "";
  failure(first.trouble.message);
  if (!pinned) failure.message << "; steel found no placement that avoids this" << further;
  return static_cast<ir::Design&&>(first.design);
}

}  // namespace libsteel::passes
