#pragma once

#include <steel/base/throw.hpp>
#include <steel/ir/evaluate.hpp>

#include <bit>
#include <cstdint>

/// Constant folding, and removal of dead code and common subexpressions. All go by the operations' traits.
namespace libsteel::passes {

using base::Failure;
using base::Text;
using base::Vec;

/// Whether an operation only makes a value, so that it can be dropped, or moved between its neighbours with effects.
constexpr bool is_movable(ir::Opcode code) {
  constexpr unsigned effects = ir::writes | ir::synchronizes | ir::opens_scope | ir::inlines;
  return (ir::op_traits[static_cast<int>(code)].flags & (effects | ir::has_value)) == ir::has_value;
}

/// The operations `order` of `code`, in that order. A pure operation that is in scope already is not repeated.
constexpr ir::Code rearranged(const ir::Code& code, const Vec<int>& order) {
  const int buckets = 128 + order.size() / 4 * 2 + 1;  // odd, since offsets are multiples of powers of two
  Vec<ir::OpId> newest(buckets, -1);                   // of each bucket; `older` chains the rest
  ir::Code result;
  result.ops.reserve(order.size());
  Vec<int> renamed(code.ops.size()), older(order.size()), in_scope;
  const auto bucket = [buckets](const ir::Op& op) {
    return static_cast<int>((static_cast<std::uint64_t>(op.imm) + op.a * 8191ULL + op.b * 3ULL) % buckets);
  };

  for (const int index : order) {
    ir::Op op = code.ops[index];
    for (int* operand : {&op.a, &op.b, &op.c})
      if (*operand >= 0) *operand = renamed[*operand];
    if (ir::is(op.code, ir::commutative) && op.a > op.b) std::swap(op.a, op.b);
    const int id = result.ops.size();

    if (ir::is(op.code, ir::pure)) {
      int& head = newest[bucket(op)];
      int same = head;
      while (same >= 0 && !ir::same_operation(result.ops[same], op)) same = older[same];
      if (same >= 0) {
        renamed[index] = same;
        continue;
      }
      older[id] = head;
      head = id;
      in_scope.push(id);
    } else if (op.code == ir::Opcode::end) {
      STEEL_ASSERT(ir::is(result.ops[op.a].code, ir::opens_scope));
      result.ops[op.a].set_scope_end(id);
      for (; !in_scope.empty() && in_scope.back() > op.a; in_scope.pop())
        newest[bucket(result.ops[in_scope.back()])] = older[in_scope.back()];
    } else if (op.list.count > 0) {
      const int first = op.list.first;
      op.list.first = result.lists.size();
      for (int i = 0; i < op.list.count; ++i) result.lists.push(renamed[code.lists[first + i]]);
    }
    renamed[index] = result.ops.push(op);
  }
  return result;
}

/// Folds a sum, difference or product of floats, if no operand is so large or small that it could leave the normal
/// range.
constexpr void fold_floats(ir::Op& op, std::int64_t a_bits, std::int64_t b_bits) {
  for (const std::int64_t bits : {a_bits, b_bits})
    if (const std::int64_t exponent = (bits >> 23 & 0xFF) - 127; bits != 0 && (exponent < -60 || exponent > 60)) return;
  const auto a = std::bit_cast<float>(static_cast<std::uint32_t>(a_bits));
  const auto b = std::bit_cast<float>(static_cast<std::uint32_t>(b_bits));
  const auto give = [&](float value) { op = {.type = op.type, .imm = std::bit_cast<std::uint32_t>(value)}; };
  if (op.code == ir::Opcode::add) give(a + b);
  if (op.code == ir::Opcode::subtract) give(a - b);
  if (op.code == ir::Opcode::multiply) give(a * b);
}

constexpr void fold_constants(ir::Code& code) {
  ir::Op* const ops = code.ops.data();
  const auto known = [ops](ir::OpId id) { return id < 0 || ops[id].code == ir::Opcode::constant; };
  const auto value = [ops](ir::OpId id) { return id < 0 ? 0 : ops[id].bits(); };
  for (ir::Op& op : code.ops) {
    if (op.a < 0 || !known(op.a) || !known(op.b) || !known(op.c)) continue;
    if (op.type == ir::Scalar::f32) fold_floats(op, value(op.a), value(op.b));
    if (!ir::evaluable(code, op)) continue;
    op = {.type = op.type,
          .imm = ir::evaluate(op.code, op.type, ops[op.a].type, value(op.a), value(op.b), value(op.c))};
  }
}

/// The live operations, in an order that does not depend on the order in which a C++ compiler evaluated the operands
/// of an expression: each value stays between the same two effects, where values line up in the order of first use.
/// Waits and variables, which an expression may hold, do not stop arithmetic or a load from sinking to its use, and its
/// waits do not stop the read of a variable.
constexpr Vec<int> canonical_order(const ir::Code& code) {
  const int count = code.ops.size();
  const ir::Op* const ops = code.ops.data();
  Vec<int> effect_after(count), previous(count), last_before(count, -1), pending, order;
  for (int id = count - 1, effect = count, change = count, barrier = count; id >= 0; --id) {
    const ir::Opcode kind = ops[id].code;
    if (is_movable(kind)) {
      const bool sinks = ir::is(kind, ir::pure) || kind == ir::Opcode::load || kind == ir::Opcode::axis_index;
      effect_after[id] = sinks ? barrier : kind == ir::Opcode::read ? change : effect;
      continue;
    }
    effect_after[id] = effect = id;
    if (kind == ir::Opcode::acquire || kind == ir::Opcode::receive) continue;
    change = id;
    if (kind != ir::Opcode::variable && kind != ir::Opcode::write) barrier = id;
  }

  // Each effect collects a backward chain of the values that stand right before it.
  Vec<bool> seen(count);
  const auto visit = [&](ir::OpId id) {
    if (effect_after[id] != id && !seen[id]) pending.push(id);
  };
  for (int effect = 0; effect < count; ++effect) {
    if (effect_after[effect] != effect) continue;
    ir::for_each_operand(code, ops[effect], visit);
    while (!pending.empty()) {
      const int id = pending.back();
      if (id >= 0 && !seen[id]) {
        seen[id] = true;
        pending.back() = ~id;  // it is placed once its operands are
        ir::for_each_operand(code, ops[id], visit);
        continue;
      }
      pending.pop();
      if (id >= 0) continue;
      int& chain = last_before[effect_after[~id] < effect ? effect_after[~id] : effect];
      previous[~id] = chain;
      chain = ~id;
    }
  }

  for (int effect = 0; effect < count; ++effect) {
    if (effect_after[effect] != effect) continue;
    for (int link = last_before[effect]; link >= 0; link = previous[link]) pending.push(link);
    for (; !pending.empty(); pending.pop()) order.push(pending.back());
    order.push(effect);
  }
  return order;
}

constexpr ir::Code simplified(ir::Code code) {
  fold_constants(code);
  return rearranged(code, canonical_order(code));
}

}  // namespace libsteel::passes
