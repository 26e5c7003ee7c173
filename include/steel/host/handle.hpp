#pragma once

#include <steel/base/namespace.hpp>

namespace libsteel::api::host {

struct Shared;

/// A share in one of the library's objects: a `std::shared_ptr` without the cost of its header. Moving copies, so a
/// handle is never empty.
class Handle {
 public:
  /// Takes over an object made with `new`.
  explicit Handle(Shared* object) noexcept : object_(object) {}
  Handle(const Handle& other) noexcept;
  Handle& operator=(const Handle& other) noexcept;
  ~Handle();

  friend bool operator==(const Handle&, const Handle&) = default;

  template <class T>
  [[nodiscard]] T& as() const {
    return static_cast<T&>(*object_);
  }

 private:
  Shared* object_;
};

}  // namespace libsteel::api::host
