#pragma once

#include <steel/ir/evaluate.hpp>
#include <steel/ir/sequence.hpp>

#include <cstdint>

namespace libsteel::passes {

/// Indexes `ScalarTape::nodes`. -1 stands for a value that no scalar argument bears on.
using NodeId = int;

/// What one run of a sequence computes from its scalar arguments, as straight-line code, and what its plan takes for
/// granted of the results. As in concolic execution, other scalars that meet these conditions take the same path.
struct ScalarTape {
  /// An operand: a node, or else a constant.
  struct Operand {
    NodeId node = -1;
    std::int64_t value = 0;
  };
  /// Arithmetic, or with `Opcode::extent` the scalar argument number `a.value`.
  struct Node {
    ir::Opcode code = ir::Opcode::extent;
    ir::Scalar type = ir::Scalar::none, operand_type = ir::Scalar::none;
    bool pinned = false;  ///< it must keep its value
    Operand a = {}, b = {}, c = {};
    std::int64_t value = 0;  ///< in this run
  };
  /// The offset of a transfer, which must lie from 0 to `most`, and move by whole words.
  struct Offset {
    NodeId node = 0;
    std::int64_t most = 0;
    int element_bytes = 0;
  };
  /// The value of a parameter, which must fit its type.
  struct Fit {
    NodeId node = 0;
    ir::Scalar type = ir::Scalar::none;
  };
  /// The offsets of two parts of one transfer, which must move alike.
  struct Tie {
    NodeId first = -1, second = -1;

    friend constexpr bool operator==(Tie, Tie) = default;
  };
  /// A step whose offset moves with a node, or that writes a node's value.
  struct Use {
    int step = 0;
    NodeId node = 0;
    int element_bytes = 0;  ///< 0 for a write
  };

  static constexpr int max_length = 1 << 17;

  base::Vec<Node> nodes;
  base::Vec<Offset> offsets;
  base::Vec<Fit> fits;
  base::Vec<Tie> ties;
  base::Vec<Use> uses;
  base::Vec<NodeId> node_of;  ///< by operation: that of its latest value

  [[nodiscard]] constexpr int length() const {
    return nodes.size() + offsets.size() + fits.size() + ties.size() + uses.size();
  }
  /// Too long to be of use, and no longer complete.
  [[nodiscard]] constexpr bool overflows() const { return length() > max_length; }

  constexpr void pin(NodeId node) {
    if (node >= 0) nodes[node].pinned = true;
  }
  constexpr void tie(NodeId first, NodeId second) {
    if (first != second && (ties.empty() || ties.back() != Tie{first, second})) ties.push({first, second});
  }

  /// Notes an operation that is about to run. Only the offset of a transfer and the value of a `set` stay free.
  constexpr void follow(const ir::Sequence& sequence, const ir::Shapes& shapes, ir::OpId id,
                        const std::int64_t* values) {
    const ir::Code& code = sequence.code;
    const ir::Op& op = code.ops[id];
    if (node_of.empty()) node_of.resize(code.ops.size(), -1);
    const auto operand = [&](ir::OpId of) { return of < 0 ? Operand{} : Operand{node_of[of], values[of]}; };
    const Operand a = operand(op.a), b = operand(op.b), c = operand(op.c);
    node_of[id] = -1;
    if (overflows()) return;
    if (op.code == ir::Opcode::extent) {
      if (sequence.arguments[op.slot].access == ir::Access::scalar)
        node_of[id] = nodes.push({.a = {-1, op.slot}, .value = shapes[op.slot][0]});
    } else if (op.code == ir::Opcode::variable || op.code == ir::Opcode::read) {
      node_of[id] = a.node;
    } else if (op.code == ir::Opcode::write) {
      node_of[op.a] = b.node;
    } else if (ir::is(op.code, ir::pure)) {
      if (a.node >= 0 || b.node >= 0 || c.node >= 0)
        node_of[id] = nodes.push(
            {op.code, op.type, code.ops[op.a].type, false, a, b, c, ir::evaluate(code.ops.data(), op, values)});
    } else if (op.code != ir::Opcode::set) {
      pin(a.node);
      for (int i = 1; i < op.list.count; ++i) pin(node_of[code.lists[op.list.first + i]]);
    }
  }
};

}  // namespace libsteel::passes
