// The activations for your own kernels, on 16 floats. Each is within 2^-10 of its true value plus 2^-100, and gives NaN
// for NaN alone, whatever the core's modes. They are not inlined: to pipeline a loop, use those of functions.hpp.
#pragma once

#include <steel/kernels/functions.hpp>

namespace steel_kernels {

inline constexpr int lanes = 16;
using Floats = Reals<lanes>;

STEEL_KERNEL_INLINE Floats load_floats(const bfloat16* from) { return as<float>(aie::load_v<lanes>(from)); }
STEEL_KERNEL_INLINE void store_floats(bfloat16* to, const Floats& x) { aie::store_v(to, as<bfloat16>(x)); }

namespace formula {

#define STEEL_FORMULA(name)                                                              \
  __attribute__((noinline, flatten)) inline Floats name(const Floats& x) {               \
    const Overflow mode{aie::saturation_mode::none};                                     \
    const aie::rounding_mode before = aie::swap_rounding(aie::rounding_mode::conv_even); \
    const Floats y = steel_kernels::name(x);                                             \
    aie::set_rounding(before);                                                           \
    return y;                                                                            \
  }
STEEL_FORMULA(relu)
STEEL_FORMULA(exp)
STEEL_FORMULA(sigmoid)
STEEL_FORMULA(tanh)
STEEL_FORMULA(silu)
STEEL_FORMULA(gelu)
#undef STEEL_FORMULA

/// `x` where it is positive, and else `x` times `slope`.
template <class T>
STEEL_KERNEL_INLINE Floats leaky_relu(const aie::vector<T, lanes>& x, const aie::vector<T, lanes>& slope) {
  return where(aie::lt(bits(x), BitsOf<T>{0}), reals(add_product(no_sums<lanes>(), terms(x), terms(slope))),
               as<float>(x));
}

/// For finite operands.
STEEL_KERNEL_INLINE Floats swiglu(const Floats& gate, const Floats& up) { return times(silu(gate), up); }

}  // namespace formula
}  // namespace steel_kernels
