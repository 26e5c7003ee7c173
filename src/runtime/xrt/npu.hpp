#pragma once

#include "runtime/engine.hpp"

#include <optional>

/// The NPU, for those who need no XRT header.
namespace libsteel::npu {

struct Engine : host::Engine {
  /// From an xclbin that has passed `check_cores_are_real`.
  virtual std::unique_ptr<host::Context> configure_xclbin(Bytes xclbin) = 0;
};

/// A handle on an `Engine`. Throws `Error`, saying what is missing.
host::Handle open();

/// Throws `Error` unless the machine has an NPU that its kernel driver has taken.
void require_driver();

/// What the driver's name for a device stands for; nothing for a device that steel does not know.
std::optional<Target> target_named(std::string_view name);

}  // namespace libsteel::npu
