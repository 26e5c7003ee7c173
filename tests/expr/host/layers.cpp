// `evaluate` on the layers of neural networks, against their definitions.
#include "expr/host/common.hpp"

#include <complex>
#include <numeric>
#include <optional>
#include <thread>

namespace libsteel::test {
namespace {

using expr::AttentionOptions, expr::Pairing, expr::RopeOptions, expr::Window;
using Exact = Rows<double>;
using Bytes = Rows<std::int8_t>;

Exact times_transposed(const Exact& a, const Exact& b) {
  return table<double>(a.rows(), b.rows(), [&](Index i, Index j) {
    return std::inner_product(&a(i, 0), &a(i, 0) + a.cols(), &b(j, 0), 0.0);
  });
}

TEST_CASE("linear works on the numbers that the weights stand for") {
  for (const Format format : all_formats) {
    const Weights weights{noise(203, 100, format == Format::int8 ? 9 : 1), format};
    for (const Index rows : {0, 1, 2, 5, 11}) {
      const Reals x = noise(rows, 100);
      const Exact want = times_transposed(x.cast<double>(), weights.values().cast<double>());
      on_each_level([&] { CHECK(agree(evaluate([&](auto a) { return linear(a, weights); }, x), want, 3e-5)); });
    }
  }
}

TEST_CASE("linear of int8 is exact, and wraps") {
  for (const Index terms : {7, 2500, 140'000}) {
    Bytes x = noise<std::int8_t>(3, terms, 128), w = noise<std::int8_t>(2, terms, 128);
    x.row(0).setConstant(-127);
    w.row(0).setConstant(-127);
    const Weights weights{w};
    const Integers want = times_transposed(x.cast<double>(), w.cast<double>()).cast<std::int64_t>().cast<int>();
    on_each_level([&] { CHECK(agree(evaluate([&](auto a) { return linear(a, weights); }, x), want)); });
  }
}

/// What one channel has under each tap at a place; nothing for the padding.
std::vector<std::optional<double>> under(const Exact& pixels, const Window& w, Index place, Index channel) {
  const Index image = place / (w.out_height() * w.out_width()), y = place / w.out_width() % w.out_height();
  std::vector<std::optional<double>> taps;
  for (Index tap = 0; tap < w.taps(); ++tap) {
    const Index i = y * w.stride + tap / w.filter_width * w.dilation - w.padding;
    const Index j = place % w.out_width() * w.stride + tap % w.filter_width * w.dilation - w.padding;
    taps.emplace_back();
    if (i >= 0 && i < w.height && j >= 0 && j < w.width)
      taps.back() = pixels((image * w.height + i) * w.width + j, channel);
  }
  return taps;
}

// Height, width, the filter's two, stride, padding, dilation.
constexpr Window windows[] = {{5, 6, 1, 1},       {5, 6, 3, 3, 1, 1},    {7, 9, 2, 3, 2}, {7, 6, 3, 2, 2, 2, 2},
                              {4, 3, 1, 1, 2, 2}, {1, 1, 2, 2, 1, 1, 2}, {4, 4, 4, 4},    {17, 16, 1, 2, 1, 1}};

TEST_CASE("convolve takes strides, padding, dilation, groups and several images") {
  for (Window w : windows) {
    for (const auto& [groups, inputs, outputs] : {std::tuple{1, 3, 2}, {2, 2, 5}, {5, 1, 1}, {2, 1, 2}}) {
      INFO(w.height, " x ", w.width, " in ", groups, " groups");
      w.groups = groups;
      const Bytes x = noise<std::int8_t>(2 * w.height * w.width, groups * inputs, 128);
      const Bytes filters = noise<std::int8_t>(groups * outputs, w.taps() * inputs, 128);
      const Exact pixels = x.cast<double>();
      Exact want = Exact::Zero(2 * w.out_height() * w.out_width(), filters.rows());
      for (Index place = 0; place < want.rows(); ++place)
        for (Index channel = 0; channel < x.cols(); ++channel)
          for (Index tap = 0; const auto& value : under(pixels, w, place, channel)) {
            for (Index out = channel / inputs * outputs; out < (channel / inputs + 1) * outputs; ++out)
              want(place, out) += value.value_or(0) * filters(out, tap * inputs + channel % inputs);
            ++tap;
          }
      const Weights whole{filters}, real{filters.cast<float>() / 2};
      const auto function = [&](auto a) { return std::pair{convolve(a, whole, w), convolve(a * 2.0F, real, w)}; };
      const auto [integers, reals] = evaluate(function, x);
      CHECK(agree(integers, want));
      CHECK(agree(reals, want));
    }
  }
}

TEST_CASE("max_pool ignores the padding, and average_pool counts it") {
  for (const Window& w : windows) {
    INFO(w.height, " x ", w.width);
    const Bytes x = noise<std::int8_t>(2 * w.height * w.width, 3, 128);
    const Exact pixels = x.cast<double>();
    const auto pooled = [&](double start, const auto& combine) {
      return table<double>(2 * w.out_height() * w.out_width(), 3, [&](Index place, Index channel) {
        double all = start;
        for (const auto& value : under(pixels, w, place, channel)) all = value ? combine(all, *value) : all;
        return all;
      });
    };
    const auto largest = [&](auto a) { return max_pool(a, w); };
    CHECK(agree(evaluate(largest, x), pooled(-128, std::ranges::max)));
    CHECK(agree(evaluate(largest, x.cast<int>()), pooled(INT32_MIN, std::ranges::max)));
    CHECK(agree(evaluate(largest, x.cast<float>()), pooled(-infinity, std::ranges::max)));
    CHECK(
        agree(evaluate([&](auto a) { return average_pool(a, w); }, x), Exact(pooled(0, std::plus{}) / w.taps()), 1e-6));
  }
  CHECK(agree(evaluate([](auto a) { return max_pool(a, {2, 2, 2}); }, Reals{{1}, {nan}, {3}, {2}}), Reals{{nan}}));
}

Exact attend(const Reals& q, const Reals& k, const Reals& v, const Reals& mask, const AttentionOptions& o) {
  const Index size = q.cols() / o.heads, queries = q.rows() / o.batches, keys = k.rows() / o.batches;
  const double scale = o.scale != 0 ? o.scale : 1 / std::sqrt(static_cast<double>(size));
  Exact y = Exact::Zero(q.rows(), q.cols());
  for (Index row = 0; row < q.rows(); ++row) {
    for (Index head = 0; head < o.heads; ++head) {
      const Index shared = head * (k.cols() / size) / o.heads * size, own = row % queries + keys - queries;
      double total = 0;
      double* const out = &y(row, head * size);
      for (Index key = 0; key < keys; ++key) {
        const double bias = mask.size() == 0 ? 0 : mask(row % mask.rows(), key);
        if (bias == -infinity || (o.causal && key > own) || (o.window > 0 && key <= own - o.window)) continue;
        const float *const query = &q(row, head * size), *const value = &v(row / queries * keys + key, shared);
        const double score =
            scale * std::inner_product(query, query + size, &k(row / queries * keys + key, shared), 0.0);
        const double share = std::exp((o.softcap > 0 ? o.softcap * std::tanh(score / o.softcap) : score) + bias);
        for (Index i = 0; i < size; ++i) out[i] += share * value[i];
        total += share;
      }
      for (Index i = 0; total > 0 && i < size; ++i) out[i] /= total;
    }
  }
  return y;
}

TEST_CASE("attention takes grouped heads, causality, windows, batches and masks") {
  const AttentionOptions options[] = {{},
                                      {.heads = 4, .kv_heads = 2, .causal = true},
                                      {.heads = 3, .kv_heads = 1, .scale = 0.7F, .batches = 2},
                                      {.heads = 2, .causal = true, .window = 1},
                                      {.heads = 2, .softcap = 1.5F},
                                      {.heads = 1, .causal = true, .window = 6, .batches = 3}};
  for (const AttentionOptions& o : options) {
    for (const auto& [queries, keys] : {std::pair{1, 70}, {9, 9}, {5, 12}, {133, 20}, {70, 75}, {2, 0}, {0, 2}}) {
      INFO(queries, " queries, ", keys, " keys, ", o.heads, " heads");
      const Index width = 5 * (o.kv_heads > 0 ? o.kv_heads : o.heads);
      const Reals q = noise(o.batches * queries, 5 * o.heads, 2), k = noise(o.batches * keys, width, 2, 1);
      const Reals v = noise(k.rows(), width, 2, 2);
      const Exact want = attend(q, k, v, {}, o);
      const auto plain = [&](auto a, auto b, auto c) { return attention(a, b, c, o); };
      on_each_level([&] { CHECK(agree(evaluate(plain, q, k, v), want, 1e-5)); });
      for (const Index rows : {Index{1}, q.rows()}) {
        Reals mask = noise(rows, keys + rows % 2, 2).unaryExpr([](float x) { return x < -1 ? -infinity : x; });
        if (rows > 1) mask.row(1).setConstant(-infinity);
        const auto masked = [&](auto a, auto b, auto c, auto d) { return attention(a, b, c, d, o); };
        CHECK(agree(evaluate(masked, q, k, v, mask), attend(q, k, v, mask, o), 1e-5));
      }
    }
  }
}

TEST_CASE("a hidden key counts for nothing, whatever it holds") {
  const Reals q = noise(4, 8), mask{{0, -infinity, 0, 0}};
  Reals k = noise(4, 8, 1, 1), v = noise(4, 8, 1, 2);
  k.row(1).setConstant(nan);
  v.row(1).setConstant(infinity);
  v(3, 2) = nan;
  const auto function = [](auto a, auto b, auto c, auto d) { return attention(a, b, c, d, {.causal = true}); };
  CHECK(agree(evaluate(function, q, k, v, mask), attend(q, k, v, mask, {.causal = true}), 1e-5));
}

TEST_CASE("rope turns either pairing, with scaled frequencies and at far positions") {
  const float factors[] = {1, 2.5F, 8};
  const RopeOptions options[] = {{.head = 8},
                                 {.head = 8, .base = 500000, .pairing = Pairing::halves},
                                 {.head = 12, .scale = 0.25, .factors = factors, .turned = 6},
                                 {.head = 3, .pairing = Pairing::halves, .turned = 2}};
  const Reals x = noise(4, 24);
  for (const RopeOptions& o : options) {
    const auto turned = [&](const Integers& positions) {
      const int pairs = (o.turned > 0 ? o.turned : o.head) / 2;
      Exact y = x.cast<double>();
      for (Index row = 0; row < x.rows(); ++row) {
        for (int i = 0; i < x.cols() / o.head * pairs; ++i) {
          const int pair = i % pairs, first = i / pairs * o.head + (o.pairing == Pairing::adjacent ? 2 * pair : pair);
          const double period = std::pow(o.base, 1.0 * pair / pairs) * (o.factors.empty() ? 1 : o.factors[pair]);
          double &a = y(row, first), &b = y(row, first + (o.pairing == Pairing::adjacent ? 1 : pairs));
          const std::complex z = std::complex{a, b} * std::polar(1.0, positions(row) * o.scale / period);
          a = z.real(), b = z.imag();
        }
      }
      return y;
    };
    const auto function = [&](auto a, auto position) { return rope(a, position, o); };
    const Integers each{{7}, {0}, {-3}, {1'000'000}};
    CHECK(agree(evaluate(function, x, each), turned(each), 1e-6));
    CHECK(agree(evaluate(function, x, 131'070), turned(Integers{{131'070}, {131'071}, {131'072}, {131'073}}), 1e-6));
    CHECK(agree(evaluate([&](auto a) { return rope(a, 0, o); }, x), turned(Integers{{0}, {1}, {2}, {3}}), 1e-6));
  }
}

TEST_CASE("a cache starts as zeros, rounds its rows, and lasts from call to call") {
  const Cache cache{10, 3}, other{10, 3};
  const auto write = [cache](auto x, auto position) { return cast<float>(cache.write(x, position)); };
  const auto contents = [&] { return evaluate([&](auto n) { return cast<float>(cache.read(n)); }, 10); };
  const Reals x = noise(2, 3), rounded = x.cast<Eigen::bfloat16>().cast<float>();
  Reals want = Reals::Zero(10, 3);
  for (const int position : {3, 0, 8, 4}) {
    want.middleRows(position, 2) = rounded;
    CHECK(agree(evaluate(write, x, position), want.topRows(position + 2)));
  }
  CHECK(agree(contents(), want));

  CHECK_ERROR(evaluate(write, x, 9), "a Cache of 10 rows is written past its end");
  CHECK_ERROR(evaluate(write, x, -1), "a Cache is written at a negative position");
  CHECK_ERROR(evaluate(write, noise(1, 4), 0), "a Cache of 3 columns cannot take rows of 4");
  CHECK_ERROR(evaluate([&](auto n) { return cache.read(n); }, 11), "a Cache of 10 rows is read past its end");
  CHECK_ERROR(evaluate([&](auto a) { return other.write(cache.write(a * 9, 0), 9); }, x), "past its end");
  CHECK(agree(contents(), want));

  // A value stays as it was read, and a write counts even if nothing uses its value.
  const auto shift = [&](auto n) {
    const auto before = cache.read(n);
    (void)cache.write(before, 1);
    return cast<float>(before);
  };
  CHECK(agree(evaluate(shift, 9), want.topRows(9)));
  want.bottomRows(9) = want.topRows(9).eval();
  CHECK(agree(contents(), want));
}

TEST_CASE("calls that share caches take turns") {
  const Cache first{1, 1}, second{1, 1};
  const auto count = [](const Cache& a, const Cache& b) {
    const auto step = [&](auto one) {
      (void)a.write(a.read(one) + 1, 0);
      return b.write(b.read(one) + 1, 0);
    };
    for (int i = 0; i < 100; ++i) evaluate(step, 1);
  };
  std::thread helper{count, first, second};
  count(second, first);
  helper.join();
  CHECK(agree(evaluate([&](auto one) { return first.read(one) + second.read(one); }, 1), Reals{{400}}));
}

TEST_CASE("layers that do not fit are refused") {
  const Weights w{noise(4, 6)};
  const Reals x = noise(12, 6);
  CHECK_ERROR(evaluate([&](auto a) { return linear(a, w); }, noise(2, 4)),
              "linear needs weights with a column for each of its 4 inputs, but they are 4 x 6");
  CHECK_ERROR(evaluate([&](auto a) { return linear(a, w); }, noise<std::int8_t>(2, 6)), "of int8 needs int8 weights");

  const auto slid = [&](const Window& window) { return evaluate([&](auto a) { return convolve(a, w, window); }, x); };
  CHECK_ERROR(slid({.height = 3, .width = 4, .stride = 0}), "needs positive sizes, stride, dilation and groups");
  CHECK_ERROR(slid({.height = 3, .width = 4, .filter_height = 4}), "larger than its padded image of 3 x 4");
  CHECK_ERROR(slid({.height = 5, .width = 2}), "a row for each pixel of whole images of 5 x 2, but has 12 x 6");
  CHECK_ERROR(slid({.height = 3, .width = 4, .groups = 3}), "cannot divide 6 channels and 4 filters among 3 groups");
  CHECK_ERROR(slid({.height = 3, .width = 4, .filter_height = 2}), "a column for each of its 24 inputs");
  CHECK_ERROR(slid({.height = 3, .width = 4, .padding = INT32_MAX}), "too large");
  CHECK_ERROR(slid({.height = 3, .width = 4, .filter_height = 1 << 16, .padding = 1 << 15}), "too large");

  const auto turned = [&](const RopeOptions& o) { return evaluate([&](auto a) { return rope(a, 0, o); }, x); };
  const float factors[] = {1, 0};
  CHECK_ERROR(turned({}), "rope needs the columns of one head");
  CHECK_ERROR(turned({.head = 3}), "cannot turn 3 of a head of 3");
  CHECK_ERROR(turned({.head = 2, .turned = 4}), "cannot turn 4 of a head of 2");
  CHECK_ERROR(turned({.head = 4}), "cannot cut rows of 6 into heads of 4");
  CHECK_ERROR(turned({.head = 6, .factors = factors}), "a factor for each of its 3 pairs, but has 2");
  CHECK_ERROR(turned({.head = 6, .factors = factors, .turned = 4}), "positive factors");
  CHECK_ERROR(turned({.head = 6, .base = -1}), "a positive base");
  CHECK_ERROR(evaluate([](auto a, auto at) { return rope(a, at, {.head = 2}); }, x, noise<int>(5, 1)),
              "one position, or a column with one for each row of 12 x 6, but has 5 x 1");

  const auto attended = [](const Reals& q, const Reals& k, const AttentionOptions& o) {
    return evaluate([&](auto a, auto b) { return attention(a, b, b, o); }, q, k);
  };
  CHECK_ERROR(attended(x, x, {.heads = 3, .kv_heads = 2}), "cannot share 2 heads of keys among 3 of queries");
  CHECK_ERROR(attended(x, x, {.window = 2}), "has a window only if it is causal");
  CHECK_ERROR(attended(x, x, {.softcap = -1}), "needs a softcap that is positive");
  CHECK_ERROR(attended(x, x, {.batches = 0}), "at least one batch");
  CHECK_ERROR(attended(x, x, {.batches = 5}), "cannot cut 12 queries and 12 keys into 5 batches");
  CHECK_ERROR(attended(x, x, {.heads = 2, .kv_heads = 1}), "cannot take queries of 12 x 6, keys of 12 x 6");
  CHECK_ERROR(attended(noise(1, 257), noise(1, 257), {}), "heads of 1 to 256, not 257");
  for (const Reals& mask : {noise(2, 12), noise(12, 11)})
    CHECK_ERROR(evaluate([](auto a, auto m) { return attention(a, a, a, m); }, x, mask), "cannot take a mask of");
}

}  // namespace
}  // namespace libsteel::test
