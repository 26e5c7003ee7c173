#pragma once

#include <steel/base/error.hpp>
#include <steel/dsl/tensor_access_pattern.hpp>
#include <steel/host/files.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace libsteel::views {

/// Throws `Error` if the pattern leaves the array, or is past the limits of a picture.
void draw_pattern(const ir::Pattern& pattern, std::span<const std::int64_t> shape, std::string_view path);

}  // namespace libsteel::views

namespace libsteel::api {

/// Writes an SVG of the order in which a pattern visits its array.
template <StaticArray A>
void draw(const TensorAccessPattern<A>& pattern, host::Path path) {
  if (pattern.problem() != nullptr) throw Error{std::string("the pattern is not valid: ") + pattern.problem()};
  if (!pattern.known()) throw Error{"the pattern cannot be drawn, as it depends on a call's arguments"};
  base::Vec<std::int64_t> shape;
  for (const int extent : A::extents) shape.push(extent);
  views::draw_pattern(untyped(pattern).plain(), shape, path.text);
}

}  // namespace libsteel::api
