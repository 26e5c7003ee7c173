#pragma once

#include <steel/kernels/mmul_plan.hpp>
#include <steel/ops/matrix_kernels.hpp>
#include <steel/target/estimate.hpp>

#include <cstdint>

/// The sizes and depths of `Gemm`: of all that fit, those that the cost estimate finds fastest.
namespace libsteel::api::ops {

struct GemmTiling {
  int m, k, n;  ///< a core keeps m by n sums, and k rows of B
  /// The rows of A that it holds at a time. Few of them leave room for a deep k, and each step of k costs a load and a
  /// store of all sums.
  int strip;
  int run;                               ///< the columns of A, and rows of B, that a memory tile fetches at a time
  int core_depth = 1, memory_depth = 2;  ///< of C
  /// Of A and B in a memory tile. A third keeps DRAM busy while the cores hand over their sums.
  int fetch_depth = 2;
  /// Whether a core hands over each strip of sums as soon as it is complete. Then it needs no second tile of them to
  /// go on working, but it has more objects to keep track of.
  bool hands_over_strips = false;
};

constexpr int bytes_of(steel_kernels::Factors factors) { return factors == steel_kernels::Factors::int8 ? 1 : 2; }

/// Multiply-adds a cycle on the whole array, for a product of that depth and of many blocks.
constexpr double gemm_rate(const GemmTiling& tiling, steel_kernels::Factors factors, Target target,
                           const Machine& machine, int depth = 4096) {
  const auto [m, k, n, strip, run, core_depth, memory_depth, fetch_depth, hands_over_strips] = tiling;
  const double bytes = bytes_of(factors), steps = static_cast<double>(depth) / k, sum_bytes = 4.0 * m * n;
  const auto count = [](double real) { return static_cast<std::uint64_t>(real); };
  const double products = static_cast<double>(m) * n * depth, calls = steps * m / strip;

  cost::Round block;
  block.work.matrix_products = count(products);
  if (factors == steel_kernels::Factors::bfloat16) {
    block.work.float_matrix_products = count(products);
  } else {
    block.work.matrix_operand_bits = count(products * (factors == steel_kernels::Factors::int16 ? 16 * 16 : 8 * 8));
  }
  block.work.store = count((steps + 1) * sum_bytes);
  block.work.calls = count(calls);
  block.lock_operations = 2 * (calls + steps + (hands_over_strips ? m / strip : 1));
  block.stream_bytes = cost::larger(cost::larger(m, n) * depth * bytes, Target::core_rows * sum_bytes);
  block.dram_read_bytes = (Target::core_rows * m * cost::dram_waste(run * bytes) + target.columns * n) * depth * bytes;
  block.dram_written_bytes = target.cores() * sum_bytes * cost::dram_waste(4 * n);
  block.exposed_bytes = core_depth == 1 && !hands_over_strips ? sum_bytes : 0;
  return target.cores() * products / cost::cycles(block, target.generation, machine);
}

namespace detail {

constexpr bool is_power_of_two(int number) { return (number & (number - 1)) == 0; }

/// With the deepest k, a multiple of 16 or a power of two, that a core has room for. It is 0 if something does not fit.
constexpr GemmTiling filled(int m, int n, int strip, int core_depth, int bytes, bool power_of_two) {
  constexpr int table_bytes = 512, least_run_bytes = 384;
  const int room = hw::resources(hw::TileKind::compute).memory_bytes - kernels::product_stack_bytes - table_bytes;
  int k = (room - core_depth * 4 * m * n) / (2 * (strip + n) * bytes) / 16 * 16;
  if (k <= 0) return {};
  while (power_of_two && !is_power_of_two(k)) k &= k - 1;
  int run = k;
  while (run * bytes < least_run_bytes) run += power_of_two ? run : k;
  const int fetched = (m + n) * run * bytes, column = Target::core_rows * 4 * m * n;
  for (const int fetch_depth : {3, 2}) {
    const int columns = (hw::resources(hw::TileKind::memory).memory_bytes - fetch_depth * fetched) / column;
    if (columns > 0) return {m, k, n, strip, run, core_depth, columns > 1 ? 2 : 1, fetch_depth};
  }
  return {};
}

}  // namespace detail

/// Sizes that are not powers of two must gain 5%, since they make a call pad the commonest shapes. Handing over strips
/// must gain 1.3%, since it takes longer to check.
constexpr GemmTiling gemm_tiling(Target target, steel_kernels::Factors factors, const Machine& machine) {
  GemmTiling best{};
  double best_rate = 0;
  const auto consider = [&](const GemmTiling& tiling) {
    if (tiling.k == 0) return;
    const bool handy = detail::is_power_of_two(tiling.m * tiling.k * tiling.n);
    const double favour = (handy ? 1.05 : 1) * (tiling.hands_over_strips ? 1 : 1.013);
    if (const double rate = gemm_rate(tiling, factors, target, machine) * favour; rate > best_rate) {
      best = tiling;
      best_rate = rate;
    }
  };
  // Smaller tiles gain at most a few percent, and then only while DRAM keeps up.
  for (int m = 64; m <= 192; m += 16)
    for (int n = 64; n <= 128; n += 32)
      for (const int strip : {16, 32, m})
        for (int choice = 0; choice < 4 && m % strip == 0; ++choice) {
          GemmTiling tiling = detail::filled(m, n, strip, 1 + choice / 2, bytes_of(factors), choice % 2 == 0);
          consider(tiling);
          // Each object takes a descriptor, and A and B have four.
          tiling.hands_over_strips = true;
          if (tiling.core_depth == 1 && m / strip + 4 <= hw::resources(hw::TileKind::compute).descriptors)
            consider(tiling);
        }
  return best;
}

}  // namespace libsteel::api::ops
