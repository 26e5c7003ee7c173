#include "formats/instructions.hpp"

#include "fuzz.hpp"

void fuzz(std::span<const std::uint8_t> bytes) {
  check_round_trip(bytes, libsteel::formats::read_instructions, libsteel::formats::write_instructions);
}
