// Gemm's kernel on its own, built as the simulator builds it for npu2.
#include <steel/kernels/matmul.hpp>

namespace {

/// As many multiply-adds as 1024 cubed has, on the tiles of one core.
template <class T, class Sum>
void repeat_kernel() {
  constexpr int m = 128, k = 64 / sizeof(T), n = 64, calls = 1024 * 1024 * 1024 / (m * k * n);
  alignas(64) static T a[m * k], b[k * n];
  alignas(64) static Sum c[m * n];
  void (*volatile kernel)(const T*, const T*, Sum*, int, int, int) = steel_kernels::matmul<T, m, k, n>;
  for (int call = 0; call < calls; ++call) kernel(a, b, c, m, n, call % (1024 / k));
}

}  // namespace

void repeat_bfloat16_kernel() { repeat_kernel<bfloat16, float>(); }
void repeat_int8_kernel() { repeat_kernel<int8, int32>(); }
