#pragma once

#include "sim/model/cursor.hpp"

#include <steel/target/tile.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace libsteel::sim {

std::size_t page_bytes();

/// Address space of its own, which faults wherever it has not been opened.
class Mapping {
 public:
  explicit Mapping(std::size_t bytes);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  [[nodiscard]] Byte* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  Byte* data_;
  std::size_t size_;
};

/// Whole pages of a mapping.
void open_pages(std::span<Byte> pages);
void close_pages(std::span<Byte> pages);
void open_with_junk(std::span<Byte> pages, std::uint32_t junk);

/// What unwritten memory holds: no byte is zero, and it is a NaN as a float and as two bfloat16.
std::uint32_t junk_word(std::uint64_t seed);

/// The data memories of a partition. Memory tiles lie side by side, as their DMAs see them; compute tiles lie apart,
/// so that a kernel that runs off one faults. Pages are filled with junk when first reached, which keeps set-up short.
class Memories {
 public:
  Memories(Target target, std::uint32_t junk);

  /// In a memory tile, the range may go on into the tiles to its east.
  Byte* reach(Coord tile, std::size_t offset, std::size_t bytes);

 private:
  [[nodiscard]] std::size_t start_of(Coord tile) const;

  Target target_;
  std::uint32_t junk_;
  Mapping mapping_;
  std::vector<bool> reached_;
};

}  // namespace libsteel::sim
