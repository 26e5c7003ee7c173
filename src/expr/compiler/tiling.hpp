#pragma once

#include "expr/compiler/matrices.hpp"
#include "expr/compiler/plan.hpp"

#include <steel/target/cost.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

namespace libsteel::arrays {

/// A product of `rows` x `depth` x `columns`.
struct Product {
  Size rows = 0;
  std::int64_t depth = 0, columns = 0;
  Matrices kind = {};
  View left = {}, right = {};
  bool is_packed = false;  ///< the right side is weights of `format`, and not a row-major matrix
  Format format = Format::bf16;
  Scalar type = Scalar::none;  ///< in which the result is stored
  View destination = {};       ///< where the result is wanted, if anywhere
  int sharers = 1;             ///< the products with this left side
  bool reads_rows = false;     ///< its epilogue reads an array with a row for each of the result's

  [[nodiscard]] steel_kernels::Packing packing() const { return steel_kernels::packing_of(format); }
  [[nodiscard]] bool is_decoded() const { return is_packed && kind.type == Scalar::bf16 && format != Format::bf16; }
  /// Whether a core must rearrange or decode the right side.
  [[nodiscard]] bool needs_preparing() const { return is_decoded() || (!is_packed && kind.type != Scalar::i32); }
};

/// How a product is dealt to the cores. Each keeps `m` by `n` sums until they are complete. The left side comes along
/// the rows of cores, and the right side down the columns.
struct Tiling {
  const Product* product = nullptr;
  const Fabric* fabric = nullptr;
  /// 0: the rows of cores have different rows of the result, a piece's worth each in turn. Else so many of them have
  /// different columns, and all the rows.
  int splits = 0;
  int m = 0, n = 0;
  int depth = 0;            ///< of the left side, that a core takes at a time
  int strip = 0;            ///< and the rows of that
  bool is_blocked = false;  ///< the left side has been through the `BlockEngine`
  /// For a result with few columns: all cores have the same columns, and each has its own rows. Then the right side
  /// comes along, and the left side down.
  bool is_tall = false;

  [[nodiscard]] Way left_way() const { return is_tall ? Way::down : Way::along; }
  [[nodiscard]] Way right_way() const { return is_tall ? Way::along : Way::down; }
  /// The columns of cores that have different columns of the result, and those that have different rows.
  [[nodiscard]] int across() const { return is_tall ? 1 : fabric->columns; }
  [[nodiscard]] int stacked() const {
    return is_tall ? static_cast<int>(std::clamp<std::int64_t>(
                         base::divide_up<std::int64_t>(product->rows.typical(), fabric->rows * std::int64_t{m}), 1,
                         fabric->columns))
                   : 1;
  }
  /// The rows of the result that the array has at a time, unless it `splits`.
  [[nodiscard]] std::int64_t block() const { return std::int64_t{fabric->rows} * m * stacked(); }

  /// The bytes of a row of a core's results, and the rows of those in a piece.
  [[nodiscard]] std::int64_t width() const { return std::int64_t{n} * bytes_of(product->type); }
  [[nodiscard]] int piece_rows() const { return static_cast<int>(fabric->piece / width()); }
  /// The columns of the result that a column of cores has in each round.
  [[nodiscard]] int span() const { return n * std::max(splits, 1); }
  [[nodiscard]] std::int64_t spans() const { return base::divide_up<std::int64_t>(product->columns, span()); }
  /// How many tiles a core has in each round.
  [[nodiscard]] Size downs() const { return splits > 0 ? 1 : ceil_div(product->rows, block()); }

  /// Of the right side, that a core takes at a time.
  [[nodiscard]] int step_depth() const { return std::max(depth, product->is_packed ? product->packing().depth : 0); }
  [[nodiscard]] std::int64_t steps() const { return base::divide_up<std::int64_t>(product->depth, step_depth()); }
  [[nodiscard]] std::int64_t right_bytes() const {
    return product->is_packed ? steel_kernels::packed_bytes(product->packing(), n, step_depth())
                              : product->kind.bytes(n, depth);
  }
  [[nodiscard]] std::int64_t streamed_rows() const { return splits > 0 && strip == m ? product->rows.constant() : m; }
  /// Of so many rows of the left side, for one `depth`.
  [[nodiscard]] std::int64_t left_bytes(std::int64_t rows) const {
    return is_blocked ? rows / 8 * product->kind.set_bytes(depth) : rows * depth * product->kind.size();
  }

  /// Whether it is `add_row_product` that multiplies.
  [[nodiscard]] bool is_by_lanes() const {
    return product->rows == 1 && m == 4 && fabric->target.generation == Generation::npu2;
  }
  [[nodiscard]] bool writes_destination() const {
    return product->destination.exists() && splits == 0 && product->columns % n == 0;
  }

  /// Whether few rows would wait for many columns of weights that are only padding.
  [[nodiscard]] bool is_wasteful() const {
    constexpr int one_in = 25;
    return fabric->few_rows && product->is_packed &&
           spans() * span() > base::round_up(product->columns, 32) + product->columns / one_in;
  }

  /// An estimate for the whole product. A step takes as long as the slowest of its core, its streams and DRAM.
  [[nodiscard]] double cycles() const {
    const Product& p = *product;
    const Generation generation = fabric->target.generation;
    const double dram = cost::dram_bytes_per_cycle(typical_machine(generation)),
                 stream = cost::stream_bytes_per_cycle(generation);
    const double rounds = real(base::divide_up<std::int64_t>(spans(), across())),
                 busy = real(spans()) / rounds * stacked();
    const double left = real(left_bytes(streamed_rows())) * step_depth() / depth * (is_tall ? fabric->rows : 1);
    const double right = real(right_bytes()) * std::max(splits, 1), ports = splits > 0 ? splits : fabric->rows;
    const double read =
        left * (is_blocked ? 1 : cost::dram_waste(depth * p.kind.size(), p.left.pitch)) * (is_tall ? busy : ports) +
        right * (p.is_packed ? 1 : cost::dram_waste(n * p.kind.size(), p.right.pitch)) * (is_tall ? ports : busy);
    // A core waits for what its ring cannot hold.
    const auto beyond_ring = [&](double bytes, Way way) {
      return std::max(0.0, bytes - fabric->inflow(way).ring_bytes()) / stream;
    };
    const double waiting = beyond_ring(right, right_way()) + beyond_ring(left * strip / m, left_way()) * m / strip;
    // Weights pile up in the memory tiles while the host waits. With few rows, it counts how soon the cores catch up.
    const double own = std::max({core_cycles() + waiting, left / stream, right / stream});
    const double step = std::max(own, read / dram) + own * (fabric->few_rows ? 0.75 : 0.125);

    const double given = real(base::round_up(m, piece_rows()) * width() * fabric->rows);
    const double giving = std::max(0.0, given - 2 * fabric->rows * fabric->piece) * std::max(1 / stream, busy / dram);
    // Where a core's rows lie in several runs, each tile takes a task of its own on each stream.
    constexpr double per_task = 3000, per_result = 3;
    const double tasks = splits == 0 && !is_tall && m > piece_rows() && p.depth > depth ? fabric->rows * per_task : 0;
    const double tile = std::max(real(steps()) * step + m * n * per_result + giving, tasks);

    const auto pass = [&](std::int64_t bytes) {
      return real(p.rows.typical() * bytes) / dram + fabric->columns * cost::wait_instruction;
    };
    return rounds * real(downs().typical()) * tile +
           cost::wait_instruction * real(std::min<std::int64_t>(spans(), across()) * stacked()) +
           (p.destination.exists() && !writes_destination() ? pass(p.columns * bytes_of(p.type)) : 0) +
           (is_blocked ? pass(p.depth * p.kind.size()) / p.sharers : 0);
  }

 private:
  static double real(std::int64_t number) { return static_cast<double>(number); }

  /// For one step, from the cycle model's figures for the primitives.
  [[nodiscard]] double core_cycles() const {
    constexpr double per_step = 350, per_taken_byte = 1.0 / 30, per_tiled_byte = 1.0 / 18, per_weight = 0.15,
                     per_converted = 0.065;
    const Product& p = *product;
    const double left = real(std::int64_t{m} * depth), right = real(std::int64_t{n} * depth);
    const double converted = p.kind.bfp16 ? right + (is_blocked ? 0 : left) : 0;
    const double multiplying = is_by_lanes() ? right / 30 : p.kind.cycles(fabric->target.generation, m, n, depth);
    const double slice = multiplying + per_step * (strip == m ? 1 : 1 + m / strip) + converted * per_converted +
                         real(left_bytes(m)) * (per_taken_byte + (is_blocked || is_by_lanes() ? 0 : per_tiled_byte)) +
                         right * (p.is_decoded()        ? per_weight
                                  : p.needs_preparing() ? p.kind.size() * per_tiled_byte
                                                        : 0);
    return slice * step_depth() / depth + real(right_bytes()) * per_taken_byte;
  }
};

/// Those that may fit a core, the fastest first.
inline std::vector<Tiling> tilings_of(const Product& p, const Fabric& fabric) {
  constexpr int most_sums = 8192, most_split_rows = 128;
  std::multimap<std::pair<bool, double>, Tiling> all;
  const auto add = [&](Tiling t) {
    for (t.depth = 64; t.depth <= 256 && t.m * t.n <= most_sums; t.depth += 64) {
      // Weights end with their last unit, and what lies behind may not be finite.
      const int unit = p.is_packed ? p.packing().depth : 64;
      if ((unit > 64 ? unit : base::round_up(p.depth, 64)) % t.depth != 0) continue;
      for (t.strip = t.m; t.strip == t.m || (!t.is_tall && t.strip % 16 == 0 && t.m % t.strip == 0); t.strip /= 2)
        all.emplace(std::pair{t.is_wasteful(), t.cycles()}, t);
    }
  };
  for (int n = !p.is_packed && p.kind.size() == 1 ? 64 : 32; n <= (p.is_packed || p.kind.size() > 1 ? 128 : 256);
       n *= 2) {
    for (int splits = 1; at_most(p.rows, most_split_rows) == 1 && splits <= fabric.rows; splits *= 2)
      add({&p, &fabric, splits, p.kind.padded(p.rows.constant()), n});
    for (Tiling t{&p, &fabric, 0, 16, n}; t.m <= 256 && !p.reads_rows; t.m += 16)
      if (t.m % t.piece_rows() == 0) {
        add(t);
        if (t.piece_rows() % 8 == 0 && p.kind.type != Scalar::i32) add({&p, &fabric, 0, t.m, n, 0, 0, true});
        if (t.m == t.piece_rows()) add({&p, &fabric, 0, t.m, n, 0, 0, false, true});
      }
  }
  std::vector<Tiling> sorted;
  sorted.reserve(all.size());
  for (const auto& [cost, tiling] : all) sorted.push_back(tiling);
  return sorted;
}

}  // namespace libsteel::arrays
