#pragma once

#include <steel/aie/steel_timing.h>
#include <steel/target/target.hpp>

#include <cstdint>
#include <string_view>
#include <vector>

/// What each operation takes of a core. docs/cycle-model.md says where the figures come from.
namespace libsteel::timing {

/// A core issues one operation a cycle in each slot. A `load` takes either of the two load slots.
enum class Slot : std::uint8_t { load_a, load_b, store, scalar, move, vector, load };
inline constexpr std::size_t slot_count = 6;

/// The kinds of register. Memory can be loaded into `any`.
enum class Bank : std::uint8_t { any, scalar, vector, accumulator };

/// What cycles are spent on. The first two are a core's ordinary work, and the last seven are reasons why it waits.
enum class Habit : std::uint8_t {
  vector_code,
  scalar_code,
  float_products,
  float_operations,
  library_calls,
  reductions,
  unaligned_access,
  lookups,
  prebuilt_code,
  latencies,
  recurrence,
  aliasing,
  indexing,
  unknown_count,
  long_loop,
  branching_loop,
};
std::string_view name_of(Habit habit);

/// `count` operations that do not depend on each other. A result is ready `latency` cycles after its operation.
struct Step {
  Slot slot;
  int count, latency;
};

struct Price {
  std::vector<Step> steps;  ///< each waits for the one before it
  Bank result = Bank::vector;
  Habit habit = Habit::vector_code;
  int accumulators = 0;     ///< how many of the first operands are read from accumulators
  int late = 0;             ///< the cycles for which those may still be on their way when their step starts
  std::size_t summing = 0;  ///< that step. Those before it prepare the other operands
};

inline constexpr int register_bytes = 64;
inline constexpr int vector_registers = 12;
constexpr int accumulator_registers(Generation generation) { return generation == Generation::npu1 ? 18 : 20; }

inline constexpr int load_latency = 7, store_latency = 5, move_latency = 2;
/// A jump, a call or a return, with its delay slots.
inline constexpr int jump_cycles = 6;

/// The loads or stores that move so many bytes.
int accesses(int bytes, Generation generation);

/// `size` is as its `Instruction` says.
Price price_of(steel_aie::Instruction instruction, int size, Generation generation);

/// The cycles of the library function that does this opcode of LLVM's, or 0 if the core has instructions for it.
int library_cycles(std::string_view opcode, bool on_doubles);

}  // namespace libsteel::timing
