#pragma once

#include <steel/target/target.hpp>

#include <cstdint>

/// What each kind of tile holds, and what it can reach. Equal on both generations.
namespace libsteel::hw {

enum class TileKind : std::uint8_t { shim, memory, compute };

/// A DMA channel writes a stream into memory (S2MM), or reads memory onto a stream (MM2S).
enum class Direction : std::uint8_t { s2mm, mm2s };

constexpr TileKind kind_of(Coord tile) {
  if (tile.row >= 2) return TileKind::compute;
  return tile.row == 0 ? TileKind::shim : TileKind::memory;
}

struct Resources {
  const char* name;
  int memory_bytes;
  int banks;
  int locks;
  int descriptors;
  int channels;  ///< in each direction
  // What one descriptor can say, in words.
  int dimensions;
  std::int64_t max_length;
  std::int64_t max_step;
  std::int64_t max_wrap;
};

inline constexpr Resources tile_resources[] = {
    {"shim tile", 0, 0, 16, 16, 2, 3, 0xFFFFFFFF, 1 << 20, 1023},
    {"memory tile", 512 * 1024, 8, 64, 48, 6, 4, 131071, 1 << 17, 1023},
    {"compute tile", 64 * 1024, 4, 16, 16, 2, 3, 16383, 1 << 13, 255},
};
constexpr const Resources& resources(TileKind kind) { return tile_resources[static_cast<int>(kind)]; }
constexpr const Resources& resources(Coord tile) { return resources(kind_of(tile)); }

inline constexpr int word_bytes = 4;
inline constexpr int program_bytes = 16 * 1024;
inline constexpr int buffer_alignment = 64;  ///< the widest vector access, on npu2
inline constexpr int max_lock_value = 63;
inline constexpr int queue_depth = 4;
inline constexpr int max_repeats = 256;
inline constexpr int max_iterations = 64;
inline constexpr int max_padding[] = {63, 31, 15};  ///< on each side, innermost dimension first
inline constexpr int max_host_buffers = 16;
inline constexpr int max_packet_id = 31;

/// The packet id of the task-complete tokens of each row.
inline constexpr int controller_ids[Target::rows] = {15, 26, 27, 29, 30, 31};

/// A memory tile's even channels use the lower half of its descriptors, and its odd channels the upper half.
inline constexpr int descriptors_per_half = 24;
/// Only the first channels of a memory tile reach its neighbours.
inline constexpr int far_reaching_channels = 4;

/// A core addresses the memory and the locks of four tiles: south, west, north and its own, in that order.
/// A memory tile's DMA addresses three: west, its own and east.
struct Windows {
  int count;
  Coord offsets[4];
  std::uint32_t first_address;
};
inline constexpr Windows core_windows{4, {{0, -1}, {-1, 0}, {0, 1}, {0, 0}}, 0x40000};
inline constexpr Windows memory_windows{3, {{-1, 0}, {0, 0}, {1, 0}}, 0};

constexpr const Windows& windows_of(Coord viewer) { return viewer.row == 1 ? memory_windows : core_windows; }

/// The tile behind one of `viewer`'s windows. It may lie outside the partition, or be of another kind: see `reaches`.
constexpr Coord tile_of_window(Coord viewer, int window) {
  const Coord offset = windows_of(viewer).offsets[window];
  return {viewer.col + offset.col, viewer.row + offset.row};
}

/// The window through which `viewer` sees `tile`, or -1.
constexpr int window_to(Coord viewer, Coord tile) {
  if (kind_of(viewer) != kind_of(tile)) return -1;
  for (int window = 0; window < windows_of(viewer).count; ++window)
    if (tile_of_window(viewer, window) == tile) return window;
  return -1;
}

constexpr bool reaches(Target target, Coord viewer, Coord tile) {
  return target.contains(tile) && window_to(viewer, tile) >= 0;
}

/// The address at which a core, or a memory tile's DMA, finds byte `offset` of `tile`.
constexpr std::uint32_t seen_address(Coord viewer, Coord tile, std::uint32_t offset) {
  const auto window = static_cast<std::uint32_t>(window_to(viewer, tile));
  return windows_of(viewer).first_address + window * static_cast<std::uint32_t>(resources(tile).memory_bytes) + offset;
}

/// The id by which a core, or a memory tile's DMA, names lock `id` of `tile`.
constexpr int seen_lock(Coord viewer, Coord tile, int id) {
  return window_to(viewer, tile) * resources(tile).locks + id;
}

}  // namespace libsteel::hw
