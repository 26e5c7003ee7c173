#pragma once

#include "expr/compiler/copy.hpp"

#include <cstdint>

namespace libsteel::arrays {

/// The engine that gives each place of a window over images a row, with all the pixels under it.
class PatchEngine {
 public:
  /// A pixel has `pixel` bytes, which are whole words.
  PatchEngine(Plan& plan, const api::expr::Window& window, Size images, std::int64_t pixel)
      : plan_(plan), copier_(plan), w_(window), images_(images), pixel_(pixel) {}

  View emit(View from, Wide padding) {
    if (w_.padding > 0) from = padded(from, padding);
    const std::int64_t bytes = w_.taps() * pixel_, row = width_ * from.pitch;
    const View to = plan_.scratch(from.type, pitch_for(bytes));
    const std::int64_t out_row = w_.out_width() * to.pitch;
    plan_.reach(to, images_ * (std::int64_t{w_.out_height()} * w_.out_width()), bytes);
    const Vec<Axis> window{{w_.out_width(), w_.stride * from.pitch},
                           {w_.filter_height, w_.dilation * row},
                           {w_.filter_width, w_.dilation * from.pitch}};
    copier_.copy(
        deal(from, 0, height_ * row, {w_.out_height(), w_.stride * row}, window, pixel_),
        deal(to, 0, w_.out_height() * out_row, {w_.out_height(), out_row}, {{w_.out_width(), to.pitch}}, bytes),
        items(w_.out_height()));
    return to;
  }

 private:
  /// One image is dealt to the cores by its rows, and several one by one.
  [[nodiscard]] Size items(std::int64_t rows) const { return images_ != 1 ? images_ : rows; }
  [[nodiscard]] CopyEngine::Side deal(const View& view, std::int64_t first, std::int64_t image, Axis rows,
                                      Vec<Axis> axes, std::int64_t bytes) const {
    if (images_ != 1) axes.insert(0, rows);
    return {{view.buffer, view.offset + first, axes, bytes}, images_ != 1 ? image : rows.stride};
  }

  View padded(const View& from, Wide word) {
    const View to = plan_.scratch(from.type, pixel_);
    const std::int64_t row = width_ * pixel_, image = height_ * row, edge = w_.padding * pixel_, top = w_.padding * row;
    const std::int64_t from_row = w_.width * from.pitch;
    plan_.reach(to, images_ * (height_ * width_), pixel_);
    copier_.fill({{to.buffer, 0, {{2, image - top}}, top}, image}, images_, word);
    copier_.fill(deal(to, top, image, {w_.height, row}, {{2, row - edge}}, edge), items(w_.height), word);
    copier_.copy(deal(from, 0, w_.height * from_row, {w_.height, from_row}, {{w_.width, from.pitch}}, pixel_),
                 deal(to, top + edge, image, {w_.height, row}, {}, w_.width * pixel_), items(w_.height));
    return to;
  }

  Plan& plan_;
  CopyEngine copier_;
  api::expr::Window w_;
  Size images_;
  std::int64_t pixel_;
  /// With the padding.
  std::int64_t width_ = w_.width + 2 * std::int64_t{w_.padding}, height_ = w_.height + 2 * std::int64_t{w_.padding};
};

}  // namespace libsteel::arrays
