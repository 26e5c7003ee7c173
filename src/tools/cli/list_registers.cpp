#include "tools/cli/listing.hpp"

#include <steel/target/descriptor.hpp>

#include <algorithm>

namespace libsteel::cli {
namespace {

using Word = std::uint32_t;

struct NamedField {
  const char* name;
  hw::Field field;
};

/// " name=value" for each field that the write reaches, and then any other bits that it sets.
std::string fields(Word value, Word mask, std::initializer_list<NamedField> named) {
  std::string text;
  Word rest = value & mask;
  for (const auto& [name, field] : named) {
    if ((field.mask() & mask) != 0) text += fmt::format(" {}={}", name, field.get(value & mask));
    rest &= ~field.mask();
  }
  if (mask == 0) return " unchanged";
  return rest == 0 ? text : fmt::format("{} other_bits={:#x}", text, rest);
}

/// Leaves out the fields whose bits are zero.
std::string descriptor_fields(hw::TileKind kind, std::span<const Word> words) {
  hw::DescriptorWords bits{};
  std::ranges::copy(words, bits.begin());
  const hw::Descriptor descriptor = hw::decode(kind, bits);
  std::string text;
  hw::for_each_field(kind, descriptor, [&](const char* name, std::int64_t value, hw::Field field, hw::Coding) {
    if (field.get(bits[static_cast<unsigned>(field.word)]) != 0) text += fmt::format(" {}={}", name, value);
  });
  return text;
}

// Each of the next three describes one word, or returns nothing if the register is not of its sort.

std::string channel_register(hw::TileKind kind, Word offset, Word value, Word mask) {
  for (const hw::Direction direction : {hw::Direction::s2mm, hw::Direction::mm2s}) {
    const int channel = hw::registers(kind).channels[static_cast<int>(direction)].find(offset);
    if (channel < 0) continue;
    if (offset == hw::start_queue::at(kind, direction, channel)) {
      using namespace hw::start_queue;
      return fmt::format("{} {} start: descriptor={} repeats={} token={}", name_of(direction), channel,
                         first_descriptor(kind).get(value), repeats_less_one.get(value) + 1, issue_token.get(value));
    }
    using namespace hw::channel_control;
    return fmt::format("{} {} control:{}", name_of(direction), channel,
                       fields(value, mask,
                              {{"reset", reset},
                               {"pause_stream", pause_stream},
                               {"out_of_order", out_of_order},
                               {"compression", compression},
                               {"controller_id", controller_id},
                               {"finish_on_tlast", finish_on_tlast}}));
  }
  return {};
}

std::string switch_register(hw::TileKind kind, Word offset, Word value, Word mask) {
  const hw::RegisterMap& map = hw::registers(kind);
  const auto port = [&](hw::Role role, int index) {
    return index < hw::port_count(kind, role) ? spell(hw::port_at(kind, role, index)) : spell("unknown port ", index);
  };
  if (const int slot = map.slots.find(offset); slot >= 0) {
    using namespace hw::switch_slot;
    return fmt::format("slave {} slot {}:{}", port(hw::Role::slave, slot / hw::slots_per_slave),
                       slot % hw::slots_per_slave,
                       fields(value, mask,
                              {{"enable", enable},
                               {"id", id},
                               {"mask", hw::switch_slot::mask},
                               {"arbiter", arbiter},
                               {"select", select}}));
  }
  using namespace hw::switch_port;
  if (const int index = map.slaves.find(offset); index >= 0)
    return fmt::format("slave {}:{}", port(hw::Role::slave, index),
                       fields(value, mask, {{"enable", enable}, {"packet", packet}}));
  const int index = map.masters.find(offset);
  if (index < 0) return {};
  if ((value & mask & ~slave.mask()) == enable.mask())
    return fmt::format("master {}: circuit from {}", port(hw::Role::master, index),
                       port(hw::Role::slave, static_cast<int>(slave.get(value))));
  return fmt::format("master {}:{}", port(hw::Role::master, index),
                     fields(value, mask,
                            {{"enable", enable},
                             {"packet", packet},
                             {"arbiter", arbiter},
                             {"selects", selects},
                             {"drop_header", drop_header}}));
}

std::string other_register(hw::TileKind kind, Word offset, Word value, Word mask) {
  const hw::RegisterMap& map = hw::registers(kind);
  if (const int id = map.locks.find(offset); id >= 0 && offset == map.locks[id])
    return fmt::format("lock {}:{}", id, fields(value, mask, {{"value", hw::lock_register::value}}));
  if (kind == hw::TileKind::compute && offset == hw::core_control::at)
    return "core:" + fields(value, mask, {{"enable", hw::core_control::enable}, {"reset", hw::core_control::reset}});
  if (kind == hw::TileKind::compute && offset == hw::cascade_control::at)
    return "cascade:" +
           fields(value, mask,
                  {{"from_west", hw::cascade_control::from_west}, {"to_east", hw::cascade_control::to_east}});
  for (const hw::Direction direction : {hw::Direction::s2mm, hw::Direction::mm2s})
    if (kind == hw::TileKind::shim && offset == hw::shim_mux::at(direction))
      return fmt::format(
          "{} multiplexer:{}", name_of(direction),
          fields(value, mask,
                 {{"channel0", hw::shim_mux::field(direction, 0)}, {"channel1", hw::shim_mux::field(direction, 1)}}));
  return {};
}

std::string describe_word(hw::TileKind kind, Word offset, Word value, Word mask) {
  for (const auto describe : {channel_register, switch_register, other_register})
    if (std::string text = describe(kind, offset, value, mask); !text.empty()) return text;
  const hw::Bank& bank = hw::registers(kind).descriptors;
  const int id = bank.find(offset);
  const std::string name = id < 0 ? "word" : fmt::format("descriptor {} word {}", id, (offset - bank[id]) / 4);
  return fmt::format("{}: {:#010x}{}", name, value, ~mask == 0 ? "" : fmt::format(" under mask {:#010x}", mask));
}

struct Description {
  std::string text;
  std::size_t words;
};

/// The first thing that `words` fill: a stretch of memory, a descriptor or a register.
Description describe_first(hw::TileKind kind, Word offset, std::span<const Word> words, Word mask) {
  const hw::RegisterMap& map = hw::registers(kind);
  const auto inside = [&](Word base, int bytes) {
    return offset >= base && offset + words.size_bytes() <= base + static_cast<Word>(bytes);
  };
  if (words.size() > 1 && inside(0, hw::resources(kind).memory_bytes))
    return {fmt::format("data memory: {} bytes", words.size_bytes()), words.size()};
  if (words.size() > 1 && kind == hw::TileKind::compute && inside(hw::program_memory, hw::program_bytes))
    return {fmt::format("program memory: {} bytes", words.size_bytes()), words.size()};
  const auto whole = static_cast<std::size_t>(map.descriptor_words);
  if (const int id = map.descriptors.find(offset); id >= 0 && offset == map.descriptors[id] && words.size() >= whole)
    return {fmt::format("descriptor {}:{}", id, descriptor_fields(kind, words.first(whole))), whole};
  return {describe_word(kind, offset, words[0], mask), 1};
}

void list_one(Listing& out, const formats::Write& write) {
  const Coord tile = hw::address::tile(write.address);
  for (std::size_t done = 0; done < write.words.size();) {
    const auto offset = static_cast<Word>(hw::address::offset.get(write.address) + 4 * done);
    const auto [text, words] =
        describe_first(hw::kind_of(tile), offset, std::span(write.words).subspan(done), write.mask);
    out.line(1, "{} {:#07x}  {}", tile, offset, text);
    done += words;
  }
}

void list_one(Listing& out, const formats::Sync& sync) {
  const bool block = sync.columns > 1 || sync.rows > 1;
  out.line(1, "{}          wait for a token of {} {}{}", sync.tile, name_of(sync.direction), sync.channel,
           block ? fmt::format(" from each of {} by {} tiles", sync.columns, sync.rows) : "");
}

void list_one(Listing& out, const formats::Patch& patch) {
  const Word offset = hw::address::offset.get(patch.address);
  out.line(1, "{} {:#07x}  descriptor {} address: buffer {} + {} bytes", hw::address::tile(patch.address), offset,
           hw::registers(hw::TileKind::shim).descriptors.find(offset), patch.buffer, patch.offset);
}

}  // namespace

void list(Listing& out, const formats::Xclbin& xclbin) {
  std::string starts;
  for (const int column : xclbin.start_columns) starts += spell(" ", column);
  out.line(0, "xclbin: kernel {}, {}, {}, start columns{}", xclbin.kernel, base::counted(xclbin.buffers, "buffer"),
           base::counted(xclbin.columns, "column"), starts.empty() ? " none" : starts);
  for (const formats::Write& write : xclbin.configuration) list_one(out, write);
}

void list(Listing& out, const formats::InstructionStream& stream) {
  out.line(0, "instruction stream for {}: {}", stream.target,
           base::counted(std::ssize(stream.instructions), "operation"));
  for (const formats::Instruction& instruction : stream.instructions)
    std::visit([&](const auto& operation) { list_one(out, operation); }, instruction);
}

}  // namespace libsteel::cli
