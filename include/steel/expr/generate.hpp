#pragma once

#include <steel/expr/plan.hpp>
#include <steel/expr/registry.hpp>

namespace libsteel::api::expr {

/// Writes a plan's kernel, in the functions of <steel/kernels/fused.hpp>. Its values are not `const`: GCC would keep
/// those in memory.
class KernelWriter {
  // Clang evaluates a member template only below its definition.
  constexpr void line(int depth, const auto&... parts) {
    for (int level = 0; level < depth; ++level) out_ << "  ";
    (void)((out_ << ... << parts) << "\n");
  }

 public:
  static constexpr const char* symbol = "steel_fused";

  constexpr explicit KernelWriter(const Plan& plan) : plan_(plan), ops_(plan.code.ops) {
    Text parameters, arguments;
    for (int port = 0; port < plan.ports.size(); ++port) {
      parameters << "const uint8_t* __restrict port" << port << ", ";
      arguments << "port" << port << ", ";
    }
    parameters << "uint8_t* __restrict out, int32_t first";
    arguments << "out, first, row";
    line(0,
         "#include <steel/kernels/entry.hpp>\n#include <steel/kernels/fused.hpp>\nnamespace fused = "
         "steel_kernels::fused;");
    line(0, "constexpr int lanes = ", lanes(), ";");
    line(0, "template <class Math>\n__attribute__((noinline)) static bool compute_row(", parameters,
         ", int row) {\n  Math math;");
    write_row();
    line(0, "  return math.sufficed();\n}");
    line(0, "extern \"C\" void ", symbol, "(", parameters, ") {\n  STEEL_KERNEL_ENTRY;\n  STEEL_ROLLED");
    line(1, "for (int row = 0; row < ", plan.tiling.rows, "; ++row)");
    const Text quick =
        base::text("compute_row<fused::Quick<lanes, ", is_short() ? "true" : "false", ">>(", arguments, ")");
    if (!multiplies()) line(2, quick, ";");
    if (multiplies()) line(2, "if (!", quick, ") compute_row<fused::Careful<lanes>>(", arguments, ");");
    line(0, "}");
  }

  [[nodiscard]] constexpr const Text& text() const { return out_; }

 private:
  [[nodiscard]] constexpr int lanes() const {
    for (const Shape& shape : plan_.shapes)
      if (shape.columns > 1 && shape.columns % Loops::most_lanes != 0) return Loops::lanes;
    return is_short() ? Loops::most_lanes : Loops::lanes;  // the values of a long one lie on the stack
  }

  [[nodiscard]] constexpr bool multiplies() const {
    using enum ir::Opcode;
    for (const ir::Op& op : ops_)
      for (const ir::Opcode code : {multiply, divide, matmul, row_mean})
        if (op.code == code && op.type == ir::Scalar::f32) return true;
    return false;
  }

  /// Whether its code fits a core with every operation inline, by a rough count of instructions.
  [[nodiscard]] constexpr bool is_short() const {
    constexpr int of_function = 150, of_product = 40, of_other = 5, most = 600;
    int instructions = 0;
    for (const ir::Op& op : ops_)
      instructions += ir::is(op.code, ir::expensive)    ? of_function
                      : op.code == ir::Opcode::multiply ? of_product
                                                        : of_other;
    return instructions <= most;
  }

  constexpr void write_row() {
    for (const int index : plan_.order) declare_input(index);
    const Loops::Loop* next = plan_.loops.all.begin();
    for (int id = 0; id < ops_.size(); ++id) {
      if (plan_.loops.kept[id]) line(1, "fused::Kept<", type(id), ", ", columns(id), ", lanes> k", id, ";");
      if (Loops::takes_row(ops_[id])) {
        write_loop(*next++);
      } else if (columns(id) == 1 && plan_.weights[id] < 0) {
        line(1, "auto v", id, " = ", value(id, "0"), ";");
      }
    }
  }

  [[nodiscard]] constexpr std::int64_t columns(int id) const { return plan_.shapes[id].columns; }
  [[nodiscard]] constexpr const char* type(int id) const {
    return ir::traits(ops_[id].type == ir::Scalar::boolean ? ir::Scalar::i32 : ops_[id].type).cpp;
  }

  constexpr void declare_input(int index) {
    const Input& input = plan_.inputs[index];
    line(1, "const fused::Row<const ", ir::traits(input.type).cpp, ", ", input.shape.columns, ", lanes> a", index,
         "{port", input.port, " + ", input.offset, ", ", input.role == Role::stream ? "first + row" : "0", "};");
  }

  constexpr void write_loop(const Loops::Loop& loop) {
    const int id = loop.sink;
    const ir::Op& op = ops_[id];
    const Text of = base::text("<", type(op.a), ", ", columns(op.a), ", lanes> s", id);
    if (op.code == ir::Opcode::result) {
      line(1, "const fused::Row", of, "{out, row};");
    } else {
      line(1, "fused::",
           op.code == ir::Opcode::matmul    ? "Kept"
           : op.code == ir::Opcode::row_max ? "Max"
                                            : "Sum",
           of, ";");
    }

    line(1, "STEEL_ROLLED");
    line(1, "for (int i = 0; i < ", columns(op.a), "; i += lanes) {");
    for (const auto [step, reloads] : loop.steps) {
      if (reloads) line(2, "auto v", step, " = k", step, ".get(i);");
      if (!reloads) line(2, "auto v", step, " = ", value(step, "i"), ";");
      if (!reloads && plan_.loops.kept[step]) line(2, "k", step, ".put(i, v", step, ");");
    }
    line(2, "s", id, ".put(i, v", op.a, ");");
    line(1, "}");

    if (op.code == ir::Opcode::matmul) {
      line(1, "fused::matmul(math, s", id, ", a", plan_.weights[op.b], ", k", id, ");");
      if (columns(id) == 1) line(1, "auto v", id, " = k", id, ".get(0);");
    } else if (op.code != ir::Opcode::result) {
      line(1, "auto v", id, " = s", id, op.code == ir::Opcode::row_mean ? ".mean(math);" : ".total();");
    }
  }

  [[nodiscard]] constexpr Text value(int id, const char* position) const {
    using enum ir::Opcode;
    const ir::Op& op = ops_[id];

    if (op.code == constant)
      return base::text("fused::constant<", type(id), ", lanes, ", static_cast<std::uint32_t>(op.bits()), "U>()");
    if (op.code == argument) return base::text("a", op.slot, ".get(", position, ")");
    if (op.code == cast) return base::text("fused::cast<", type(id), ">(v", op.a, ")");
    if (op.code == multiply) return base::text("fused::multiply(math, v", op.a, ", v", op.b, ")");
    if (op.code == divide) return base::text("math.divide(v", op.a, ", v", op.b, ")");
    if (op.code == formula || op.code == exp || op.code == tanh || op.code == rsqrt)
      return base::text(
          "math.apply(fused::", op.code == formula ? detail::formula_names[op.formula()] : ir::traits(op.code).name,
          ", v", op.a, ")");
    Text out = base::text("fused::", op.code == bit_and || op.code == bit_or ? "bit_" : "", ir::traits(op.code).name,
                          "(v", op.a);
    for (const int operand : {op.b, op.c})
      if (operand >= 0) out << ", v" << operand;
    return base::text(out, ")");
  }

  const Plan& plan_;
  const Vec<ir::Op>& ops_;
  Text out_;
};

}  // namespace libsteel::api::expr
