#pragma once

#include <steel/compiler/map/chains.hpp>
#include <steel/compiler/map/ledger.hpp>

#include <cstdint>

namespace libsteel::passes {

/// The stack that a core is sure to have when nothing declares more.
inline constexpr int default_stack_bytes = 1024;

/// Finds memory, locks and channels for what each worker uses. A core reaches three neighbours' tiles, so what does
/// not fit in its own goes there, once every core has had the first pick of its own.
class CoreAllocation {
 public:
  constexpr explicit CoreAllocation(Allocation& all)
      : all_(all), graph_(all.graph), ledger_(all.ledger), design_(all.ledger.design()) {}

  constexpr bool run() {
    for (const ir::Fifo& fifo : graph_.fifos) shared_.push(!fifo.consumers.empty() && shares_memory(fifo));
    design_.cores.reserve(graph_.workers.size());
    for (int worker = 0; worker < graph_.workers.size(); ++worker)
      if (!add_core(worker)) return false;

    Vec<Use> away;
    for (const Use use : through_dma_)
      if (!add_dma_end(use, true)) away.push(use);
    for (const Use use : away) add_dma_end(use, false);
    for (const Vec<int> order = base::descending(sizes_); const int use : order)
      if (all_.failure || !add_in_memory(in_memory_[use])) return false;
    return !all_.failure;
  }

 private:
  struct Use {
    int worker = 0;
    int slot = 0;
  };

  [[nodiscard]] constexpr Coord tile_of(int worker) const { return all_.netlist.nodes[worker].tile; }
  [[nodiscard]] constexpr ir::SlotUse target_of(Use use) const { return graph_.workers[use.worker].slots[use.slot]; }
  [[nodiscard]] constexpr ir::Slot& slot_of(Use use) const { return design_.cores[use.worker].slots[use.slot]; }
  [[nodiscard]] constexpr Use use_of(int end) const {
    const int worker = graph_.ends[end].owner_index;
    return {worker, graph_.workers[worker].slots.find({ir::SlotKind::end, end})};
  }

  [[nodiscard]] constexpr bool shares_memory(const ir::Fifo& fifo) const {
    if (!shareable(graph_, fifo)) return false;
    const Coord from = tile_of(graph_.ends[fifo.producers[0]].owner_index),
                to = tile_of(graph_.ends[fifo.consumers[0]].owner_index);
    return fifo.storage != ir::unpinned || hw::window_to(from, to) >= 0 || hw::window_to(to, from) >= 0;
  }

  [[nodiscard]] constexpr int ring_depth(int end) const {
    const ir::Fifo& fifo = graph_.fifo_of(end);
    if (!shared_[graph_.ends[end].fifo]) return graph_.depth_of(end);
    return base::larger(graph_.depth_of(fifo.producers[0]), graph_.depth_of(fifo.consumers[0]));
  }

  constexpr bool no_room(int worker, const Text& what, Coord tile, const Need& need) {
    if (all_.leaves_out(worker, need.bytes)) return true;
    const ir::Worker& owner = graph_.workers[worker];
    all_.hopeless = Ledger::exceeds(tile, need);
    Text list;
    for (const ir::SlotUse use : owner.slots) {
      if (use.kind == ir::SlotKind::end)
        list << graph_.name_of(use.index) << " " << ring_depth(use.index) << " x " << graph_.stored_bytes(use.index)
             << " bytes, ";
      if (use.kind != ir::SlotKind::buffer) continue;
      const ir::Buffer& buffer = graph_.buffers[use.index];
      list << graph_.names(buffer.name_id) << " " << buffer.bytes() << " bytes, ";
    }
    return all_.fail(worker, graph_.names(owner.name_id), " does not fit: ", what, " ", ledger_.explain(tile, need),
                     ", nor can a neighbour help; it has ", list, "and ", reserve_of(owner),
                     " bytes of stack and static data", graph_.names.at(owner.name_id));
  }

  [[nodiscard]] constexpr std::int64_t reserve_of(const ir::Worker& worker) const {
    std::int64_t stack = base::larger(worker.stack_bytes, default_stack_bytes), statics = 0;
    Vec<int> called;
    for (const ir::Op& op : graph_.programs[worker.program].ops) {
      if (op.code != ir::Opcode::call || called.find(op.kernel()) >= 0) continue;
      const ir::Kernel& kernel = graph_.kernels[called[called.push(op.kernel())]];
      stack = base::larger<std::int64_t>(stack, kernel.stack_bytes);
      statics += base::larger(kernel.static_bytes, 0);
    }
    return aligned(stack) + aligned(statics);
  }

  constexpr bool add_core(int index) {
    const ir::Worker& worker = graph_.workers[index];
    const Coord tile = tile_of(index);
    ir::CoreConfig& core =
        design_.cores[design_.cores.push({worker.name_id, tile, worker.program, Vec<ir::Slot>(worker.slots.size())})];
    core.stateless = worker.stateless;
    int table_words = 0;
    const int first_dma = through_dma_.size();
    for (int slot = 0; slot < worker.slots.size(); ++slot) {
      const ir::SlotUse use = worker.slots[slot];
      table_words += ir::table_words_per_slot + (use.kind == ir::SlotKind::end ? ring_depth(use.index) : 1);
      if (!(use.kind == ir::SlotKind::end ? note_end({index, slot}, first_dma) : note_other({index, slot})))
        return false;
    }
    const std::int64_t table = hw::word_bytes * base::larger(table_words, 1), reserve = reserve_of(worker);
    if (const Need need{aligned(table) + reserve}; !ledger_.fits(tile, need))
      return no_room(index, base::text("its stack"), tile, need);
    core.table = ledger_.add_region(worker.name_id, tile, table);
    core.data = ledger_.add_region(worker.name_id, tile, reserve);
    return true;
  }

  /// A worker's larger rings pick first.
  constexpr bool note_end(Use use, int first_dma) {
    const int index = target_of(use).index;
    const ir::End& end = graph_.ends[index];
    ir::CoreConfig& core = design_.cores[use.worker];
    slot_of(use).name_id = graph_.fifos[end.fifo].name_id;
    if (end.stream_port) {
      int& port = end.produces ? core.stream_out : core.stream_in;
      if (port >= 0)
        return all_.failure(graph_.names(core.name_id), " has two stream ports one way; a core has one",
                            graph_.names.at(core.name_id));
      port = end.fifo;
    } else if (!shared_[end.fifo]) {
      const auto bytes = [&](int of) { return graph_.depth_of(of) * graph_.stored_bytes(of); };
      int at = through_dma_.size();
      while (at > first_dma && bytes(target_of(through_dma_[at - 1]).index) < bytes(index)) --at;
      through_dma_.insert(at, use);
    } else if (end.produces) {
      in_memory_.push(use);
      sizes_.push(graph_.stored_bytes(index));
    }
    return true;
  }

  constexpr bool note_other(Use use) {
    const ir::SlotUse what = target_of(use);
    const ir::Worker& worker = graph_.workers[use.worker];
    const Coord tile = tile_of(use.worker);
    if (what.kind == ir::SlotKind::lock) {
      slot_of(use) = {graph_.locks[what.index].name_id, what.index, what.index, {}};
      return check_reach(use.worker, graph_.locks[what.index].name_id, graph_.locks[what.index].tile);
    }
    if (what.kind == ir::SlotKind::buffer) {
      in_memory_.push(use);
      sizes_.push(graph_.buffers[what.index].bytes());
      return true;
    }
    const Need need{aligned(hw::word_bytes * worker.parameters.size()), 1};
    if (!ledger_.fits(tile, need)) return no_room(use.worker, graph_.names(worker.parameters[0]), tile, need);
    ir::Slot& slot = slot_of(use);
    slot.name_id = worker.parameters[0];
    slot.objects.push(ledger_.add_region(slot.name_id, tile, need.bytes));
    if (worker.takes_parameters) slot.acquire = ledger_.add_lock(slot.name_id, ir::LockRole::parameters, tile, 0);
    for (int word = 0; word < worker.parameters.size(); ++word)
      design_.parameters.push({worker.parameters[word], use.worker, use.slot, word});
    return true;
  }

  constexpr bool check_reach(int worker, ir::NameId name_id, Coord tile) {
    if (hw::window_to(tile_of(worker), tile) >= 0 || all_.leaves_out_of_reach(worker, tile)) return true;
    return all_.fail(worker, graph_.names(graph_.workers[worker].name_id), " on ", tile_of(worker), " cannot reach ",
                     graph_.names(name_id), " in ", tile,
                     "; a core reaches its own tile and those to its south, west and north", graph_.names.at(name_id));
  }

  /// A producer's ring starts behind the objects that the fifo starts with.
  constexpr void give_ring(Use use, const Vec<int>& objects, RingLocks locks, int full) const {
    const bool produces = graph_.ends[target_of(use).index].produces;
    ir::Slot& slot = slot_of(use);
    slot.acquire = locks.acquired_by(produces);
    slot.release = locks.released_by(produces);
    for (int i = 0; i < objects.size(); ++i) slot.objects.push(objects[(i + (produces ? full : 0)) % objects.size()]);
  }

  /// A DMA reaches only its own tile, so objects, locks, descriptors and channel go together.
  constexpr bool add_dma_end(Use use, bool at_home) {
    const int index = target_of(use).index, depth = graph_.depth_of(index);
    const ir::End& end = graph_.ends[index];
    const ir::Fifo& fifo = graph_.fifos[end.fifo];
    const std::int64_t bytes = graph_.stored_bytes(index);
    Coord tile = tile_of(use.worker);
    const Vec<ir::Bd> visit = descriptors_for(graph_, index, 0, bytes, hw::TileKind::compute);
    if (visit.empty() && bytes <= hw::resources(tile).memory_bytes) return all_.no_descriptors(fifo.name_id, tile);

    const Need need{depth * aligned(bytes), 2, depth * visit.size(), end.produces ? 0 : 1, end.produces ? 1 : 0};
    if (!ledger_.fits(tile, need)) {
      if (at_home) return false;
      if (!choose(ledger_.in_reach(tile), need, tile))
        return no_room(use.worker, graph_.names(fifo.name_id), tile, need);
    }
    const bool starts_here = index == fifo.producers[0];
    const int full = starts_here ? static_cast<int>(fifo.initial.size() / bytes) : 0;
    const RingLocks locks = ledger_.add_ring_locks(fifo.name_id, tile, depth, full);
    ir::Channel channel{fifo.name_id, tile, direction_of(end), -1, end.fifo, {}};
    channel.chain.reserve(need.descriptors);
    Vec<int> objects(depth);
    for (int& object : objects) {
      object = ledger_.add_region(fifo.name_id, tile, bytes);
      append_visit(channel.chain, visit, object, {locks.acquired_by(!end.produces)},
                   {locks.released_by(!end.produces)});
    }
    if (starts_here) all_.fill_objects(fifo, objects);
    ledger_.add_channel(static_cast<ir::Channel&&>(channel), use.worker);
    give_ring(use, objects, locks, full);
    return true;
  }

  /// The first of `tiles` if it has room, else the one with the most free memory that has.
  constexpr bool choose(const Vec<Coord>& tiles, const Need& need, Coord& chosen) const {
    bool found = false;
    for (const Coord tile : tiles) {
      if (!ledger_.fits(tile, need) || (found && ledger_.free_bytes(tile) <= ledger_.free_bytes(chosen))) continue;
      chosen = tile;
      found = true;
      if (tile == tiles[0]) break;
    }
    return found;
  }

  constexpr bool add_in_memory(Use use) {
    if (target_of(use).kind == ir::SlotKind::end) return add_shared(use);
    const int index = target_of(use).index;
    const ir::Buffer& buffer = graph_.buffers[index];
    if (buffer.tile == ir::unpinned) {
      Coord tile = tile_of(use.worker);
      const Need need{aligned(buffer.bytes())};
      if (!choose(ledger_.in_reach(tile), need, tile))
        return no_room(use.worker, graph_.names(buffer.name_id), tile, need);
      all_.add_buffer(index, tile);
    }
    slot_of(use) = {buffer.name_id, -1, -1, {all_.buffer_regions[index]}};
    return buffer.tile == ir::unpinned || check_reach(use.worker, buffer.name_id, buffer.tile);
  }

  /// Each object, and the locks, may lie in any tile that both workers reach.
  constexpr bool add_shared(Use producer) {
    const int index = target_of(producer).index;
    const ir::Fifo& fifo = graph_.fifo_of(index);
    const Use consumer = use_of(fifo.consumers[0]);
    Vec<Coord> tiles;
    if (fifo.storage != ir::unpinned) {
      if (!check_reach(producer.worker, fifo.name_id, fifo.storage) ||
          !check_reach(consumer.worker, fifo.name_id, fifo.storage))
        return false;
      tiles.push(fifo.storage);
    } else {
      for (const Vec<Coord> near = ledger_.in_reach(tile_of(producer.worker)); const Coord tile : near)
        if (hw::window_to(tile_of(consumer.worker), tile) >= 0) tiles.push(tile);
    }

    const std::int64_t bytes = graph_.stored_bytes(index);
    Vec<int> objects(ring_depth(index));
    Coord tile;
    for (int& object : objects) {
      if (!choose(tiles, {aligned(bytes)}, tile))
        return no_room(producer.worker, graph_.names(fifo.name_id), tiles[0], {aligned(bytes)});
      object = ledger_.add_region(fifo.name_id, tile, bytes);
    }
    if (!choose(tiles, {0, 2}, tile)) return no_room(producer.worker, graph_.names(fifo.name_id), tiles[0], {0, 2});
    const auto full = static_cast<int>(fifo.initial.size() / bytes);
    const RingLocks locks = ledger_.add_ring_locks(fifo.name_id, tile, objects.size(), full);
    all_.fill_objects(fifo, objects);
    give_ring(producer, objects, locks, full);
    give_ring(consumer, objects, locks, full);
    return true;
  }

  Allocation& all_;
  const ir::Graph& graph_;
  Ledger& ledger_;
  ir::Design& design_;
  Vec<bool> shared_;  ///< by fifo
  Vec<Use> through_dma_;
  Vec<Use> in_memory_;       ///< buffers, and the producers of shared fifos
  Vec<std::int64_t> sizes_;  ///< of those
};

constexpr bool connect_cascades(Allocation& all) {
  const ir::Graph& graph = all.graph;
  for (const ir::CascadeUse& cascade : graph.cascades) {
    const Coord from = all.netlist.nodes[cascade.from].tile, to = all.netlist.nodes[cascade.to].tile;
    if (to != hw::neighbour(from, hw::Bundle::south) && to != hw::neighbour(from, hw::Bundle::east)) {
      if (all.leaves_out_of_reach(cascade.to, from)) continue;
      return all.fail(cascade.to, "the cascade from ", graph.names(graph.workers[cascade.from].name_id), " on ", from,
                      " cannot reach ", graph.names(graph.workers[cascade.to].name_id), " on ", to,
                      ", which must be directly south or east of it", graph.names.at(cascade.where));
    }
    all.ledger.design().cascades.push({cascade.from, cascade.to});
  }
  return true;
}

}  // namespace libsteel::passes
