#pragma once

#include "runtime/xrt/stand_in/stand_in.hpp"
#include "sim/simulator.hpp"

#include <cstdint>
#include <span>

/// What the parts of the stand-in offer each other.
namespace libsteel::stand_in {

const Machine& machine();

/// Returns an errno.
int answer_ioctl(unsigned long request, void* argument);
void note_mapping(std::uint64_t offset, void* address);

/// The array as a PDI configures it. Stock machine code is stood in for by the host cores of the design that it came
/// from, among those that the process has loaded.
sim::Setup setup_of(std::span<const std::uint8_t> pdi, Target target);

/// Writes a file into STEEL_TEST_KEEP, if that is set.
void keep(std::span<const std::uint8_t> content, const char* extension);

}  // namespace libsteel::stand_in
