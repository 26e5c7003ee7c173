#pragma once

#include "formats/instructions.hpp"

#include <steel/host/timeline.hpp>
#include <steel/ir/design.hpp>
#include <steel/target/trace.hpp>

#include <array>
#include <cstdint>
#include <span>
#include <vector>

/// The NPU's own trace units.
namespace libsteel::backend {

/// By slot.
inline constexpr std::array traced_events{
    hw::trace::CoreEvent::event0,       hw::trace::CoreEvent::event1,       hw::trace::CoreEvent::vector_instruction,
    hw::trace::CoreEvent::lock_stall,   hw::trace::CoreEvent::memory_stall, hw::trace::CoreEvent::stream_stall,
    hw::trace::CoreEvent::lock_acquire, hw::trace::CoreEvent::lock_release};

/// A design with its cores' trace ports routed to one shim, through what the design leaves free. So nothing of the
/// design moves, and it is traced as it runs otherwise.
struct Probe {
  /// Throws `Error` if no core's trace can reach a shim.
  explicit Probe(ir::Design untraced);

  ir::Design design;         ///< its last host port drains the trace, and each sequence has one more argument
  std::vector<Coord> cores;  ///< those that found a route

  /// `stream`, between the instructions that start and stop the trace, which goes to `bytes` of buffer `buffer`.
  [[nodiscard]] formats::InstructionStream around(const formats::InstructionStream& stream, int buffer,
                                                  std::size_t bytes) const;
};

/// The packets in a buffer that was zero before the call. `design` gives only names.
Timeline decode_trace(std::span<const std::uint8_t> buffer, const ir::Design& design, double clock_ghz);

}  // namespace libsteel::backend
