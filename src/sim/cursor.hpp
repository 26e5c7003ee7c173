#pragma once

#include <steel/target/descriptor.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

/// A DMA's address generator, working in runs of adjacent words.
namespace steel::sim {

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

class Cursor {
 public:
  Cursor() = default;
  Cursor(const Walk& walk, Byte* base) : walk_(&walk), at_(base), left_(walk.words), run_left_(walk.run) {}

  [[nodiscard]] std::uint32_t left() const { return left_; }
  /// How many words lie side by side from here on.
  [[nodiscard]] std::uint32_t adjacent() const { return run_left_; }

  /// Passes over at most `adjacent()` words, and returns where they are.
  Byte* take(std::uint32_t words) {
    Byte* const start = at_;
    at_ += bytes_of(words);
    left_ -= words;
    run_left_ -= words;
    if (run_left_ == 0 && left_ != 0) next_run();
    return start;
  }

  void read(Byte* to, std::uint32_t words);
  void write(const Byte* from, std::uint32_t words);

 private:
  void next_run();
  void carry();
  template <class Flat>
  void exchange(Flat* flat, std::uint32_t words);
  template <std::size_t RunBytes, class Flat>
  void exchange_runs(Flat* flat, std::uint32_t runs);

  const Walk* walk_ = nullptr;
  Byte* at_ = nullptr;
  std::uint32_t left_ = 0;
  std::uint32_t run_left_ = 0;
  std::array<std::uint32_t, Walk::max_dimensions> index_{};
};

}  // namespace steel::sim
