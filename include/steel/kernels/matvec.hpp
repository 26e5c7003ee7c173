// Products of a row-major matrix and a vector, which add to their sums.
#pragma once

#include <steel/kernels/products.hpp>
#include <steel/kernels/reductions.hpp>

namespace steel_kernels {

template <class Sum, class Tag, unsigned Width>
STEEL_KERNEL_INLINE aie::vector<Sum, 16> in_16_lanes(const aie::accum<Tag, Width>& sums) {
  if constexpr (Width == 16) {
    return sums.template to_vector<Sum>();
  } else {
    return aie::add(sums.template extract<16>(0), sums.template extract<16>(1)).template to_vector<Sum>();
  }
}

/// Four rows share each load of `x`, and sixteen share the additions across lanes.
template <class T, int M, int K, class Sum>
void matvec(const T* __restrict a, const T* __restrict x, Sum* __restrict sums) {
  using Tag = std::conditional_t<is_real<T>, accfloat, acc32>;
  constexpr int together = 4, width = is_real<T> ? product_lanes : 32;
  event0();
  repeat(exactly<M / 16>, [&]() STEEL_KERNEL_FLAT {
    alignas(aie::vector_decl_align) Sum partial[16 * 16];
    Sum* next = partial;
    repeat(exactly<16 / together>, [&]() STEEL_KERNEL_FLAT {
      aie::accum<Tag, width> dots[together];
      unroll<together>([&](int row) STEEL_KERNEL_FLAT { dots[row] = aie::zeros<Tag, width>(); });
      const auto step = [&](const T* weights, const T* factors) STEEL_KERNEL_FLAT {
        unroll<together>([&](int row) STEEL_KERNEL_FLAT {
          dots[row] = add_dot(dots[row], aie::load_v<32>(weights + row * K), aie::load_v<32>(factors));
        });
      };
      sweep<32>(exactly<K>, step, a, x);
      unroll<together>([&](int row) STEEL_KERNEL_FLAT { aie::store_v(next + 16 * row, in_16_lanes<Sum>(dots[row])); });
      a += together * K;
      next += together * 16;
    });
    aie::store_v(sums, aie::add(aie::load_v<16>(sums), fold_runs<16>(partial, adding)));
    sums += 16;
  });
  event1();
}

}  // namespace steel_kernels
