#pragma once

#include "expr/routines/routines.hpp"

#include <steel/expr/module.hpp>

namespace libsteel::api::expr::detail {

/// The places of a window over a number of images. Each is one row of the result.
class Places {
 public:
  Places(const Window& window, Index pixels)
      : window_(window),
        across_(window.out_width()),
        in_image_(across_ * window.out_height()),
        count_(pixels / window.height / window.width * in_image_) {}

  [[nodiscard]] Index count() const { return count_; }

  /// Calls `visit(tap, pixel)` for each tap of the filter that is not on the padding, with the row that it reads.
  void for_each_tap(Index place, const auto& visit) const {
    const Window& w = window_;
    const Index image = place / in_image_ * w.height, within = place % in_image_;
    const Index top = within / across_ * w.stride - w.padding, left = within % across_ * w.stride - w.padding;
    for (Index i = 0; i < w.filter_height; ++i) {
      const Index y = top + i * w.dilation;
      for (Index j = 0; y >= 0 && y < w.height && j < w.filter_width; ++j)
        if (const Index x = left + j * w.dilation; x >= 0 && x < w.width)
          visit(i * w.filter_width + j, (image + y) * w.width + x);
    }
  }

 private:
  Window window_;
  Index across_, in_image_, count_;
};

}  // namespace libsteel::api::expr::detail
