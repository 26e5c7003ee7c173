#pragma once

#include <steel/expr.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

/// Models with the shapes of well-known ones, and with weights of no meaning.
namespace models {

namespace expr = steel::expr;

/// Q4_0 blocks with a small scale, made without rounding a matrix.
inline expr::Weights quantized(int rows, int columns) {
  constexpr int block_bytes = 18;
  std::vector<std::byte> bytes(std::size_t{1} * rows * columns / 32 * block_bytes);
  std::uint32_t state = 1;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    state = state * 1664525 + 1013904223;
    bytes[at] = std::byte(at % block_bytes == 1 ? 0x18 : state >> 24);
  }
  return {expr::Format::q4_0, rows, columns, bytes};
}

inline expr::Weights reals(int rows, int columns) {
  return expr::Weights{expr::RealMatrix::Random(rows, columns) * std::sqrt(3.0F / static_cast<float>(columns))};
}
inline expr::Weights bytes(int rows, int columns) {
  return {expr::RealMatrix::Random(rows, columns) * 127, expr::Format::int8};
}

/// Llama-3.2-1B in Q4_0, if it has 16 layers.
struct Llama {
  static constexpr int heads = 32, kv_heads = 8, head = 64, width = 2048, hidden = 8192, vocabulary = 128256,
                       context = 2304;

  struct Layer {
    expr::Weights attention_gain = reals(1, width), feed_gain = reals(1, width);
    expr::Weights query = quantized(width, width), output = quantized(width, width);
    expr::Weights key = quantized(kv_heads * head, width), value = quantized(kv_heads * head, width);
    expr::Weights gate = quantized(hidden, width), up = quantized(hidden, width), down = quantized(width, hidden);
    expr::Cache keys{context, kv_heads* head}, values{context, kv_heads* head};
  };

  std::vector<Layer> layers;
  expr::Weights gain = reals(1, width), classifier = quantized(vocabulary, width);

  explicit Llama(int count) : layers(count) {}

  /// The logits of the last `tokens` tokens.
  [[nodiscard]] auto function(int tokens) const {
    return [this, tokens](auto x, auto position) {
      const auto normal = [](auto rows, const expr::Weights& by) {
        return rows * rsqrt(row_mean(rows * rows) + 1e-5F) * by;
      };
      const auto turned = [&](auto rows) { return expr::rope(rows, position, {.head = head, .base = 500000}); };
      for (const Layer& l : layers) {
        const auto h = normal(x, l.attention_gain);
        const auto keys = l.keys.write(turned(linear(h, l.key)), position),
                   values = l.values.write(linear(h, l.value), position);
        x = x + linear(expr::attention(turned(linear(h, l.query)), keys, values,
                                       {.heads = heads, .kv_heads = kv_heads, .causal = true}),
                       l.output);
        const auto f = normal(x, l.feed_gain);
        x = x + linear(expr::silu(linear(f, l.gate)) * linear(f, l.up), l.down);
      }
      return linear(normal(slice_rows(x, -tokens, tokens), gain), classifier);
    };
  }
};

/// BERT's encoder, 768 wide.
struct Encoder {
  static constexpr int heads = 12, width = 768, hidden = 3072;

  struct Dense {
    expr::Weights weights, bias;

    Dense(int outputs, int inputs) : weights(reals(outputs, inputs)), bias(reals(1, outputs)) {}
    auto operator()(auto x) const { return linear(x, weights) + bias; }
  };
  struct Norm {
    expr::Weights gain{expr::RealMatrix::Ones(1, width)}, bias = reals(1, width);

    auto operator()(auto x) const {
      const auto centred = x - row_mean(x);
      return centred * rsqrt(row_mean(centred * centred) + 1e-5F) * gain + bias;
    }
  };
  struct Layer {
    Dense query{width, width}, key{width, width}, value{width, width}, output{width, width}, up{hidden, width},
        down{width, hidden};
    Norm first, second;
  };

  std::vector<Layer> layers;

  explicit Encoder(int count) : layers(count) {}

  [[nodiscard]] auto function() const {
    return [this](auto x) {
      for (const Layer& l : layers) {
        x = l.first(x + l.output(expr::attention(l.query(x), l.key(x), l.value(x), {.heads = heads})));
        x = l.second(x + l.down(expr::gelu(l.up(x))));
      }
      return x;
    };
  }
};

/// An int8 convolution over 56 x 56 pixels, with a scale and a bias for each output.
struct Convolution {
  expr::Window window;
  expr::Weights filters, scale, bias;

  Convolution(int outputs, int inputs, int side, int groups = 1)
      : window{.height = 56, .width = 56, .filter_height = side, .padding = side / 2, .groups = groups},
        filters(bytes(outputs, side * side * inputs / groups)),
        scale(expr::RealMatrix::Constant(1, outputs, 1e-3F), expr::Format::f32),
        bias(expr::RealMatrix::Random(1, outputs), expr::Format::f32) {}

  auto operator()(auto x) const { return convolve(x, filters, window) * scale + bias; }
};

inline constexpr auto requantized = [](auto x) { return cast<std::int8_t>(round(x)); };

/// Of ResNet-50, 256 channels wide.
struct Bottleneck {
  static constexpr int channels = 256;
  Convolution narrow{64, channels, 1}, middle{64, 64, 3}, widen{channels, 64, 1};

  auto operator()(auto x) const {
    const auto next = [](auto y) { return requantized(expr::relu(y)); };
    return next(widen(next(middle(next(narrow(x))))) + x);
  }
};

/// Of MobileNetV2, 24 channels wide.
struct InvertedResidual {
  static constexpr int channels = 24;
  Convolution expand{144, channels, 1}, depthwise{144, 144, 3, 144}, project{channels, 144, 1};

  auto operator()(auto x) const {
    const auto next = [](auto y) { return requantized(expr::relu(y)); };  // int8's largest stands for ReLU6's 6
    return requantized(project(next(depthwise(next(expand(x))))) + x);
  }
};

}  // namespace models
