#pragma once

#include <steel/ops.hpp>

#include <cstdint>

namespace mine {

using Tile = steel::Array<std::int32_t, 1024>;

inline constexpr steel::Kernel<const Tile, Tile, std::int32_t> square_plus{"square_plus", steel::source_text(R"(
  extern "C" void square_plus(const int* x, int* y, int more) {
    for (int i = 0; i < 1024; ++i) y[i] = x[i] * x[i] + more;
  })")};

// Any shape and layout, on the whole array.
using SquarePlus = steel::ops::Elementwise<"square_plus", square_plus>;

// Or with a design of its own, written with the DSL or taken from an algorithm.
struct SquareInPlace : steel::ops::Operator<SquareInPlace> {
  static constexpr std::string_view name = "square_in_place";
  static constexpr auto design(steel::Program& p) {
    return steel::for_each<square_plus, steel::Array<std::int32_t, steel::dynamic>>(p);
  }
  using Operator::Operator;
};

}  // namespace mine
