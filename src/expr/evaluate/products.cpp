// Matrix products and convolutions. Those of `int8` run on floats too, in parts that are short enough to be exact.
#include "expr/evaluate/operations.hpp"
#include "expr/evaluate/windows.hpp"
#include "expr/state.hpp"
#include "expr/weights/decode.hpp"

#include <algorithm>

namespace libsteel::api::expr::detail {
namespace {

/// So many products of `int8` sum to at most 2^24.
constexpr Index exact_terms = 1024;

Dense cast(const Dense& x, ir::Scalar to) {
  Dense y{x.rows, x.columns};
  routines()->perform({{ir::Opcode::cast, to}, to != ir::Scalar::f32, {x.all<const void>()}, y.all<void>()});
  return y;
}

void multiply_exactly(const Rows<const float>& a, const Rows<const float>& b, const Rows<unsigned>& to) {
  const Dense part{to.rows, to.columns};
  for (Index first = 0; first < b.rows; first += exact_terms) {
    const Index terms = std::min(exact_terms, b.rows - first);
    routines()->multiply({a.data + first, a.rows, terms, a.stride},
                         {b.data + first * b.stride, terms, b.columns, b.stride}, part.all<float>());
    for (Index row = 0; row < to.rows; ++row) {
      unsigned* const sums = to.data + row * to.stride;
      const float* const more = part.at<float>(row);
      for (Index i = 0; i < to.columns; ++i) sums[i] = (first > 0 ? sums[i] : 0) + static_cast<int>(more[i]);
    }
  }
}

/// Multiplies `x` by `count` rows of the weights from row `first` on, into those columns of `y` from `row` on.
void weigh(const Rows<const float>& x, const WeightsState& weights, Index first, Index count, bool is_real,
           const Dense& y, Index row) {
  if (x.rows <= (is_real ? 2 : 0)) {
    for (Index i = 0; i < x.rows; ++i)
      multiply_row(weights, first, count, x.data + i * x.stride, y.at<float>(row + i, first));
    return;
  }
  // A block is decoded into the cache. Eigen packs `x` again for each, so more rows want larger ones.
  const Index block = std::min(count, x.rows <= 8 ? Index{32} : Index{192});
  const Dense decoded{x.columns, block < 64 ? block : block + 16};  // a stride of few cache sets would thrash
  for (Index at = first; at < first + count; at += block) {
    const Index width = std::min(block, first + count - at);
    decode_columns(weights, at, width, decoded.at<float>(), decoded.columns);
    const auto factors = decoded.block<const float>(0, 0, x.columns, width);
    if (is_real)
      routines()->multiply(x, factors, y.block<float>(row, at, x.rows, width));
    else
      multiply_exactly(x, factors, y.block<unsigned>(row, at, x.rows, width));
  }
}

/// Each channel has one filter of its own.
Dense convolved_depthwise(const Dense& pixels, const WeightsState& filters, const Places& places) {
  const Index channels = pixels.columns;
  const Dense taps{filters.outline.columns, channels};
  decode_columns(filters, 0, channels, taps.at<float>(), channels);
  Dense y{places.count(), channels};
  const auto add_products = routines()->add_products;
  for (Index place = 0; place < y.rows; ++place) {
    std::fill_n(y.at<float>(place), channels, 0.0F);
    places.for_each_tap(place, [&](Index tap, Index pixel) {
      add_products(pixels.at<float>(pixel), taps.at<float>(tap), y.at<float>(place), channels);
    });
  }
  return y;
}

}  // namespace

Dense product(const Dense& a, const Dense& b, bool is_real) {
  Dense y{a.rows, b.columns};
  if (y.size() == 0) return y;
  if (is_real)
    routines()->multiply(a.all<const float>(), b.all<const float>(), y.all<float>());
  else
    routines()->multiply_integers(a.all<const int>(), b.all<const int>(), y.all<int>());
  return y;
}

Dense linear(const Dense& x, const WeightsState& weights, bool is_real) {
  Dense y{x.rows, weights.outline.rows};
  const Dense reals = is_real ? x : cast(x, ir::Scalar::f32);
  weigh(reals.all<const float>(), weights, 0, y.columns, is_real, y, 0);
  return y;
}

Dense convolved(const Dense& pixels, const WeightsState& filters, const Window& window, bool is_real) {
  if (window.taps() == 1 && window.stride == 1 && window.padding == 0 && window.groups == 1)
    return linear(pixels, filters, is_real);
  const Places places{window, pixels.rows};
  const Dense reals = is_real ? pixels : cast(pixels, ir::Scalar::f32);
  const Index channels = pixels.columns / window.groups, outputs = filters.outline.rows / window.groups;
  if (channels == 1 && outputs == 1 && (is_real || window.taps() <= exact_terms)) {
    const Dense y = convolved_depthwise(reals, filters, places);
    return is_real ? y : cast(y, ir::Scalar::i32);
  }

  Dense y{places.count(), filters.outline.rows};
  const Index terms = filters.outline.columns;
  const Dense patches{std::min(y.rows, std::clamp<Index>((1 << 20) / terms, 16, 512)), terms};
  for (Index first = 0; first < y.rows; first += patches.rows) {
    const Index count = std::min(patches.rows, y.rows - first);
    for (Index group = 0; group < window.groups; ++group) {
      for (Index row = 0; row < count; ++row) {
        float* filled = patches.at<float>(row);
        places.for_each_tap(first + row, [&](Index tap, Index pixel) {
          float* const to = patches.at<float>(row, tap * channels);
          std::fill(filled, to, 0.0F);
          filled = std::copy_n(reals.at<float>(pixel, group * channels), channels, to);
        });
        std::fill(filled, patches.at<float>(row + 1), 0.0F);
      }
      weigh(patches.block<const float>(0, 0, count, terms), filters, group * outputs, outputs, is_real, y, first);
    }
  }
  return y;
}

}  // namespace libsteel::api::expr::detail
