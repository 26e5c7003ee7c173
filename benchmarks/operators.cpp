// Element-wise and row-wise work on bfloat16: operators, algorithms and expressions.
#include "baselines.hpp"
#include "data.hpp"
#include "lifetime.hpp"
#include "table.hpp"

#include <steel/expr.hpp>
#include <steel/ops/rope.hpp>
#include <steel/ops/rows.hpp>

namespace libsteel::bench {
namespace {

using eigen::Halves;
using host::Shape;

constexpr Shape usual{512, 2048};
const std::initializer_list<Shape> only_usual{usual};
const std::initializer_list<Shape> every_shape{{4, 1024},    {256, 1024}, usual,      {16384, 1024},
                                               {1021, 1031}, {65521, 13}, {31, 32771}};

struct Operands {
  Device on;
  Halves a, b, y;

  Operands(const Device& device, const Shape& shape)
      : on(device), a(random<bfloat16>(on, shape)), b(random<bfloat16>(on, shape)), y(random<bfloat16>(on, shape)) {}

  [[nodiscard]] auto weights(int row) const { return b.view(row * b.extent(1), b.extent(1)); }
};

/// Loads a design, and gives the action that writes `y`.
using Prepare = Action (*)(Operands&);

struct Work {
  std::string name;
  int tensors;  ///< that are read or written
  eigen::Formula* formula;
  Prepare prepare;
};

bool agrees(const Work& work, const Operands& data) {
  Halves want = data.on.tensor<bfloat16>(data.y.shape());
  work.formula(data.a, data.b, want);
  return close(data.y, want, rounded);
}

void add_work(const Work& work, std::initializer_list<Shape> shapes = only_usual) {
  for (const Shape& shape : shapes) {
    add(work.name + "/" + name_of(shape), Goal{}, [=](Row& row) {
      Operands data{device(), shape};
      Halves theirs = random<bfloat16>(data.on, shape);
      row.moves(work.tensors * data.y.size() * sizeof(bfloat16));
      row.time(work.prepare(data), "Eigen", [&] { work.formula(data.a, data.b, theirs); });
      row.check(close(data.y, theirs, rounded));
    });
  }
}

void add_against(const std::string& name, const Goal& goal, const Work& work, int threads, const char* baseline_name,
                 Prepare baseline) {
  add(name, goal, [=](Row& row) {
    Operands data{device(threads), usual}, other{device(), usual};
    row.time(work.prepare(data), baseline_name, baseline(other));
    row.check(agrees(work, data));
  });
}

template <class Op, float const&... Numbers>
Action unary(Operands& d) {
  return [&d, op = Op{d.on}] { op(d.a, d.y, Numbers...); };
}

template <class Op, float const&... Numbers>
Action binary(Operands& d) {
  return [&d, op = Op{d.on}] { op(d.a, d.b, d.y, Numbers...); };
}

template <class Op, int... Rows>
Action norm(Operands& d) {
  const Op op{d.on};
  return [&d, op, weights = op.keep(d.weights(Rows)...)] { op(d.a, weights, d.y); };
}

template <auto Design>
LoadedDesign load(const Device& on) {
  return on.load(compile(on.target(), Design));
}

template <auto Design>
Action binary_design(Operands& d) {
  return [&d, run = load<Design>(d.on)] { run(d.a, d.b, d.y); };
}

template <auto Design>
Action unary_design(Operands& d) {
  return [&d, run = load<Design>(d.on)] { run(d.a, d.y); };
}

const Work gelu{"op/gelu", 2, eigen::gelu, unary<ops::Gelu>};
const Work softmax{"op/softmax", 2, eigen::softmax, unary<ops::Softmax>};
const Work layer_norm{"op/layer_norm", 2, eigen::layer_norm, norm<ops::LayerNorm, 0, 1>};

void add_operators() {
  add_work({"op/add", 3, eigen::add, binary<ops::Add<bfloat16>>}, every_shape);
  add_work({"op/mul", 3, eigen::mul, binary<ops::Mul<bfloat16>>});
  add_work({"op/scale", 2, eigen::scale, unary<ops::Scale<bfloat16>, eigen::factor>});
  add_work({"op/axpy", 3, eigen::axpy, binary<ops::Axpy<bfloat16>, eigen::factor>});
  add_work({"op/relu", 2, eigen::relu, unary<ops::Relu>}, {{256, 1024}, usual, {16384, 1024}});
  add_work({"op/leaky_relu", 2, eigen::leaky_relu, unary<ops::LeakyRelu, eigen::factor>});
  add_work({"op/exp", 2, eigen::exp, unary<ops::Exp>});
  add_work({"op/tanh", 2, eigen::tanh, unary<ops::Tanh>});
  add_work({"op/sigmoid", 2, eigen::sigmoid, unary<ops::Sigmoid>});
  add_work({"op/silu", 2, eigen::silu, unary<ops::Silu>});
  add_work(gelu, {{256, 1024}, usual, {16384, 1024}, {1021, 1031}});
  add_work({"op/swiglu", 3, eigen::swiglu, binary<ops::SwiGlu>});
  add_work({"op/rope", 3, eigen::rope, binary<ops::Rope>});
  add_work(softmax, every_shape);
  add_work({"op/rms_norm", 2, eigen::rms_norm, norm<ops::RmsNorm, 0>}, {usual, {1365, 768}, {31, 32771}});
  add_work(layer_norm, every_shape);
  add_against("simulator/two_threads/gelu", {.speed = 1.8}, gelu, 2, "plain, one thread", gelu.prepare);

  add("op/convert/" + name_of(usual), Goal{}, [](Row& row) {
    Operands data{device(), usual};
    const auto x = random<float>(data.on, usual);
    const ops::Convert<float, bfloat16> op{data.on};
    row.moves(6 * x.size());
    row.time([&] { op(x, data.y); }, "Eigen", [&] { eigen::convert(x, data.b); });
    row.check(close(data.y, data.b, 0));
  });
  add("op/softmax/eigen_column_major/" + name_of(usual), {}, [](Row& row) {
    Operands data{device(), usual};
    Eigen::MatrixX<Eigen::bfloat16> x = as_matrix(data.a), y = x;
    const ops::Softmax op{data.on};
    row.time([&] { op(x, y); }, "Eigen, row-major", [&] { eigen::softmax(data.a, data.a, data.b); });
    as_matrix(data.y) = y;
    row.check(close(data.y, data.b, rounded));
  });
}

void add_algorithms() {
  using Flat = Array<bfloat16, dynamic>;
  add_work({"algorithm/transform", 3, eigen::add, binary_design<transform<kernels::add<bfloat16>, Flat>>}, {usual});
  add_work(
      {"algorithm/transform_parallel", 2, eigen::relu, unary_design<transform_parallel<kernels::relu<bfloat16>, Flat>>},
      {usual});
  add("algorithm/reduce/" + name_of(usual), {}, [](Row& row) {
    const Operands data{device(), usual};
    const LoadedDesign run = load<reduce<kernels::sum<bfloat16>, Flat>>(data.on);
    float ours[1] = {}, theirs = 0;
    row.moves(2 * data.a.size());
    row.time([&] { run(data.a, ours); }, "Eigen", [&] { theirs = eigen::sum(data.a); });
    row.check(std::abs(ours[0] - theirs) < 1);  // the terms' magnitudes sum to two million
  });
}

constexpr auto softmax_of = [](auto x) {
  auto e = exp(x - row_max(x));
  return e / row_sum(e);
};
constexpr auto layer_norm_of = [](auto x, auto gain, auto bias) {
  auto centred = x - row_mean(x);
  return centred * rsqrt(row_mean(centred * centred) + 1e-5F) * gain + bias;
};
constexpr auto swiglu_of = [](auto gate, auto up) { return expr::silu(gate) * up; };
constexpr auto perceptron_of = [](auto x, auto first, auto second) {
  return matmul(expr::relu(matmul(x, first)), second);
};

template <int Columns>
using Rows = Array<bfloat16, dynamic, Columns>;

Action fused_layer_norm(Operands& d) {
  using Line = Array<bfloat16, 2048>;
  return [&d, run = load<traced<layer_norm_of, Rows<2048>, Line, Line>>(d.on)] {
    run(d.a, d.weights(0), d.weights(1), d.y);
  };
}

void add_expressions() {
  const Work fused_softmax{"expr/softmax", 2, eigen::softmax, unary_design<traced<softmax_of, Rows<2048>>>};
  const Work fused_norm{"expr/layer_norm", 2, eigen::layer_norm, fused_layer_norm};
  add_work(fused_softmax, {{2, 2048}, usual, {5120, 2048}});
  add_work({"expr/softmax", 2, eigen::softmax, unary_design<traced<softmax_of, Rows<1031>>>}, {{1022, 1031}});
  add_work(fused_norm, {usual});
  add_work({"expr/swiglu", 3, eigen::swiglu, binary_design<traced<swiglu_of, Rows<2048>, Rows<2048>>>}, {usual});
  add_against("expr/softmax/against_operator", {}, fused_softmax, 1, "ops::Softmax", softmax.prepare);
  add_against("expr/layer_norm/against_operator", {}, fused_norm, 1, "ops::LayerNorm", layer_norm.prepare);

  add("expr/perceptron/4096x64x64x16", {}, [](Row& row) {
    const Device on = device();
    const auto x = random<float>(on, {4096, 64}), first = random<float>(on, {64, 64}),
               second = random<float>(on, {64, 16});
    auto ours = random<float>(on, {4096, 16}), theirs = random<float>(on, ours.shape());
    const LoadedDesign run =
        load<traced<perceptron_of, Array<float, dynamic, 64>, Array<float, 64, 64>, Array<float, 64, 16>>>(on);
    row.time([&] { run(x, first, second, ours); }, "Eigen", [&] { eigen::perceptron(x, first, second, theirs); });
    row.check(close(ours, theirs, 0x1p-10F));
  });
}

void add_lifetimes() {
  add_loads<ops::Gelu>();
  add_loads<ops::Softmax>();
  add_new_shapes<ops::Add<bfloat16>>("add", {.seconds = 1e-3}, [](const auto& op, int turn) {
    const Shape shape{(256 + turn) * 4096};
    return op.loaded().accepts({shape, shape, shape});
  });
  add_new_shapes<ops::Softmax>("softmax", {}, [](const auto& op, int turn) {
    const Shape shape{(32 + turn) * 16384};
    return op.loaded().accepts({shape, shape, 2048});
  });
}

void add_rows() {
  add_lifetimes();
  add_operators();
  add_algorithms();
  add_expressions();
}

const Section section{3, add_rows};

}  // namespace
}  // namespace libsteel::bench
