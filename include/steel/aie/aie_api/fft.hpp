// The stages of a decimation-in-time FFT in Stockham's order, which needs no bit reversal.
//
// A stage of radix R and vectorization V sees its input as groups of R runs of V samples. Run r of group g is
// multiplied by twiddle g of the r-th table, and output k of the R-point DFT across the runs goes to k n / R + g V.
#pragma once

#include <array>

#include "multiply.hpp"

namespace aie {

namespace detail::fft {

/// How many butterflies the device computes at once.
template <unsigned Radix, unsigned V, class In>
inline constexpr unsigned lanes = versal                                                  ? 4
                                  : aie2p && !(OneOf<In, cint32> && Radix == 4 && V == 1) ? 16
                                                                                          : 8;

template <unsigned Radix, unsigned V, class In, class Out, class Twiddle>
concept FixedTypes = OneOf<In, cint16, cint32> && OneOf<Out, cint16, cint32> &&
                     (OneOf<Twiddle, cint16> || (OneOf<Twiddle, cint32> && (!aie2p || versal) && Radix % 2 == 0 &&
                                                 (OneOf<In, cint32> || V >= 8)));
template <class In, class Out, class Twiddle>
concept FloatTypes = OneOf<In, cfloat> && OneOf<Out, cfloat> && OneOf<Twiddle, cfloat> && HasComplexFloats<In>;

struct Scaling {
  int twiddle_bits = 0, shift = 0;
};

struct Neighbour {
  constexpr unsigned operator()(unsigned i) const { return i ^ 1U; }
};
/// From parts followed by their negatives: each number times -i.
template <unsigned Parts>
struct TurnedBack {
  constexpr unsigned operator()(unsigned i) const { return i % 2 == 0 ? i + 1 : Parts + i - 1; }
};
template <unsigned Times>
struct Repeated {
  constexpr unsigned operator()(unsigned i) const { return i / Times; }
};

/// The inverse transform is the forward one between two exchanges of the real and imaginary parts. Unlike a conjugate,
/// that cannot overflow.
template <class T, unsigned N>
vector<T, N> exchanged_if(bool inverse, const vector<T, N>& v) {
  return inverse ? vector<T, N>(view<Lane<T>>(permute<2 * N, Neighbour>(parts_of(v).lanes))) : v;
}

/// Minus the `power`th of the roots of unity of order 3 or 5. The device's have 15 bits, less those that it drops.
template <unsigned Radix, class Twiddle>
Twiddle minus_root(unsigned power, int bits) {
  constexpr cfloat roots[] = {{0.5F, 0.8660254F}, {-0.309017F, 0.95105652F}, {0.809017F, 0.58778525F}};
  const bool mirrored = power > Radix / 2;
  const cfloat root = roots[Radix == 3 ? 0 : mirrored ? Radix - power : power];
  const auto part = [bits](float value) -> Part<Twiddle> {
    if constexpr (OneOf<Twiddle, cfloat>) return value;
    return static_cast<int>(value * 0x1p15F + (value < 0 ? -0.5F : 0.5F)) >> (15 - bits);
  };
  return {part(root.real), static_cast<Part<Twiddle>>(mirrored ? -part(root.imag) : part(root.imag))};
}

/// The DFT of the terms. An odd radix rounds them first, as the device does, since it must multiply them again.
template <class Twiddle, class Sum, size_t Radix>
std::array<Sum, Radix> butterfly(const std::array<Sum, Radix>& terms, [[maybe_unused]] int bits) {
  if constexpr (Radix == 2) {
    return {aie::add(terms[0], terms[1]), aie::sub(terms[0], terms[1])};
  } else if constexpr (Radix == 4) {
    const auto even = butterfly<Twiddle>(std::array{terms[0], terms[2]}, bits);
    const auto odd = butterfly<Twiddle>(std::array{terms[1], terms[3]}, bits);
    constexpr unsigned parts = 2 * Sum::size();
    const Sum turned(
        typename Sum::Parts(permute<parts, TurnedBack<parts>>(join(odd[1].parts.lanes, aie::neg(odd[1].parts).lanes))));
    return {aie::add(even[0], odd[0]), aie::add(even[1], turned), aie::sub(even[0], odd[0]), aie::sub(even[1], turned)};
  } else {
    std::array<Sum, Radix> sums;
    sums.fill(terms[0]);
    for (unsigned r = 1; r < Radix; ++r) {
      sums[0] = aie::add(sums[0], terms[r]);
      const auto rounded = terms[r].template to_vector<If<OneOf<Twiddle, cfloat>, cfloat, cint32>>(bits);
      for (unsigned k = 1; k < Radix; ++k)
        sums[k] = aie::msc(sums[k], rounded, minus_root<Radix, Twiddle>(r * k % Radix, bits));
    }
    return sums;
  }
}

/// For the `L` butterflies from `first` on, the samples of each run.
template <unsigned Radix, unsigned V, unsigned L, class In>
std::array<vector<In, L>, Radix> samples_at(const In* x, unsigned first) {
  std::array<vector<In, L>, Radix> runs;
  if constexpr (V >= L) {
    for (unsigned r = 0; r < Radix; ++r) runs[r] = aie::load_v<L>(x + (first / V * Radix + r) * V + first % V);
  } else {
    const auto groups = load<Lane<In>, Radix * L>(x + first * Radix);
    each_group<Radix>(
        [&]<unsigned R>() { runs[R] = moved<In>(permute<L, Transposed<L / V, Radix, V>, R * L>(groups)); });
  }
  return runs;
}

template <unsigned V, unsigned L, class Twiddle>
vector<Twiddle, L> twiddles_at(const Twiddle* table, unsigned first) {
  if constexpr (V >= L) {
    return aie::broadcast<Twiddle, L>(table[first / V]);
  } else {
    return moved<Twiddle>(permute<L, Repeated<V>>(replicate<L>(load<Lane<Twiddle>, L / V>(table + first / V))));
  }
}

/// `tables` belong to runs 1 and up.
template <unsigned V, class In, class Out, class Twiddle, size_t Tables>
void stage(const In* x, const std::array<const Twiddle*, Tables>& tables, unsigned n, Scaling scaling, bool inverse,
           Out* out) {
  constexpr unsigned radix = Tables + 1, width = lanes<radix, V, In>;
  static_assert(V > 0 && (V % width == 0 || (radix == 2 && width % V == 0) || (radix == 4 && (V == 1 || V == 4))),
                "an FFT stage's vectorization is a multiple of 8 (16 on npu2), or else a power of its radix 2 or 4");
  using Sum = accum<DefaultTag<In, Twiddle>, width>;

  constexpr unsigned least = radix * (V > width ? V : width);
  if (faulty(n % least != 0)) fault("this FFT stage takes a multiple of %u samples, and was given %u", least, n);
  if (faulty(radix % 2 == 1 && !OneOf<Twiddle, cfloat> && (scaling.twiddle_bits < 1 || scaling.twiddle_bits > 15)))
    fault("the twiddles of radix %u have 1 to 15 fraction bits, not %d", radix, scaling.twiddle_bits);
  if constexpr (!versal) {
    check_alignment<64>("an FFT's input", x);
    check_alignment<64>("an FFT's output", out);
    for (const Twiddle* const table : tables) check_alignment<64>("an FFT's twiddle table", table);
  }

  for (unsigned first = 0; first < n / radix; first += width) {
    const auto runs = samples_at<radix, V, width>(x, first);
    std::array<Sum, radix> terms{Sum(exchanged_if(inverse, runs[0]), scaling.twiddle_bits)};
    for (unsigned r = 1; r < radix; ++r)
      terms[r] = aie::mac(Sum(), exchanged_if(inverse, runs[r]), twiddles_at<V, width>(tables[r - 1], first));
    for (unsigned k = 0; const Sum& sum : butterfly<Twiddle>(terms, scaling.twiddle_bits))
      aie::store_v(out + k++ * (n / radix) + first, exchanged_if(inverse, sum.template to_vector<Out>(scaling.shift)));
  }
}

}  // namespace detail::fft

// Integer twiddles have `shift_tw` fraction bits, and the results are shifted right by `shift`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are not expressions.
#define STEEL_AIE_LIST(...) __VA_ARGS__
#define STEEL_AIE_STAGE(radix, parameters, ...)                                                                        \
  template <unsigned V, class In, class Out, class Twiddle>                                                            \
    requires(detail::fft::FixedTypes<radix, V, In, Out, Twiddle> || detail::fft::FloatTypes<In, Out, Twiddle>)         \
  void fft_dit_r##radix##_stage(const In* x, STEEL_AIE_LIST parameters, unsigned n, unsigned shift_tw, unsigned shift, \
                                bool inverse, Out* out) {                                                              \
    const detail::fft::Scaling scaling{static_cast<int>(shift_tw), static_cast<int>(shift)};                           \
    detail::fft::stage<V>(x, std::array{__VA_ARGS__}, n, scaling, inverse, out);                                       \
  }                                                                                                                    \
  template <unsigned V, class In, class Out, class Twiddle>                                                            \
    requires detail::fft::FloatTypes<In, Out, Twiddle>                                                                 \
  void fft_dit_r##radix##_stage(const In* x, STEEL_AIE_LIST parameters, unsigned n, bool inverse, Out* out) {          \
    detail::fft::stage<V>(x, std::array{__VA_ARGS__}, n, {}, inverse, out);                                            \
  }
STEEL_AIE_STAGE(2, (const Twiddle* tw), tw)
STEEL_AIE_STAGE(3, (const Twiddle* tw0, const Twiddle* tw1), tw0, tw1)
// Radix 4 takes the table of run 2 first.
STEEL_AIE_STAGE(4, (const Twiddle* tw0, const Twiddle* tw1, const Twiddle* tw2), tw1, tw0, tw2)
STEEL_AIE_STAGE(5, (const Twiddle* tw0, const Twiddle* tw1, const Twiddle* tw2, const Twiddle* tw3), tw0, tw1, tw2, tw3)
#undef STEEL_AIE_STAGE
#undef STEEL_AIE_LIST
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace aie
