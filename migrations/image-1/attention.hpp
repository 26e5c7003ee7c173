// Attention of 16 queries to 32 keys at a time. The softmax keeps a running maximum and sum, so no row of scores is
// ever stored whole.
#pragma once

#include <steel/kernels/formulas.hpp>
#include <steel/kernels/matmul.hpp>

namespace steel_kernels {

template <int HeadSize>
class AttentionStep {
  using P = Product<bfloat16>;
  static constexpr int queries = 16, keys = 32, t = P::t;
  static constexpr int panel = queries * t;

 public:
  /// `state` has the weighted values in panels, then each query's largest score, then its sum of weights.
  explicit AttentionStep(float* state) : sums_(state), peaks_(state + queries * HeadSize), totals_(peaks_ + queries) {}

  void start() {
    clear_sums<queries*(HeadSize + 2)>(sums_);
    aie::store_v(peaks_, floats(-1e30F));
  }

  void add(const bfloat16* q, const bfloat16* pairs, const int32* visible, int first_key, float scale) {
    alignas(64) float scores[queries * keys];
    alignas(64) bfloat16 weights[queries * keys];
    clear_sums<queries * keys>(scores);
    P::add<queries, HeadSize>(P::Left<queries>{q}, Keys{pairs}, scores, queries, keys);
    for (int i = 0; i < queries * keys; i += 16) aie::store_v(scores + i, times(at(scores + i), floats(scale)));
    for (int row = 0; row < queries; ++row) {
      for (int key = visible[row] > first_key ? visible[row] - first_key : 0; key < keys; ++key)
        scores[(key / t * queries + row) * t + key % t] = -3e38F;
    }
    weigh(scores, weights);
    bool masks = false;
    for (int row = 0; row < queries; ++row) masks = masks || visible[row] < first_key + keys;
    if (masks && !all_finite(pairs + keys * HeadSize))
      return add_visible(scores, pairs + keys * HeadSize, visible, first_key);
    P::add<queries, keys>(Weights{weights}, Values{pairs + keys * HeadSize}, sums_, queries, HeadSize);
  }

  void finish(bfloat16* out) {
    // The largest score has weight 1, so only a query that sees no key has less.
    spread(reciprocal(aie::max(at(totals_), floats(0.5F))));
    for (int i = 0; i < queries * HeadSize; i += 16) store_floats(out + i, times(at(sums_ + i), at(rows_ + i % panel)));
  }

 private:
  // What arrives lies in panels of 8 columns. On npu1 a product's own panels have 4.

  struct Keys {
    const bfloat16* matrix;

    STEEL_KERNEL_INLINE auto operator()(int depth, int key) const {
      return aie::transpose(aie::load_v<8 * t>(matrix + depth * keys + key * 8), t, 8);
    }
  };
  struct Values {
    const bfloat16* matrix;

    STEEL_KERNEL_INLINE auto operator()(int key, int column) const {
      const auto square = aie::load_v<64>(matrix + (column & ~7) * keys + key * 8);
      if constexpr (t == 8) {
        return square;
      } else {
        return (column & 4) == 0 ? aie::filter_even(square, 4) : aie::filter_odd(square, 4);
      }
    }
  };
  struct Weights {
    const bfloat16* matrix;

    STEEL_KERNEL_INLINE auto operator()(int row, int key) const {
      const bfloat16* const first = matrix + key * queries + row * t;
      if constexpr (t == 8) {
        return aie::load_v<32>(first);
      } else {
        const auto halves = aie::interleave_zip(aie::load_v<16>(first), aie::load_v<16>(first + panel), 4);
        return aie::concat(halves.first, halves.second);
      }
    }
  };

  static Floats at(const float* from) { return aie::load_v<16>(from); }

  static bool all_finite(const bfloat16* values) {
    auto largest = aie::zeros<int16, 32>();
    for (int i = 0; i < keys * HeadSize; i += 32)
      largest = aie::max(largest, aie::bit_and(aie::broadcast<int16, 32>(0x7fff),
                                               aie::load_v<32>(values + i).template cast_to<int16>()));
    return aie::reduce_max(largest) < infinity_bits >> 16;
  }

  /// The slow way to add weighted values. A matrix product would make NaN of an infinite one whose weight is zero.
  __attribute__((noinline)) void add_visible(const float* weights, const bfloat16* values, const int32* visible,
                                             int first_key) {
    for (int row = 0; row < queries; ++row)
      for (int key = 0; key < keys && key < visible[row] - first_key; ++key)
        for (int column = 0; column < HeadSize; ++column)
          sums_[(column / t * queries + row) * t + column % t] +=
              weights[(key / t * queries + row) * t + key % t] *
              static_cast<float>(values[(column & ~7) * keys + key * 8 + column % 8]);
  }

  /// Combines each of 16 runs of `Width` numbers.
  template <int Width, class Combine>
  static Floats fold_runs(const float* runs, Combine combine) {
    if constexpr (Width == 1) {
      return at(runs);
    } else {
      const auto both =
          aie::concat(fold_runs<Width / 2>(runs, combine), fold_runs<Width / 2>(runs + 8 * Width, combine));
      return combine(aie::filter_even(both), aie::filter_odd(both));
    }
  }

  /// Combines the scores of each query.
  template <class Combine>
  Floats fold(const float* scores, Combine combine) {
    for (int i = 0; i < panel; i += 16) {
      Floats folded = at(scores + i);
      for (int j = i + panel; j < queries * keys; j += panel) folded = combine(folded, at(scores + j));
      aie::store_v(rows_ + i, folded);
    }
    return fold_runs<t>(rows_, combine);
  }

  /// Fills each row of `rows_` with its query's number.
  void spread(Floats numbers) {
    alignas(64) float each[queries];
    aie::store_v(each, numbers);
    for (int row = 0; row < queries; ++row)
      for (int i = 0; i < t; ++i) rows_[row * t + i] = each[row];
  }

  /// Brings the state to higher maxima.
  void raise(Floats peaks) {
    const Floats decay = formula::exp(minus(at(peaks_), peaks));
    aie::store_v(peaks_, peaks);
    aie::store_v(totals_, times(at(totals_), decay));
    spread(decay);
    for (int i = 0; i < queries * HeadSize; i += 16)
      aie::store_v(sums_ + i, times(at(sums_ + i), at(rows_ + i % panel)));
  }

  /// Turns scores into weights. The totals are of the weights as they were rounded.
  void weigh(float* scores, bfloat16* weights) {
    const Floats peaks = aie::max(at(peaks_), fold(scores, [](Floats a, Floats b) { return aie::max(a, b); }));
    if (aie::reduce_max(bits(minus(peaks, at(peaks_)))) > 0) raise(peaks);
    spread(peaks);
    for (int i = 0; i < queries * keys; i += 16) {
      store_floats(weights + i, formula::exp(minus(at(scores + i), at(rows_ + i % panel))));
      aie::store_v(scores + i, load_floats(weights + i));
    }
    aie::store_v(totals_, plus(at(totals_), fold(scores, [](Floats a, Floats b) { return plus(a, b); })));
  }

  float* sums_;
  float* peaks_;
  float* totals_;
  alignas(64) float rows_[panel];
};

template <int HeadSize>
void attend(const bfloat16* q, const bfloat16* pairs, const int32* visible, float* state, bfloat16* out, int step,
            int steps, float scale) {
  event0();
  AttentionStep<HeadSize> attention(state);
  if (step == 0) attention.start();
  bool any = false;
  for (int row = 0; row < 16; ++row) any = any || visible[row] > 32 * step;
  if (any) attention.add(q, pairs, visible, 32 * step, scale);
  if (step == steps - 1) attention.finish(out);
  event1();
}

}  // namespace steel_kernels
