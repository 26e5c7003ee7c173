// Table lookups. A table for four parallel reads is given twice, and each copy repeats every 16 bytes once.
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

  /// The four lanes of a read each use their own copy of the entry, so a table that lacks one shows here too.
  template <class Entry>
  [[nodiscard]] Entry read(int index, unsigned lane) const {
    const size_t byte = static_cast<size_t>(index) * sizeof(Entry);
    Entry entry;
    __builtin_memcpy(&entry, copies_[lane / 2 % 2] + byte / 16 * 32 + lane % 2 * 16 + byte % 16, sizeof entry);
    return entry;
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
    count(&Work::load, N / 4 * 32);
    const auto addresses = narrow<int32>(convert<int64_t>(keys.lanes), step_bits_ - address_bits);
    const int last = table_.elements() - 1;
    Lane<Value> found[N];
    for (unsigned i = 0; i < N; ++i) {
      const int index = (lane_at(addresses, i) >> address_bits) + bias_;
      const int inside = Policy == lut_oor_policy::truncate ? index & last
                         : index < 0                        ? 0
                         : index > last                     ? last
                                                            : index;
      found[i] = static_cast<Lane<Value>>(table_.template read<Entry>(inside, i));
    }
    return vector<Value, N>(load<Lane<Value>, N>(found));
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
    struct Segment {
      uint16 unused, slope;
      float offset;
    };
    count(&Work::load, N / 4 * 32);
    const auto indices = clamp_lanes(floor_to_int(values(x), -step_bits_), -bias_, table_.elements() - 1 - bias_);
    uint16 slopes[N];
    float offsets[N];
    for (unsigned i = 0; i < N; ++i) {
      const auto segment = table_.template read<Segment>(lane_at(indices, i) + bias_, i);
      slopes[i] = segment.slope;
      offsets[i] = segment.offset;
    }
    return aie::mac(accum<accfloat, N>(load<float, N>(offsets)), vector<Input, N>(load<uint16, N>(slopes)), x);
  }

 private:
  lut<4, float, bfloat16> table_;
  int step_bits_, bias_;
};

}  // namespace aie
