#include "runtime/signature.hpp"

#include "base/messages.hpp"

#include <steel/ir/evaluate.hpp>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace libsteel::api::host {
namespace {

using Extents = std::span<std::int64_t>;

constexpr std::int64_t max_tensor_bytes = std::int64_t{1} << 48;  ///< a shim's addresses have 48 bits

/// "argument 2 of sequence 'scale'". Like all messages, it is spelled out only on a refusal.
struct Position {
  const ir::Sequence& sequence;
  int index;

  friend base::Text& operator<<(base::Text& out, const Position& at) {
    out << "argument " << at.index + 1;
    return at.sequence.name.view() == default_sequence ? out : out << " of sequence '" << at.sequence.name << "'";
  }
};

/// "any x 320".
base::Text spelled(const ir::Argument& declared) {
  base::Text text;
  for (const std::int64_t extent : declared.shape) {
    if (!text.empty()) text << " x ";
    extent == ir::dynamic_extent ? text << "any" : text << extent;
  }
  return text;
}

/// Calls `use` with the number, in a C++ type that holds it exactly.
std::int64_t with_value(const Argument& number, const auto& use) {
  const ir::Scalar type = number.element.scalar;
  std::uint64_t bits = 0;
  std::memcpy(&bits, number.data, ir::traits(type).bytes);
  if (ir::traits(type).is_float)
    return use(std::bit_cast<float>(static_cast<std::uint32_t>(type == ir::Scalar::bf16 ? bits << 16 : bits)));
  return ir::traits(type).is_signed ? use(ir::wrap(type, static_cast<std::int64_t>(bits))) : use(bits);
}

std::int64_t match_number(const Position& at, ir::Element declared, const Argument& given) {
  if (given.shape.rank != 0) fail("{} must be a number ({}), not a tensor", at, declared);
  const ir::ScalarTraits& wanted = ir::traits(declared.scalar);
  return with_value(given, [&]<class T>(T value) -> std::int64_t {
    if (wanted.is_float) {
      const auto real = static_cast<float>(value);
      return std::bit_cast<std::uint32_t>(declared.scalar == ir::Scalar::bf16 ? float{bfloat16(real)} : real);
    }
    if constexpr (std::integral<T>) {
      const int bits = declared.scalar == ir::Scalar::boolean ? 1 : 8 * wanted.bytes - (wanted.is_signed ? 1 : 0);
      const std::uint64_t most = std::numeric_limits<std::uint64_t>::max() >> (64 - bits);
      const std::int64_t least = wanted.is_signed ? ~static_cast<std::int64_t>(most) : 0;
      if (std::cmp_less(value, least) || std::cmp_greater(value, most))
        fail("{} is {}, which does not fit its type, {}", at, value, declared);
      return static_cast<std::int64_t>(value);
    } else {
      fail("{} must be an integer ({}), not a floating-point number", at, declared);
    }
  });
}

/// Makes the product of `extents` equal `count`, if setting one dynamic extent at most can.
bool fit_count(const Position& at, Extents extents, std::int64_t count) {
  if (std::ranges::count(extents, ir::dynamic_extent) > 1)
    fail("{} has shape {}, which a count of elements does not decide; pass a Tensor of that rank", at,
         spelled(at.sequence.arguments[at.index]));
  for (const std::int64_t extent : extents) {
    if (extent == ir::dynamic_extent) continue;
    if (extent == 0 || count % extent != 0) return false;
    count /= extent;
  }
  const auto open = std::ranges::find(extents, ir::dynamic_extent);
  if (open == extents.end()) return count == 1;
  *open = count;
  return true;
}

/// `extents` starts as declared. Where either side is flat, only the count matters; a matrix may stand for a higher
/// rank, whose last extent gives its columns.
bool fit_shape(const Position& at, Extents extents, const Shape& given, std::int64_t count) {
  const auto fit = [](std::int64_t& extent, std::int64_t actual) {
    if (extent == ir::dynamic_extent) extent = actual;
    return extent == actual;
  };
  const auto rank = static_cast<int>(extents.size());
  if (given.rank == 1 || rank <= 1) return fit_count(at, extents, count);
  if (given.rank == 2 && rank > 2)
    return fit(extents.back(), given.extents[1]) && fit_count(at, extents.first(rank - 1), given.extents[0]);
  if (given.rank != rank) return false;
  for (int d = 0; d < rank; ++d)
    if (!fit(extents[d], given.extents[d])) return false;
  return true;
}

void match_tensor(const Position& at, const ir::Argument& declared, const Argument& given, Extents extents) {
  if (given.shape.rank == 0) fail("{} must be a tensor of {}, not a number", at, declared.element);
  if (given.element != declared.element) fail("{} must hold {}, but holds {}", at, declared.element, given.element);
  if (declared.access != ir::Access::in && !given.writable)
    fail("{} is an output, but what was passed is const or cannot be assigned to", at);
  const std::int64_t count = checked_count(given.shape, given.element.bytes);
  if (fit_shape(at, extents, given.shape, count)) return;
  const base::Text has = given.shape.rank == 1 ? base::counted(count, "element") : base::text("shape ", given.shape);
  if (extents.size() == 1) fail("{} must have {}, but has {}", at, base::counted(declared.shape[0], "element"), has);
  fail("{} must have shape {}, but has {}", at, spelled(declared), has);
}

}  // namespace

Shape::Shape(std::span<const std::int64_t> all) : rank(static_cast<int>(all.size())) {
  if (all.size() > max_rank) fail("a tensor has at most {} extents, not {}", max_rank, all.size());
  std::ranges::copy(all, extents);
}

std::int64_t checked_count(const Shape& shape, int element_bytes) {
  // Zero extents are left out, so that strides cannot overflow either.
  std::int64_t bytes = element_bytes;
  for (int d = 0; d < shape.rank; ++d) {
    if (shape.extents[d] < 0) fail("a tensor cannot have the extent {}", shape.extents[d]);
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(shape.extents[d], 1), &bytes) || bytes > max_tensor_bytes)
      fail("a tensor of shape {} is larger than a device can address", shape);
  }
  return shape.count();
}

void match_arguments(const ir::Sequence& sequence, std::span<const Argument> arguments,
                     std::vector<std::int64_t>& extents) {
  if (std::ssize(arguments) != sequence.passed())
    fail("{} takes {}, but was given {}",
         sequence.name.view() == default_sequence ? base::text("the design")
                                                  : base::text("sequence '", sequence.name, "'"),
         base::counted(sequence.passed(), "argument"), arguments.size());
  for (int index = 0; index < sequence.passed(); ++index) {
    const ir::Argument& declared = sequence.arguments[index];
    if (declared.access == ir::Access::scalar) {
      extents.push_back(match_number({sequence, index}, declared.element, arguments[index]));
      continue;
    }
    extents.insert(extents.end(), declared.shape.begin(), declared.shape.end());
    match_tensor({sequence, index}, declared, arguments[index], std::span(extents).last(declared.shape.size()));
  }
}

ir::Shapes split_extents(const ir::Sequence& sequence, std::span<const std::int64_t> extents) {
  ir::Shapes shapes;
  for (const ir::Argument& argument : std::span(sequence.arguments.data(), sequence.passed())) {
    const int rank = argument.access == ir::Access::scalar ? 1 : argument.shape.size();
    shapes.push({});
    shapes.back().append(extents.data(), rank);
    extents = extents.subspan(rank);
  }
  return shapes;
}

std::vector<Argument> stand_ins_for(const ir::Sequence& sequence, std::span<const Shape> shapes) {
  std::vector<Argument> arguments(shapes.size());
  for (int index = 0; index < std::min<int>(static_cast<int>(shapes.size()), sequence.passed()); ++index) {
    const ir::Argument& declared = sequence.arguments[index];
    if (declared.access == ir::Access::scalar && shapes[index].rank == 1)
      arguments[index] = row_major(shapes[index].extents, {});
    else
      arguments[index] = {shapes[index].extents, declared.element, true, shapes[index]};
  }
  return arguments;
}

}  // namespace libsteel::api::host
