#pragma once

#include <steel/ops/matrix_kernels.hpp>
#include <steel/steel.hpp>

#include <cstdint>

/// Attention on columns of cores. A column takes a block of 64 rows of queries, 16 for each core, and streams the keys
/// and values of their head past them. The heads that share keys and values are rows of one block.
namespace libsteel::api::ops::detail {

template <int HeadSize>
class AttentionDesign {
 public:
  static constexpr int core_queries = 16, block = Target::core_rows * core_queries, step_keys = 32;

 private:
  using Rows = Array<bfloat16, core_queries, HeadSize>;
  using Block = Array<bfloat16, block, HeadSize>;
  using Pairs = Array<bfloat16, step_keys, 2 * HeadSize>;
  using Heads = Array<bfloat16, dynamic, dynamic, HeadSize>;
  using Number = ScalarIn<std::int32_t>;
  using Count = Parameter<std::int32_t>;

  constexpr AttentionDesign(Program& p, int lanes)
      : program_(p),
        lanes_(lanes),
        blocks_(p, "blocks"),
        rows_(p, "rows"),
        group_(p, "group"),
        keys_(p, "keys"),
        reach_(p, "reach"),
        scale_(p, "scale") {
    for (int lane = 0; lane < lanes; ++lane) add_lane(lane);
  }

  constexpr void add_lane(int lane) {
    const kernels::PanelWidths widths = kernels::panel_widths<bfloat16>(program_.target());
    q_.push({program_, {"queries", lane}});
    pairs_.push({program_, {"pairs", lane}});
    out_.push({program_, {"attended", lane}});
    passes_.push({program_, {"passes", lane}});
    const auto queries = q_[lane].cons().template split<Rows>();
    const auto pairs = pairs_[lane].cons().forward().to_stream(kernels::panels<Pairs>(widths.left));
    const auto outs = out_[lane].prod().template join<Rows>();

    const auto body = [lanes = lanes_](Core& core, auto q, auto kv, auto out, auto visible, auto state, auto place,
                                       auto passes, auto blocks, auto rows, auto group, auto keys, auto reach,
                                       auto scale) {
      const auto steps = select(keys > 0, (keys + (step_keys - 1)) / step_keys, 1);
      for (auto pass : core.loop(passes)) {
        const auto first =
            (pass * lanes + place / Target::core_rows) % blocks * block + place % Target::core_rows * core_queries;
        for (auto i : core.loop(core_queries)) {
          const auto seen = (first + i) / group + reach;
          visible[i] = select(first + i < rows, select(seen < keys, seen, keys), 0);
        }
        const auto from = q.acquire();
        const auto to = out.acquire();
        for (auto step : core.loop(steps)) {
          kernels::attend<HeadSize>(from, kv.acquire(), visible, state, to, step, steps, scale);
          kv.release();
        }
        q.release();
        out.release();
      }
    };
    for (int row = 0; row < Target::core_rows; ++row) {
      const int number = places_.size();
      places_.push({program_, {"place", number}});
      queries[row].to_stream(kernels::panels<Rows>(widths.left));
      outs[row].to_stream(kernels::from_panels<Rows>(widths.right));
      const Buffer<Array<std::int32_t, core_queries>> visible{program_, {"visible", number}};
      const Buffer<Array<float, core_queries, HeadSize + 2>> state{program_, {"softmax", number}};
      Worker{program_,
             {"attend", number},
             body,
             queries[row].cons(1),
             pairs.cons(),
             outs[row].prod(1),
             visible,
             state,
             places_[number],
             passes_[lane],
             blocks_,
             rows_,
             group_,
             keys_,
             reach_,
             scale_}
          .stateless();
    }
  }

  constexpr void move(Sequence& host, const auto& q, const auto& pairs, const auto& out, Number keys) const {
    const auto blocks = q.extent(1) / block, all = q.extent(0) * blocks;
    const auto streamed = select(keys > 0, (keys + (step_keys - 1)) / step_keys, 1) * step_keys;
    blocks_.set(blocks);
    for (int number = 0; number < places_.size(); ++number) places_[number].set(number);
    for (int lane = 0; lane < lanes_; ++lane) {
      const auto passes = (all + (lanes_ - 1 - lane)) / lanes_;
      const TensorAccessPattern<Heads> own{lane * Block::size, {passes, Block::size}, {lanes_ * Block::size, 1}};
      passes_[lane].set(passes);
      q_[lane].fill(q, own);
      out_[lane].drain(out, own);
      for (auto pass : host.loop(passes))
        pairs_[lane].fill(pairs, pairs.pattern().at(0, (pass * lanes_ + lane) / blocks).slice(0, 0, streamed));
    }
  }

 public:
  /// Row i of a head's `rows` sees the first `i / group + reach` of its `keys`.
  static constexpr auto record(Program& p, const Name& sequence, int lanes) {
    const ir::Builder::LibraryCode library{builder_of(p)};
    AttentionDesign array{p, lanes};
    return Runtime{p, sequence,
                   [&](Sequence& host, In<Heads> q, In<Array<bfloat16, dynamic, dynamic, 2 * HeadSize>> pairs,
                       Out<Heads> out, Number rows, Number group, Number keys, Number reach, ScalarIn<float> scale) {
                     array.rows_.set(rows);
                     array.group_.set(group);
                     array.keys_.set(keys);
                     array.reach_.set(reach);
                     array.scale_.set(scale);
                     array.move(host, q, pairs, out, keys);
                   }};
  }

 private:
  Program& program_;
  int lanes_;
  Count blocks_, rows_, group_, keys_, reach_;
  Parameter<float> scale_;
  Several<Count> passes_;
  Several<Count> places_;  ///< parameters and not constants, so that all cores share one program
  Several<ObjectFifo<Block>> q_, out_;
  Several<ObjectFifo<Pairs>> pairs_;
};

}  // namespace libsteel::api::ops::detail
