// The row operators' kernel, for rows of any length.
#pragma once

#include <steel/kernels/norms.hpp>
#include <steel/kernels/softmax.hpp>

namespace steel_kernels {

/// `Weights` is 0 for softmax, 1 for RMS norm and 2 for layer norm: that many tiles of `weights`. A row that is longer
/// than a tile comes twice, piece by piece, and `step` counts those pieces: the first round gathers into `state`, and
/// the second writes `y`.
template <int Weights, int N>
void row_step(const bfloat16* __restrict x, const bfloat16* __restrict weights, bfloat16* __restrict y,
              float* __restrict state, int32 columns, int32 step, float epsilon) {
  using Row = std::conditional_t<Weights == 0, SoftmaxRow, NormRow<Weights == 2>>;
  const int pieces = static_cast<int>((columns - 1U) / N) + 1;
  const bool whole = pieces == 1, gathers = whole || step < pieces, applies = whole || step >= pieces;
  const int before = whole ? 0 : (gathers ? step : step - pieces) * N,
            count = columns - before < N ? columns - before : N;
  [[maybe_unused]] const Length length = Weights == 0 ? Length{exactly<1>} : Length{gathers ? before + count : columns};

  int written = 0;
  // A piece of a long row has the tile to itself.
  const int last = whole ? N - pitch_of(count) : 0;
  STEEL_ROLLED
  for (; written <= last; written += pitch_of(count)) {
    Row row{};
    if (!whole && step != 0) __builtin_memcpy(&row, state, sizeof row);
    if constexpr (Weights == 0) {
      alignas(aie::vector_decl_align) int32 logs[N];
      gathers ? row.gather(x + written, logs, count) : row.take_logs(x + written, logs, count);
      if (applies) row.apply(logs, y + written, count);
    } else {
      if (gathers) row.gather(x + written, count, length, epsilon);
      if (applies) row.apply(x + written, weights, Weights == 2 ? weights + N : nullptr, y + written, count, length);
    }
    if (!whole) __builtin_memcpy(state, &row, sizeof row);
  }
  // The whole tile goes to the host, and must not carry an earlier call's results.
  if (applies)
    transform<register_lanes>(
        N - written, []() STEEL_KERNEL_FLAT { return aie::zeros<bfloat16, register_lanes>(); }, y + written);
}

}  // namespace steel_kernels
