// Table lookups. A table for four parallel reads is given twice, and each copy repeats every 16 bytes once,
// or every 32 on npu2.
#pragma once

#include "multiply.hpp"

namespace aie {

enum class lut_oor_policy : unsigned char { saturate, truncate };

template <unsigned ParallelAccesses, class Offset, class Slope = Offset>
  requires(ParallelAccesses == 4)
class lut {
 public:
  lut(unsigned elements, const void* banks_ab, const void* banks_cd)
      : elements_(elements), copies_{static_cast<const char*>(banks_ab), static_cast<const char*>(banks_cd)} {}

  [[nodiscard]] int elements() const { return static_cast<int>(elements_); }

  template <class Entry, unsigned N>
  [[nodiscard]] STEEL_AIE_FLAT detail::Lanes<Entry, N> read(const detail::Lanes<int32, N>& indices) const {
    const auto gather = [](const auto& all, const char* banks_ab, const char* banks_cd) {
      Entry entries[N];
      for (unsigned lane = 0; lane < N; ++lane) {
        const ptrdiff_t byte = detail::lane_at(all, lane) * ptrdiff_t{sizeof(Entry)};
        __builtin_memcpy(entries + lane, detail::in_banks(banks_ab, banks_cd, lane, byte), sizeof(Entry));
      }
      return detail::load<Entry, N>(entries);
    };
    using enum detail::Instruction;
    // Each entry arrives in 64 bits, and shuffles collect them.
    return detail::charged<move, 8 * N>(
        detail::issue<look_up, N>(gather, detail::charged<open_table, 1>(indices), copies_[0], copies_[1]));
  }

 private:
  unsigned elements_;
  const char* copies_[2];
};

template <class Key, class Table, lut_oor_policy Policy = lut_oor_policy::saturate>
class parallel_lookup;

template <detail::Integer Key, detail::Number Value, lut_oor_policy Policy>
class parallel_lookup<Key, lut<4, Value, Value>, Policy> {
 public:
  parallel_lookup(const lut<4, Value, Value>& table, unsigned step_bits = 0, unsigned bias = 0)
      : table_(table), step_bits_(static_cast<int>(step_bits)), bias_(static_cast<int>(bias)) {}

  /// A key becomes a byte address through an accumulator, so the core's rounding mode can carry it to the next entry.
  template <unsigned N>
    requires(N <= 32 && N <= native_vector_length_v<Value>)
  vector<Value, N> fetch(const vector<Key, N>& keys) {
    using namespace detail;
    using Entry = If<sizeof(Value) == 1, uint16, Lane<Value>>;
    constexpr int address_bits = sizeof(Entry) == 2 ? 2 : 3;
    const auto addresses = narrow_integers<int32>(widen_integers<int64_t>(keys.lanes, 0), step_bits_ - address_bits);
    const auto place = [](const auto& all, int bias, int last) STEEL_AIE_FLAT {
      const auto indices =
          map<int32>([=](auto address) STEEL_AIE_FLAT { return (address >> address_bits) + bias; }, all);
      if constexpr (Policy == lut_oor_policy::truncate) return map<int32>(And{}, indices, splat<N>(last));
      return clamp_lanes(indices, 0, last);
    };
    const auto indices = issue<Instruction::move, 2 * sizeof addresses>(place, addresses, bias_, table_.elements() - 1);
    const auto entries = table_.template read<Entry>(indices);
    if constexpr (sizeof(Value) == 1) {
      return moved<Value>(permute<N, Transposed<N, 2>>(view<uint8>(entries)));
    } else {
      return vector<Value, N>(entries);
    }
  }

 private:
  lut<4, Value, Value> table_;
  int step_bits_, bias_;
};

template <class Input, class Table>
class linear_approx;

/// Each entry is two floats: a slope, of which the top half counts, and an offset.
template <detail::OneOf<bfloat16> Input>
class linear_approx<Input, lut<4, float, bfloat16>> {
 public:
  linear_approx(const lut<4, float, bfloat16>& table, unsigned step_bits, int bias = 0, int /*shift_offset*/ = 0)
      : table_(table), step_bits_(static_cast<int>(step_bits)), bias_(bias) {}

  template <unsigned N>
    requires(N <= 16)
  accum<accfloat, N> compute(const vector<Input, N>& x) {
    using namespace detail;
    const auto place = [](const auto& all, int bias, int last) STEEL_AIE_FLAT {
      return map<int32>(Plus{}, clamp_lanes(all, -bias, last - bias), splat<N>(bias));
    };
    const auto indices =
        issue<Instruction::move, 2 * 4 * N>(place, floor_bfloat16(x.lanes, -step_bits_), bias_, table_.elements() - 1);
    const auto segments = table_.template read<uint64_t>(indices);
    const auto offsets = permute<N, Transposed<N, 2>, N>(view<float>(segments));
    const auto slopes = permute<N, Transposed<N, 4>, N>(view<uint16>(segments));
    return aie::mac(accum<accfloat, N>(offsets), vector<Input, N>(slopes), x);
  }

 private:
  lut<4, float, bfloat16> table_;
  int step_bits_, bias_;
};

}  // namespace aie
