#include "backend/cores/archive.hpp"

#include "base/disk.hpp"
#include "base/messages.hpp"

#include <fmt/core.h>
#include <boost/endian/conversion.hpp>

#include <charconv>
#include <cstdint>
#include <map>

namespace libsteel::backend {

std::string inflate_thin_archive(std::string_view thin, const std::filesystem::path& path) {
  constexpr std::size_t header_bytes = 60, size_at = 48;
  const auto require = [&](bool sound) {
    if (!sound) fail("the thin archive '{}' is damaged", path.string());
  };
  const auto number = [&](std::string_view text) {
    std::size_t value = 0;
    require(std::from_chars(text.begin(), text.end(), value).ec == std::errc{});
    return value;
  };

  std::string whole = "!<arch>\n";
  std::string_view names;
  std::map<std::size_t, std::size_t> moved;  // each member's header, from there to here
  std::size_t index_at = 0, index_bytes = 0;
  for (std::size_t at = whole.size(); at < thin.size();) {
    const std::string_view header = thin.substr(at, header_bytes);
    require(header.size() == header_bytes);
    moved[at] = whole.size();
    at += header_bytes;
    std::string content;
    if (header.starts_with("/ ") || header.starts_with("//")) {  // the index and the names are all that it holds itself
      const std::string_view held = thin.substr(at, number(header.substr(size_at)));
      if (header[1] == '/') names = held;
      if (header[1] == ' ') index_at = whole.size() + header_bytes, index_bytes = held.size();
      at += held.size() + held.size() % 2;
      content = held;
    } else {
      const std::size_t start = number(header.substr(1));
      require(start < names.size());
      content = read_file(path.parent_path() / names.substr(start, names.find("/\n", start) - start));
    }
    whole += fmt::format("{}{:<10}`\n{}{}", header.substr(0, size_at), content.size(), content,
                         content.size() % 2 == 0 ? "" : "\n");
  }

  // The index is a count, then the place of a member's header for each symbol.
  require(index_bytes >= 4);
  auto* const index = reinterpret_cast<unsigned char*>(&whole[index_at]);
  const std::size_t symbols = boost::endian::load_big_u32(index);
  require(symbols < index_bytes / 4);
  for (std::size_t i = 1; i <= symbols; ++i)
    boost::endian::store_big_u32(index + 4 * i,
                                 static_cast<std::uint32_t>(moved[boost::endian::load_big_u32(index + 4 * i)]));
  return whole;
}

}  // namespace libsteel::backend
