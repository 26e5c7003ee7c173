// Traced functions against the hand-written operators, in the simulator, on tensors that live on the device.
#include "timing.hpp"

#include <steel/expr.hpp>
#include <steel/ops/rows.hpp>

using namespace steel;

namespace {

constexpr auto softmax = [](auto x) {
  auto e = exp(x - row_max(x));
  return e / row_sum(e);
};

constexpr auto layer_norm = [](auto x, auto gain, auto bias) {
  auto centred = x - row_mean(x);
  return centred * rsqrt(row_mean(centred * centred) + 1e-5F) * gain + bias;
};

Tensor<bfloat16> random_tensor(const Device& device, const host::Shape& shape) {
  auto tensor = device.tensor<bfloat16>(shape);
  as_vector(tensor) = (4 * Eigen::VectorXf::Random(tensor.size())).cast<Eigen::bfloat16>();
  return tensor;
}

/// 4 Mi elements. The argument is the generation of NPU.
template <int Columns, bool Norm>
void rows(benchmark::State& state) {
  using Rows = Array<bfloat16, dynamic, Columns>;
  using Row = Array<bfloat16, Columns>;
  const Device device = Device::simulator(state.range(0) == 1 ? npu1 : npu2);
  const auto x = random_tensor(device, {(4 << 20) / Columns, Columns});
  auto y = device.tensor<bfloat16>(x.shape()), want = device.tensor<bfloat16>(x.shape());
  double speed = 0;
  if constexpr (Norm) {
    const auto gain = random_tensor(device, Columns), bias = random_tensor(device, Columns);
    const LoadedDesign fused = device.load(compile(device.target(), traced<layer_norm, Rows, Row, Row>));
    const ops::LayerNorm by_hand{device};
    const auto weights = by_hand.keep(gain, bias);
    speed = test::speed_over(state, [&] { fused(x, gain, bias, y); }, [&] { by_hand(x, weights, want); });
  } else {
    const LoadedDesign fused = device.load(compile(device.target(), traced<softmax, Rows>));
    const ops::Softmax by_hand{device};
    speed = test::speed_over(state, [&] { fused(x, y); }, [&] { by_hand(x, want); });
  }
  state.counters["time_over_operator"] = 1 / speed;
  if (!as_vector(y).cast<float>().isApprox(as_vector(want).cast<float>(), 0.01F)) state.SkipWithError("they differ");
}

void options(benchmark::internal::Benchmark* each) {
  each->ArgName("npu")->Arg(1)->Arg(2)->Iterations(15)->UseManualTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_TEMPLATE(rows, 512, false)->Name("softmax_512")->Apply(options);
BENCHMARK_TEMPLATE(rows, 4096, false)->Name("softmax_4096")->Apply(options);
BENCHMARK_TEMPLATE(rows, 512, true)->Name("layer_norm_512")->Apply(options);
BENCHMARK_TEMPLATE(rows, 4096, true)->Name("layer_norm_4096")->Apply(options);

}  // namespace

BENCHMARK_MAIN();
