#pragma once

#include <steel/steel.hpp>

#include <cstdint>
#include <string_view>
#include <type_traits>

/// How work is dealt to the columns of the array, and within a column to its cores.
namespace libsteel::api::ops::detail {

/// Between the host and `Cores` cores of one column, which take one `Piece` each of every block.
template <StaticArray Piece, int Cores>
struct Branches {
  using Block = std::conditional_t<Cores == 1, Piece, Array<typename Piece::Element, Cores * Piece::size>>;

  ObjectFifo<Block> trunk;
  Several<ObjectFifo<Piece>> pieces;

  constexpr Branches() = default;
  constexpr Branches(Program& p, std::string_view name, int column, bool inward) : trunk(p, {name, column}) {
    if constexpr (Cores == 1) {
      pieces.push(trunk);
    } else if (inward) {
      pieces = trunk.cons().template split<Piece>();
    } else {
      pieces = trunk.prod().template join<Piece>();
    }
  }
};

/// One column's run of blocks. Law: the runs of all columns tile the blocks, and differ in length by one at most.
struct Share {
  Value<std::int64_t> first, count;

  constexpr Share(const Value<std::int64_t>& blocks, int column, int columns)
      : first((blocks * column + (columns - 1)) / columns),
        count((blocks * (column + 1) + (columns - 1)) / columns - first) {}

  /// Its elements, in a tensor of blocks of `size`.
  template <ArrayType A, ir::Access Mode>
  [[nodiscard]] constexpr TensorAccessPattern<A> of(const HostTensor<A, Mode>& /*tensor*/, int size) const {
    const Index offset = first * size;
    return {offset, {count * size}, {1}};
  }
};

}  // namespace libsteel::api::ops::detail
