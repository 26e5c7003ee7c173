#pragma once

#include <steel/host/argument.hpp>
#include <steel/host/handle.hpp>
#include <steel/host/view.hpp>

#include <cstddef>
#include <cstdint>

namespace libsteel::api {

class Device;

namespace host {
struct Storage {
  Handle owner;
  void* data;
  Shape shape;
};
}  // namespace host

/// A row-major tensor in memory that both the host and its device reach, so that calls never copy it. It keeps its
/// device alive. Copies of a `Tensor` share its elements. A `Tensor<const T>` is a constant: nothing writes it.
template <ElementType T>
class Tensor {
 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;

  [[nodiscard]] const host::Shape& shape() const { return storage_.shape; }
  [[nodiscard]] int rank() const { return shape().rank; }
  [[nodiscard]] std::int64_t extent(int dimension) const { return shape().extents[dimension]; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(shape().count()); }

  [[nodiscard]] T* data() { return static_cast<T*>(storage_.data); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(storage_.data); }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] T* end() { return data() + size(); }
  [[nodiscard]] const T* end() const { return data() + size(); }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }

  /// The elements at `offset` plus each index times its stride, all counted in elements; row-major if no strides are
  /// given. Throws `Error` unless all lie in this tensor.
  [[nodiscard]] host::View<T> view(std::int64_t offset, const host::Shape& part, const host::Shape& strides = {}) {
    return {storage_.owner, host::part_of(host::row_major(data(), shape()), offset, part, strides)};
  }
  [[nodiscard]] host::View<const T> view(std::int64_t offset, const host::Shape& part,
                                         const host::Shape& strides = {}) const {
    return {storage_.owner, host::part_of(host::row_major(data(), shape()), offset, part, strides)};
  }

 private:
  friend Device;
  explicit Tensor(const host::Storage& storage) : storage_(storage) {}

  host::Storage storage_;
};

namespace host {
template <class T>
concept AnyTensor = std::same_as<std::remove_const_t<T>, Tensor<typename T::element_type>>;

template <class T>
inline constexpr bool shares_elements<Tensor<T>> = true;

template <AnyTensor T>
struct Adapter<T> {
  T& tensor;

  [[nodiscard]] Argument argument() const { return row_major(tensor.data(), tensor.shape()); }
};
}  // namespace host

}  // namespace libsteel::api
