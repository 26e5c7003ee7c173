// The bfloat16 matrix product on npu2's block floating point unit.
#pragma once

#if __AIE_ARCH__ != 21
#error "only npu2 has bfp16"
#endif

#define AIE_API_EMULATE_BFLOAT16_MMUL_WITH_BFP16 1
#include <steel/kernels/matmul.hpp>

namespace steel_kernels {

template <int M, int K, int N>
void matmul_bfp16(const bfloat16* a, const bfloat16* b, float* c, int rows, int columns, int accumulate) {
  matmul<bfloat16, M, K, N, Factors::bfp16>(a, b, c, rows, columns, accumulate);
}

template <int M, int K, int N, int Strip>
void matmul_strip_bfp16(const bfloat16* a, const bfloat16* b, float* c, int first, int rows, int columns,
                        int accumulate) {
  matmul_strip<bfloat16, M, K, N, Strip, Factors::bfp16>(a, b, c, first, rows, columns, accumulate);
}

}  // namespace steel_kernels
