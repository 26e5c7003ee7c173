// Softmax. A row's state starts as zeros, gathers the row's pieces, and then is applied to each.
#pragma once

#include <steel/kernels/logarithms.hpp>
#include <steel/kernels/row_loops.hpp>

namespace steel_kernels {

/// The logarithm of e^(x - top), for a `top` that is finite and no less than `x`. Under 2^-128 it stays there.
template <unsigned N>
STEEL_KERNEL_INLINE Logs<N> log_of_decay(const Sums<N>& x, const Sums<N>& top) {
  return log_of_exp<-1>(terms(magnitude(reals(aie::sub(x, top)), 89)));
}

/// `logs` is room for a piece's worth of them. Three short loops through it pipeline better than two long ones.
struct SoftmaxRow {
  static constexpr unsigned n = register_lanes;

  bool started;
  float top;  ///< from the largest element so far to 8 above it
  float total;

  /// It leaves `logs` as `take_logs` would.
  template <class Count>
  STEEL_KERNEL_INLINE void gather(const bfloat16* x, int32* logs, Count count) {
    const float before = top;
    const bool spoiled = raise_top(x, count);
    if (started && bits_of<float>(before) != bits_of<float>(top)) lower_total(before);
    take_logs(x, logs, count);
    Sums<n> sums = no_sums<n>();
    sweep<n, 2>(
        pitch_of(count),
        [&](const int32* at) STEEL_KERNEL_FLAT { sums = aie::add(sums, power_of<float>(load_logs(at))); }, logs);
    // A NaN reaches the whole row through the total.
    total = total_of(sums, spoiled ? __builtin_nanf("") : total);
    started = true;
  }

  template <class Count>
  STEEL_KERNEL_INLINE void take_logs(const bfloat16* x, int32* logs, Count count) const {
    const Sums<n> origin(all<float, n>(top));
    const auto step = [&](auto /*chain*/, const Halves<n>& v, int32* at) STEEL_KERNEL_FLAT {
      aie::store_v(at, aie::vector_cast<int32>(log_of_decay(Sums<n>(v), origin)));
    };
    along<n, 2>(x, count, -__builtin_inff(), step, logs);
  }

  template <class Count>
  STEEL_KERNEL_INLINE void apply(const int32* logs, bfloat16* y, Count count) const {
    // The largest term is at least e^-8, so only a row of minus infinities has less.
    const int32 size = bits_of<float>(total) & size_bits<float>;
    const Logs<n> share(aie::broadcast<int32, n>(size < bits_of<float>(0x1p-13F) ? 0 : log_of(total) - log_of_one));
    const Shorts<n> nan = aie::broadcast<int16, n>(size > infinity_bits<float> ? 0x7fc0 : 0);
    const auto step = [&](const Words<n>& v) STEEL_KERNEL_FLAT {
      return from_bits(aie::max(bits(power_of<bfloat16>(aie::sub(aie::vector_cast<acc32>(v), share), 1)), nan));
    };
    transform<n, 2>(pitch_of(count), step, y, logs);
  }

 private:
  STEEL_KERNEL_INLINE static Logs<n> load_logs(const int32* at) { return aie::vector_cast<acc32>(aie::load_v<n>(at)); }

  /// Returns whether the piece holds NaN or plus infinity. The top stays finite, so that minus infinity less it is no
  /// NaN.
  template <class Count>
  STEEL_KERNEL_INLINE bool raise_top(const bfloat16* x, Count count) {
    constexpr float lowest = -0x1.fep127F;
    Halves<n> tops = all<bfloat16, n>(started ? top : lowest);
    // A NaN with its sign set is below everything in that order, and above everything in this one.
    auto patterns = aie::zeros<uint16, n>();
    along<n, 1>(x, count, lowest, [&](auto /*chain*/, const Halves<n>& v) STEEL_KERNEL_FLAT {
      tops = aie::max(tops, v);
      patterns = aie::max(patterns, v.cast_to<uint16>());
    });
    top = aie::reduce_max(tops);
    const bool negative_nan = aie::reduce_max(patterns) > 0xff80;
    return negative_nan || bits_of<float>(top) >= infinity_bits<float>;
  }

  /// Makes the total relative to the new top. That is raised further, since the errors of many small steps add up.
  STEEL_KERNEL_INLINE void lower_total(float before) {
    top = as<bfloat16>(aie::add(all<float, 16>(top), all<float, 16>(4))).get(0);
    const Logs<16> decay = log_of_decay(Sums<16>(all<float, 16>(before)), Sums<16>(all<float, 16>(top)));
    total = times(all<float, 16>(total), power_of<float>(decay)).get(0);
  }
};

template <class T, int N, int Columns>
void softmax(const T* __restrict x, T* __restrict y) {
  alignas(aie::vector_decl_align) int32 logs[Columns];
  sweep<Columns>(
      exactly<N>,
      [&](const T* from, T* to) STEEL_KERNEL_FLAT {
        SoftmaxRow row{};
        row.gather(from, logs, exactly<Columns>);
        row.apply(logs, to, exactly<Columns>);
      },
      x, y);
}

}  // namespace steel_kernels
