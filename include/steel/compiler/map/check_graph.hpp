#pragma once

#include <steel/compiler/analysis/lower_pattern.hpp>
#include <steel/compiler/analysis/simplify.hpp>
#include <steel/compiler/map/netlist.hpp>
#include <steel/ir/graph.hpp>

#include <cstdint>

namespace libsteel::passes {

/// Checks that the recorded pieces fit together: fifos have their ends, links tile their whole, pins name real tiles.
class GraphCheck {
 public:
  constexpr GraphCheck(const ir::Graph& graph, Failure& failure) : graph_(graph), failure_(failure) {}

  constexpr bool run() {
    check_workers();
    for (const ir::Fifo& fifo : graph_.fifos) check_fifo(fifo);
    if (failure_) return false;
    for (const ir::Link& link : graph_.links) check_link(link);
    for (int buffer = 0; buffer < graph_.buffers.size(); ++buffer) check_buffer(buffer);
    for (const ir::UserLock& lock : graph_.locks) {
      if (lock.tile == ir::unpinned) fail(lock.name_id, "needs a real tile");
      check_pin(lock.name_id, lock.tile, has_memory, "a compute or memory tile");
      if (lock.initial < 0 || lock.initial > hw::max_lock_value)
        fail(lock.name_id, "starts at ", lock.initial, "; a lock holds 0 to 63");
    }
    for (const ir::UserChannel& channel : graph_.channels) check_channel(channel);
    for (const ir::Sequence& sequence : graph_.sequences) check_arguments(sequence);
    return !failure_;
  }

 private:
  // Sets of rows.
  static constexpr unsigned is_shim = 0b000001, has_core = 0b111100, has_memory = 0b111110, any_row = 0b111111;

  constexpr bool fail(ir::NameId name_id, const auto&... parts) {
    return failure_(graph_.names(name_id), " ", parts..., graph_.names.at(name_id));
  }

  constexpr bool check_pin(ir::NameId name_id, Coord tile, unsigned rows, const char* wanted) {
    if (tile == ir::unpinned || (graph_.target.contains(tile) && (rows >> tile.row & 1U) != 0)) return true;
    return fail(name_id, "is pinned to ", tile, ", which is not ", wanted, " of ", graph_.target);
  }

  constexpr void check_workers() {
    const Target target = graph_.target;
    if (graph_.workers.size() > target.cores())
      fail(graph_.workers[target.cores()].name_id, "has no core: the design has ", graph_.workers.size(),
           " workers, and ", target, " has ", target.cores(), " cores");
    const ir::Worker* owners[Target::max_columns][Target::rows] = {};
    for (const ir::Worker& worker : graph_.workers) {
      if (worker.stack_bytes < 0) fail(worker.name_id, "asks for a stack of ", worker.stack_bytes, " bytes");
      if (!check_pin(worker.name_id, worker.tile, has_core, "a compute tile") || worker.tile == ir::unpinned) continue;
      const ir::Worker*& owner = owners[worker.tile.col][worker.tile.row];
      if (owner != nullptr)
        fail(worker.name_id, "is pinned to ", worker.tile, ", as ", graph_.names(owner->name_id),
             " is; a core runs one worker");
      owner = &worker;
    }
    Vec<int> inputs(graph_.workers.size()), outputs(graph_.workers.size());
    for (const ir::CascadeUse& cascade : graph_.cascades) {
      if (++outputs[cascade.from] > 1)
        fail(graph_.workers[cascade.from].name_id, "has two cascade outputs; a core has one");
      if (++inputs[cascade.to] > 1) fail(graph_.workers[cascade.to].name_id, "has two cascade inputs; a core has one");
    }
  }

  constexpr bool check_fifo(const ir::Fifo& fifo) {
    const ir::End& producer = graph_.ends[fifo.producers[0]];
    if (fifo.consumers.empty())
      return producer.owner == ir::Owner::none ||
             fail(fifo.name_id, "has no consumer; drain it, or give a worker its cons()");
    if (fifo.repeat < 1) return fail(fifo.name_id, "repeats each object ", fifo.repeat, " times");
    if (fifo.producers.size() > 8)
      return fail(fifo.name_id, "merges ", fifo.producers.size(), " producers; the limit is 8");
    check_pin(fifo.name_id, fifo.host_tile, is_shim, "a shim tile");
    check_pin(fifo.name_id, fifo.storage, has_core, "a compute tile");
    for (const int end : fifo.producers) check_end(fifo, end);
    for (const int end : fifo.consumers) check_end(fifo, end);
    if (fifo.storage != ir::unpinned && !shareable(graph_, fifo))
      return fail(fifo.name_id, "has stored_at, which needs one worker at each end and no layout, repeat or via_dma");
    return fifo.initial.empty() || check_initial(fifo);
  }

  constexpr bool check_initial(const ir::Fifo& fifo) {
    const int end = fifo.producers[0];
    const ir::End& producer = graph_.ends[end];
    const std::int64_t bytes = graph_.stored_bytes(end), objects = fifo.initial.size() / bytes;
    if (fifo.initial.size() % bytes != 0)
      return fail(fifo.name_id, "starts with ", fifo.initial.size() / fifo.element.bytes,
                  " elements, which is not a whole number of objects of ", bytes / fifo.element.bytes);
    if (producer.owner == ir::Owner::none) return true;
    if (producer.owner != ir::Owner::worker || producer.stream_port)
      return fail(fifo.name_id,
                  "has initial objects, so its producer must be a worker that acquires objects, or nobody");
    return objects <= graph_.depth_of(end) ||
           fail(fifo.name_id, "starts with ", objects, " objects, so it needs depth ", objects, ", has ",
                graph_.depth_of(end));
  }

  constexpr bool check_end(const ir::Fifo& fifo, int index) {
    const ir::End& end = graph_.ends[index];
    const ir::NameId name_id = fifo.name_id;
    const int depth = graph_.depth_of(index);
    if (end.owner == ir::Owner::none && !end.produces)
      return failure_(graph_.names(name_id),
                      " has a consumer that nothing uses, which stalls it; each cons() makes a new one",
                      graph_.names.at(end.where));
    if (end.owner == ir::Owner::none && (fifo.initial.empty() || fifo.producers.size() > 1))
      return fail(name_id, "has no producer; fill it, or give a worker its prod()");
    if (depth < 1 || depth > hw::max_lock_value)
      return fail(name_id, "has depth ", depth, "; a lock counts 1 to 63 objects",
                  depth < 1 || shareable(graph_, fifo)
                      ? ""
                      : ", but a DMA channel has descriptors for 16, or 24 in a memory tile");
    if (end.size * fifo.element.bytes % hw::word_bytes != 0)
      return fail(name_id, "has objects of ", end.size * fifo.element.bytes, " bytes; a DMA moves whole 4-byte words");
    if (fifo.size % end.size != 0)
      return fail(name_id, "has objects of ", fifo.size, " elements, which a ", end.produces ? "producer" : "consumer",
                  "'s objects of ", end.size, " do not divide");

    if (end.produces && end.size != fifo.size && fifo.repeat > 1)
      return fail(name_id, "repeats objects that its producer fills in smaller pieces; forward it, and repeat there");

    const bool has_dma = end.owner != ir::Owner::host && !end.stream_port;
    if (!has_dma && (end.laid_over > 0 || (end.produces && fifo.repeat > 1)))
      return fail(name_id,
                  "has a layout or a repeat at an end that is the host or a stream port; put it in the transfer's "
                  "pattern, or forward the fifo");
    if (end.stream_port && fifo.producers.size() > 1 && end.produces)
      return fail(name_id, "is a merge, whose producers cannot be stream ports");
    if (end.owner == ir::Owner::worker && end.tile != ir::unpinned)
      return fail(name_id, "pins a worker's end; pin the worker");
    if (end.owner == ir::Owner::host) return check_pin(name_id, end.tile, is_shim, "a shim tile");
    return check_pin(name_id, end.tile, has_memory, "a memory or compute tile") &&
           (end.laid_over == 0 || check_layout(fifo, end, index));
  }

  constexpr bool check_layout(const ir::Fifo& fifo, const ir::End& end, int index) {
    ir::Pattern words = end.layout;
    if (const Text fault = check_pattern(words, end.laid_over, fifo.element.bytes); !fault.empty())
      return fail(fifo.name_id, "has a layout that ", fault);
    bool padded = false;
    for (const ir::Dim& dim : end.layout.dims) padded = padded || dim.padded();
    if (end.pad_word != 0 && !padded) return fail(fifo.name_id, "has a value to pad with, but no padding");
    if (end.pad_word != 0 && graph_.target.generation == Generation::npu1)
      return fail(fifo.name_id, "pads with a value other than zero, which npu2 can do but npu1 cannot");
    const std::int64_t count = end.layout.count();
    if (graph_.laid_per_piece(index)) return true;
    if (count != end.size)
      return fail(fifo.name_id, "has a layout that visits ", count, " elements, but objects of ", end.size);
    if (graph_.stored_bytes(index) % hw::word_bytes != 0)
      return fail(fifo.name_id, "has a layout over ", graph_.stored_bytes(index),
                  " bytes; a DMA moves whole 4-byte words");
    if (end.owner == ir::Owner::worker && (padded || end.laid_over != end.size))
      return fail(fifo.name_id,
                  "pads or resizes at a worker's end, which only a memory tile can do; forward the fifo first");
    return true;
  }

  constexpr bool check_link(const ir::Link& link) {
    const int bytes = graph_.fifo_of(link.whole).element.bytes;
    const auto fail_link = [&](const auto&... parts) {
      return failure_("the ",
                      graph_.ends[link.whole].produces ? "join into "
                      : link.is_split_or_join          ? "split of "
                                                       : "forward of ",
                      graph_.name_of(link.whole), " ", parts..., graph_.names.at(link.where));
    };
    Coord pin = graph_.ends[link.whole].tile;
    for (const int part : link.parts) {
      const Coord tile = graph_.ends[part].tile;
      if (pin == ir::unpinned) pin = tile;
      if (tile != ir::unpinned && tile != pin) return fail_link("is pinned to both ", pin, " and ", tile);
    }
    const std::int64_t size = graph_.whole_bytes(link) / bytes;
    if (!link.is_split_or_join) {
      const std::int64_t other = graph_.stored_bytes(link.parts[0]) / bytes;
      return size % other == 0 || other % size == 0 ||
             fail_link("changes objects of ", size, " elements to ", other, "; one must divide the other");
    }

    const Vec<int> order = link.by_offset();
    for (const int part : order) {
      const std::int64_t first = link.offsets[part], last = first + graph_.stored_bytes(link.parts[part]) / bytes;
      if (first < 0 || first >= size)
        return fail_link("has a piece at offset ", first, ", outside its ", size,
                         " elements; offsets count elements, not bytes");
      if (link.may_overlap && first * bytes % hw::word_bytes != 0)
        return fail_link("has a piece that starts at byte ", first * bytes, "; a DMA moves whole 4-byte words");
      if (link.may_overlap && link.offsets.find(first) != part)
        return fail_link("has two pieces at offset ", first, "; give one piece two consumers instead");
      if (last > size) return fail_link("has a piece that ends at ", last, " of ", size, " elements");
    }
    std::int64_t covered = 0;
    for (int i = 0; i <= order.size(); ++i) {
      const std::int64_t first = i < order.size() ? link.offsets[order[i]] : size;
      if (first > covered) return fail_link("leaves elements ", covered, " to ", first - 1, " in no piece");
      if (first < covered && !link.may_overlap)
        return fail_link("has pieces that overlap from element ", first, " to ", covered - 1);
      if (i > 0 && i < order.size() && first + graph_.stored_bytes(link.parts[order[i]]) / bytes <= covered)
        return fail_link("has a piece at offset ", first, " that lies within another");
      if (i < order.size()) covered = first + graph_.stored_bytes(link.parts[order[i]]) / bytes;
    }
    return true;
  }

  constexpr void check_buffer(int index) {
    const ir::Buffer& buffer = graph_.buffers[index];
    check_pin(buffer.name_id, buffer.tile, has_memory, "a compute or memory tile");
    if (!buffer.initial.empty() && buffer.initial.size() != buffer.bytes())
      fail(buffer.name_id, "has ", buffer.size, " elements but ", buffer.initial.size() / buffer.element.bytes,
           " initial values");
    int users = 0;
    for (const ir::Worker& worker : graph_.workers)
      users += worker.slots.find({ir::SlotKind::buffer, index}) >= 0 ? 1 : 0;
    if (users > 1 && buffer.tile == ir::unpinned)
      fail(buffer.name_id, "is used by ", users, " workers; pin it to a tile that all of them reach");
  }

  constexpr bool check_channel(const ir::UserChannel& channel) {
    const ir::NameId name_id = channel.name_id;
    if (channel.tile == ir::unpinned) return fail(name_id, "needs real tiles");
    if (!check_pin(name_id, channel.tile, any_row, "a tile")) return false;
    const hw::Resources& has = hw::resources(channel.tile);
    if (channel.number < 0 || channel.number >= has.channels)
      return fail(name_id, "uses channel ", channel.number, " of a ", has.name, ", which has ", has.channels);
    if (channel.tile.row == 0 && !channel.chain.empty())
      return fail(name_id, "gives descriptors to a shim; fill or drain it instead");

    const auto reach = [&](ir::NameId what, Coord tile) {
      const bool far = channel.tile.row == 1 && channel.number < hw::far_reaching_channels &&
                       hw::reaches(graph_.target, channel.tile, tile);
      return tile == channel.tile || far ||
             fail(name_id, "uses ", graph_.names(what), ", which must be pinned where the DMA of ", channel.tile,
                  " reaches it");
    };
    for (const ir::UserBd& bd : channel.chain) {
      const ir::Buffer& buffer = graph_.buffers[bd.buffer];
      ir::Pattern words = bd.elements;
      if (const Text fault = check_pattern(words, buffer.size, buffer.element.bytes); !fault.empty())
        fail(name_id, "has a pattern that ", fault);
      reach(buffer.name_id, buffer.tile);
      for (const int lock : {bd.acquire, bd.release})
        if (lock >= 0) reach(graph_.locks[lock].name_id, graph_.locks[lock].tile);
      for (const int count : {bd.acquire_count, bd.release_count})
        if (count < 1 || count > hw::max_lock_value)
          fail(name_id, "changes a lock by ", count, "; 1 to 63 is possible");
    }
    return !failure_;
  }

  constexpr void check_arguments(const ir::Sequence& sequence) {
    if (const int tensors = sequence.tensors(); tensors > hw::max_host_buffers)
      failure_("the runtime '", sequence.name, "' has ", tensors, " tensors; the limit is ", hw::max_host_buffers,
               ", so pack several into one");
  }

  const ir::Graph& graph_;
  Failure& failure_;
};

}  // namespace libsteel::passes
