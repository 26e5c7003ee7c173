#pragma once

#include <steel/base/error.hpp>

namespace steel::detail {

/// Such a handle has no design to record a failure in. In constant evaluation, compilers print this function's name.
[[noreturn]] inline void the_design_uses_a_handle_that_was_never_assigned() {
  throw Error{
      "the design uses a handle that was never assigned: a default-constructed fifo, end, object, buffer, "
      "parameter, lock or flow"};
}

/// A handle's pointer into its design, which is null until the handle is assigned.
template <class T>
class Assigned {
 public:
  constexpr Assigned() = default;
  constexpr explicit Assigned(T* target) : target_(target) {}

  constexpr T* operator->() const {
    if (target_ == nullptr) the_design_uses_a_handle_that_was_never_assigned();
    return target_;
  }
  constexpr T& operator*() const { return *operator->(); }

  /// The handle's `index`, which means nothing unless it is assigned.
  [[nodiscard]] constexpr int vouch(int index) const { return operator->(), index; }

 private:
  T* target_ = nullptr;
};

}  // namespace steel::detail
