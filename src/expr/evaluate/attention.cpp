// Attention, and the rotary embedding that comes before it.
#include "expr/evaluate/operations.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace libsteel::api::expr::detail {
namespace {

/// One head of one sequence.
struct Head {
  Rows<const float> q, k, v;
  Rows<const float> mask;  ///< its data may be null, and its stride 0
  Rows<float> y;
};

template <class T>
Rows<T> some(const Rows<T>& all, Index first, Index count) {
  return {all.data + first * all.stride, count, all.columns, all.stride};
}

/// The product gives NaN for a hidden key whose value is not finite. This leaves such keys out.
void mend(const float* shares, const Rows<const float>& v, float* y) {
  if (std::none_of(y, y + v.columns, [](float x) { return std::isnan(x); })) return;
  std::fill_n(y, v.columns, 0.0F);
  for (Index key = 0; key < v.rows; ++key)
    for (Index i = 0; shares[key] != 0 && i < v.columns; ++i) y[i] += shares[key] * v.data[key * v.stride + i];
}

/// Takes as many queries at a time as `scores` has rows, and only the keys that one of them sees.
void attend(const Head& head, const AttentionOptions& options, const Dense& scores) {
  const float scale = options.scale != 0 ? options.scale : 1 / std::sqrt(static_cast<float>(head.q.columns));
  const auto end_for = [&](Index query) {
    return options.causal ? std::max<Index>(0, head.k.rows - head.q.rows + query + 1) : head.k.rows;
  };
  const auto begin_for = [&](Index query) {
    return options.window > 0 ? std::max<Index>(0, end_for(query) - options.window) : 0;
  };
  for (Index first = 0; first < head.q.rows; first += scores.rows) {
    const Index count = std::min(scores.rows, head.q.rows - first);
    const Index lowest = begin_for(first), keys = end_for(first + count - 1) - lowest;
    const Rows<float> shares{scores.at<float>(), count, keys}, y = some(head.y, first, count);
    if (keys == 0) {
      for (Index row = 0; row < count; ++row) std::fill_n(y.data + row * y.stride, y.columns, 0.0F);
      continue;
    }
    routines()->multiply_transposed(some(head.q, first, count), some(head.k, lowest, keys), shares);
    for (Index row = 0; row < count; ++row) {
      const Index query = first + row, begin = begin_for(query), end = end_for(query);
      float* const line = shares.data + row * keys;
      std::fill(line, line + (begin - lowest), 0.0F);
      for (Index key = begin - lowest; options.softcap > 0 && key < end - lowest; ++key)
        line[key] = options.softcap / scale * std::tanh(line[key] * scale / options.softcap);
      routines()->soften(line + (begin - lowest), end - begin, scale,
                         head.mask.data == nullptr ? nullptr : head.mask.data + query * head.mask.stride + begin);
      std::fill(line + (end - lowest), line + keys, 0.0F);
    }
    const Rows<const float> v = some(head.v, lowest, keys);
    routines()->multiply({shares.data, count, keys}, v, y);
    for (Index row = 0; row < count; ++row) mend(shares.data + row * keys, v, y.data + row * y.stride);
  }
}

}  // namespace

Dense attended(const Dense& q, const Dense& k, const Dense& v, const Dense* mask, const AttentionOptions& options) {
  const Index size = q.columns / options.heads, queries = q.rows / options.batches, keys = k.rows / options.batches;
  Dense y{q.rows, q.columns};
  const Dense scores{std::min<Index>(queries, options.causal ? 64 : 128), keys};
  for (Index batch = 0; batch < options.batches && queries > 0; ++batch) {
    Rows<const float> bias{nullptr, 0, 0};
    if (mask != nullptr)
      bias = mask->rows == 1 ? Rows<const float>{mask->at<float>(), queries, keys, 0}
                             : mask->block<const float>(batch * queries, 0, queries, keys);
    for (Index head = 0; head < options.heads; ++head) {
      const Index shared = head / (options.heads / options.kv_heads) * size;
      const auto of_keys = [&](const Dense& x) {
        return x.block<const float>(batch * keys, keys > 0 ? shared : 0, keys, size);
      };
      attend({q.block<const float>(batch * queries, head * size, queries, size), of_keys(k), of_keys(v), bias,
              y.block<float>(batch * queries, head * size, queries, size)},
             options, scores);
    }
  }
  return y;
}

Dense rotated(const Dense& x, const Dense& positions, const Rotation& rotation) {
  const int pairs = rotation.frequencies.size();
  std::vector<float> cosines(pairs), sines(pairs);
  const auto turn = [&](const float* from, float* __restrict to, int step, int apart) {
    for (int pair = 0; pair < pairs; ++pair) {
      const float a = from[pair * step], b = from[pair * step + apart];
      to[pair * step] = a * cosines[pair] - b * sines[pair];
      to[pair * step + apart] = a * sines[pair] + b * cosines[pair];
    }
    std::copy(from + 2 * pairs, from + rotation.head, to + 2 * pairs);
  };
  Dense y{x.rows, x.columns};
  for (Index row = 0; row < x.rows; ++row) {
    const Index position = positions.rows == 1 ? *positions.at<int>() + row : *positions.at<int>(row);
    for (int pair = 0; pair < pairs; ++pair) {
      // In double, since a float would lose the angle at large positions. All heads share it.
      const double angle = static_cast<double>(position) * rotation.frequencies[pair];
      cosines[pair] = static_cast<float>(std::cos(angle));
      sines[pair] = static_cast<float>(std::sin(angle));
    }
    for (Index first = 0; first < x.columns; first += rotation.head) {
      if (rotation.pairing == Pairing::adjacent)
        turn(x.at<float>(row, first), y.at<float>(row, first), 2, 1);
      else
        turn(x.at<float>(row, first), y.at<float>(row, first), 1, pairs);
    }
  }
  return y;
}

}  // namespace libsteel::api::expr::detail
