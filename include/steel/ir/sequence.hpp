#pragma once

#include <steel/ir/code.hpp>

#include <cstdint>

namespace libsteel::api::ir {

enum class Access : std::uint8_t { in, out, in_out, scalar };

/// An argument of a call: a row-major tensor, or a number. Tensors are the host buffers, in order.
struct Argument {
  Access access = Access::in;
  Element element;
  Vec<std::int64_t> shape;  ///< may hold `dynamic_extent`; a scalar has one dynamic extent, its value
};

/// A Runtime's body, still rolled.
struct Sequence {
  Text name;
  Vec<Argument> arguments;
  Code code;
  Vec<Text> messages;  ///< of `require`
};

/// The extents of each argument of one call. A scalar has its value instead; a float, its bits.
using Shapes = Vec<Vec<std::int64_t>>;

}  // namespace libsteel::api::ir
