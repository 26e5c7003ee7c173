#pragma once

#include "adf/network.hpp"
#include "adf/sources.hpp"

#include <steel/dsl/runtime.hpp>
#include <steel/dsl/worker.hpp>

#include <algorithm>
#include <cstdint>

namespace steel_adf {

/// A graph's sizes are values, where the DSL's are types. So each handle is declared for one word, and its record is
/// then given the real size.
using Words = steel::Array<std::uint32_t, 1>;
using Fifo = steel::ObjectFifo<Words>;
using Tensor = steel::Array<std::uint32_t, steel::dynamic>;

/// What the designs of a graph have in common.
class Builder {
 public:
  Builder(steel::Program& into, const Network& from, const Sources& its_sources)
      : program(into), graph(into.recorder().graph), network(from), sources(its_sources) {}

 protected:
  /// Messages point to the line that created the core's first kernel.
  [[nodiscard]] steel::Name name(const std::string& text, const Core& core) const {
    return {text, network.nodes[core.nodes[0]].record->where};
  }

  Fifo fifo(const std::string& text, const Core& core, std::uint32_t bytes) {
    const Fifo made{program, name(text, core), 1};
    graph.fifos.back().size = made.prod().end().size = bytes / 4;
    return made;
  }

  [[nodiscard]] steel::Consumer<Words> consumer_of(const Fifo& fifo) const {
    const steel::Consumer<Words> made = fifo.cons();
    made.end().size = graph.fifo_of(made.index()).size;
    return made;
  }

  steel::Buffer<Words> memory_of(const Core& core, const std::vector<std::uint32_t>& words) {
    const steel::Buffer<Words> memory{program, name("ports of " + core.name, core)};
    memory.initial(words);
    graph.buffers.back().size = std::ssize(words);
    return memory;
  }

  [[nodiscard]] steel::Kernel<std::uint32_t> installer(int node) const {
    const Unit& unit = sources.units[sources.unit_of[node]];
    return {sources.installers[node], steel::source_text(unit.text, unit.where)};
  }

  /// Gives a core's worker its place and its stack.
  void settle(int worker, const Core& core) {
    if (core.tile) graph.workers[worker].tile = *core.tile;
    unsigned stack = 0;
    for (const int node : core.nodes) stack = std::max(stack, network.nodes[node].record->stack_bytes);
    graph.workers[worker].stack_bytes = static_cast<int>(std::min(stack, 1U << 20));
  }

  /// Comes last. It also adds the include folders, of which a command line may have more than a `KernelSource`.
  void add_runtime(std::uint32_t words_in, std::uint32_t words_out, const auto& body) {
    steel::Runtime{program, body};
    graph.sequences.back().arguments[0].shape[0] = words_in;
    graph.sequences.back().arguments[1].shape[0] = words_out;
    // A graph's kernels set their own modes, and are written for Versal, whose libraries and memories are larger.
    for (steel::ir::Kernel& kernel : graph.kernels) {
      kernel.rounding = steel::Rounding::inherited;
      kernel.must_fit_npu = false;
    }
    for (steel::ir::Source& source : graph.sources)
      if (const auto unit = std::ranges::find(sources.units, source.content.view(), &Unit::text);
          unit != sources.units.end())
        for (const std::string& folder : unit->folders)
          source.include_folders.push(steel::base::text(std::string_view(folder)));
  }

  steel::Program& program;
  steel::ir::Graph& graph;
  const Network& network;
  const Sources& sources;
};

}  // namespace steel_adf
