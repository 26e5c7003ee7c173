#pragma once

#include "expr/routines/routines.hpp"
#include "support/support.hpp"

#include <steel/expr/evaluate.hpp>
#include <steel/expr/layers.hpp>
#include <steel/expr/registry.hpp>

#include <cmath>
#include <limits>
#include <random>

namespace libsteel::test {

using Eigen::Index;
using expr::Cache, expr::Format, expr::Weights;

template <class T>
using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Reals = Rows<float>;
using Integers = Rows<int>;

inline constexpr float infinity = std::numeric_limits<float>::infinity(), nan = std::numeric_limits<float>::quiet_NaN();
inline constexpr Format all_formats[] = {Format::bf16, Format::int8, Format::f16,  Format::f32,  Format::q4_0,
                                         Format::q4_1, Format::q8_0, Format::q4_k, Format::q5_k, Format::q6_k};

/// A matrix of `element(row, column)`.
template <class T = float>
Rows<T> table(Index rows, Index columns, const auto& element) {
  Rows<T> all(rows, columns);
  for (Index row = 0; row < rows; ++row)
    for (Index column = 0; column < columns; ++column) all(row, column) = static_cast<T>(element(row, column));
  return all;
}

/// Uniform within `range` of zero. The arguments are the seed.
template <class T = float>
Rows<T> noise(Index rows, Index columns, double range = 1, unsigned seed = 0) {
  std::mt19937 engine(seed + 131 * rows + 7919 * columns);
  return table<T>(rows, columns, [&](Index, Index) { return (static_cast<double>(engine()) * 0x1p-31 - 1) * range; });
}

/// Whether the shapes are equal, and each element is equal, NaN in both, or within `share` of 1 plus its size.
template <class Got, class Want>
bool agree(const Got& got, const Want& want, double share = 0) {
  if (got.rows() != want.rows() || got.cols() != want.cols()) return false;
  for (Index row = 0; row < want.rows(); ++row) {
    for (Index column = 0; column < want.cols(); ++column) {
      const auto a = static_cast<double>(got(row, column)), b = static_cast<double>(want(row, column));
      if (a == b || (std::isnan(a) && std::isnan(b))) continue;
      if (std::isfinite(b) && std::abs(a - b) <= share * (1 + std::abs(b))) continue;
      MESSAGE("row ", row, ", column ", column, " is ", a, ", not ", b);
      return false;
    }
  }
  return true;
}

/// Runs the checks with the loops for each instruction set that this processor has.
void on_each_level(const auto& checks) {
  const auto levels = expr::detail::usable_routines();
  for (std::size_t level = levels.size(); level-- > 0;) {
    INFO("level ", level);
    expr::detail::routines() = levels[level];
    checks();
  }
}

}  // namespace libsteel::test
