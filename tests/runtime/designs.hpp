#pragma once

#include <steel/image/image.hpp>
#include <steel/target/target.hpp>

#include <cstdint>
#include <vector>

/// Designs for the tests of calls, so that one file alone pays for the compiler. Elements are int32 unless it says.
namespace libsteel::test {

using Ints = std::vector<int>;

Ints counting(std::size_t size, int first = 1);

/// Sequences that move data through a memory tile:
/// - "main" copies 6 x 8 to 6 x 8, and "half" its first three rows only;
/// - "swap" exchanges its halves, the second of which it reads after writing the first;
/// - "flat" copies any multiple of 8, "rows" any x 8, "cube" 2 x 3 x 8, and "both" any x any;
/// - "twice" copies 3 x 8 to two outputs of 3 x 8;
/// - "narrow" copies 16 bfloat16.
const Image& movers();

/// Two workers: "scale" takes (In 64, int16 factor, Out 64); "shift" takes (In 64 floats, float, Out 64 floats).
const Image& workers();

/// Four workers, each of which adds 1000 to its quarter of (In 1024, Out 1024), slowly enough for threads to pay.
const Image& four_workers();

/// Eight inputs of 8, each copied to its own output: (In, Out, In, Out, ...).
Image sixteen_buffers();

/// Copies 8 to 8, under the names "a" and "b".
Image two_names(Target target);

/// A kernel sums 8 bfloat16 into a float, and faults if that is negative.
struct Summer {
  Image image;
  int kernel_line;  ///< of designs.cpp, where it faults
};
Summer summer();

/// Where `counter` keeps its count.
enum class Memory : std::uint8_t { variable, buffer, kernel, fifo, nowhere };

/// A call of (In 1, Out 1) gives the sum of the inputs so far; with `nowhere`, its own input, through a scratch buffer.
Image counter(Memory memory);

}  // namespace libsteel::test
