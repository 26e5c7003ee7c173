#pragma once

#include "expr/compiler/fabric.hpp"
#include "expr/compiler/graph.hpp"

#include <bit>
#include <cstdint>

/// What the cores do: steps in nested loops, each of which takes bytes, runs primitives and gives bytes.
namespace libsteel::arrays {

/// The words at the start of a core's workspace, by their offsets.
enum Counter : std::uint8_t {
  zero = 0,
  own_row = 4,
  own_index = 12,  ///< counts down each column, and then across
  first_parameter = 16,
  first_spare = 96,  ///< eight for an engine's own use
  counters_end = 128,
};
inline constexpr int most_parameters = (first_spare - first_parameter) / 4;

/// An operand of a primitive that takes 32 bits.
struct Wide {
  std::int64_t value = 0;

  explicit Wide(std::integral auto number) : value(number) {}
  explicit Wide(float number) : value(std::bit_cast<std::uint32_t>(number)) {}
};

/// The call of a function of <steel/kernels/primitive_*.hpp>.
struct Instruction {
  Text primitive;
  Vec<std::int64_t> words;

  Instruction& operator<<(std::int64_t word) { return words.push(word), *this; }
  Instruction& operator<<(Wide wide) { return *this << (wide.value & 0xFFFF) << (wide.value >> 16 & 0xFFFF); }
};

/// Which cores keep different parts of what they take.
enum class Apart : std::uint8_t { none, rows, columns };

/// A core takes `parts` times `bytes` from a stream, and keeps one part at offset `to`.
struct Take {
  std::int64_t bytes = 0;
  int to = 0;
  int parts = 1;
  Apart apart = Apart::none;
  bool flushes = false;  ///< instead, it drops what is left of the memory tile's object
};

/// A core gives `bytes` of the tile at offset `from`, in pieces that are `width` bytes wide; 0 means as it lies.
struct Give {
  std::int64_t bytes = 0;
  int from = 0;
  std::int64_t pitch = 0, width = 0;
};

/// Only so many rows and columns of cores take part. The others drop what they cannot help receiving, and
/// fill their pieces of an active column's output with anything.
struct Active {
  int rows = 0, columns = 0;
  Crew crew = {};  ///< that holds the code; the columns are its first
};

struct Step {
  Take along = {}, down = {};
  Vec<Instruction> code = {};
  Give give = {};
  std::int64_t turns = 1;

  Take& take(Way way) { return way == Way::along ? along : down; }
  [[nodiscard]] const Take& take(Way way) const { return way == Way::along ? along : down; }

  void run(const auto& primitive, const auto&... operands) {
    Instruction instruction{base::text(primitive), {}};
    (void)(instruction << ... << operands);
    code.push(static_cast<Instruction&&>(instruction));
  }

  /// Keeps what it counts from `own_index` the same, for cores whose indices are so much higher.
  void renumber_cores(int higher) {
    enum Word : std::uint8_t { to, a, b, factor, low, high };
    for (auto& [primitive, words] : code) {
      if (primitive.view() != "count" || words[b] != own_index) continue;
      const std::int64_t more = (words[low] | words[high] << 16) - higher * words[factor];
      words[low] = more & 0xFFFF;
      words[high] = more >> 16 & 0xFFFF;
    }
  }
};

/// The inner of a stage's two loops.
struct Group {
  Size count = 1;
  Vec<Step> steps = {};
};

struct Stage {
  Active active;
  Size count = 1;
  Vec<Group> groups = {};

  void add(Step step) { groups.push({1, {static_cast<Step&&>(step)}}); }
};

/// Hands out ranges of a core's workspace, first fit.
class Workspace {
 public:
  int allocate(std::int64_t bytes) {
    bytes = base::round_up(bytes, line);
    std::int64_t start = counters_end;
    int place = 0;
    for (; place < used_.size() && used_[place].start - start < bytes; ++place) start = used_[place].end;
    used_.insert(place, {start, start + bytes});
    peak_ = base::larger(peak_, start + bytes);
    return static_cast<int>(base::smaller<std::int64_t>(start, INT32_MAX));
  }
  void release(int start) {
    for (int place = 0; place < used_.size(); ++place)
      if (used_[place].start == start) return used_.erase(place);
  }
  [[nodiscard]] bool fits(const Fabric& fabric) const { return peak_ <= fabric.workspace_bytes(); }

 private:
  struct Range {
    std::int64_t start = 0, end = 0;
  };

  Vec<Range> used_;
  std::int64_t peak_ = 0;
};

}  // namespace libsteel::arrays
