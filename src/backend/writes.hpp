#pragma once

#include "formats/cdo.hpp"

#include <steel/ir/design.hpp>
#include <steel/target/descriptor.hpp>

#include <cstdint>

/// The register writes that configurations and instruction streams are made of.
namespace libsteel::backend {

formats::Write write_word(Coord tile, std::uint32_t at, std::uint32_t value, std::uint32_t mask = ~std::uint32_t{0});
formats::Write write_lock(Coord tile, int id, std::uint32_t value);

/// Throws `Error` if a value does not fit its field, where the hardware would cut it short in silence.
formats::Write write_descriptor(Coord tile, int id, const hw::Descriptor& descriptor);

/// Queues `repeats` runs of the chain that starts at descriptor `first`.
formats::Write write_start(Coord tile, hw::Direction direction, int channel, int first, int repeats, bool token);

/// A valid descriptor that visits `words`, but for their offset, behind a header with id `packet` if that is not -1.
hw::Descriptor describe(Coord tile, const ir::Pattern& words, int packet);

/// Appends, switch by switch: circuits, packet masters, then packet slaves with their slots.
void configure_switches(const ir::Design& design, formats::Configuration& out);

}  // namespace libsteel::backend
