// The built-in loads from a table, four lanes at a time. The table is given twice, and each copy repeats every
// `bank_bytes` once, so that no two of the four lanes read one bank.
#pragma once

#include "raw.hpp"

namespace steel_aie {

inline constexpr unsigned bank_bytes = aie2p ? 32 : 16;

/// Where a lane finds the byte that would be at `offset` in a plain table. A table that lacks a copy shows here too.
STEEL_AIE_INLINE const char* in_banks(const char* banks_ab, const char* banks_cd, unsigned lane, ptrdiff_t offset) {
  constexpr ptrdiff_t bank = bank_bytes;
  const ptrdiff_t within = offset & (bank - 1);
  return (lane / 2 % 2 == 0 ? banks_ab : banks_cd) + 2 * (offset - within) + lane % 2 * bank + within;
}

/// 64 bits for each of the first `N` offsets, with the entry of `Bytes` lowest. Offsets count the repeats too.
template <unsigned Bytes, unsigned N, class Offset>
STEEL_AIE_INLINE Lanes<uint64_t, N> read_table(const void* ab, const void* cd, const Lanes<Offset, 16>& offsets) {
  const auto gather = [](const auto& all, const char* banks_ab, const char* banks_cd) {
    uint64_t words[N];
    for (unsigned lane = 0; lane < N; ++lane) {
      // The banks go by the address, and a kernel may point into the middle of its table.
      const char* const table = lane / 2 % 2 == 0 ? banks_ab : banks_cd;
      const auto excess = static_cast<ptrdiff_t>(reinterpret_cast<uintptr_t>(table) % (uintptr_t{2} * bank_bytes));
      const ptrdiff_t offset = (static_cast<int32>(lane_at(all, lane)) + excess) >> 1;
      __builtin_memcpy(words + lane, in_banks(table - excess, table - excess, lane, offset & ~ptrdiff_t{7}), 8);
      words[lane] >>= 8 * (offset & (8 - Bytes));
    }
    return load<uint64_t, N>(words);
  };
  return issue<Instruction::look_up, N>(gather, charged<Instruction::open_table, 1>(offsets),
                                        static_cast<const char*>(ab), static_cast<const char*>(cd));
}

}  // namespace steel_aie

// NOLINTBEGIN(bugprone-macro-parentheses): an argument is a type
/// The names give the type of half an entry. `load_lut_` reads for the first eight offsets, and `load_lut_2x_` for all.
#define STEEL_AIE_LOADS(name, bytes, Result)                                                                          \
  template <steel_aie::OneOf<int32, uint32> Offset, class V = Result>                                                 \
  STEEL_AIE_INLINE void load_lut_##name(const void* ab, const void* cd, const steel_aie::Raw<Offset, 16>& offsets,    \
                                        steel_aie::Same<V>& first) {                                                  \
    first = __builtin_bit_cast(V, steel_aie::read_table<bytes, 8>(ab, cd, offsets.lanes));                            \
  }                                                                                                                   \
  template <steel_aie::OneOf<int32, uint32> Offset, class V = Result>                                                 \
  STEEL_AIE_INLINE void load_lut_2x_##name(const void* ab, const void* cd, const steel_aie::Raw<Offset, 16>& offsets, \
                                           steel_aie::Same<V>& first, steel_aie::Same<V>& second) {                   \
    const auto words = steel_aie::read_table<bytes, 16>(ab, cd, offsets.lanes);                                       \
    first = __builtin_bit_cast(V, steel_aie::low(words));                                                             \
    second = __builtin_bit_cast(V, steel_aie::high(words));                                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)
STEEL_AIE_LOADS(int8, 2, v64int8)
STEEL_AIE_LOADS(int16, 4, v32int16)
STEEL_AIE_LOADS(int32, 8, v16int32)
STEEL_AIE_LOADS(float, 8, v32bfloat16)
#undef STEEL_AIE_LOADS
