// Passes over a row. A row starts on a multiple of 32 elements. What lies between its end and the next such place is
// ignored in an input, and is overwritten in an output.
#pragma once

#include <steel/kernels/products.hpp>

namespace steel_kernels {

constexpr int pitch_of(int columns) { return (columns + register_lanes - 1) & -register_lanes; }
template <int Columns>
constexpr auto pitch_of(std::integral_constant<int, Columns> /*columns*/) {
  return exactly<pitch_of(Columns)>;
}

/// The elements of a row that a step can take at once. npu2 multiplies two registers' worth in one instruction.
template <class Count>
inline constexpr int row_lanes = register_lanes;
template <int Columns>
inline constexpr int row_lanes<std::integral_constant<int, Columns>> =
    npu_generation == 2 && Columns % 64 == 0 ? 64 : register_lanes;

/// Calls `visit(chain, vector, places...)` along a row, whose last vector has `filler` past its end. The `places` step
/// along other rows.
template <int Lanes, int Chains, class Count, class Visit, class... T>
STEEL_KERNEL_INLINE void along(const bfloat16* x, Count count, float filler, Visit visit, T*... places) {
  const auto step = [&](auto chain, const bfloat16* at, T*... there)
                        STEEL_KERNEL_FLAT { visit(chain, aie::load_v<Lanes>(at), there...); };
  if constexpr (!std::is_integral_v<Count>) {
    static_assert(Count::value % Lanes == 0);
    sweep_chains<Lanes, Chains>(count, step, x, places...);
  } else {
    constexpr unsigned turn = Chains * Lanes;
    const auto advance = [&]() STEEL_KERNEL_FLAT { x += Lanes, ((places += Lanes), ...); };
    repeat(static_cast<int>(count / turn), [&]() STEEL_KERNEL_FLAT {
      unroll<Chains>([&](auto chain) STEEL_KERNEL_FLAT {
        step(chain, x, places...);
        advance();
      });
    });
    STEEL_ROLLED
    for (auto left = static_cast<int>(count % turn); left > 0; left -= Lanes, advance())
      visit(exactly<0>, where(first_lanes<Lanes>(left), aie::load_v<Lanes>(x), all<bfloat16, Lanes>(filler)),
            places...);
  }
}

/// `start` plus all lanes of `sums`, which are finite or else give NaN. On npu1 it is within 2^-16 of their magnitudes.
template <unsigned N>
STEEL_KERNEL_INLINE float total_of(const Sums<N>& sums, float start = 0) {
  if constexpr (N > 16) {
    return total_of(aie::add(sums.template extract<N / 2>(0), sums.template extract<N / 2>(1)), start);
  } else {
#if __AIE_ARCH__ == 20
    // Matrix products with ones add eight terms at a time.
    const Split<16> both = split(sums);
    const Halves<32> parts = aie::concat(both.high, both.low), ones = all<bfloat16, 32>(1);
    Sums<16> total(all<float, 16>(start));
    unroll<4>([&](int row) STEEL_KERNEL_FLAT {
      total = ::mac_4x8_8x4(row == 0 ? parts : aie::shuffle_down(parts, 8 * row), ones, total);
    });
    return reals(total).get(0);
#else
    // `start` joins one lane, as a sum of scalars afterwards would take longer.
    return aie::reduce_add(
        reals(aie::add(sums, where(first_lanes<N>(1), all<float, N>(start), aie::zeros<float, N>()))));
#endif
  }
}

}  // namespace steel_kernels
