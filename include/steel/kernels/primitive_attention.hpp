// The primitives of attention's softmax, which keeps a running peak and total, so that no row of scores is stored
// whole.
//
// Scores lie in blocks, as the sums of a product do: a query to a row. A number for each query takes one block for each
// set of 8 queries. It stands in all columns of that, but for a total, which is the sum of its columns.
#pragma once

#include <steel/kernels/functions.hpp>
#include <steel/kernels/primitive.hpp>

namespace steel_kernels::engine {

/// The score of a key that a query does not see. A peak starts above it.
inline constexpr float hidden_score = -1e30F;

/// Combines the 8 lanes of each query, and gives the result in all of them.
template <class T, class Combine>
STEEL_KERNEL_INLINE aie::vector<T, lanes> across_row(const aie::vector<T, lanes>& x, Combine combine) {
  auto halves = std::pair{x.template extract<16>(0), x.template extract<16>(1)};
  unroll<3>([&](int round) STEEL_KERNEL_FLAT {
    halves = aie::interleave_unzip(halves.first, halves.second, 1 << round);
    const auto both = combine(halves.first, halves.second);
    halves = aie::interleave_zip(both, both, 1 << round);
  });
  return aie::concat(halves.first, halves.second);
}

/// Calls `body` with the place of each four queries among numbers, and among scores.
template <class Body>
STEEL_KERNEL_INLINE void for_halves(int halves, int blocks, Body body) {
  STEEL_ROLLED_AT_LEAST_ONCE
  for (unsigned half = 0; half < static_cast<unsigned>(halves); ++half)
    body(half * lanes, (half / 2 * 2 * blocks + half % 2) * lanes);
}

/// Writes, for each query and column of a block, how far the query's last key lies beyond that column. A token has
/// `heads` queries. The first token's last key is `last`, and each further token's is `step` more.
inline void set_reaches(int32* __restrict to, const Counter* last, int tokens, int heads, int step) {
  alignas(32) static constexpr int32 columns[] = {0, 1, 2, 3, 4, 5, 6, 7};
  Words<8> reach = aie::sub(int32{*last}, aie::load_v<8>(columns));
  times_over(tokens, [&]() STEEL_KERNEL_FLAT {
    times_over(heads, [&]() STEEL_KERNEL_FLAT {
      aie::store_v(to, reach);
      to += 8;
    });
    reach = aie::add(reach, step);
  });
}

/// Turns each score s into `cap` * tanh(s * `inverse`).
inline void cap_scores(float* __restrict scores, int vectors, float inverse, float cap) {
  const auto one = [&](float* at) STEEL_KERNEL_FLAT {
    const Reals<lanes> share =
        steel_kernels::tanh(times(aie::load_v<lanes>(at), aie::broadcast<float, lanes>(inverse)));
    aie::store_v(at, times(share, aie::broadcast<float, lanes>(cap)));
  };
  walk(vectors, one, Walk{scores, 4 * lanes});
}

/// Adds a row of `bias` to the scores of each of a token's `heads` queries.
inline void bias_scores(float* __restrict scores, const float* __restrict bias, int tokens, int heads, int blocks) {
  const auto one = [](float* at, const float* more)
                       STEEL_KERNEL_FLAT { aie::store_v(at, aie::add(aie::load_v<8>(at), aie::load_v<8>(more))); };
  unsigned query = 0;
  const auto token = [&](const float* row) STEEL_KERNEL_FLAT {
    times_over(heads, [&]() STEEL_KERNEL_FLAT {
      walk(blocks, one, Walk{scores + (query / 8 * 8 * blocks + query % 8) * 8, 8 * lanes}, Walk{row, 32});
      ++query;
    });
  };
  walk(tokens, token, Walk{bias, 32 * blocks});
}

/// Hides the keys after each query's last, and those that lie `window` or more before it. The queries' last keys lie
/// from `last` to `spread` beyond.
inline void hide(float* __restrict scores, const int32* __restrict reaches, const Counter* key, const Counter* last,
                 int spread, Wide window, int sets, int blocks) {
  if (*key + 8 * blocks <= *last + 1 && *last + spread - *key < window.value) return;
  for_halves(2 * sets, blocks, [&](int own, int first) STEEL_KERNEL_FLAT {
    Words<lanes> reach = aie::sub(aie::load_v<lanes>(reaches + own), int32{*key});
    const auto one = [&](float* at) STEEL_KERNEL_FLAT {
      const auto seen = aie::lt(reach.cast_to<uint32>(), static_cast<uint32>(window.value));
      aie::store_v(at, where(seen, aie::load_v<lanes>(at), all<float, lanes>(hidden_score)));
      reach = aie::sub(reach, int32{8});
    };
    walk(blocks, one, Walk{scores + first, 8 * lanes});
  });
}

STEEL_KERNEL_INLINE Halves<lanes> above(const float* scores, const float* peaks) {
  return rounded(aie::sub(Sums<lanes>(aie::load_v<lanes>(scores)), Sums<lanes>(aie::load_v<lanes>(peaks))));
}

/// Whether a score lies more than `margin` above its query's peak. Most keys raise no peak that far, and then none
/// moves.
STEEL_KERNEL_INLINE bool outgrow(const float* scores, const float* peaks, int sets, int blocks, float margin) {
  Halves<lanes> most = all<bfloat16, lanes>(0);
  const auto set = [&](const float* peak) STEEL_KERNEL_FLAT {
    times_over(blocks, [&]() STEEL_KERNEL_FLAT {
      unroll<2>([&](int half) STEEL_KERNEL_FLAT {
        most = from_bits(aie::max(bits(most), bits(above(scores, peak + half * lanes))));
        scores += lanes;
      });
    });
  };
  walk(sets, set, Walk{peaks, 8 * lanes});
  return !aie::lt(bits_of<bfloat16>(margin), bits(most)).empty();
}

/// Sets `moves` to the number of sets if the peaks must move, and then finds the new ones; else to 0. A `margin` of 0
/// always moves them.
inline void find_peaks(int32* __restrict to, Counter* moves, const float* __restrict peaks,
                       const float* __restrict scores, int sets, int blocks, float margin) {
  *moves = bits_of<float>(margin) == 0 || outgrow(scores, peaks, sets, blocks, margin) ? sets : 0;
  if (*moves == 0) return;
  // The largest float has the highest bits, as an integer, unless all are negative: then it has the lowest.
  const auto larger = [](const auto& high, const auto& low)
                          STEEL_KERNEL_FLAT { return aie::select(high, low, aie::lt(high, int32{0})); };
  for_halves(2 * sets, blocks, [&](int own, int first) STEEL_KERNEL_FLAT {
    Words<lanes> highest = bits(aie::load_v<lanes>(peaks + own)), lowest = highest;
    const auto one = [&](const float* at) STEEL_KERNEL_FLAT {
      highest = aie::max(highest, bits(aie::load_v<lanes>(at)));
      lowest = aie::min(lowest, bits(aie::load_v<lanes>(at)));
    };
    walk(blocks, one, Walk{scores + first, 8 * lanes});
    aie::store_v(to + own, across_row(larger(highest, lowest),
                                      [&](const Words<16>& a, const Words<16>& b)
                                          STEEL_KERNEL_FLAT { return larger(aie::max(a, b), aie::min(a, b)); }));
  });
}

/// Gives each score the weight 2^(factor * its height above the peak), and adds the weights to the totals, as they were
/// rounded. From `limit` below on, a score gives 0. One that is not finite makes the total NaN.
inline void weigh(bfloat16* __restrict weights, float* __restrict totals, const float* __restrict scores,
                  const float* __restrict peaks, const Counter* sets, int blocks, float factor, float limit) {
  if (*sets == 0) return;
  const auto lowest = static_cast<uint16>(bits_of<bfloat16>(limit) | 0x8000);
  const Split<lanes> slope = terms(aie::broadcast<float, lanes>(factor));
  const auto set = [&](float* total, const float* peak) STEEL_KERNEL_FLAT {
    Sums<lanes> sums[] = {Sums<lanes>(aie::load_v<lanes>(total)), Sums<lanes>(aie::load_v<lanes>(total + lanes))};
    times_over(blocks, [&]() STEEL_KERNEL_FLAT {
      unroll<2>([&](int half) STEEL_KERNEL_FLAT {
        const Halves<lanes> height = above(scores, peak + half * lanes);
        const auto bounded = aie::min(height.cast_to<uint16>(), lowest).cast_to<bfloat16>();
        const Halves<lanes> weight =
            power_of<bfloat16>(as_logs(add_product(fixed_point_origin<lanes>(), bounded, slope)));
        aie::store_v(weights, weight);
        sums[half] =
            add_products<lanes>(sums[half], {height, weight}, {all<bfloat16, lanes>(0), all<bfloat16, lanes>(1)});
        scores += lanes;
        weights += lanes;
      });
    });
    unroll<2>([&](int half) STEEL_KERNEL_FLAT { aie::store_v(total + half * lanes, reals(sums[half])); });
  };
  walk(*sets, set, Walk{totals, 8 * lanes}, Walk{peaks, 8 * lanes});
}

/// Multiplies each query's sums by its factor.
inline void rescale(float* __restrict sums, const bfloat16* __restrict factors, const Counter* sets, int blocks) {
  if (*sets == 0) return;
  const auto set = [&](const bfloat16* factor) STEEL_KERNEL_FLAT {
    times_over(blocks, [&]() STEEL_KERNEL_FLAT {
      const Reals<lanes> both[] = {aie::load_v<lanes>(sums), aie::load_v<lanes>(sums + lanes)};
      unroll<2>([&](int half) STEEL_KERNEL_FLAT {
        aie::store_v(sums + half * lanes, reals(add_product(no_sums<lanes>(), terms(both[half]),
                                                            aie::load_v<lanes>(factor + half * lanes))));
      });
      sums += 2 * lanes;
    });
  };
  walk(*sets, set, Walk{factors, 4 * lanes});
}

/// The score that set the peak has weight 1, so only a query that sees no key has a total of less. Its sums are zeros.
inline void invert_totals(bfloat16* __restrict factors, const float* __restrict totals, int halves) {
  const auto one = [](bfloat16* factor, const float* columns) STEEL_KERNEL_FLAT {
    const auto add = [](const Reals<16>& a, const Reals<16>& b) STEEL_KERNEL_FLAT { return aie::add(a, b); };
    const Reals<lanes> total = across_row(aie::load_v<lanes>(columns), add);
    const Logs<lanes> log = log_of(from_bits(aie::max(size_of(total), bits_of<float>(0.5F))));
    const Logs<lanes> twice_one(aie::broadcast<int32, lanes>(2 * log_of_one));
    aie::store_v(factor, keep_nan(as<bfloat16>(total), power_of<bfloat16>(aie::sub(twice_one, log))));
  };
  walk(halves, one, Walk{factors, 2 * lanes}, Walk{totals, 4 * lanes});
}

}  // namespace steel_kernels::engine
