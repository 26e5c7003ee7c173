#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace libsteel::ggml {

/// A mask that only hides keys, and that `AttentionOptions` can stand for.
struct Band {
  std::int64_t first = 0, end = 0;  ///< of the keys that any query sees
  bool causal = false;
  int window = 0;
};

/// `mask` has a row of `keys` numbers for each query.
std::optional<Band> band_of(std::span<const float> mask, std::int64_t keys);

}  // namespace libsteel::ggml
