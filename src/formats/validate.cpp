#include "formats/validate.hpp"

#include <algorithm>

namespace libsteel::formats {
namespace {

constexpr bool within(std::int64_t value, std::int64_t low, std::int64_t high) { return value >= low && value <= high; }

/// One predicate for each kind of record. Each may rely on those that `find_inconsistency` asks before it.
struct Soundness {
  const ir::Design& design;

  static constexpr int max_streams = 1 << 16;

  [[nodiscard]] bool named(ir::NameId name_id) const { return design.names.entries.has(name_id); }
  [[nodiscard]] bool has_memory(Coord tile) const { return design.target.contains(tile) && tile.row > 0; }
  [[nodiscard]] bool dma_reaches(Coord viewer, Coord tile) const {
    return tile == viewer || (viewer.row == 1 && hw::window_to(viewer, tile) >= 0);
  }

  bool operator()(const ir::NameEntry& entry) const { return entry.kind <= ir::NameKind::flow; }

  bool operator()(const ir::Region& region) const {
    return named(region.name_id) && has_memory(region.tile) && region.address >= 0 &&
           region.address % hw::buffer_alignment == 0 &&
           within(region.bytes, 1, hw::resources(region.tile).memory_bytes - region.address) &&
           region.initial.size() <= region.bytes;
  }

  bool operator()(const ir::Lock& lock) const {
    const bool paired = lock.role != ir::LockRole::space || &lock != &design.locks.back();  // its data lock follows
    return named(lock.name_id) && lock.role <= ir::LockRole::custom && paired && has_memory(lock.tile) &&
           within(lock.id, 0, hw::resources(lock.tile).locks - 1) && within(lock.initial, 0, hw::max_lock_value);
  }

  [[nodiscard]] bool sound_bd(Coord tile, const ir::Bd& bd) const {
    const hw::Resources& has = hw::resources(tile);
    const auto sound_use = [&](ir::LockUse use) {
      return use.lock == -1 || (design.locks.has(use.lock) && dma_reaches(tile, design.locks[use.lock].tile) &&
                                within(use.count, 1, hw::max_lock_value));
    };
    if (!within(bd.id, 0, has.descriptors - 1) || !design.regions.has(bd.region) ||
        !dma_reaches(tile, design.regions[bd.region].tile) || !sound_use(bd.acquire) || !sound_use(bd.release) ||
        !within(bd.packet, -1, hw::max_packet_id) || !within(bd.words.dims.size(), 1, has.dimensions) ||
        !within(bd.words.offset, 0, has.max_length))
      return false;
    std::int64_t length = 1;
    for (const ir::Dim& dim : bd.words.dims) {
      if (!within(dim.size, 1, has.max_length) || !within(dim.stride, 1, has.max_step) ||
          !within(dim.pad_before, 0, hw::max_padding[0]) || !within(dim.pad_after, 0, hw::max_padding[0]))
        return false;
      length *= dim.pad_before + dim.size + dim.pad_after;
      if (length > has.max_length) return false;
    }
    return (bd.words.last() + 1) * hw::word_bytes <= design.regions[bd.region].bytes;
  }

  [[nodiscard]] bool sound_channel(const auto& channel) const {
    return named(channel.name_id) && design.target.contains(channel.tile) && channel.direction <= hw::Direction::mm2s &&
           within(channel.number, 0, hw::resources(channel.tile).channels - 1) &&
           within(channel.stream, 0, max_streams);
  }

  bool operator()(const ir::Channel& channel) const {
    const bool may_pad = design.target.generation == Generation::npu2 && channel.tile.row == 1 &&
                         channel.direction == hw::Direction::mm2s;
    return sound_channel(channel) && channel.tile.row > 0 && (channel.pad_word == 0 || may_pad) &&
           std::ranges::all_of(channel.chain, [&](const ir::Bd& bd) { return sound_bd(channel.tile, bd); });
  }

  bool operator()(const ir::HostPort& port) const {
    return sound_channel(port) && port.tile.row == 0 && within(port.packet, -1, hw::max_packet_id);
  }

  bool operator()(const ir::HostEnd& end) const {
    return named(end.name_id) && design.host_ports.has(end.port) && sound(end.element) &&
           within(end.object_bytes, 4, 1 << 30) && end.object_bytes % hw::word_bytes == 0 &&
           end.fills == (design.host_ports[end.port].direction == hw::Direction::mm2s);
  }

  bool operator()(const ir::Connection& connection) const {
    const auto exists = [&](hw::Role role, hw::Port port) {
      return port.bundle <= hw::Bundle::trace &&
             within(port.number, 0, hw::port_range(hw::kind_of(connection.tile), role, port.bundle).count - 1);
    };
    return design.target.contains(connection.tile) && exists(hw::Role::slave, connection.slave) &&
           exists(hw::Role::master, connection.master) && within(connection.arbiter, -1, hw::arbiters - 1) &&
           within(connection.select, 0, 3) && within(connection.packet, 0, hw::max_packet_id);
  }

  bool operator()(const ir::Source& source) const {
    return source.kind <= ir::SourceKind::prebuilt && std::ranges::all_of(source.companions, [&](int other) {
             return design.sources.has(other) && design.sources[other].kind == ir::SourceKind::file;
           });
  }

  bool operator()(const ir::Kernel& kernel) const {
    const auto mode = static_cast<int>(kernel.rounding);
    const bool known_mode = within(mode, 0, 3) || within(mode, 8, 13) || within(mode, 16, 17);
    return known_mode && design.sources.has(kernel.source) && within(kernel.cascade_reads, 0, 1 << 29) &&
           within(kernel.cascade_writes, 0, 1 << 29) &&
           std::ranges::all_of(kernel.arguments, [](const ir::KernelArgument& argument) {
             return sound(argument.element) &&
                    within(argument.count, argument.element.scalar == ir::Scalar::record ? 1 : 0, 1 << 20);
           });
  }

  bool operator()(const ir::CoreConfig& core) const {
    if (!named(core.name_id) || !design.target.contains(core.tile) || core.tile.row < 2 ||
        !design.programs.has(core.program) || !within(core.stream_in, -1, max_streams) ||
        !within(core.stream_out, -1, max_streams))
      return false;
    const auto reaches = [&](const auto& things, int index) {
      return things.has(index) && hw::window_to(core.tile, things[index].tile) >= 0;
    };
    std::int64_t words = 0;
    for (const ir::Slot& slot : core.slots) {
      words += ir::table_words_per_slot + slot.objects.size();
      if (!named(slot.name_id) || (slot.acquire != -1 && !reaches(design.locks, slot.acquire)) ||
          (slot.release != -1 && !reaches(design.locks, slot.release)) ||
          !std::ranges::all_of(slot.objects, [&](int region) { return reaches(design.regions, region); }))
        return false;
    }
    return reaches(design.regions, core.data) && reaches(design.regions, core.table) &&
           words * hw::word_bytes <= design.regions[core.table].bytes;
  }

  bool operator()(const ir::Header& header) const {
    const std::string_view path = header.path.view();
    return path.starts_with(ir::Header::folder) && path.ends_with(".hpp") &&
           path.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_", ir::Header::folder.size()) ==
               path.size() - 4;
  }

  bool operator()(const ir::Cascade& cascade) const {
    return design.cores.has(cascade.from) && design.cores.has(cascade.to);
  }

  bool operator()(const ir::ParameterCopy& copy) const {
    if (!named(copy.name_id) || !design.cores.has(copy.core) || !design.cores[copy.core].slots.has(copy.slot))
      return false;
    const ir::Slot& slot = design.cores[copy.core].slots[copy.slot];
    return !slot.objects.empty() && within(copy.word, 0, design.regions[slot.objects[0]].bytes / hw::word_bytes - 1);
  }
};

}  // namespace

const char* find_inconsistency(const ir::Design& design) {
  if (!design.target.valid()) return "its target does not exist";
  const auto all = [&](const auto& records) { return std::ranges::all_of(records, Soundness{design}); };
  if (!all(design.names.entries)) return "a name is of no known kind";
  if (!all(design.regions)) return "a region lies outside the array's memory";
  if (!all(design.locks)) return "a lock is out of range";
  if (!all(design.channels)) return "a DMA channel or one of its descriptors is out of range";
  if (!all(design.host_ports) || !all(design.host_ends)) return "a shim channel is out of range";
  if (!all(design.connections)) return "a connection names a port that does not exist";
  if (!all(design.sources) || !all(design.kernels)) return "a kernel is out of range";
  if (!all(design.headers)) return "a header's path is not one of a stock kernel";
  if (design.cores.size() > design.target.cores() || !all(design.cores) || !all(design.cascades))
    return "a core is out of range";
  if (!all(design.parameters)) return "a parameter is out of range";
  for (int program = 0; program < design.programs.size(); ++program)
    if (std::ranges::none_of(design.cores, [&](const ir::CoreConfig& core) { return core.program == program; }))
      return "a program has no core";
  for (const ir::CoreConfig& core : design.cores)
    if (const char* fault = find_inconsistency(design, core)) return fault;
  for (const ir::Sequence& sequence : design.sequences)
    if (const char* fault = find_inconsistency(design, sequence)) return fault;
  return nullptr;
}

}  // namespace libsteel::formats
