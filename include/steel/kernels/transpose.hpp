// Transposition of a matrix that lies in panels.
#pragma once

#include <steel/kernels/loops.hpp>
#include <steel/kernels/mmul_plan.hpp>

namespace steel_kernels {

template <class T, int Rows, int Columns>
void transpose(const T* __restrict from, T* __restrict to) {
  constexpr int side = square_side(npu_generation, sizeof(T)), square = side * side;
  event0();
  repeat(exactly<Columns / side>, [&]() STEEL_KERNEL_FLAT {
    T* place = to;
    repeat(exactly<Rows / side>, [&]() STEEL_KERNEL_FLAT {
      aie::store_v(place, aie::transpose(aie::load_v<square>(from), side, side));
      from += square;
      place += side * Columns;
    });
    to += square;
  });
  event1();
}

}  // namespace steel_kernels
