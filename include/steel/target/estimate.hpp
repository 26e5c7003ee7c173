#pragma once

#include <steel/target/cost.hpp>

/// Closed forms of the cycle model, for choosing sizes at compile time. They hold in the steady state: a call's start
/// and end are left out.
namespace libsteel::api::cost {

inline constexpr double lock_operation = 12 + lock_stall;  ///< with its call and its return
inline constexpr double kernel_call = 20;

/// What a well-pipelined kernel asks of a core. The first three are in bytes of vector, and products in multiply-adds.
struct Work {
  std::uint64_t load, store, arithmetic;
  std::uint64_t matrix_products;
  std::uint64_t float_matrix_products;  ///< those of the matrix products that have float factors
  std::uint64_t matrix_operand_bits;    ///< over the others, the sum of A's width times B's width
  std::uint64_t calls;
};

/// The busiest issue slot sets the pace, less what the compiler's loops lose. That loss is fitted.
constexpr double core_cycles(const Work& work, Generation generation, const Machine& machine) {
  const auto real = [](std::uint64_t count) { return static_cast<double>(count); };
  const bool npu1 = generation == Generation::npu1;
  const double slack = machine.tuned_kernels ? 1 : 1.24;
  const double access_bytes = 32 * width(generation), register_bytes = 64;
  const double loads = real(work.load) / (2 * access_bytes), stores = real(work.store) / access_bytes;
  // npu2 has no bfloat16 matrix unit, and builds the product from lanes.
  const double vectors = real(work.arithmetic) / register_bytes + real(work.float_matrix_products) / (npu1 ? 128 : 32) +
                         real(work.matrix_operand_bits) / (256 * 8 * 8 * width(generation));
  const double calls = real(work.calls) * kernel_call;
  if (work.matrix_products == 0) return calls + slack * larger(loads, larger(vectors, stores));
  // The way of a matrix product's sums in and out overlaps nothing.
  return calls + slack * larger(loads, vectors) + (machine.tuned_kernels ? 2.6 : 2.8) * stores;
}

/// One round of a design in which all cores do the same, and transfers overlap the work.
struct Round {
  Work work{};                 ///< of one core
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
