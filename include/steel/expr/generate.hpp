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
    out_ << "#include <steel/kernels/entry.hpp>\n#include <steel/kernels/fused.hpp>\nnamespace fused = "
            "steel_kernels::fused;\nextern \"C\" void "
         << symbol << "(";
    for (int port = 0; port < plan.ports.size(); ++port) out_ << "const uint8_t* port" << port << ", ";
    out_ << "uint8_t* __restrict out, int32_t first) {\n  STEEL_KERNEL_ENTRY;\n#pragma GCC unroll 1\n  for (int row = "
            "0; row < "
         << plan.tiling.rows << "; ++row) {\n";
    for (const int index : plan.order) declare_input(index);
    const Loops::Loop* next = plan.loops.all.begin();
    for (int id = 0; id < ops_.size(); ++id) {
      if (plan.loops.kept[id]) line(2, "fused::Kept<", type(id), ", ", columns(id), "> k", id, ";");
      if (ops_[id].code == ir::Opcode::divide && columns(ops_[id].b) == 1)
        line(2, "auto inverse", id, " = fused::inverse(v", ops_[id].b, ");");
      if (Loops::takes_row(ops_[id])) {
        write_loop(*next++);
      } else if (columns(id) == 1 && plan.weights[id] < 0) {
        line(2, "auto v", id, " = ", value(id, "0"), ";");
      }
    }
    out_ << "  }\n}\n";
  }

  [[nodiscard]] constexpr const Text& text() const { return out_; }

 private:
  [[nodiscard]] constexpr std::int64_t columns(int id) const { return plan_.shapes[id].columns; }
  [[nodiscard]] constexpr const char* type(int id) const {
    return ir::traits(ops_[id].type == ir::Scalar::boolean ? ir::Scalar::i32 : ops_[id].type).cpp;
  }

  constexpr void declare_input(int index) {
    const Input& input = plan_.inputs[index];
    line(2, "const fused::Row<const ", ir::traits(input.type).cpp, ", ", input.shape.columns, "> a", index, "{port",
         input.port, " + ", input.offset, ", ", input.role == Role::stream ? "first + row" : "0", "};");
  }

  constexpr void write_loop(const Loops::Loop& loop) {
    const int id = loop.sink;
    const ir::Op& op = ops_[id];
    const Text of = base::text("<", type(op.a), ", ", columns(op.a), "> s", id);
    if (op.code == ir::Opcode::result) {
      line(2, "const fused::Row", of, "{out, row};");
    } else {
      line(2, "fused::",
           op.code == ir::Opcode::matmul    ? "Kept"
           : op.code == ir::Opcode::row_max ? "Max"
                                            : "Sum",
           of, ";");
    }

    line(0, "#pragma GCC unroll 1");
    line(2, "for (int i = 0; i < ", columns(op.a), "; i += ", Loops::lanes, ") {");
    for (const auto [step, reloads] : loop.steps) {
      if (reloads) line(3, "auto v", step, " = k", step, ".get(i);");
      if (!reloads) line(3, "auto v", step, " = ", value(step, "i"), ";");
      if (!reloads && plan_.loops.kept[step]) line(3, "k", step, ".put(i, v", step, ");");
    }
    line(3, "s", id, ".put(i, v", op.a, ");");
    line(2, "}");

    if (op.code == ir::Opcode::matmul) {
      line(2, "fused::matmul(s", id, ", a", plan_.weights[op.b], ", k", id, ");");
      if (columns(id) == 1) line(2, "auto v", id, " = k", id, ".get(0);");
    } else if (op.code != ir::Opcode::result) {
      line(2, "auto v", id, " = s", id, op.code == ir::Opcode::row_mean ? ".mean();" : ".total();");
    }
  }

  [[nodiscard]] constexpr Text value(int id, const char* position) const {
    using enum ir::Opcode;
    const ir::Op& op = ops_[id];

    if (op.code == constant)
      return base::text("fused::constant<", type(id), ">(", static_cast<std::uint32_t>(op.bits()), "U)");
    if (op.code == argument) return base::text("a", op.slot, ".get(", position, ")");
    if (op.code == cast) return base::text("fused::cast<", type(id), ">(v", op.a, ")");
    if (op.code == divide && columns(op.b) == 1)
      return base::text("fused::divide(v", op.a, ", v", op.b, ", inverse", id, ")");
    if (op.code == divide) return base::text("fused::divide(v", op.a, ", v", op.b, ", fused::inverse(v", op.b, "))");
    if (op.code == rsqrt && columns(id) == 1) return base::text("fused::uniform_rsqrt(v", op.a, ")");
    Text out =
        base::text("fused::", op.code == bit_and || op.code == bit_or ? "bit_" : "",
                   op.code == formula ? detail::formula_names[op.formula()] : ir::traits(op.code).name, "(v", op.a);
    for (const int operand : {op.b, op.c})
      if (operand >= 0) out << ", v" << operand;
    return base::text(out, ")");
  }

  const Plan& plan_;
  const Vec<ir::Op>& ops_;
  Text out_;
};

}  // namespace libsteel::api::expr
