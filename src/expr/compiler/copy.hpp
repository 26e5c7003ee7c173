#pragma once

#include "expr/compiler/plan.hpp"

#include <cstdint>

namespace libsteel::arrays {

/// The engine that moves words from one pattern to another. The cores only pass them on, a piece each in turn.
class CopyEngine {
 public:
  /// Items that lie `stride` apart, each of which is the runs that `item` visits.
  struct Side {
    Transfer item;
    std::int64_t stride = 0;
  };

  explicit CopyEngine(Plan& plan) : plan_(plan), fabric_(plan.fabric) {}

  void copy(const Side& from, const Side& to, Size items) { deal(&from, to, items, Wide{0}); }
  void fill(const Side& to, Size items, Wide word) { deal(nullptr, to, items, word); }

  /// Rows of whole words.
  void copy_rows(const View& from, const View& to, Size rows, std::int64_t bytes) {
    plan_.reach(from, rows, bytes);
    plan_.reach(to, rows, bytes);
    const bool one_row = rows == 1;
    if (rows.is_constant() && fabric_.few_rows && bytes * rows.constant() <= fabric_.rows * fabric_.piece &&
        (one_row || (rows.constant() <= fabric_.rows && bytes <= fabric_.piece)))
      return copy_along(from, to, rows.constant(), bytes);
    // Without gaps, the columns of cores can share a row.
    const bool is_flat = one_row || (from.pitch == bytes && to.pitch == bytes);
    const std::int64_t run = is_flat ? hw::word_bytes : bytes;
    copy({{from.buffer, from.offset, {}, run}, is_flat ? run : from.pitch},
         {{to.buffer, to.offset, {}, run}, is_flat ? run : to.pitch}, rows * (bytes / run));
  }

  /// A view of `rows` rows of `bytes` that can be read as `read_bytes` wide, and `spare_rows` further down: the given
  /// one, or a copy.
  View readable(const View& view, Size rows, std::int64_t bytes, Size read_rows, std::int64_t read_bytes,
                std::int64_t spare_rows) {
    if (plan_.is_cache(view) ? spare_rows < plan_.buffers[view.buffer].spare_rows && read_bytes <= view.room
                             : plan_.reach(view, read_rows, read_bytes))
      return view;
    const View copy = plan_.scratch(view.type, pitch_for(bytes));
    copy_rows(view, copy, rows, base::round_up(bytes, hw::word_bytes));
    plan_.reach(copy, read_rows, read_bytes);
    return copy;
  }

 private:
  void deal(const Side* from, const Side& to, Size items, Wide word) {
    if (items == 0) return;
    // Each further column costs the host a wait, which takes as long as so many bytes on one stream.
    constexpr std::int64_t worth_a_column = 1 << 16;
    const std::int64_t item_bytes = to.item.total().constant(), block = std::int64_t{fabric_.rows} * fabric_.piece;
    std::int64_t columns = 1;
    while (columns < base::smaller<std::int64_t>(fabric_.columns, items.typical()) &&
           columns * columns * worth_a_column < items.typical() * item_bytes)
      ++columns;
    const Size share = ceil_div(items, columns), blocks = ceil_div(share * item_bytes, block);

    Step step{.give = {fabric_.piece, counters_end}};
    if (from != nullptr) step.down = {fabric_.piece, counters_end, fabric_.rows, Apart::rows};
    if (from == nullptr) step.run("fill", counters_end, fabric_.piece / line, word);
    Task task{base::text(from != nullptr ? "copy" : "fill"),
              {{{fabric_.rows, static_cast<int>(columns)}, blocks, {{1, {step}}}}}};
    for (int column = 0; column < columns; ++column) {
      const Size first = share * column, own = columns == 1 ? items : most(least(items - first, share), 0);
      const auto move = [&](Way way, const Side& side) {
        Transfer part = side.item;
        part.offset = part.offset + first * side.stride;
        part.axes.insert(0, {own, side.stride});
        task.runs.push({way, column, {part, plan_.junk(way, column, blocks * block - own * item_bytes)}});
      };
      if (from != nullptr) move(Way::down, *from);
      move(Way::out, to);
    }
    plan_.add(std::move(task));
  }

  /// Up to a piece for each row of cores, on the streams that hold up no weights.
  void copy_along(const View& from, const View& to, std::int64_t rows, std::int64_t bytes) {
    const std::int64_t piece = fabric_.piece, count = rows == 1 ? base::divide_up(bytes, piece) : rows;
    const Step step{.along = {piece, counters_end}, .give = {piece, counters_end}};
    Task task{base::text("copy"), {{{static_cast<int>(count), 1}, 1, {{1, {step}}}}}};
    Run out{Way::out, 0};
    for (int row = 0; row < count; ++row) {
      const std::int64_t own = rows == 1 ? base::smaller(piece, bytes - row * piece) : bytes;
      const auto part = [&](const View& all) { return rows == 1 ? all.from(0, row * piece) : all.from(row); };
      // Reading on past the row spares a transfer of padding.
      const std::int64_t read = plan_.reach(part(from), 1, piece) ? piece : own;
      task.runs.push(
          {Way::along, row, {{from.buffer, part(from).offset, {}, read}, plan_.junk(Way::along, row, piece - read)}});
      out.transfers.push({to.buffer, part(to).offset, {}, own});
      out.transfers.push(plan_.junk(Way::out, 0, (row + 1 < count ? 1 : fabric_.rows - row) * piece - own));
    }
    task.runs.push(out);
    plan_.add(std::move(task));
  }

  Plan& plan_;
  const Fabric& fabric_;
};

}  // namespace libsteel::arrays
