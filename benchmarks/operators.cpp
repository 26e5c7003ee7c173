// Operators in the simulator against Eigen on the same bfloat16 data, one thread each. A ratio above 1 is faster.
#include "timing.hpp"

#include <steel/eigen.hpp>
#include <steel/ops.hpp>

#include <cstring>

using namespace steel;
using test::seconds, test::speed_over;

namespace {

using Half = Eigen::bfloat16;
using Halves = Eigen::Array<Half, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Row = Eigen::Array<float, 1, Eigen::Dynamic>;

struct Data {
  Halves a, b, y;
  Device device = Device::simulator(npu2, {.threads = 1});

  explicit Data(const benchmark::State& state)
      : a((4 * Eigen::ArrayXXf::Random(state.range(0), state.range(1))).cast<Half>()), b(a.reverse()), y(a) {}

  /// `of_memcpy` compares bytes read and written.
  void compare(benchmark::State& state, int tensors, const auto& subject, const auto& baseline) {
    double copy = 1e9, own = 1e9;
    const auto timed = [&] { own = std::min(own, seconds(subject)); };
    state.counters["of_eigen"] = speed_over(state, timed, baseline);
    for (int i = 0; i < 20; ++i) copy = std::min(copy, seconds([&] { std::memcpy(y.data(), a.data(), 2 * a.size()); }));
    state.counters["of_memcpy"] = copy / own * tensors / 2;
    state.counters["best_ns_per_element"] = own * 1e9 / static_cast<double>(a.size());
  }
};

void add(benchmark::State& state) {
  Data d{state};
  const ops::Add<bfloat16> op{d.device};
  d.compare(state, 3, [&] { op(d.a, d.b, d.y); }, [&] { d.y = d.a + d.b; });
}

/// Eigen works in float and rounds once, as the kernels do. That is also its faster way.
template <class Op, auto Formula>
void activation(benchmark::State& state) {
  Data d{state};
  const Op op{d.device};
  Row x(d.a.cols()), y(d.a.cols());
  d.compare(
      state, 2, [&] { op(d.a, d.y); },
      [&] {
        for (Eigen::Index row = 0; row < d.a.rows(); ++row) {
          x = d.a.row(row).template cast<float>();
          Formula(x, y);
          d.y.row(row) = y.cast<Half>();
        }
      });
}

template <bool Centred>
struct Norm {
  std::conditional_t<Centred, ops::LayerNorm, ops::RmsNorm> op;

  void operator()(const Halves& x, Halves& y) const {
    if constexpr (Centred) op(x, op.keep(x.row(0), x.row(1)), y);
    if constexpr (!Centred) op(x, op.keep(x.row(0)), y);
  }
  explicit Norm(const Device& device) : op(device) {}
};

constexpr auto relu_of = [](Row& x, Row& y) { y = x.max(0); };
constexpr auto exp_of = [](Row& x, Row& y) { y = x.exp(); };
constexpr auto tanh_of = [](Row& x, Row& y) { y = x.tanh(); };
constexpr auto silu_of = [](Row& x, Row& y) { y = x / (1 + (-x).exp()); };
constexpr auto gelu_of = [](Row& x, Row& y) { y = 0.5F * x * (1 + (0.7978846F * (x + 0.044715F * x.cube())).tanh()); };
constexpr auto softmax_of = [](Row& x, Row& y) {
  y = (x - x.maxCoeff()).exp();
  y *= 1 / y.sum();
};
template <bool Centred>
constexpr auto norm_of = [](Row& x, Row& y) {
  static const Row gain = Row::Random(1 << 16), bias = Row::Random(1 << 16);
  if (Centred) x -= x.mean();
  const float by = 1 / std::sqrt(x.square().mean() + 1e-5F);
  if (Centred) y = x * by * gain.head(x.size()) + bias.head(x.size());
  if (!Centred) y = x * by * gain.head(x.size());
};

void rope(benchmark::State& state) {
  Data d{state};
  const ops::Rope op{d.device};
  d.compare(
      state, 3, [&] { op(d.a, d.b, d.y); },
      [&] {
        const auto half = [](Halves& all, int which) {
          return Eigen::Map<Eigen::ArrayX<Half>, 0, Eigen::InnerStride<2>>(all.data() + which, all.size() / 2);
        };
        const auto wide = [&](Halves& all, int which) { return half(all, which).cast<float>(); };
        half(d.y, 0) = (wide(d.a, 0) * wide(d.b, 0) - wide(d.a, 1) * wide(d.b, 1)).cast<Half>();
        half(d.y, 1) = (wide(d.a, 0) * wide(d.b, 1) + wide(d.a, 1) * wide(d.b, 0)).cast<Half>();
      });
}

void usual(benchmark::internal::Benchmark* run) {
  run->Args({512, 2048})->Iterations(100)->UseManualTime()->Unit(benchmark::kMillisecond);
}
/// Rows that have to be padded, and rows that come twice.
void also_ragged_and_long(benchmark::internal::Benchmark* run) { usual(run->Args({1365, 768})->Args({32, 32768})); }

}  // namespace

BENCHMARK(add)->Args({16384, 2048})->Apply(usual);  // 64 MiB a tensor, where memory is the limit
BENCHMARK(activation<ops::Relu, relu_of>)->Name("relu")->Apply(usual);
BENCHMARK(activation<ops::Exp, exp_of>)->Name("exp")->Apply(usual);
BENCHMARK(activation<ops::Tanh, tanh_of>)->Name("tanh")->Apply(usual);
BENCHMARK(activation<ops::Silu, silu_of>)->Name("silu")->Apply(usual);
BENCHMARK(activation<ops::Gelu, gelu_of>)->Name("gelu")->Apply(usual);
BENCHMARK(activation<ops::Softmax, softmax_of>)->Name("softmax")->Apply(also_ragged_and_long);
BENCHMARK(activation<Norm<false>, norm_of<false>>)->Name("rms_norm")->Apply(also_ragged_and_long);
BENCHMARK(activation<Norm<true>, norm_of<true>>)->Name("layer_norm")->Apply(usual);
BENCHMARK(rope)->Apply(usual);
BENCHMARK_MAIN();
