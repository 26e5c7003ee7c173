#pragma once

#include <steel/base/numbers.hpp>
#include <steel/compiler/bodies/shape_body.hpp>

#include <cstdint>

namespace libsteel::passes {

/// Follows what a worker holds through its body: each release has its acquire, and no object is used after release.
/// It walks a loop until the holdings repeat, and then once more for the last pass, whatever the trip count.
/// What is wrong only on some paths, the core checks as it runs.
class HoldCheck {
 public:
  constexpr HoldCheck(const ir::Graph& graph, const ir::Worker& worker, Failure& failure)
      : graph_(graph),
        worker_(worker),
        ops_(worker.code.ops),
        failure_(failure),
        now_(worker.slots.size()),
        born_(ops_.size()),
        sound_(ops_.size()) {}

  constexpr bool run() {
    if (!check_slots()) return false;
    walk(0, ops_.size(), true);
    for (const Suspect& suspect : suspects_)
      if (!sound_[suspect.id]) fail(ops_[suspect.id].where, suspect.fault);
    return !failure_;
  }

 private:
  struct Holding {
    std::int64_t held = 0;      ///< at most
    std::int64_t released = 0;  ///< so far, on every path
    std::int64_t perhaps = 0;   ///< so far, on some path
  };
  /// An operation that would be wrong in some pass, if its branch is taken then. It is refuted if no pass suits it.
  struct Suspect {
    int id = 0;
    Text fault = {};
  };

  /// More passes than this change nothing: no fifo is as deep.
  static constexpr std::int64_t many = hw::max_lock_value + 2;

  constexpr bool fail(ir::Where where, const auto&... parts) {
    return failure_(graph_.names(worker_.name_id), " ", parts..., graph_.names.at(where));
  }
  [[nodiscard]] constexpr Text name_of(int slot) const { return graph_.name_of(worker_.slots[slot].index); }

  constexpr bool check_slots() {
    const int main = main_loop(worker_.code);
    Vec<ir::OpId> acquired(worker_.slots.size(), -1), released = acquired;  // by slot: the last such operation
    bool waits = false;
    for (int id = 0; id < ops_.size(); ++id) {
      const ir::Op& op = ops_[id];
      waits = waits || (id > main && (ir::is(op.code, ir::synchronizes) || op.code == ir::Opcode::call));
      if (op.code == ir::Opcode::take || op.code == ir::Opcode::give) {
        if (op.count() < 1 || op.count() > hw::max_lock_value)
          return fail(op.where, "changes a lock by ", op.count(), "; 1 to 63 is possible");
      }
      if (op.code != ir::Opcode::acquire && op.code != ir::Opcode::release) continue;
      (op.code == ir::Opcode::acquire ? acquired : released)[op.slot] = id;
      const int end = worker_.slots[op.slot].index, depth = graph_.depth_of(end);
      if (graph_.ends[end].stream_port)
        return fail(op.where, "uses objects of ", name_of(op.slot), ", whose end is a stream port");
      if (op.count() < 1)
        return fail(op.where, ir::traits(op.code).name, "s ", op.count(), " objects of ", name_of(op.slot));
      if (op.code == ir::Opcode::acquire && op.count() > depth) {
        return fail(op.where, "acquires ", op.count(), " objects of ", name_of(op.slot), " at once, so it needs depth ",
                    op.count(), ", has ", depth);
      }
    }
    const ir::Where declared = graph_.names.entries[worker_.name_id].where;
    for (int slot = 0; slot < worker_.slots.size(); ++slot) {
      const ir::SlotUse use = worker_.slots[slot];
      if (use.kind != ir::SlotKind::end || graph_.ends[use.index].stream_port || graph_.ends[use.index].left_to_kernels)
        continue;
      if (acquired[slot] < 0 && released[slot] < 0)
        return fail(declared, "has an end of ", name_of(slot), " but never acquires it, which stalls the fifo");
      if (acquired[slot] > main && released[slot] < main)
        return fail(ops_[acquired[slot]].where, "acquires ", name_of(slot), " but never releases it");
    }
    return waits || fail(declared, "never waits for anything: its body acquires no fifo");
  }

  /// Always false.
  constexpr bool wrong(ir::OpId id, bool certain, const Text& fault) {
    if (certain) return fail(ops_[id].where, fault);
    if (!sound_[id]) suspects_.push({id, fault});
    return false;
  }

  constexpr bool use(ir::OpId value, ir::OpId user, bool certain) {
    value = worker_.code.whole_of(value);
    const ir::Op& object = ops_[value];
    if (object.code != ir::Opcode::object) return true;
    const Holding &now = now_[object.slot], &born = born_[value];
    if (now.released - born.released <= object.position()) return true;
    return wrong(user, certain, base::text("uses an object of ", name_of(object.slot), " after releasing it"));
  }

  /// The checks of their indices still keep two equal positions apart.
  [[nodiscard]] constexpr bool same_position(ir::OpId first, ir::OpId second) const {
    if (first == second) return true;
    const ir::Op &a = ops_[first], &b = ops_[second];
    if (a.code != b.code) return false;
    if (a.code == ir::Opcode::axis_index) return same_position(a.b, b.b);
    return (a.code == ir::Opcode::add || a.code == ir::Opcode::multiply) && same_position(a.a, b.a) &&
           same_position(a.b, b.b);
  }

  /// Of two objects or parts. Two parts of one object do if they start at the same element.
  [[nodiscard]] constexpr bool surely_overlap(ir::OpId first, ir::OpId second) const {
    const ir::OpId x = worker_.code.whole_of(first), y = worker_.code.whole_of(second);
    const ir::Op &a = ops_[x], &b = ops_[y];
    return a.slot == b.slot && born_[x].released + a.position() == born_[y].released + b.position() &&
           born_[x].perhaps + a.position() == born_[y].perhaps + b.position() &&
           (x == first || y == second || same_position(ops_[first].b, ops_[second].b));
  }

  /// A restricted kernel's outputs must differ from its other arguments.
  constexpr void check_aliases(const ir::Op& call) {
    const ir::Kernel& kernel = graph_.kernels[call.kernel()];
    const int* const list = worker_.code.lists.data() + call.list.first;
    for (int i = 0; kernel.restricted && i < call.list.count; ++i) {
      for (int j = 0; j < i && kernel.arguments[i].count > 0; ++j) {
        if (kernel.arguments[j].count == 0 || (kernel.arguments[i].read_only && kernel.arguments[j].read_only))
          continue;
        if (surely_overlap(list[i], list[j]))
          fail(call.where, "passes one object as arguments ", j + 1, " and ", i + 1, " of kernel '", kernel.symbol,
               "', whose output may not be another argument; give it an object or a buffer of its own");
      }
    }
  }

  /// What this leaves open, the model of the whole design decides.
  constexpr bool release(ir::OpId id, bool certain) {
    const ir::Op& op = ops_[id];
    Holding& holding = now_[op.slot];
    const std::int64_t held = holding.held;
    holding = {base::larger<std::int64_t>(held - op.count(), 0), holding.released + op.count(),
               holding.perhaps + op.count()};
    if (held >= op.count()) return true;
    return wrong(id, certain,
                 base::text("releases ", base::counted(op.count(), "object"), " of ", name_of(op.slot),
                            " while it holds ", held, "; acquire first"));
  }

  constexpr void walk(int begin, int end, bool certain) {
    for (int id = begin; id < end && !failure_; ++id) {
      const ir::Op& op = ops_[id];
      if (op.code == ir::Opcode::acquire) {
        now_[op.slot].held = base::larger(now_[op.slot].held, op.count());
      } else if (op.code == ir::Opcode::release) {
        sound_[id] = release(id, certain) || sound_[id];
      } else if (op.code == ir::Opcode::object) {
        born_[id] = now_[op.slot];
      } else if (ir::is(op.code, ir::opens_scope)) {
        scope(id, certain);
        id = op.scope_end();
      } else if (!ir::is(op.code, ir::pure)) {
        if (op.code == ir::Opcode::call) check_aliases(op);
        bool sound = true;
        ir::for_each_operand(worker_.code, op, [&](int operand) { sound = use(operand, id, certain) && sound; });
        sound_[id] = sound || sound_[id];
      }
    }
  }

  constexpr void scope(ir::OpId opener, bool certain) {
    const ir::Op& op = ops_[opener];
    if (op.code == ir::Opcode::forever) return repeat(opener, many, certain);
    if (const std::int64_t passes = ir::fixed_passes(worker_.code, op); passes >= 0)
      return repeat(opener, passes, certain);

    const Vec<Holding> before = now_;
    repeat(opener, op.code == ir::Opcode::loop ? many : 1, false);
    for (int slot = 0; slot < now_.size(); ++slot) {
      now_[slot].held = base::larger(now_[slot].held, before[slot].held);
      now_[slot].released = before[slot].released;
    }
  }

  constexpr void repeat(ir::OpId opener, std::int64_t passes, bool certain) {
    passes = base::smaller(passes, many);
    for (std::int64_t pass = 0; pass < passes; ++pass) {
      const Vec<Holding> before = now_;
      walk(opener + 1, ops_[opener].scope_end(), certain);
      bool steady = true, idle = true;
      for (int slot = 0; slot < now_.size(); ++slot) {
        steady = steady && now_[slot].held == before[slot].held;
        idle = idle && now_[slot].perhaps == before[slot].perhaps;
      }
      if (steady && idle) return;
      const std::int64_t skipped = steady ? base::larger<std::int64_t>(passes - pass - 2, 0) : 0;
      // Far more releases than a fifo has objects are all alike, and nested loops would overflow the count.
      const auto in_skipped = [&](std::int64_t each) { return base::smaller(skipped * each, many * many); };
      for (int slot = 0; slot < now_.size(); ++slot) {
        now_[slot].released += in_skipped(now_[slot].released - before[slot].released);
        now_[slot].perhaps += in_skipped(now_[slot].perhaps - before[slot].perhaps);
      }
      pass += skipped;
    }
  }

  const ir::Graph& graph_;
  const ir::Worker& worker_;
  const Vec<ir::Op>& ops_;
  Failure& failure_;
  Vec<Holding> now_;   ///< by slot
  Vec<Holding> born_;  ///< by operation: its slot when the object was named
  Vec<bool> sound_;    ///< by operation: it is right in some pass
  Vec<Suspect> suspects_;
};

}  // namespace libsteel::passes
