#include "ggml/mask.hpp"

#include <algorithm>
#include <limits>
#include <vector>

namespace libsteel::ggml {

std::optional<Band> band_of(std::span<const float> mask, std::int64_t keys) {
  const auto is_hidden = [](float bias) { return bias == -std::numeric_limits<float>::infinity(); };
  std::vector<Band> rows;
  for (auto row = mask.begin(); row != mask.end(); row += keys) {
    const auto first = std::find_if_not(row, row + keys, is_hidden),
               end = std::find_if(first, row + keys, [](float bias) { return bias != 0; });
    if (first == end || !std::all_of(end, row + keys, is_hidden)) return {};
    rows.push_back({first - row, end - row});
  }
  const Band last = rows.back();
  const Band band{rows[0].first, last.end, last.end > rows[0].end,
                  last.first > rows[0].first ? static_cast<int>(last.end - last.first) : 0};
  for (std::int64_t later = std::ssize(rows); const Band& row : rows) {
    const std::int64_t end = band.causal ? band.end - --later : band.end;
    if (row.end != end || row.first != (band.window > 0 ? std::max(band.first, end - band.window) : band.first))
      return {};
  }
  return band;
}

}  // namespace libsteel::ggml
