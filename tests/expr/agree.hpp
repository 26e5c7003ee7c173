#pragma once

#include "support/support.hpp"

#include <steel/expr.hpp>

#include <random>
#include <tuple>
#include <type_traits>

namespace libsteel::test {

template <class T = float>
using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Seeded numbers within `size` of zero.
template <class T = float>
Rows<T> noise(Eigen::Index rows, Eigen::Index columns, float size = std::is_integral_v<T> ? 127 : 1) {
  static std::minstd_rand random;
  std::uniform_real_distribution<float> uniform(-size, size);
  return Rows<float>::NullaryExpr(rows, columns, [&] { return uniform(random); }).template cast<T>();
}

/// Weights that keep the size of their input.
inline expr::Weights weights(int outputs, int inputs, expr::Format format = expr::Format::bf16) {
  return {noise(outputs, inputs, format == expr::Format::int8 ? 127 : std::sqrt(3.0F / static_cast<float>(inputs))),
          format};
}

/// The root mean square of the difference, over that of `want`; or that of its worst row, if a quarter of it is more.
template <class Matrix>
double distance(const Matrix& got, const Matrix& want) {
  const Rows<double> right = want.template cast<double>(), off = got.template cast<double>() - right;
  if (off.size() == 0 || off.isZero(0)) return 0;
  return std::max(off.norm(), off.rowwise().norm().maxCoeff() * std::sqrt(off.rows()) / 4) / right.norm();
}

/// Checks that a call gives what `evaluate` does, within `tolerance`, in one dispatch that is proved to end.
void check_call(const Device& device, const auto& run, const auto& function, double tolerance,
                const auto&... arguments) {
  const auto want = expr::detail::results_of(evaluate(function, arguments...));
  auto got = want;
  std::apply(
      [](auto&... results) {
        (results.setConstant(static_cast<typename std::remove_cvref_t<decltype(results)>::Scalar>(77)), ...);
      },
      got);
  const std::int64_t before = device.usage().dispatches;
  std::apply([&](auto&... results) { run(arguments..., results...); }, got);
  CHECK(device.usage().dispatches <= before + 1);
  std::apply(
      [&](auto&... results) {
        for (const expr::Compiled& compiled : run.compiled(arguments..., results...))
          CHECK(compiled.design.unproved().empty());
      },
      got);
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    for (const double off : {distance(std::get<I>(got), std::get<I>(want))...}) CHECK(off <= tolerance);
  }(std::make_index_sequence<std::tuple_size_v<decltype(got)>>{});
}

/// On both targets.
void check_function(const auto& function, double tolerance, const auto&... arguments) {
  for (const Target target : {npu2, npu1}) {
    INFO(target.columns, " columns");
    const Device device = Device::simulator(target);
    check_call(device, expr::Function{device, function}, function, tolerance, arguments...);
  }
}

}  // namespace libsteel::test
