#include "base/disk.hpp"
#include "base/messages.hpp"
#include "tools/views/svg.hpp"

#include <steel/draw.hpp>
#include <steel/ir/pattern.hpp>

#include <algorithm>
#include <map>
#include <vector>

namespace libsteel::views {
namespace {

constexpr std::int64_t max_visits = 1 << 24, max_elements = std::int64_t{1} << 40;
constexpr int max_cells = 128, max_numbered = 32;  ///< cells along a side
constexpr int max_marks = 64;                      ///< labels in the whole picture
constexpr int margin = 16, header_height = 66, shades = 64;

void check(const ir::Pattern& pattern, std::span<const std::int64_t> shape) {
  std::int64_t elements = 1, visits = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 1 || extent > max_elements / elements)
      fail("the array to draw must have extents of 1 or more, and at most 2^40 elements");
    elements *= extent;
  }
  const auto outside = [&] { fail("the pattern leaves its array of {} elements", elements); };
  if (pattern.offset < 0 || pattern.offset >= elements) outside();
  std::int64_t least = pattern.offset, most = pattern.offset;
  for (const ir::Dim& dim : pattern.dims) {
    if (dim.size < 1 || dim.size > max_visits / visits)
      fail("the pattern to draw must have sizes of 1 or more, and at most {} visits", max_visits);
    visits *= dim.size;
    if (dim.size == 1) continue;
    if (dim.stride > elements / (dim.size - 1) || dim.stride < -elements / (dim.size - 1)) outside();
    (dim.stride < 0 ? least : most) += (dim.size - 1) * dim.stride;
  }
  if (least < 0 || most >= elements) outside();
}

/// From light yellow through green to blue: dark text can be read on all of it.
std::string shade(int level) {
  constexpr int stops[3][3] = {{255, 247, 188}, {127, 205, 160}, {84, 140, 214}};
  const int half = level * 2 / shades, part = level * 2 % shades;
  std::string code = "#";
  for (int i = 0; i < 3; ++i)
    code += fmt::format("{:02x}", stops[half][i] + (stops[half + 1][i] - stops[half][i]) * part / shades);
  return code;
}

/// The array as a matrix, whose rows are all of its axes but the last. In a large one, a cell stands for a block.
class Grid {
 public:
  Grid(const ir::Pattern& pattern, std::span<const std::int64_t> shape) : pattern_(ir::coalesce(pattern)) {
    for (const std::int64_t extent : shape) {
      rows_ *= columns_;
      columns_ = extent;
    }
    rows_per_cell_ = (rows_ + max_cells - 1) / max_cells;
    columns_per_cell_ = (columns_ + max_cells - 1) / max_cells;
    cell_rows_ = static_cast<int>((rows_ + rows_per_cell_ - 1) / rows_per_cell_);
    cell_columns_ = static_cast<int>((columns_ + columns_per_cell_ - 1) / columns_per_cell_);
    numbered_ = std::max(cell_rows_, cell_columns_) <= max_numbered && visits_ <= 10000;
    cell_pixels_ = numbered_ ? 32 : std::min(768 / std::max(cell_rows_, cell_columns_), 32);
    first_.assign(cell_rows_ * cell_columns_, -1);
    for (std::int64_t step = visits_ - 1; step >= 0; --step) first_[cell_of(step)] = step;
  }

  std::string draw(std::string_view title) && {
    const int width = std::max(cell_columns_ * cell_pixels_ + 2 * margin, 560);
    Svg svg(width, header_height + cell_rows_ * cell_pixels_ + margin);
    svg.text(margin, 20, title, width - 2 * margin, R"(font-weight="bold")");
    svg.text(margin, 36,
             base::text(base::counted(visits_, "visit"), ", from yellow to blue; white is never visited").view(),
             width);
    paint_cells(svg);
    svg.add(R"(<g text-anchor="middle">)");
    std::string note = numbered_ ? number_cells(svg) : mark_runs(svg);
    svg.add("</g>");
    if (rows_per_cell_ * columns_per_cell_ > 1)
      note += fmt::format("; a cell is {} by {} elements", rows_per_cell_, columns_per_cell_);
    svg.text(margin, 52, note, width);
    return std::move(svg).finish();
  }

 private:
  [[nodiscard]] int cell_of(std::int64_t step) const {
    const std::int64_t at = ir::position(pattern_, step);
    return static_cast<int>(at / columns_ / rows_per_cell_ * cell_columns_ + at % columns_ / columns_per_cell_);
  }
  [[nodiscard]] int x_of(int cell) const { return margin + cell % cell_columns_ * cell_pixels_; }
  [[nodiscard]] int y_of(int cell) const { return header_height + cell / cell_columns_ * cell_pixels_; }

  void paint_cells(Svg& svg) const {
    // Shades spread over the first visits alone, so that a repeat does not use up the scale.
    const std::int64_t span = *std::ranges::max_element(first_) + 1;
    const auto level = [&](int cell) { return first_[cell] < 0 ? -1 : static_cast<int>(first_[cell] * shades / span); };
    std::map<int, std::string> paths;
    for (int cell = 0, end = 0; cell < std::ssize(first_); cell = end) {
      for (++end; end % cell_columns_ != 0 && level(end) == level(cell);) ++end;
      if (level(cell) >= 0)
        paths[level(cell)] +=
            fmt::format("M{0} {1}h{2}v{3}h-{2}z", x_of(cell), y_of(cell), (end - cell) * cell_pixels_, cell_pixels_);
    }
    for (const auto& [number, path] : paths)
      svg.add(R"(<path d="{}" fill="{}" shape-rendering="crispEdges"/>)", path, shade(number));
    std::string lines;
    for (int row = 0; row <= cell_rows_; row += numbered_ ? 1 : cell_rows_)
      lines += fmt::format("M{} {}h{}", margin, header_height + row * cell_pixels_, cell_columns_ * cell_pixels_);
    for (int col = 0; col <= cell_columns_; col += numbered_ ? 1 : cell_columns_)
      lines += fmt::format("M{} {}v{}", margin + col * cell_pixels_, header_height, cell_rows_ * cell_pixels_);
    svg.add(R"(<path d="{}" stroke="#999" stroke-width="0.5"/>)", lines);
  }

  std::string number_cells(Svg& svg) const {
    for (int cell = 0; cell < std::ssize(first_); ++cell)
      if (first_[cell] >= 0)
        svg.text(x_of(cell) + cell_pixels_ / 2, y_of(cell) + cell_pixels_ / 2 + 4, std::to_string(first_[cell]),
                 cell_pixels_);
    return "a number is its element's first visit";
  }

  /// Labels where each step of the outer dimensions starts, for as many dimensions as give at most `max_marks` labels.
  std::string mark_runs(Svg& svg) const {
    std::int64_t runs = 1;
    for (const ir::Dim& dim : pattern_.dims) {
      if (runs * dim.size > max_marks) break;
      runs *= dim.size;
    }
    std::vector<int> marked;
    for (std::int64_t run = 0; run < runs; ++run) {
      const int cell = cell_of(run * (visits_ / runs));
      const auto covers = [&](int other) {
        return std::abs(x_of(other) - x_of(cell)) < 20 && std::abs(y_of(other) - y_of(cell)) < 14;
      };
      if (std::ranges::any_of(marked, covers)) continue;
      marked.push_back(cell);
      svg.add(R"(<rect x="{}" y="{}" width="20" height="14" fill="#fff" stroke="#222"/>)", x_of(cell), y_of(cell));
      svg.text(x_of(cell) + 10, y_of(cell) + 11, std::to_string(run), 20);
    }
    return fmt::format("a number starts a run of {} visits", visits_ / runs);
  }

  ir::Pattern pattern_;
  std::int64_t visits_ = pattern_.count();
  std::int64_t rows_ = 1, columns_ = 1;
  std::int64_t rows_per_cell_, columns_per_cell_;  ///< the elements of a cell
  int cell_rows_, cell_columns_;                   ///< cells
  bool numbered_;
  int cell_pixels_;
  std::vector<std::int64_t> first_;  ///< each cell's first visit, or -1
};

}  // namespace

void draw_pattern(const ir::Pattern& pattern, std::span<const std::int64_t> shape, std::string_view path) {
  check(pattern, shape);
  std::string extents, dims;
  for (const std::int64_t extent : shape) extents += fmt::format("{}{}", extents.empty() ? "" : "\u00D7", extent);
  for (const ir::Dim& dim : pattern.dims)
    dims += fmt::format("{}{}:{}", dims.empty() ? "" : ", ", dim.size, dim.stride);
  const std::string svg = Grid(pattern, shape).draw(fmt::format("{} + [{}] of {}", pattern.offset, dims, extents));
  replace_file(std::string(path), svg, Durability::power);
}

}  // namespace libsteel::views
