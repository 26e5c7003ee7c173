#pragma once

#include <steel/ir/pattern.hpp>
#include <steel/ir/tracer.hpp>

#include <cstdint>

namespace libsteel::api::ir {

/// A pattern has no design to record a failure in. In constant evaluation, compilers print this function's name.
[[noreturn, gnu::cold]] void the_design_counts_or_compares_a_pattern_that_is_not_valid(const char* problem);

/// The constant, or else a refusal of the design.
constexpr std::int64_t constant_of(const Number& number) {
  if (number.traced.tracer != nullptr)
    number.traced.tracer->refuse_body(
        "asks for the count, the positions or a number of a pattern that is known only at the call; compute it from "
        "the "
        "tensor's size() or extent()");
  return number.constant;
}

/// A `Pattern` whose numbers may be traced: what `TensorAccessPattern` holds, which describes the operations. Here they
/// act in place, and one that cannot be done sets `problem`.
template <class Unused = void>
struct BasicTracedPattern {
  static constexpr int max_rank = 16;
  struct Axis {
    Number size, stride;
  };

  Number offset;
  Axis axes[max_rank];
  int rank = 0;
  const char* problem = nullptr;

  [[gnu::noinline]] constexpr void insert(int axis, const Number& size, const Number& stride) {
    if (rank == max_rank && !expect(false, "it has more than 16 axes")) return;
    const Axis added{size, stride};  // they may be this pattern's own
    for (int i = rank++; i > axis; --i) axes[i] = axes[i - 1];
    axes[axis] = added;
  }

  /// Makes an empty pattern visit a row-major array, whose extents are added from the last to the first.
  [[gnu::noinline]] constexpr void add_outer_extent(const Number& extent) {
    insert(0, extent, rank == 0 ? Number{{}, 1} : times(axes[0].stride, axes[0].size));
  }

  [[gnu::noinline]] constexpr void slice(int axis, const Number& first, const Number& count, const Number& step) {
    if (!has_axis(axis)) return;
    const char* const outside = "a slice leaves its axis";
    require(Tracer::apply(Opcode::less_equal, {}, first), outside);
    const Number last = Tracer::apply(Opcode::add, first, times(Tracer::apply(Opcode::subtract, count, {{}, 1}), step));
    require(Tracer::apply(Opcode::less, last, axes[axis].size), outside);
    offset = Tracer::apply(Opcode::add, offset, times(first, axes[axis].stride));
    axes[axis] = {count, times(axes[axis].stride, step)};
  }

  [[gnu::noinline]] constexpr void at(int axis, const Number& index) {
    slice(axis, index, {{}, 1}, {{}, 1});
    if (problem != nullptr) return;
    for (--rank; axis < rank; ++axis) axes[axis] = axes[axis + 1];
  }

  [[gnu::noinline]] constexpr void split(int axis, const Number& inner) {
    if (!has_axis(axis)) return;
    const Axis whole = axes[axis];
    if (inner.traced.tracer == nullptr) expect(inner.constant > 0, "a tile's size is not positive");
    require(Tracer::apply(Opcode::equal, Tracer::apply(Opcode::remainder, whole.size, inner), {}),
            "a tile does not divide its axis");
    axes[axis].size = inner;
    const Number outer = Tracer::apply(Opcode::divide, whole.size, inner);
    insert(axis, outer, times(whole.stride, inner));
  }

  [[gnu::noinline]] constexpr void tile(const Number* sizes, int count) {
    const int first = rank - count;
    for (int i = 0; i < count; ++i) split(first + 2 * i, sizes[i]);
    if (problem != nullptr) return;
    const BasicTracedPattern pairs = *this;
    for (int i = 0; i < 2 * count; ++i) axes[first + i / 2 + i % 2 * count] = pairs.axes[first + i];
  }

  [[gnu::noinline]] constexpr void permute(const int* order, int count) {
    unsigned seen = 0;
    for (int i = 0; i < count; ++i) seen |= has_axis(order[i]) ? 1U << order[i] : 0;
    if (!expect(count == rank && seen + 1 == 1U << rank, "a permutation does not name each axis once")) return;
    const BasicTracedPattern before = *this;
    for (int axis = 0; axis < rank; ++axis) axes[axis] = before.axes[order[axis]];
  }

  [[gnu::noinline]] constexpr void repeat(const Number& count, int axis) {
    if (axis == rank || has_axis(axis)) insert(axis, count, {});
  }

  [[gnu::noinline]] constexpr void coalesce() {
    if (!known()) return;
    for (int axis = 0; axis < rank; ++axis)
      if (!expect(axes[axis].size.constant >= 0, "a size is negative")) return;
    const Pattern joined = ir::coalesce(plain());
    rank = 0;
    for (const Dim& dim : joined.dims) insert(rank, {{}, dim.size}, {{}, dim.stride});
  }

  constexpr bool expect(bool holds, const char* otherwise) {
    if (!holds && problem == nullptr) problem = otherwise;
    return problem == nullptr;
  }

  [[nodiscard, gnu::noinline]] constexpr bool known() const {
    bool all = offset.traced.tracer == nullptr;
    for (int axis = 0; axis < rank; ++axis)
      all = all && axes[axis].size.traced.tracer == nullptr && axes[axis].stride.traced.tracer == nullptr;
    return all;
  }

  /// The design is refused unless the pattern is `known`.
  [[nodiscard, gnu::noinline]] constexpr Pattern plain() const {
    Pattern pattern{constant_of(offset), {}};
    for (int axis = 0; axis < rank; ++axis)
      pattern.dims.push({constant_of(axes[axis].size), constant_of(axes[axis].stride)});
    return pattern;
  }
  /// The same, but that it is also refused if it has a `problem`.
  [[nodiscard]] constexpr Pattern valid() const {
    if (problem != nullptr) the_design_counts_or_compares_a_pattern_that_is_not_valid(problem);
    return plain();
  }

 private:
  static constexpr Number times(const Number& a, const Number& b) { return Tracer::apply(Opcode::multiply, a, b); }

  constexpr bool has_axis(int axis) { return expect(axis >= 0 && axis < rank, "it names an axis that it lacks"); }

  /// A traced condition is left to the call.
  constexpr void require(const Number& holds, const char* otherwise) {
    if (holds.traced.tracer == nullptr) {
      expect(holds.constant != 0, otherwise);
    } else {
      holds.traced.tracer->require(holds.traced, base::text("a pattern is not valid: ", otherwise).view(), {});
    }
  }
};

using TracedPattern = BasicTracedPattern<>;
extern template struct BasicTracedPattern<>;

}  // namespace libsteel::api::ir
