#include "formats/xclbin.hpp"

#include "fuzz.hpp"

void fuzz(std::span<const std::uint8_t> bytes) {
  check_round_trip(bytes, steel::formats::read_xclbin, steel::formats::write_xclbin);
}
