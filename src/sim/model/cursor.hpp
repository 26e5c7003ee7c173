#pragma once

#include <steel/target/descriptor.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

/// A DMA's address generator, working in runs of adjacent words.
namespace libsteel::sim {

using Byte = std::uint8_t;

constexpr std::size_t bytes_of(std::uint64_t words) { return words * hw::word_bytes; }

/// A descriptor's addresses in their simplest form: equal runs, laid out by as few dimensions as possible.
struct Walk {
  static constexpr std::size_t max_dimensions = 4;

  std::uint32_t words = 0;
  std::uint32_t run = 0;
  std::uint64_t extent = 0;  ///< words from the first address to just past the highest
  std::size_t dimensions = 0;
  std::array<std::uint32_t, max_dimensions> count{};
  /// Bytes to add when an index grows, after those inside it have run to their counts.
  std::array<std::ptrdiff_t, max_dimensions> jump{};
};

Walk linear_walk(std::uint32_t words);

/// The first `words` addresses of a descriptor of a tile that has `dimensions` of them.
Walk make_walk(const hw::Descriptor& descriptor, int dimensions, std::uint32_t words);

/// Like `memmove`, which on some processors is 30 times slower for long copies between different alignments.
/// If `ahead` is not null, as many bytes from there on are fetched into the cache meanwhile.
void copy_long(Byte* to, const Byte* from, std::size_t bytes, const Byte* ahead);
inline constexpr std::size_t long_copy_bytes = 1024;

inline void copy_bytes(Byte* to, const Byte* from, std::size_t bytes, const Byte* ahead = nullptr) {
  if (bytes < long_copy_bytes) {
    std::memmove(to, from, bytes);
  } else {
    copy_long(to, from, bytes, ahead);
  }
}

class Cursor {
 public:
  void start(const Walk& walk, Byte* base) {
    walk_ = &walk;
    at_ = base;
    left_ = walk.words;
    run_left_ = walk.run;
    index_ = {};
  }

  [[nodiscard]] std::uint32_t left() const { return left_; }
  /// How many words lie side by side from here on.
  [[nodiscard]] std::uint32_t adjacent() const { return run_left_; }

  /// In a run too long for any tile, which only the host's memory has, what will be wanted soon; else null.
  [[nodiscard]] const Byte* ahead() const { return run_left_ > streaming_words ? at_ + lookahead_bytes : nullptr; }

  /// Passes over at most `adjacent()` words, and returns where they are.
  Byte* take(std::uint32_t words) {
    Byte* const first = at_;
    at_ += bytes_of(words);
    left_ -= words;
    run_left_ -= words;
    if (run_left_ == 0 && left_ != 0) next_run();
    return first;
  }

  void read(Byte* to, std::uint32_t words);
  void write(const Byte* from, std::uint32_t words);

 private:
  static constexpr std::uint32_t streaming_words = hw::resources(hw::TileKind::memory).max_length;
  static constexpr std::size_t lookahead_bytes = 8192;

  void next_run();
  void carry();
  template <class Flat>
  void exchange(Flat* flat, std::uint32_t words);
  template <std::size_t RunBytes, class Flat>
  void exchange_runs(Flat* flat, std::uint32_t runs);

  std::uint32_t left_ = 0;
  Byte* at_ = nullptr;
  std::uint32_t run_left_ = 0;
  const Walk* walk_ = nullptr;
  std::array<std::uint32_t, Walk::max_dimensions> index_{};
};

}  // namespace libsteel::sim
