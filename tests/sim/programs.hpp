#pragma once

#include <cstdint>

/// What the stand-in core of the simulator's tests can do. Its table is one `Orders`.
namespace libsteel::test {

enum class Program : std::uint32_t {
  // For each object of the input ring, one of the output ring.
  copy,
  add_count,  ///< adds a static count of objects
  churn,      ///< `argument` rounds of arithmetic, left in the first word
  misbehave,  ///< as the input's first word says, after `argument` idle rounds
  // With no ring on one side or both.
  add_to_stream,
  into_cascade,
  from_cascade,
  generate,
  idle_busily,
};

enum class Mischief : std::uint32_t {
  none,
  null_write,
  divide_by_zero,
  trap,
  abort,
  recurse,
  spin,
  fault,
  throws,
  leave,
  south_lock,
  address_zero,
  over_release,
  write_at,  ///< the byte of the output that the second word names
  read_at,
  read_released,
  signal_program,
};

struct Orders {
  Program program = Program::copy;
  std::uint32_t words = 0;
  std::uint32_t argument = 0;
};

/// Both rings have two objects; locks are space, then data.
inline constexpr std::uint32_t own_memory = 0x70000, own_locks = 48;
inline constexpr std::uint32_t input_at = 0x1000, output_at = 0x8000, object_spacing = 0x2000;
inline constexpr int input_locks = 0, output_locks = 2;

}  // namespace libsteel::test
