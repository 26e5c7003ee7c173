#pragma once

#include <steel/base/numbers.hpp>
#include <steel/ir/evaluate.hpp>

#include <cstdint>

/// Interval analysis of traced integers.
namespace libsteel::passes {

/// Bounds on an integer. If `reached`, both bounds really occur, for some values of the loop counters in `counters`.
struct Range {
  static constexpr std::int64_t lowest = INT32_MIN, highest = INT32_MAX;

  std::int64_t low = lowest;
  std::int64_t high = highest;
  bool reached = false;
  std::uint64_t counters = 0;  ///< one bit for each depth of nesting
};

/// The range of a pure operation on two 32-bit ranges.
constexpr Range combine(ir::Opcode code, const Range& a, const Range& b) {
  using base::larger, base::smaller;
  const bool reached = a.reached && b.reached && (a.counters & b.counters) == 0;
  const std::uint64_t counters = a.counters | b.counters;
  const auto corners = [&] {  // for an operation that is monotonic in each operand
    Range range{INT64_MAX, INT64_MIN, reached, counters};
    for (const std::int64_t x : {a.low, a.high}) {
      for (const std::int64_t y : {b.low, b.high}) {
        const std::int64_t value = ir::evaluate(code, ir::Scalar::i64, ir::Scalar::i64, x, y, 0);
        range.low = smaller(range.low, value);
        range.high = larger(range.high, value);
      }
    }
    return range;
  };
  switch (code) {
    case ir::Opcode::add:
    case ir::Opcode::subtract:
    case ir::Opcode::multiply:
    case ir::Opcode::minimum:
    case ir::Opcode::maximum:
      return corners();
    case ir::Opcode::divide:
      return b.low > 0 ? corners() : Range{};
    case ir::Opcode::shift_left:
    case ir::Opcode::shift_right:
      return b.low >= 0 && b.high < 31 ? corners() : Range{};
    case ir::Opcode::remainder:
      return b.low > 0 ? Range{a.low >= 0 ? 0 : 1 - b.high, smaller(larger<std::int64_t>(a.high, 0), b.high - 1)}
                       : Range{};
    case ir::Opcode::bit_and:
      if (a.low < 0 && b.low < 0) return {};
      return {0, smaller(a.low >= 0 ? a.high : b.high, b.low >= 0 ? b.high : a.high)};
    default:
      return {};
  }
}

/// What may have wrapped has the bounds of its type. Those of a 32-bit index stand for anything as wide, or wider.
constexpr Range within_type(ir::Scalar type, const Range& range) {
  const ir::ScalarTraits& traits = ir::traits(type);
  const bool whole = range.low > INT32_MIN && range.high < INT32_MAX && range.low <= range.high;
  if (whole && ir::wrap(type, range.low) == range.low && ir::wrap(type, range.high) == range.high &&
      (traits.is_signed || range.low >= 0))
    return range;
  if (type == ir::Scalar::boolean) return {0, 1};
  if (traits.bytes >= 4) return {};
  const std::int64_t values = std::int64_t{1} << (8 * traits.bytes);
  return traits.is_signed ? Range{-values / 2, values / 2 - 1} : Range{0, values - 1};
}

/// The range of `op` before it wraps, from the `ranges` of the operations before it.
constexpr Range range_of(const ir::Code& code, const ir::Op& op, const base::Vec<Range>& ranges) {
  if (op.code == ir::Opcode::constant) return {op.bits(), op.bits(), true};
  if (op.code == ir::Opcode::axis_index) {
    const Range& index = ranges[op.b];
    return index.low >= 0 && index.high < op.bound() ? index : Range{0, op.bound() - 1};
  }
  if (!ir::evaluable(code, op)) return {};
  if (op.code == ir::Opcode::cast) return ranges[op.a];
  if (op.code == ir::Opcode::select) {
    return {base::smaller(ranges[op.b].low, ranges[op.c].low), base::larger(ranges[op.b].high, ranges[op.c].high)};
  }
  const Range &a = ranges[op.a], &b = ranges[op.b];
  const bool exact = code.ops[op.a].type == ir::Scalar::i32 || (a.high < INT32_MAX && b.high < INT32_MAX);
  if (exact || op.code == ir::Opcode::bit_and) return combine(op.code, a, b);
  const bool modulo = op.code == ir::Opcode::remainder && !ir::traits(op.type).is_signed && b.low > 0;
  return modulo ? Range{0, b.high - 1} : Range{};
}

}  // namespace libsteel::passes
