#pragma once

#include <steel/compiler/bodies/bodies.hpp>
#include <steel/compiler/map/check_graph.hpp>
#include <steel/compiler/map/map.hpp>
#include <steel/compiler/verify/check_call.hpp>

namespace libsteel::passes {

/// Checks the calls whose shapes are known already, and notes what stays unproved.
constexpr bool check_design(ir::Design& design, Failure& failure) {
  const Checker checker{design, turns_at_compile};
  Vec<Text> unproved = checker.model.unproved;
  const ir::Sequence idle{};  // finds what goes wrong before any call
  if (checker.outcome != Outcome::rests && !CallCheck{checker, idle, {}, failure}.run()) return false;
  for (const ir::Sequence& sequence : design.sequences) {
    ir::Shapes shapes;
    if (!static_shapes(sequence, shapes)) continue;
    CallCheck check{checker, sequence, shapes, failure};
    if (!check.run()) return false;
    for (const Text& claim : check.unproved) unproved.push_if_new(claim);
  }
  design.unproved.append(unproved.data(), unproved.size());
  return true;
}

/// The whole compiler. The graph is used up.
constexpr ir::Design compile_graph(ir::Graph& graph, Failure& failure) {
  if (failure || !GraphCheck{graph, failure}.run() || !compile_bodies(graph, failure) || !stage(graph, failure))
    return {};
  ir::Design design = map_to_array(graph, failure);
  design.names = std::move(graph.names);
  design.programs = std::move(graph.programs);
  design.kernels = std::move(graph.kernels);
  design.sources = std::move(graph.sources);
  design.sequences = std::move(graph.sequences);

  if (!failure) check_design(design, failure);
  return design;
}

}  // namespace libsteel::passes
