#pragma once

#include <steel/target/cost.hpp>

/// Closed forms of the cycle model, for choosing sizes at compile time. They hold in the steady state: a call's start
/// and end are left out.
namespace libsteel::api::cost {

/// One round of a design in which all cores do the same, and transfers overlap the work.
struct Round {
  SteelWork work{};            ///< of one core
  double lock_operations = 0;  ///< of one core
  double stream_bytes = 0;     ///< on the busiest stream
  double dram_read_bytes = 0, dram_written_bytes = 0;
  double exposed_bytes = 0;  ///< that a core waits for, since it has no second object to work on
};

constexpr double cycles(const Round& round, Generation generation, const Machine& machine) {
  const double rate = stream_bytes_per_cycle(generation);
  const double core = core_cycles(round.work, generation, machine) + round.lock_operations * lock_operation +
                      round.exposed_bytes / rate;
  const double dram = machine.dram_each_way ? larger(round.dram_read_bytes, round.dram_written_bytes)
                                            : round.dram_read_bytes + round.dram_written_bytes;
  const double data = larger(round.stream_bytes / rate, dram / dram_bytes_per_cycle(machine));
  return larger(core, data);
}

}  // namespace libsteel::api::cost
