#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace libsteel::test {

/// A copy with one to four bytes or words replaced, often by values that break careless arithmetic on sizes.
inline std::vector<std::uint8_t> damaged(std::vector<std::uint8_t> bytes, std::mt19937& random) {
  constexpr std::uint32_t extremes[] = {0, 1, 0xFF, 0xFFFF, 0x40000000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFC, 0xFFFFFFFF};
  for (auto edits = 1 + random() % 4; edits > 0; --edits) {
    if (random() % 2 == 0) {
      bytes[random() % bytes.size()] ^= static_cast<std::uint8_t>(1 + random() % 255);
    } else {
      const std::size_t at = random() % (bytes.size() / 4) * 4;
      const std::uint32_t value = extremes[random() % std::size(extremes)];
      for (unsigned byte = 0; byte < 4; ++byte) bytes[at + byte] = static_cast<std::uint8_t>(value >> 8 * byte);
    }
  }
  return bytes;
}

}  // namespace libsteel::test
