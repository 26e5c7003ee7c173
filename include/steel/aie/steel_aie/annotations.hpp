// The macros that every device translation unit sees. Hints to the device's scheduler mean nothing on the host.
#pragma once

#ifndef __AIE_ARCH__
#define __AIE_ARCH__ 20
#endif
#ifndef __AIEARCH__
#define __AIEARCH__ __AIE_ARCH__
#endif

#if __AIE_ARCH__ == 20
#define __AIE2__
#define AIE_VECTOR_LDST_ALIGN 32
#define __builtin_aiev2_sched_barrier() static_cast<void>(0)
#elif __AIE_ARCH__ == 21
#define __AIE2P__
#define AIE_VECTOR_LDST_ALIGN 64
#define __builtin_aie2p_sched_barrier() static_cast<void>(0)
#else
#error "__AIE_ARCH__ must be 20 (npu1) or 21 (npu2)"
#endif

// Vectors are passed by value only between code that one compiler built with one set of flags.
#pragma GCC diagnostic ignored "-Wpsabi"
// An error by default, which builds for the device turn off because AMD's kernels trip it.
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wmissing-template-arg-list-after-template-kw"
#endif

// Peano's own options of `#pragma clang loop`, as harmless ones that a stock Clang knows. The cycle model has its own.
#if defined(__clang__) && !defined(STEEL_TIMED)
#define min_iteration_count(n) distribute(disable)
#define max_iteration_count(n) vectorize_predicate(disable)
#endif

#define restrict __restrict
#define __aie_dm_resource_a
#define __aie_dm_resource_b
#define __aie_dm_resource_c
#define __aie_dm_resource_d
#define __aie_dm_resource_ab
#define __aie_dm_resource_ac
#define __aie_dm_resource_ad
#define __aie_dm_resource_bc
#define __aie_dm_resource_bd
#define __aie_dm_resource_cd
#define __aie_dm_resource_stack
#define __aie_inline __attribute__((always_inline))
#define __aie_noinline __attribute__((noinline))

#define chess_prepare_for_pipelining
#define chess_flatten_loop
#define chess_no_hw_loop
#define chess_loop_range(...)
#define chess_loop_count(...)
#define chess_unroll_loop(...)
#define chess_unroll_loop_assuming_multiple(...)
#define chess_modulo_scheduling_budget_ratio(...)
#define chess_peel_pipelined_loop(...)
#define chess_pipeline_adjust_preamble(...)
#define chess_storage(...)
#define chess_separator()
#define chess_separator_scheduler(...)
#define chess_separator_scheduler_local(...)
#define chess_memory_fence()
#define chess_alignof(type) alignof(type)
#define chess_copy(x) (x)
#define chess_manifest(x) (__builtin_constant_p(x) && (x))

// Vectors stay in registers only if every layer is inlined. Checked builds would pay for that and gain nothing.
#if defined(__SANITIZE_ADDRESS__)
#define STEEL_AIE_CHECKED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define STEEL_AIE_CHECKED
#endif
#endif
#if defined(__OPTIMIZE__) && !defined(STEEL_AIE_CHECKED)
#define STEEL_AIE_FLAT __attribute__((always_inline))
#else
#define STEEL_AIE_FLAT
#endif
#define STEEL_AIE_INLINE STEEL_AIE_FLAT inline

// Marks a function that stands for one of the core's instructions. The cycle model prices its calls, not its body.
#ifdef STEEL_TIMED
#define STEEL_AIE_OPAQUE __attribute__((noinline, flatten, section(".text.steel_opaque")))
#else
#define STEEL_AIE_OPAQUE
#endif
