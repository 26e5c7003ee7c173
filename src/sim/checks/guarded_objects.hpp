#pragma once

#include "sim/model/memory.hpp"
#include "sim/simulator.hpp"

#include <optional>
#include <string>
#include <vector>

namespace libsteel::sim {

/// Keeps each object that a kernel is given on pages of its own, apart from the rest of its tile's memory, so that an
/// overrun cannot reach another object. Cores and DMAs both use it there, so this costs no copies.
///
/// A margin of junk lies on each side, since kernels may read a vector or two ahead; a write shows when the run ends.
/// Beyond the margin that follows, any access faults.
class GuardedObjects {
 public:
  GuardedObjects(const Setup& setup, std::uint32_t junk);

  /// Where a range of a compute tile's memory lies, if it is part of such an object.
  [[nodiscard]] Byte* find(Coord tile, std::size_t offset, std::size_t bytes) const;
  /// What a fault at `address` means, or nothing.
  [[nodiscard]] std::string explain(const void* address, const char* verb) const;

  struct Overrun {
    Coord core;
    std::string what;
  };
  [[nodiscard]] std::optional<Overrun> find_overrun() const;

 private:
  struct Object {
    Coord tile;
    std::size_t offset = 0, bytes = 0;
    Coord core;  ///< one that uses it
    const Slot* slot = nullptr;
    Byte* data = nullptr;
  };

  static std::vector<Object> objects_of(const Setup& setup);

  std::vector<Object> objects_;
  std::optional<Mapping> mapping_;
  std::vector<std::uint32_t> margin_;  ///< what each holds
};

}  // namespace libsteel::sim
