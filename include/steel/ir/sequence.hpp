#pragma once

#include <steel/ir/code.hpp>

#include <cstdint>
#include <string_view>

namespace libsteel::api::ir {

/// Images store these numbers: add at the end.
enum class Access : std::uint8_t { in, out, in_out, scalar, scratch };

/// An argument of a call: a row-major tensor, or a number. Tensors are the host buffers, in order.
/// The last may be a `scratch` tensor, which the runtime supplies. If that has a dynamic extent, it has no bound.
struct Argument {
  Access access = Access::in;
  Element element;
  Vec<std::int64_t> shape;  ///< may hold `dynamic_extent`; a scalar has one dynamic extent, its value
};

/// A named number that the image keeps for the host, such as the size of a tile.
struct Metadata {
  static constexpr std::string_view old_format = "steel.format";  ///< the reader adds this key to a migrated image
  /// With this key, a front end vouches for what the checker cannot follow: that each call ends clean, with every
  /// worker done with its parameters.
  static constexpr std::string_view ends_clean = "steel.ends_clean";
  /// With this one, it vouches that no call depends on what an earlier one left in a `Buffer`. Unlike `stateless()`,
  /// this says nothing of the kernels' static data.
  static constexpr std::string_view stateless_buffers = "steel.stateless_buffers";

  Text key;
  std::int64_t value = 0;
};

/// A Runtime's body, still rolled.
struct Sequence {
  Text name;
  Vec<Argument> arguments;
  Code code;
  Vec<Text> messages;  ///< of `require`
  Vec<Metadata> metadata = {};

  [[nodiscard]] constexpr bool has(std::string_view key) const {
    for (const Metadata& entry : metadata)
      if (entry.key.view() == key) return true;
    return false;
  }

  /// For an argument that is a tensor, this is the number of its host buffer.
  [[nodiscard]] constexpr int tensors_before(int argument) const {
    int count = 0;
    for (int i = 0; i < argument; ++i) count += arguments[i].access != Access::scalar ? 1 : 0;
    return count;
  }
  [[nodiscard]] constexpr int tensors() const { return tensors_before(arguments.size()); }

  [[nodiscard]] constexpr bool has_scratch() const {
    return !arguments.empty() && arguments.back().access == Access::scratch;
  }
  /// The number of arguments that the caller passes.
  [[nodiscard]] constexpr int passed() const { return arguments.size() - (has_scratch() ? 1 : 0); }
};

/// The extents of each argument that one call passes. A scalar has its value instead; a float, its bits.
using Shapes = Vec<Vec<std::int64_t>>;

}  // namespace libsteel::api::ir
