#pragma once

#include "support/running.hpp"

#include <steel/eigen.hpp>
#include <steel/ops/conv2d.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <random>

namespace libsteel::test {

/// References are computed in double, which holds every sum of integers here exactly.
using Exact = Eigen::MatrixXd;

template <class T, int Order = Eigen::RowMajor>
using Dense = Eigen::Matrix<host::EigenScalar<T>, Eigen::Dynamic, Eigen::Dynamic, Order>;

template <class M>
Exact exact(const M& matrix) {
  Exact wide(matrix.rows(), matrix.cols());
  for (Eigen::Index i = 0; i < wide.rows(); ++i)
    for (Eigen::Index j = 0; j < wide.cols(); ++j) wide(i, j) = static_cast<double>(matrix(i, j));
  return wide;
}

/// One element in eight is an edge value: a limit of an integer type, or a zero or a far exponent of a real one.
template <class T>
Dense<T> random_matrix(Eigen::Index rows, Eigen::Index columns, bool edges = true) {
  static std::mt19937 engine{7};
  Dense<T> matrix(rows, columns);
  for (Eigen::Index i = 0; i < matrix.size(); ++i) {
    const auto bits = static_cast<std::uint32_t>(engine());
    const bool edge = edges && bits % 8 == 0;
    if constexpr (std::integral<T>) {
      const T limit = (bits & 8) != 0 ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
      matrix(i) = edge ? limit : static_cast<T>(bits >> 8);
    } else {
      constexpr float factors[] = {0.0F, 0x1p-40F, 0x1p6F, 0x1p-6F};
      const float unit = static_cast<float>(bits >> 8) * 0x1p-23F - 1;
      matrix(i) = static_cast<host::EigenScalar<T>>(edge ? unit * factors[bits / 8 % 4] : unit);
    }
  }
  return matrix;
}

/// Whether `got` is a b: modulo 2^32 if `unit` is 0, and else within that share of the terms' magnitudes.
inline bool is_product(const Exact& got, const Exact& a, const Exact& b, double unit) {
  const Exact error = got - a * b;
  if (unit == 0) return error.unaryExpr([](double e) { return std::fmod(e, 0x1p32); }).isZero(0);
  const Exact magnitudes = Exact{a.cwiseAbs()} * Exact{b.cwiseAbs()};
  return (error.array().abs() <= unit * magnitudes.array()).all();
}

/// The stated bound of a sum of `terms` products.
template <class T>
double unit_of(Eigen::Index terms) {
  return std::integral<T> ? 0 : static_cast<double>(terms + 1) * 0x1p-23;
}

/// Each patch of an image as a row: a convolution is this times the filters.
inline Exact patches(const Exact& image, const ops::ConvShape& s) {
  const Eigen::Index channels = image.cols();
  Exact all = Exact::Zero(s.output_height() * s.output_width(), s.filter_height * s.filter_width * channels);
  for (Eigen::Index out = 0; channels > 0 && out < all.rows(); ++out) {
    for (int tap = 0; tap < s.filter_height * s.filter_width; ++tap) {
      const Eigen::Index y = out / s.output_width() * s.stride + tap / s.filter_width - s.padding;
      const Eigen::Index x = out % s.output_width() * s.stride + tap % s.filter_width - s.padding;
      if (y >= 0 && y < s.height && x >= 0 && x < s.width)
        all.row(out).segment(tap * channels, channels) = image.row(y * s.width + x);
    }
  }
  return all;
}

/// The image of a design, about which nothing may stay unproved.
Image proved(Target target, const auto& design) {
  Image image = compile(target, design);
  CHECK(unproved(image) == "");
  return image;
}

template <class Op>
Op make(Target target, const SimulatorOptions& options = {}) {
  return Op{Device::simulator(target, options), proved(target, Op::design)};
}

}  // namespace libsteel::test
