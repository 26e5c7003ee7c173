#pragma once

#include <steel/host/argument.hpp>
#include <steel/host/handle.hpp>

#include <cstdint>

namespace libsteel::api::host {

/// Elements of the packed tensor `whole`, from `offset` on. Strides of rank 0 stand for row-major order. Throws `Error`
/// unless every element lies in `whole`.
Argument part_of(const Argument& whole, std::int64_t offset, const Shape& shape, const Shape& strides);

/// Part of a tensor, or borrowed memory, as the argument of a call. It keeps the tensor or the loan alive.
template <ElementType T>
class View {
 public:
  View(const Handle& owner, const Argument& elements) : owner_(owner), elements_(elements) {}

  [[nodiscard]] const Shape& shape() const { return elements_.shape; }
  /// The first element.
  [[nodiscard]] T* data() const { return static_cast<T*>(const_cast<void*>(elements_.data)); }
  [[nodiscard]] const Argument& argument() const { return elements_; }

  /// As `Tensor::view`. This view must be row-major, with no gaps.
  [[nodiscard]] View view(std::int64_t offset, const Shape& shape, const Shape& strides = {}) const {
    return {owner_, part_of(elements_, offset, shape, strides)};
  }

 private:
  Handle owner_;
  Argument elements_;
};

template <class T>
inline constexpr bool shares_elements<View<T>> = true;

template <class T>
  requires std::same_as<std::remove_const_t<T>, View<std::remove_pointer_t<decltype(std::declval<T&>().data())>>>
struct Adapter<T> {
  T& view;

  [[nodiscard]] Argument argument() const { return view.argument(); }
};

}  // namespace libsteel::api::host
