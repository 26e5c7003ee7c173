#pragma once

#include <steel/ir/graph.hpp>
#include <steel/ir/traced_pattern.hpp>

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace libsteel::api::ir {

/// What something is called in messages, and where the user declared it.
struct Label {
  std::string_view name;
  Location location = {};
};

/// Elements sent before and after one axis of a layout.
struct Padding {
  int before = 0;
  int after = 0;
};

/// A DMA channel that the user chose.
struct DmaChannel {
  Coord tile;
  int number = 0;
};

/// A route between two of `Graph::channels`.
struct UserFlow {
  int from = 0;
  int to = 0;
};

/// Up to here a count of objects or producers is recorded, so that the checker can name the limit that it breaks.
inline constexpr int max_listed = 1 << 12;

/// The layer of the `Builder` that declares what workers and Runtimes use: fifos, links, buffers, locks and flows.
/// Sizes count elements.
template <class Unused = void>
class BasicTopologyBuilder : public Tracer {
 public:
  constexpr BasicTopologyBuilder(Graph& graph, base::Failure& failure, const Probe& probe)
      : Tracer(graph.names, failure, probe), graph_(graph) {}

  [[nodiscard]] constexpr Target target() const { return graph_.target; }

  // Fifos.

  [[gnu::noinline]] constexpr Id<Fifo> add_fifo(const Label& label, Element element, std::int64_t size, int depth) {
    return new_fifo(base::text(label.name), where(label.location), element, size, depth);
  }
  constexpr void set_depth(Id<Fifo> fifo, int objects) { graph_.fifos[fifo.index].depth = objects; }
  constexpr void rename(Id<Fifo> fifo, const Label& label) {
    graph_.names.entries[graph_.fifos[fifo.index].name_id].name = base::text(label.name);
  }
  constexpr void set_repeat(Id<Fifo> fifo, int times) { graph_.fifos[fifo.index].repeat = times; }
  constexpr void set_initial(Id<Fifo> fifo, const Vec<std::uint8_t>& bytes) {
    graph_.fifos[fifo.index].initial = bytes;
  }
  constexpr void use_dma(Id<Fifo> fifo) { graph_.fifos[fifo.index].via_dma = true; }
  constexpr void pin_storage(Id<Fifo> fifo, Coord tile) { graph_.fifos[fifo.index].storage = tile; }
  constexpr void pin_host(Id<Fifo> fifo, Coord tile) { graph_.fifos[fifo.index].host_tile = tile; }

  /// The order in which each producer sends an array of `size` elements, with `pad_word` around the last axes.
  [[gnu::noinline]] constexpr void set_layout(Id<Fifo> fifo, const TracedPattern& order, std::int64_t size,
                                              std::initializer_list<Padding> padding, std::uint32_t pad_word = 0) {
    const int first = graph_.fifos[fifo.index].producers[0];
    set_layout(Id<End>{first}, order, size);
    graph_.ends[first].pad_word = pad_word;
    Vec<Dim>& dims = graph_.ends[first].layout.dims;
    int axis = dims.size() - static_cast<int>(padding.size());
    if (axis < 0) return refuse_fifo(fifo.index, "pads more axes than its layout has");
    for (const Padding pad : padding) {
      dims[axis].pad_before = pad.before;
      dims[axis++].pad_after = pad.after;
    }
    share_layout(fifo);
  }

  // Ends. Each has objects of `size`, which divides the fifo's.

  [[gnu::noinline]] constexpr Id<End> producer(Id<Fifo> fifo, std::int64_t size) {
    const int index = graph_.fifos[fifo.index].producers[0];
    End& end = graph_.ends[index];
    if (end.size_is_chosen && end.size != size)
      refuse_fifo(fifo.index, "has one producer, which is asked for objects of both ", end.size, " and ", size,
                  " elements");
    end.size = size;
    end.size_is_chosen = true;
    return {index};
  }

  [[gnu::noinline]] constexpr Id<End> add_consumer(Id<Fifo> fifo, std::int64_t size, const Location& location = {}) {
    const Where at = where(location);
    if (worker_ >= 0)
      fail(at, "calls cons() of ", graph_.names(graph_.fifos[fifo.index].name_id),
           " inside its body; pass that end to the Worker");
    const int end = add_end(fifo.index, false, at);
    graph_.ends[end].size = size;
    return {end};
  }

  /// Gives the fifo `count` producers in all.
  [[gnu::noinline]] constexpr Vec<Id<End>> merge(Id<Fifo> fifo, int count, const Location& location) {
    Vec<Id<End>> all{producer(fifo, graph_.fifos[fifo.index].size)};
    if (count < 1 || count > max_listed)
      refuse_fifo(fifo.index, "merges ", count, " producers; the limit is 8, and the least is 1");
    while (all.size() < count && all.size() < max_listed) all.push({add_end(fifo.index, true, where(location))});
    share_layout(fifo);
    return all;
  }

  [[gnu::noinline]] constexpr void set_depth(Id<End> end, int objects) {
    if (objects < 1)
      refuse_fifo(graph_.ends[end.index].fifo, "has depth ", objects, " at one end; it needs at least 1");
    graph_.ends[end.index].depth = objects;
  }
  constexpr void pin(Id<End> end, Coord tile) { graph_.ends[end.index].tile = tile; }
  constexpr void use_stream_port(Id<End> end) { graph_.ends[end.index].stream_port = true; }
  constexpr void leave_to_kernels(Id<End> end) { graph_.ends[end.index].left_to_kernels = true; }

  /// The order in which the end's DMA visits an array of `size` elements.
  [[gnu::noinline]] constexpr void set_layout(Id<End> id, const TracedPattern& order, std::int64_t size) {
    End& end = graph_.ends[id.index];
    if (order.problem != nullptr || !order.known())
      failure_(graph_.name_of(id.index),
               " has a layout that is not valid: ", order.known() ? order.problem : "it depends on the call",
               graph_.names.at(end.where));
    end.layout = order.plain();
    end.laid_over = size;
  }

  // Links.

  /// Splits a consumer, or joins a producer, into the parts that are added next.
  [[gnu::noinline]] constexpr Id<Link> add_link(Id<End> whole, const Location& location = {}) {
    const Where at = where(location);
    return new_link(whole, at.line > 0 ? at : graph_.ends[whole.index].where, true);
  }
  constexpr void allow_overlap(Id<Link> split) { graph_.links[split.index].may_overlap = true; }
  /// A fifo for `size` elements of the whole, from `offset` on. It is called after the whole: "in.0".
  [[gnu::noinline]] constexpr Id<Fifo> add_part(Id<Link> link, std::int64_t size, std::int64_t offset) {
    return new_part(link, {}, size, offset);
  }
  /// A fifo that receives all that a consumer does. Without a name it is called like a part.
  [[gnu::noinline]] constexpr Id<Fifo> add_forward(Id<End> from, const Label& label, std::int64_t size) {
    return new_part(new_link(from, where(label.location), false), base::text(label.name), size, 0);
  }

  // Buffers, parameters, locks and flows.

  [[gnu::noinline]] constexpr Id<Buffer> add_buffer(const Label& label, Element element, std::int64_t size) {
    return {graph_.buffers.push({add_name(NameKind::buffer, label), element, size})};
  }
  constexpr void pin(Id<Buffer> buffer, Coord tile) { graph_.buffers[buffer.index].tile = tile; }
  constexpr void set_initial(Id<Buffer> buffer, const Vec<std::uint8_t>& bytes) {
    graph_.buffers[buffer.index].initial = bytes;
  }

  /// A parameter has no record but its name.
  [[gnu::noinline]] constexpr Id<NameEntry> add_parameter(const Label& label) {
    return {add_name(NameKind::parameter, label)};
  }

  [[gnu::noinline]] constexpr Id<UserLock> add_lock(const Label& label, Coord tile, int initial) {
    return {graph_.locks.push({add_name(NameKind::lock, label), tile, initial})};
  }

  [[gnu::noinline]] constexpr Id<UserFlow> add_flow(DmaChannel from, DmaChannel to, const Location& location) {
    const Text name = base::text(from.tile, ":", from.number, " to ", to.tile, ":", to.number);
    const NameId name_id = add_name(NameKind::flow, {name.view(), location});
    const UserFlow flow{channel(name_id, from, hw::Direction::mm2s), channel(name_id, to, hw::Direction::s2mm)};
    const int a = graph_.channels[flow.from].stream, b = graph_.channels[flow.to].stream;
    for (UserChannel& joined : graph_.channels)
      if (joined.stream == a || joined.stream == b) joined.stream = base::smaller(a, b);
    return {flows_.push(flow)};
  }

  /// What one of a flow's two channels does, round and round. `problem` is that of a descriptor's pattern, if any.
  [[gnu::noinline]] constexpr void set_chain(Id<UserFlow> flow, hw::Direction direction, const Vec<UserBd>& chain,
                                             const char* problem) {
    const UserFlow& ends = flows_[flow.index];
    UserChannel& side = graph_.channels[direction == hw::Direction::mm2s ? ends.from : ends.to];
    if (problem != nullptr)
      failure_(graph_.names(side.name_id), " has a pattern that is not valid: ", problem,
               graph_.names.at(side.name_id));
    side.chain = chain;
  }

 protected:
  constexpr int add_name(NameKind kind, const Label& label) {
    return add_name(kind, base::text(label.name), where(label.location));
  }

  /// An end belongs to the first that uses it.
  constexpr void claim(int index, Owner owner, int owner_index, Where at) {
    const End& end = graph_.ends[index];
    if (end.owner == Owner::none) {
      graph_.hand_over(index, owner, owner_index);
    } else if (end.owner != owner || end.owner_index != owner_index) {
      failure_(graph_.name_of(index), end.produces ? " has two producers, " : " has one consumer end shared by ",
               owner_name(end.owner, end.owner_index), " and ", owner_name(owner, owner_index),
               end.produces ? "; join or merge them" : "; give each its own cons()", graph_.names.at(at));
    }
  }

  /// An end that a body has made.
  struct BodyEnd {
    int end = 0;
    int before = 0;  ///< the operation that comes next
  };

  Graph& graph_;
  Vec<UserFlow> flows_;
  Vec<BodyEnd> body_ends_;
  int worker_ = -1;  ///< whose body is being recorded

 private:
  constexpr int add_name(NameKind kind, Text name, Where at) {
    if (active_) fail(at, "declares '", name, "' inside its body; declare it in the design");
    return graph_.names.entries.push({kind, static_cast<Text&&>(name), at});
  }

  constexpr Id<Fifo> new_fifo(Text name, Where at, Element element, std::int64_t size, int depth) {
    const int fifo = graph_.fifos.push({add_name(NameKind::fifo, static_cast<Text&&>(name), at), element, size, depth});
    graph_.add_end(fifo, true, at);
    return {fifo};
  }

  /// A Runtime's loop that makes an end gets the same one in each replayed pass.
  constexpr int add_end(int fifo, bool produces, Where at) {
    for (int tried = 0; replays() && tried < body_ends_.size(); ++tried) {
      last_body_end_ = (last_body_end_ + 1) % body_ends_.size();
      const BodyEnd made = body_ends_[last_body_end_];
      if (made.before == cursor_ && graph_.ends[made.end].fifo == fifo && graph_.ends[made.end].produces == produces)
        return made.end;
    }
    const int end = graph_.add_end(fifo, produces, at);
    if (active_) last_body_end_ = body_ends_.push({end, cursor_});
    return end;
  }

  constexpr Id<Link> new_link(Id<End> whole, Where at, bool is_split_or_join) {
    claim(whole.index, Owner::link, graph_.links.size(), at);
    return {graph_.add_link(whole.index, at, is_split_or_join)};
  }

  constexpr Id<Fifo> new_part(Id<Link> id, Text name, std::int64_t size, std::int64_t offset) {
    const Link& link = graph_.links[id.index];
    const Fifo& whole = graph_.fifo_of(link.whole);
    if (name.empty()) name << graph_.names.entries[whole.name_id].name << "." << link.parts.size();
    const int fifo = new_fifo(static_cast<Text&&>(name), link.where, whole.element, size, whole.depth).index;
    const bool joins = graph_.ends[link.whole].produces;
    graph_.add_part(id.index, joins ? graph_.add_end(fifo, false, link.where) : graph_.fifos[fifo].producers[0],
                    offset);
    return {fifo};
  }

  /// A fifo's layout is that of each of its producers.
  constexpr void share_layout(Id<Fifo> fifo) {
    const Vec<int>& producers = graph_.fifos[fifo.index].producers;
    for (const int other : producers) {
      graph_.ends[other].layout = graph_.ends[producers[0]].layout;
      graph_.ends[other].laid_over = graph_.ends[producers[0]].laid_over;
      graph_.ends[other].pad_word = graph_.ends[producers[0]].pad_word;
    }
  }

  constexpr int channel(NameId name_id, DmaChannel at, hw::Direction direction) {
    Vec<UserChannel>& channels = graph_.channels;
    for (int i = 0; i < channels.size(); ++i)
      if (channels[i].tile == at.tile && channels[i].number == at.number && channels[i].direction == direction)
        return i;
    return channels.push({name_id, at.tile, direction, at.number, channels.size()});
  }

  constexpr void refuse_fifo(int fifo, const auto&... parts) {
    const NameId name_id = graph_.fifos[fifo].name_id;
    failure_(graph_.names(name_id), " ", parts..., graph_.names.at(name_id));
  }

  [[nodiscard]] constexpr Text owner_name(Owner owner, int index) const {
    if (owner == Owner::worker) return graph_.names(graph_.workers[index].name_id);
    return base::text(owner == Owner::host ? "the runtime" : "a split, join or forward");
  }

  int last_body_end_ = 0;
};

using TopologyBuilder = BasicTopologyBuilder<>;
extern template class BasicTopologyBuilder<>;

}  // namespace libsteel::api::ir
