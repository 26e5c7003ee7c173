// RMS norm and layer norm. A row's state starts as zeros, gathers the row's pieces, and then is applied to each.
#pragma once

#include <steel/kernels/logarithms.hpp>
#include <steel/kernels/row_loops.hpp>

namespace steel_kernels {

/// The count of a row's elements so far, in the forms that cost a core a library call to make.
struct Length {
  float count, inverse;

  template <int N>
  constexpr explicit Length(std::integral_constant<int, N> /*count*/) : count(N), inverse(1.0F / N) {}
  explicit Length(int whole) : count(aie::to_float(whole)), inverse(aie::inv(count)) {}
};

/// 1 / sqrt(squares / count), within 2^-11.5; NaN if the squares are not finite.
STEEL_KERNEL_INLINE float inverse_deviation(float squares, Length length) {
#if __AIE_ARCH__ == 20
  const float root = power_of(log_of_one + ((log_of(length.count) - log_of(squares)) >> 1));
#else
  const float root = aie::invsqrt(times(squares, length.inverse));
#endif
  const bool finite = (bits_of<float>(squares) & size_bits<float>) < infinity_bits<float>;
  return __builtin_bit_cast(float, bits_of<float>(root) | (finite ? 0 : size_bits<float>));
}

/// A sum of products over a row, in as many chains as keep the multiplier busy.
template <unsigned Lanes>
class RowSum {
 public:
  static constexpr int chains = npu_generation == 1 ? 4 : 2;

  STEEL_KERNEL_INLINE RowSum() {
    unroll<chains>([&](int chain) STEEL_KERNEL_FLAT { sums_[chain] = no_sums<width>(); });
  }

  STEEL_KERNEL_INLINE void add(int chain, const Halves<Lanes>& a, const Halves<Lanes>& b) {
    sums_[chain] = add_dot(sums_[chain], a, b);
  }
  [[nodiscard]] STEEL_KERNEL_INLINE float total(float start = 0) const {
    const Sums<width> first = aie::add(sums_[0], sums_[1]);
    return total_of(chains == 2 ? first : aie::add(first, aie::add(sums_[chains - 2], sums_[chains - 1])), start);
  }

 private:
  static constexpr unsigned width = npu_generation == 1 ? 16 : Lanes;
  Sums<width> sums_[chains];
};

/// Layer norm if `Centred`, else RMS norm, whose mean stays zero.
template <bool Centred>
struct NormRow {
  bool started;
  bool off_centre;  ///< the mean may be far larger than what is left of an element
  float mean;
  float squares;  ///< of the elements less that mean, plus epsilon for each

  /// `length` counts the earlier pieces too.
  template <class Count>
  STEEL_KERNEL_INLINE void gather(const bfloat16* x, Count count, Length length, float epsilon) {
    constexpr unsigned n = row_lanes<Count>;
    const float start = !started ? times(epsilon, length.count) : squares + times(epsilon, Length{count}.count);
    if (!Centred || !started) {
      RowSum<n> sum, products;
      along<n, RowSum<n>::chains>(x, count, 0, [&](int chain, const Halves<n>& v) STEEL_KERNEL_FLAT {
        products.add(chain, v, v);
        if constexpr (Centred) sum.add(chain, v, all<bfloat16, n>(1));
      });
      const float about_zero = squares = products.total(start);
      if constexpr (Centred) {
        const float excess = sum.total();
        mean = times(excess, length.inverse);
        squares -= times(mean, excess);
        // Where most of the squares have cancelled, take them again about the mean that is now known.
        if (bits_of<float>(squares) < bits_of<float>(about_zero) - (2 << 23)) [[unlikely]]
          *this = with_deviations(*this, x, count, length, start);
      }
    } else {
      *this = with_deviations(*this, x, count, length, start);
    }
    started = true;
  }

  /// Only layer norm reads `bias`.
  template <class Count>
  STEEL_KERNEL_INLINE void apply(const bfloat16* x, const bfloat16* gain, const bfloat16* bias, bfloat16* y,
                                 Count count, Length length) const {
    constexpr unsigned n = row_lanes<Count>;
    const float inverse = inverse_deviation(squares, length);
    if (Centred && off_centre) [[unlikely]]
      return apply_to_deviations(mean, inverse, x, gain, bias, y, pitch_of(count));
    const Split<n> scale = terms(all<float, n>(inverse));
    Sums<n> offset = no_sums<n>();
    if constexpr (Centred) offset = add_product(offset, terms(all<float, n>(-mean)), scale);
    const auto step = [&](const Halves<n>& v, const Halves<n>& g, const auto&... b) STEEL_KERNEL_FLAT {
      Sums<n> start = no_sums<n>();
      ((start = Sums<n>(b)), ...);
      const Sums<n> normal = add_product(offset, v, scale);
      // A row whose length is not a constant may end inside a vector, before lanes that are not finite.
      return rounded(add_product(start, std::is_integral_v<Count> ? split(normal) : split_finite(normal), g));
    };
    constexpr int chains = std::is_integral_v<Count> ? 2 : 4;
    if constexpr (Centred) transform<n, chains>(pitch_of(count), step, y, x, gain, bias);
    if constexpr (!Centred) transform<n, chains>(pitch_of(count), step, y, x, gain);
  }

 private:
  /// Sums the piece's deviations from the row's mean, and their squares. Then the mean moves by its share of those.
  __attribute__((noinline)) static NormRow with_deviations(NormRow row, const bfloat16* x, int count, Length length,
                                                           float start) {
    constexpr unsigned n = register_lanes;
    const Reals<n> origin = all<float, n>(row.mean);
    Sums<n> sums = no_sums<n>(), products = no_sums<n>();
    repeat(pitch_of(count) / register_lanes, [&]() STEEL_KERNEL_FLAT {
      const Reals<n> deviation =
          where(first_lanes<n>(count), aie::sub(as<float>(aie::load_v<n>(x)), origin), aie::zeros<float, n>());
      const Split<n> both = terms(deviation);
      sums = aie::add(sums, deviation);
      products = aie::add(products, add_product(no_sums<n>(), both, both));
      x += n;
      count -= n;
    });
    const float excess = total_of(sums), step = times(excess, length.inverse);
    const float left = total_of(products) - times(step, excess);
    const bool negative = bits_of<float>(left) < 0 && (bits_of<float>(left) & size_bits<float>) < infinity_bits<float>;
    return {true, true, row.mean + step, negative ? start : start + left};
  }

  /// `apply`, with the mean taken off before the product, so that a constant row gives the bias.
  __attribute__((noinline)) static void apply_to_deviations(float mean, float inverse, const bfloat16* x,
                                                            const bfloat16* gain, const bfloat16* bias, bfloat16* y,
                                                            int pitch) {
    constexpr unsigned n = register_lanes;
    const Reals<n> origin = all<float, n>(mean);
    const Split<n> scale = terms(all<float, n>(inverse));
    const auto step = [&](const Halves<n>& v, const Halves<n>& g, const Halves<n>& b) STEEL_KERNEL_FLAT {
      const Split<n> deviation = terms(aie::sub(as<float>(v), origin));
      return rounded(add_product(Sums<n>(b), split(add_product(no_sums<n>(), deviation, scale)), g));
    };
    transform<n>(pitch, step, y, x, gain, bias);
  }
};

template <bool Centred, int N, int Columns>
STEEL_KERNEL_INLINE void normalize(const bfloat16* x, const bfloat16* gain, const bfloat16* bias, bfloat16* y,
                                   float epsilon) {
  constexpr Length length{exactly<Columns>};
  const auto step = [&](const bfloat16* from, bfloat16* to) STEEL_KERNEL_FLAT {
    NormRow<Centred> row{};
    row.gather(from, exactly<Columns>, length, epsilon);
    row.apply(from, gain, bias, to, exactly<Columns>, length);
  };
  sweep<Columns>(exactly<N>, step, x, y);
}

template <class T, int N, int Columns>
void rms_norm(const T* __restrict x, const T* __restrict gain, T* __restrict y, float epsilon) {
  normalize<false, N, Columns>(x, gain, nullptr, y, epsilon);
}

template <class T, int N, int Columns>
void layer_norm(const T* __restrict x, const T* __restrict gain, const T* __restrict bias, T* __restrict y,
                float epsilon) {
  normalize<true, N, Columns>(x, gain, bias, y, epsilon);
}

}  // namespace steel_kernels
