#include "expr/evaluate/operations.hpp"
#include "expr/evaluate/windows.hpp"

#include <algorithm>
#include <cmath>

namespace libsteel::api::expr::detail {
namespace {

template <class T>
Dense pooled(const Dense& pixels, const Window& window, T start, const auto& combine) {
  const Places places{window, pixels.rows};
  const Index channels = pixels.columns;
  Dense y{places.count(), channels};
  for (Index place = 0; place < y.rows; ++place) {
    T* const to = y.at<T>(place);
    std::fill_n(to, channels, start);
    places.for_each_tap(
        place, [&](Index, Index pixel) { std::transform(to, to + channels, pixels.at<T>(pixel), to, combine); });
  }
  return y;
}

}  // namespace

Dense max_pooled(const Dense& pixels, const Window& window, bool is_real) {
  if (!is_real) return pooled<int>(pixels, window, INT32_MIN, [](int a, int b) { return std::max(a, b); });
  return pooled<float>(pixels, window, -INFINITY, [](float a, float b) { return std::isnan(b) ? b : std::max(a, b); });
}

Dense average_pooled(const Dense& pixels, const Window& window) {
  Dense y = pooled<float>(pixels, window, 0, std::plus{});
  const auto taps = static_cast<float>(Index{window.filter_height} * window.filter_width);
  std::for_each_n(y.at<float>(), y.size(), [taps](float& sum) { sum /= taps; });
  return y;
}

}  // namespace libsteel::api::expr::detail
