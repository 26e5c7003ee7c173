#include "formats/package.hpp"

#include "formats/bytes.hpp"
#include "fuzz.hpp"

#include <xxhash.h>

void fuzz(std::span<const std::uint8_t> bytes) {
  constexpr std::size_t header = 24;
  if (bytes.size() < header) return;
  // The size and the checksum are made right, or nothing behind them would be reached.
  libsteel::formats::Record file;
  file.put(0, bytes).word(12, bytes.size());
  file.set<std::uint64_t>(16, XXH3_64bits(bytes.data() + header, bytes.size() - header));
  const auto parts = libsteel::formats::read_package(file.bytes);
  if (libsteel::formats::read_package(libsteel::formats::write_package(parts)).size() != parts.size()) std::abort();
}
