#pragma once

#include <steel/base/namespace.hpp>

#include <initializer_list>
#include <utility>

namespace libsteel::base {

/// A growable array for constant evaluation, where `std::vector` is several times slower to evaluate and is
/// partly rejected by Clang with libstdc++ 12. `T` must be default-constructible.
///
/// In constant evaluation GCC 12 destroys the result of `c ? f() : g()` too early if it owns memory, so code that
/// makes a `Vec` or a `Text` branches with `if`.
template <class T>
class Vec {
 public:
  using value_type = T;

  constexpr Vec() = default;
  constexpr explicit Vec(int count, const T& fill = T{}) { resize(count, fill); }
  constexpr Vec(std::initializer_list<T> items) { append(items.begin(), static_cast<int>(items.size())); }
  constexpr Vec(const Vec& other) { append(other.items_, other.size_); }
  constexpr Vec(Vec&& other) noexcept : items_(other.items_), size_(other.size_), capacity_(other.capacity_) {
    other.items_ = nullptr;
    other.size_ = other.capacity_ = 0;
  }
  constexpr Vec& operator=(const Vec& other) {
    if (this != &other) {
      size_ = 0;
      append(other.items_, other.size_);
    }
    return *this;
  }
  constexpr Vec& operator=(Vec&& other) noexcept {
    T* const old = items_;
    const int old_capacity = capacity_;
    items_ = other.items_;
    size_ = other.size_;
    capacity_ = other.capacity_;
    other.items_ = old;
    other.size_ = 0;
    other.capacity_ = old_capacity;
    return *this;
  }
  constexpr ~Vec() { delete[] items_; }

  [[nodiscard]] constexpr int size() const { return size_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
  [[nodiscard]] constexpr bool has(int index) const { return index >= 0 && index < size_; }
  constexpr T* data() { return items_; }
  constexpr const T* data() const { return items_; }
  constexpr T* begin() { return items_; }
  constexpr const T* begin() const { return items_; }
  constexpr T* end() { return items_ + size_; }
  constexpr const T* end() const { return items_ + size_; }
  constexpr T& operator[](int index) { return items_[index]; }
  constexpr const T& operator[](int index) const { return items_[index]; }
  constexpr T& back() { return items_[size_ - 1]; }
  constexpr const T& back() const { return items_[size_ - 1]; }

  /// Appends, and returns the new item's index.
  constexpr int push(T item) {
    if (size_ == capacity_) reserve(size_ + 1);
    items_[size_] = static_cast<T&&>(item);  // std::move would be one more evaluated call
    return size_++;
  }
  constexpr void push_if_new(T item) {
    if (find(item) < 0) push(static_cast<T&&>(item));
  }
  constexpr void append(const T* first, int count) {
    if (size_ + count > capacity_) reserve(size_ + count);
    T* const to = items_ + size_;
    for (int i = 0; i < count; ++i) to[i] = first[i];
    size_ += count;
  }
  constexpr void insert(int index, T item) {
    push(T{});
    for (int i = size_ - 1; i > index; --i) items_[i] = static_cast<T&&>(items_[i - 1]);
    items_[index] = static_cast<T&&>(item);
  }
  constexpr void erase(int index) {
    for (int i = index + 1; i < size_; ++i) items_[i - 1] = static_cast<T&&>(items_[i]);
    --size_;
  }
  constexpr void pop() { --size_; }
  constexpr void clear() { size_ = 0; }
  constexpr void resize(int count, const T& fill = T{}) {
    if (count > capacity_) reserve(count);
    for (int i = size_; i < count; ++i) items_[i] = fill;
    size_ = count;
  }
  /// Takes the first `count` items of the reserved room as its own, as the caller wrote them through `data()`.
  constexpr void claim(int count) { size_ = count; }
  constexpr void reserve(int count) {
    if (count <= capacity_ || count <= 0) return;  // GCC does not know that no capacity is negative.
    capacity_ = count > 2 * capacity_ ? count : 2 * capacity_;
    // At run time an allocation costs more than a few spare items; in constant evaluation it is the other way round.
    if (!__builtin_is_constant_evaluated() && capacity_ < 4) capacity_ = 4;
    T* const grown = new T[static_cast<unsigned>(capacity_)];
    // `size_` is below `count`, but GCC cannot see that and warns of an overflow at -O3.
    for (int i = 0, kept = size_ < count ? size_ : count; i < kept; ++i) grown[i] = static_cast<T&&>(items_[i]);
    delete[] items_;
    items_ = grown;
  }

  /// The index of the first item equal to `item`, or -1.
  [[nodiscard]] constexpr int find(const T& item) const {
    for (int i = 0; i < size_; ++i)
      if (items_[i] == item) return i;
    return -1;
  }

  friend constexpr bool operator==(const Vec& a, const Vec& b) {
    if (a.size_ != b.size_) return false;
    for (int i = 0; i < a.size_; ++i)
      if (!(a.items_[i] == b.items_[i])) return false;
    return true;
  }

 private:
  T* items_ = nullptr;
  int size_ = 0;
  int capacity_ = 0;
};

}  // namespace libsteel::base
