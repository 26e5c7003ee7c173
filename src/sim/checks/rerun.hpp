#pragma once

#include "sim/simulator.hpp"

#include <cstdint>
#include <optional>
#include <span>

namespace libsteel::sim {

/// Runs the stream on `simulator`, and then again from the same input in other ways that silicon might: shuffled, with
/// the least slack and the real, on a fresh array and on a used one, and with other junk in unwritten memory. Throws
/// `Error` if any of those fails or gives other bytes. Consecutive values of `seed` give unrelated orders.
/// The buffer `scratch` is not compared.
void run_and_rerun(Simulator& simulator, const formats::InstructionStream& stream,
                   std::span<const std::span<std::uint8_t>> buffers, std::uint64_t seed,
                   std::optional<std::size_t> scratch = {});

}  // namespace libsteel::sim
