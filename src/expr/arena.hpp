#pragma once

#include "expr/state.hpp"

#include <steel/host/device.hpp>
#include "expr/compiler/compilation.hpp"

#include <memory>
#include <vector>

/// Where a device keeps weights and caches. A call takes few tensors, so many of them share one.
namespace libsteel::api::expr::detail {

struct Arena {
  Device device;
  host::View<const std::uint8_t> owner;  ///< keeps the memory
  host::Argument bytes;
};

struct Homes {
  arrays::Homes places;
  std::vector<std::shared_ptr<Arena>> arenas;  ///< by tensor
};

/// Finds the device's copy of each constant and each cache that the plan uses, or makes one. It uses at most `tensors`.
Homes find_homes(const Device& device, const arrays::Compilation& compilation, const Captures& captures, int tensors);

}  // namespace libsteel::api::expr::detail
