// `evaluate`, beside the same work written by hand in Eigen.
#include "baselines.hpp"
#include "data.hpp"
#include "table.hpp"

#include <steel/expr/evaluate.hpp>
#include <steel/expr/layers.hpp>
#include <steel/expr/registry.hpp>

namespace libsteel::bench {
namespace {

using eigen::Floats, eigen::Halves;
using expr::Format, expr::RealMatrix, expr::Weights;

constexpr Goal half_of_eigen{.speed = 0.5};

constexpr auto softmax = [](auto x) {
  auto e = exp(x - row_max(x));
  return e / row_sum(e);
};
constexpr auto layer_norm = [](auto x, const auto& gain, const auto& bias) {
  auto centred = x - row_mean(x);
  return centred * rsqrt(row_mean(centred * centred) + 1e-5F) * gain + bias;
};

/// `ours(a, b)` takes the operands of an `eigen::Formula`.
void add_rows_of(const std::string& name, eigen::Formula* formula, const auto& ours) {
  for (const host::Shape& shape : {host::Shape{512, 2048}, host::Shape{65521, 13}}) {
    add("evaluate/" + name + "/" + name_of(shape), half_of_eigen, [=](Row& row) {
      const Halves a = random<bfloat16>(device(), shape), b = random<bfloat16>(device(), shape);
      Halves theirs = random<bfloat16>(device(), shape);
      decltype(ours(a, b)) y;
      row.time([&] { y = ours(a, b); }, "Eigen", [&] { formula(a, b, theirs); });
      row.check(close(y, theirs, rounded));
    });
  }
}

/// Random weights, and the same numbers in float for Eigen.
Weights random_weights(int rows, int columns, Floats& same, Format format = Format::bf16) {
  same = random<float>(device(), {rows, columns}, std::sqrt(3.0F / static_cast<float>(columns)));
  Weights weights{as_matrix(same), format};
  as_matrix(same) = weights.values();
  return weights;
}

void add_encoder_layer(int tokens) {
  constexpr int heads = 12, width = 768, hidden = 3072;
  add("evaluate/encoder_layer/" + name_of({tokens, width}), half_of_eigen, [=](Row& row) {
    const Floats x = random<float>(device(), {tokens, width});
    Floats theirs = random<float>(device(), x.shape());
    eigen::EncoderLayer same{heads, x, x, x, x, x, x, x, x, x};
    const Weights query = random_weights(width, width, same.query), key = random_weights(width, width, same.key),
                  value = random_weights(width, width, same.value), output = random_weights(width, width, same.output),
                  up = random_weights(hidden, width, same.up), down = random_weights(width, hidden, same.down),
                  gain = random_weights(1, width, same.gain), bias = random_weights(1, width, same.bias),
                  up_bias = random_weights(1, hidden, same.up_bias);
    const auto layer = [&](auto in) {
      const auto dense = [&](auto rows, const Weights& by) { return linear(rows, by) + bias; };
      const auto attended = attention(dense(in, query), dense(in, key), dense(in, value), {.heads = heads});
      const auto middle = layer_norm(in + dense(attended, output), gain, bias);
      return layer_norm(middle + dense(expr::gelu(linear(middle, up) + up_bias), down), gain, bias);
    };
    RealMatrix y;
    row.time([&] { y = evaluate(layer, as_matrix(x)); }, "Eigen", [&] { eigen::encode(same, x, theirs); });
    row.check(close(y, theirs, 0x1p-10F));
  });
}

void add_convolution() {
  add("evaluate/convolve/56x56x64_by_3x3x64", half_of_eigen, [](Row& row) {
    constexpr int side = 56, channels = 64;
    const Floats image = random<float>(device(), {side * side, channels});
    Floats theirs = random<float>(device(), image.shape()), same = image;
    Floats transposed = device().tensor<float>({9 * channels, channels});
    const Weights filters = random_weights(channels, 9 * channels, same);
    as_matrix(transposed) = as_matrix(same).transpose();
    const auto function = [&](auto x) {
      return convolve(x, filters, {.height = side, .width = side, .filter_height = 3, .padding = 1});
    };
    RealMatrix y;
    row.time([&] { y = evaluate(function, as_matrix(image)); }, "Eigen",
             [&] { eigen::convolve(side, 3, 1, image, transposed, theirs); });
    row.check(close(y, theirs, 0x1p-10F));
  });
}

void add_one_row(const std::string& name, Format format) {
  add("evaluate/linear/1x2048x8192/" + name, half_of_eigen, [=](Row& row) {
    const Floats x = random<float>(device(), {1, 2048});
    Floats theirs = random<float>(device(), 8192), same = x;
    const Weights weights = random_weights(8192, 2048, same, format);
    RealMatrix y;
    row.time([&] { y = evaluate([&](auto in) { return linear(in, weights); }, as_matrix(x)); }, "Eigen, on floats",
             [&] { eigen::matrix_vector(same, x, theirs); });
    row.check(close(y, theirs, 0x1p-10F));
  });
}

void add_rows() {
  add_rows_of("softmax", eigen::softmax,
              [](const Halves& a, const Halves&) { return evaluate(softmax, as_matrix(a)); });
  add_rows_of("layer_norm", eigen::layer_norm, [](const Halves& a, const Halves& b) {
    return evaluate(layer_norm, as_matrix(a), as_matrix(b).row(0), as_matrix(b).row(1));
  });
  add_encoder_layer(128);
  add_encoder_layer(1024);
  add_convolution();
  add_one_row("bf16", Format::bf16);
  add_one_row("q4_0", Format::q4_0);
  add_one_row("q6_k", Format::q6_k);
}

const Section section{7, add_rows};

}  // namespace
}  // namespace libsteel::bench
