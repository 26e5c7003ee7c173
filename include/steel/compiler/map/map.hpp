#pragma once

#include <steel/compiler/map/allocate_cores.hpp>
#include <steel/compiler/map/allocate_links.hpp>
#include <steel/compiler/map/allocate_pinned.hpp>
#include <steel/compiler/map/assign.hpp>
#include <steel/compiler/map/connect.hpp>
#include <steel/compiler/map/place.hpp>
#include <steel/compiler/map/stage.hpp>

/// Places, allocates and routes. What the allocator or the router cannot do is fed back to the placer.
namespace libsteel::passes {

constexpr bool connect_cascades(Allocation& all) {
  const ir::Graph& graph = all.graph;
  for (const ir::CascadeUse& cascade : graph.cascades) {
    const Coord from = all.netlist.nodes[cascade.from].tile, to = all.netlist.nodes[cascade.to].tile;
    if (to != hw::neighbour(from, hw::Bundle::south) && to != hw::neighbour(from, hw::Bundle::east)) {
      return all.fail(cascade.to, "the cascade from ", graph.names(graph.workers[cascade.from].name_id), " on ", from,
                      " cannot reach ", graph.names(graph.workers[cascade.to].name_id), " on ", to,
                      ", which must be directly south or east of it", graph.names.at(cascade.where));
    }
    all.ledger.design().cascades.push({cascade.from, cascade.to});
  }
  return true;
}

/// The design without its names, code and kernels, which the graph still has.
constexpr ir::Design map_to_array(const ir::Graph& graph, Failure& failure) {
  constexpr int attempts = 6, first_effort = 400, later_effort = 30000;
  Netlist netlist{graph};
  bool movable = false;
  for (const Node& node : netlist.nodes) movable = movable || !node.pinned;

  for (int attempt = 0;; ++attempt) {
    Placer{netlist, graph.target, attempt == 0 ? first_effort : later_effort}.run();
    ir::Design design;
    design.target = graph.target;
    design.host_ends = host_ends(graph);
    design.regions.reserve(2 * (graph.ends.size() + graph.workers.size()));
    design.locks.reserve(2 * graph.ends.size());
    design.channels.reserve(graph.ends.size());
    design.connections.reserve(3 * graph.ends.size());

    Failure trouble;
    Allocation all{graph, netlist, Ledger{design}, trouble};
    const bool allocated = connect_cascades(all) && allocate_host_ports(all) && allocate_pinned(all) &&
                           allocate_links(all) && CoreAllocation{all}.run() && assign_numbers(all);
    if (allocated && Connector{design, graph.names, trouble}.run()) return design;

    if (allocated) netlist.congestion = 2 * netlist.congestion + 1;
    if (all.culprit >= 0) ++netlist.nodes[all.culprit].pressure;
    if (!movable || attempt == attempts - 1 || (!allocated && (all.culprit < 0 || all.hopeless))) {
      failure(trouble.message);
      return design;
    }
  }
}

}  // namespace libsteel::passes
