// Attention of 16 queries to 32 keys at a time. The softmax keeps a running maximum and sum, so no row of scores is
// ever stored whole.
#pragma once

#include <steel/kernels/matmul.hpp>
#include <steel/kernels/reductions.hpp>
#include <steel/kernels/softmax.hpp>

namespace steel_kernels {

template <int HeadSize>
class AttentionStep {
  using P = Product<bfloat16>;
  static constexpr int queries = 16, keys = 32, t = P::t;
  static constexpr int panel = queries * t;
  static constexpr unsigned n = register_lanes;

 public:
  /// `state` has the weighted values in panels, then each query's largest score, then its sum of weights.
  explicit AttentionStep(float* state) : sums_(state), peaks_(state + queries * HeadSize), totals_(peaks_ + queries) {}

  STEEL_KERNEL_INLINE void start() {
    clear_sums<queries*(HeadSize + 2)>(sums_);
    aie::store_v(peaks_, all<float, queries>(-1e30F));
  }

  STEEL_KERNEL_INLINE void add(const bfloat16* q, const bfloat16* pairs, const Words<queries>& visible, float scale) {
    alignas(64) float scores[queries * keys];
    alignas(64) bfloat16 weights[queries * keys];
    clear_sums<queries * keys>(scores);
    P::add<queries, HeadSize>(P::Left<queries>{q}, Keys{pairs}, scores, queries, keys);
    raise(scale_and_mask(scores, visible, scale));
    weigh(scores, weights);
    const bfloat16* const values = pairs + keys * HeadSize;
    if (aie::reduce_min(visible) < keys && !all_finite(values)) return add_visible(sums_, weights, values, visible);
    P::add<queries, keys>(Weights{weights}, Values{values}, sums_, queries, HeadSize);
  }

  STEEL_KERNEL_INLINE void finish(bfloat16* out) {
    // The largest score has weight 1, so only a query that sees no key has less.
    const Reals<queries> totals = from_bits(aie::max(bits(aie::load_v<queries>(totals_)), bits_of<float>(0.5F)));
    const Logs<queries> twice_one(aie::broadcast<int32, queries>(2 * log_of_one));
    scale_sums(out, power_of<float>(aie::sub(twice_one, log_of(totals))));
  }

 private:
  // What arrives lies in panels of 8 columns. On npu1 a product's own panels have 4.

  struct Keys {
    const bfloat16* at;

    [[nodiscard]] STEEL_KERNEL_INLINE Keys moved(int depth, int key) const { return {at + depth * keys + key * 8}; }
    STEEL_KERNEL_INLINE auto operator*() const { return aie::transpose(aie::load_v<8 * t>(at), t, 8); }
  };
  struct Values {
    const bfloat16* at;
    bool odd = false;  ///< half of its panel. The loop moves on by whole panels

    [[nodiscard]] STEEL_KERNEL_INLINE Values moved(int key, int column) const {
      return {at + (column & ~7) * keys + key * 8, (column & 4) != 0};
    }
    STEEL_KERNEL_INLINE auto operator*() const {
      const auto square = aie::load_v<64>(at);
      if constexpr (t == 8) {
        return square;
      } else {
        return odd ? aie::filter_odd(square, 4) : aie::filter_even(square, 4);
      }
    }
  };
  struct Weights {
    const bfloat16* at;

    [[nodiscard]] STEEL_KERNEL_INLINE Weights moved(int row, int key) const { return {at + key * queries + row * t}; }
    STEEL_KERNEL_INLINE auto operator*() const {
      if constexpr (t == 8) {
        return aie::load_v<32>(at);
      } else {
        const auto halves = aie::interleave_zip(aie::load_v<16>(at), aie::load_v<16>(at + panel), 4);
        return aie::concat(halves.first, halves.second);
      }
    }
  };

  /// Fills `Width` lanes with each number.
  template <int Width = t, class T>
  STEEL_KERNEL_INLINE static void spread(T* to, const aie::vector<T, queries>& numbers) {
    if constexpr (Width == 1) {
      aie::store_v(to, numbers);
    } else {
      const auto doubled = aie::interleave_zip(numbers, numbers, 1);
      spread<Width / 2>(to, doubled.first);
      spread<Width / 2>(to + queries * Width / 2, doubled.second);
    }
  }

  /// Calls `visit(offset, pointers...)` for each vector's offset in a panel. The pointers start there.
  template <class Visit, class... T>
  STEEL_KERNEL_INLINE static void down_panel(Visit visit, T*... pointers) {
    int offset = 0;
    sweep<n>(
        exactly<panel>,
        [&](T*... at) STEEL_KERNEL_FLAT {
          visit(offset, at...);
          offset += n;
        },
        pointers...);
  }

  /// Between the bits of floats and integers in their order, either way.
  template <unsigned N>
  STEEL_KERNEL_INLINE static Words<N> ranked(const Words<N>& x) {
    return aie::select(x, aie::bit_xor(size_bits<float>, x), aie::lt(x, int32{0}));
  }

  /// Returns each query's largest score so far.
  STEEL_KERNEL_INLINE Reals<queries> scale_and_mask(float* scores, const Words<queries>& visible, float scale) const {
    alignas(64) int32 limits[panel], highest[panel];
    alignas(64) static constexpr int32 columns[] = {0, 1, 2, 3, 4 % t, 5 % t, 6 % t, 7 % t};
    spread(limits, visible);
    const Split<n> factor = terms(all<float, n>(scale));
    down_panel(
        [&](int offset, float* first) STEEL_KERNEL_FLAT {
          Words<n> left =
              aie::sub(aie::load_v<n>(limits + offset), aie::load_v<8>(columns).template grow_replicate<n>());
          Words<n> most = aie::broadcast<int32, n>(bits_of<float>(-0.0F));
          sweep<panel>(
              exactly<queries * keys>,
              [&](float* at) STEEL_KERNEL_FLAT {
                const Reals<n> scaled = reals(add_product(no_sums<n>(), terms(aie::load_v<n>(at)), factor));
                const Reals<n> score = where(aie::lt(int32{0}, left), scaled, all<float, n>(-3e38F));
                aie::store_v(at, score);
                most = aie::max(most, ranked(bits(score)));
                left = aie::sub(left, int32{t});
              },
              first);
          aie::store_v(highest + offset, most);
        },
        scores);
    return from_bits(ranked(aie::max(ranked(bits(aie::load_v<queries>(peaks_))), fold_runs<t>(highest, greater))));
  }

  /// Multiplies each query's weighted values by its factor.
  template <class T>
  STEEL_KERNEL_INLINE void scale_sums(T* results, const Reals<queries>& factors) const {
    alignas(64) float each[panel];
    spread(each, factors);
    down_panel(
        [&](int offset, float* sums, T* first) STEEL_KERNEL_FLAT {
          const Split<n> factor = terms(aie::load_v<n>(each + offset));
          const auto scaled = [&](const float* from) STEEL_KERNEL_FLAT {
            const Reals<n> sum = aie::load_v<n>(from);
            return as<T>(where(aie::lt(size_of(sum), infinity_bits<float>),
                               reals(add_product(no_sums<n>(), terms(sum), factor)), sum));
          };
          // One pointer, so that the compiler sees the turns apart.
          if constexpr (std::is_same_v<T, float>) {
            sweep<panel>(
                exactly<queries * HeadSize>, [&](float* at) STEEL_KERNEL_FLAT { aie::store_v(at, scaled(at)); }, sums);
          } else {
            sweep<panel>(
                exactly<queries * HeadSize>, [&](float* at, T* to) STEEL_KERNEL_FLAT { aie::store_v(to, scaled(at)); },
                sums, first);
          }
        },
        sums_, results);
  }

  /// Brings the state to the new maxima.
  STEEL_KERNEL_INLINE void raise(const Reals<queries>& peaks) {
    const Reals<queries> before = aie::load_v<queries>(peaks_);
    if (aie::neq(bits(peaks), bits(before)).empty()) return;
    const Reals<queries> decay = power_of<float>(log_of_decay(Sums<queries>(before), Sums<queries>(peaks)), 1);
    aie::store_v(peaks_, peaks);
    aie::store_v(totals_, times(aie::load_v<queries>(totals_), decay));
    scale_sums(sums_, decay);
  }

  /// Turns scores into weights. The totals are of the weights as they were rounded.
  STEEL_KERNEL_INLINE void weigh(const float* scores, bfloat16* weights) {
    alignas(64) float peaks[panel], totals[panel];
    spread(peaks, aie::load_v<queries>(peaks_));
    down_panel(
        [&](int offset, const float* first_score, bfloat16* first_weight) STEEL_KERNEL_FLAT {
          const Reals<n> peak = aie::load_v<n>(peaks + offset);
          Sums<n> total = no_sums<n>();
          sweep<panel, 2>(
              exactly<queries * keys>,
              [&](const float* from, bfloat16* to) STEEL_KERNEL_FLAT {
                const Reals<n> below = aie::sub(aie::load_v<n>(from), peak);
                const Halves<n> weight = where(is_nan(below), all<bfloat16, n>(__builtin_nanf("")),
                                               power_of<bfloat16>(log_of_exp<-1>(terms(magnitude(below, 89))), 1));
                aie::store_v(to, weight);
                total = aie::add(total, Sums<n>(weight));
              },
              first_score, first_weight);
          aie::store_v(totals + offset, reals(total));
        },
        scores, weights);
    aie::store_v(totals_, aie::add(aie::load_v<queries>(totals_), fold_runs<t>(totals, adding)));
  }

  STEEL_KERNEL_INLINE static bool all_finite(const bfloat16* values) {
    Shorts<n> largest = aie::zeros<int16, n>();
    sweep<n>(
        exactly<keys * HeadSize>,
        [&](const bfloat16* at) STEEL_KERNEL_FLAT { largest = aie::max(largest, size_of(aie::load_v<n>(at))); },
        values);
    return aie::reduce_max(largest) < infinity_bits<bfloat16>;
  }

  /// The slow way to add weighted values. A matrix product would make NaN of an infinite one whose weight is zero.
  __attribute__((noinline)) static void add_visible(float* sums, const bfloat16* weights, const bfloat16* values,
                                                    Words<queries> visible) {
    for (unsigned row = 0; row < queries; ++row)
      for (unsigned key = 0; key < keys && static_cast<int>(key) < visible.get(row); ++key)
        for (unsigned column = 0; column < HeadSize; ++column)
          sums[(column / t * queries + row) * t + column % t] +=
              static_cast<float>(weights[(key / t * queries + row) * t + key % t]) *
              static_cast<float>(values[(column & ~7) * keys + key * 8 + column % 8]);
  }

  float* sums_;
  float* peaks_;
  float* totals_;
};

template <int HeadSize>
void attend(const bfloat16* __restrict q, const bfloat16* __restrict pairs, const int32* __restrict visible,
            float* __restrict state, bfloat16* __restrict out, int step, int steps, float scale) {
  event0();
  AttentionStep<HeadSize> attention(state);
  if (step == 0) attention.start();
  const Words<16> left = aie::sub(aie::max(aie::load_v<16>(visible), int32{0}), int32{32 * step});
  if (aie::reduce_max(left) > 0) attention.add(q, pairs, left, scale);
  if (step == steps - 1) attention.finish(out);
  event1();
}

}  // namespace steel_kernels
