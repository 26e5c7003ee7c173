#pragma once

#include <steel/target/tile.hpp>

#include <cstdint>

/// The ports of a stream switch. A slave is an input of the switch, a master an output.
namespace libsteel::hw {

enum class Bundle : std::uint8_t { south, west, north, east, dma, core, control, fifo, trace };
inline constexpr int bundles = 9;
inline constexpr int sides = 4;  ///< the first bundles, which lead to other tiles

enum class Role : std::uint8_t { slave, master };

struct Port {
  Bundle bundle = Bundle::south;
  int number = 0;

  friend constexpr bool operator==(Port, Port) = default;
};

struct PortRange {
  int first;
  int count;
};

/// By tile kind, role and bundle.
inline constexpr PortRange port_ranges[3][2][bundles] = {
    {{{2, 8}, {10, 4}, {14, 4}, {18, 4}, {0, 0}, {0, 0}, {0, 1}, {1, 1}, {22, 1}},
     {{2, 6}, {8, 4}, {12, 6}, {18, 4}, {0, 0}, {0, 0}, {0, 1}, {1, 1}, {0, 0}}},
    {{{7, 6}, {0, 0}, {13, 4}, {0, 0}, {0, 6}, {0, 0}, {6, 1}, {0, 0}, {17, 1}},
     {{7, 4}, {0, 0}, {11, 6}, {0, 0}, {0, 6}, {0, 0}, {6, 1}, {0, 0}, {0, 0}}},
    {{{5, 6}, {11, 4}, {15, 4}, {19, 4}, {1, 2}, {0, 1}, {3, 1}, {4, 1}, {23, 2}},
     {{5, 4}, {9, 4}, {13, 6}, {19, 4}, {1, 2}, {0, 1}, {3, 1}, {4, 1}, {0, 0}}},
};
inline constexpr int max_ports = 25;
inline constexpr int arbiters = 6;
inline constexpr int slots_per_slave = 4;

/// The words that a switch buffers on the way to a master port. Known for npu1, assumed for npu2.
constexpr int buffered_words(Bundle master) {
  if (master == Bundle::fifo) return 16;
  return static_cast<int>(master) < sides ? 8 : 6;
}
inline constexpr int cascade_bytes = 64;
inline constexpr int cascade_depth = 4;

constexpr PortRange port_range(TileKind kind, Role role, Bundle bundle) {
  return port_ranges[static_cast<int>(kind)][static_cast<int>(role)][static_cast<int>(bundle)];
}

constexpr int port_count(TileKind kind, Role role) {
  int count = 0;
  for (int bundle = 0; bundle < bundles; ++bundle) count += port_range(kind, role, static_cast<Bundle>(bundle)).count;
  return count;
}

/// The index that selects a port's register.
constexpr int port_index(TileKind kind, Role role, Port port) {
  return port_range(kind, role, port.bundle).first + port.number;
}

/// The inverse of `port_index`, for an index below `port_count`.
constexpr Port port_at(TileKind kind, Role role, int index) {
  for (int bundle = 0; bundle < bundles; ++bundle) {
    const PortRange range = port_range(kind, role, static_cast<Bundle>(bundle));
    if (index >= range.first && index < range.first + range.count)
      return {static_cast<Bundle>(bundle), index - range.first};
  }
  return {};
}

constexpr bool is_side(Bundle bundle) { return static_cast<int>(bundle) < sides; }

/// Master k of a side drives slave k of the opposite side of the neighbour on that side.
constexpr Bundle opposite(Bundle side) { return static_cast<Bundle>(static_cast<int>(side) ^ 2); }
constexpr Coord neighbour(Coord tile, Bundle side) {
  constexpr Coord steps[sides] = {{0, -1}, {-1, 0}, {0, 1}, {1, 0}};
  return {tile.col + steps[static_cast<int>(side)].col, tile.row + steps[static_cast<int>(side)].row};
}

/// The switch port of a DMA channel: a slave for MM2S, a master for S2MM. A shim's go through its multiplexers.
constexpr Port dma_port(TileKind kind, Direction direction, int channel) {
  if (kind != TileKind::shim) return {Bundle::dma, channel};
  return {Bundle::south, direction == Direction::mm2s ? 3 + 4 * channel : 2 + channel};
}

/// Where task-complete tokens leave a shim's switch for the firmware.
inline constexpr Port token_exit{Bundle::south, 0};

constexpr bool connectable(TileKind kind, Port slave, Port master) {
  const bool same_number = slave.number == master.number;
  if (slave.bundle == Bundle::trace) {
    if (master.bundle == Bundle::south || master.bundle == Bundle::fifo) return true;
    if (kind == TileKind::shim)
      return (master.bundle == Bundle::west || master.bundle == Bundle::east) && master.number == 0;
    return master == Port{Bundle::dma, kind == TileKind::memory ? 5 : 0};
  }
  if (slave.bundle == Bundle::control) {
    if (master.bundle == Bundle::dma) return kind == TileKind::memory && master.number == 5;
    return master.bundle != Bundle::control;
  }
  if (kind == TileKind::memory && is_side(slave.bundle) && is_side(master.bundle)) return same_number;
  if (slave.bundle != master.bundle || slave.bundle == Bundle::fifo) return true;
  if (kind == TileKind::shim && slave.bundle == Bundle::south) return true;
  return slave.bundle != Bundle::core && same_number;
}

inline constexpr const char* bundle_names[bundles] = {"south", "west",    "north", "east", "dma",
                                                      "core",  "control", "fifo",  "trace"};
constexpr base::Text& operator<<(base::Text& out, Port port) {
  return out << bundle_names[static_cast<int>(port.bundle)] << " " << port.number;
}

}  // namespace libsteel::hw
