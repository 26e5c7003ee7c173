// Transposition of a matrix that lies in panels.
#pragma once

#include <aie_api/aie.hpp>
#include <steel/kernels/mmul_plan.hpp>

namespace steel_kernels {

template <class T, int Rows, int Columns>
void transpose(const T* __restrict from, T* __restrict to) {
  constexpr int side = square_side(__AIE_ARCH__ - 19, sizeof(T));
  event0();
  for (int column = 0; column < Columns; column += side) {
    for (int row = 0; row < Rows; row += side, from += side * side)
      aie::store_v(to + row * Columns + column * side, aie::transpose(aie::load_v<side * side>(from), side, side));
  }
  event1();
}

}  // namespace steel_kernels
