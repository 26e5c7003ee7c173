#include "sim/model/memory.hpp"

#include "sim/words.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace libsteel::sim {
namespace {

constexpr std::size_t memory_tile_bytes = hw::resources(hw::TileKind::memory).memory_bytes;
constexpr std::size_t compute_tile_bytes = hw::resources(hw::TileKind::compute).memory_bytes;
constexpr std::size_t gap_bytes = 15 * compute_tile_bytes;

void protect(std::span<Byte> pages, int access) {
  if (mprotect(pages.data(), pages.size(), access) != 0) fail("the system has no memory left for the simulator");
}

}  // namespace

std::size_t page_bytes() {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return bytes;
}

Mapping::Mapping(std::size_t bytes)
    : data_(static_cast<Byte*>(mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      size_(bytes) {
  if (data_ == MAP_FAILED) fail("the system has no address space left for the simulator");
}

Mapping::~Mapping() { munmap(data_, size_); }

void open_pages(std::span<Byte> pages) { protect(pages, PROT_READ | PROT_WRITE); }
void close_pages(std::span<Byte> pages) { protect(pages, PROT_NONE); }

void open_with_junk(std::span<Byte> pages, std::uint32_t junk) {
  open_pages(pages);
  madvise(pages.data(), pages.size(), MADV_POPULATE_WRITE);  // Only a hint: one fault for all the pages.
  std::fill_n(reinterpret_cast<std::uint32_t*>(pages.data()), pages.size() / hw::word_bytes, junk);
}

std::uint32_t junk_word(std::uint64_t seed) { return 0xFFC1FFC1U + 0x10001U * static_cast<std::uint32_t>(seed % 61); }

Memories::Memories(Target target, std::uint32_t junk)
    : target_(target), junk_(junk), mapping_(start_of({target.columns, 2})), reached_(mapping_.size() / page_bytes()) {}

std::size_t Memories::start_of(Coord tile) const {
  if (hw::kind_of(tile) == hw::TileKind::memory) return static_cast<std::size_t>(tile.col) * memory_tile_bytes;
  const auto cores_before =
      static_cast<std::size_t>(tile.col) * Target::core_rows + static_cast<std::size_t>(tile.row) - 2;
  return start_of({target_.columns, 1}) + gap_bytes + cores_before * (compute_tile_bytes + gap_bytes);
}

Byte* Memories::reach(Coord tile, std::size_t offset, std::size_t bytes) {
  const std::size_t page = page_bytes();
  const std::size_t start = start_of(tile) + offset;
  const std::size_t end = (start + bytes + page - 1) / page;
  for (std::size_t next = start / page; next < end; ++next) {
    const std::size_t first = next;
    while (next < end && !reached_[next]) reached_[next++] = true;
    if (next == first) continue;
    open_with_junk({mapping_.data() + first * page, (next - first) * page}, junk_);
  }
  return mapping_.data() + start;
}

}  // namespace libsteel::sim
