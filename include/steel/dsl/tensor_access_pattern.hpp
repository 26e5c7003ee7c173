#pragma once

#include <steel/dsl/array.hpp>
#include <steel/dsl/index.hpp>

#include <cstddef>
#include <cstdint>
#include <span>

namespace libsteel::api {

/// An order of visits to the elements of an `A`: `offset + sum(index[d] * stride(d))`, the last axis fastest.
///
/// The operations return new patterns. One that cannot be done (an axis that is missing, a tile that does not
/// divide) gives a pattern with a `problem`, which is reported where the pattern is used.
template <ArrayType A>
class TensorAccessPattern {
 public:
  static constexpr int max_rank = ir::TracedPattern::max_rank;

  /// The whole array, in order.
  constexpr TensorAccessPattern()
    requires StaticArray<A>
  {
    for (int axis = A::rank - 1; axis >= 0; --axis) pattern_.add_outer_extent({{}, A::extents[axis]});
  }

  template <std::size_t Rank>
  constexpr TensorAccessPattern(Index offset, const Index (&sizes)[Rank], const Index (&strides)[Rank]) {
    pattern_.offset = number_of(offset);
    for (std::size_t axis = 0; axis < Rank; ++axis) append(sizes[axis], strides[axis]);
  }

  /// For a rank that is not known in advance.
  template <std::integral I>
  constexpr TensorAccessPattern(Index offset, std::span<const I> sizes, std::span<const I> strides) {
    pattern_.offset = number_of(offset);
    if (!pattern_.expect(sizes.size() == strides.size(), "its sizes and strides differ in number")) return;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) append(sizes[axis], strides[axis]);
  }

  constexpr explicit TensorAccessPattern(const ir::TracedPattern& pattern) : pattern_(pattern) {}

  [[nodiscard]] constexpr int rank() const { return pattern_.rank; }
  [[nodiscard]] constexpr Index offset() const { return Index{pattern_.offset}; }
  [[nodiscard]] constexpr Index size(int axis) const { return Index{pattern_.axes[axis].size}; }
  [[nodiscard]] constexpr Index stride(int axis) const { return Index{pattern_.axes[axis].stride}; }
  /// Null, or why the pattern is not valid.
  [[nodiscard]] constexpr const char* problem() const { return pattern_.problem; }

  /// `count` steps of an axis, `step` apart, from `first` on.
  [[nodiscard]] constexpr TensorAccessPattern slice(int axis, Index first, Index count, Index step = 1) const {
    TensorAccessPattern result = *this;
    result.pattern_.slice(axis, number_of(first), number_of(count), number_of(step));
    return result;
  }

  /// One step of an axis, which is dropped.
  [[nodiscard]] constexpr TensorAccessPattern at(int axis, Index index) const {
    TensorAccessPattern result = *this;
    result.pattern_.at(axis, number_of(index));
    return result;
  }

  /// An axis as two, the inner of `inner` steps. Law: the visits stay the same.
  [[nodiscard]] constexpr TensorAccessPattern split(int axis, Index inner) const {
    TensorAccessPattern result = *this;
    result.pattern_.split(axis, number_of(inner));
    return result;
  }

  /// The last axes cut into tiles, visited tile by tile: (R, C) becomes (R / r, C / c, r, c).
  template <std::size_t Rank>
  [[nodiscard]] constexpr TensorAccessPattern tile(const Index (&sizes)[Rank]) const {
    TensorAccessPattern result = *this;
    ir::Number numbers[Rank];
    for (std::size_t i = 0; i < Rank; ++i) numbers[i] = number_of(sizes[i]);
    result.pattern_.tile(numbers, Rank);
    return result;
  }

  /// Axis i of the result is axis `order[i]` of this.
  template <std::size_t Rank>
  [[nodiscard]] constexpr TensorAccessPattern permute(const int (&order)[Rank]) const {
    TensorAccessPattern result = *this;
    result.pattern_.permute(order, Rank);
    return result;
  }

  /// The axes from `axis` on, visited `times` times over.
  [[nodiscard]] constexpr TensorAccessPattern repeat(Index times, int axis = 0) const {
    TensorAccessPattern result = *this;
    result.pattern_.repeat(number_of(times), axis);
    return result;
  }

  /// The same visits, in the fewest axes. A symbolic pattern stays as it is until the call.
  [[nodiscard]] constexpr TensorAccessPattern coalesce() const {
    TensorAccessPattern result = *this;
    result.pattern_.coalesce();
    return result;
  }

  /// This pattern, with `problem` unless `holds`. The text must be a literal.
  [[nodiscard]] constexpr TensorAccessPattern provided(bool holds, const char* problem) const {
    TensorAccessPattern result = *this;
    result.pattern_.expect(holds, problem);
    return result;
  }

  /// Whether every number is plain. The members below refuse the design otherwise.
  [[nodiscard]] constexpr bool known() const { return pattern_.known(); }

  /// The number of visits.
  [[nodiscard]] constexpr std::int64_t count() const { return pattern_.valid().count(); }

  /// The row-major position of each visit, in order.
  [[nodiscard]] constexpr base::Vec<std::int64_t> positions() const {
    const ir::Pattern pattern = pattern_.valid();
    base::Vec<std::int64_t> all;
    for (std::int64_t step = 0, steps = pattern.count(); step < steps; ++step) all.push(ir::position(pattern, step));
    return all;
  }

  /// Whether both make the same visits in the same order.
  friend constexpr bool operator==(const TensorAccessPattern& a, const TensorAccessPattern& b) {
    return ir::coalesce(a.pattern_.valid()) == ir::coalesce(b.pattern_.valid());
  }

  friend constexpr const ir::TracedPattern& untyped(const TensorAccessPattern& pattern) { return pattern.pattern_; }

 private:
  constexpr void append(const Index& size, const Index& stride) {
    pattern_.insert(pattern_.rank, number_of(size), number_of(stride));
  }

  ir::TracedPattern pattern_;
};

}  // namespace libsteel::api
