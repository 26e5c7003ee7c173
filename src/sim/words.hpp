#pragma once

#include "base/messages.hpp"

#include <steel/target/tile.hpp>

#include <cstdint>
#include <string>

/// The wording of the simulator's messages.
namespace libsteel::sim {

inline std::string hex(std::uint64_t number) { return fmt::format("0x{:X}", number); }

inline std::string tile_name(Coord tile) { return spell(hw::resources(tile).name, " ", tile); }

}  // namespace libsteel::sim
