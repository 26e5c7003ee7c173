#include "formats/instructions.hpp"

#include "formats/bytes.hpp"

#include <steel/target/registers.hpp>

namespace libsteel::formats {
namespace {

constexpr const char* file = "the instruction stream";
constexpr std::size_t header_bytes = 16;

// The header's first two words.
constexpr hw::Field major_version{7, 0}, minor_version{15, 8}, generation{23, 16}, rows{31, 24};
constexpr hw::Field columns{7, 0}, memory_rows{15, 8};
constexpr int generation_bias = 2;  // npu1 is generation 3

// Words 2 and 3 of a sync.
namespace sync_field {
constexpr hw::Field direction{7, 0}, row{15, 8}, col{23, 16};
constexpr hw::Field rows{15, 8}, columns{23, 16}, channel{31, 24};
}  // namespace sync_field

enum Opcode : std::uint8_t { single_write = 0, block_write = 1, masked_write = 3, sync = 0x80, patch = 0x81 };
constexpr std::uint32_t write_bytes = 24, block_head_bytes = 16, masked_bytes = 28, sync_bytes = 16, patch_bytes = 48;

/// The firmware translates the addresses of the first five buffers only; a patch's offset does it for the others.
constexpr std::uint64_t bias_of(std::uint64_t buffer) { return buffer < 5 ? 0 : 0x80000000; }
constexpr std::uint64_t address_space = std::uint64_t{1} << 48;

void check(const Write& write, Target target) { check_write(write, target.columns, file); }

void check(const Sync& wait, Target target) {
  const Coord last{wait.tile.col + wait.columns - 1, wait.tile.row + wait.rows - 1};
  if (wait.columns < 1 || wait.rows < 1 || !target.contains(wait.tile) || !target.contains(last))
    fail("{} waits for {} by {} tiles from {}, which is not a block of its {} by {}", file, wait.columns, wait.rows,
         wait.tile, target.columns, Target::rows);
  if (wait.direction > hw::Direction::mm2s)
    fail("{} waits in the unknown direction {}", file, static_cast<int>(wait.direction));
  for (int row = wait.tile.row; row <= last.row; ++row)
    if (const hw::Resources& has = hw::resources(Coord{0, row}); wait.channel < 0 || wait.channel >= has.channels)
      fail("{} waits for channel {} of a {}, which has {}", file, wait.channel, has.name, has.channels);
}

void check(const Patch& patch, Target target) {
  const Coord tile = hw::address::tile(patch.address);
  const hw::Bank& bank = hw::registers(hw::TileKind::shim).descriptors;
  const std::uint32_t offset = hw::address::offset.get(patch.address);
  if (!target.contains(tile) || tile.row != 0 || bank.find(offset) < 0 || offset != bank[bank.find(offset)] + 4)
    fail("{} patches {:#010x}, which is not the address of a shim descriptor in its partition", file, patch.address);
  if (patch.buffer >= hw::max_host_buffers)
    fail("{} uses buffer {}, but a call has at most {}", file, patch.buffer, hw::max_host_buffers);
  if (patch.offset >= address_space)
    fail("{} has the offset {} into buffer {}, which does not fit in 48 bits", file, patch.offset, patch.buffer);
}

void check(Target target) {
  if (!target.valid())
    fail("{} is for {} columns of npu{}, which does not exist", file, target.columns,
         static_cast<int>(target.generation));
}

void append(Record& out, const Write& write) {
  if (write.masked()) {
    out.append_words({masked_write, 0, write.address, 0, write.words[0], write.mask, masked_bytes});
  } else if (write.words.size() == 1) {
    out.append_words({single_write, 0, write.address, 0, write.words[0], write_bytes});
  } else {
    const auto bytes = static_cast<std::uint32_t>(block_head_bytes + 4 * write.words.size());
    out.append_words({block_write, 0, write.address, bytes});
    out.append_words(write.words);
  }
}

void append(Record& out, const Sync& wait) {
  namespace field = sync_field;
  out.append_words({sync, sync_bytes,
                    field::direction.put(static_cast<int>(wait.direction)) | field::row.put(wait.tile.row) |
                        field::col.put(wait.tile.col),
                    field::rows.put(wait.rows) | field::columns.put(wait.columns) | field::channel.put(wait.channel)});
}

void append(Record& out, const Patch& what) {
  out.append_words({patch, patch_bytes, 0, 0, 0, 0, what.address, 0, static_cast<std::uint32_t>(what.buffer), 0,
                    static_cast<std::uint32_t>(what.offset), static_cast<std::uint32_t>(what.offset >> 32)});
}

/// The bytes of the operation at `at`. Some producers pad a masked write, so the size field rules.
View operation_at(const View& stream, std::size_t at) {
  const auto sized = [&](std::size_t size_word, std::uint32_t least, std::uint32_t most) {
    const std::uint32_t size = stream.word(at + 4 * size_word);
    if (size < least || size > most || size % 4 != 0)
      fail("{} is corrupt: the operation at byte {} has a size of {}", file, at, size);
    return stream.part(at, size, "an operation");
  };
  switch (const auto opcode = stream.get<std::uint8_t>(at)) {
    case single_write:
      return sized(5, write_bytes, write_bytes);
    case block_write:
      return sized(3, block_head_bytes + 4, max_file_bytes);
    case masked_write:
      return sized(6, masked_bytes, masked_bytes + 4);
    case sync:
      return sized(1, sync_bytes, sync_bytes);
    case patch:
      return sized(1, patch_bytes, patch_bytes);
    default:
      fail("{} has the operation {:#04x} at byte {}, which steel does not know", file, opcode, at);
  }
}

std::uint32_t address_at(const View& operation, std::size_t at) {
  const auto address = operation.get<std::uint64_t>(at);
  if (address >> 32 != 0) fail("{} has the address {:#x}, of over 32 bits", file, address);
  return static_cast<std::uint32_t>(address);
}

Sync decode_sync(std::uint32_t where, std::uint32_t extent) {
  namespace field = sync_field;
  const auto get = [](hw::Field of, std::uint32_t word) { return static_cast<int>(of.get(word)); };
  return {{get(field::col, where), get(field::row, where)},
          static_cast<hw::Direction>(field::direction.get(where)),
          get(field::channel, extent),
          get(field::columns, extent),
          get(field::rows, extent)};
}

Patch decode_patch(const View& operation) {
  const auto buffer = operation.get<std::uint64_t>(32), offset = operation.get<std::uint64_t>(40);
  if (buffer < hw::max_host_buffers && offset < bias_of(buffer))
    fail("{} uses buffer {} without adding {:#x} to its offset, so an NPU would miss it", file, buffer,
         bias_of(buffer));
  return {address_at(operation, 24), buffer, offset - bias_of(buffer)};
}

Instruction decode(const View& operation) {
  switch (operation.get<std::uint8_t>(0)) {
    case single_write:
      return Write{address_at(operation, 8), {operation.word(16)}};
    case block_write:
      return Write{operation.word(8), operation.words(block_head_bytes, (operation.size() - block_head_bytes) / 4)};
    case masked_write:
      return Write{address_at(operation, 8), {operation.word(16)}, operation.word(20)};
    case sync:
      return decode_sync(operation.word(8), operation.word(12));
    default:
      return decode_patch(operation);
  }
}

Target read_target(const View& header) {
  const std::uint32_t first = header.word(0), second = header.word(4);
  if (major_version.get(first) != 0 || minor_version.get(first) != 1)
    fail("{} has version {}.{}, and steel reads 0.1", file, major_version.get(first), minor_version.get(first));
  if (!looks_like_instructions(header.bytes()))
    fail("{} is for device generation {}, which is neither npu1 (3) nor npu2 (4)", file, generation.get(first));
  if (rows.get(first) != Target::rows || memory_rows.get(second) != 1)
    fail("{} is for {} rows, {} of them memory tiles, but an NPU has {} and 1", file, rows.get(first),
         memory_rows.get(second), Target::rows);
  const Target target{static_cast<Generation>(generation.get(first) - generation_bias),
                      static_cast<int>(columns.get(second))};
  check(target);
  return target;
}

}  // namespace

void apply_edits(InstructionStream& stream, std::span<const Edit> edits) {
  for (const Edit& edit : edits) {
    Instruction& instruction = stream.instructions[edit.instruction];
    if (auto* const what = std::get_if<Patch>(&instruction))
      what->offset = edit.value;
    else
      std::get<Write>(instruction).words[0] = static_cast<std::uint32_t>(edit.value);
  }
}

std::vector<std::uint32_t> instruction_ends(std::span<const std::uint8_t> bytes) {
  const View in(bytes, file);
  std::vector<std::uint32_t> ends;
  for (std::size_t at = header_bytes; at < in.size();) {
    at += operation_at(in, at).size();
    ends.push_back(static_cast<std::uint32_t>(at));
  }
  return ends;
}

std::span<std::uint8_t> apply_edit(std::span<std::uint8_t> bytes, std::span<const std::uint32_t> ends, Edit edit) {
  const std::size_t start = edit.instruction == 0 ? header_bytes : ends[edit.instruction - 1];
  const View operation(bytes.subspan(start, ends[edit.instruction] - start), file);
  const bool patches = operation.get<std::uint8_t>(0) == patch;
  std::uint64_t value = edit.value + (patches ? bias_of(operation.get<std::uint64_t>(32)) : 0);
  const std::span<std::uint8_t> field = patches ? bytes.subspan(start + 40, 8) : bytes.subspan(start + 16, 4);
  bool changed = false;
  for (std::uint8_t& byte : field) {
    if (byte != static_cast<std::uint8_t>(value)) byte = static_cast<std::uint8_t>(value), changed = true;
    value >>= 8;
  }
  return field.first(changed ? field.size() : 0);
}

bool looks_like_instructions(std::span<const std::uint8_t> bytes) {
  return bytes.size() >= 3 && bytes[0] <= 1 && bytes[1] <= 1 && (bytes[2] == 3 || bytes[2] == 4);
}

std::vector<std::uint8_t> write_instructions(const InstructionStream& stream) { return encode(stream, nullptr); }

std::vector<std::uint8_t> encode(const InstructionStream& stream, std::vector<std::size_t>* ends) {
  check(stream.target);
  Record out(header_bytes);
  out.bytes.reserve(header_bytes + patch_bytes * stream.instructions.size());
  for (const Instruction& instruction : stream.instructions) {
    std::visit(
        [&](const auto& operation) {
          check(operation, stream.target);
          append(out, operation);
        },
        instruction);
    if (ends != nullptr)
      ends->push_back(out.bytes.size());
    else if (const auto* what = std::get_if<Patch>(&instruction))
      out.set<std::uint64_t>(out.bytes.size() - 8, what->offset + bias_of(what->buffer));
  }
  check_size(out.bytes.size(), file);
  out.word(0, minor_version.put(1) | generation.put(static_cast<int>(stream.target.generation) + generation_bias) |
                  rows.put(Target::rows));
  out.word(4, columns.put(stream.target.columns) | memory_rows.put(1));
  out.word(8, stream.instructions.size()).word(12, out.bytes.size());
  return std::move(out.bytes);
}

InstructionStream read_instructions(std::span<const std::uint8_t> bytes) {
  const View in(bytes, file);
  const View header = in.part(0, header_bytes, "its header");
  InstructionStream stream{read_target(header), {}};
  in.verify_size(header.word(12));
  for (std::size_t at = header_bytes; at < in.size();) {
    const View operation = operation_at(in, at);
    stream.instructions.push_back(decode(operation));
    std::visit([&](const auto& decoded) { check(decoded, stream.target); }, stream.instructions.back());
    at += operation.size();
  }
  if (stream.instructions.size() != header.word(8))
    fail("{} is corrupt: it has {} operations, but its header says {}", file, stream.instructions.size(),
         header.word(8));
  return stream;
}

}  // namespace libsteel::formats
