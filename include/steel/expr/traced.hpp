#pragma once

#include <steel/base/throw.hpp>
#include <steel/compiler/analysis/inline.hpp>
#include <steel/compiler/analysis/simplify.hpp>
#include <steel/expr/design.hpp>
#include <steel/expr/trace.hpp>

#include <cstdint>
#include <string>

namespace libsteel::api::expr {

/// A matrix, whose rows may be `dynamic`, or one row.
template <class A>
concept Matrix = ArrayType<A> && Stored<Own<typename A::Element>> && A::rank <= 2 && A::extents[A::rank - 1] != dynamic;

/// The stages of lowering, in order.
enum class Stage : std::uint8_t { traced, inlined, folded, simplified, kernel };

namespace detail {

template <Matrix A>
inline constexpr Input input_of{scalar_of<typename A::Element>,
                                {A::rank == 2 ? A::extents[0] : 1, A::extents[A::rank - 1]}};

/// Takes a module's code to `stage`, which is after `traced`. Shapes are checked before any pass can hide a mistake.
constexpr Plan lower(const Module& module, const Vec<Input>& inputs, Stage stage, base::Failure& failure) {
  Plan plan;
  if (module.failure) failure(module.failure.message);
  if (failure) return plan;
  plan.inputs = inputs;
  Vec<Shape> shapes;
  for (const Input& input : inputs) shapes.push(input.shape);
  plan.code = passes::inlined(module.main, module.functions);
  plan.shapes = infer_shapes(plan.code, shapes, failure);
  if (stage == Stage::folded) passes::fold_constants(plan.code);
  if (stage < Stage::simplified) return plan;
  plan.code = passes::simplified(plan.code);
  plan.shapes = infer_shapes(plan.code, shapes, failure);
  return plan;
}

inline std::string listing(const Module& module, const Vec<Input>& inputs, Stage stage, Target target) {
  base::Failure failure;
  Plan plan = lower(module, inputs, stage, failure);
  if (!failure && stage == Stage::kernel) plan.make(target, failure);
  if (failure) base::throw_error(failure.message);
  if (stage == Stage::kernel) return std::string(KernelWriter{plan}.text().view());
  Text out;
  for (int index = 0; stage == Stage::traced && index < module.names.size(); ++index)
    out << "function #" << index << " " << module.names[index] << "\n" << ir::print(module.functions[index]);
  out << "main\n" << ir::print(stage == Stage::traced ? module.main : plan.code);
  return std::string(out.view());
}

}  // namespace detail

/// The design of an array function. A call takes the function's arguments, and then its result.
template <class Function, Matrix... Arrays>
struct Design {
  Function function;
  bool optimize = true;  ///< without it, intrinsics are inlined and no other pass runs

  constexpr void operator()(Program& p) const {
    ir::Builder& builder = builder_of(p);
    base::Failure failure;
    Plan plan = detail::lower(module(), inputs(), optimize ? Stage::simplified : Stage::inlined, failure);
    if (failure || !plan.make(p.target(), failure)) {
      builder.refuse(failure.message);
      return;
    }
    DesignWriter{builder, plan}.write([&] {
      return Vec<ir::ArgumentId>{
          builder.add_tensor(ir::Access::in, element_of<typename Arrays::Element>, Arrays::extents)...};
    });
  }

  /// The function's code after a stage. At `Stage::kernel` it is the C++ that the target's cores run.
  [[nodiscard]] std::string print(Stage stage, Target target = npu2) const {
    return detail::listing(module(), inputs(), stage, target);
  }

  [[nodiscard]] constexpr Module module() const { return trace<Own<typename Arrays::Element>...>(function); }
  static constexpr Vec<Input> inputs() { return {detail::input_of<Arrays>...}; }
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
