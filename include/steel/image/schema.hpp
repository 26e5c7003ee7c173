#pragma once

#include <steel/ir/design.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

/// The image format, for the writer and the reader alike. docs/image-format.md describes it.
///
/// A record is stored as its number of fields, then those fields. A reader gives fields that are missing at the end
/// their defaults. So a new field goes at the end of its list, and older images go on opening.
namespace libsteel::codec {

inline constexpr std::uint8_t magic[] = {0x89, 's', 't', 'e', 'e', 'l', '\r', '\n'};
inline constexpr std::uint32_t version = 2;
/// The magic, then the version, the size of the whole and the checksum of what follows, 32 bits each.
inline constexpr int header_bytes = 20;

/// FNV-1a: short enough for constant evaluation, and any one changed byte changes it.
constexpr std::uint32_t checksum(const std::uint8_t* first, const std::uint8_t* last) {
  std::uint32_t hash = 0x811C9DC5;
  while (first != last) hash = (hash ^ *first++) * 0x01000193U;
  return hash;
}

#define STEEL_RECORD(Type, ...)                              \
  template <class Record>                                    \
    requires std::same_as<std::remove_const_t<Record>, Type> \
  constexpr void fields(Record& r, auto& visit) {            \
    visit(__VA_ARGS__);                                      \
  }

STEEL_RECORD(Target, r.generation, r.columns)
STEEL_RECORD(Coord, r.col, r.row)
STEEL_RECORD(ir::Element, r.scalar, r.bytes)
STEEL_RECORD(ir::Where, r.file, r.line)
STEEL_RECORD(ir::NameEntry, r.kind, r.name, r.where)
STEEL_RECORD(ir::Names, r.entries, r.files)
STEEL_RECORD(ir::Dim, r.size, r.stride, r.pad_before, r.pad_after)
STEEL_RECORD(ir::Pattern, r.offset, r.dims)
STEEL_RECORD(ir::Op, r.code, r.type, r.a, r.b, r.c, r.slot, r.imm, r.list.first, r.list.count, r.where)
STEEL_RECORD(ir::Code, r.ops, r.lists)
STEEL_RECORD(ir::Source, r.kind, r.content, r.declared_in, r.line, r.defines, r.include_folders, r.host_object,
             r.npu1_object, r.npu2_object, r.companions)
STEEL_RECORD(ir::KernelArgument, r.element, r.count, r.read_only)
STEEL_RECORD(ir::Kernel, r.symbol, r.source, r.arguments, r.stack_bytes, r.static_bytes, r.cascade_reads,
             r.cascade_writes, r.rounding, r.must_fit_npu)
STEEL_RECORD(ir::Argument, r.access, r.element, r.shape)
STEEL_RECORD(ir::Metadata, r.key, r.value)
STEEL_RECORD(ir::Sequence, r.name, r.arguments, r.code, r.messages, r.metadata)
STEEL_RECORD(ir::Header, r.path, r.text)
STEEL_RECORD(ir::Region, r.name_id, r.tile.col, r.tile.row, r.address, r.bytes, r.initial)
STEEL_RECORD(ir::Lock, r.name_id, r.role, r.tile.col, r.tile.row, r.id, r.initial)
STEEL_RECORD(ir::Bd, r.id, r.region, r.words, r.acquire.lock, r.acquire.count, r.release.lock, r.release.count,
             r.packet, r.continues)
STEEL_RECORD(ir::Channel, r.name_id, r.tile, r.direction, r.number, r.stream, r.chain, r.pad_word)
STEEL_RECORD(ir::HostPort, r.name_id, r.tile, r.direction, r.number, r.stream, r.packet)
STEEL_RECORD(ir::HostEnd, r.name_id, r.port, r.element, r.object_bytes, r.fills)
STEEL_RECORD(ir::Connection, r.tile.col, r.tile.row, r.slave.bundle, r.slave.number, r.master.bundle, r.master.number,
             r.stream, r.arbiter, r.select, r.packet, r.drop_header)
STEEL_RECORD(ir::Slot, r.name_id, r.acquire, r.release, r.objects)
STEEL_RECORD(ir::CoreConfig, r.name_id, r.tile, r.program, r.slots, r.table, r.data, r.stream_in, r.stream_out,
             r.stateless)
STEEL_RECORD(ir::Cascade, r.from, r.to)
STEEL_RECORD(ir::ParameterCopy, r.name_id, r.core, r.slot, r.word)
STEEL_RECORD(ir::Design, r.target, r.names, r.regions, r.locks, r.channels, r.host_ports, r.host_ends, r.connections,
             r.cores, r.cascades, r.parameters, r.programs, r.kernels, r.sources, r.sequences, r.unproved, r.headers)

#undef STEEL_RECORD

template <class T>
concept Number = std::integral<T> || std::is_enum_v<T>;

/// A list whose items are stored as they are.
template <class T>
concept ByteList = std::same_as<T, base::Vec<char>> || std::same_as<T, base::Vec<std::uint8_t>>;

}  // namespace libsteel::codec
