// Products, attention and convolution on the simulator.
#include "expr/agree.hpp"

namespace libsteel::test {
namespace {

using Half = Eigen::bfloat16;
using Byte = std::int8_t;
using expr::Format;

constexpr double rounded = 5e-3;  // operands are rounded to bfloat16

struct Sizes {
  int rows, depth, columns;
};

TEST_CASE("linear takes every format, for one row and for many") {
  for (const Format format : {Format::bf16, Format::int8, Format::f16, Format::f32, Format::q4_0, Format::q4_1,
                              Format::q8_0, Format::q4_k, Format::q5_k, Format::q6_k}) {
    INFO("format ", static_cast<int>(format));
    const expr::Weights matrix = weights(200, 576, format);
    const auto layer = [&](auto x) { return expr::linear(x, matrix); };
    check_function(layer, rounded, noise(1, 576));
    check_function(layer, rounded, noise(150, 576));
  }
}

TEST_CASE("a product of any shape has its bias, activation and residual") {
  for (const auto [rows, depth, columns] : {Sizes{1, 1, 1},
                                            {1, 172, 64},
                                            {3, 64, 2100},
                                            {7, 100, 333},
                                            {16, 256, 512},
                                            {40, 65, 31},
                                            {300, 128, 1100},
                                            {1030, 64, 64}}) {
    INFO(rows, " x ", depth, " x ", columns);
    const expr::Weights matrix = weights(columns, depth), bias{noise(1, columns)};
    const auto layer = [&](auto x, auto residual) { return expr::gelu(expr::linear(x, matrix) + bias) + residual; };
    check_function(layer, 2 * rounded, noise(rows, depth), noise(rows, columns));
  }
}

TEST_CASE("int8 products are exact, and are requantised") {
  for (const auto [rows, depth, columns] : {Sizes{1, 70, 40}, {20, 256, 130}, {600, 64, 256}}) {
    INFO(rows, " x ", depth, " x ", columns);
    const expr::Weights matrix = weights(columns, depth, Format::int8);
    check_function([&](auto x) { return expr::linear(x, matrix); }, 0, noise<Byte>(rows, depth));
    check_function([&](auto x) { return cast<Byte>(round(expr::relu(expr::linear(x, matrix) * 0x1p-9F))); }, 1e-3,
                   noise<Byte>(rows, depth));
  }
}

TEST_CASE("matmul of two arrays keeps their precision") {
  const auto times = [](auto a, auto b) { return matmul(a, b); };
  for (const auto [rows, depth, columns] : {Sizes{2, 3, 5}, {130, 200, 70}, {512, 128, 128}}) {
    INFO(rows, " x ", depth, " x ", columns);
    check_function(times, 3e-5, noise(rows, depth), noise(depth, columns));
    check_function(times, 3e-5, noise(rows, depth), noise<Half>(depth, columns));
    check_function(times, 0, noise<Byte>(rows, depth), noise<Byte>(depth, columns));
    check_function(times, 0, noise<int>(rows, depth, 1e6F), noise<int>(depth, columns, 1e6F));
  }
}

TEST_CASE("attention takes any heads, groups, windows and batches") {
  struct Case {
    int queries, keys, head;
    expr::AttentionOptions options;
  };
  for (const Case& c : {Case{1, 1, 8, {8, 4, true}},
                        {1, 700, 64, {9, 3, true}},
                        {4, 300, 128, {4, 2, true}},
                        {2, 90, 256, {2, 1}},
                        {77, 77, 64, {6}},
                        {300, 350, 32, {4, 1, true}},
                        {50, 50, 80, {2, 2, true, -0.2F}},
                        {20, 33, 256, {1}},
                        {9, 5, 7, {3, 1, true}},
                        {1, 600, 64, {12, 12, true, 0, 100}},
                        {600, 600, 64, {4, 1, true, 0, 70}},
                        {2, 130, 32, {16, 16, true}},
                        {1, 200, 48, {40, 20, true, 0, 90}},
                        {40, 70, 64, {2, 1, true, 0, 0, 1, 2}},
                        {30, 45, 16, {2, 2, true, 0, 0, 3}}}) {
    INFO(c.queries, " queries to ", c.keys, " keys, in heads of ", c.head);
    const int shared = (c.options.kv_heads > 0 ? c.options.kv_heads : c.options.heads) * c.head;
    check_function([&](auto q, auto k, auto v) { return expr::attention(q, k, v, c.options); }, rounded,
                   noise<Half>(c.queries, c.options.heads * c.head, 3), noise<Half>(c.keys, shared, 3),
                   noise<Half>(c.keys, shared));
  }
}

TEST_CASE("a mask is added to the scores") {
  const auto attend = [](auto q, auto k, auto v, auto mask) {
    return expr::attention(q, k, v, mask, {.heads = 4, .kv_heads = 2, .causal = true, .batches = 2});
  };
  for (const int rows : {1, 40}) {
    Rows<> mask = noise(rows, 30, 2);
    mask.col(3).setConstant(-std::numeric_limits<float>::infinity());
    check_function(attend, rounded, noise<Half>(40, 64, 2), noise<Half>(60, 32, 2), noise<Half>(60, 32), mask);
  }
}

TEST_CASE("a mask may be wider than keys whose number varies") {
  const auto attend = [](auto q, auto k, auto mask, auto count) {
    const auto keys = expr::slice_rows(k, 0, count);
    return expr::attention(q, keys, keys, mask, {.heads = 4, .kv_heads = 2});
  };
  for (const int queries : {1, 70}) {
    Rows<> mask =
        noise(queries, 400, 2).unaryExpr([](float x) { return x < 0 ? -std::numeric_limits<float>::infinity() : x; });
    if (queries > 1) mask.row(5).setConstant(-std::numeric_limits<float>::infinity());
    const Device device = Device::simulator(queries == 1 ? npu2 : npu1);
    const expr::Function run{device, attend};
    for (const int count : {7, 256, 390})
      check_call(device, run, attend, rounded, noise<Half>(queries, 256, 2), noise<Half>(400, 128), mask, count);
    CHECK(device.loads() == 1);
  }
}

TEST_CASE("convolution and pooling take any window") {
  struct Case {
    int images, channels, filters;
    expr::Window window;
  };
  for (const Case& c : {Case{1, 64, 32, {14, 14, 3, 3, 1, 1}},
                        {2, 3, 8, {17, 12, 5, 3, 2, 2}},
                        {1, 16, 24, {9, 9, 3, 3, 1, 2, 2, 4}},
                        {1, 40, 40, {20, 20, 3, 3, 2, 1, 1, 40}},
                        {3, 10, 7, {5, 6, 1, 1}},
                        {1, 1, 1, {30, 31, 3, 3, 1, 1}}}) {
    INFO(c.channels, " channels of ", c.window.height, " x ", c.window.width);
    const int pixels = c.images * c.window.height * c.window.width,
              depth = c.window.taps() * c.channels / c.window.groups;
    const auto slide = [&](const expr::Weights& filters) {
      return [&](auto x) {
        return std::tuple{expr::convolve(x, filters, c.window), expr::max_pool(x, c.window),
                          expr::average_pool(x, c.window)};
      };
    };
    check_function(slide(weights(c.filters, depth)), rounded, noise<Half>(pixels, c.channels));
    check_function(slide(weights(c.filters, depth, Format::int8)), 1e-4, noise<Byte>(pixels, c.channels));
  }
}

TEST_CASE("bfp16 is opt-in, and stays near") {
  const expr::Weights up = weights(256, 128, Format::q4_k), down = weights(128, 256);
  const auto layer = [&](auto x) {
    const auto y = expr::linear(expr::silu(expr::linear(x, up)), down);
    return expr::attention(y, x, x, {.heads = 2, .causal = true}) + y;
  };
  const Device device = Device::simulator(npu2);
  const expr::Function run{device, layer, {.precision = Precision::bfp16}};
  check_call(device, run, layer, 0.03, noise(200, 128));
  check_call(device, run, layer, 2 * rounded, noise(1, 128));
}

}  // namespace
}  // namespace libsteel::test
