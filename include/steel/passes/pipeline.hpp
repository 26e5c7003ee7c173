#pragma once

#include <steel/passes/bodies.hpp>
#include <steel/passes/check_call.hpp>
#include <steel/passes/check_graph.hpp>
#include <steel/passes/map.hpp>

namespace steel::passes {

/// Checks the calls whose shapes are known already, and notes what stays unproved.
constexpr bool check_design(ir::Design& design, Failure& failure) {
  const Checker checker{design, turns_at_compile};
  Vec<Text> doubts = checker.model.doubts;
  const ir::Sequence idle{};  // finds what goes wrong before any call
  if (checker.outcome != Outcome::rests && !CallCheck{checker, idle, {}, failure}.run()) return false;
  for (const ir::Sequence& sequence : design.sequences) {
    ir::Shapes shapes;
    if (!static_shapes(sequence, shapes)) continue;
    CallCheck check{checker, sequence, shapes, failure};
    if (!check.run()) return false;
    for (const Text& doubt : check.doubts) doubts.push_if_new(doubt);
  }
  design.unproved.append(doubts.data(), doubts.size());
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

}  // namespace steel::passes
