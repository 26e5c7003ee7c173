#pragma once

#include <steel/aie/steel_work.h>
#include <steel/target/machine.hpp>
#include <steel/target/tile.hpp>

#include <cstdint>

/// What things cost, in cycles of the array. The timed simulator and the closed-form estimates both read this file.
/// Constants marked as fitted come from benchmarks/timing_measurements.hpp; the others are published for npu1, and
/// assumed for npu2.
namespace libsteel::api::cost {

constexpr double larger(double a, double b) { return a > b ? a : b; }

/// npu2 has twice npu1's streams, loads, stores and integer multipliers.
constexpr double width(Generation generation) { return generation == Generation::npu1 ? 1 : 2; }
constexpr double stream_bytes_per_cycle(Generation generation) { return hw::word_bytes * width(generation); }
constexpr double route_latency(int switches) { return 4.0 * switches - 1; }

inline constexpr double dma_start = 11;       ///< of a tile's channel that has stood still
inline constexpr double next_descriptor = 4;  ///< with its two locks
/// By direction, as a shim's channel sees it: a write to DRAM, then a read.
inline constexpr double shim_start[] = {171, 747}, shim_next_task[] = {179, 325}, shim_slowdown[] = {1, 1.05};
/// A shorter run of adjacent bytes occupies DRAM as long as this one. Fitted.
inline constexpr double dram_run_bytes = 64;
/// Runs that lie a multiple of `aliasing_stride` apart fall on the same few banks, which must open a row for each. So
/// each occupies DRAM at least as long as `aliased_run_bytes`, which is fitted.
inline constexpr std::int64_t aliasing_stride = 4096;
inline constexpr double aliased_run_bytes = 247;

constexpr double dram_bytes_per_cycle(const Machine& machine) { return machine.dram_gb_per_s / machine.clock_ghz; }
/// `stride` is the bytes from the start of one run to that of the next, or 0 if that is not known.
constexpr double dram_waste(double run_bytes, std::int64_t stride = 0) {
  const bool aliased = stride != 0 && stride % aliasing_stride == 0;
  return larger(1, (aliased ? aliased_run_bytes : dram_run_bytes) / run_bytes);
}

constexpr double write_instruction(double words) { return 86 + 14.6 * words; }
inline constexpr double masked_instruction = 210;  ///< and a patch, which also reads before it writes
inline constexpr double wait_instruction = 5000;   ///< from the token's arrival on. Fitted

inline constexpr double lock_operation = 13;  ///< a call, a return and one stall
inline constexpr double kernel_call = 20;
inline constexpr double scalar_access = 6;         ///< fitted
inline constexpr double wide_product_lanes = 3.7;  ///< a cycle. Fitted

/// How far a compiler's loops fall short of one vector operation a cycle. All fitted.
struct Schedule {
  double loop, float_matrix_loop;
  double sum_store;  ///< cycles for each store of a matrix product: its sums' way in and out overlaps nothing
};
constexpr Schedule schedule(const Machine& machine) {
  return machine.tuned_kernels ? Schedule{1, 1, 2.6} : Schedule{1.24, 2.06, 2.8};
}

/// The cycles of a stretch of code. Its busiest issue slot sets the pace.
constexpr double core_cycles(const SteelWork& work, Generation generation, const Machine& machine) {
  const auto real = [](std::uint64_t count) { return static_cast<double>(count); };
  const Schedule slack = schedule(machine);
  const double access_bytes = 32 * width(generation), register_bytes = 64;
  const double loads = real(work.load) / (2 * access_bytes), stores = real(work.store) / access_bytes;
  const double moves = real(work.shuffle + work.conversion) / (register_bytes * width(generation));
  // npu2 has no bfloat16 matrix unit, and builds the product from lanes.
  const double floats = real(work.float_matrix_products) / (generation == Generation::npu1 ? 128 : 32);
  const double vectors = real(work.arithmetic) / register_bytes +
                         real(work.lane_products - work.wide_lane_products) / 32 +
                         real(work.wide_lane_products) / wide_product_lanes +
                         real(work.matrix_operand_bits) / (256 * 8 * 8 * width(generation));
  const double scalars = real(work.scalar_accesses) * scalar_access + real(work.calls) * kernel_call;
  const double others = slack.loop * larger(loads, moves);
  if (work.matrix_products == 0) return scalars + larger(others, slack.loop * larger(vectors, stores));
  const double float_slack = generation == Generation::npu1 ? slack.float_matrix_loop : slack.loop;
  return scalars + larger(others, slack.loop * vectors + float_slack * floats) + slack.sum_store * stores;
}

}  // namespace libsteel::api::cost
