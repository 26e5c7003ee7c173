#include "backend/lower.hpp"
#include "backend/writes.hpp"
#include "base/disk.hpp"
#include "formats/bytes.hpp"
#include "formats/elf.hpp"

#include <utility>

namespace libsteel::backend {
namespace {

using formats::Configuration;

/// Where a segment goes in its own tile.
std::uint32_t offset_of(const formats::Elf::Segment& segment, Coord tile) {
  const auto inside = [&](std::uint64_t first, std::uint64_t bytes) {
    return segment.address >= first && segment.bytes <= bytes && segment.address - first <= bytes - segment.bytes;
  };
  const std::uint32_t own = hw::seen_address(tile, tile, 0);
  if (segment.address % hw::word_bytes == 0) {
    if (inside(0, hw::program_bytes)) return hw::program_memory + segment.address;
    if (inside(own, hw::resources(tile).memory_bytes)) return segment.address - own;
  }
  fail("the program of tile {} has {} bytes at {:#x}, which are not whole words of the tile's memory", tile,
       segment.bytes, segment.address);
}

void hold_dmas(Coord tile, bool in_reset, Configuration& out) {
  const hw::Field reset = hw::channel_control::reset;
  for (const hw::Direction direction : {hw::Direction::mm2s, hw::Direction::s2mm})
    for (int channel = 0; channel < hw::resources(tile).channels; ++channel)
      out.push_back(write_word(tile, hw::channel_control::at(hw::TileKind::compute, direction, channel),
                               reset.put(in_reset), reset.mask()));
}

}  // namespace

Configuration load_core(Coord tile, std::span<const std::uint8_t> executable) {
  Configuration out{write_word(tile, hw::core_control::at, 0, hw::core_control::enable.mask())};
  hold_dmas(tile, true, out);
  std::uint64_t total = 0;
  for (const formats::Elf::Segment& segment : formats::read_elf(executable).segments) {
    const std::uint32_t offset = offset_of(segment, tile);
    total += segment.bytes;
    if (std::cmp_greater(total, hw::program_bytes + hw::resources(tile).memory_bytes))
      fail("the program of tile {} has segments that overlap", tile);
    // Nothing on the core clears `.bss`, so its zeros are written too.
    std::vector<std::uint32_t> words((segment.bytes + hw::word_bytes - 1) / hw::word_bytes);
    if (!segment.content.empty()) std::memcpy(words.data(), segment.content.data(), segment.content.size());
    out.push_back({hw::address::of(tile, offset), std::move(words)});
  }
  hold_dmas(tile, false, out);
  return out;
}

formats::Xclbin make_xclbin(const ir::Design& design, const std::vector<std::string>& executables) {
  Configuration loading;
  for (int index = 0; index < design.cores.size(); ++index)
    for (formats::Write& write : load_core(design.cores[index].tile, as_bytes(executables.at(index))))
      loading.push_back(std::move(write));
  formats::Xclbin xclbin = make_xclbin(design);
  xclbin.configuration.insert(xclbin.configuration.begin(), loading.begin(), loading.end());
  return xclbin;
}

}  // namespace libsteel::backend
