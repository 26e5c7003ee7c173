// One array function, run three ways: on the host, in the simulator, and on the NPU if there is one.
#include "verdict.hpp"

#include <steel/expr.hpp>

using namespace steel;

constexpr auto softmax = [](auto x) {
  auto e = exp(x - row_max(x));
  return e / row_sum(e);
};

int main() {
  using Matrix = Eigen::MatrixX<Eigen::bfloat16>;
  const Matrix x = (4 * Eigen::MatrixXf::Random(100, 256)).cast<Eigen::bfloat16>();

  const Matrix direct = evaluate(softmax, x);

  static constexpr auto image = compile<traced<softmax, Array<bfloat16, 100, 256>>, npu1, npu2>();
  Matrix simulated(100, 256), on_device(100, 256);
  Device::simulator().load(image)(x, simulated);
  Device::open().load(image)(x, on_device);

  Eigen::ArrayXXf want = x.cast<float>().array().exp();
  want.colwise() /= want.rowwise().sum().eval();
  const auto close = [&](const Matrix& y) { return ((y.cast<float>().array() - want).abs() <= want / 128).all(); };
  return verdict("softmax", close(direct) && close(simulated) && close(on_device));
}
