// The matrix operators, against Eigen on the same numbers in float.
#include "baselines.hpp"
#include "data.hpp"
#include "lifetime.hpp"
#include "table.hpp"

#include <steel/eigen.hpp>
#include <steel/ops/attention.hpp>
#include <steel/ops/conv2d.hpp>
#include <steel/ops/gemm.hpp>
#include <steel/ops/gemv.hpp>
#include <steel/ops/transpose.hpp>

#include <vector>

namespace libsteel::bench {
namespace {

using host::Shape;
using kernels::SumOf;

/// Two float sums of the same terms, in other orders.
constexpr float summed = 0x1p-12F;

/// The factors of an M x K x N product, and the same for Eigen.
template <class T>
struct Product {
  Tensor<T> a, b;
  Tensor<SumOf<T>> c;
  Tensor<float> float_a, float_b, float_c;

  Product(const Device& on, const Shape& size)
      : a(random<T>(on, {size.extents[0], size.extents[1]})),
        b(random<T>(on, {size.extents[1], size.extents[2]})),
        c(random<SumOf<T>>(on, {size.extents[0], size.extents[2]})),
        float_a(converted<float>(on, a)),
        float_b(converted<float>(on, b)),
        float_c(converted<float>(on, c)) {}

  void time(Row& row, const Action& action, int threads = 1) {
    row.time(action, threads == 1 ? "Eigen float" : "Eigen, two threads",
             [&] { eigen::product(threads, float_a, float_b, float_c); });
  }
};

template <class T, ops::Precision P = ops::Precision::full>
void add_products(const std::string& name, std::initializer_list<Shape> sizes, const Goal& goal = {}, int threads = 1) {
  for (const Shape& size : sizes) {
    add("gemm/" + name + "/" + name_of(size), goal, [=](Row& row) {
      const ops::Gemm<T, SumOf<T>, P> gemm{device(threads)};
      Product<T> data{gemm.device(), size};
      data.time(row, [&] { gemm(data.a, data.b, data.c); }, threads);
      row.check(close(data.c, data.float_c, P == ops::Precision::full ? summed : 0.125F));
    });
  }
}

template <class T>
void add_gemm(const std::string& type, const Goal& goal) {
  using Gemm = ops::Gemm<T>;
  static constexpr Shape usual{1024, 1024, 1024};
  add_products<T>(type, {{512, 512, 512}, usual, {2048, 2048, 2048}, {4096, 4096, 4096}, {1009, 773, 907}}, goal);
  add_products<T>(type, {{64, 64, 64}, {256, 256, 256}, {7, 4096, 4096}, {8191, 1024, 11}, {61, 32749, 67}});
  add_products<T>(type + "/two_threads", {usual}, goal, 2);

  add("gemm/" + type + "/kept_weights/" + name_of(usual), goal, [](Row& row) {
    const Gemm gemm{device()};
    Product<T> data{gemm.device(), usual};
    data.time(row, [&, weights = gemm.keep(data.b)] { gemm(data.a, weights, data.c); });
    row.check(close(data.c, data.float_c, summed));
  });
  add("gemm/" + type + "/eigen_column_major/" + name_of(usual), goal, [](Row& row) {
    const Gemm gemm{device()};
    Product<T> data{gemm.device(), usual};
    const Eigen::MatrixX<host::EigenScalar<T>> a = as_matrix(data.a), b = as_matrix(data.b);
    Eigen::MatrixX<SumOf<T>> c = as_matrix(data.c);
    data.time(row, [&] { gemm(a, b, c); });
    as_matrix(data.c) = c;
    row.check(close(data.c, data.float_c, summed));
  });
  add("simulator/two_threads/gemm_" + type, {.speed = 1.8}, [](Row& row) {
    const Gemm two{device(2)}, one{device(1)};
    Product<T> data{two.device(), usual}, other{one.device(), usual};
    row.time([&] { two(data.a, data.b, data.c); }, "plain, one thread", [&] { one(other.a, other.b, other.c); });
    eigen::product(1, data.float_a, data.float_b, data.float_c);
    row.check(close(data.c, data.float_c, summed));
  });
}

/// Weights as `Gemv` takes them, which equal `values`.
template <class Weight>
std::vector<Weight> weights_of(const Tensor<std::int8_t>& values) {
  std::vector<Weight> weights;
  if constexpr (kernels::Quantized<Weight>) {
    weights.resize(values.size() / 32, {.scale = 0x3C00, .quants = {}});  // 1.0
    for (std::size_t i = 0; i < values.size(); ++i) {
      if constexpr (Weight::bits == 8) weights[i / 32].quants[i % 32] = values[i];
      if constexpr (Weight::bits == 4) weights[i / 32].quants[i % 16] |= (values[i] + 8) << (i % 32 / 16 * 4);
    }
  } else {
    for (const std::int8_t value : values) weights.push_back(static_cast<Weight>(static_cast<float>(value)));
  }
  return weights;
}

template <class Weight, class Input = bfloat16>
void add_gemv(const std::string& type, std::initializer_list<Shape> shapes) {
  for (const Shape& shape : shapes) {
    add("gemv/" + type + "/" + name_of(shape), {}, [=](Row& row) {
      const Device on = device();
      const ops::Gemv<Weight> gemv{on};
      const auto values = random<std::int8_t>(on, shape, 7.9F);
      const auto w = gemv.keep(weights_of<Weight>(values), shape.extents[1]);
      const auto x = random<Input>(on, shape.extents[1]);
      const auto float_w = converted<float>(on, values), float_x = converted<float>(on, x);
      auto y = random<SumOf<Weight>>(on, shape.extents[0]);
      auto float_y = converted<float>(on, y);
      row.time([&] { gemv(w, x, y); }, "Eigen float", [&] { eigen::matrix_vector(float_w, float_x, float_y); });
      row.check(close(y, float_y, 0x1p-9F));
    });
  }
}

void add_transpose(const Shape& shape) {
  add("transpose/bfloat16/" + name_of(shape), {}, [=](Row& row) {
    const Device on = device();
    const ops::Transpose<bfloat16> transpose{on};
    const auto from = random<bfloat16>(on, shape);
    auto ours = random<bfloat16>(on, {shape.extents[1], shape.extents[0]}), theirs = random<bfloat16>(on, ours.shape());
    row.moves(4 * from.size());
    row.time([&] { transpose(from, ours); }, "Eigen", [&] { eigen::transpose(from, theirs); });
    row.check(close(ours, theirs, 0));
  });
}

template <class T>
void add_conv2d(const std::string& type, int side, int inputs, int outputs, int taps, int stride) {
  add("conv2d/" + type + "/" + name_of({side, side, inputs}) + "_by_" + name_of({taps, taps, outputs}), {},
      [=](Row& row) {
        const Device on = device();
        const ops::Conv2d<T> conv{on};
        const ops::ConvShape shape{side, side, taps, taps, stride, taps / 2};
        const auto image = random<T>(on, {side * side, inputs}),
                   filters = random<T>(on, {taps * taps * inputs, outputs});
        const auto float_image = converted<float>(on, image), float_filters = converted<float>(on, filters);
        auto ours = random<SumOf<T>>(on, {shape.output_height() * shape.output_width(), outputs});
        auto theirs = converted<float>(on, ours);
        row.time([&, kept = conv.keep(filters)] { conv(image, kept, ours, shape); }, "Eigen float",
                 [&] { eigen::convolve(side, taps, stride, float_image, float_filters, theirs); });
        row.check(close(ours, theirs, summed));
      });
}

/// Causal, on a cache that holds the keys.
template <int HeadSize>
void add_attention(int queries, int keys, int heads, int kv_heads, int size = HeadSize) {
  add("attention/" + name_of({queries, keys}) + "/heads_" + name_of({heads, size}), {}, [=](Row& row) {
    const Device on = device();
    const ops::Attention<HeadSize> attention{on};
    const auto q = random<bfloat16>(on, {queries, heads * size}, 2);
    const auto k = random<bfloat16>(on, {keys, kv_heads * size}, 2), v = random<bfloat16>(on, k.shape());
    const auto float_q = converted<float>(on, q), float_k = converted<float>(on, k), float_v = converted<float>(on, v);
    auto ours = random<bfloat16>(on, q.shape());
    auto theirs = converted<float>(on, ours);
    typename ops::Attention<HeadSize>::Cache cache{on, kv_heads, size, keys};
    cache.append(k, v);
    row.time([&] { attention(q, cache, ours, {.heads = heads, .causal = true}); }, "Eigen float",
             [&] { eigen::attend(heads, kv_heads, float_q, float_k, float_v, theirs); });
    row.check(close(ours, theirs, 0x1p-4F));
  });
}

/// The arguments that `Gemm` gives its design, for a few more than `Side` rows.
template <int Side>
bool takes_product(const ops::Gemm<bfloat16>& gemm, int turn) {
  const auto round_up = [](int size, int unit) { return (size + unit - 1) / unit * unit; };
  const ops::GemmTiling tiling = gemm.tiling();
  const int rows = round_up(Side + turn, Target::core_rows * tiling.m), depth = round_up(Side, tiling.run);
  const int columns = round_up(Side, gemm.loaded().target().columns * tiling.n);
  return gemm.loaded().accepts(
      {{rows, depth}, {columns / tiling.n, depth, tiling.n}, {rows, columns}, Side + turn, Side, Side});
}

void add_rows() {
  add_loads<ops::Gemm<bfloat16>>();
  add_loads<ops::Attention<64>>();
  add_new_shapes<ops::Gemm<bfloat16>>("gemm/512", {.seconds = 1e-3}, takes_product<512>);
  add_new_shapes<ops::Gemm<bfloat16>>("gemm/4096", {.seconds = 1e-3}, takes_product<4096>);

  add_gemm<bfloat16>("bfloat16", {.speed = 2});
  add_gemm<std::int8_t>("int8", {.speed = 3});
  add_products<std::int16_t>("int16", {{1024, 1024, 1024}});
  if (device().target().generation == Generation::npu2)
    add_products<bfloat16, ops::Precision::bfp16>("bfp16", {{1024, 1024, 1024}});

  add_gemv<bfloat16>("bfloat16", {{64, 512}, {8192, 2048}, {4099, 2053}, {3, 262139}});
  add_gemv<std::int8_t, std::int8_t>("int8", {{8192, 2048}});
  add_gemv<ops::Q8Block>("q8", {{8192, 2048}});
  add_gemv<ops::Q4Block>("q4", {{8192, 2048}});

  for (const Shape& shape : {Shape{64, 64}, {1024, 1024}, {4096, 4096}, {1021, 1031}, {65521, 13}})
    add_transpose(shape);

  add_conv2d<bfloat16>("bfloat16", 56, 64, 64, 3, 1);
  add_conv2d<bfloat16>("bfloat16", 14, 256, 1024, 1, 1);
  add_conv2d<bfloat16>("bfloat16", 223, 3, 61, 7, 2);
  add_conv2d<std::int8_t>("int8", 56, 64, 64, 3, 1);

  add_attention<64>(16, 16, 4, 4);
  add_attention<64>(512, 512, 8, 8);
  add_attention<64>(4096, 4096, 2, 2);
  add_attention<64>(251, 1021, 7, 7, 40);
  add_attention<128>(1, 4096, 32, 8);
}

const Section section{4, add_rows};

}  // namespace
}  // namespace libsteel::bench
