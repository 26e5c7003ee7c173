// Data for the tests of kernels and operators, and what Eigen makes of it in double precision.
#pragma once

#include <steel/eigen.hpp>

#include <cmath>
#include <limits>

namespace libsteel::test {

using Half = Eigen::bfloat16;
using Halves = Eigen::Array<Half, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Doubles = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double rounding = 0x1p-8, tiny = 0x1p-100;

inline Halves halves(const Doubles& values) { return values.cast<float>().cast<Half>(); }
inline Doubles doubles(const Halves& values) { return values.cast<float>().cast<double>(); }
inline Halves random(Eigen::Index rows, Eigen::Index columns, double size = 4) {
  return halves(size * Doubles::Random(rows, columns));
}

/// How many elements are further from `want` than `relative` of it plus `slack`. Infinities and NaNs must agree.
inline int misses(const Halves& got, const Doubles& want, double relative, const Doubles& slack) {
  int count = 0;
  for (Eigen::Index i = 0; i < want.size(); ++i) {
    const double given = static_cast<float>(got(i)), rounded = static_cast<float>(Half(static_cast<float>(want(i))));
    const bool same = given == rounded || (std::isnan(given) && std::isnan(rounded));
    const bool close = std::isfinite(want(i)) && std::abs(given - want(i)) <= relative * std::abs(want(i)) + slack(i);
    count += same || close ? 0 : 1;
  }
  return count;
}
inline int misses(const Halves& got, const Doubles& want, double relative, double slack = tiny) {
  return misses(got, want, relative, Doubles::Constant(want.rows(), want.cols(), slack));
}

inline Doubles exp_of(const Doubles& x) {
  return x.unaryExpr([](double v) { return std::exp(v); });  // Eigen's own stops short of zero
}
inline Doubles sigmoid_of(const Doubles& x) { return 1 / (1 + exp_of(-x)); }
inline Doubles silu_of(const Doubles& x) { return (x == -infinity).select(0, x * sigmoid_of(x)); }
inline Doubles gelu_of(const Doubles& x) {
  return (x == -infinity).select(0, x * sigmoid_of(std::sqrt(8 / M_PI) * (x + 0.044715 * x.cube())));
}

inline Doubles softmax_of(Doubles x) {
  for (auto row : x.rowwise()) {
    row = exp_of(row - row.maxCoeff());
    row /= row.sum();
  }
  return x;
}

inline Doubles norm_of(Doubles x, bool centred, const Halves& gain, const Halves& bias, double epsilon) {
  for (auto row : x.rowwise()) {
    if (centred) row -= row.mean();
    row = row / std::sqrt(row.square().mean() + epsilon) * doubles(gain) + doubles(bias);
  }
  return x;
}

inline Doubles rope_of(Doubles x, const Doubles& turns) {
  for (Eigen::Index i = 0; i < x.size(); i += 2) {
    const double a = x(i), b = x(i + 1);
    x(i) = a * turns(i) - b * turns(i + 1);
    x(i + 1) = a * turns(i + 1) + b * turns(i);
  }
  return x;
}

}  // namespace libsteel::test
