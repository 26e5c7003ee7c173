#pragma once

#include "expr/compiler/graph.hpp"

#include <cstdint>

namespace libsteel::arrays {

/// Which nodes a graph's roots need, and which of them join the product before them.
struct Fusion {
  Vec<int> uses;     ///< by node
  Vec<int> product;  ///< by node: the product whose epilogue ends with it, or -1

  /// If `only_adds`, an epilogue takes little code.
  Fusion(const Graph& graph, bool only_adds)
      : uses(graph.nodes.size()),
        product(uses.size(), -1),
        sums_(uses.size(), -1),
        feeds_rows_(uses.size()),
        only_adds_(only_adds) {
    for (const int root : graph.roots) ++uses[root];
    for (int id = uses.size() - 1; id >= 0; --id)
      for (const int operand : {graph[id].a, graph[id].b, graph[id].c}) {
        if (uses[id] == 0 || operand < 0) continue;
        ++uses[operand];
        feeds_rows_[operand] = feeds_rows_[operand] || is_row_operation(graph[id]);
      }
    for (int id = 0; id < uses.size(); ++id)
      if (uses[id] > 0 && (graph[id].code == Opcode::linear || graph[id].code == Opcode::matmul))
        product[epilogue_end(graph, id)] = id;
  }

  /// The product in whose task a node is computed, or -1.
  [[nodiscard]] int sums_of(int id) const { return sums_.has(id) ? sums_[id] : -1; }
  /// Whether only an epilogue ever sees the node.
  [[nodiscard]] bool is_inside(int id) const { return sums_of(id) >= 0 && product[id] < 0; }

 private:
  /// Beside the sums, an epilogue reads constants and single rows; and any rows, if the product has very few.
  static bool may_accompany(const Node& operand, const Node& sums) {
    constexpr int few = 8;
    if (operand.code == Opcode::constant) return true;
    return operand.columns == sums.columns && (operand.rows == 1 || at_most(sums.rows, few) == 1);
  }

  /// The last node of the longest run of element-wise work on the sums of which nothing else needs an earlier node.
  int epilogue_end(const Graph& graph, int sums) {
    constexpr int most_members = 24, most_operands = 4;
    Vec<int> members{sums};
    int end = sums, outside = uses[sums], operands = 0;
    bool reads_array = false;
    for (int id = sums + 1; id < uses.size() && outside > 0 && members.size() < most_members; ++id) {
      const Node node = graph[id];
      int inside = 0;
      bool joins = uses[id] > 0 && sums_[id] < 0 && is_elementwise(node) && node.rows == graph[sums].rows &&
                   node.columns == graph[sums].columns &&
                   (!only_adds_ || node.code == Opcode::add || (node.code == Opcode::cast && node.type != f16));
      int others = 0;
      for (const int operand : {node.a, node.b, node.c}) {
        if (operand < 0) continue;
        const bool is_member = members.find(operand) >= 0;
        inside += is_member ? 1 : 0;
        others += is_member || graph[operand].code == Opcode::constant ? 0 : 1;
        reads_array = reads_array || (!is_member && graph[operand].code != Opcode::constant &&
                                      graph[graph.narrowest(operand)].code != Opcode::weights);
        joins = joins && (is_member || may_accompany(graph[operand], graph[sums]));
      }
      if (inside == 0) continue;
      operands += others;
      if (!joins || operands > most_operands) break;
      members.push(id);
      outside += uses[id] - inside;
      // To widen a rounded value only adds bytes. An array is cheaper to bring to row work, if some follows anyway.
      if (outside == uses[id] && graph.narrowest(id) == id && !(reads_array && feeds_rows_[id])) end = id;
    }
    for (const int member : members)
      if (member <= end) sums_[member] = sums;
    return end;
  }

  Vec<int> sums_;
  Vec<bool> feeds_rows_;
  bool only_adds_;
};

}  // namespace libsteel::arrays
