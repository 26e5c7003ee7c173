#include "formats/cdo.hpp"

#include "formats/bytes.hpp"

#include <steel/target/registers.hpp>

namespace libsteel::formats {
namespace {

constexpr std::size_t header_bytes = 20;
constexpr std::uint32_t magic = 0x004F4443, version = 0x200;

enum Opcode : std::uint32_t {
  masked_write = 0x102,
  single_write = 0x103,
  block_write = 0x105,
  wide_masked_write = 0x107,
  wide_write = 0x108,
  no_op = 0x111,
};

/// In a command's length field: the true length is in the next word.
constexpr std::uint32_t long_length = 255;

void append_command(Record& cdo, Opcode opcode, std::size_t payload_words) {
  const auto length = static_cast<std::uint32_t>(payload_words);
  if (length < long_length)
    cdo.append_words({opcode | length << 16});
  else
    cdo.append_words({opcode | long_length << 16, length});
}

/// A no-op before the command gives the data the same place among 16 bytes in the file as at its address, as bootgen
/// does.
void append_block(Record& cdo, const Write& write) {
  const std::size_t payload = write.words.size() + 2, before_data = payload < long_length ? 3 : 4;
  if (const std::size_t past = (cdo.bytes.size() / 4 + before_data - write.address / 4) % 4; past != 0) {
    append_command(cdo, no_op, 3 - past);
    cdo.bytes.resize(cdo.bytes.size() + 4 * (3 - past));
  }
  append_command(cdo, block_write, payload);
  cdo.append_words({0, write.address});
  cdo.append_words(write.words);
}

void check_shape(const Write& write, const char* file) {
  if (write.words.empty()) fail("{} has a write of no words, at {:#010x}", file, write.address);
  if (write.masked() && write.words.size() > 1)
    fail("{} has a masked write of {} words, at {:#010x}", file, write.words.size(), write.address);
  if (write.address % 4 != 0) fail("{} has the address {:#010x}, which is not a multiple of 4", file, write.address);
}

Write read_write(std::uint32_t opcode, const View& payload, std::size_t at) {
  const bool masked = opcode == masked_write || opcode == wide_masked_write;
  const bool wide = opcode == block_write || opcode == wide_masked_write || opcode == wide_write;
  if (!masked && !wide && opcode != single_write) fail("the CDO has the unknown command {:#x} at byte {}", opcode, at);
  const std::size_t length = payload.size() / 4, lead = 1U + wide + masked;
  if (length <= lead || (opcode != block_write && length > lead + 1))
    fail("the CDO is corrupt: command {:#x} at byte {} has a length of {}", opcode, at, length);
  if (wide && payload.word(0) != 0) fail("the CDO has an address of over 32 bits at byte {}", at);

  Write write{payload.word(wide ? 4 : 0), payload.words(4 * lead, length - lead)};
  if (masked) write.mask = payload.word(4 * (lead - 1));
  check_shape(write, "the CDO");
  return write;
}

}  // namespace

void check_write(const Write& write, int columns, const char* file) {
  check_shape(write, file);
  const Coord tile = hw::address::tile(write.address);
  if (!Target{.columns = columns}.contains(tile))
    fail("{} writes to tile {}, outside its {} by {} tiles", file, tile, columns, Target::rows);
  if (hw::address::offset.get(write.address) + 4 * write.words.size() - 1 > hw::address::offset.mask())
    fail("{} has a write of {} words at {:#010x}, which runs past its tile", file, write.words.size(), write.address);
}

std::vector<std::uint8_t> write_cdo(const Configuration& configuration) {
  Record cdo(header_bytes);
  append_command(cdo, no_op, 0);  // AMD's tools refuse an empty body
  for (const Write& write : configuration) {
    check_shape(write, "the CDO");
    if (write.words.size() > 1) {
      append_block(cdo, write);
    } else if (write.masked()) {
      append_command(cdo, masked_write, 3);
      cdo.append_words({write.address, write.mask, write.words[0]});
    } else {
      append_command(cdo, single_write, 2);
      cdo.append_words({write.address, write.words[0]});
    }
  }
  check_size(cdo.bytes.size(), "the CDO");
  const std::size_t body_words = (cdo.bytes.size() - header_bytes) / 4;
  cdo.put(0, Record(header_bytes).word(0, 4).word(4, magic).word(8, version).word(12, body_words).sign().bytes);
  return std::move(cdo.bytes);
}

Configuration read_cdo(std::span<const std::uint8_t> bytes) {
  const View cdo(bytes, "the CDO");
  const View header = cdo.part(0, header_bytes, "the CDO's header");
  if (header.word(0) != 4 || header.word(4) != magic) fail("the CDO does not start with its magic number");
  header.verify_checksum();
  if (header.word(8) != version) fail("the CDO has version {:#x}, and steel reads {:#x}", header.word(8), version);
  cdo.verify_size(header_bytes + std::uint64_t{4} * header.word(12));

  Configuration configuration;
  for (std::size_t at = header_bytes; at < cdo.size();) {
    const std::uint32_t opcode = cdo.word(at) & 0xFFFF, length = cdo.word(at) >> 16;
    if (length > long_length) fail("the CDO has the unknown command word {:#010x} at byte {}", cdo.word(at), at);
    const std::size_t start = at + (length == long_length ? 8 : 4);
    const std::uint64_t words = length == long_length ? cdo.word(at + 4) : length;
    const View payload = cdo.part(start, 4 * words, "a command");
    if (opcode != no_op) configuration.push_back(read_write(opcode, payload, at));
    at = start + payload.size();
  }
  return configuration;
}

}  // namespace libsteel::formats
