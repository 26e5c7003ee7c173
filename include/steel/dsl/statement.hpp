#pragma once

#include <steel/dsl/program.hpp>

#include <cstdint>

/// C++ leaves the order of a call's arguments open, and GCC takes another at run time than in constant evaluation. So
/// that `kernel(a.acquire(), b.acquire())` means one thing, the waits of a statement are put in order afterwards.
namespace steel::detail {

/// The default argument of a wait. As a temporary, it lasts until the end of the caller's statement.
class Statement {
 public:
  constexpr Statement(Location at) : location(at) {}
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;

  /// Those of one statement end together. A function that the statement calls may have waits too, which are its own.
  constexpr ~Statement() {
    if (recorder_ == nullptr) return;
    Wait& last = recorder_->last_wait;
    const Wait wait{id_, recorder_->serial(), location};
    if (last.ended == wait.ended && __builtin_strcmp(last.location.function_name(), location.function_name()) == 0) {
      if (recorder_->together.empty() || recorder_->together.back().id != last.id) recorder_->together.push(last);
      recorder_->together.push(wait);
    }
    last = wait;
  }

  Location location;

  constexpr void waits_at(Recorder& recorder, Ref wait) {
    if (wait.id < 0 || recorder.replays()) return;
    recorder_ = &recorder;
    id_ = wait.id;
  }

 private:
  Recorder* recorder_ = nullptr;
  int id_ = 0;
};

/// Moves the acquires of each statement of the worker that was just recorded to its first wait, from left to right.
class WaitOrder {
 public:
  /// The worker's first `given` slots are its arguments.
  constexpr WaitOrder(Recorder& recorder, int given)
      : recorder_(recorder), worker_(recorder.graph.workers[recorder.worker]), ops_(worker_.code.ops), given_(given) {}

  [[gnu::noinline]] constexpr void run() {
    const base::Vec<Wait> waits = static_cast<base::Vec<Wait>&&>(recorder_.together);
    if (recorder_.failure) return;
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
    const int part = slot < given_ ? slot : given_ + recorder_.graph.ends[worker_.slots[slot].index].fifo;
    return ((std::int64_t{wait.location.line()} << 16 | wait.location.column()) << 20) + part;
  }

  /// Whether only acquires, gets and arithmetic lie between. Else C++ has fixed the order, as with a comma.
  [[nodiscard]] constexpr bool only_operands(int first, int last) const {
    for (int id = first; id < last; ++id) {
      const ir::Opcode code = ops_[id].code;
      const bool operand = ir::is(code, ir::has_value) && !ir::is(code, ir::opens_scope);
      if (!operand && code != ir::Opcode::acquire && code != ir::Opcode::write) return false;
    }
    return true;
  }

  constexpr void hoist(const Wait* begin, const Wait* end) {
    int first = begin->id, last = first;
    base::Vec<int> acquires;
    base::Vec<std::int64_t> keys;
    for (const Wait* wait = end; wait != begin;) {
      --wait;  // they ended in reverse
      first = base::smaller(first, wait->id);
      last = base::larger(last, wait->id);
      if (ops_[wait->id].code != ir::Opcode::acquire) continue;
      acquires.push(wait->id);
      keys.push(-place_of(*wait));
    }
    if (!only_operands(first, last)) return;
    if (end - begin > acquires.size() + 1) {
      recorder_.failure(recorder_.graph.names(worker_.subject),
                        " has two get() in one statement, in an order that C++ leaves open; give each its own",
                        recorder_.graph.names.at(ops_[last].where));
    }
    for (const base::Vec<int> sorted = base::descending(keys); const int i : sorted) {
      const auto objects = base::larger<std::int64_t>(ops_[acquires[i]].imm, 0);  // they follow it
      for (int id = acquires[i]; id <= acquires[i] + objects; ++id) {
        order_.erase(order_.find(id));
        order_.insert(first++, id);
      }
    }
  }

  /// An end that the body captures has its slot from its first use, so those are numbered anew too.
  constexpr void rebuild() {
    base::Vec<int> renamed(ops_.size());
    for (int id = 0; id < ops_.size(); ++id) renamed[order_[id]] = id;
    base::Vec<ir::SlotUse> slots = worker_.slots;
    slots.resize(given_);
    base::Vec<ir::Op> ops;
    for (const int id : order_) {
      ir::Op op = ops_[id];
      ir::for_each_operand(worker_.code, op, [&](int& operand) { operand = renamed[operand]; });
      if (op.slot >= given_) {
        slots.push_if_new(worker_.slots[op.slot]);
        op.slot = slots.find(worker_.slots[op.slot]);
      }
      ops.push(op);
    }
    for (const ir::SlotUse slot : worker_.slots) slots.push_if_new(slot);
    worker_.slots = slots;
    worker_.code.ops = ops;
  }

  Recorder& recorder_;
  ir::Worker& worker_;
  const base::Vec<ir::Op>& ops_;
  int given_;
  base::Vec<int> order_;
};

}  // namespace steel::detail
