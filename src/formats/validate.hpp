#pragma once

#include <steel/ir/design.hpp>

namespace libsteel::formats {

/// The first index or number of a design that is out of range, as a phrase; null if there is none. The checksum
/// catches accidents; this makes an image that was built by other means safe to lower, check and simulate.
const char* find_inconsistency(const ir::Design& design);

/// The same for one program, which `core` runs, or for one sequence.
const char* find_inconsistency(const ir::Design& design, const ir::CoreConfig& core);
const char* find_inconsistency(const ir::Design& design, const ir::Sequence& sequence);

constexpr bool sound(ir::Element element) {
  if (element.scalar == ir::Scalar::record) return element.bytes > 0 && element.bytes <= 1 << 20;
  return element.scalar > ir::Scalar::none && element.scalar < ir::Scalar::record &&
         element.bytes == ir::traits(element.scalar).bytes;
}

}  // namespace libsteel::formats
