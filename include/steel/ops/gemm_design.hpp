#pragma once

#include <steel/ops/gemm_tiling.hpp>
#include <steel/ops/matrix_kernels.hpp>
#include <steel/steel.hpp>
#include <steel/target/precision.hpp>

#include <cstdint>

/// A matrix product on the whole array. Each core keeps one tile of C until its sum is complete. A tile of A goes to a
/// whole row of cores, and one of B to a whole column.
namespace libsteel::api::ops {

using api::Precision;

/// What `Gemm` uses on a generation.
template <kernels::Factor T, Precision P, Generation On>
inline constexpr GemmTiling chosen_tiling = gemm_tiling(
    On == Generation::npu1 ? npu1 : npu2,
    P == Precision::bfp16 ? steel_kernels::Factors::bfp16 : steel_kernels::factors_of<T>, typical_machine(On));

namespace detail {

inline constexpr int gemm_revision = 1;

template <kernels::Factor T, Precision P, GemmTiling Tiling>
class GemmDesign {
  static constexpr int m = Tiling.m, k = Tiling.k, n = Tiling.n, strip = Tiling.strip, run = Tiling.run;
  /// The rows of sums that a core hands over at a time.
  static constexpr int piece = Tiling.hands_over_strips ? strip : m;
  static constexpr int core_rows = Target::core_rows;
  using Sum = kernels::SumOf<T>;
  using StripA = Array<T, strip, k>;
  using TileB = Array<T, k, n>;
  using TileC = Array<Sum, m, n>;
  using PieceC = Array<Sum, piece, n>;
  using RunA = Array<T, m, run>;
  using RunB = Array<T, run, n>;
  using ColumnC = Array<Sum, core_rows * m, n>;
  using Count = Parameter<std::int32_t>;

  static constexpr void multiply(const auto&... arguments) {
    if constexpr (P == Precision::bfp16) {
      kernels::matmul_strip_bfp16<piece, k, n, strip>(arguments...);
    } else {
      kernels::matmul_strip<T, piece, k, n, strip>(arguments...);
    }
  }

  /// One tile of C, of which only so many rows and columns are wanted.
  static constexpr void sum_whole(Core& core, auto a, auto b, auto c, auto steps, auto depth, auto rows, auto columns) {
    const auto sums = c.acquire();
    for (auto step : core.loop(steps)) {
      const auto right = b.acquire();
      const auto wanted = select(step * k < depth, rows, 0);
      for (auto part : core.loop(m / strip)) {
        multiply(a.acquire(), right, sums, part * strip, wanted, columns, step);
        a.release();
      }
      b.release();
    }
    c.release();
  }

  /// The same, but the first step takes each strip only when it needs it, and the last gives each up at once.
  static constexpr void sum_strips(Core& core, auto a, auto b, auto c, auto steps, auto depth, auto rows,
                                   auto columns) {
    const auto add = [&](const auto& right, const auto& sums, const auto& step, const auto& part) {
      multiply(a.acquire(), right, sums, 0, select(step * k < depth, rows - part * strip, 0), columns, step);
      a.release();
    };
    for (auto step : core.loop(steps - 1)) {
      const auto right = b.acquire();
      for (int part = 0; part < m / strip; ++part) add(right, c.acquire(part + 1)[part], step, part);
      b.release();
    }
    const auto right = b.acquire();
    for (auto part : core.loop(m / strip)) {
      add(right, c.acquire(), steps - 1, part);
      c.release();
    }
    b.release();
  }

  constexpr explicit GemmDesign(Program& p)
      : program_(p),
        width_(p.target().columns),
        down_(p, "blocks_down"),
        across_(p, "blocks_across"),
        steps_(p, "steps"),
        depth_(p, "depth") {
    p.require(width_ >= core_rows, "gemm needs at least 4 columns of cores, but ", p.target(), " has ", width_);
    p.require(P == Precision::full || p.target().generation == Generation::npu2, "gemm has bfp16 only on npu2");
    if (width_ < core_rows) width_ = core_rows;
    const kernels::PanelWidths widths = kernels::panel_widths<T>(p.target());

    Several<ObjectFifo<RunA>> tiles_a;
    for (int row = 0; row < core_rows; ++row) {
      const int col = row * width_ / core_rows;
      rows_.push({p, {"rows", row}});
      a_.push(ObjectFifo<RunA>{p, {"a", row}, Tiling.fetch_depth}.host_at({col, 0}));
      tiles_a.push(a_[row].cons().at({col, 1}).forward());
      // Step by step, then strip by strip, and each strip in panels.
      tiles_a[row].to_stream(TensorAccessPattern<RunA>{
          0, {run / k, m / strip, k / widths.left, strip, widths.left}, {k, strip * run, widths.left, run, 1}});
    }
    for (int col = 0; col < width_; ++col) add_column(col, tiles_a, widths.right);
  }

  constexpr void add_column(int col, const Several<ObjectFifo<RunA>>& tiles_a, int panel) {
    columns_.push({program_, {"columns", col}});
    b_.push(ObjectFifo<RunB>{program_, {"b", col}, Tiling.fetch_depth}.host_at({col, 0}));
    c_.push(ObjectFifo<ColumnC>{program_, {"c", col}, Tiling.memory_depth}.host_at({col, 0}));
    const auto tiles_b = b_[col].cons().at({col, 1}).forward();
    tiles_b.to_stream(TensorAccessPattern<RunB>{}.tile({k, panel}));
    const auto tiles_c = c_[col].prod().at({col, 1}).template join<TileC>();

    const auto body = [width = width_](Core& core, auto a, auto b, auto c, auto down, auto across, auto steps,
                                       auto depth, auto rows, auto columns) {
      for (auto i : core.loop(down)) {
        for (auto j : core.loop(across)) {
          const auto rows_left = rows - i * (core_rows * m), columns_left = columns - j * (width * n);
          if constexpr (Tiling.hands_over_strips) {
            sum_strips(core, a, b, c, steps, depth, rows_left, columns_left);
          } else {
            sum_whole(core, a, b, c, steps, depth, rows_left, columns_left);
          }
        }
      }
    };
    for (int row = 0; row < core_rows; ++row) {
      tiles_c[row].to_stream(kernels::from_panels<PieceC>(panel));
      Worker{program_,
             {"gemm", col * core_rows + row},
             body,
             tiles_a[row].template cons<StripA>(2),
             tiles_b.template cons<TileB>(2),
             tiles_c[row].template prod<PieceC>(Tiling.core_depth * m / piece),
             down_,
             across_,
             steps_,
             depth_,
             rows_[row],
             columns_[col]}
          .at({col, 2 + row});
    }
  }

  constexpr void set_counts(const auto& a, const auto& c, auto rows, auto depth, auto columns) const {
    down_.set(c.extent(0) / (core_rows * m));
    across_.set(c.extent(1) / (width_ * n));
    steps_.set(a.extent(1) / k);
    depth_.set(depth);
    for (int row = 0; row < core_rows; ++row) rows_[row].set(rows - row * m);
    for (int col = 0; col < width_; ++col) columns_[col].set(columns - col * n);
  }

  constexpr void move(const auto& a, const auto& b, const auto& c) const {
    const auto down = c.extent(0) / (core_rows * m), across = c.extent(1) / (width_ * n);
    const auto runs = a.pattern().tile({m, run}).split(0, core_rows);
    const auto strips = b.pattern().split(0, width_);
    const auto sums = c.pattern().tile({core_rows * m, n}).split(1, width_);
    for (int row = 0; row < core_rows; ++row) a_[row].fill(a, runs.at(1, row).repeat(across, 1));
    for (int col = 0; col < width_; ++col) {
      b_[col].fill(b, strips.at(1, col).repeat(down));
      c_[col].drain(c, sums.at(2, col));
    }
  }

 public:
  /// A and C are padded to whole blocks, and B lies in panels of n columns. The numbers are the extents without
  /// padding.
  static constexpr auto record(Program& p) {
    const ir::Builder::LibraryCode library{builder_of(p)};
    GemmDesign array{p};
    return Runtime{p, [&](Sequence& host, In<Array<T, dynamic, dynamic>> a, In<Array<T, dynamic, dynamic, dynamic>> b,
                          Out<Array<Sum, dynamic, dynamic>> c, ScalarIn<std::int32_t> rows,
                          ScalarIn<std::int32_t> depth, ScalarIn<std::int32_t> columns) {
                     host.metadata("gemm", gemm_revision);
                     host.metadata("m", m);
                     host.metadata("n", n);
                     host.metadata("run", run);
                     array.set_counts(a, c, rows, depth, columns);
                     array.move(a, b, c);
                   }};
  }

 private:
  Program& program_;
  int width_;
  Count down_, across_, steps_, depth_;
  Several<Count> rows_, columns_;  ///< from the first of each row, or column, of cores to the end of C
  Several<ObjectFifo<RunA>> a_;
  Several<ObjectFifo<RunB>> b_;
  Several<ObjectFifo<ColumnC>> c_;
};

}  // namespace detail
}  // namespace libsteel::api::ops
