#include "fixture.hpp"

#include <complex>
#include <numbers>

using namespace libsteel::test;

namespace {

using Exact = std::complex<double>;
constexpr unsigned most = 960;

template <class T>
struct alignas(64) Samples : std::array<T, most> {};

Exact root(unsigned power, unsigned order) { return std::polar(1.0, -2 * std::numbers::pi * power / order); }

/// The twiddles of run `r` in a stage of `order` points.
template <class T>
Samples<T> twiddles(unsigned r, unsigned order) {
  const auto part = [](double x) {
    return static_cast<decltype(T::real)>(std::is_same_v<T, cfloat> ? x : fmin(round(x * 32768), 32767));
  };
  Samples<T> table{};
  for (unsigned i = 0; i < order; ++i) table[i] = {part(root(r * i, order).real()), part(root(r * i, order).imag())};
  return table;
}

template <unsigned Radix, unsigned V, class Twiddle, class Out, class In>
Samples<Out> stage(const Samples<In>& x, unsigned n, bool inverse) {
  Samples<Twiddle> tables[Radix];
  for (unsigned r = 1; r < Radix; ++r) tables[r] = twiddles<Twiddle>(r, n / V);
  const auto run = [&](unsigned r) -> const Twiddle* { return tables[r].data(); };
  Samples<Out> y{};
  if constexpr (Radix == 2) aie::fft_dit_r2_stage<V>(x.data(), run(1), n, 15, 15, inverse, y.data());
  if constexpr (Radix == 3) aie::fft_dit_r3_stage<V>(x.data(), run(1), run(2), n, 15, 15, inverse, y.data());
  if constexpr (Radix == 4) aie::fft_dit_r4_stage<V>(x.data(), run(2), run(1), run(3), n, 15, 15, inverse, y.data());
  if constexpr (Radix == 5)
    aie::fft_dit_r5_stage<V>(x.data(), run(1), run(2), run(3), run(4), n, 15, 15, inverse, y.data());
  return y;
}

/// The largest distance from the DFT by its definition.
template <class In, class Out>
double error_of(const Samples<In>& x, const Samples<Out>& y, unsigned n, bool inverse) {
  double worst = 0;
  for (unsigned k = 0; k < n; k += 7) {
    Exact sum;
    for (unsigned i = 0; i < n; ++i) sum += Exact(x[i].real, x[i].imag) * root((inverse ? n - k : k) * i % n, n);
    worst = fmax(worst, std::abs(sum - Exact(y[k].real, y[k].imag)));
  }
  return worst;
}

template <class T>
Samples<T> noise() {
  const auto part = [] { return static_cast<decltype(T::real)>(static_cast<int>(random_bits() % 4001) - 2000); };
  Samples<T> x;
  for (T& sample : x) sample = {part(), part()};
  return x;
}

}  // namespace

TEST_CASE("stages of every radix make a DFT, and its inverse") {
  const Modes modes(rnd_pos_inf, 1);
  const auto x = noise<cint16>();
  for (const bool inverse : {false, true}) {
    const auto thirds = stage<3, 320, cint16, cint32>(x, most, inverse);
    auto y = stage<5, 64, cint16, cint32>(thirds, most, inverse);
    y = stage<4, 16, cint16, cint32>(y, most, inverse);
    y = stage<4, 4, cint16, cint32>(y, most, inverse);
    y = stage<2, 2, cint16, cint32>(y, most, inverse);
    y = stage<2, 1, cint16, cint32>(y, most, inverse);
    // The results are about 50,000 in size, and each stage rounds them and its twiddles.
    CHECK(error_of(x, y, most, inverse) < 40);
  }
}

#if __AIE_ARCH__ == 20
TEST_CASE("stages of floats") {
  const auto x = noise<cfloat>();
  Samples<cfloat> y = stage<3, 32, cfloat, cfloat>(x, 96, false);
  y = stage<2, 16, cfloat, cfloat>(y, 96, false);
  y = stage<4, 4, cfloat, cfloat>(y, 96, false);
  y = stage<4, 1, cfloat, cfloat>(y, 96, false);
  CHECK(error_of(x, y, 96, false) < 0.02);
}
#endif
