#pragma once

#include "expr/compiler/program.hpp"

#include <cstdint>

/// What the engines make of a graph: tasks, which move ranges of buffers through the cores.
namespace libsteel::arrays {

/// A row's bytes in DRAM. Rows that lie a multiple of 4 KiB apart would fall on the same banks.
constexpr std::int64_t pitch_for(std::int64_t bytes) {
  if (bytes < line) return base::round_up(bytes, hw::word_bytes);
  const std::int64_t pitch = base::round_up(bytes, line);
  return pitch % 4096 == 0 ? pitch + line : pitch;
}

/// The rows past a cache's end that tiles may read, and ignore.
inline constexpr int cache_slack = 1024;
/// Two caches of one size share their rows, side by side, so that one transfer can bring keys and values in turn. Each
/// has a line to spare, so that reading whole lines from any column on stays clear of the other.
constexpr std::int64_t cache_width(std::int64_t columns) { return base::round_up(2 * columns, line) + line; }
constexpr std::int64_t cache_pitch(std::int64_t columns) { return pitch_for(2 * cache_width(columns)); }
constexpr std::int64_t cache_bytes(const api::expr::detail::Outline& cache) {
  return (cache.rows + cache_slack) * cache_pitch(cache.columns);
}

/// A range of DRAM.
struct Buffer {
  enum class Kind : std::uint8_t {
    argument,  ///< of the call, or a result; `index` counts both
    constant,  ///< `index` is that in the graph
    cache,     ///< `index` is its slot in the module
    scratch,
  };

  Kind kind = Kind::scratch;
  int index = 0;
  Size bytes = 0;               ///< that may be read
  std::int64_t spare_rows = 0;  ///< of a cache: those past its end that may be read
  bool is_paired = false;       ///< it is a cache that may share its rows with another
};

inline Buffer cache_buffer(int slot, const api::expr::detail::Outline& cache) {
  if (!cache.is_borrowed()) return {Buffer::Kind::cache, slot, cache_bytes(cache), cache_slack, true};
  // An eighth of the spare rows is for reading past the end of a row.
  return {Buffer::Kind::cache, slot, (cache.rows + cache.spare_rows) * 2 * cache.columns,
          cache.spare_rows - cache.spare_rows / 8};
}

/// A matrix in a buffer. Its offset and pitch are whole words.
struct View {
  int buffer = -1;
  Scalar type = Scalar::none;
  std::int64_t pitch = 0;
  Size offset = 0;
  std::int64_t room = 0;  ///< the bytes from the start of a row that belong to the buffer, even in the last row

  friend bool operator==(const View&, const View&) = default;

  [[nodiscard]] bool exists() const { return buffer >= 0; }
  [[nodiscard]] View from(Size row, std::int64_t byte = 0) const {
    return {buffer, type, pitch, offset + row * pitch + byte, room - byte};
  }
};

struct Axis {
  Size count = 1;
  std::int64_t stride = 0;
};

/// Runs of `bytes`, from `offset` on along the axes.
struct Transfer {
  int buffer = 0;
  Size offset = 0;
  Vec<Axis> axes = {};
  Size bytes = 0;
  std::int64_t step = 0;  ///< from one turn of its `Run` to the next

  [[nodiscard]] Size total() const {
    Size all = bytes;
    for (const Axis& axis : axes) all = all * axis.count;
    return all;
  }
};

/// Transfers on one stream, `turns` times over.
struct Run {
  Way way = Way::out;
  int port = 0;
  Vec<Transfer> transfers = {};
  Size turns = 1;
  bool reads_old_rows = false;  ///< of a cache, which this call does not write
  int level = 0;                ///< at which the host queues it
};

/// Work that needs no wait of the host's.
struct Task {
  Text name;
  Vec<Stage> stages = {};
  Vec<Run> runs = {};
  int level = 0;  ///< it starts when all tasks of lower levels are complete
  Crew crew = {};
  bool is_movable = false;  ///< any columns may do it, and it has the first until it is moved
};

class Plan {
 public:
  /// What the `BlockEngine` has made of a matrix.
  struct Blocked {
    View from;
    Size rows;
    std::int64_t columns = 0;
    View blocks;
  };

  Fabric fabric;  ///< the engines see only the columns of the crew at work, and number them from 0
  Vec<Blocked> blocked;
  Vec<Buffer> buffers;
  Vec<Task> tasks;
  Vec<Size> parameters;  ///< the formulas that cores need, without their constants
  base::Failure failure;

  explicit Plan(const Fabric& on) : fabric(on) {
    // The source of padding, and then where each column's unwanted output goes.
    buffers.resize(1 + fabric.columns);
  }

  void turn_to(Crew crew) {
    first_column_ = crew.first;
    fabric.columns = crew.columns;
    is_movable_ = false;
  }
  void turn_to(Trade trade) {
    turn_to(fabric.crew(trade));
    is_movable_ = fabric.balances() && trade >= Trade::rows;
  }

  /// Gives a task to the crew at work.
  void add(Task task) {
    task.crew = {0, fabric.columns};
    task.is_movable = is_movable_;
    move(task, first_column_);
    tasks.push(std::move(task));
  }

  /// By so many columns.
  void move(Task& task, int columns) {
    task.crew.first += columns;
    for (Stage& stage : task.stages) {
      stage.active.crew = task.crew;
      for (Group& group : stage.groups)
        for (Step& step : group.steps) step.renumber_cores(columns * fabric.rows);
    }
    for (Run& run : task.runs) {
      if (run.way != Way::along) run.port += columns;
      for (Transfer& transfer : run.transfers) {
        if (run.way != Way::out || !is_junk(transfer.buffer)) continue;
        const Size bytes = buffers[std::exchange(transfer.buffer, 1 + run.port)].bytes;
        junk(Way::out, run.port, bytes);
      }
    }
  }

  [[nodiscard]] bool is_junk(int buffer) const { return buffer <= fabric.target.columns; }

  Transfer junk(Way way, int port, Size bytes) {
    const int buffer = way == Way::out ? 1 + port : 0;
    buffers[buffer].bytes = most(buffers[buffer].bytes, bytes);
    return {buffer, 0, {}, bytes};
  }

  View scratch(Scalar type, std::int64_t pitch) { return {buffers.push({}), type, pitch, 0, INT32_MAX}; }

  /// Makes sure that so many rows of a view, and so many bytes of each, lie in its buffer. Only scratch can grow.
  bool reach(const View& view, Size rows, std::int64_t bytes) {
    Buffer& buffer = buffers[view.buffer];
    const Size end = view.offset + (rows - 1) * view.pitch + bytes;
    if (buffer.kind == Buffer::Kind::scratch) buffer.bytes = most(buffer.bytes, end);
    return buffer.kind == Buffer::Kind::scratch || at_most(end, buffer.bytes) == 1;
  }
  [[nodiscard]] bool is_scratch(const View& view) const { return buffers[view.buffer].kind == Buffer::Kind::scratch; }

  [[nodiscard]] bool is_cache(const View& view) const { return buffers[view.buffer].kind == Buffer::Kind::cache; }

  /// The number of the parameter that has the formula of `size`, from 1; or 0 if it has none.
  int parameter(Size size) {
    if (size.is_constant()) return 0;
    parameters.push_if_new(size - size.constant());
    if (parameters.size() > most_parameters)
      failure("the function has more than ", most_parameters, " sizes that depend on its call");
    return parameters.find(size - size.constant()) + 1;
  }
  /// The counter that holds `size`, less its constant.
  int counter(Size size) { return size.is_constant() ? zero : first_parameter + 4 * (parameter(size) - 1); }

 private:
  int first_column_ = 0;  ///< of the crew at work
  bool is_movable_ = false;
};

}  // namespace libsteel::arrays
