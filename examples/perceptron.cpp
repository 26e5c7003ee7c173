// Linear, ReLU, linear: one expression, one design and one dispatch.
#include "verdict.hpp"

#include <steel/expr.hpp>

using namespace steel;

constexpr auto perceptron = [](auto x, auto w1, auto b1, auto w2, auto b2) {
  return matmul(expr::relu(matmul(x, w1) + b1), w2) + b2;
};

constexpr int features = 64, hidden = 128, classes = 10;
constexpr auto design = traced<perceptron, Array<bfloat16, dynamic, features>, Array<bfloat16, features, hidden>,
                               Array<float, hidden>, Array<bfloat16, hidden, classes>, Array<float, classes>>;

int main() {
  using Matrix = Eigen::MatrixX<Eigen::bfloat16>;
  const auto random = [](int rows, int columns) {
    return Matrix{Eigen::MatrixXf::Random(rows, columns).cast<Eigen::bfloat16>()};
  };
  const Matrix x = random(300, features), w1 = random(features, hidden), w2 = random(hidden, classes);
  const Eigen::RowVectorXf b1 = Eigen::RowVectorXf::Random(hidden), b2 = Eigen::RowVectorXf::Random(classes);

  const Device device = Device::open();
  Eigen::MatrixXf scores(x.rows(), classes);
  device.load(compile(device.target(), design))(x, w1, b1, w2, b2, scores);

  const Eigen::MatrixXf layer = (x.cast<float>().lazyProduct(w1.cast<float>()).rowwise() + b1).cwiseMax(0.0F);
  const Eigen::MatrixXf want = layer.lazyProduct(w2.cast<float>()).rowwise() + b2;
  return verdict("perceptron", scores.isApprox(want, 1e-4F) && evaluate(perceptron, x, w1, b1, w2, b2).isApprox(want));
}
