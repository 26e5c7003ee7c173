#pragma once

#include <steel/base/numbers.hpp>
#include <steel/ir/pattern.hpp>
#include <steel/target/tile.hpp>

#include <cstdint>

/// From a pattern over elements to the descriptors that visit the same words in the same order.
namespace libsteel::passes {

/// Of a tensor or a pattern.
inline constexpr std::int64_t max_elements = std::int64_t{1} << 40;

/// Counts `pattern` in words. False if its offset, a stride, its innermost run or its padding is not whole words.
constexpr bool to_words(ir::Pattern& pattern, int element_bytes) {
  pattern = ir::coalesce(pattern);
  pattern.offset *= element_bytes;
  for (ir::Dim& dim : pattern.dims) dim.stride *= element_bytes;
  if (pattern.dims.empty() || (pattern.dims.back().stride != element_bytes && pattern.dims.back().size > 1))
    pattern.dims.push({1, element_bytes});

  ir::Dim run = pattern.dims.back();
  pattern.dims.pop();
  bool whole = true;
  const auto words = [&]<class T>(T bytes) {
    whole = whole && bytes % hw::word_bytes == 0;
    return bytes / hw::word_bytes;
  };
  pattern.offset = words(pattern.offset);
  for (ir::Dim& dim : pattern.dims) dim.stride = dim.size > 1 ? words(dim.stride) : 1;
  run = {words(run.size * element_bytes), 1, words(run.pad_before * element_bytes),
         words(run.pad_after * element_bytes)};
  if (run.size > 1 || run.padded()) pattern.dims.push(run);
  return whole;
}

/// One descriptor. Only a shim's use `iteration` and `repeats`; see `ir::Step`.
struct Task {
  ir::Pattern words;
  ir::Dim iteration = {};
  int repeats = 1;
};

/// How a pattern of words is covered by descriptors of one kind of tile.
///
/// Dimensions are taken from the inside out, and factored where they are too long: first into the descriptor's own
/// dimensions, then, on a shim, into its iteration and its repeat count. The first that is left over is cut into
/// chunks, and there is one descriptor for each chunk and each step of the dimensions outside it.
class Lowering {
 public:
  constexpr Lowering(const ir::Pattern& words, hw::TileKind kind) : outer_(ir::coalesce(words)) {
    const hw::Resources& limits = hw::resources(kind);
    std::int64_t length = 1;
    for (bool more = true; more && !outer_.dims.empty() && inner_.size() < limits.dimensions;)
      more = take_dimension(limits, length);
    if (kind == hw::TileKind::shim && cut_in_ == Place::none) take_repeats(limits);
    for (const ir::Dim& dim : outer_.dims) possible_ = possible_ && !dim.padded();
  }

  /// False if padding exceeds what a descriptor can add.
  [[nodiscard]] constexpr bool possible() const { return possible_; }
  [[nodiscard]] constexpr std::int64_t count() const { return outer_.count() * base::divide_up(cut_.size, chunk_); }

  constexpr void for_each(auto&& take) const {
    for (std::int64_t step = 0, steps = outer_.count(); step < steps; ++step) {
      for (std::int64_t first = 0; first < cut_.size; first += chunk_) {
        const ir::Dim chunk{base::smaller(chunk_, cut_.size - first), cut_.stride};
        Task task{{ir::position(outer_, step) + first * cut_.stride, inner_}, iteration_};
        if (cut_in_ == Place::dimension) task.words.dims.insert(0, chunk);
        if (cut_in_ == Place::iteration) task.iteration = chunk;
        task.repeats = static_cast<int>(task.iteration.size * (cut_in_ == Place::repeats ? chunk.size : 1));
        if (task.words.dims.empty()) task.words.dims.push({1, 1});
        take(static_cast<Task&&>(task));
      }
    }
  }

 private:
  enum class Place : std::uint8_t { none, dimension, iteration, repeats };

  constexpr void cut(Place place, std::int64_t chunk) {
    cut_ = outer_.dims.back();
    outer_.dims.pop();
    cut_in_ = place;
    chunk_ = chunk;
  }

  /// False if the descriptor can take no further dimension.
  constexpr bool take_dimension(const hw::Resources& limits, std::int64_t& length) {
    ir::Dim& dim = outer_.dims.back();
    if (dim.stride == 0 || dim.stride > limits.max_step) return false;
    const std::int64_t room = limits.max_length / length, steps = dim.pad_before + dim.size + dim.pad_after;
    const bool wraps = dim.size <= limits.max_wrap;
    if (dim.padded() && (!wraps || steps > room || inner_.size() >= 3 ||
                         base::larger(dim.pad_before, dim.pad_after) > hw::max_padding[inner_.size()]))
      return false;

    const bool outermost = outer_.dims.size() == 1 || inner_.size() == limits.dimensions - 1;
    if (!outermost && !wraps) {
      std::int64_t factor = base::smaller(base::smaller(limits.max_wrap, room), limits.max_step / dim.stride);
      while (dim.size % factor != 0) --factor;
      if (factor > 1) {
        inner_.insert(0, {factor, dim.stride});
        length *= factor;
        dim = {dim.size / factor, dim.stride * factor};
        return true;
      }
    }
    if (steps > room) {
      cut(Place::dimension, room);
      return false;
    }
    inner_.insert(0, dim);
    length *= steps;
    outer_.dims.pop();
    return wraps;  // else it is the top dimension, which only the length ends
  }

  constexpr void take_repeats(const hw::Resources& limits) {
    if (outer_.dims.empty()) return;
    if (const ir::Dim dim = outer_.dims.back(); dim.stride != 0) {
      if (dim.stride > limits.max_step) return;
      if (dim.size > hw::max_iterations) return cut(Place::iteration, hw::max_iterations);
      iteration_ = dim;
      outer_.dims.pop();
    }
    if (!outer_.dims.empty() && outer_.dims.back().stride == 0) cut(Place::repeats, hw::max_repeats / iteration_.size);
  }

  ir::Pattern outer_;
  base::Vec<ir::Dim> inner_;
  ir::Dim iteration_;
  ir::Dim cut_;
  std::int64_t chunk_ = 1;
  Place cut_in_ = Place::none;
  bool possible_ = true;
};

/// What is wrong with a pattern over an array of `size` elements, to follow a subject; nothing if it is sound.
/// A sound pattern is left counted in words.
constexpr base::Text check_pattern(ir::Pattern& pattern, std::int64_t size, int element_bytes) {
  constexpr std::int64_t limit = max_elements;
  std::int64_t count = 1;
  for (const ir::Dim& dim : pattern.dims) {
    if (dim.size < 1 || dim.stride < 0 || dim.pad_before < 0 || dim.pad_after < 0)
      return base::text("has size ", dim.size, " and stride ", dim.stride,
                        " on an axis; sizes start at 1, strides and padding at 0");
    const std::int64_t steps = base::smaller(dim.size, limit) + dim.pad_before + dim.pad_after;
    if (steps > limit / count || dim.stride > limit / dim.size) return base::text("spans more than 2^40 elements");
    count *= steps;
  }
  if (pattern.offset < 0 || pattern.offset > limit || pattern.last() >= size) {
    const bool starts_outside = pattern.offset < 0 || pattern.offset > limit;
    return base::text("reaches index ", starts_outside ? pattern.offset : pattern.last(), " of ", size);
  }
  if (to_words(pattern, element_bytes)) return {};
  return base::text("is not in whole 4-byte words, which is what a DMA moves: with ", element_bytes,
                    "-byte elements, its offset, strides and innermost run must be multiples of 4 bytes");
}

}  // namespace libsteel::passes
