#pragma once

#include <steel/ir/evaluate.hpp>

#include <cstdint>

namespace libsteel::api::expr {

struct Shape {
  std::int64_t rows = 1;  ///< or `ir::dynamic_extent`, which is one number for all arguments of a call
  std::int64_t columns = 1;

  friend constexpr bool operator==(Shape, Shape) = default;
  friend constexpr base::Text& operator<<(base::Text& out, Shape shape) {
    if (shape.rows == ir::dynamic_extent) return out << "any x " << shape.columns;
    return out << shape.rows << " x " << shape.columns;
  }
};

/// The shape of each value of inlined code. Its last is that of the result.
constexpr base::Vec<Shape> infer_shapes(const ir::Code& code, const base::Vec<Shape>& arguments,
                                        base::Failure& failure) {
  base::Vec<Shape> shapes;
  for (const ir::Op& op : code.ops) {
    Shape shape;
    const char* const name = ir::traits(op.code).name;
    if (op.code == ir::Opcode::argument) {
      shape = arguments[op.slot];
    } else if (op.code == ir::Opcode::matmul) {
      if (shapes[op.a].columns != shapes[op.b].rows)
        failure("matmul needs as many columns on its left as rows on its right, but has ", shapes[op.a], " and ",
                shapes[op.b]);
      shape = {shapes[op.a].rows, shapes[op.b].columns};
    } else if (ir::is(op.code, ir::spans_row)) {
      if (shapes[op.a].columns == 0) failure(name, " needs at least one column, but has ", shapes[op.a]);
      shape.rows = shapes[op.a].rows;
    } else {
      ir::for_each_operand(code, op, [&](int operand) {
        const Shape other = shapes[operand];
        const Shape both{shape.rows == 1 ? other.rows : shape.rows, shape.columns == 1 ? other.columns : shape.columns};
        if ((other.rows != 1 && other.rows != both.rows) || (other.columns != 1 && other.columns != both.columns))
          failure("'", name, "' cannot combine arrays of ", shape, " and ", other,
                  "; their extents must be equal, or 1");
        shape = both;
      });
    }
    shapes.push(shape);
  }
  return shapes;
}

}  // namespace libsteel::api::expr
