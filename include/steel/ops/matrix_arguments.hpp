#pragma once

#include <steel/base/numbers.hpp>
#include <steel/base/throw.hpp>
#include <steel/host/device.hpp>
#include <steel/ops/scratch.hpp>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

/// Views of an operator's arguments, and their copies with padding.
namespace libsteel::api::ops::detail {

/// An argument whose leading axes make rows at one stride: the object's own elements if they do, and else a copy.
template <class Object>
class AsRows {
 public:
  AsRows(const Device& device, Object& object) : device_(device), adapter_{object} {}

  [[nodiscard]] host::Argument argument() {
    given_ = adapter_.argument();
    if (makes_rows()) return given_;
    bytes_.resize(given_.shape.count() * given_.element.bytes);
    host::Argument copy = packed();
    device_.copy(given_, copy);
    copy.writable = given_.writable && !host::repeats_elements(given_);
    copy.adapter = this;
    copy.write_back = [](void* self) {
      AsRows& rows = *static_cast<AsRows*>(self);
      rows.device_.copy(rows.packed(), rows.given_);
    };
    return copy;
  }

 private:
  [[nodiscard]] bool makes_rows() const {
    for (int axis = 0; axis + 2 < given_.shape.rank; ++axis)
      if (given_.strides[axis] != given_.shape.extents[axis + 1] * given_.strides[axis + 1]) return false;
    return true;
  }

  [[nodiscard]] host::Argument packed() {
    host::Argument copy = host::row_major(bytes_.data(), given_.shape);
    copy.element = given_.element;
    return copy;
  }

  const Device& device_;
  host::Adapter<Object> adapter_;
  host::Argument given_;
  std::vector<std::uint8_t> bytes_;
};

/// Calls `use` with each object as a `host::Argument`. An operator reads its arguments on the host, so it first waits
/// for the calls that were started.
template <host::CallArgument... Objects>
decltype(auto) with_arguments(const Device& device, const auto& use, Objects&&... objects) {
  device.wait();
  return use(AsRows<std::remove_reference_t<Objects>>{device, objects}.argument()...);
}

using base::round_up;

/// Elements of a tensor, from `offset` on, in another shape.
inline host::Argument view(host::Argument of, std::int64_t offset, const host::Shape& shape,
                           std::initializer_list<std::int64_t> strides) {
  of.data = static_cast<const char*>(of.data) + offset * of.element.bytes;
  of.shape = shape;
  for (int axis = 0; const std::int64_t stride : strides) of.strides[axis++] = stride;
  return of;
}

/// A tensor with two axes. Its last gives the columns; a vector is one column.
struct Matrix {
  host::Argument argument;

  [[nodiscard]] std::int64_t rows() const { return argument.shape.extents[0]; }
  [[nodiscard]] std::int64_t columns() const { return argument.shape.extents[1]; }
  [[nodiscard]] std::int64_t row_stride() const { return argument.strides[0]; }
  [[nodiscard]] std::int64_t column_stride() const { return argument.strides[1]; }
  [[nodiscard]] const host::Shape& shape() const { return argument.shape; }

  [[nodiscard]] Matrix transposed() const {
    return {view(argument, 0, {columns(), rows()}, {column_stride(), row_stride()})};
  }
  [[nodiscard]] Matrix corner(const host::Shape& shape) const { return {view(argument, 0, shape, {})}; }
};

template <ElementType T>
Matrix matrix_of(Tensor<T> tensor) {
  return {host::row_major(tensor.data(), tensor.shape())};
}

/// An operator's argument `what`, which must hold `T`.
template <ElementType T>
Matrix input(std::string_view name, std::string_view what, const host::Argument& given) {
  const int last = given.shape.rank - 1;
  if (last < 0) base::throw_error(name, " needs a tensor for ", what, ", not a number");
  if (given.element != element_of<T>)
    base::throw_error(name, " needs ", element_of<T>, " in ", what, ", not ", given.element);
  if (last == 0) return {view(given, 0, {given.shape.extents[0], 1}, {given.strides[0], 1})};
  std::int64_t rows = 1;  // `AsRows` has seen to it that they lie at one stride
  for (int axis = 0; axis < last; ++axis) rows *= given.shape.extents[axis];
  return {view(given, 0, {rows, given.shape.extents[last]}, {given.strides[last - 1], given.strides[last]})};
}

/// `given` as a matrix of `shape`. A vector of as many elements is taken as row-major, and a column as a row.
template <ElementType T>
Matrix input(std::string_view name, std::string_view what, const host::Argument& given, const host::Shape& shape) {
  const Matrix matrix = input<T>(name, what, given);
  if (given.shape.rank == 1 && given.shape.count() == shape.count())
    return {view(given, 0, shape, {shape.extents[1] * given.strides[0], given.strides[0]})};
  if (shape.extents[0] == 1 && matrix.transposed().shape() == shape) return matrix.transposed();
  if (matrix.shape() != shape) base::throw_error(name, " needs ", what, " to be ", shape, ", not ", given.shape);
  return matrix;
}

template <ElementType T>
Matrix output(std::string_view name, std::string_view what, const host::Argument& given, const host::Shape& shape) {
  const Matrix matrix = input<T>(name, what, given, shape);
  if (!given.writable || host::repeats_elements(given))
    base::throw_error(name, " writes ", what,
                      ", which is const or cannot be assigned to, or whose strides name an element twice");
  if (given.read_again != nullptr) given.read_again(given.adapter);
  return matrix;
}

/// Copies a result into the user's output.
inline void deliver(const Device& device, const host::Argument& result, const host::Argument& to) {
  device.copy(result, to);
  if (to.write_back != nullptr) to.write_back(to.adapter);
}

/// A matrix as a design takes it: the user's own if that has the shape and its rows have no gaps, and else a copy.
template <ElementType T>
class Padded {
 public:
  /// With zeros below and to the right.
  static Padded input(Scratch::Lease& memory, const Matrix& matrix, const host::Shape& shape) {
    const Padded padded = output(memory, matrix, shape);
    if (!padded.copy_) return padded;
    const Matrix& copy = *padded.copy_;
    const std::int64_t pitch = copy.columns();
    memory.device().copy(matrix.argument, copy.corner(matrix.shape()).argument);
    for (std::int64_t row = 0; row < matrix.rows(); ++row)
      clear(copy.argument, row * pitch + matrix.columns(), pitch - matrix.columns());
    clear(copy.argument, matrix.rows() * pitch, (copy.rows() - matrix.rows()) * pitch);
    return padded;
  }
  static Padded output(Scratch::Lease& memory, const Matrix& matrix, const host::Shape& shape) {
    if (matrix.shape() == shape && matrix.column_stride() == 1) return {memory.device(), matrix, std::nullopt};
    return {memory.device(), matrix, Matrix{memory.next<T>(shape)}};
  }

  [[nodiscard]] host::Argument argument() const { return copy_.value_or(own_).argument; }
  /// Gives an output its results.
  void deliver() const {
    if (copy_) detail::deliver(device_, copy_->corner(own_.shape()).argument, own_.argument);
  }

 private:
  Padded(const Device& device, const Matrix& own, const std::optional<Matrix>& copy)
      : device_(device), own_(own), copy_(copy) {}

  const Device& device_;
  Matrix own_;
  std::optional<Matrix> copy_;
};

}  // namespace libsteel::api::ops::detail
