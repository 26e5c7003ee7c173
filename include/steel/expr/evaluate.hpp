#pragma once

#include <steel/eigen.hpp>
#include <steel/expr/shapes.hpp>
#include <steel/expr/trace.hpp>

namespace libsteel::api {
namespace expr::detail {

/// Throws `Error` if the shapes do not fit the function.
Shape result_shape(const Module& module, const Vec<Shape>& shapes);

/// Performs each operation as it was recorded, with intrinsics inlined. All the matrices are column-major.
void interpret(const Module& module, const Vec<Shape>& shapes, const Vec<const void*>& arguments, void* result);

}  // namespace expr::detail

/// Runs an array function on Eigen matrices, on the host. As in Eigen, a `VectorX` is a column.
template <class Function, host::EigenDense... Matrices>
auto evaluate(const Function& function, const Matrices&... matrices) {
  const expr::Module module = expr::trace<expr::Own<typename Matrices::Scalar>...>(function);
  const base::Vec<expr::Shape> shapes{expr::Shape{matrices.rows(), matrices.cols()}...};
  const expr::Shape shape = expr::detail::result_shape(module, shapes);
  using Scalar = host::EigenScalar<expr::detail::ElementOf<
      std::tuple_element_t<0, expr::ResultsOf<Function, expr::Own<typename Matrices::Scalar>...>>>>;
  Eigen::MatrixX<Scalar> result(shape.rows, shape.columns);
  expr::detail::interpret(module, shapes, {Eigen::MatrixX<typename Matrices::Scalar>(matrices).data()...},
                          result.data());
  return result;
}

}  // namespace libsteel::api
