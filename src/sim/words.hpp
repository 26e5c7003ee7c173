#pragma once

#include "base/messages.hpp"

#include <steel/target/tile.hpp>

#include <cstdint>
#include <string>

/// The wording of the simulator's messages.
namespace libsteel::sim {

inline std::string hex(std::uint64_t number) {
  std::string digits;
  for (; number != 0 || digits.empty(); number /= 16) digits.insert(digits.begin(), "0123456789ABCDEF"[number % 16]);
  return "0x" + digits;
}

inline std::string tile_name(Coord tile) { return spell(hw::resources(tile).name, " ", tile); }

}  // namespace libsteel::sim
