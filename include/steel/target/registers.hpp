#pragma once

#include <steel/target/ports.hpp>

#include <cstdint>

/// Where each register is and how it is divided. The encoder, the decoder and the simulator all read this file.
namespace libsteel::hw {

/// Bits `high` down to `low` of a register, or of word `word` of a descriptor. The default is an absent field.
struct Field {
  int high = -1;
  int low = 0;
  int word = 0;

  [[nodiscard]] constexpr int width() const { return high - low + 1; }
  [[nodiscard]] constexpr std::uint32_t mask() const {
    return static_cast<std::uint32_t>(((std::uint64_t{1} << width()) - 1) << low);
  }
  [[nodiscard]] constexpr std::uint32_t get(std::uint32_t bits) const { return (bits & mask()) >> low; }
  [[nodiscard]] constexpr std::uint32_t put(std::integral auto value) const {
    return (static_cast<std::uint32_t>(value) << low) & mask();
  }
};

/// An address in a configuration or an instruction stream: a tile, and an offset in it.
namespace address {
inline constexpr Field col{31, 25}, row{24, 20}, offset{19, 0};
constexpr std::uint32_t of(Coord tile, std::uint32_t at) { return col.put(tile.col) | row.put(tile.row) | at; }
constexpr Coord tile(std::uint32_t full) { return {static_cast<int>(col.get(full)), static_cast<int>(row.get(full))}; }
}  // namespace address

/// `count` registers, or groups of them, `stride` bytes apart.
struct Bank {
  std::uint32_t base = 0;
  std::uint32_t stride = 4;
  int count = 0;

  [[nodiscard]] constexpr std::uint32_t operator[](int index) const {
    return base + stride * static_cast<std::uint32_t>(index);
  }
  /// The index of the group that holds `offset`, or -1.
  [[nodiscard]] constexpr int find(std::uint32_t offset) const {
    return offset >= base && offset < (*this)[count] ? static_cast<int>((offset - base) / stride) : -1;
  }
};

struct RegisterMap {
  Bank descriptors;
  int descriptor_words;
  Bank channels[2];  ///< by direction: a control register, then the start queue
  Bank locks;
  Bank masters;
  Bank slaves;
  Bank slots;  ///< `slots_per_slave` for each slave, in order
};

constexpr RegisterMap make_register_map(TileKind kind, std::uint32_t descriptors, std::uint32_t channels,
                                        std::uint32_t locks, std::uint32_t switch_base) {
  const Resources& has = resources(kind);
  const Bank s2mm{channels, 8, has.channels};
  const int slaves = port_count(kind, Role::slave);
  return {{descriptors, 0x20, has.descriptors},
          kind == TileKind::compute ? 6 : 8,
          {s2mm, {s2mm[has.channels], 8, has.channels}},
          {locks, 0x10, has.locks},
          {switch_base, 4, port_count(kind, Role::master)},
          {switch_base + 0x100, 4, slaves},
          {switch_base + 0x200, 4, slaves * slots_per_slave}};
}

inline constexpr RegisterMap register_maps[] = {
    make_register_map(TileKind::shim, 0x1D000, 0x1D200, 0x14000, 0x3F000),
    make_register_map(TileKind::memory, 0xA0000, 0xA0600, 0xC0000, 0xB0000),
    make_register_map(TileKind::compute, 0x1D000, 0x1DE00, 0x1F000, 0x3F000),
};
constexpr const RegisterMap& registers(TileKind kind) { return register_maps[static_cast<int>(kind)]; }
constexpr const RegisterMap& registers(Coord tile) { return registers(kind_of(tile)); }

inline constexpr std::uint32_t program_memory = 0x20000;

namespace lock_register {
inline constexpr Field value{5, 0};
}

namespace channel_control {
constexpr std::uint32_t at(TileKind kind, Direction direction, int channel) {
  return registers(kind).channels[static_cast<int>(direction)][channel];
}
inline constexpr Field reset{1, 1};  ///< on a shim this bit only pauses
inline constexpr Field pause_stream{2, 2}, out_of_order{3, 3}, compression{4, 4};
inline constexpr Field controller_id{15, 8}, finish_on_tlast{17, 16};
inline constexpr Field packet_id{12, 8};  ///< the part of the controller id that a token carries
}  // namespace channel_control

namespace start_queue {
constexpr std::uint32_t at(TileKind kind, Direction direction, int channel) {
  return channel_control::at(kind, direction, channel) + 4;
}
constexpr Field first_descriptor(TileKind kind) { return {kind == TileKind::memory ? 5 : 3, 0}; }
inline constexpr Field repeats_less_one{23, 16}, issue_token{31, 31};
}  // namespace start_queue

/// Master and slave registers share `enable` and `packet`; the other fields are a master's.
namespace switch_port {
inline constexpr Field enable{31, 31}, packet{30, 30}, drop_header{7, 7};
inline constexpr Field slave{4, 0};                   // circuit
inline constexpr Field selects{6, 3}, arbiter{2, 0};  // packet
}  // namespace switch_port

namespace switch_slot {
inline constexpr Field id{28, 24}, mask{20, 16}, enable{8, 8}, select{5, 4}, arbiter{2, 0};
}

namespace packet_header {
inline constexpr Field parity{31, 31}, col{27, 21}, row{20, 16}, type{14, 12}, id{4, 0};
}

/// A task-complete token is a lone packet header that also says which channel of its tile sent it.
namespace token {
inline constexpr Field actor{11, 8};
inline constexpr std::uint32_t type = 6;
}  // namespace token

/// The word that pads the stream of a memory tile's MM2S channel. Only npu2 has these; npu1 pads with zeros.
inline constexpr Bank padding_words{0xA06E0, 4, 6};

/// Connects a shim's DMA channels to its switch. Two channels share each register, so writes are masked.
namespace shim_mux {
constexpr std::uint32_t at(Direction direction) { return direction == Direction::mm2s ? 0x1F000 : 0x1F004; }
constexpr Field field(Direction direction, int channel) {
  const int low = direction == Direction::mm2s ? 10 + 4 * channel : 4 + 2 * channel;
  return {low + 1, low};
}
inline constexpr std::uint32_t dma = 1;
}  // namespace shim_mux

namespace core_control {
inline constexpr std::uint32_t at = 0x32000;
inline constexpr Field enable{0, 0}, reset{1, 1};
}  // namespace core_control

namespace cascade_control {
inline constexpr std::uint32_t at = 0x36060;
inline constexpr Field from_west{0, 0}, to_east{1, 1};  ///< else from the north, to the south
}  // namespace cascade_control

}  // namespace libsteel::hw
