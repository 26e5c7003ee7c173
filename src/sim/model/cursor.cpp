#include "sim/model/cursor.hpp"

#include <algorithm>
#include <cstring>

namespace libsteel::sim {
namespace {

struct Dimension {
  std::int64_t count = 1;
  std::int64_t step = 1;
};

/// The first has step 1, and is the run.
struct Shape {
  std::array<Dimension, Walk::max_dimensions + 1> dimensions{};
  std::size_t rank = 1;
};

Shape simplify(const hw::Descriptor& descriptor, int dimensions, std::int64_t words) {
  Shape shape;
  std::int64_t covered = 1;
  for (int d = 0; covered < words; ++d) {
    const std::int64_t needed = (words + covered - 1) / covered;
    const bool wraps = d + 1 < dimensions && descriptor.wrap[d] != 0;
    const Dimension next{wraps ? std::min(descriptor.wrap[d], needed) : needed, descriptor.step[d]};
    covered *= next.count;
    Dimension& inner = shape.dimensions[shape.rank - 1];
    if (next.step == inner.count * inner.step) {
      inner.count *= next.count;
    } else if (next.count > 1) {
      shape.dimensions[shape.rank++] = next;
    }
  }
  return shape;
}

/// Steps may overlap, so the highest address need not be the last: it may end any whole block before it.
std::int64_t highest_address(const Shape& shape, std::int64_t words) {
  std::int64_t highest = 0;
  std::int64_t whole = 0;
  std::int64_t last = words - 1;
  for (std::size_t d = 0; d < shape.rank; ++d) {
    const auto [count, step] = shape.dimensions[d];
    const std::int64_t index = last % count;
    last /= count;
    highest = std::max(highest + index * step, index > 0 ? whole + (index - 1) * step : 0);
    whole += (count - 1) * step;
  }
  return highest;
}

/// Out of memory, or into it if `flat` is const.
void move(Byte* flat, Byte* memory, std::size_t bytes) { copy_bytes(flat, memory, bytes); }
void move(const Byte* flat, Byte* memory, std::size_t bytes) { copy_bytes(memory, flat, bytes); }

/// In pieces that the compiler makes vector moves of, although the two sides may overlap.
template <std::size_t Bytes, class Flat>
void move_fixed(Flat* flat, Byte* memory) {
  constexpr std::size_t piece = std::min<std::size_t>(Bytes, 16);
#pragma GCC unroll 8
  for (std::size_t i = 0; i < Bytes; i += piece) {
    if constexpr (std::is_const_v<Flat>) {
      std::memmove(memory + i, flat + i, piece);
    } else {
      std::memmove(flat + i, memory + i, piece);
    }
  }
}

}  // namespace

void copy_long(Byte* to, const Byte* from, std::size_t bytes, const Byte* ahead) {
  constexpr std::size_t line = 64;
  const bool aligned_alike =
      (reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from)) % line == 0;
  std::size_t done = 0;
  for (; (ahead != nullptr || !aligned_alike) && done + line <= bytes; done += line) {
    if (ahead != nullptr) __builtin_prefetch(ahead + done);
    move_fixed<line>(from + done, to + done);
  }
  std::memmove(to + done, from + done, bytes - done);
}

Walk linear_walk(std::uint32_t words) { return {.words = words, .run = words, .extent = words}; }

Walk make_walk(const hw::Descriptor& descriptor, int dimensions, std::uint32_t words) {
  const Shape shape = simplify(descriptor, dimensions, words);
  if (shape.rank == 1) return linear_walk(words);
  Walk walk{.words = words,
            .run = static_cast<std::uint32_t>(shape.dimensions[0].count),
            .extent = static_cast<std::uint64_t>(highest_address(shape, words)) + 1,
            .dimensions = shape.rank - 1};
  std::int64_t travelled = 0;
  for (std::size_t d = 0; d < walk.dimensions; ++d) {
    const auto [count, step] = shape.dimensions[d + 1];
    walk.count[d] = static_cast<std::uint32_t>(count);
    walk.jump[d] = (step - travelled) * hw::word_bytes;
    travelled = count * step;
  }
  return walk;
}

void Cursor::next_run() {
  run_left_ = walk_->run;
  at_ += walk_->jump[0] - static_cast<std::ptrdiff_t>(bytes_of(walk_->run));
  if (++index_[0] == walk_->count[0]) carry();
}

inline void Cursor::carry() {
  for (std::size_t d = 1; d < walk_->dimensions; ++d) {
    index_[d - 1] = 0;
    at_ += walk_->jump[d];
    if (++index_[d] < walk_->count[d]) return;
  }
}

/// `RunBytes` is 0 for a run of any length. The two inner dimensions stay in registers.
template <std::size_t RunBytes, class Flat>
void Cursor::exchange_runs(Flat* flat, std::uint32_t runs) {
  const std::size_t bytes = RunBytes != 0 ? RunBytes : bytes_of(walk_->run);
  const std::uint32_t count = walk_->count[0];
  const std::ptrdiff_t step = walk_->jump[0];
  const std::ptrdiff_t outer_jump = walk_->jump[1];
  const auto row = [&](Byte* at, std::uint32_t length) {
#pragma GCC unroll 4
    for (; length != 0; --length, at += step, flat += bytes) {
      if constexpr (RunBytes != 0) {
        move_fixed<RunBytes>(flat, at);
      } else {
        move(flat, at, bytes);
      }
    }
    return at;
  };
  left_ -= runs * walk_->run;
  while (runs != 0) {
    if (index_[0] == 0 && runs > count && walk_->dimensions > 1) {
      const std::uint32_t rows = std::min((runs - 1) / count, walk_->count[1] - index_[1] - 1);
      Byte* at = at_;
      for (std::uint32_t i = 0; i < rows; ++i) at = row(at, count) + outer_jump;
      at_ = at;
      index_[1] += rows;
      runs -= rows * count;
    }
    const std::uint32_t length = std::min(runs, count - index_[0]);
    at_ = row(at_, length);
    runs -= length;
    index_[0] += length;
    if (index_[0] == count) carry();
  }
}

template <class Flat>
void Cursor::exchange(Flat* flat, std::uint32_t words) {
  const std::uint32_t run = walk_->run;
  while (words != 0) {
    std::uint32_t done = std::min(words, run_left_);
    if (run_left_ == run && words > run) {
      const std::uint32_t runs = words / run;
      done = runs * run;
      switch (bytes_of(run)) {
        case 4:
          exchange_runs<4>(flat, runs);
          break;
        case 8:
          exchange_runs<8>(flat, runs);
          break;
        case 16:
          exchange_runs<16>(flat, runs);
          break;
        case 32:
          exchange_runs<32>(flat, runs);
          break;
        case 64:
          exchange_runs<64>(flat, runs);
          break;
        case 128:
          exchange_runs<128>(flat, runs);
          break;
        default:
          exchange_runs<0>(flat, runs);
      }
    } else {
      move(flat, take(done), bytes_of(done));
    }
    flat += bytes_of(done);
    words -= done;
  }
}

void Cursor::read(Byte* to, std::uint32_t words) { exchange(to, words); }
void Cursor::write(const Byte* from, std::uint32_t words) { exchange(from, words); }

}  // namespace libsteel::sim
