#include "reference/meaning.hpp"

#include <steel/target/descriptor.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <tuple>
#include <vector>

namespace libsteel::test {
namespace {

using hw::Direction;
using Registers = std::map<std::uint32_t, std::uint32_t>;

void apply(Registers& registers, const formats::Write& write) {
  for (std::uint32_t at = write.address; const std::uint32_t word : write.words) {
    registers[at] = (registers[at] & ~write.mask) | (word & write.mask);
    at += 4;
  }
}

std::string name(Coord tile) { return fmt::format("({},{})", tile.col, tile.row); }

struct Channel {
  Coord tile;
  Direction direction = Direction::s2mm;
  int number = 0;

  [[nodiscard]] std::uint32_t control() const {
    return hw::address::of(tile, hw::channel_control::at(hw::kind_of(tile), direction, number));
  }
  [[nodiscard]] std::uint32_t queue() const { return control() + 4; }
};

std::vector<Channel> all_channels(Target target) {
  std::vector<Channel> channels;
  for (int spot = 0; spot < target.columns * Target::rows; ++spot) {
    const Coord tile{spot / Target::rows, spot % Target::rows};
    for (const Direction direction : {Direction::mm2s, Direction::s2mm})
      for (int number = 0; number < hw::resources(tile).channels; ++number)
        channels.push_back({tile, direction, number});
  }
  return channels;
}

class Decoder {
 public:
  Decoder(const formats::Configuration& configuration, const formats::InstructionStream& stream)
      : channels_(all_channels(stream.target)) {
    for (const formats::Write& write : configuration) apply(registers_, write);
    const std::string instructions = read_instructions(stream);
    name_streams();
    std::ranges::sort(channels_, {}, [&](const Channel& channel) { return label(channel); });
    for (const Channel& channel : channels_) describe(channel);
    describe_the_rest();
    text += instructions;
  }

  std::string text;

 private:
  /// Reads a register, and counts it as accounted for.
  std::uint32_t take(std::uint32_t address) {
    used_.insert(address);
    return registers_[address];
  }

  static std::string fields(hw::TileKind kind, hw::Descriptor bd) {
    bd.word_address = bd.address_high = bd.next = bd.acquire_id = bd.release_id = 0;
    std::string line;
    hw::for_each_field(kind, bd, [&](const char* field, std::int64_t value, hw::Field, hw::Coding coding) {
      if (value != (coding == hw::Coding::less_one ? 1 : 0)) line += fmt::format(" {}={}", field, value);
    });
    return line;
  }

  /// A shim channel is named by its first transfer.
  std::string read_instructions(const formats::InstructionStream& stream) {
    std::map<std::uint32_t, std::string> patches;
    std::string lines;
    for (const formats::Instruction& instruction : stream.instructions) {
      if (const auto* patch = std::get_if<formats::Patch>(&instruction)) {
        patches[patch->address - 4] = fmt::format("buffer {} + {}", patch->buffer, patch->offset);
        lines += fmt::format("patch to {}\n", patches[patch->address - 4]);
      } else if (const auto* sync = std::get_if<formats::Sync>(&instruction)) {
        lines += fmt::format("sync {}x{} on {}\n", sync->columns, sync->rows,
                             hosts_[Channel{sync->tile, sync->direction, sync->channel}.queue()]);
      } else {
        const auto& write = std::get<formats::Write>(instruction);
        lines += describe(write, patches);
      }
    }
    return lines;
  }

  std::string describe(const formats::Write& write, std::map<std::uint32_t, std::string>& patches) {
    const Coord tile = hw::address::tile(write.address);
    const hw::Bank& descriptors = hw::registers(tile).descriptors;
    if (descriptors.find(hw::address::offset.get(write.address)) >= 0) {
      hw::DescriptorWords words{};
      std::ranges::copy(write.words, words.begin());
      return fmt::format("descriptor in {}:{}\n", name(tile),
                         fields(hw::kind_of(tile), hw::decode(hw::kind_of(tile), words)));
    }
    for (const Channel& channel : channels_) {
      if (write.address == channel.control())
        return fmt::format("control in {} = {:#x} under {:#x}\n", name(tile), write.words[0], write.mask);
      if (write.address != channel.queue()) continue;
      const hw::Field first = hw::start_queue::first_descriptor(hw::kind_of(tile));
      const std::string& transfer =
          patches[hw::address::of(tile, descriptors[static_cast<int>(first.get(write.words[0]))])];
      hosts_.try_emplace(channel.queue(), fmt::format("{} {} {}", name(tile),
                                                      channel.direction == Direction::mm2s ? "from" : "to", transfer));
      return fmt::format("start {} with {:#x} on {}\n", transfer, write.words[0] & ~first.mask(),
                         hosts_[channel.queue()]);
    }
    return fmt::format("write {:#x} = {:#x}\n", write.address, write.words[0]);
  }

  bool muxed(const Channel& channel) {
    if (channel.tile.row != 0) return true;
    const std::uint32_t at = hw::address::of(channel.tile, hw::shim_mux::at(channel.direction));
    const hw::Field field = hw::shim_mux::field(channel.direction, channel.number);
    if (field.get(registers_[at]) != hw::shim_mux::dma) return false;
    registers_[at] &= ~field.mask();  // accounted for
    return true;
  }

  /// Follows the circuits from a slave port to the DMA channels that they end in.
  void follow(Coord tile, hw::Port slave, std::vector<Channel>& sinks) {
    const hw::TileKind kind = hw::kind_of(tile);
    const hw::RegisterMap& map = hw::registers(tile);
    const int index = hw::port_index(kind, hw::Role::slave, slave);
    const std::uint32_t enabled = hw::switch_port::enable.put(1);
    if (registers_[hw::address::of(tile, map.slaves[index])] != enabled) return;
    take(hw::address::of(tile, map.slaves[index]));
    for (int number = 0; number < map.masters.count; ++number) {
      const std::uint32_t at = hw::address::of(tile, map.masters[number]);
      const hw::Port master = hw::port_at(kind, hw::Role::master, number);
      if (registers_[at] != (enabled | hw::switch_port::slave.put(index)) || !hw::connectable(kind, slave, master))
        continue;
      take(at);
      const auto sink = std::ranges::find_if(channels_, [&](const Channel& channel) {
        return channel.tile == tile && channel.direction == Direction::s2mm &&
               hw::dma_port(kind, channel.direction, channel.number) == master;
      });
      if (sink == channels_.end()) {
        follow(hw::neighbour(tile, master.bundle), {hw::opposite(master.bundle), master.number}, sinks);
      } else if (muxed(*sink)) {
        sinks.push_back(*sink);
      }
    }
  }

  void name_streams() {
    const auto end = [&](const Channel& channel) {
      return channel.tile.row == 0 ? hosts_[channel.queue()] : name(channel.tile);
    };
    for (const Channel& source : channels_) {
      std::vector<Channel> sinks;
      if (source.direction == Direction::mm2s && muxed(source))
        follow(source.tile, hw::dma_port(hw::kind_of(source.tile), source.direction, source.number), sinks);
      std::ranges::sort(sinks, {}, end);
      std::string stream = end(source) + " ->";
      for (const Channel& sink : sinks) stream += " " + end(sink);
      for (const Channel& sink : sinks) streams_[sink.queue()] = streams_[source.queue()] = stream;
    }
  }

  std::string label(const Channel& channel) {
    return fmt::format("{} {} [{}]", name(channel.tile), channel.direction == Direction::mm2s ? "sends" : "receives",
                       streams_[channel.queue()]);
  }

  std::string lock(Coord tile, std::int64_t id) {
    const int locks = hw::resources(tile).locks;
    const Coord owner = tile.row == 1 ? hw::tile_of_window(tile, static_cast<int>(id) / locks) : tile;
    const std::uint32_t at = hw::address::of(owner, hw::registers(owner).locks[static_cast<int>(id) % locks]);
    return fmt::format("lock {} of {} from {}", locks_.try_emplace(at, locks_.size()).first->second, name(owner),
                       take(at));
  }

  std::string buffer(Coord tile, const hw::Descriptor& bd) {
    const auto key = std::tuple{hw::address::of(tile, 0), bd.word_address, bd.length};
    for (const auto& [other, number] : buffers_) {
      const auto [other_tile, start, length] = other;
      if (other != key && other_tile == std::get<0>(key) && start < bd.word_address + bd.length &&
          bd.word_address < start + length)
        return fmt::format("part of buffer {}", number);
    }
    const std::int64_t window = bd.word_address * hw::word_bytes / hw::resources(tile).memory_bytes;
    return fmt::format("buffer {} in window {}", buffers_.try_emplace(key, buffers_.size()).first->second, window);
  }

  void describe(const Channel& channel) {
    const hw::TileKind kind = hw::kind_of(channel.tile);
    if (streams_[channel.queue()].empty()) return;
    const hw::Field first = hw::start_queue::first_descriptor(kind);
    const bool started = registers_.contains(channel.queue());
    text +=
        fmt::format("{}, started: {}, queue {:#x}\n", label(channel), started, take(channel.queue()) & ~first.mask());
    if (!started) return;
    std::vector<std::int64_t> chain{first.get(take(channel.queue()))};
    while (true) {
      hw::DescriptorWords words{};
      const std::uint32_t base =
          hw::address::of(channel.tile, hw::registers(kind).descriptors[static_cast<int>(chain.back())]);
      for (int word = 0; word < hw::registers(kind).descriptor_words; ++word) words[word] = take(base + 4 * word);
      const hw::Descriptor bd = hw::decode(kind, words);
      const bool own_half =
          kind != hw::TileKind::memory || chain.back() / hw::descriptors_per_half == channel.number % 2;
      const std::string acquired = lock(channel.tile, bd.acquire_id), released = lock(channel.tile, bd.release_id);
      text += fmt::format("  {}{}, after {}, before {}:{}\n", own_half ? "" : "WRONG HALF ", buffer(channel.tile, bd),
                          acquired, released, fields(kind, bd));
      if (const auto again = std::ranges::find(chain, bd.next); again != chain.end()) {
        text += fmt::format("  back to descriptor {}\n", again - chain.begin());
        return;
      }
      chain.push_back(bd.next);
    }
  }

  /// Registers start as zeros, so only the others say something. A lock's number is free.
  void describe_the_rest() {
    for (const auto& [address, value] : registers_) {
      const Coord tile = hw::address::tile(address);
      const std::uint32_t offset = hw::address::offset.get(address);
      if (value == 0 || used_.contains(address)) continue;
      if (hw::registers(tile).locks.find(offset) >= 0) {
        text += fmt::format("a lock of {} from {}\n", name(tile), value);
      } else {
        text += fmt::format("register {:#x} of {} = {:#x}\n", offset, name(tile), value);
      }
    }
  }

  std::vector<Channel> channels_;
  Registers registers_;
  std::set<std::uint32_t> used_;
  std::map<std::uint32_t, std::string> hosts_, streams_;  ///< by a channel's queue
  std::map<std::uint32_t, std::size_t> locks_;
  std::map<std::tuple<std::uint32_t, std::int64_t, std::int64_t>, std::size_t> buffers_;
};

}  // namespace

std::string meaning(const formats::Configuration& configuration, const formats::InstructionStream& stream) {
  return Decoder{configuration, stream}.text;
}

int count_connections(const formats::Configuration& configuration, bool muxes) {
  Registers registers;
  for (const formats::Write& write : configuration) apply(registers, write);
  int count = 0;
  for (const auto& [address, value] : registers) {
    const Coord tile = hw::address::tile(address);
    const std::uint32_t offset = hw::address::offset.get(address);
    if (hw::registers(tile).masters.find(offset) >= 0 && hw::switch_port::enable.get(value) == 1 &&
        hw::switch_port::packet.get(value) == 0)
      ++count;
    if (muxes && tile.row == 0 &&
        (offset == hw::shim_mux::at(Direction::mm2s) || offset == hw::shim_mux::at(Direction::s2mm)))
      count += std::popcount(value);
  }
  return count;
}

}  // namespace libsteel::test
