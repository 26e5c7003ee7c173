#pragma once

#include <steel/host/shape.hpp>
#include <steel/ir/types.hpp>

#include <cstdint>
#include <span>
#include <type_traits>

/// What a call is given. Each argument loses its type at once, so that the work is compiled once, in the library.
namespace libsteel::api::host {

struct Argument {
  const void* data = nullptr;
  ir::Element element;
  bool writable = false;
  Shape shape;                          ///< of rank 0 for a number
  std::int64_t strides[max_rank] = {};  ///< in elements

  // These are set where `data` is a copy of the user's object, and are called with `adapter`.
  void (*write_back)(void* adapter) = nullptr;  ///< after the design has written the copy
  void (*read_again)(void* adapter) = nullptr;  ///< before it does, as the object may have changed since
  /// Whether the object's value is made from some element of `tensor`.
  bool (*depends_on)(void* adapter, const Argument& tensor) = nullptr;
  void* adapter = nullptr;
};

template <ElementType T>
constexpr Argument row_major(T* data, const Shape& shape) {
  Argument argument{data, element_of<T>, !std::is_const_v<T>, shape};
  std::int64_t stride = 1;
  for (int d = shape.rank - 1; d >= 0; --d) {
    argument.strides[d] = stride;
    stride *= shape.extents[d];
  }
  return argument;
}

/// Copies a tensor into another of its shape, whatever the strides of each. Throws `Error` unless shapes and element
/// types agree.
void copy(const Argument& from, const Argument& to);

/// Whether a byte belongs to an element of each.
bool overlap(const Argument& a, const Argument& b);

/// Whether two indices name one element.
bool repeats_elements(const Argument& tensor);

/// Whether making a `T` an argument reads its elements, so that started calls must be complete first.
template <class T>
inline constexpr bool is_read_at_once = false;

/// Whether a copy of a `T` has the same elements, and keeps them alive.
template <class T>
inline constexpr bool shares_elements = false;

/// Makes a `T`, which may be const, an argument: `Adapter<T>{object}.argument()` holds while the adapter lives.
template <class T>
struct Adapter;

template <class T>
  requires std::same_as<std::remove_const_t<T>, Argument>
struct Adapter<T> {
  T& erased;

  [[nodiscard]] Argument argument() const { return erased; }
};

/// A matrix class may look like a container, but its elements need not lie in row-major order.
template <class T>
concept FlatContainer = !requires(T& object) { object.rows(); } && !requires(T& object) {
  object.shape();
} && requires(T& object) { requires ElementType<typename decltype(std::span(object))::element_type>; };

template <FlatContainer T>
struct Adapter<T> {
  T& container;

  [[nodiscard]] Argument argument() const {
    const std::span elements(container);
    return row_major(elements.data(), elements.size());
  }
};

template <class T>
  requires ScalarType<T> || std::floating_point<T>
struct Adapter<T> {
  std::conditional_t<std::floating_point<T>, float, T> number;

  explicit Adapter(T value) : number(static_cast<decltype(number)>(value)) {}
  [[nodiscard]] Argument argument() const { return row_major(&number, {}); }
};

/// A number, a `Tensor`, a `View`, a contiguous container or, with <steel/eigen.hpp>, a dense Eigen object.
template <class T>
concept CallArgument = requires(T& object) { Adapter<std::remove_reference_t<T>>{object}.argument(); };

}  // namespace libsteel::api::host
