#pragma once

#include <steel/base/error.hpp>
#include <steel/eigen.hpp>
#include <steel/expr/trace.hpp>
#include <steel/expr/weights.hpp>

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace libsteel::api {
namespace expr::detail {

/// A matrix in the caller's memory. Strides count elements.
struct Strided {
  void* data = nullptr;
  std::int64_t rows = 1, columns = 1, row_stride = 1, column_stride = 1;
  bool is_number = false;  ///< it was given as a plain integer
};

/// A result, whose size is not yet known.
struct Unsized {
  void* matrix;
  Strided (*resize)(void* matrix, std::int64_t rows, std::int64_t columns);
};

/// Runs the module. Throws `Error`, and changes nothing, if the arguments do not fit it.
void interpret(const Module& module, const Captures& captures, std::span<const Strided> arguments,
               std::span<const Unsized> results);

template <class T>
concept Evaluable = host::EigenDense<T> || std::is_arithmetic_v<T>;

/// The element that a function sees.
template <class T>
struct Seen {
  using Type = std::conditional_t<std::integral<T>, std::int32_t, float>;
  static constexpr bool is_row_major = false;
};
template <host::EigenDense Matrix>
struct Seen<Matrix> {
  using Type = Own<typename Matrix::Scalar>;
  static constexpr bool is_row_major = Matrix::IsRowMajor && !Matrix::IsVectorAtCompileTime;
};

/// The argument itself if it lies in memory, and else a copy that does.
template <class T>
decltype(auto) in_memory(const T& given) {
  if constexpr (std::integral<T>) {
    if (!std::in_range<std::int32_t>(+given))
      throw Error("the argument " + std::to_string(+given) + " does not fit an int32");
    return static_cast<std::int32_t>(given);
  } else if constexpr (std::floating_point<T>) {
    return static_cast<float>(given);
  } else if constexpr (host::EigenStored<T>) {
    return given;
  } else {
    return typename T::PlainObject(given);
  }
}

template <class T>
Strided strided(const T& stored) {
  if constexpr (std::is_arithmetic_v<T>) {
    return {.data = const_cast<T*>(&stored), .is_number = std::integral<T>};
  } else {
    return {const_cast<typename T::Scalar*>(stored.data()), stored.rows(), stored.cols(), stored.rowStride(),
            stored.colStride()};
  }
}

template <class Matrix>
Strided resize(void* matrix, std::int64_t rows, std::int64_t columns) {
  static_cast<Matrix*>(matrix)->resize(rows, columns);
  return strided(*static_cast<Matrix*>(matrix));
}

template <int Order, class... Ts>
std::tuple<Eigen::Matrix<host::EigenScalar<Ts>, Eigen::Dynamic, Eigen::Dynamic, Order>...> matrices_for(
    const std::tuple<Expr<Ts>...>&);

}  // namespace expr::detail

/// Runs an array function on the host, on Eigen objects and plain numbers. As in Eigen, a `VectorX` is a column.
///
/// Gives a matrix, or a `std::tuple` of them if the function gives several. They are row-major if an argument is a
/// row-major matrix, and else a `MatrixX`.
template <class Function, expr::detail::Evaluable... Arguments>
auto evaluate(const Function& function, const Arguments&... arguments) {
  namespace detail = expr::detail;
  detail::Captures captures;
  const expr::Module module = expr::trace<typename detail::Seen<Arguments>::Type...>(function, &captures);

  using Given = std::invoke_result_t<const Function&, expr::Expr<typename detail::Seen<Arguments>::Type>...>;
  constexpr int order = (detail::Seen<Arguments>::is_row_major || ...) ? Eigen::RowMajor : Eigen::ColMajor;
  decltype(detail::matrices_for<order>(detail::results_of(std::declval<Given>()))) results;
  const auto fill = [&]<class... Matrices>(Matrices&... matrices) {
    const detail::Unsized unsized[] = {{&matrices, detail::resize<Matrices>}...};
    [&](const auto&... stored) {
      const detail::Strided all[] = {detail::strided(stored)...};
      detail::interpret(module, captures, all, unsized);
    }(detail::in_memory(arguments)...);
  };
  std::apply(fill, results);
  if constexpr (expr::AnyExpr<std::remove_cvref_t<Given>>) {
    return std::get<0>(std::move(results));
  } else {
    return results;
  }
}

}  // namespace libsteel::api
