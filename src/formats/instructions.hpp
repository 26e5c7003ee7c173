#pragma once

#include "formats/cdo.hpp"

#include <steel/target/tile.hpp>

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

/// The instruction stream, which the firmware executes on every call.
namespace libsteel::formats {

/// Waits for one task-complete token from each channel of a block of tiles.
struct Sync {
  Coord tile;
  hw::Direction direction = hw::Direction::s2mm;
  int channel = 0;
  int columns = 1;
  int rows = 1;

  friend bool operator==(const Sync&, const Sync&) = default;
};

/// Overwrites the address of the shim descriptor whose word 1 is at `address`.
struct Patch {
  std::uint32_t address = 0;
  std::uint64_t buffer = 0;
  std::uint64_t offset = 0;  ///< true bytes: reader and writer deal with the bias of buffers from the sixth on

  friend bool operator==(const Patch&, const Patch&) = default;
};

using Instruction = std::variant<Write, Sync, Patch>;

struct InstructionStream {
  Target target;
  std::vector<Instruction> instructions;

  friend bool operator==(const InstructionStream&, const InstructionStream&) = default;
};

/// A new offset for a `Patch`, or a new value for a plain `Write` of one word.
struct Edit {
  std::size_t instruction = 0;
  std::uint64_t value = 0;
};

void apply_edits(InstructionStream& stream, std::span<const Edit> edits);

/// Where each instruction ends, in what `write_instructions` has written.
std::vector<std::uint32_t> instruction_ends(std::span<const std::uint8_t> bytes);

/// Makes an edit in those bytes, given their `ends`. Returns the bytes that have changed, if any.
std::span<std::uint8_t> apply_edit(std::span<std::uint8_t> bytes, std::span<const std::uint32_t> ends, Edit edit);

/// Whether the bytes start as a stream does. The format has no magic number: this looks at its version and generation.
bool looks_like_instructions(std::span<const std::uint8_t> bytes);

/// Throws `Error` on a stream that `read_instructions` would refuse.
std::vector<std::uint8_t> write_instructions(const InstructionStream& stream);

/// As `write_instructions`. Given `ends`, it notes there where each instruction ends, and adds no bias to any offset,
/// since XRT does that to an ELF file.
std::vector<std::uint8_t> encode(const InstructionStream& stream, std::vector<std::size_t>* ends);

/// The stream as an ELF file for `xrt::module`, whose addresses XRT patches on the host. Throws `Error` as
/// `write_instructions` does, and on a patch that does not follow the write of its whole descriptor.
std::vector<std::uint8_t> write_instructions_elf(const InstructionStream& stream);

/// Throws `Error`, naming the cause, on anything but a whole stream.
InstructionStream read_instructions(std::span<const std::uint8_t> bytes);

}  // namespace libsteel::formats
