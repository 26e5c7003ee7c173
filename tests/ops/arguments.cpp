// Operators take their arguments as a loaded design does.
#include "support/support.hpp"

#include <steel/eigen.hpp>
#include <steel/ops.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace libsteel {
namespace {

using Halves = std::vector<bfloat16>;

bool equal(const auto& a, const auto& b) {
  return std::ranges::equal(a, b, [](bfloat16 x, bfloat16 y) { return x.bits == y.bits; });
}

struct Operators {
  Device device = Device::simulator();
  ops::Relu relu{device};
  ops::Softmax softmax{device};
};

TEST_CASE_FIXTURE(Operators, "views of any rank and strides are read and written, and nothing beside them") {
  auto x = device.tensor<bfloat16>({2, 3, 8, 16});
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = bfloat16(static_cast<float>(i % 251) / 64);
  const host::Shape shape{2, 2, 3, 16};
  for (const auto& [offset, strides] : {std::pair<int, host::Shape>{0, {384, 128, 16, 1}}, {384, {-384, 16, 128, 1}}}) {
    const auto check = [&](const auto& op) {
      Halves packed(shape.count()), expected(packed.size());
      host::copy(x.view(offset, shape, strides).argument(), host::row_major(packed.data(), shape));
      op(host::row_major(packed.data(), shape), host::row_major(expected.data(), shape));

      auto got = device.tensor<bfloat16>(x.shape()), wanted = device.tensor<bfloat16>(x.shape());
      host::copy(host::row_major(expected.data(), shape), wanted.view(offset, shape, strides).argument());
      op(x.view(offset, shape, strides), got.view(offset, shape, strides));
      CHECK(equal(got, wanted));
    };
    check(relu);
    check(softmax);
  }
}

TEST_CASE_FIXTURE(Operators, "tensors that differ only in their outer extents are refused") {
  CHECK_ERROR(relu(device.tensor<bfloat16>({2, 3, 4}), device.tensor<bfloat16>({3, 2, 4})), "but an output of shape");
}

TEST_CASE_FIXTURE(Operators, "an output that names an element twice is refused, and stays as it was") {
  auto x = device.tensor<bfloat16>(100), y = device.tensor<bfloat16>(100);
  std::ranges::fill(x, bfloat16(1.0F));
  CHECK_ERROR(relu(x.view(0, {5, 10}), y.view(0, {5, 10}, {0, 1})), "name an element twice");
  CHECK_ERROR(softmax(x.view(0, {2, 5, 10}), y.view(0, {2, 5, 10}, {0, 10, 1})), "name an element twice");
  CHECK(equal(y, Halves(100)));
}

TEST_CASE_FIXTURE(Operators, "an operator keeps the order of started calls, and can be started or batched itself") {
  const Halves x((1 << 20) + 100, bfloat16(3.0F));
  Halves h(x.size()), y(x.size());
  const auto pending = relu.start(x, h);
  relu(h, y);
  CHECK(equal(y, x));

  const ops::RmsNorm norm{device};
  Halves row(50, bfloat16(-2.0F)), normed(50), shares(50);
  CallBatch batch;
  batch.add(norm, row, norm.keep(Halves(50, bfloat16(-3.0F))), normed, 0.0F)
      .add(relu, normed, normed)
      .add(softmax, normed, shares);
  batch.start().wait();
  CHECK(float{normed[49]} == 3);
  CHECK(float{shares[49]} == doctest::Approx(0.02).epsilon(0.01));
}

using Tile = Array<std::int32_t, 1024>;
constexpr Kernel<const Tile, const Tile, Tile> quotient{"quotient", source_text(R"(
  extern "C" void quotient(const int* a, const int* b, int* y) {
    for (int i = 0; i < 1024; ++i) {
      if (a[i] != 3 * b[i] || b[i] <= 0) __builtin_trap();
      y[i] = a[i] / b[i];
    }
  })")};

TEST_CASE("the padding of an element-wise call holds only the user's own tuples") {
  const ops::Elementwise<"quotient", quotient> divide{Device::simulator()};
  for (const int count : {1, 1000, 5000}) {
    const Eigen::ArrayXi b = Eigen::ArrayXi::LinSpaced(count, 1, count);
    Eigen::ArrayXi y(count);
    divide(3 * b, b, y);
    CHECK((y == 3).all());
  }
}

TEST_CASE("a token that a query does not see cannot spoil its result") {
  for (const Target target : {npu1, npu2}) {
    const ops::Attention<32> attention{Device::simulator(target)};
    using Matrix = Eigen::MatrixX<Eigen::bfloat16>;
    const Matrix q = Eigen::MatrixXf::Random(40, 32).cast<Eigen::bfloat16>();
    Matrix k = q.reverse(), v = q, clean(40, 32), out(40, 32);
    attention(q, k, v, clean, {.causal = true});
    v(37, 5) = Eigen::bfloat16(INFINITY);
    k(38, 0) = v(39, 6) = Eigen::bfloat16(NAN);
    attention(q, k, v, out, {.causal = true});
    CHECK((out.topRows(37).cast<float>() - clean.topRows(37).cast<float>()).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() <
          0.01F);
    CHECK(!std::isfinite(static_cast<float>(out(37, 5))));
  }
}

}  // namespace
}  // namespace libsteel
