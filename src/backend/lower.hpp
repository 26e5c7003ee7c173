#pragma once

#include "formats/instructions.hpp"
#include "formats/xclbin.hpp"

#include <steel/ir/design.hpp>
#include <steel/ir/step.hpp>

/// From a design to what an NPU is given, with the values, order and forms of AMD's compiler.
namespace libsteel::backend {

/// Everything but the cores' machine code, whose loading goes before it.
formats::Configuration make_configuration(const ir::Design& design);

/// Takes the writes that start the design's DMA channels and cores out of its configuration, and returns them. An array
/// that is configured with the rest stands still until it gets these.
formats::Configuration withhold_starts(const ir::Design& design, formats::Configuration& configuration);

/// With `make_configuration(design)` inside.
formats::Xclbin make_xclbin(const ir::Design& design);

/// Stops the core of `tile` and writes an executable into its memories. Throws `Error` if a segment lies elsewhere.
formats::Configuration load_core(Coord tile, std::span<const std::uint8_t> executable);

/// The whole xclbin: it first loads one executable into each of the design's cores.
formats::Xclbin make_xclbin(const ir::Design& design, const std::vector<std::string>& executables);

formats::InstructionStream make_instructions(const ir::Design& design, const ir::Vec<ir::Step>& steps);

/// By step: the number of the instruction that has its offset, or the value that it writes.
std::vector<std::size_t> value_instructions(const ir::Vec<ir::Step>& steps);

/// Whether a call's result may depend on what an earlier call left in a variable, a buffer or a fifo. The static data
/// of kernels is not looked at here.
///
/// Memory with no initial values holds junk after a configuration, so a right program relies on what is in it only if
/// it can tell a first call from a later one. Any other such memory is scratch.
bool carries_state(const ir::Design& design);

}  // namespace libsteel::backend
