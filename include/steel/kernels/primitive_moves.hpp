// The primitives that move, fill and count.
#pragma once

#include <steel/kernels/primitive.hpp>

namespace steel_kernels::engine {

STEEL_KERNEL_INLINE void copy_line(int32* to, const int32* from) { aie::store_v(to, aie::load_v<16>(from)); }

/// Of any count. A turn of one line would mostly wait for its load.
STEEL_KERNEL_INLINE void copy_lines(int32* to, const int32* from, unsigned lines) {
  const auto next = [&](auto... /*unrolled*/) STEEL_KERNEL_FLAT {
    copy_line(to, from);
    to += 16;
    from += 16;
  };
  repeat(static_cast<int>(lines / 8), [&]() STEEL_KERNEL_FLAT { unroll<8>(next); });
  repeat(static_cast<int>(lines % 8), next);
}

/// Keeps what an object has of a range in its stream. The object starts `start` lines into that range. `where` has the
/// range's offset in the workspace, and its lines.
inline void take(const uint16* where, int32* __restrict workspace, const int32* __restrict object, int start,
                 int lines) {
  const int first = start > 0 ? start : 0, end = start + lines < where[1] ? start + lines : where[1];
  if (first < end)
    copy_lines(moved(workspace, where[0] + first * line), moved(object, (first - start) * line), end - first);
}

/// Fills an object with a tile's lines from `start` on. The tile goes out in pieces side by side, each row by row.
/// `where` has its offset and its pitch, and the logarithms of the lines in a piece's row and in a piece.
inline void give(const uint16* where, const int32* __restrict workspace, int32* __restrict object, int start,
                 int lines) {
  const int32* const tile = moved(workspace, where[0]);
  const int pitch = where[1], width = where[2], piece = where[3];
  const int run = lines < 1 << width ? lines : 1 << width;
  for (const int end = start + lines; start < end; start += run, object += 16 * run) {
    const int row = (start & ((1 << piece) - 1)) >> width,
              column = (start & ((1 << width) - 1)) + (start >> piece << width);
    copy_lines(object, moved(tile, row * pitch + column * line), run);
  }
}

/// Ends one region of the core's timeline, and starts the next.
inline void mark() {
  event1();
  event0();
}

/// `to` = `a` + `b` * `factor` + `more`, but no less than `least`.
inline void count(Counter* to, const Counter* a, const Counter* b, int factor, Wide more, Wide least) {
  const auto sum = static_cast<int32>(*a + static_cast<uint32>(*b) * factor + more.value);
  *to = sum < least.value ? least.value : sum;
}

inline void literal(Counter* __restrict to, int words, Literal from) {
  times_over(words, [&]() STEEL_KERNEL_FLAT { *to++ = from.next_wide(); });
}

inline void fill(int32* __restrict to, int lines, Wide word) {
  walk(
      lines, [&](int32* at) STEEL_KERNEL_FLAT { aie::store_v(at, aie::broadcast<int32, 16>(word.value)); },
      Walk{to, line});
}

/// Fills a vector for each row with `first` + `more` + that row's number.
inline void number_rows(int32* __restrict to, const Counter* first, Wide more, int rows) {
  auto number = static_cast<uint32>(*first) + more.value;
  walk(
      rows, [&](int32* at) STEEL_KERNEL_FLAT { aie::store_v(at, aie::broadcast<int32, lanes>(number++)); },
      Walk{to, 4 * lanes});
}

inline void number_columns(int32* __restrict to, Wide first, int lines) {
  alignas(line) static constexpr int32 columns[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  Words<16> numbers = aie::add(aie::load_v<16>(columns), first.value);
  const auto one = [&](int32* at) STEEL_KERNEL_FLAT {
    aie::store_v(at, numbers);
    numbers = aie::add(numbers, int32{16});
  };
  walk(lines, one, Walk{to, line});
}

/// Fills a vector for each row with that row's first word.
inline void spread(int32* __restrict to, const Counter* __restrict from, int rows, int pitch) {
  const auto one = [](int32* at, const Counter* word)
                       STEEL_KERNEL_FLAT { aie::store_v(at, aie::broadcast<int32, lanes>(*word)); };
  walk(rows, one, Walk{to, 4 * lanes}, Walk{from, pitch});
}

/// Rows of lines. With a pitch or a step of 0 it repeats its source.
inline void move(int32* __restrict to, const int32* __restrict from, int rows, int lines, int to_pitch, int from_pitch,
                 int from_step) {
  const auto row = [&](int32* target, const int32* source)
                       STEEL_KERNEL_FLAT { walk(lines, copy_line, Walk{target, line}, Walk{source, from_step}); };
  walk(rows, row, Walk{to, to_pitch}, Walk{from, from_pitch});
}

/// Three nested loops of single words, each with its count and its strides.
inline void move_words(Counter* __restrict to, const Counter* __restrict from, int outer, int to_outer, int from_outer,
                       int middle, int to_middle, int from_middle, int inner, int to_inner, int from_inner) {
  const auto word = [](Counter* target, const Counter* source) STEEL_KERNEL_FLAT { *target = *source; };
  const auto run = [&](Counter* target, const Counter* source)
                       STEEL_KERNEL_FLAT { walk(inner, word, Walk{target, to_inner}, Walk{source, from_inner}); };
  const auto plane = [&](Counter* target, const Counter* source)
                         STEEL_KERNEL_FLAT { walk(middle, run, Walk{target, to_middle}, Walk{source, from_middle}); };
  walk(outer, plane, Walk{to, to_outer}, Walk{from, from_outer});
}

/// Keeps the first `kept` bytes of each row, and fills the rest of its lines with a word.
inline void fill_tails(int8* __restrict at, int rows, int lines, int pitch, int kept, Wide word) {
  const auto filler = aie::broadcast<int32, 16>(word.value).cast_to<int8>();
  const auto low_bits = [](int count) { return count >= 32 ? ~0U : count > 0 ? (1U << count) - 1 : 0; };
  const auto column = [&](int8* first) STEEL_KERNEL_FLAT {
    const auto keeps = aie::mask<line>::from_uint32(low_bits(kept), low_bits(kept - 32));
    const auto row = [&](int8* part)
                         STEEL_KERNEL_FLAT { aie::store_v(part, aie::select(filler, aie::load_v<line>(part), keeps)); };
    walk(rows, row, Walk{first, pitch});
    kept -= line;
  };
  walk(lines, column, Walk{at, line});
}

/// Of rows that are numbered from `first`, zeros those from `end` on.
inline void clear_rows(int32* __restrict at, const Counter* first, const Counter* end, int rows, int lines) {
  const int kept = *end > *first ? *end - *first : 0;
  if (kept < rows) fill(moved(at, kept * lines * line), (rows - kept) * lines, {0});
}

}  // namespace steel_kernels::engine
