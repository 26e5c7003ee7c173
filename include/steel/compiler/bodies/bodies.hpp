#pragma once

#include <steel/compiler/bodies/check_holds.hpp>
#include <steel/compiler/bodies/check_indices.hpp>

/// Simplifies and checks every traced body, once for each distinct worker.
namespace libsteel::passes {

/// Whether the passes over a body would find the same for both workers.
constexpr bool alike(const ir::Graph& graph, const ir::Worker& a, const ir::Worker& b) {
  if (a.slots.size() != b.slots.size() || !ir::same_code(a.code, b.code)) return false;
  for (int slot = 0; slot < a.slots.size(); ++slot) {
    const ir::SlotUse x = a.slots[slot], y = b.slots[slot];
    if (x.kind != y.kind) return false;
    if (x.kind == ir::SlotKind::buffer && graph.buffers[x.index].size != graph.buffers[y.index].size) return false;
    if (x.kind != ir::SlotKind::end) continue;
    const ir::End &p = graph.ends[x.index], &q = graph.ends[y.index];
    if (p.produces != q.produces || p.size != q.size || p.stream_port != q.stream_port ||
        graph.depth_of(x.index) != graph.depth_of(y.index) ||
        graph.fifos[p.fifo].initial.empty() != graph.fifos[q.fifo].initial.empty())
      return false;
  }
  return true;
}

/// Keeps the lines that a call's messages may need. The others can depend on the order of evaluation.
constexpr void drop_lines(ir::Code& code) {
  for (ir::Op& op : code.ops)
    if (!ir::is(op.code, ir::synchronizes) && op.code != ir::Opcode::require) op.where = {};
}

constexpr bool compile_bodies(ir::Graph& graph, Failure& failure) {
  Vec<int> distinct;
  for (int index = 0; index < graph.workers.size(); ++index) {
    ir::Worker& worker = graph.workers[index];
    for (const int earlier : distinct) {
      if (worker.program >= 0 || !alike(graph, graph.workers[earlier], worker)) continue;
      worker.program = graph.workers[earlier].program;
      worker.takes_parameters = graph.workers[earlier].takes_parameters;
    }
    if (worker.program >= 0) continue;
    distinct.push(index);

    ir::Worker shaped = worker;
    if (!shape_body(graph, shaped, failure) || !HoldCheck{graph, shaped, failure}.run() ||
        !IndexCheck{graph, shaped, failure}.run())
      return false;
    drop_lines(shaped.code);
    worker.takes_parameters = shaped.takes_parameters;
    worker.program = 0;
    while (graph.programs.has(worker.program) && !ir::same_code(graph.programs[worker.program], shaped.code))
      ++worker.program;
    if (!graph.programs.has(worker.program)) graph.programs.push(static_cast<ir::Code&&>(shaped.code));
  }

  for (ir::Sequence& sequence : graph.sequences) {
    sequence.code = simplified(static_cast<ir::Code&&>(sequence.code));
    drop_lines(sequence.code);
    for (const ir::Op& op : sequence.code.ops) {
      if (ir::is(op.code, ir::pure) && op.a >= 0 && !ir::evaluable(sequence.code, op))
        return failure("the runtime '", sequence.name,
                       "' computes in floating point; it can only pass a float on to a Parameter");
    }
  }
  return true;
}

}  // namespace libsteel::passes
