#pragma once

#include <steel/ops/branches.hpp>
#include <steel/ops/kernels.hpp>

#include <cstdint>
#include <string_view>

namespace libsteel::api::ops::detail {

inline constexpr int row_tile = 4096;

inline constexpr int rows_revision = 1;

/// Softmax (`Weights` = 0), RMS norm (1) or layer norm (2), for rows of any length.
///
/// A tensor is a run of groups, of which each core of a column takes one at a time. A group is one tile, with as many
/// rows as fit at a multiple of 32 elements; or it is one long row, padded to whole tiles, which passes through its
/// core twice. The weights are `Weights` tiles for each tile of a group.
template <int Weights>
class RowsDesign {
  using Tile = Array<bfloat16, row_tile>;
  using WeightTile = Array<bfloat16, (Weights > 0 ? Weights : 1) * row_tile>;
  using State = Array<float, 4>;
  using Data = Array<bfloat16, dynamic>;
  using Number = Value<std::int32_t>;

  static constexpr int cores = Target::core_rows;
  static constexpr auto kernel =
      kernels::stock<kernels::Instance{"rows", "row_step", Weights, row_tile}, const Tile, const WeightTile, Tile, State,
                     std::int32_t, std::int32_t, float>.needs(kernels::detail::stack + (Weights == 0 ? 4 * row_tile : 0));

  struct Column {
    Branches<Tile, cores> in, out;
    ObjectFifo<WeightTile> weights;
    Parameter<std::int32_t> rounds;
  };

  /// `weights` is one end of a fifo, or none.
  static constexpr auto work = [](Core& core, Consumer<Tile> from, Producer<Tile> to, Object<State> state,
                                  Number rounds, Number columns, Value<float> epsilon, auto... weights) {
    const auto step = [&](const auto& index) {
      const auto x = from.acquire(), y = to.acquire();
      if constexpr (Weights == 0) kernel(x, x, y, state, columns, index, epsilon);
      if constexpr (Weights != 0) kernel(x, weights.acquire()..., y, state, columns, index, epsilon);
      from.release();
    };
    const Number pieces = (columns - 1) / row_tile + 1;
    const auto short_rows = [&] {
      ((void)weights.acquire(), ...);
      for (const auto round : core.loop(rounds)) {
        step(round);
        to.release();
      }
      (weights.release(), ...);
    };
    const auto long_rows = [&] {
      for ([[maybe_unused]] const auto round : core.loop(rounds)) {
        for (const auto piece : core.loop(pieces)) step(piece);
        for (const auto piece : core.loop(pieces)) {
          step(pieces + piece);
          to.release();
          (weights.release(), ...);
        }
      }
    };
    core.when(pieces == 1 && rounds > 0, short_rows, long_rows);
  };

  Several<Column> columns_;
  Parameter<std::int32_t> length_;
  Parameter<float> epsilon_;

  constexpr explicit RowsDesign(Program& p) : length_(p, "columns"), epsilon_(p, "epsilon") {
    for (int column = 0; column < p.target().columns; ++column) {
      Column made{{p, "in", column, true}, {p, "out", column, false}, {}, {p, {"rounds", column}}};
      if constexpr (Weights > 0) made.weights = {p, {"weights", column}, 1};
      for (int row = 0; row < cores; ++row) {
        const auto add_worker = [&](auto... weights) {
          const int core = column * cores + row;
          Worker{p,
                 {"rows", core},
                 work,
                 made.in.pieces[row].cons(),
                 made.out.pieces[row].prod(),
                 Buffer<State>{p, {"state", core}},
                 made.rounds,
                 length_,
                 epsilon_,
                 weights...};
        };
        if constexpr (Weights == 0) add_worker();
        if constexpr (Weights != 0) add_worker(made.weights.cons());
      }
      columns_.push(made);
    }
  }

  constexpr void move(Sequence& host, In<Data> x, Out<Data> y, Number length, const auto&... weights) const {
    host.require(length > 0, "a row has at least one element");
    length_.set(length);
    const Value<std::int64_t> pieces = (length - 1) / row_tile + 1, group = pieces * row_tile, block = group * cores;
    const Value<bool> long_rows = pieces > 1;
    host.require(x.size() % block == 0, "the input is a multiple of four groups of rows");
    host.require(y.size() == x.size(), "the output is as large as the input");
    (host.require(weights.size() == group * Weights, "the weights are whole tiles, as many as a row needs"), ...);

    const Value<std::int64_t> blocks = x.size() / block;
    for (int column = 0; column < columns_.size(); ++column)
      columns_[column].rounds.set(Share{blocks, column, columns_.size()}.count);
    for (int column = 0; column < columns_.size(); ++column) {
      const Share share{blocks, column, columns_.size()};
      const Column& at = columns_[column];
      host.when(share.count > 0, [&] {
        const auto tiles = [&](const Index& passes) {
          return TensorAccessPattern<Data>{
              share.first * block, {share.count, passes, pieces, cores, row_tile}, {block, 0, row_tile, group, 1}};
        };
        (at.weights.fill(weights, weights.pattern().repeat(select(long_rows, share.count, 1))), ...);
        at.in.trunk.fill(x, tiles(select(long_rows, 2, 1)));
        at.out.trunk.drain(y, tiles(1));
      });
    }
  }

 public:
  static constexpr auto record(Program& p, std::string_view name) {
    const ir::Builder::LibraryCode library{builder_of(p)};
    const RowsDesign design{p};
    if constexpr (Weights == 0) {
      return Runtime{p, name, [&](Sequence& host, In<Data> x, Out<Data> y, ScalarIn<std::int32_t> columns) {
                       host.metadata(name, rows_revision);
                       design.epsilon_.set(0.0F);
                       design.move(host, x, y, columns);
                     }};
    } else {
      return Runtime{p, name,
                     [&](Sequence& host, In<Data> x, In<Data> weights, Out<Data> y, ScalarIn<std::int32_t> columns,
                         ScalarIn<float> epsilon) {
                       host.metadata(name, rows_revision);
                       design.epsilon_.set(epsilon);
                       design.move(host, x, y, columns, weights);
                     }};
    }
  }
};

}  // namespace libsteel::api::ops::detail
