#pragma once

#include <steel/ir/graph.hpp>

#include <optional>

namespace libsteel::passes {

/// Where two recordings of one design part ways.
struct Difference {
  ir::Text owner;  ///< "worker 'scale'", "the runtime" or "the design"
  ir::Where where;
};

/// The first place in `graph` at which `other` differs, names aside. If `skipping`, an empty loop or branch of `other`
/// was left out, and stands for any.
std::optional<Difference> first_difference(const ir::Graph& graph, const ir::Graph& other, bool skipping);

}  // namespace libsteel::passes
