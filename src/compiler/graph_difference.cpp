#include "compiler/graph_difference.hpp"

#include <steel/ir/evaluate.hpp>

#include <algorithm>
#include <tuple>
#include <vector>

namespace libsteel::passes {
namespace {

using ir::Opcode;

/// A body, with what its operations refer to. Kernels, slots and ends are numbered by their first use, which moves if
/// a branch is left out, so they are compared by content.
struct Body {
  const ir::Graph& graph;
  const ir::Code& code;
  const ir::Worker* worker = nullptr;
  const ir::Sequence* sequence = nullptr;
};

auto content_of(const ir::End& end) {
  return std::tie(end.fifo, end.produces, end.size, end.depth, end.tile, end.stream_port, end.layout);
}

bool same_end(const Body& a, int of_a, const Body& b, int of_b) {
  if (of_a < 0 || of_b < 0) return of_a == of_b;
  return content_of(a.graph.ends[of_a]) == content_of(b.graph.ends[of_b]);
}

bool same_slot(const Body& a, int of_a, const Body& b, int of_b) {
  if (a.worker == nullptr || of_a < 0 || of_b < 0) return of_a == of_b;
  const ir::SlotUse x = a.worker->slots[of_a], y = b.worker->slots[of_b];
  return x.kind == y.kind && (x.kind == ir::SlotKind::end ? same_end(a, x.index, b, y.index) : x.index == y.index);
}

bool same_source(const ir::Graph& a, int of_a, const ir::Graph& b, int of_b) {
  ir::Source renumbered = b.sources[of_b];
  const ir::Vec<int> companions = std::exchange(renumbered.companions, a.sources[of_a].companions);
  const auto same = [&](int x, int y) { return a.sources[x] == b.sources[y]; };
  return a.sources[of_a] == renumbered && std::ranges::equal(renumbered.companions, companions, same);
}

bool same_immediate(const Body& a, const ir::Op& x, const Body& b, const ir::Op& y) {
  if (x.code == Opcode::call) {
    ir::Kernel renumbered = b.graph.kernels[y.kernel()];
    const int source = std::exchange(renumbered.source, a.graph.kernels[x.kernel()].source);
    return a.graph.kernels[x.kernel()] == renumbered && same_source(a.graph, renumbered.source, b.graph, source);
  }
  if (x.code == Opcode::transfer) {
    const ir::HostUse p = a.graph.host_uses[x.host_end()], q = b.graph.host_uses[y.host_end()];
    return p.channel == q.channel && same_end(a, p.end, b, q.end);
  }
  if (x.code == Opcode::require) return a.sequence->messages[x.message()] == b.sequence->messages[y.message()];
  if (x.code == Opcode::parameter) return a.worker->parameters[x.word()] == b.worker->parameters[y.word()];
  return x.imm == y.imm || ir::is(x.code, ir::opens_scope);
}

std::optional<ir::Where> first_difference(const Body& a, const Body& b, bool skipping) {
  std::vector<int> twins;  // in `a`, of each operation of `b` so far
  const auto twin = [&](int operand) { return operand < 0 ? operand : twins[operand]; };
  int id = 0;
  for (const ir::Op& y : b.code.ops) {
    if (id == a.code.ops.size()) return id > 0 ? a.code.ops.back().where : ir::Where{};
    const ir::Op& x = a.code.ops[id];
    bool same = x.code == y.code && x.type == y.type && x.a == twin(y.a) && x.b == twin(y.b) && x.c == twin(y.c) &&
                x.list.count == y.list.count && same_slot(a, x.slot, b, y.slot) && same_immediate(a, x, b, y);
    for (int i = 0; same && i < x.list.count; ++i)
      same = a.code.lists[x.list.first + i] == twin(b.code.lists[y.list.first + i]);
    if (!same) return x.where;
    twins.push_back(id);
    const bool left_out = skipping && ir::is(y.code, ir::opens_scope) && y.scope_end() == std::ssize(twins);
    id = left_out ? x.scope_end() : id + 1;
  }
  return id < a.code.ops.size() ? std::optional(a.code.ops[id].where) : std::nullopt;
}

auto content_of(const ir::Fifo& fifo) {
  return std::tie(fifo.element, fifo.size, fifo.depth, fifo.repeat, fifo.via_dma, fifo.host_tile, fifo.storage,
                  fifo.initial);
}
auto content_of(const ir::Buffer& buffer) { return std::tie(buffer.element, buffer.size, buffer.tile, buffer.initial); }
auto content_of(const ir::Worker& worker) { return std::tie(worker.tile, worker.stack_bytes); }
auto content_of(const ir::UserLock& lock) { return std::tie(lock.tile, lock.initial); }
auto content_of(const ir::Link& link) { return std::tie(link.offsets); }
auto content_of(const ir::CascadeUse& cascade) { return std::tie(cascade.from, cascade.to); }

template <class T>
bool same_items(const ir::Vec<T>& a, const ir::Vec<T>& b) {
  return std::ranges::equal(a, b, [](const T& x, const T& y) { return content_of(x) == content_of(y); });
}

}  // namespace

std::optional<Difference> first_difference(const ir::Graph& graph, const ir::Graph& other, bool skipping) {
  for (int i = 0; i < std::min(graph.workers.size(), other.workers.size()); ++i) {
    const ir::Worker &a = graph.workers[i], &b = other.workers[i];
    if (const auto where = first_difference({graph, a.code, &a}, {other, b.code, &b}, skipping))
      return Difference{graph.names(a.name_id), *where};
  }
  for (int i = 0; i < std::min(graph.sequences.size(), other.sequences.size()); ++i) {
    const ir::Sequence &a = graph.sequences[i], &b = other.sequences[i];
    if (const auto where = first_difference({graph, a.code, nullptr, &a}, {other, b.code, nullptr, &b}, skipping))
      return Difference{base::text("the runtime"), *where};
  }
  if (same_items(graph.fifos, other.fifos) && same_items(graph.buffers, other.buffers) &&
      same_items(graph.workers, other.workers) && same_items(graph.locks, other.locks) &&
      same_items(graph.links, other.links) && same_items(graph.cascades, other.cascades) &&
      graph.channels.size() == other.channels.size() && graph.sequences.size() == other.sequences.size())
    return std::nullopt;
  return Difference{base::text("the design"), {}};
}

}  // namespace libsteel::passes
