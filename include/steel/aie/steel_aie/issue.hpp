// How the AIE API names the core's instructions to the cycle model.
#pragma once

#include "../steel_timing.h"
#include "core.hpp"
#include "lanes.hpp"

namespace steel_aie {

#ifdef STEEL_TIMED
#if !defined(__x86_64__) || __clang_major__ < 19
#error "the timed simulator needs an x86-64 host and Clang 19 or later; STEEL_CLANG names the compiler"
#endif

template <unsigned N, unsigned... I>
STEEL_AIE_INLINE auto both(Register<uint32, N> low, Register<uint32, N> high, Indices<I...> /*each*/) {
  return __builtin_shufflevector(low, high, I...);
}
template <unsigned First, class Whole, unsigned... I>
STEEL_AIE_INLINE auto half(Whole whole, Indices<I...> /*each*/) {
  return __builtin_shufflevector(whole, whole, (First + I)...);
}

template <unsigned N>
STEEL_AIE_INLINE Register<uint32, N> fused(const Lanes<uint32, N>& x) {
  if constexpr (fits<uint32, N>) {
    return x.reg;
  } else {
    return both<N / 2>(fused(x.low), fused(x.high), UpTo<N>{});
  }
}
template <unsigned N>
STEEL_AIE_INLINE Lanes<uint32, N> split(Register<uint32, N> x) {
  if constexpr (fits<uint32, N>) {
    return {x};
  } else {
    return {split<N / 2>(half<0>(x, UpTo<N / 2>{})), split<N / 2>(half<N / 2>(x, UpTo<N / 2>{}))};
  }
}

/// A scalar as it is, and a vector of any length as one value of the compiler's.
template <class T>
STEEL_AIE_INLINE auto to_value(const T& x) {
  if constexpr (sizeof x <= 8) {
    return x;
  } else {
    return fused(load<uint32, sizeof x / 4>(&x));
  }
}
template <class T>
using ValueOf = decltype(to_value(*static_cast<const T*>(nullptr)));
template <class T>
STEEL_AIE_INLINE T from_value(ValueOf<T> value) {
  if constexpr (sizeof(T) <= 8) {
    return value;
  } else {
    return __builtin_bit_cast(T, split<sizeof(T) / 4>(value));
  }
}

/// The model finds calls of these in the optimizer's output, and reads `Kind` and `Size` from their names. Under this
/// calling convention no vector goes through memory, so each call's operands are the results of earlier ones.
#define STEEL_AIE_INSTRUCTION(name, effect)                                                        \
  template <Instruction Kind, unsigned Size, class F, class Result, class... Operands>             \
  [[gnu::ms_abi, effect]] STEEL_AIE_OPAQUE ValueOf<Result> name(ValueOf<Operands>... x) noexcept { \
    return to_value(F{}(from_value<Operands>(x)...));                                              \
  }
STEEL_AIE_INSTRUCTION(instruction_a, gnu::const)
STEEL_AIE_INSTRUCTION(instruction_b, gnu::pure)
#undef STEEL_AIE_INSTRUCTION

constexpr bool is_matrix_product(Instruction kind) {
  using enum Instruction;
  return kind == matrix_integers || kind == matrix_bfloat16 || kind == matrix_floats || kind == matrix_blocks;
}

/// Whether the result depends on more than the operands: on the core's modes, or on a table.
constexpr bool reads_state(Instruction kind) {
  using enum Instruction;
  return kind == widen_integers || kind == narrow_integers || kind == narrow_floats || kind == pack ||
         kind == to_float || kind == to_blocks || kind == reduce_floats || kind == look_up;
}
#endif

/// `f(operands...)`, which a core does as that instruction. `f` captures nothing. An accumulator comes first.
/// STEEL_AIE_HOLLOW is for code that is linked but never run: each is filler, about as long as on a core.
template <Instruction Kind, unsigned Size, class F, class... Operands>
STEEL_AIE_INLINE auto issue([[maybe_unused]] F f, [[maybe_unused]] const Operands&... operands) {
#ifdef STEEL_TIMED
  using Result = decltype(f(operands...));
  if constexpr (is_matrix_product(Kind)) {
    // AMD's `mmul` is long until late in the optimizer, so Peano seldom unrolls a loop around it unless it is told to.
    // Unused arguments weigh as much.
    return [&]<unsigned... I>(Indices<I...> /*each*/) STEEL_AIE_FLAT {
      const auto padded = [](const Operands&... x, decltype(I)... /*unused*/) STEEL_AIE_FLAT { return F{}(x...); };
      return from_value<Result>(instruction_a<Kind, Size, decltype(padded), Result, Operands..., decltype(I)...>(
          to_value(operands)..., I...));
    }(UpTo<aie2p ? 128 : 64>{});
  } else if constexpr (reads_state(Kind)) {
    return from_value<Result>(instruction_b<Kind, Size, F, Result, Operands...>(to_value(operands)...));
  } else {
    return from_value<Result>(instruction_a<Kind, Size, F, Result, Operands...>(to_value(operands)...));
  }
#elif defined(STEEL_AIE_HOLLOW)
  decltype(f(operands...)) result;
  asm volatile(".skip 8, 0x90" : "=m"(result));
  return result;
#else
  return f(operands...);
#endif
}

/// Charges an instruction for a result that shuffles alone have made, which the model takes for free.
template <Instruction Kind, unsigned Size, class T>
STEEL_AIE_INLINE T charged(const T& result) {
  return issue<Kind, Size>([](const T& x) STEEL_AIE_FLAT { return x; }, result);
}

}  // namespace steel_aie
