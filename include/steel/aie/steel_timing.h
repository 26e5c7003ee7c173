// What a core that is built for the timed simulator shares with the cycle model. docs/cycle-model.md explains it.
#pragma once

#include <stdint.h>

namespace steel_aie {

/// What the AIE API asks of a core. The model knows how many issue slots each takes, and for how long.
/// Each comes with a size: the bytes of its vector, unless its comment says otherwise.
enum class Instruction : uint8_t {
  move,     ///< also shuffles, broadcasts, and lane-wise integer arithmetic and logic
  join,     ///< of parts, into one register
  to_word,  ///< a lane or a mask, into a scalar register
  add_integers,
  add_floats,  ///< these two work on accumulators
  order_floats,
  widen_integers,
  widen_floats,
  narrow_integers,
  narrow_floats,
  unpack,
  pack,
  floor,              ///< lanes
  to_float,           ///< lanes, counted twice for 32 bits
  to_fixed,           ///< lanes, counted three times for 32 bits
  multiply_integers,  ///< lanes, counted twice if a factor has 32 bits
  multiply_words,     ///< lanes, where both factors have 32 bits
  multiply_bfloat16,  ///< lanes
  multiply_pairs,     ///< npu1's own form of that
  multiply_floats,    ///< lanes
  matrix_integers,    ///< multiply-adds, in units of 8 by 8 bits
  convolve_short,     ///< the same, on less data than npu2's instruction takes
  matrix_bfloat16,    ///< multiply-adds
  matrix_floats,      ///< multiply-adds
  matrix_blocks,      ///< multiply-adds
  to_blocks,          ///< lanes
  from_blocks,        ///< lanes
  regroup,            ///< blocks, on their way from or to memory: a core does that as it loads or stores
  reduce_integers,    ///< lanes; also the extremes of bfloat16
  reduce_floats,      ///< lanes
  load_unaligned,
  store_unaligned,
  open_table,
  look_up,          ///< lanes
  transcendental,   ///< lanes
  invert_floats,    ///< lanes
  scalar_function,  ///< npu2's conversions, reciprocal and square root
};

}  // namespace steel_aie

/// What one line of a kernel spends on one habit: `cycles`, `*times` over.
struct SteelCharge {
  const uint64_t* times;
  double cycles;
  const char* kernel;
  const char* habit;
  const char* place;  ///< "file:line", or empty
};

/// What a core has spent since it started.
struct SteelWork {
  double cycles;
  const SteelCharge* first;
  const SteelCharge* end;
};
