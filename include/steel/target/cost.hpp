#pragma once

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

inline constexpr double lock_stall = 1;
/// For each element of the arguments of a prebuilt kernel, whose code the model cannot see. Fitted.
inline constexpr double scalar_access = 6;

}  // namespace libsteel::api::cost
