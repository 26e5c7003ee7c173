#pragma once

#include <steel/ir/element.hpp>

#include <cstdint>

namespace libsteel::api::ir {

/// `size` steps of `stride`. Padding adds steps that yield zeros.
struct Dim {
  std::int64_t size = 1;
  std::int64_t stride = 0;
  int pad_before = 0;
  int pad_after = 0;

  [[nodiscard]] constexpr bool padded() const { return pad_before != 0 || pad_after != 0; }
  friend constexpr bool operator==(const Dim&, const Dim&) = default;
};

/// Visits `offset + sum(index[d] * dims[d].stride)`, the last dimension fastest. No dimensions: one visit.
struct Pattern {
  std::int64_t offset = 0;
  Vec<Dim> dims;

  /// The number of steps, padding included.
  [[nodiscard]] constexpr std::int64_t count() const {
    std::int64_t product = 1;
    for (const Dim& dim : dims) product *= dim.pad_before + dim.size + dim.pad_after;
    return product;
  }
  /// The highest position visited, when no stride is negative.
  [[nodiscard]] constexpr std::int64_t last() const {
    std::int64_t at = offset;
    for (const Dim& dim : dims) at += (dim.size - 1) * dim.stride;
    return at;
  }
  friend constexpr bool operator==(const Pattern&, const Pattern&) = default;
};

/// The same visits in the same order, in the fewest dimensions. Padded dimensions stay as they are.
constexpr Pattern coalesce(const Pattern& pattern) {
  Pattern joined{pattern.offset, {}};
  for (const Dim& dim : pattern.dims) {
    const bool plain = !dim.padded();
    if (plain && dim.size == 1) continue;
    Dim* const outer = joined.dims.empty() ? nullptr : &joined.dims.back();
    if (plain && outer != nullptr && !outer->padded() && outer->stride == dim.size * dim.stride) {
      *outer = {outer->size * dim.size, dim.stride};
    } else {
      joined.dims.push(dim);
    }
  }
  return joined;
}

/// Whether the pattern is one run of neighbouring positions. It must be coalesced.
constexpr bool contiguous(const Pattern& pattern) {
  return pattern.dims.empty() || (pattern.dims.size() == 1 && pattern.dims[0].stride == 1);
}

/// The position of visit number `step`, in a pattern without padding.
constexpr std::int64_t position(const Pattern& pattern, std::int64_t step) {
  std::int64_t at = pattern.offset;
  for (int d = pattern.dims.size() - 1; d >= 0; --d) {
    at += step % pattern.dims[d].size * pattern.dims[d].stride;
    step /= pattern.dims[d].size;
  }
  return at;
}

/// Calls `take` with patterns that together make visits `begin` to `end` of a pattern without padding, in order.
constexpr void cut(const Pattern& pattern, std::int64_t begin, std::int64_t end, auto&& take) {
  while (begin < end) {
    Pattern part{position(pattern, begin), {}};
    std::int64_t inner = 1;
    for (int d = pattern.dims.size() - 1; d >= 0; --d) {
      const Dim& dim = pattern.dims[d];
      const std::int64_t to_edge = dim.size - begin / inner % dim.size, wanted = (end - begin) / inner;
      const std::int64_t steps = to_edge < wanted ? to_edge : wanted;
      part.dims.insert(0, {steps, dim.stride});
      inner *= steps;
      if (steps < dim.size) break;
    }
    take(coalesce(part));
    begin += inner;
  }
}

}  // namespace libsteel::api::ir
