
#include "base/disk.hpp"
#include "formats/read_image.hpp"

#include <steel/image/writer.hpp>

#include <algorithm>

#pragma GCC diagnostic ignored "-Woverlength-strings"

namespace libsteel {
namespace {

struct StockHeader {
  std::string_view name, text;
};
constexpr StockHeader today[] = {
#include "kernels.inc"
};
constexpr StockHeader version_1[] = {
#include "image-1.inc"
};

/// Adds the headers that `text` names, and those that they name in turn.
void add_included(std::string_view text, std::span<const StockHeader> stock, base::Vec<ir::Header>& headers) {
  for (const auto& [name, content] : stock) {
    const base::Text path = base::text(ir::Header::folder, name);
    if (text.find(path.view()) == std::string_view::npos || std::ranges::count(headers, path, &ir::Header::path) > 0)
      continue;
    headers.push({path, base::text(content)});
    add_included(content, stock, headers);
  }
}

void add_headers(ir::Design& design, std::span<const StockHeader> stock) {
  for (const ir::Source& source : design.sources) add_included(source.content.view(), stock, design.headers);
}

}  // namespace

void formats::migrate_from_version_1(ir::Design& design) {
  add_headers(design, version_1);
  for (ir::Sequence& sequence : design.sequences) sequence.metadata.push({base::text(ir::Metadata::old_format), 1});
}

Image detail::with_stock_headers(Bytes image) {
  // An image holds its sources as they are, so one that names no stock header need not be decoded.
  if (as_text(image).find(ir::Header::folder) == std::string_view::npos) {
    base::Vec<std::uint8_t> copy;
    copy.append(image.data(), static_cast<int>(image.size()));
    return Image{std::move(copy)};
  }

  codec::Writer writer;
  for (ir::Design& design : formats::read_image(image)) {
    add_headers(design, today);
    writer.add(design);
  }
  return Image{writer.finish()};
}

}  // namespace libsteel
