// Each tile is a box with one line for each stream and buffer. Its switch is the gutter to its left, with the crossing
// below that; every wire between two switches has a lane of its own.
#include "tools/views/array_map.hpp"
#include "tools/views/svg.hpp"

#include <algorithm>

namespace libsteel::views {
namespace {

constexpr int margin = 12, banner = 52, lane = 4, line = 14, head = 22, foot = 20, box_width = 164, inset = 6;
constexpr int northward = 6, southward = 4, sideways = 4, turning = 4;  ///< lanes; turning ones lead to a crossing
constexpr int gutter = (northward + southward + turning) * lane + 14, crossing = 2 * sideways * lane + 12;
constexpr std::size_t max_lines = 24;

/// Neighbours in this list stay apart for the colour-blind too.
constexpr const char* palette[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#5d3a9b",
                                   "#56b4e9", "#8c510a", "#7a9a01", "#d41159", "#006d6d"};

struct Point {
  int x, y;
};

std::string size_text(int bytes) {
  return bytes < 1024 ? fmt::format("{}B", bytes) : fmt::format("{:.3g}K", bytes / 1024.0);
}

/// "2x8K" for equal blocks, else their sum.
std::string memory_text(const ArrayMap::Tile& tile, int topic) {
  std::vector<int> sizes;
  int sum = 0;
  for (const ArrayMap::Block& block : tile.blocks)
    if (block.topic == topic) sizes.push_back(block.bytes), sum += block.bytes;
  if (sizes.empty()) return {};
  const bool ring = sizes.size() > 1 && std::ranges::count(sizes, sizes[0]) == std::ssize(sizes);
  return ring ? fmt::format("{}\u00D7{}", sizes.size(), size_text(sizes[0])) : size_text(sum);
}

struct Entry {
  int topic;
  std::string label, detail;
};

/// A tile's lines: its ends first, in their order, then the rest of its memory, then what it uses of its neighbours'.
std::vector<Entry> entries_of(const ArrayMap& map, Coord at) {
  const ArrayMap::Tile& tile = map.at(at);
  std::vector<Entry> entries;
  const auto listed = [&](int topic) { return std::ranges::count(entries, topic, &Entry::topic) != 0; };
  for (const ArrayMap::End& end : tile.ends)
    entries.push_back({end.topic, end.label, listed(end.topic) ? "" : memory_text(tile, end.topic)});
  for (const ArrayMap::Block& block : tile.blocks)
    if (!listed(block.topic) && entries.size() < max_lines)
      entries.push_back({block.topic, map.topics[block.topic].name, memory_text(tile, block.topic)});
  for (const ArrayMap::Share& share : map.shares)
    if (share.user == at && !listed(share.topic) && entries.size() < max_lines)
      entries.push_back(
          {share.topic, map.topics[share.topic].name, fmt::format("in ({},{})", share.owner.col, share.owner.row)});
  return entries;
}

class Painter {
 public:
  explicit Painter(const ArrayMap& map) : map_(map) {
    // Columns beyond the last one in use are left out, as are rows above the last.
    const auto use = [&](Coord tile) {
      columns_ = std::max(columns_, tile.col + 1), rows_ = std::max(rows_, tile.row + 1);
    };
    for (const Route& route : map.routes)
      for (const ir::Connection& hop : route.hops) use(hop.tile);
    for (int col = 0; col < map.columns; ++col)
      for (int row = 0; row < Target::rows; ++row) {
        const int lines = static_cast<int>(entries_of(map, {col, row}).size());
        heights_[row] = std::max(heights_[row], head + lines * line + (row == 0 ? inset : foot));
        if (lines > 0 || map.at({col, row}).runs) use({col, row});
      }
  }

  std::string paint() && {
    const int width = std::max(corner({columns_, 0}).x - gutter + margin, 480);
    Svg svg(width, corner({0, 0}).y + heights_[0] + crossing + margin);
    svg.text(margin, 20, map_.title, width, R"(font-size="14" font-weight="bold")");
    svg.text(margin, 38, "lines: streams; dashes: packets; dots: shared memory; bars: memory", width, R"(fill="#666")");
    for (int col = 0; col < columns_; ++col)
      for (int row = 0; row < rows_; ++row) paint_tile(svg, {col, row});
    svg.add(R"(<g fill="none" stroke-width="1.8" stroke-linejoin="round">)");
    for (std::size_t index = 0; index < map_.routes.size(); ++index)
      paint_route(svg, map_.routes[index], map_.route_topics[index]);
    paint_neighbours(svg);
    svg.add("</g>");
    return std::move(svg).finish();
  }

 private:
  [[nodiscard]] const char* colour(int topic) const {
    const int number = map_.topics[topic].colour;
    return number < 0 ? "#999" : palette[static_cast<std::size_t>(number) % std::size(palette)];
  }

  /// The top left of a tile's box.
  [[nodiscard]] Point corner(Coord tile) const {
    int y = banner;
    for (int row = rows_ - 1; row > tile.row; --row) y += heights_[row] + crossing;
    return {margin + gutter + tile.col * (gutter + box_width), y};
  }
  [[nodiscard]] int line_y(Coord tile, std::ptrdiff_t index) const {
    return corner(tile).y + head + static_cast<int>(index) * line + line / 2;
  }

  void paint_tile(Svg& svg, Coord at) const {
    static constexpr const char *fills[] = {"#f3efe6", "#e9f3ea", "#e9eff8"}, *kinds[] = {"shim", "memory", ""};
    const ArrayMap::Tile& tile = map_.at(at);
    const std::vector<Entry> entries = entries_of(map_, at);
    const bool used = tile.runs || !entries.empty();
    const auto [x, y] = corner(at);
    const int kind = static_cast<int>(hw::kind_of(at)), right = x + box_width - inset;
    svg.add(R"(<rect x="{}" y="{}" width="{}" height="{}" rx="4" fill="{}" stroke="{}"/>)", x, y, box_width,
            heights_[at.row], used ? fills[kind] : "none", used ? "#888" : "#ddd");
    svg.text(right, y + 15, fmt::format("{},{}", at.col, at.row), box_width, R"(text-anchor="end" fill="#777")");
    if (!used) return;
    svg.text(x + inset, y + 15, tile.runs ? tile.worker : kinds[kind], box_width - 2 * inset - 4 * Svg::letter,
             tile.runs ? R"(font-weight="bold")" : R"(fill="#777")");
    for (std::size_t index = 0; index < entries.size(); ++index) {
      const Entry& entry = entries[index];
      const int middle = line_y(at, static_cast<int>(index)), left = x + 14;
      const char* mark = "m3-3h7v7h-7z";
      if (index < tile.ends.size()) mark = tile.ends[index].role == hw::Role::master ? "m0-5l10 5-10 5z" : "l10-5v10z";
      svg.add(R"(<path d="M{} {}{}" fill="{}"/>)", x, middle, mark, colour(entry.topic));
      svg.text(left, middle + 4, entry.label, right - left - static_cast<int>(entry.detail.size()) * Svg::letter);
      if (!entry.detail.empty())
        svg.text(right, middle + 4, entry.detail, box_width, R"(text-anchor="end" fill="#555")");
    }
    if (at.row > 0) paint_memory(svg, at, {x + inset, y + heights_[at.row] - foot + 4});
  }

  void paint_memory(Svg& svg, Coord at, Point bar) const {
    constexpr int width = box_width - 2 * inset;
    const double scale = double{width} / hw::resources(at).memory_bytes;
    svg.add(R"(<rect x="{}" y="{}" width="{}" height="10" fill="#fff" stroke="#bbb"/>)", bar.x, bar.y, width);
    for (const ArrayMap::Block& block : map_.at(at).blocks) {
      const ArrayMap::Topic& topic = map_.topics[block.topic];
      svg.add(
          R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="10" fill="{}"><title>{}: {} bytes at {:#x}</title></rect>)",
          bar.x + block.address * scale, bar.y, std::max(block.bytes * scale - 0.6, 1.0),
          topic.colour < 0 ? "#ccc" : colour(block.topic), escape(topic.name), block.bytes, block.address);
    }
  }

  /// Where a wire meets a switch, and the lane in which it runs there.
  struct Anchor {
    Point at;
    int lane_x;  ///< of a port that is not to the west or east
    bool level;  ///< to the west or east
  };

  [[nodiscard]] Anchor anchor(Coord tile, hw::Role role, hw::Port port) const {
    const Point box = corner(tile);
    const int left = box.x - gutter + 6, below = box.y + heights_[tile.row];
    if (const auto end = endpoint_at(tile, role, port)) {
      const std::vector<ArrayMap::End>& ends = map_.at(tile).ends;
      const auto is_it = [&](const ArrayMap::End& one) { return one.role == role && one.port == end->port; };
      const std::ptrdiff_t index = std::ranges::find_if(ends, is_it) - ends.begin();
      return {{box.x, line_y(tile, index)},
              left + (northward + southward + static_cast<int>(index % turning)) * lane,
              false};
    }
    const hw::Bundle heading = role == hw::Role::master ? port.bundle : hw::opposite(port.bundle);
    if (port.bundle == hw::Bundle::west || port.bundle == hw::Bundle::east) {
      const int x = box.x - gutter + (port.bundle == hw::Bundle::east ? gutter + box_width : 0);
      return {{x, below + 8 + (port.number + (heading == hw::Bundle::west ? sideways : 0)) * lane}, 0, true};
    }
    const int x = left + (port.number + (heading == hw::Bundle::south ? northward : 0)) * lane;
    return {{x, port.bundle == hw::Bundle::north ? box.y : below + crossing}, x, false};
  }

  /// The path through one switch.
  [[nodiscard]] std::string hop_path(const ir::Connection& hop) const {
    Anchor a = anchor(hop.tile, hw::Role::slave, hop.slave), b = anchor(hop.tile, hw::Role::master, hop.master);
    const auto is_end = [](const Anchor& one) { return !one.level && one.lane_x != one.at.x; };
    if (a.level || is_end(b)) std::swap(a, b);
    const std::string start = fmt::format("M{} {}", a.at.x, a.at.y);
    const Point box = corner(hop.tile);
    if (a.level) return start + fmt::format("H{}V{}H{}", box.x - lane, b.at.y, b.at.x);
    if (b.level || is_end(b)) return start + fmt::format("H{}V{}H{}", a.lane_x, b.at.y, b.at.x);
    if (is_end(a)) return start + fmt::format("H{}V{}", b.at.x, b.at.y);
    if (a.at.y == b.at.y) return start + fmt::format("v{}H{}V{}", a.at.y == box.y ? lane : -lane, b.at.x, b.at.y);
    // Between north and south, a wire changes lanes beside the head of the box, above all ends.
    if (a.at.y > b.at.y) std::swap(a, b);
    return fmt::format("M{} {}l{} {}V{}", a.at.x, a.at.y, b.at.x - a.at.x, head, b.at.y);
  }

  void paint_route(Svg& svg, const Route& route, int topic) const {
    std::string path;
    for (const ir::Connection& hop : route.hops) path += hop_path(hop);
    svg.add(R"(<path d="{}" stroke="{}"{}><title>{}</title></path>)", path, colour(topic),
            route.packet() < 0 ? "" : R"( stroke-dasharray="5 3")", escape(map_.topics[topic].name));
  }

  /// From the edge of one box to that of its neighbour. Links that differ in `place` do not overlap.
  [[nodiscard]] std::pair<Point, Point> link(Coord from, Coord to, int place) const {
    const auto edge = [&](Coord tile, Coord other) {
      const Point box = corner(tile);
      if (tile.row == other.row)
        return Point{box.x + (other.col > tile.col ? box_width : 0), box.y + 5 + place % 3 * 6};
      return Point{box.x + box_width - 20 - place % 8 * 16, box.y + (other.row < tile.row ? heights_[tile.row] : 0)};
    };
    return {edge(from, to), edge(to, from)};
  }

  void paint_neighbours(Svg& svg) const {
    std::vector<std::pair<Coord, Coord>> drawn;
    const auto next_link = [&](Coord from, Coord to) {
      const auto place =
          std::ranges::count(drawn, std::pair(from, to)) + std::ranges::count(drawn, std::pair(to, from));
      drawn.emplace_back(from, to);
      return link(from, to, static_cast<int>(place));
    };
    for (const auto& [from, to] : map_.cascades) {
      const auto [a, b] = next_link(from, to);
      svg.add(R"(<path d="M{} {}L{} {}{}" stroke="#222" stroke-width="3"><title>cascade</title></path>)", a.x, a.y, b.x,
              b.y, a.y == b.y ? "m-8-5l8 5-8 5" : "m-5-8l5 8 5-8");
    }
    for (const ArrayMap::Share& share : map_.shares) {
      const auto [a, b] = next_link(share.user, share.owner);
      svg.add(R"(<g stroke="{0}"><title>{1}</title><path d="M{2} {3}L{4} {5}" stroke-width="4" stroke-linecap="round" )"
              R"(stroke-dasharray="0.1 7"/><circle cx="{4}" cy="{5}" r="4" fill="{0}"/></g>)",
              colour(share.topic), escape(map_.topics[share.topic].name), a.x, a.y, b.x, b.y);
    }
  }

  const ArrayMap& map_;
  int columns_ = 1, rows_ = 2;
  int heights_[Target::rows] = {};  ///< of the boxes
};

}  // namespace

std::string draw(const ArrayMap& map) { return Painter(map).paint(); }

}  // namespace libsteel::views
