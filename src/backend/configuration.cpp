#include "backend/lower.hpp"
#include "backend/writes.hpp"
#include "base/messages.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace libsteel::backend {
namespace {

using formats::Configuration;
using Words = std::vector<std::uint32_t>;

void reset_cores(const ir::Design& design, Configuration& out) {
  const std::uint32_t reset = hw::core_control::reset.mask();
  for (const ir::CoreConfig& core : design.cores) {
    out.push_back(write_word(core.tile, hw::core_control::at, reset, reset));
    out.push_back(write_word(core.tile, hw::core_control::at, 0, reset));
    for (int id = 0; id < hw::resources(core.tile).locks; ++id) out.push_back(write_lock(core.tile, id, 0));
  }
}

Words core_table(const ir::Design& design, const ir::CoreConfig& core) {
  const auto seen_lock = [&](int index) {
    if (index < 0) return ~std::uint32_t{0};
    return static_cast<std::uint32_t>(hw::seen_lock(core.tile, design.locks[index].tile, design.locks[index].id));
  };
  Words table(core.slots.size());
  for (int index = 0; index < core.slots.size(); ++index) {
    const ir::Slot& slot = core.slots[index];
    table[index] = static_cast<std::uint32_t>(table.size());
    table.push_back(seen_lock(slot.acquire));
    table.push_back(seen_lock(slot.release));
    table.push_back(slot.objects.size());
    for (const int object : slot.objects)
      table.push_back(hw::seen_address(core.tile, design.regions[object].tile, design.regions[object].address));
  }
  return table;
}

void fill_memory(const ir::Design& design, Configuration& out) {
  const auto fill = [&](const ir::Region& region, Words words) {
    if (std::ssize(words) > (region.bytes + hw::word_bytes - 1) / hw::word_bytes)
      fail("the image leaves {} bytes for {} words of {}", region.bytes, words.size(), design.names(region.name_id));
    if (!words.empty()) out.push_back({hw::address::of(region.tile, region.address), std::move(words)});
  };
  for (const ir::Region& region : design.regions) {
    Words words((region.initial.size() + hw::word_bytes - 1) / hw::word_bytes);
    for (int at = 0; at < region.initial.size(); ++at)
      words[at / hw::word_bytes] |= std::uint32_t{region.initial[at]} << at % hw::word_bytes * 8;
    fill(region, std::move(words));
  }
  for (const ir::CoreConfig& core : design.cores) fill(design.regions[core.table], core_table(design, core));
}

hw::Descriptor describe_link(const ir::Design& design, const ir::Channel& channel, int index) {
  const ir::Bd& bd = channel.chain[index];
  const ir::Region& region = design.regions[bd.region];
  // A compute tile's DMA has no windows.
  const bool windowed = hw::kind_of(channel.tile) == hw::TileKind::memory;
  const auto lock_id = [&](ir::LockUse use) {
    const ir::Lock& lock = design.locks[use.lock];
    return windowed ? hw::seen_lock(channel.tile, lock.tile, lock.id) : lock.id;
  };

  hw::Descriptor out = describe(channel.tile, bd.words, bd.packet);
  const std::int64_t start = windowed ? hw::seen_address(channel.tile, region.tile, region.address) : region.address;
  out.word_address = start / hw::word_bytes + bd.words.offset;
  out.suppress_tlast = bd.continues ? 1 : 0;
  if (bd.acquire.lock >= 0) {
    out.acquire_enable = 1;
    out.acquire_id = lock_id(bd.acquire);
    out.acquire_value = -bd.acquire.count;
  }
  if (bd.release.lock >= 0) {
    out.release_id = lock_id(bd.release);
    out.release_value = bd.release.count;
  }
  out.use_next = 1;
  out.next = channel.chain[(index + 1) % channel.chain.size()].id;
  return out;
}

formats::Write start_of(const ir::Channel& channel) {
  return write_start(channel.tile, channel.direction, channel.number, channel.chain[0].id, 1, false);
}

formats::Write start_of(const ir::CoreConfig& core) {
  const std::uint32_t enable = hw::core_control::enable.mask();
  return write_word(core.tile, hw::core_control::at, enable, enable);
}

void start_dmas(const ir::Design& design, hw::TileKind kind, Configuration& out) {
  std::map<std::pair<int, int>, std::vector<const ir::Channel*>> dmas;
  for (const ir::Channel& channel : design.channels)
    if (hw::kind_of(channel.tile) == kind && !channel.chain.empty())
      dmas[{channel.tile.col, channel.tile.row}].push_back(&channel);

  for (const auto& dma : dmas) {
    for (const ir::Channel* channel : dma.second)
      for (int index = 0; index < channel->chain.size(); ++index)
        out.push_back(
            write_descriptor(channel->tile, channel->chain[index].id, describe_link(design, *channel, index)));
    for (const ir::Channel* channel : dma.second) {
      if (channel->pad_word != 0)
        out.push_back(write_word(channel->tile, hw::padding_words[channel->number], channel->pad_word));
      out.push_back(start_of(*channel));
      // Its mask is empty, so this changes nothing; but it is what silicon is known to run.
      out.push_back(
          write_word(channel->tile, hw::channel_control::at(kind, channel->direction, channel->number), 1, 0));
    }
  }
}

void connect_shims(const ir::Design& design, Configuration& out) {
  for (const ir::HostPort& port : design.host_ports) {
    const hw::Field field = hw::shim_mux::field(port.direction, port.number);
    out.push_back(write_word(port.tile, hw::shim_mux::at(port.direction), field.put(hw::shim_mux::dma), field.mask()));
  }
}

void connect_cascades(const ir::Design& design, Configuration& out) {
  std::map<int, std::uint32_t> controls;
  for (const ir::Cascade& cascade : design.cascades) {
    const bool sideways = design.cores[cascade.from].tile.row == design.cores[cascade.to].tile.row;
    controls[cascade.from] |= hw::cascade_control::to_east.put(sideways);
    controls[cascade.to] |= hw::cascade_control::from_west.put(sideways);
  }
  for (const auto& [core, value] : controls)
    out.push_back(write_word(design.cores[core].tile, hw::cascade_control::at, value));
}

std::vector<int> start_columns(Target target) {
  if (target.columns == target.full_width()) return {0};
  // The first physical column of npu1 has no shim DMA.
  const int first = target.generation == Generation::npu1 ? 1 : 0;
  std::vector<int> columns;
  for (int shift = 0; shift <= target.full_width() - target.columns; ++shift) columns.push_back(first + shift);
  return columns;
}

}  // namespace

Configuration make_configuration(const ir::Design& design) {
  Configuration out;
  reset_cores(design, out);
  for (const ir::Lock& lock : design.locks) out.push_back(write_lock(lock.tile, lock.id, lock.initial));
  fill_memory(design, out);
  start_dmas(design, hw::TileKind::compute, out);
  start_dmas(design, hw::TileKind::memory, out);
  configure_switches(design, out);
  connect_shims(design, out);
  connect_cascades(design, out);
  for (const ir::CoreConfig& core : design.cores) out.push_back(start_of(core));
  return out;
}

Configuration withhold_starts(const ir::Design& design, Configuration& configuration) {
  Configuration starts;
  for (const ir::Channel& channel : design.channels)
    if (!channel.chain.empty()) starts.push_back(start_of(channel));
  for (const ir::CoreConfig& core : design.cores) starts.push_back(start_of(core));
  std::erase_if(configuration, [&](const formats::Write& write) { return std::ranges::count(starts, write) > 0; });
  return starts;
}

formats::Xclbin make_xclbin(const ir::Design& design) {
  formats::Xclbin xclbin;
  xclbin.columns = design.target.columns;
  xclbin.start_columns = start_columns(design.target);
  for (const ir::Sequence& sequence : design.sequences) xclbin.buffers = std::max(xclbin.buffers, sequence.tensors());
  xclbin.configuration = make_configuration(design);
  return xclbin;
}

}  // namespace libsteel::backend
