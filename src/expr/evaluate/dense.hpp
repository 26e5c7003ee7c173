#pragma once

#include "expr/routines/routines.hpp"

#include <cstddef>
#include <memory>
#include <new>

namespace libsteel::api::expr::detail {

/// A row-major matrix of floats or of int32, without gaps. Copies share the elements.
class Dense {
 public:
  static constexpr Index element_bytes = 4;

  Index rows = 0, columns = 0;

  Dense() = default;
  /// Its elements are not initialised.
  Dense(Index height, Index width) : rows(height), columns(width) {
    constexpr Index line = 64;
    if (width > 0 && height > (PTRDIFF_MAX - line) / element_bytes / width) throw std::bad_alloc();
    // Aligned by hand: the heap reuses a freed block for one of the same size only if it need not align that.
    owner_.reset(new std::byte[size() * element_bytes + line]);
    data_ = owner_.get() + (-reinterpret_cast<std::uintptr_t>(owner_.get()) & (line - 1));
  }
  /// Elements that outlive it, and that nothing writes through it.
  Dense(const void* data, Index height, Index width)
      : rows(height), columns(width), data_(static_cast<std::byte*>(const_cast<void*>(data))) {}

  [[nodiscard]] Index size() const { return rows * columns; }

  template <class T = void>
  [[nodiscard]] T* at(Index row = 0, Index column = 0) const {
    return reinterpret_cast<T*>(data_ + (row * columns + column) * element_bytes);
  }

  template <class T>
  [[nodiscard]] Rows<T> all() const {
    return {at<T>(), rows, columns};
  }

  template <class T>
  [[nodiscard]] Rows<T> block(Index row, Index column, Index height, Index width) const {
    return {at<T>(row, column), height, width, columns};
  }

  /// The elements from row `first` on, in another shape.
  [[nodiscard]] Dense view(Index first, Index height, Index width) const {
    Dense part = *this;
    part.data_ = at<std::byte>(first);
    part.rows = height;
    part.columns = width;
    return part;
  }

 private:
  std::shared_ptr<std::byte[]> owner_;
  std::byte* data_ = nullptr;
};

}  // namespace libsteel::api::expr::detail
