#pragma once

#include <steel/host/tensor.hpp>

#include <Eigen/Core>
#include <type_traits>

/// Eigen objects as the arguments of calls, and Eigen views of tensors.
namespace libsteel::api {

template <>
inline constexpr ir::Scalar scalar_of<Eigen::bfloat16> = ir::Scalar::bf16;

namespace host {

template <class Derived>
void is_dense(const Eigen::DenseBase<Derived>&);

template <class T>
concept EigenDense = requires(T& object) { host::is_dense(object); };

/// A vector is flat; anything else is a matrix, even if it turns out to have one column.
template <class T>
Argument eigen_argument(T& object) {
  using Element = std::remove_pointer_t<decltype(object.data())>;
  Argument argument{object.data(), element_of<Element>, !std::is_const_v<Element>, {}};
  if constexpr (T::IsVectorAtCompileTime) {
    argument.shape = object.size();
    argument.strides[0] = object.innerStride();
  } else {
    argument.shape = {object.rows(), object.cols()};
    argument.strides[0] = object.rowStride();
    argument.strides[1] = object.colStride();
  }
  return argument;
}

/// Eigen 3.4's `IndexedView` has the flag, but no `data`.
template <class T>
concept EigenStored = (T::Flags & Eigen::DirectAccessBit) != 0 && requires(T& object) { object.data(); };

template <EigenDense T>
inline constexpr bool is_read_at_once<T> = !EigenStored<T>;

/// Whether some matrix in an expression shares memory with `tensor`.
template <class T>
bool reads(const T& expression, const Argument& tensor) {
  const auto any = [&](const auto&... operands) { return (host::reads(operands, tensor) || ...); };
  if constexpr (EigenDense<T> && requires { requires EigenStored<T>; }) {
    constexpr int bytes = sizeof(typename T::Scalar);
    const Argument stored{expression.data(),
                          {ir::Scalar::record, bytes},
                          false,
                          {expression.rows(), expression.cols()},
                          {expression.rowStride(), expression.colStride()}};
    return overlap(stored, tensor);
  } else if constexpr (requires { expression.lhs(); }) {
    return any(expression.lhs(), expression.rhs());
  } else if constexpr (requires { expression.arg3(); }) {
    return any(expression.arg1(), expression.arg2(), expression.arg3());
  } else if constexpr (requires { expression.conditionMatrix(); }) {
    return any(expression.conditionMatrix(), expression.thenMatrix(), expression.elseMatrix());
  } else if constexpr (requires { expression.nestedExpression(); }) {
    return any(expression.nestedExpression());
  } else {
    return false;
  }
}

/// An object whose elements lie in memory, at any strides.
template <class T>
  requires EigenDense<T> && ElementType<typename T::Scalar> && EigenStored<T>
struct Adapter<T> {
  T& object;

  [[nodiscard]] Argument argument() const { return eigen_argument(object); }
};

/// An expression, which is evaluated. One that can be assigned to, such as `c.reverse()`, can be an output.
template <class T>
  requires EigenDense<T> && ElementType<typename T::Scalar> && (!EigenStored<T>)
struct Adapter<T> {
  static constexpr bool writable = !std::is_const_v<T> && (T::Flags & Eigen::LvalueBit) != 0;

  T& object;
  std::conditional_t<writable, typename T::PlainObject, const typename T::PlainObject> copy;

  explicit Adapter(T& expression) : object(expression), copy(expression) {}

  [[nodiscard]] Argument argument() {
    Argument argument = eigen_argument(copy);
    argument.adapter = this;
    argument.depends_on = [](void* self, const Argument& tensor) {
      return host::reads(static_cast<Adapter*>(self)->object, tensor);
    };
    if constexpr (writable) {
      argument.write_back = [](void* self) { static_cast<Adapter*>(self)->object = static_cast<Adapter*>(self)->copy; };
      argument.read_again = [](void* self) { static_cast<Adapter*>(self)->copy = static_cast<Adapter*>(self)->object; };
    }
    return argument;
  }
};

template <class T>
using EigenScalar = std::conditional_t<std::is_same_v<T, bfloat16>, Eigen::bfloat16, T>;

template <class Plain, class T>
auto eigen_map(T* data, auto... extents) {
  using Map = Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>, Eigen::Aligned64>;
  return Map(reinterpret_cast<typename Map::PointerType>(data), static_cast<Eigen::Index>(extents)...);
}

}  // namespace host

/// A tensor's elements in order, as a vector, with no copy.
template <host::AnyTensor T>
auto as_vector(T& tensor) {
  return host::eigen_map<Eigen::VectorX<host::EigenScalar<typename T::value_type>>>(tensor.data(), tensor.size());
}

/// A tensor as a row-major matrix, with no copy. Its last extent gives the columns, and the others the rows.
template <host::AnyTensor T>
auto as_matrix(T& tensor) {
  using Scalar = host::EigenScalar<typename T::value_type>;
  std::int64_t rows = 1;
  for (int d = 0; d + 1 < tensor.rank(); ++d) rows *= tensor.extent(d);
  return host::eigen_map<Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>(
      tensor.data(), rows, tensor.extent(tensor.rank() - 1));
}

}  // namespace libsteel::api
