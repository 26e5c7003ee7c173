// What the host and the cores of a graph share.
#pragma once

#include <stdint.h>

namespace steel_adf {

/// A core's memory starts with the index of the port that it last waited for. Then each of its kernels has a word for
/// the calls that it has yet to make.
inline constexpr uint32_t awaited_word = 0, first_count_word = 1;

enum class Carrier : uint8_t {
  none,    ///< an inout parameter that nothing reads
  object,  ///< of a fifo, which the worker holds for the call
  ring,    ///< a fifo's objects, which the kernel takes and gives as it goes
  port,    ///< the core's own stream port
  cascade,
  parameters,  ///< the worker's: a number that changes with the value, and then the value
};

enum class Locking : uint8_t {
  stream,
  call,    ///< a block is held for each call of the kernel
  manual,  ///< the kernel acquires and releases blocks
  latest,  ///< a call sees the newest value that the host has set
};

/// How a port of a kernel is connected. On a core it is a constant. Sizes are in bytes.
struct PortSpec {
  Carrier carrier;
  Locking locking;
  bool output;
  bool coded;              ///< see `Piece`
  bool refuses_last;       ///< a TLAST that it writes or looks for would be lost
  uint32_t index, number;  ///< among its core's ports, and as in `in[number]`
  uint32_t sample_bytes, block, margin;
  uint32_t rate;  ///< in each call; 0 if that is not known
  uint32_t slot;
  uint32_t unit;         ///< of a ring's objects; for parameters, where its own start
  uint32_t state, data;  ///< where its `PortState` and its block lie in the core's memory; 0 without
};

struct PortState {
  union {
    uint8_t* next;  ///< in the ring's open object
    uint64_t room_for_any_pointer;
  };
  uint32_t left, object;
  uint32_t word, held, last;  ///< the bytes of a word that are still to be read, or that wait for more
  uint32_t has_block;
  uint32_t moved;  ///< with a declared rate, in this call
};

/// A DMA moves only whole words and whole objects, and drops TLAST. So where only the simulator can know how much a
/// stream carries, it is coded: a word with `mark` in its high bits is a piece of up to two bytes, perhaps with TLAST.
struct Piece {
  static constexpr uint32_t mark = 0x7FA80000, mask = 0xFFF80000, padding = mark;

  uint32_t bits, bytes, last;

  static constexpr Piece of(uint32_t word) {
    return (word & mask) == mark ? Piece{word & 0xFFFF, word >> 16 & 3, word >> 18 & 1} : Piece{word, 4, 0};
  }
  static void encode(const uint8_t* from, uint64_t bytes, bool last, const auto& send) {
    for (uint32_t count = 0; bytes > 0; from += count, bytes -= count) {
      uint32_t word = 0;
      count = bytes < 4 ? bytes : 4;
      count == 4 ? __builtin_memcpy(&word, from, 4) : __builtin_memcpy(&word, from, count);
      if (count < 4 || (word & mask) == mark || (last && bytes == 4)) {
        count = count < 2 ? count : 2;
        word = mark | (last && count == bytes ? 1U << 18 : 0) | count << 16 | (word & 0xFFFF);
      }
      send(word);
    }
  }
};

}  // namespace steel_adf
