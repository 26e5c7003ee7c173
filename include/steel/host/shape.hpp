#pragma once

#include <steel/base/text.hpp>

#include <concepts>
#include <cstdint>
#include <span>

namespace libsteel::api::host {

inline constexpr int max_rank = 8;

/// The extents of a tensor, outermost first: `1024`, `{48, 80}`, or a span of them.
struct Shape {
  int rank = 0;
  std::int64_t extents[max_rank] = {};

  constexpr Shape() = default;
  template <std::integral... Extents>
    requires(sizeof...(Extents) <= max_rank)
  constexpr Shape(Extents... each) : rank(sizeof...(Extents)), extents{static_cast<std::int64_t>(each)...} {}
  /// Throws `Error` on more than `max_rank` extents.
  Shape(std::span<const std::int64_t> all);

  [[nodiscard]] constexpr std::int64_t count() const {
    std::int64_t product = 1;
    for (int d = 0; d < rank; ++d) product *= extents[d];
    return product;
  }
  friend constexpr bool operator==(const Shape&, const Shape&) = default;
  friend constexpr base::Text& operator<<(base::Text& out, const Shape& shape) {
    for (int d = 0; d < shape.rank; ++d) out << (d > 0 ? " x " : "") << shape.extents[d];
    return out;
  }
};

}  // namespace libsteel::api::host
