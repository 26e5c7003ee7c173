// What the matrix kernels and the designs that feed them must agree on. Both sides include this file.
#pragma once

namespace steel_kernels {

/// One `aie::mmul`, and how many of them a kernel keeps in accumulators, down and across.
struct MmulPlan {
  int rows, depth, columns;
  int down, across;
};

enum class Factors : char { int8, int16, bfloat16, bfp16 };

/// `generation` is 1 or 2. Only npu2 has `bfp16`.
constexpr MmulPlan mmul_plan(int generation, Factors factors) {
  constexpr MmulPlan plans[2][4] = {{{4, 8, 8, 4, 2}, {4, 4, 4, 2, 2}, {4, 8, 4, 4, 4}, {}},
                                    {{8, 8, 8, 2, 2}, {4, 4, 8, 2, 2}, {4, 8, 8, 2, 2}, {8, 8, 8, 2, 2}}};
  return plans[generation - 1][static_cast<int>(factors)];
}

template <class T>
inline constexpr Factors factors_of = sizeof(T) == 1 ? Factors::int8 : Factors::bfloat16;
template <>
inline constexpr Factors factors_of<short> = Factors::int16;

/// The side of the squares that one `aie::transpose` turns.
constexpr int square_side(int generation, int element_bytes) { return element_bytes <= generation ? 8 : 4; }

}  // namespace steel_kernels
