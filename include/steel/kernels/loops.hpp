// Loops in the form that Peano pipelines: one block, pointers that step, and a count that it knows something about.
// The pointers must come from `__restrict` parameters.
#pragma once

#include <aie_api/aie.hpp>
#include <type_traits>

#define STEEL_KERNEL_INLINE __attribute__((always_inline)) inline
/// For a lambda, after its parameters.
#define STEEL_KERNEL_FLAT __attribute__((always_inline))

#define STEEL_UNROLLED _Pragma("GCC unroll 32")
#ifdef __AIECC__
#define STEEL_ROLLED _Pragma("clang loop unroll(disable)")
/// For a count that is known only at run time, and is not zero.
#define STEEL_ROLLED_AT_LEAST_ONCE _Pragma("clang loop unroll(disable) min_iteration_count(1)")
#else
#define STEEL_ROLLED _Pragma("GCC unroll 1")
#define STEEL_ROLLED_AT_LEAST_ONCE STEEL_ROLLED
#endif

namespace steel_kernels {

/// The stock code needs the core to round to nearest. steel finds this in an object, and starts its kernels so.
[[gnu::used]] inline constexpr bool rounds_to_nearest = true;

inline constexpr int npu_generation = __AIE_ARCH__ - 19;

/// A count that is known at compile time.
template <int N>
inline constexpr std::integral_constant<int, N> exactly{};

/// Calls `body()` `count` times. `count` is an `int` or `exactly` one.
template <class Count, class Body>
STEEL_KERNEL_INLINE void repeat(Count count, Body body) {
  if constexpr (!std::is_integral_v<Count>) {
    STEEL_ROLLED
    for (int turn = 0; turn < Count::value; ++turn) body();
  } else if (count > 0) {
    STEEL_ROLLED_AT_LEAST_ONCE
    for (int turn = 0; turn < count; ++turn) body();
  }
}

/// Calls `body(exactly<I>)` for each I below `N`, with no loop.
template <int N, class Body>
STEEL_KERNEL_INLINE void unroll(Body body) {
  if constexpr (N > 0) {
    unroll<N - 1>(body);
    body(exactly<N - 1>);
  }
}

/// Calls `body(chain, pointers...)` for each whole `Step` of `count` elements. A turn of the loop takes `Chains` steps,
/// which the core overlaps; `chain` says which of them this is.
template <int Step, int Chains, class Count, class Body, class... T>
STEEL_KERNEL_INLINE void sweep_chains(Count count, Body body, T*... pointers) {
  const auto step = [&](auto chain) STEEL_KERNEL_FLAT {
    body(chain, pointers...);
    ((pointers += Step), ...);
  };
  const auto turn = [&]() STEEL_KERNEL_FLAT { unroll<Chains>(step); };
  if constexpr (std::is_integral_v<Count>) {
    const unsigned steps = static_cast<unsigned>(count) / Step;
    repeat(static_cast<int>(steps / Chains), turn);
    if constexpr (Chains > 1) repeat(static_cast<int>(steps % Chains), [&]() STEEL_KERNEL_FLAT { step(exactly<0>); });
  } else {
    repeat(exactly<Count::value / Step / Chains>, turn);
    unroll<Count::value / Step % Chains>(step);
  }
}

/// The same, for a `body(pointers...)` that keeps nothing from step to step.
template <int Step, int Chains = 1, class Count, class Body, class... T>
STEEL_KERNEL_INLINE void sweep(Count count, Body body, T*... pointers) {
  sweep_chains<Step, Chains>(count, [&](auto /*chain*/, T*... at) STEEL_KERNEL_FLAT { body(at...); }, pointers...);
}

/// y = f(x...), on vectors of `Lanes`.
template <int Lanes, int Chains = 1, class Count, class F, class Out, class... In>
STEEL_KERNEL_INLINE void transform(Count count, F f, Out* y, const In*... x) {
  const auto step = [&](Out* to, const In*... from)
                        STEEL_KERNEL_FLAT { aie::store_v(to, f(aie::load_v<Lanes>(from)...)); };
  sweep<Lanes, Chains>(count, step, y, x...);
}

}  // namespace steel_kernels
