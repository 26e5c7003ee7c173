#pragma once

#include <steel/compiler/analysis/ranges.hpp>
#include <steel/compiler/analysis/simplify.hpp>
#include <steel/ir/graph.hpp>

#include <cstdint>

namespace libsteel::passes {

/// Proves that each load and store of a worker stays inside its object, or marks it for the core to check.
class IndexCheck {
 public:
  constexpr IndexCheck(const ir::Graph& graph, ir::Worker& worker, Failure& failure)
      : graph_(graph), worker_(worker), ops_(worker.code.ops), failure_(failure), ranges_(ops_.size()) {}

  constexpr bool run() {
    walk(0, ops_.size(), 0, true);
    if (!failure_ && !proved_axes_.empty()) drop_proved_axes();
    return !failure_;
  }

 private:
  constexpr void drop_proved_axes() {
    for (ir::Op& op : ops_)
      ir::for_each_operand(worker_.code, op, [&](int& operand) {
        if (ops_[operand].code == ir::Opcode::axis_index && proved_axes_.find(operand) >= 0) operand = ops_[operand].b;
      });
    worker_.code = simplified(static_cast<ir::Code&&>(worker_.code));
  }

  /// `certain`: the operations run for every value of the counters around them.
  constexpr void walk(int begin, int end, int depth, bool certain) {
    for (int id = begin; id < end; ++id) {
      ir::Op& op = ops_[id];
      if (op.code == ir::Opcode::load || op.code == ir::Opcode::store) check(op, certain);
      if (op.code == ir::Opcode::axis_index && in_bounds(op, op.bound(), certain)) proved_axes_.push(id);
      if (!ir::is(op.code, ir::opens_scope)) {
        if (ir::is_integer(op.type)) ranges_[id] = within_type(op.type, range_of(worker_.code, op, ranges_));
        continue;
      }
      const int last = op.scope_end();
      if (op.code == ir::Opcode::when) {
        branch(id, depth);
      } else if (op.code == ir::Opcode::forever) {
        walk(id + 1, last, depth, certain);
      } else if (const Range count = ranges_[op.a]; count.high > 0) {
        const bool fixed = count.low == count.high && depth < 64;
        ranges_[id] = {0, count.high - 1, fixed, fixed ? std::uint64_t{1} << depth : 0};
        walk(id + 1, last, depth + 1, certain && count.low > 0);
      }
      id = last;
    }
  }

  /// Inside a branch, what its condition compares has narrower bounds.
  constexpr void branch(ir::OpId opener, int depth) {
    if (ir::fixed_passes(worker_.code, ops_[opener]) == 0) return;
    const Vec<Range> outside = ranges_;
    assume(ops_[opener].a, true);
    walk(opener + 1, ops_[opener].scope_end(), depth, false);
    ranges_ = outside;
  }

  constexpr void assume(ir::OpId condition, bool holds) {
    const ir::Op& op = ops_[condition];
    if (op.a < 0 || !ir::is_integer(ops_[op.a].type)) return;
    if (op.code == ir::Opcode::cast) return assume(op.a, holds);
    if (op.b < 0 || !ir::is(op.code, ir::pure)) return;
    if (op.code == ir::Opcode::bit_and && op.type == ir::Scalar::boolean && holds) {
      assume(op.a, true);
      return assume(op.b, true);
    }
    Range &a = ranges_[op.a], &b = ranges_[op.b];
    if (op.code == ir::Opcode::equal || op.code == ir::Opcode::not_equal) {
      const bool differ = holds == (op.code == ir::Opcode::not_equal), a_fixed = a.low == a.high;
      Range &fixed = a_fixed ? a : b, &other = a_fixed ? b : a;
      if (fixed.low != fixed.high) return;
      if (other.low == 0 && other.high == 1 && (fixed.low == 0 || fixed.low == 1))
        assume(a_fixed ? op.b : op.a, differ == (fixed.low == 0));
      if (!differ) other = fixed;
      if (differ && other.low == fixed.low) ++other.low;
      if (differ && other.high == fixed.low) --other.high;
    } else if ((op.code == ir::Opcode::less || op.code == ir::Opcode::less_equal) &&
               ops_[op.a].type == ir::Scalar::i32) {
      Range &lesser = holds ? a : b, &greater = holds ? b : a;
      const int gap = holds == (op.code == ir::Opcode::less) ? 1 : 0;
      lesser.high = base::smaller(lesser.high, greater.high - gap);
      greater.low = base::larger(greater.low, lesser.low + gap);
    }
  }

  [[nodiscard]] constexpr ir::SlotUse target_of(const ir::Op& access) const {
    return worker_.slots[ops_[access.a].slot];
  }

  constexpr void check(ir::Op& access, bool certain) {
    const ir::SlotUse use = target_of(access);
    const std::int64_t size =
        use.kind == ir::SlotKind::buffer ? graph_.buffers[use.index].size : graph_.ends[use.index].size;
    if (!in_bounds(access, size, certain)) access.set_bound(size);
  }

  /// Whether the index of `access` is proved to lie below `size`. One that is sure to leave it is refused.
  constexpr bool in_bounds(const ir::Op& access, std::int64_t size, bool certain) {
    const bool literal = ops_[access.b].code == ir::Opcode::constant;
    const Range range = literal ? range_of(worker_.code, ops_[access.b], ranges_) : ranges_[access.b];
    if (range.low >= 0 && range.high < size) return true;
    if (!range.reached || !(certain || literal)) return false;
    const ir::SlotUse use = target_of(access);
    const ir::NameId name_id =
        use.kind == ir::SlotKind::buffer ? graph_.buffers[use.index].name_id : graph_.fifo_of(use.index).name_id;
    return failure_(graph_.names(worker_.name_id), " uses index ", range.low < 0 ? range.low : range.high,
                    access.code == ir::Opcode::axis_index ? " on an axis of " : " of ", graph_.names(name_id),
                    ", which has ", base::counted(size, "element"), graph_.names.at(access.where));
  }

  const ir::Graph& graph_;
  ir::Worker& worker_;
  Vec<ir::Op>& ops_;
  Failure& failure_;
  Vec<Range> ranges_;
  Vec<int> proved_axes_;  ///< `axis_index` operations that need no check
};

}  // namespace libsteel::passes
