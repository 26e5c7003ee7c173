#include "tools/views/svg.hpp"

#include <boost/locale/utf.hpp>

#include <algorithm>

namespace libsteel::views {

std::string escape(std::string_view text, std::size_t limit) {
  namespace utf = boost::locale::utf;
  std::string escaped;
  std::size_t count = 0;
  for (auto next = text.begin(); next != text.end();) {
    utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
    if (++count >= limit && next != text.end()) return escaped + "&#8230;";
    if (code < ' ' || code == 0xFFFE || code == 0xFFFF || !utf::is_valid_codepoint(code)) code = 0xFFFD;
    const bool plain =
        code <= '~' && std::string_view("<>&\"'").find(static_cast<char>(code)) == std::string_view::npos;
    escaped += plain ? std::string(1, static_cast<char>(code)) : fmt::format("&#{};", code);
  }
  return escaped;
}

Svg::Svg(int width, int height) {
  add(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="11" fill="#222">)",
      width, height);
  add(R"(<rect width="{}" height="{}" fill="#fff"/>)", width, height);
}

void Svg::text(int x, int y, std::string_view content, int room, std::string_view attributes) {
  const std::string whole = escape(content), shown = escape(content, std::max(room / letter, 1));
  add(R"(<text x="{}" y="{}"{}{}>{}{}</text>)", x, y, attributes.empty() ? "" : " ", attributes, shown,
      shown == whole ? "" : fmt::format("<title>{}</title>", whole));
}

}  // namespace libsteel::views
