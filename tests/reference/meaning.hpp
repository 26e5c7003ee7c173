#pragma once

#include "formats/instructions.hpp"

#include <string>

namespace libsteel::test {

/// What a configuration and an instruction stream make an array do, a line for each channel, descriptor, lock and
/// instruction, with the free choices taken out: streams are named by their ends, and locks and buffers by first use.
/// Every register that no line accounts for gets a line of its own, so two files with the same meaning differ in
/// nothing else.
std::string meaning(const formats::Configuration& configuration, const formats::InstructionStream& stream);

/// The circuit connections of all switches. With `muxes`, those of the shims' multiplexers too.
int count_connections(const formats::Configuration& configuration, bool muxes);

}  // namespace libsteel::test
