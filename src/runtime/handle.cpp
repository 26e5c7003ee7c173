#include "runtime/shared.hpp"

#include <utility>

namespace libsteel::api::host {

Handle::Handle(const Handle& other) noexcept : object_(other.object_) { ++object_->handles; }

Handle& Handle::operator=(const Handle& other) noexcept {
  Handle copy(other);
  std::swap(object_, copy.object_);
  return *this;
}

Handle::~Handle() {
  if (--object_->handles == 0) delete object_;
}

}  // namespace libsteel::api::host
