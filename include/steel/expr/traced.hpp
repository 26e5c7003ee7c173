#pragma once

#include <steel/compiler/analysis/inline.hpp>
#include <steel/dsl/array.hpp>
#include <steel/dsl/program.hpp>
#include <steel/expr/infer.hpp>
#include <steel/expr/trace.hpp>

#include <cstdint>
#include <span>
#include <string>

namespace libsteel::api::expr {

/// A matrix, whose rows may be `dynamic`, or one row.
template <class A>
concept Matrix = ArrayType<A> && Stored<Own<typename A::Element>> && A::rank <= 2 && A::extents[A::rank - 1] != dynamic;

/// The stages of lowering, in order.
enum class Stage : std::uint8_t { traced, inlined, folded, simplified, kernel };

namespace detail {

template <Matrix A>
inline constexpr Input input_of{scalar_of<typename A::Element>, A::rank == 2 ? A::extents[0] : 1,
                                A::extents[A::rank - 1]};

/// Finds the mistakes that a function can have for these arguments.
constexpr base::Failure check(const Module& module, const Vec<Input>& inputs) {
  base::Failure failure = module.failure;
  if (failure) return failure;
  Formulas formulas;
  const ir::Code code = passes::inlined(module.main, module.functions);
  const Inference inference{module, code, extents_of(inputs, formulas), failure};
  for (int id = 0; id < code.ops.size() && !failure; ++id) {
    const ir::Op& op = code.ops[id];
    const Size bytes = inference.values[id].rows * (inference.values[id].columns * ir::traits(op.type).bytes);
    if ((op.code == ir::Opcode::argument || op.code == ir::Opcode::result) && bytes.is_constant() &&
        bytes % hw::word_bytes != 0)
      failure("argument ", op.code == ir::Opcode::result ? inputs.size() + op.imm + 1 : op.slot + 1, " has ", bytes,
              " bytes, but a DMA moves whole 4-byte words; make it float");
  }
  return failure;
}

/// `declared` has the extents of each argument's type.
void record(ir::Builder& builder, const Module& module, const Vec<Input>& inputs,
            std::span<const std::span<const int>> declared, bool optimize);

std::string listing(const Module& module, const Vec<Input>& inputs, Stage stage, Target target);

}  // namespace detail

/// The design of an array function. A call takes the function's arguments, and then its results.
template <class Function, Matrix... Arrays>
struct Design {
  Function function;
  bool optimize = true;  ///< without it, intrinsics are inlined and no other pass runs on the traced code

  /// In constant evaluation it only checks the function, and leaves its compiling to the image's first use.
  constexpr void operator()(Program& p) const {
    ir::Builder& builder = builder_of(p);
    const Module traced = module();
    const std::span<const int> declared[] = {Arrays::extents...};
    if (const base::Failure failure = detail::check(traced, inputs())) {
      builder.refuse(failure.message);
    } else if (std::is_constant_evaluated()) {
      builder.defer();
    } else {
      detail::record(builder, traced, inputs(), declared, optimize);
    }
  }

  /// The function's code after a stage. At `Stage::kernel` it is the steps that the target's cores take.
  [[nodiscard]] std::string print(Stage stage, Target target = npu2) const {
    return detail::listing(module(), inputs(), stage, target);
  }

  [[nodiscard]] constexpr Module module() const { return trace<Own<typename Arrays::Element>...>(function); }
  static constexpr Vec<detail::Input> inputs() { return {detail::input_of<Arrays>...}; }
};

/// As `traced`, for a function that exists only at run time.
template <Matrix... Arrays, class Function>
constexpr Design<Function, Arrays...> design(Function function, bool optimize = true) {
  return {function, optimize};
}

}  // namespace libsteel::api::expr

namespace libsteel::api {

/// The design that computes `Function` on arguments of these types.
template <auto Function, expr::Matrix... Arrays>
inline constexpr auto traced = expr::design<Arrays...>(Function);

}  // namespace libsteel::api
