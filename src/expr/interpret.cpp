// Eigen's allocator depends on the compiler's flags, so the library must share none of Eigen's code with a program.
#define Eigen steel_eigen  // NOLINT(readability-identifier-naming)

#include "base/messages.hpp"
#include "expr/formulas.hpp"

#include <steel/compiler/analysis/inline.hpp>
#include <steel/expr/evaluate.hpp>
#include <steel/expr/registry.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace libsteel::api::expr::detail {
namespace {

using ir::Opcode;
using ir::Scalar;
using Reals = Eigen::ArrayXXf;
using Integers = Eigen::ArrayXXi;

/// One of the two is in use, by the type of the operation.
struct Values {
  Reals reals = {};
  Integers integers = {};
};

bool is_real(const ir::Op& op) { return ir::traits(op.type).is_float; }

template <class Array>
Array spread(const Array& x, Shape shape) {
  return x.replicate(x.rows() == 1 ? shape.rows : 1, x.cols() == 1 ? shape.columns : 1);
}

std::int32_t truncated(float x) {
  return std::isnan(x) ? 0 : static_cast<std::int32_t>(std::clamp<double>(x, INT32_MIN, INT32_MAX));
}

Values on_reals(const ir::Op& op, const Reals& a, const Reals& b) {
  const auto truth = [](const auto& holds) { return Values{{}, holds.template cast<int>()}; };
  switch (op.code) {
    case Opcode::add:
      return {a + b};
    case Opcode::subtract:
      return {a - b};
    case Opcode::multiply:
      return {a * b};
    case Opcode::divide:
      return {a / b};
    case Opcode::minimum:
      return {(b < a).select(b, a)};
    case Opcode::maximum:
      return {(a < b).select(b, a)};
    case Opcode::equal:
      return truth(a == b);
    case Opcode::not_equal:
      return truth(a != b);
    case Opcode::less:
      return truth(a < b);
    case Opcode::less_equal:
      return truth(a <= b);
    case Opcode::exp:
      return {a.unaryExpr([](float x) { return std::exp(x); })};  // Eigen's own never reaches zero
    case Opcode::tanh:
      return {a.tanh()};
    case Opcode::rsqrt:
      return {a.unaryExpr([](float x) { return 1 / std::sqrt(x); })};
    case Opcode::row_sum:
      return {a.rowwise().sum()};
    case Opcode::row_max:
      return {a.isNaN().rowwise().any().select(NAN, a.rowwise().maxCoeff())};
    case Opcode::row_mean:
      return {a.rowwise().mean()};
    case Opcode::matmul:
      return {(a.matrix() * b.matrix()).array()};
    case Opcode::formula: {
      Values result{a};
      apply_formula(formula_names[op.formula()], result.reals.data(), a.size());
      return result;
    }
    default:  // a cast
      if (op.type == Scalar::i32) return {{}, a.unaryExpr(&truncated)};
      return {a.unaryExpr([&](float x) { return op.type == Scalar::bf16 ? float{bfloat16{x}} : x; })};
  }
}

Values on_integers(const ir::Op& op, const Integers& a, const Integers& b) {
  if (op.code == Opcode::cast) return is_real(op) ? Values{a.cast<float>()} : Values{{}, a};
  if (op.code == Opcode::row_max) return {{}, a.rowwise().maxCoeff()};
  // Unsigned sums wrap.
  if (op.code == Opcode::row_sum) return {{}, a.cast<unsigned>().rowwise().sum().cast<int>()};
  if (op.code == Opcode::matmul)
    return {{}, a.cast<unsigned>().matrix().lazyProduct(b.cast<unsigned>().matrix()).array().cast<int>()};
  return {{}, a.binaryExpr(b, [&](int x, int y) {
            return static_cast<int>(ir::evaluate(op.code, op.type, Scalar::i32, x, y, 0));
          })};
}

Values load(const ir::Op& op, Shape shape, const void* data) {
  const auto view = [&]<class T>(T) {
    return Eigen::Map<const Eigen::ArrayXX<T>>(static_cast<const T*>(data), shape.rows, shape.columns);
  };
  if (op.type == Scalar::i32) return {{}, view(0)};
  if (op.type == Scalar::f32) return {view(0.0F)};
  return {view(Eigen::bfloat16{}).cast<float>()};
}

void store(const ir::Op& op, const Values& values, void* data) {
  const Reals& reals = values.reals;
  if (op.type == Scalar::i32) std::copy_n(values.integers.data(), values.integers.size(), static_cast<int*>(data));
  if (op.type == Scalar::f32) std::copy_n(reals.data(), reals.size(), static_cast<float*>(data));
  if (op.type == Scalar::bf16)
    Eigen::Map<Eigen::ArrayXX<Eigen::bfloat16>>(static_cast<Eigen::bfloat16*>(data), reals.rows(), reals.cols()) =
        reals.cast<Eigen::bfloat16>();
}

Values perform(const ir::Code& code, const ir::Op& op, Shape shape, const std::vector<Values>& values) {
  if (op.code == Opcode::constant) {
    if (!is_real(op)) return {{}, Integers::Constant(1, 1, static_cast<int>(op.bits()))};
    return {Reals::Constant(1, 1, std::bit_cast<float>(static_cast<std::uint32_t>(op.bits())))};
  }
  const auto operand = [&](int id) -> Values {
    if (id < 0) return {};
    if (ir::is(op.code, ir::spans_row)) return values[id];
    if (is_real(code.ops[id])) return {spread(values[id].reals, shape)};
    return {{}, spread(values[id].integers, shape)};
  };
  const Values a = operand(op.a), b = operand(op.b), c = operand(op.c);
  if (op.code == Opcode::select)
    return is_real(op) ? Values{a.integers.select(b.reals, c.reals)}
                       : Values{{}, a.integers.select(b.integers, c.integers)};
  return is_real(code.ops[op.a]) ? on_reals(op, a.reals, b.reals) : on_integers(op, a.integers, b.integers);
}

struct Checked {
  ir::Code code;
  Vec<Shape> shapes;

  Checked(const Module& module, const Vec<Shape>& arguments) {
    base::Failure failure = module.failure;
    if (!failure) code = passes::inlined(module.main, module.functions);
    shapes = infer_shapes(code, arguments, failure);
    if (failure) fail("{}", failure.message);
  }
};

}  // namespace

Shape result_shape(const Module& module, const Vec<Shape>& shapes) { return Checked{module, shapes}.shapes.back(); }

void interpret(const Module& module, const Vec<Shape>& shapes, const Vec<const void*>& arguments, void* result) {
  const Checked checked{module, shapes};
  std::vector<Values> values;
  for (const ir::Op& op : checked.code.ops) {
    if (op.code == Opcode::result) return store(op, values[op.a], result);
    const Shape shape = checked.shapes[static_cast<int>(values.size())];
    values.push_back(op.code == Opcode::argument ? load(op, shape, arguments[op.slot])
                                                 : perform(checked.code, op, shape, values));
  }
}

}  // namespace libsteel::api::expr::detail
