#pragma once

#include <steel/expr/loops.hpp>
#include <steel/expr/tiling.hpp>

#include <cstdint>

namespace libsteel::api::expr {

enum class Role : std::uint8_t {
  unused,
  stream,   ///< passes through the cores, a few rows at a time
  row,      ///< one row, for all the result's
  weights,  ///< the right side of a `matmul`
};

struct Input {
  ir::Scalar type = ir::Scalar::none;
  Shape shape;
  Role role = Role::unused;
  int port = 0;             ///< the kernel's argument that brings it
  std::int64_t offset = 0;  ///< in that, in bytes

  [[nodiscard]] constexpr std::int64_t row_bytes() const { return shape.columns * ir::traits(type).bytes; }
};

/// Everything that the kernel and the design must agree on.
struct Plan {
  ir::Code code;
  base::Vec<Shape> shapes;
  base::Vec<int> weights;  ///< for each value: the argument, if it is the right side of a `matmul`, and else -1
  base::Vec<Input> inputs;
  Input output;
  Loops loops;
  Demand demand;
  Tiling tiling;
  base::Vec<int> order;           ///< the arguments that are used, as they lie in their ports
  base::Vec<std::int64_t> ports;  ///< the bytes of the streams, and then of the residents, if any

  /// `inputs` has their types and shapes, and `code` is inlined.
  constexpr bool make(Target target, base::Failure& failure) {
    output = {code.ops.back().type, shapes.back(), Role::stream};
    if (!find_weights(failure) || !find_roles(failure)) return false;
    loops = {code, shapes};
    if (!measure(failure)) return false;
    if (demand.channels() > 2 * target.columns)
      return failure("the function needs ", demand.channels(), " channels from the host, but ", target, " has ",
                     2 * target.columns);
    demand.operations = code.ops.size();
    tiling = choose_tiling(demand, target);
    if (tiling.rows == 0)
      return failure("the function does not fit a core's 64 KiB: a row takes ", demand.in_bytes + demand.out_bytes,
                     " bytes, its weights ", demand.resident_bytes, " and its stack ", demand.stack_bytes,
                     "; use shorter rows, or the operators of <steel/ops.hpp>");
    lay_out();
    return true;
  }

 private:
  constexpr bool find_weights(base::Failure& failure) {
    const auto argument_behind = [&](int id) {
      const ir::Op& op = code.ops[id];
      const ir::Op& source = casts_to_float(op) ? code.ops[op.a] : op;
      return source.code == ir::Opcode::argument ? source.slot : -1;
    };
    for (const ir::Op& op : code.ops) {
      if (op.code != ir::Opcode::matmul) continue;
      if (argument_behind(op.b) < 0)
        return failure("the right side of a traced matmul must be an argument of the function");
      inputs[argument_behind(op.b)].role = Role::weights;
    }
    for (int id = 0; id < code.ops.size(); ++id) {
      const int argument = argument_behind(id);
      weights.push(argument >= 0 && inputs[argument].role == Role::weights ? argument : -1);
      const ir::Op& op = code.ops[id];
      for (const int operand : {op.a, op.code == ir::Opcode::matmul ? -1 : op.b, op.c})
        if (weights[id] < 0 && operand >= 0 && weights[operand] >= 0)
          return failure("argument ", weights[operand] + 1,
                         " is the right side of a matmul, and so can have no other use");
    }
    return true;
  }

  constexpr bool find_roles(base::Failure& failure) {
    for (const ir::Op& op : code.ops) {
      if (op.code != ir::Opcode::argument || inputs[op.slot].role == Role::weights) continue;
      Input& input = inputs[op.slot];
      input.role = input.shape.rows == output.shape.rows ? Role::stream : Role::row;
      if (input.role == Role::row && input.shape.rows != 1)
        return failure("argument ", op.slot + 1, " is ", input.shape, ", but the result is ", output.shape);
    }
    return true;
  }

  constexpr bool measure(base::Failure& failure) {
    demand = {
        .rows = output.shape.rows, .out_bytes = output.row_bytes(), .stack_bytes = loops.stack_bytes(code, shapes)};
    const auto stream = [&](const Input& each) {
      demand.widest = base::larger(demand.widest, each.shape.columns);
      if (each.row_bytes() % hw::word_bytes != 0) demand.unit = 2;
    };
    stream(output);
    for (int index = 0; index < inputs.size(); ++index) {
      const Input& input = inputs[index];
      if (input.role == Role::stream) {
        stream(input);
        ++demand.streams;
        demand.in_bytes += input.row_bytes();
      } else if (input.role != Role::unused) {
        const std::int64_t bytes = input.shape.rows * input.row_bytes();
        if (bytes % hw::word_bytes != 0)
          return failure("argument ", index + 1, " has ", bytes,
                         " bytes, but a DMA moves whole 4-byte words; make it float");
        demand.resident_bytes += bytes;
      }
    }
    if (demand.streams == 0) return failure("the function's result depends on none of its arguments");
    return demand.rows == ir::dynamic_extent || demand.rows % demand.unit == 0 ||
           failure("bfloat16 rows of odd length move in pairs, but the function has ",
                   base::counted(demand.rows, "row"));
  }

  /// Arguments that share a port lie in the order of their vectors' alignment, which so holds for each.
  constexpr void lay_out() {
    base::Vec<std::int64_t> keys;
    for (const Input& input : inputs)
      keys.push((input.role == Role::stream ? 8 : 0) +
                (input.shape.columns % Loops::lanes == 0 ? ir::traits(input.type).bytes : 0));
    for (const base::Vec<int> sorted = base::descending(keys); const int index : sorted) {
      Input& input = inputs[index];
      if (input.role == Role::unused) continue;
      const bool streams = input.role == Role::stream;
      if (order.empty() || (inputs[order.back()].role == Role::stream) != streams) ports.push(0);
      order.push(index);
      input.port = ports.size() - 1;
      input.offset = ports.back();
      const int tile_rows = demand.joined() ? tiling.block() : tiling.rows;
      ports.back() += input.row_bytes() * (streams ? tile_rows : input.shape.rows);
    }
  }
};

}  // namespace libsteel::api::expr
