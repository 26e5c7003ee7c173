#pragma once

#include "expr/compiler/decompose.hpp"
#include "expr/compiler/matrices.hpp"

#include <cstdint>

namespace libsteel::arrays {

/// A core's part in attention: a tile of queries, token by token and head by head, meets the keys a few at a time. Its
/// state is the weighted values, and then each query's total and peak.
class AttentionTile {
 public:
  /// The counters with the first key of a step, the first token's last key, and the number of keys.
  static constexpr int key = first_spare, last = first_spare + 4, end = first_spare + 8;
  /// And those with the sets of queries, and with those whose peaks move in a step: all or none.
  static constexpr int all_sets = first_spare + 12, moving_sets = first_spare + 16;

  const int columns;  ///< of a head, as the cores read it
  const int keys;     ///< in a step
  const int tokens, heads;
  bool sees_all = false;  ///< every query sees every key of every step

  static int most_queries(std::int64_t head) { return static_cast<int>(2048 / head_pitch(head)); }

  AttentionTile(const Fabric& fabric, std::int64_t head, const api::expr::AttentionOptions& options, int token_count,
                int head_count)
      : columns(static_cast<int>(base::round_up(head, 32))),
        keys(head_pitch(head) == 64    ? 64
             : head_pitch(head) == 256 ? 16
                                       : 32),
        tokens(token_count),
        heads(head_count),
        head_(head),
        o_(options),
        kind_{Scalar::bf16, fabric.bfp16 && keys >= 32, fabric.division.is_lean && token_count > 1} {}

  [[nodiscard]] std::int64_t row_bytes() const { return 2 * std::int64_t{columns}; }
  [[nodiscard]] std::int64_t state_bytes() const { return sums_bytes_ + 2 * numbers_bytes_; }
  [[nodiscard]] int state() const { return state_; }

  /// Takes the queries, one tile for each column of cores. `last` must be set by the time its code runs.
  void start(Step& step, int active_columns) const {
    step.along = {tokens * heads * row_bytes(), raw_, active_columns, Apart::columns};
    kind_.clear_tails(step, raw_, tokens * heads, columns, head_);
    kind_.tile(step, kind_.bfp16 ? tiled_ : queries_, raw_, rows_, columns, false);
    if (kind_.bfp16) Matrices::to_bfp16(step, queries_, tiled_, rows_ * columns, false);
    if (!sees_all) step.run("set_reaches", reaches_, last, tokens, heads, o_.causal ? 1 : 0);
    clear(step);
  }

  void clear(Step& step) const {
    step.run("fill", state_, (sums_bytes_ + numbers_bytes_) / line, Wide{0});
    // The new peaks follow the old, and equal them between steps.
    step.run("fill", peaks(state_), 2 * numbers_bytes_ / line, Wide{-1e29F});
    step.run("count", all_sets, zero, zero, 0, Wide{sets_}, Wide{0});
  }

  /// How a step's keys, or its values, arrive.
  struct Feed {
    Way way = Way::down;
    Take take;
    Scalar type = Scalar::bf16;
  };
  /// Of the part of a bias that belongs to a step.
  [[nodiscard]] std::int64_t bias_bytes() const { return std::int64_t{4} * tokens * keys; }

  /// Adds the next keys and their values. Any bias comes along the rows. The first key then moves on by `stride`.
  [[nodiscard]] Vec<Step> add_keys(const Feed& of_keys, const Feed& of_values, Take of_bias, int stride) const {
    Vec<Step> steps;
    Step first = receive(of_keys), second = receive(of_values);
    const int scores = kind_.bfp16 ? tiled_ : raw_, weights = kind_.bfp16 ? raw_ : weights_, elements = keys * columns;
    const int right = kind_.bfp16 ? raw_ : tiled_;
    kind_.clear_tails(first, raw_, keys, columns, head_);
    kind_.tile(first, tiled_, raw_, keys, columns, false);
    if (kind_.bfp16) Matrices::to_bfp16(first, raw_, tiled_, elements, false);
    if (!kind_.bfp16) first.run("transpose_blocks", tiled_, elements / 256);
    first.run("fill", scores, numbers_bytes_ * (keys / 8) / line, Wide{0});
    kind_.multiply(first, scores, queries_, right, rows_, keys, columns);
    if (o_.softcap > 0)
      first.run("cap_scores", scores, 2 * sets_ * (keys / 8), Wide{o_.scale / o_.softcap}, Wide{o_.softcap / o_.scale});
    if (of_bias.bytes > 0) {
      of_bias.to = right;
      steps.push(std::exchange(first, {.along = of_bias}));
      first.run("bias_scores", scores, right, tokens, heads, keys / 8);
    }
    if (!sees_all)
      first.run("hide", scores, reaches_, key, last, o_.causal ? tokens - 1 : 0,
                Wide{o_.window > 0 ? o_.window : INT32_MAX}, sets_, keys / 8);
    constexpr float lag = 2;  // a weight may reach e to this
    first.run("find_peaks", new_peaks_, moving_sets, peaks(state_), scores, sets_, keys / 8, Wide{lag / o_.scale});
    raise(first, state_);
    weigh(first, weights, state_ + sums_bytes_, scores, all_sets, keys / 8);
    if (kind_.bfp16) Matrices::to_bfp16(first, weights_, weights, rows_ * keys, false);

    // What lies behind the last key may not be finite.
    if (!sees_all) second.run("clear_rows", raw_, key, end, keys, row_bytes() / line);
    kind_.tile(second, tiled_, raw_, keys, columns, true);
    if (kind_.bfp16) Matrices::to_bfp16(second, raw_, tiled_, elements, true);
    kind_.multiply(second, state_, weights_, right, rows_, columns, keys);
    second.run("count", key, key, zero, 0, Wide{stride}, Wide{0});
    steps.push(first);
    steps.push(second);
    return steps;
  }

  /// Takes another core's state, which has `bytes` with its padding, and adds it.
  [[nodiscard]] Step merge(std::int64_t bytes) const {
    Step step{.along = {bytes, raw_}};
    step.run("find_peaks", new_peaks_, moving_sets, peaks(state_), peaks(raw_), sets_, 1, Wide{0.0F});
    raise(step, raw_);
    raise(step, state_);
    step.run("binary<fused::add, float, float>", queries_, state_, raw_, (sums_bytes_ + numbers_bytes_) / vector_bytes,
             vector_bytes, vector_bytes);
    step.run("move", state_, queries_, 1, (sums_bytes_ + numbers_bytes_) / line, 0, 0, line);
    return step;
  }

  /// Gives the results, as a row of heads for each token, in pieces of `width`.
  [[nodiscard]] Step finish(std::int64_t width, std::int64_t piece) const {
    const std::int64_t head_bytes = 2 * head_pitch(head_), pitch = heads * head_bytes;
    Step step{.give = {pitch / width * piece, tiled_, tokens == 1 ? 0 : pitch, width}};
    step.run("invert_totals", factors_, state_ + sums_bytes_, 2 * sets_);
    step.run("rescale", state_, factors_, all_sets, columns / 8);
    step.run("untile", raw_, state_, sets_, columns / 16, sums_bytes_ / sets_, 0);
    step.run("convert<bfloat16, float>", tiled_, raw_, tokens * heads, columns / lanes, head_bytes, 4 * columns);
    return step;
  }

 private:
  [[nodiscard]] int peaks(int state) const { return state + sums_bytes_ + numbers_bytes_; }

  /// A step that brings keys or values to `raw_`, in `bfloat16`.
  [[nodiscard]] Step receive(const Feed& feed) const {
    Step step;
    step.take(feed.way) = feed.take;
    step.take(feed.way).to = feed.type == f16 ? tiled_ : raw_;
    if (feed.type == f16) step.run("decode_numbers<Format::f16>", raw_, tiled_, keys * columns / lanes);
    return step;
  }

  void weigh(Step& step, int weights, int totals, int scores, int sets, int blocks) const {
    constexpr float log2_e = 1.442695F, beyond_range = 89;
    step.run("weigh", weights, totals, scores, new_peaks_, sets, blocks, Wide{o_.scale * log2_e},
             Wide{beyond_range / o_.scale});
  }

  /// Brings a state to the new peaks. Its old peaks are weighed like scores.
  void raise(Step& step, int state) const {
    weigh(step, factors_, weights_, peaks(state), moving_sets, 1);
    step.run("rescale", state, factors_, moving_sets, columns / 8);
    step.run("rescale", state + sums_bytes_, factors_, moving_sets, 1);
    step.run("move", peaks(state), new_peaks_, 1, numbers_bytes_ / line, 0, 0, line);
  }

  std::int64_t head_;
  api::expr::AttentionOptions o_;
  Matrices kind_;
  int rows_ = kind_.padded(tokens * heads), sets_ = (rows_ + 7) / 8;
  int numbers_bytes_ = sets_ * 256, sums_bytes_ = numbers_bytes_ * (columns / 8);

  // Places in the workspace. Another's state lies over `raw_` and `tiled_`, and a sum of two over the next three.
  static constexpr int operand_bytes = 8192;
  int raw_ = counters_end, tiled_ = raw_ + operand_bytes;
  int state_ = tiled_ + operand_bytes, new_peaks_ = peaks(state_) + numbers_bytes_,
      factors_ = new_peaks_ + numbers_bytes_;
  int queries_ = factors_ + numbers_bytes_ / 2, weights_ = queries_ + sums_bytes_ / 2;
  int reaches_ = weights_ + base::larger(sums_bytes_ / 2, numbers_bytes_* keys / 16);

 public:
  [[nodiscard]] bool fits(const Fabric& fabric) const { return reaches_ + numbers_bytes_ <= fabric.workspace_bytes(); }
};

}  // namespace libsteel::arrays
