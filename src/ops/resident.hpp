#pragma once

#include "expr/compiler/compilation.hpp"
#include "expr/compiler/cores.hpp"
#include "runtime/variant.hpp"

#include <optional>
#include <span>

namespace libsteel::arrays {

/// A function that is given as a graph. Each argument is a matrix of whole words.
struct GraphFunction {
  Module module;  ///< for the options of its nodes
  Graph graph;
  Vec<Input> inputs;

  int argument(Scalar type, std::int64_t rows, std::int64_t columns) {
    return graph.add({.code = Opcode::argument, .type = type, .slot = inputs.push({type, rows, columns})},
                     {rows, columns});
  }
  void result(int id) {
    graph.roots.push(graph.add({.code = Opcode::result, .type = graph[id].type, .a = id, .imm = graph.roots.size()},
                               {graph[id].rows, graph[id].columns}));
  }
};

/// A fabric that stays on the array for a family of functions, each of which is a variant of its one design.
class Resident {
 public:
  /// The cores get the primitives of the `samples`, which must cover those of the family.
  Resident(Target target, bool bfp16, std::span<const GraphFunction> samples);

  /// Records the design, whose one sequence does nothing.
  void record(ir::Builder& builder);

  /// `loaded` has that design. The call takes the function's arguments, and then its results, in any shapes.
  [[nodiscard]] api::host::Variant variant(const api::LoadedDesign& loaded, GraphFunction function);

 private:
  /// The design once more, to which each variant's sequence is added for a moment.
  struct Recording {
    explicit Recording(Target target) { graph.target = target; }

    ir::Graph graph;
    base::Failure failure;
    ir::Builder builder{graph, failure};
    std::optional<Cores> cores;
  };

  Pinned pinned_;
  Compilation idle_;
  std::optional<Recording> recording_;
};

/// Whether both have the same cores, on the same array. Their sequences may differ.
bool has_same_cores(const ir::Design& a, const ir::Design& b);

}  // namespace libsteel::arrays
