#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace libsteel::views {

/// Any bytes as XML text, cut to `limit` characters with an ellipsis. What XML cannot hold becomes U+FFFD.
std::string escape(std::string_view text, std::size_t limit = std::string_view::npos);

/// A drawing on white, in a font of fixed width.
class Svg {
 public:
  static constexpr int letter = 7;  ///< no character of ordinary text is wider, but for East Asian ones

  Svg(int width, int height);

  /// The arguments must be markup already.
  template <class... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    markup_.append(fmt::vformat(format, fmt::make_format_args(args...))) += '\n';
  }
  /// Escapes `content`, and cuts it to `room` pixels.
  void text(int x, int y, std::string_view content, int room, std::string_view attributes = "");

  std::string finish() && { return std::move(markup_) + "</svg>\n"; }

 private:
  std::string markup_;
};

}  // namespace libsteel::views
