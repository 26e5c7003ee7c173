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

}  // namespace libsteel::api::ir
