#pragma once

#include <steel/target/registers.hpp>

#include <cstdint>

/// The trace unit of a core, and the events that start and stop it. The offsets also hold for a shim.
namespace libsteel::hw::trace {

inline constexpr Port core_port{Bundle::trace, 0};

namespace timer {
inline constexpr std::uint32_t at = 0x34000;
inline constexpr Field reset_event{14, 8};
}  // namespace timer

inline constexpr std::uint32_t raise_event = 0x34008;
inline constexpr Bank broadcasts{0x34010, 4, 16};  ///< the event that drives each

namespace control {
inline constexpr std::uint32_t at = 0x340D0;
inline constexpr Field stop_event{30, 24}, start_event{22, 16};
}  // namespace control

namespace packet {
inline constexpr std::uint32_t at = 0x340D4;
inline constexpr Field id{4, 0};
inline constexpr int words = 8;  ///< with the header
}  // namespace packet

/// Eight slots, a byte each, that name the events to record.
inline constexpr Bank slots{0x340E0, 4, 2};

enum class CoreEvent : std::uint8_t {
  memory_stall = 23,
  stream_stall = 24,
  lock_stall = 26,
  event0 = 33,
  event1 = 34,
  vector_instruction = 37,
  lock_acquire = 44,
  lock_release = 45,
};
/// The event by which a core sees a broadcast.
constexpr int core_broadcast(int number) { return 107 + number; }
constexpr int shim_user_event(int number) { return 126 + number; }

}  // namespace libsteel::hw::trace
