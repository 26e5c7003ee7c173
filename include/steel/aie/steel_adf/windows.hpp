// Windows: the older form of buffer ports, with a position that wraps round the margin and the block.
#pragma once

#include "streams.hpp"

namespace steel_adf {

template <class T>
struct Window {
  T* ptr;
  T* buffer;
  int size;  ///< in samples, with the margin
  PortHandle port;

  void step(int samples) {
    const int at = static_cast<int>(ptr - buffer) + samples;
    ptr = buffer + (at >= 0 && at < size ? at : (at % size + size) % size);
  }

  /// Calls `copy(bytes of the value, samples of the window, count of bytes)` for the piece on each side of the wrap.
  template <class V>
  void each_piece(V& value, auto copy) const {
    auto* const bytes = reinterpret_cast<std::conditional_t<std::is_const_v<V>, const char, char>*>(&value);
    const auto before = static_cast<uint32_t>((buffer + size - ptr) * sizeof(T));
    if (before >= sizeof value) return copy(bytes, ptr, sizeof value);
    copy(bytes, ptr, before);
    copy(bytes + before, buffer, sizeof value - before);
  }

  /// `Direction` is 1, 0 or -1: the position then moves by as many samples as `V` holds.
  template <class V, int Direction>
  V read() {
    V value;
    each_piece(value, [](char* to, const T* from, size_t bytes) { __builtin_memcpy(to, from, bytes); });
    step(Direction * parts_in<V, T>);
    return value;
  }
  template <int Direction, class V>
  void write(const V& value) {
    each_piece(value, [](const char* from, void* to, size_t bytes) { __builtin_memcpy(to, from, bytes); });
    step(Direction * parts_in<V, T>);
  }
};

}  // namespace steel_adf

template <class T>
struct input_window : steel_adf::Window<T> {};
template <class T>
struct output_window : steel_adf::Window<T> {};

template <class T>
void window_acquire(steel_adf::Window<T>* window) {
  window->port.acquire();
  window->ptr = window->buffer;
}
template <class T>
void window_release(steel_adf::Window<T>* window) {
  window->port.release();
}
template <class T>
unsigned window_size(const steel_adf::Window<T>* window) {
  return static_cast<unsigned>(window->size);
}
template <class T>
void window_copy(steel_adf::Window<T>* to, const steel_adf::Window<T>* from) {
  *to = *from;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are not expressions.
#define STEEL_ADF_STEP(name, sign)                                  \
  template <class T>                                                \
  void window_##name(steel_adf::Window<T>* window, int count) {     \
    window->step(sign* count);                                      \
  }                                                                 \
  template <unsigned N, class T>                                    \
  void window_##name##_v(steel_adf::Window<T>* window, int count) { \
    window->step(sign* count* static_cast<int>(N));                 \
  }
STEEL_ADF_STEP(incr, 1)
STEEL_ADF_STEP(decr, -1)
#undef STEEL_ADF_STEP

#define STEEL_ADF_ACCESS(name, direction)                                                   \
  template <class T>                                                                        \
  T window_read##name(input_window<T>* window) {                                            \
    return window->template read<T, direction>();                                           \
  }                                                                                         \
  template <class T, class V>                                                               \
  void window_read##name(input_window<T>* window, V& value) {                               \
    value = window->template read<std::conditional_t<(sizeof(V) < 16), T, V>, direction>(); \
  }                                                                                         \
  template <unsigned N, class T>                                                            \
  aie::vector<T, N> window_read##name##_v(input_window<T>* window) {                        \
    return window->template read<aie::vector<T, N>, direction>();                           \
  }                                                                                         \
  template <unsigned N, class T>                                                            \
  void window_read##name##_v(input_window<T>* window, aie::vector<T, N>& value) {           \
    value = window_read##name##_v<N>(window);                                               \
  }                                                                                         \
  template <class T>                                                                        \
  void window_write##name(output_window<T>* window, std::type_identity_t<T> value) {        \
    window->template write<direction>(value);                                               \
  }                                                                                         \
  template <class T, class V, unsigned N = sizeof(V) / sizeof(T)>                           \
    requires(sizeof(V) >= 16 && std::is_convertible_v<V, aie::vector<T, N>>)                \
  void window_write##name(output_window<T>* window, const V& value) {                       \
    window->template write<direction, aie::vector<T, N>>(value);                            \
  }
STEEL_ADF_ACCESS(, 0)
STEEL_ADF_ACCESS(incr, 1)
STEEL_ADF_ACCESS(decr, -1)
#undef STEEL_ADF_ACCESS

#define STEEL_ADF_OLD_FORM(name, n) \
  auto name##n(auto* window, auto... count) { return name<n>(window, count...); }
#define STEEL_ADF_OLD_FORMS(n)             \
  STEEL_ADF_OLD_FORM(window_read_v, n)     \
  STEEL_ADF_OLD_FORM(window_readincr_v, n) \
  STEEL_ADF_OLD_FORM(window_readdecr_v, n) \
  STEEL_ADF_OLD_FORM(window_incr_v, n)     \
  STEEL_ADF_OLD_FORM(window_decr_v, n)
STEEL_ADF_EACH_WIDTH(STEEL_ADF_OLD_FORMS)
#undef STEEL_ADF_OLD_FORMS
#undef STEEL_ADF_OLD_FORM

#define STEEL_ADF_OLD_NAMES(type)                 \
  using input_window_##type = input_window<type>; \
  using output_window_##type = output_window<type>;
STEEL_ADF_EACH_SAMPLE(STEEL_ADF_OLD_NAMES)
#undef STEEL_ADF_OLD_NAMES
// NOLINTEND(bugprone-macro-parentheses)
