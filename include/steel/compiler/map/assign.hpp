#pragma once

#include <steel/compiler/map/ledger.hpp>

#include <cstdint>

/// Gives each channel its number, each descriptor its id, and each region its address.
namespace libsteel::passes {

/// The indices of `things`, by the index of their tile.
template <class T>
constexpr Vec<Vec<int>> by_tile(const Vec<T>& things) {
  Vec<Vec<int>> groups(tile_indices);
  int index = 0;
  for (const T& thing : things) groups[tile_index_of(thing.tile)].push(index++);
  return groups;
}

/// In a memory tile, a channel's number decides which half of the descriptors it may use and whether it reaches
/// its neighbours. So the fussy and the long chains choose first, and each takes the emptier half.
constexpr bool number_channels(Allocation& all, const Vec<int>& channels) {
  ir::Design& design = all.ledger.design();
  const Coord tile = design.channels[channels[0]].tile;
  const bool halves = hw::kind_of(tile) == hw::TileKind::memory;
  const int size = halves ? hw::descriptors_per_half : hw::resources(tile).descriptors;
  constexpr int far_key = 1 << 10, pinned_key = 1 << 11;
  Vec<std::int64_t> keys;
  for (const int index : channels) {
    const ir::Channel& channel = design.channels[index];
    int key = channel.number >= 0 ? pinned_key : 0;
    if (halves) {
      for (const ir::Bd& bd : channel.chain) key |= design.regions[bd.region].tile != tile ? far_key : 0;
      key += channel.chain.size();
    }
    keys.push(key);
  }

  unsigned taken[2] = {};
  int used[2] = {};
  for (const Vec<int> order = base::descending(keys); const int pick : order) {
    ir::Channel& channel = design.channels[channels[pick]];
    unsigned& numbers = taken[static_cast<int>(channel.direction)];
    const int count = (keys[pick] & far_key) != 0 ? hw::far_reaching_channels : hw::resources(tile).channels;
    for (int number = 0; number < count && keys[pick] < pinned_key; ++number)
      if ((numbers >> number & 1U) == 0 &&
          (channel.number < 0 || (halves && used[number % 2] < used[channel.number % 2])))
        channel.number = number;
    for (const int index : channels) {  // a switch joins its own two channels directly only if their numbers are equal
      const ir::Channel& other = design.channels[index];
      if (other.stream == channel.stream && other.direction != channel.direction && keys[pick] < pinned_key &&
          other.number >= 0 && other.number < count && (numbers >> other.number & 1U) == 0 &&
          used[halves ? other.number % 2 : 0] + channel.chain.size() <= size)
        channel.number = other.number;
    }
    const int half = halves && channel.number >= 0 ? channel.number % 2 : 0,
              node = all.ledger.node_of_channel(channels[pick]);
    const ir::Names& names = all.graph.names;
    if (channel.number < 0)
      return all.fail(node, names(channel.name_id), " needs the memory of a neighbour of ", tile,
                      ", which only 4 channels each way reach", names.at(channel.name_id));
    if (used[half] + channel.chain.size() > size)
      return all.fail(node, names(channel.name_id), " needs ", channel.chain.size(), " descriptors for one channel of ",
                      tile, ", which has ", size - used[half], " of ", size, " left", names.at(channel.name_id));
    numbers |= 1U << channel.number;
    for (ir::Bd& bd : channel.chain) bd.id = half * size + used[half]++;
  }
  return true;
}

/// Whether the core's need for stack and static data is known, so that nothing is gained by leaving it more.
constexpr bool declares_its_memory(const ir::Graph& graph, const ir::CoreConfig& core) {
  bool declared = true;
  for (const ir::Op& op : graph.programs[core.program].ops)
    declared = declared && (op.code != ir::Opcode::call || graph.kernels[op.kernel()].stack_bytes > 0);
  return declared;
}

/// Puts each region at the top of the emptiest bank, so that a core and its DMAs seldom meet in one. The first bank
/// is left to the core. False if the regions do not fit that way.
constexpr bool spread_over_banks(ir::Design& design, const Vec<int>& regions) {
  constexpr hw::Resources tile = hw::resources(hw::TileKind::compute);
  constexpr int bank_bytes = tile.memory_bytes / tile.banks;
  int used[tile.banks] = {};
  for (const int index : regions) {
    int bank = tile.banks - 1;
    for (int other = bank - 1; other > 0; --other) bank = used[other] < used[bank] ? other : bank;
    used[bank] += static_cast<int>(aligned(design.regions[index].bytes));
    if (used[bank] > bank_bytes) return false;
    design.regions[index].address = (bank + 1) * bank_bytes - used[bank];
  }
  return true;
}

/// Regions are packed from the top down. A core's stack and static data get everything below them.
constexpr void assign_addresses(Allocation& all, Vec<int> regions, const ir::CoreConfig* core) {
  ir::Design& design = all.ledger.design();
  if (core != nullptr) regions.erase(regions.find(core->data));
  const int size = hw::resources(design.regions[regions[0]].tile).memory_bytes;
  const bool spread = core != nullptr && design.regions[core->data].bytes <= size / hw::resources(core->tile).banks &&
                      declares_its_memory(all.graph, *core) && spread_over_banks(design, regions);
  int lowest = size;
  for (const int index : regions) {
    ir::Region& region = design.regions[index];
    if (!spread) region.address = lowest - static_cast<int>(aligned(region.bytes));
    lowest = base::smaller(lowest, region.address);
  }
  STEEL_ASSERT(lowest >= (core != nullptr ? design.regions[core->data].bytes : 0));  // the ledger has counted it all
  if (core != nullptr) design.regions[core->data].bytes = lowest;
}

constexpr bool assign_numbers(Allocation& all) {
  const ir::Design& design = all.ledger.design();
  for (const Vec<Vec<int>> groups = by_tile(design.channels); const Vec<int>& channels : groups)
    if (!channels.empty() && !number_channels(all, channels)) return false;

  const ir::CoreConfig* cores[tile_indices] = {};
  for (const ir::CoreConfig& core : design.cores) cores[tile_index_of(core.tile)] = &core;
  Vec<Vec<int>> groups = by_tile(design.regions);
  for (int tile_index = 0; tile_index < groups.size(); ++tile_index)
    if (!groups[tile_index].empty())
      assign_addresses(all, static_cast<Vec<int>&&>(groups[tile_index]), cores[tile_index]);
  return true;
}

}  // namespace libsteel::passes
