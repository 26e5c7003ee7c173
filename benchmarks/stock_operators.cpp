#include "stock_designs.hpp"

#include <steel/expr.hpp>
#include <steel/ops.hpp>

#include <cstdint>

namespace libsteel::bench {
namespace {

using std::int16_t, std::int32_t, std::int8_t;

StockDesign listed(std::string name, const std::function<void(Program&)>& design) {
  return {std::move(name), [design](Target target) { return compile(target, design); }};
}

template <ops::AnyOperator Op>
StockDesign operator_of(const std::string& types = "") {
  return listed("operator_" + std::string(Op::name) + (types.empty() ? "" : "_" + types), Op::design);
}

template <class T>
using Rows = Array<T, dynamic, 256>;

constexpr auto quotients = [](auto x, auto y) { return exp(x - row_max(x)) / row_sum(abs(y)); };
constexpr auto functions = [](auto x, auto y) { return tanh(x) * rsqrt(row_mean(y * y)) + sqrt(max(x, y)); };
constexpr auto activations = [](auto x) {
  return expr::gelu(x) + expr::silu(x) + expr::sigmoid(x) + expr::clamp(expr::relu(x), 0.0F, 6.0F);
};
constexpr auto conditions = [](auto x, auto n) {
  const auto whole = expr::cast<int32_t>(x);
  return expr::cast<float>(select((x < 1 && !(n == whole)) || n >= 3, min(n * whole, abs(n)), row_max(n) - row_sum(n)));
};
constexpr auto product = [](auto x, auto w) { return expr::cast<bfloat16>(matmul(x, w)); };
constexpr auto attention = [](auto q, auto k) { return expr::attention(q, k, k, {.heads = 4, .causal = true}); };

/// Only a `Function` takes weights.
Image quantized_layers(Target target) {
  const expr::Weights first{Eigen::MatrixXf::Ones(256, 256), expr::Format::q4_0},
      second{Eigen::MatrixXf::Ones(256, 256), expr::Format::q6_k};
  const auto layers = [&](auto x) { return expr::linear(expr::linear(x, first), second); };
  Eigen::RowVectorXf x(256), y(256);
  return expr::Function{Device::simulator(target), layers}.compiled(x, y).front().image;
}

}  // namespace

std::vector<StockDesign> stock_operators(Target target) {
  std::vector<StockDesign> all{
      operator_of<ops::Add<bfloat16>>(),
      operator_of<ops::Mul<bfloat16>>(),
      operator_of<ops::Scale<bfloat16>>(),
      operator_of<ops::Axpy<bfloat16>>(),
      operator_of<ops::Convert<float, bfloat16>>(),
      operator_of<ops::Relu>(),
      operator_of<ops::LeakyRelu>(),
      operator_of<ops::Gelu>(),
      operator_of<ops::Silu>(),
      operator_of<ops::Sigmoid>(),
      operator_of<ops::Tanh>(),
      operator_of<ops::Exp>(),
      operator_of<ops::SwiGlu>(),
      operator_of<ops::Rope>(),
      operator_of<ops::Softmax>(),
      operator_of<ops::RmsNorm>(),
      operator_of<ops::LayerNorm>(),
      operator_of<ops::Gemm<bfloat16>>("bfloat16"),
      operator_of<ops::Gemm<int8_t>>("int8"),
      operator_of<ops::Gemm<int16_t>>("int16"),
      operator_of<ops::Conv2d<int8_t>>("int8"),
      operator_of<ops::Gemv<bfloat16, bfloat16>>("bfloat16"),
      operator_of<ops::Gemv<int8_t>>("int8"),
      operator_of<ops::Gemv<int16_t>>("int16"),
      operator_of<ops::Gemv<ops::Q4Block>>("q4"),
      operator_of<ops::Gemv<ops::Q8Block>>("q8"),
      operator_of<ops::Transpose<bfloat16>>(),
      operator_of<ops::Attention<>>(),
      listed("expression_quotients", traced<quotients, Rows<bfloat16>, Rows<float>>),
      listed("expression_functions", traced<functions, Rows<bfloat16>, Rows<float>>),
      listed("expression_activations", traced<activations, Rows<bfloat16>>),
      listed("expression_conditions", traced<conditions, Rows<float>, Rows<int32_t>>),
      listed("expression_product", traced<product, Rows<bfloat16>, Array<bfloat16, 256, 32>>),
      listed("expression_attention", traced<attention, Array<bfloat16, 64, 256>, Array<bfloat16, 64, 256>>),
      {"expression_quantized_layers", quantized_layers},
  };
  if (target.generation != Generation::npu1)
    all.push_back(operator_of<ops::Gemm<bfloat16, float, ops::Precision::bfp16>>("bfp16"));
  return all;
}

}  // namespace libsteel::bench
