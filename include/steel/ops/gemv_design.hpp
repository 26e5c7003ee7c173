#pragma once

#include <steel/ops/matrix_kernels.hpp>
#include <steel/steel.hpp>

#include <cstdint>

/// A matrix times a vector. DRAM is the limit, so each column streams its own rows, once, and x goes to all cores.
namespace libsteel::api::ops::detail {

/// How a kind of weight is stored and multiplied.
template <class Weight>
struct GemvFormat {
  using Stored = Weight;
  using Input = Weight;
  static constexpr int weights = 1;                   ///< in one `Weight`
  static constexpr int stored = 1;                    ///< the `Stored` elements of one `Weight`
  static constexpr int depth = 512 / sizeof(Weight);  ///< the columns that a core takes at a time
  static constexpr auto kernel = kernels::matvec<Weight, 16, depth>;

  /// Lays a tile out as the kernel reads it.
  static constexpr auto arrange(const auto& tiles) { return tiles; }
};
template <kernels::Quantized Block>
struct GemvFormat<Block> {
  using Stored = std::uint8_t;
  using Input = bfloat16;
  static constexpr int weights = Block::weights;
  static constexpr int stored = sizeof(Block);
  static constexpr int depth = 512;
  static constexpr auto kernel = kernels::matvec_quantized_panels<Block, 16, depth>;

  template <class Tile>
  static constexpr auto arrange(const Consumer<Tile>& tiles) {
    return tiles.from_stream(kernels::from_panels<Tile>(4));
  }
};

template <class Weight, class Result>
struct GemvDesign : GemvFormat<Weight> {
  using Format = GemvFormat<Weight>;
  using Stored = typename Format::Stored;
  using Input = typename Format::Input;
  static constexpr int core_rows = 16, block = Target::core_rows * core_rows;
  static constexpr int run = Format::depth / Format::weights * Format::stored;

  /// A column that has fewer blocks than the others must still take its share of x.
  static constexpr auto body = [](Core& core, auto weights, auto x, auto y, auto sums, auto blocks, auto passes,
                                  auto steps) {
    for ([[maybe_unused]] auto pass : core.loop(blocks)) {
      for (auto i : core.loop(core_rows)) sums[i] = 0;
      for ([[maybe_unused]] auto step : core.loop(steps)) {
        const auto tile = weights.acquire();
        Format::kernel(tile, x.acquire(), sums);
        weights.release();
        x.release();
      }
      const auto results = y.acquire();
      for (auto i : core.loop(core_rows)) results[i] = sums[i];
      y.release();
    }
    for ([[maybe_unused]] auto step : core.loop((passes - blocks) * steps)) {
      x.acquire();
      x.release();
    }
  };

  /// The matrix is padded to whole blocks of rows, and to whole runs.
  static constexpr auto record(Program& p, const Name& sequence, int lanes) {
    const ir::Builder::LibraryCode library{builder_of(p)};
    using Matrix = Array<Stored, dynamic, dynamic>;
    using Results = Array<Result, dynamic>;
    const auto weights = object_fifos<Array<Stored, block, run>>(p, "weights", lanes);
    const auto results = object_fifos<Array<Result, block>>(p, "products", lanes);
    const ObjectFifo<Array<Input, Format::depth>> vector{p, "vector"};
    const Parameter<std::int32_t> passes{p, "most_blocks"}, steps{p, "steps"};
    Several<Parameter<std::int32_t>> blocks;
    for (int lane = 0; lane < lanes; ++lane) {
      blocks.push({p, {"blocks", lane}});
      const auto tiles = weights[lane].cons().template split<Array<Stored, core_rows, run>>();
      const auto pieces = results[lane].prod().template join<Array<Result, core_rows>>();
      for (int row = 0, number = lane * Target::core_rows; row < Target::core_rows; ++row, ++number) {
        const Buffer<Array<kernels::SumOf<Input>, core_rows>> sums{p, {"sums", number}};
        Worker{p,
               {"gemv", number},
               body,
               Format::arrange(tiles[row].cons()),
               vector.cons(),
               pieces[row].prod(),
               sums,
               blocks[lane],
               passes,
               steps};
      }
    }

    return Runtime{
        p, sequence, [&](In<Matrix> w, In<Array<Input, dynamic>> x, Out<Results> y) {
          const auto all = w.extent(0) / block, most = (all + (lanes - 1)) / lanes, width = w.extent(1);
          passes.set(most);
          steps.set(width / run);
          vector.fill(x, x.pattern().repeat(most));
          for (int lane = 0; lane < lanes; ++lane) {
            const auto own = (all + (lanes - 1 - lane)) / lanes;
            blocks[lane].set(own);
            weights[lane].fill(
                w, TensorAccessPattern<Matrix>{
                       lane * block * width, {own, width / run, block, run}, {lanes * block * width, run, width, 1}});
            results[lane].drain(y, TensorAccessPattern<Results>{lane * block, {own, block}, {lanes * block, 1}});
          }
        }};
  }
};

}  // namespace libsteel::api::ops::detail
