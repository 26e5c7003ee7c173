#include "sim/model/plan.hpp"

#include "sim/model/array.hpp"
#include "sim/words.hpp"

#include <bit>
#include <string_view>

namespace libsteel::sim {
namespace {

using hw::TileKind;

/// One field of a descriptor, for each kind of tile.
class BdField {
 public:
  consteval explicit BdField(std::string_view wanted) {
    const hw::Descriptor any;
    for (const TileKind kind : {TileKind::shim, TileKind::memory, TileKind::compute}) {
      hw::for_each_field(kind, any, [&](const char* name, auto /*value*/, hw::Field field, hw::Coding /*coding*/) {
        if (name == wanted) by_kind_[static_cast<std::size_t>(kind)] = field;
      });
    }
  }

  [[nodiscard]] constexpr hw::Field of(TileKind kind) const { return by_kind_[static_cast<std::size_t>(kind)]; }
  [[nodiscard]] std::uint32_t get(TileKind kind, const hw::DescriptorWords& words) const {
    return of(kind).get(words[static_cast<std::size_t>(of(kind).word)]);
  }
  void set(TileKind kind, hw::DescriptorWords& words, std::uint64_t value) const {
    std::uint32_t& word = words[static_cast<std::size_t>(of(kind).word)];
    word = (word & ~of(kind).mask()) | of(kind).put(value);
  }

 private:
  std::array<hw::Field, 3> by_kind_{};
};

constexpr BdField use_next("use_next"), next_bd("next"), iteration_current("iteration_current");
constexpr BdField word_address("word_address"), address_high("address_high");
constexpr int low_address_bits = word_address.of(TileKind::shim).width();

/// Host buffer n has the addresses from (n + 1) * 2^40 on, so a descriptor that nothing patched points at none.
constexpr std::uint64_t buffer_spacing = std::uint64_t{1} << 40;

/// With the kind a constant, the fields' positions fold away.
[[gnu::flatten]] hw::Descriptor decode_quickly(TileKind kind, const hw::DescriptorWords& words) {
  return kind == TileKind::shim ? hw::decode(TileKind::shim, words) : hw::decode(kind, words);
}

[[noreturn]] void refuse(const Channel& channel, int id, const auto&... parts) {
  fail("descriptor {} of {} {}", id, channel.name(), spell(parts...));
}

bool reaches(const Array& array, const Channel& channel, Coord other) {
  return other == channel.tile.at || (array.target().contains(other) && channel.number < hw::far_reaching_channels);
}

const char* why_unreachable(const Array& array, Coord other) {
  return array.target().contains(other) ? ", but only channels 0 to 3 reach a neighbour" : ", outside the partition";
}

Lock* find_lock(Array& array, const Channel& channel, int id, std::int64_t seen) {
  Lock* const lock = array.dma_lock(channel.tile, seen);
  if (lock != nullptr && reaches(array, channel, lock->tile)) return lock;
  const Coord owner{channel.tile.at.col - 1 + static_cast<int>(seen / std::ssize(channel.tile.locks)), 1};
  refuse(channel, id, "uses lock id ", seen,
         lock != nullptr ? why_unreachable(array, owner) : ", which no tile in reach has",
         "; the tile's own locks are 64 to 127");
}

void check_features(const Array& array, const Channel& channel, int id, const hw::Descriptor& bd) {
  if (channel.tile.kind == TileKind::memory && id / hw::descriptors_per_half != channel.number % 2)
    refuse(channel, id, "is in the wrong half: even channels use descriptors 0 to 23, and odd ones 24 to 47");
  if (bd.valid == 0) refuse(channel, id, "is not valid");
  if (bd.use_next != 0 && bd.next >= std::ssize(channel.tile.bds))
    refuse(channel, id, "links to descriptor ", bd.next, ", which does not exist");
  if (bd.compression != 0) refuse(channel, id, "asks for compression, which the simulator does not model");
  if (bd.burst > hw::longest_burst(array.target().generation))
    refuse(channel, id, "has burst code ", bd.burst, ", which npu1 does not define");
  if (bd.packet_enable != 0 && bd.length == 0 && channel.sends()) refuse(channel, id, "sends a packet of length 0");
  if (bd.acquire_enable != 0 && bd.acquire_value > 0)
    refuse(channel, id, "acquires with +", bd.acquire_value, ", which waits for equality; to take, use -",
           bd.acquire_value);
}

std::optional<Padding> find_padding(const Channel& channel, int id, const hw::Descriptor& bd) {
  Padding padding;
  bool padded = false;
  bool endless = false;
  for (std::size_t d = 0; d < padding.wrap.size(); ++d) {
    padding.wrap[d] = static_cast<std::uint16_t>(bd.wrap[d]);
    padding.before[d] = static_cast<std::uint16_t>(bd.pad_before[d]);
    padding.after[d] = static_cast<std::uint16_t>(bd.pad_after[d]);
    const bool pads = bd.pad_before[d] != 0 || bd.pad_after[d] != 0;
    if ((endless && pads) || (bd.wrap[d] == 0 && bd.pad_after[d] != 0))
      refuse(channel, id, "pads dimension ", d, " after or outside a dimension that never wraps");
    padded |= pads;
    endless |= bd.wrap[d] == 0;
  }
  return padded ? std::optional(padding) : std::nullopt;
}

Byte* locate_in_host(Array& array, const Channel& channel, int id, std::uint64_t address, std::uint64_t bytes) {
  const std::uint64_t buffer = address / buffer_spacing - 1;
  const std::uint64_t offset = address % buffer_spacing;
  if (address < buffer_spacing)
    refuse(channel, id, "has address ", hex(address), ", which no patch aimed at a host buffer");
  if (buffer >= array.buffers.size())
    refuse(channel, id, "uses host buffer ", buffer, ", but the run has ",
           base::counted(std::ssize(array.buffers), "buffer"));
  const std::span<Byte> memory = array.buffers[buffer];
  if (offset + bytes > memory.size()) {
    refuse(channel, id, channel.sends() ? "reads" : "writes", " bytes ", offset, " to ", offset + bytes - 1,
           " of host buffer ", buffer, ", which has ", memory.size());
  }
  return memory.data() + offset;
}

Byte* locate_in_tile(Array& array, const Channel& channel, int id, std::uint64_t address, std::uint64_t bytes) {
  const Coord at = channel.tile.at;
  const auto size = static_cast<std::uint64_t>(hw::resources(at).memory_bytes);
  const bool windowed = channel.tile.kind == TileKind::memory;
  const std::uint64_t end = address + bytes;
  if (end > size * (windowed ? hw::memory_windows.count : 1))
    refuse(channel, id, "reaches address ", hex(end - 1), ", past the end of the memory");
  if (!windowed) return array.reach(at, address, bytes);
  for (const std::uint64_t byte : {address, end - 1}) {
    const Coord owner = hw::tile_of_window(at, static_cast<int>(byte / size));
    if (reaches(array, channel, owner)) continue;
    refuse(channel, id, "reaches address ", hex(byte), " in ", tile_name(owner), why_unreachable(array, owner),
           "; the tile's own memory starts at ", hex(size));
  }
  return array.reach(hw::tile_of_window(at, static_cast<int>(address / size)), address % size, bytes);
}

}  // namespace

void Bd::set(TileKind kind, const hw::DescriptorWords& fresh) {
  words = fresh;
  next = use_next.get(kind, words) != 0 ? static_cast<int>(next_bd.get(kind, words)) : -1;
  plan.channel = nullptr;
}

hw::DescriptorWords with_host_address(hw::DescriptorWords words, std::uint64_t buffer, std::uint64_t offset) {
  if (buffer >= hw::max_host_buffers)
    fail("a patch names host buffer {}, but a run has at most {}", buffer, hw::max_host_buffers);
  if (offset >= buffer_spacing || offset % hw::word_bytes != 0)
    fail("a patch names byte {} of host buffer {}, where no word of it starts", offset, buffer);
  const std::uint64_t word = ((buffer + 1) * buffer_spacing + offset) / hw::word_bytes;
  word_address.set(TileKind::shim, words, word);
  address_high.set(TileKind::shim, words, word >> low_address_bits);
  return words;
}

std::uint32_t header_word(Coord tile, std::uint32_t type, std::uint32_t id, std::uint32_t other_bits) {
  namespace header = hw::packet_header;
  const std::uint32_t bits =
      header::col.put(tile.col) | header::row.put(tile.row) | header::type.put(type) | header::id.put(id) | other_bits;
  return bits | header::parity.put(std::popcount(bits) + 1);
}

void make_plan(Array& array, const Channel& channel, int id) {
  Tile& tile = channel.tile;
  const hw::Descriptor bd = decode_quickly(tile.kind, tile.bd(id).words);
  check_features(array, channel, id, bd);
  Plan& plan = tile.bd(id).plan;
  plan = {};
  plan.id = id;
  if (bd.use_next != 0) plan.next = &tile.bd(static_cast<int>(bd.next)).plan;
  if (bd.acquire_enable != 0) plan.acquire = find_lock(array, channel, id, bd.acquire_id);
  if (bd.release_value != 0) plan.release = find_lock(array, channel, id, bd.release_id);
  plan.acquire_value = static_cast<int>(bd.acquire_value);
  plan.release_value = static_cast<int>(bd.release_value);
  plan.length = static_cast<std::uint32_t>(bd.length);
  plan.ends_packet = bd.suppress_tlast == 0;
  if (channel.sends()) plan.padding = find_padding(channel, id, bd);
  if (bd.packet_enable != 0)
    plan.header =
        header_word(tile.at, static_cast<std::uint32_t>(bd.packet_type), static_cast<std::uint32_t>(bd.packet_id));
  std::uint32_t real_words = plan.length;
  if (plan.padding)
    plan.padding->lay_out(plan.length, [&](bool real, std::uint32_t words) { real_words -= real ? 0 : words; });
  plan.walk = make_walk(bd, hw::resources(tile.kind).dimensions, real_words);
  plan.word_address = static_cast<std::uint64_t>(bd.address_high << low_address_bits | bd.word_address);
  plan.iteration_step = static_cast<std::uint32_t>(bd.iteration_step);
  plan.iteration_count = static_cast<std::uint32_t>(bd.iteration_count);
  plan.channel = &channel;
}

Byte* next_base(Array& array, const Channel& channel, int id) {
  const TileKind kind = channel.tile.kind;
  Bd& bd = channel.tile.bd(id);
  Plan& plan = bd.plan;
  const std::uint64_t current = iteration_current.get(kind, bd.words);
  iteration_current.set(kind, bd.words, current + 1 < plan.iteration_count ? current + 1 : 0);
  if (plan.walk.words == 0) return nullptr;
  const std::uint64_t address = bytes_of(plan.word_address + current * plan.iteration_step);
  if (kind == TileKind::shim) return locate_in_host(array, channel, id, address, bytes_of(plan.walk.extent));
  Byte* const base = locate_in_tile(array, channel, id, address, bytes_of(plan.walk.extent));
  if (plan.iteration_count == 1 && current == 0) plan.fixed_base = base;
  return base;
}

}  // namespace libsteel::sim
