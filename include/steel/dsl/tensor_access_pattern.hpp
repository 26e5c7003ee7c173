#pragma once

#include <steel/dsl/array.hpp>
#include <steel/dsl/index.hpp>
#include <steel/ir/pattern_algebra.hpp>

#include <cstddef>
#include <cstdint>
#include <span>

namespace steel {

namespace detail {

/// A pattern has no design to record a failure in. In constant evaluation, compilers print this function's name.
[[noreturn]] inline void the_design_counts_or_compares_a_pattern_that_is_not_valid(const char* problem) {
  throw Error{std::string{"a pattern that is counted, listed or compared is not valid: "} + problem};
}

}  // namespace detail

/// An order of visits to the elements of an `A`: `offset + sum(index[d] * stride(d))`, the last axis fastest.
///
/// The operations return new patterns. One that cannot be done (an axis that is missing, a tile that does not
/// divide) gives a pattern with a `problem`, which is reported where the pattern is used.
template <ArrayType A>
class TensorAccessPattern {
 public:
  static constexpr int max_rank = 16;

  /// The whole array, in order.
  constexpr TensorAccessPattern()
    requires StaticArray<A>
  {
    std::int64_t stride = 1;
    for (const int extent : A::extents) stride *= extent;
    for (const int extent : A::extents) insert(rank_, extent, stride /= extent);
  }

  template <std::size_t Rank>
  constexpr TensorAccessPattern(Index offset, const Index (&sizes)[Rank], const Index (&strides)[Rank])
      : offset_(offset) {
    for (std::size_t axis = 0; axis < Rank; ++axis) insert(rank_, sizes[axis], strides[axis]);
  }

  /// For a rank that is not known in advance.
  template <std::integral I>
  constexpr TensorAccessPattern(Index offset, std::span<const I> sizes, std::span<const I> strides) : offset_(offset) {
    if (!expect(sizes.size() == strides.size(), "its sizes and strides differ in number")) return;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) insert(rank_, sizes[axis], strides[axis]);
  }

  [[nodiscard]] constexpr int rank() const { return rank_; }
  [[nodiscard]] constexpr Index offset() const { return offset_; }
  [[nodiscard]] constexpr Index size(int axis) const { return axes_[axis].size; }
  [[nodiscard]] constexpr Index stride(int axis) const { return axes_[axis].stride; }
  /// Null, or why the pattern is not valid.
  [[nodiscard]] constexpr const char* problem() const { return problem_; }

  /// `count` steps of an axis, `step` apart, from `first` on.
  [[nodiscard]] constexpr TensorAccessPattern slice(int axis, Index first, Index count, Index step = 1) const {
    TensorAccessPattern result = *this;
    if (!result.has_axis(axis)) return result;
    const char* const outside = "a slice leaves its axis";
    result.expect(Index{0}.apply(ir::Opcode::less_equal, first), outside);
    result.expect((first + (count - 1) * step).apply(ir::Opcode::less, size(axis)), outside);
    result.offset_ = offset_ + first * stride(axis);
    result.axes_[axis] = {count, stride(axis) * step};
    return result;
  }

  /// One step of an axis, which is dropped.
  [[nodiscard]] constexpr TensorAccessPattern at(int axis, Index index) const {
    TensorAccessPattern result = slice(axis, index, 1);
    if (result.problem_ != nullptr) return result;
    for (--result.rank_; axis < result.rank_; ++axis) result.axes_[axis] = result.axes_[axis + 1];
    return result;
  }

  /// An axis as two, the inner of `inner` steps. Law: the visits stay the same.
  [[nodiscard]] constexpr TensorAccessPattern split(int axis, Index inner) const {
    TensorAccessPattern result = *this;
    if (!result.has_axis(axis)) return result;
    if (inner.known()) result.expect(inner.constant() > 0, "a tile's size is not positive");
    result.expect((size(axis) % inner).apply(ir::Opcode::equal, 0), "a tile does not divide its axis");
    result.axes_[axis].size = inner;
    result.insert(axis, size(axis) / inner, stride(axis) * inner);
    return result;
  }

  /// The last axes cut into tiles, visited tile by tile: (R, C) becomes (R / r, C / c, r, c).
  template <std::size_t Rank>
  [[nodiscard]] constexpr TensorAccessPattern tile(const Index (&sizes)[Rank]) const {
    constexpr int tiled = static_cast<int>(Rank);
    const int first = rank_ - tiled;
    TensorAccessPattern pairs = *this;
    for (int i = 0; i < tiled; ++i) pairs = pairs.split(first + 2 * i, sizes[i]);
    TensorAccessPattern result = pairs;
    for (int i = 0; i < 2 * tiled && result.problem_ == nullptr; ++i)
      result.axes_[first + i / 2 + i % 2 * tiled] = pairs.axes_[first + i];
    return result;
  }

  /// Axis i of the result is axis `order[i]` of this.
  template <std::size_t Rank>
  [[nodiscard]] constexpr TensorAccessPattern permute(const int (&order)[Rank]) const {
    TensorAccessPattern result = *this;
    unsigned seen = 0;
    for (const int axis : order) seen |= result.has_axis(axis) ? 1U << axis : 0;
    const bool each_once = static_cast<int>(Rank) == rank_ && seen + 1 == 1U << rank_;
    if (!result.expect(each_once, "a permutation does not name each axis once")) return result;
    for (int axis = 0; axis < rank_; ++axis) result.axes_[axis] = axes_[order[axis]];
    return result;
  }

  /// The axes from `axis` on, visited `times` times over.
  [[nodiscard]] constexpr TensorAccessPattern repeat(Index times, int axis = 0) const {
    TensorAccessPattern result = *this;
    if (axis == rank_ || result.has_axis(axis)) result.insert(axis, times, 0);
    return result;
  }

  /// The same visits, in the fewest axes. A symbolic pattern stays as it is until the call.
  [[nodiscard]] constexpr TensorAccessPattern coalesce() const {
    TensorAccessPattern result = *this;
    if (!known()) return result;
    for (int axis = 0; axis < rank_; ++axis)
      if (!result.expect(size(axis).constant() >= 0, "a size is negative")) return result;
    result.rank_ = 0;
    for (const ir::Pattern joined = ir::coalesce(plain()); const ir::Dim& dim : joined.dims)
      result.insert(result.rank_, dim.size, dim.stride);
    return result;
  }

  /// This pattern, with `problem` unless `holds`. The text must be a literal.
  [[nodiscard]] constexpr TensorAccessPattern provided(bool holds, const char* problem) const {
    TensorAccessPattern result = *this;
    result.expect(holds, problem);
    return result;
  }

  /// Whether every number is plain. The members below refuse the design otherwise.
  [[nodiscard]] constexpr bool known() const {
    bool all = offset_.known();
    for (int axis = 0; axis < rank_; ++axis) all = all && size(axis).known() && stride(axis).known();
    return all;
  }

  [[nodiscard]] constexpr ir::Pattern plain() const {
    ir::Pattern pattern{offset_.constant(), {}};
    for (int axis = 0; axis < rank_; ++axis) pattern.dims.push({size(axis).constant(), stride(axis).constant()});
    return pattern;
  }

  /// The number of visits.
  [[nodiscard]] constexpr std::int64_t count() const { return valid().plain().count(); }

  /// The row-major position of each visit, in order.
  [[nodiscard]] constexpr base::Vec<std::int64_t> positions() const {
    const ir::Pattern pattern = valid().plain();
    base::Vec<std::int64_t> all;
    for (std::int64_t step = 0, steps = pattern.count(); step < steps; ++step) all.push(ir::position(pattern, step));
    return all;
  }

  /// Whether both make the same visits in the same order.
  friend constexpr bool operator==(const TensorAccessPattern& a, const TensorAccessPattern& b) {
    return ir::coalesce(a.valid().plain()) == ir::coalesce(b.valid().plain());
  }

 private:
  struct Axis {
    Index size, stride;
  };

  [[nodiscard]] constexpr const TensorAccessPattern& valid() const {
    if (problem_ != nullptr) detail::the_design_counts_or_compares_a_pattern_that_is_not_valid(problem_);
    return *this;
  }

  /// A symbolic condition is left to the call.
  constexpr bool expect(Index holds, const char* otherwise) {
    if (!holds.known()) {
      auto& recorder = *static_cast<detail::Recorder*>(holds.tracer());
      detail::require_at_call(recorder, holds.operand(recorder), base::text("a pattern is not valid: ", otherwise), {});
    } else if (holds.constant() == 0 && problem_ == nullptr) {
      problem_ = otherwise;
    }
    return problem_ == nullptr;
  }

  constexpr bool has_axis(int axis) { return expect(axis >= 0 && axis < rank_, "it names an axis that it lacks"); }

  constexpr void insert(int axis, Index size, Index stride) {
    if (rank_ == max_rank && !expect(false, "it has more than 16 axes")) return;
    for (int i = rank_++; i > axis; --i) axes_[i] = axes_[i - 1];
    axes_[axis] = {size, stride};
  }

  Index offset_;
  Axis axes_[max_rank];
  int rank_ = 0;
  const char* problem_ = nullptr;
};

}  // namespace steel
