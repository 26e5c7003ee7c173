#pragma once

#include <steel/ir/evaluate.hpp>
#include <steel/ir/graph.hpp>
#include <steel/ir/ref.hpp>

#include <cstdint>

/// C++ leaves the order of a call's arguments open, and GCC takes another at run time than in constant evaluation. So
/// that `kernel(a.acquire(), b.acquire())` means one thing, the waits of a statement are put in order afterwards.
namespace libsteel::api::ir {

/// An `acquire` or a `get` whose C++ statement has ended.
struct Wait {
  int id = 0;
  int ended = -1;  ///< the tracer's serial number then, which all waits of the statement share
  Location location = {};
};

/// Moves the acquires of each statement of a worker to the statement's first wait, from left to right.
class WaitOrder {
 public:
  /// The worker's first `given` slots are its arguments.
  constexpr WaitOrder(const Graph& graph, Worker& worker, int given, base::Failure& failure)
      : graph_(graph), worker_(worker), ops_(worker.code.ops), given_(given), failure_(failure) {}

  /// `waits` are those that share a statement with another, statement by statement.
  constexpr void run(const Vec<Wait>& waits) {
    for (int id = 0; id < ops_.size(); ++id) order_.push(id);
    for (int first = 0, end = 0; first < waits.size(); first = end) {
      while (end < waits.size() && waits[end].ended == waits[first].ended) ++end;
      hoist(waits.data() + first, waits.data() + end);
    }
    rebuild();
  }

 private:
  /// The parts of a pack share a place in the source, and go in the order of the worker's arguments, or of their fifos.
  [[nodiscard]] constexpr std::int64_t place_of(const Wait& wait) const {
    const int slot = ops_[wait.id].slot;
    const int part = slot < given_ ? slot : given_ + graph_.ends[worker_.slots[slot].index].fifo;
    return ((std::int64_t{wait.location.line()} << 16 | wait.location.column()) << 20) + part;
  }

  /// Whether only acquires, gets and arithmetic lie between. Else C++ has fixed the order, as with a comma.
  [[nodiscard]] constexpr bool only_operands(int first, int last) const {
    for (int id = first; id < last; ++id) {
      const Opcode code = ops_[id].code;
      const bool operand = is(code, has_value) && !is(code, opens_scope);
      if (!operand && code != Opcode::acquire && code != Opcode::write) return false;
    }
    return true;
  }

  constexpr void hoist(const Wait* begin, const Wait* end) {
    int first = begin->id, last = first;
    Vec<int> acquires;
    Vec<std::int64_t> keys;
    for (const Wait* wait = end; wait != begin;) {
      --wait;  // they ended in reverse
      first = base::smaller(first, wait->id);
      last = base::larger(last, wait->id);
      if (ops_[wait->id].code != Opcode::acquire) continue;
      acquires.push(wait->id);
      keys.push(-place_of(*wait));
    }
    if (!only_operands(first, last)) return;
    if (end - begin > acquires.size() + 1) {
      failure_(graph_.names(worker_.name_id),
               " has two get() in one statement, in an order that C++ leaves open; give each its own",
               graph_.names.at(ops_[last].where));
    }
    for (const Vec<int> sorted = base::descending(keys); const int i : sorted) {
      const auto objects = base::larger<std::int64_t>(ops_[acquires[i]].count(), 0);  // they follow it
      for (int id = acquires[i]; id <= acquires[i] + objects; ++id) {
        order_.erase(order_.find(id));
        order_.insert(first++, id);
      }
    }
  }

  /// An end that the body captures has its slot from its first use, so those are numbered anew too.
  constexpr void rebuild() {
    Vec<int> renamed(ops_.size());
    for (int id = 0; id < ops_.size(); ++id) renamed[order_[id]] = id;
    Vec<SlotUse> slots = worker_.slots;
    slots.resize(given_);
    Vec<Op> ops;
    for (const int id : order_) {
      Op op = ops_[id];
      for_each_operand(worker_.code, op, [&](int& operand) { operand = renamed[operand]; });
      if (op.slot >= given_) {
        slots.push_if_new(worker_.slots[op.slot]);
        op.slot = slots.find(worker_.slots[op.slot]);
      }
      ops.push(op);
    }
    for (const SlotUse slot : worker_.slots) slots.push_if_new(slot);
    worker_.slots = slots;
    worker_.code.ops = ops;
  }

  const Graph& graph_;
  Worker& worker_;
  const Vec<Op>& ops_;
  int given_;
  base::Failure& failure_;
  Vec<int> order_;
};

}  // namespace libsteel::api::ir
