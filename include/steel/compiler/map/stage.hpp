#pragma once

#include <steel/compiler/analysis/expand.hpp>
#include <steel/compiler/map/chains.hpp>
#include <steel/compiler/map/netlist.hpp>
#include <steel/ir/graph.hpp>

#include <cstdint>
#include <utility>

/// Adds stages in memory tiles where one DMA cannot do what the design asks.
namespace libsteel::passes {

/// A fifo of raw bytes between two stages, which messages call after the fifo of end `like`. Its producer is the
/// returned end, and its consumer the next.
constexpr int add_stage_fifo(ir::Graph& graph, int like, std::int64_t bytes) {
  const ir::Where where = graph.ends[like].where;
  const int fifo = graph.fifos.push({graph.fifo_of(like).name_id, {ir::Scalar::u8, 1}, bytes, graph.depth_of(like)});
  const int producer = graph.add_end(fifo, true, where);
  graph.add_end(fifo, false, where);
  return producer;
}

/// Gives a link another whole, and keeps its offsets in elements of that.
constexpr void replace_whole(ir::Graph& graph, int link, int whole) {
  for (std::int64_t& offset : graph.links[link].offsets) offset *= graph.fifo_of(graph.links[link].whole).element.bytes;
  graph.links[link].whole = whole;
  graph.hand_over(whole, ir::Owner::link, link);
}

/// Each piece has its own locks, so a DMA cannot reorder or repeat across pieces. A forward beside the link can.
constexpr void stage_whole_layout(ir::Graph& graph, int link) {
  const int whole = graph.links[link].whole;
  if (graph.links[link].parts.size() < 2 && !graph.links[link].may_overlap) return;
  const bool joins = graph.ends[whole].produces, repeats = joins && graph.fifo_of(whole).repeat > 1;
  if (!repeats && (graph.ends[whole].laid_over == 0 || graph.laid_per_piece(whole))) return;
  const int producer = add_stage_fifo(graph, whole, graph.whole_bytes(graph.links[link]));
  replace_whole(graph, link, joins ? producer : producer + 1);
  const int forward = graph.add_link(joins ? producer + 1 : whole, graph.links[link].where, false);
  graph.add_part(forward, joins ? whole : producer, 0);
}

/// A link with more parts than a memory tile has channels keeps as many as a column has cores, and hands the rest to
/// a new link. Only that many wires come down from the cores, so such a chain fits where a tree would not.
constexpr void stage_wide_link(ir::Graph& graph, int link) {
  if (graph.links[link].parts.size() <= hw::resources(hw::TileKind::memory).channels) return;
  const ir::Link wide = graph.links[link];
  const bool joins = graph.ends[wide.whole].produces;
  const int bytes = graph.fifo_of(wide.whole).element.bytes;
  const Vec<int> order = wide.by_offset();
  const std::int64_t start = wide.offsets[order[Target::core_rows]];
  const int producer = add_stage_fifo(graph, wide.whole, graph.whole_bytes(wide) - start * bytes);
  const int rest = graph.add_link(joins ? producer : producer + 1, wide.where, true);
  graph.links[rest].may_overlap = wide.may_overlap;

  graph.links[link].parts.clear();
  graph.links[link].offsets.clear();
  for (const int part : order) {
    const std::int64_t offset = wide.offsets[part];
    graph.add_part(offset < start ? link : rest, wide.parts[part], offset < start ? offset : (offset - start) * bytes);
  }
  graph.add_part(link, joins ? producer + 1 : producer, start);
}

/// Puts a forward of `depth` objects between a fifo's producers and its consumers. The producers go to a new fifo,
/// which is returned; the old one keeps its consumers and its repeat.
constexpr int stage_forward(ir::Graph& graph, int fifo, int depth) {
  ir::Fifo feed = graph.fifos[fifo];
  feed.consumers.clear();
  feed.drained = -1;
  feed.repeat = 1;
  const int before = graph.fifos.push(feed);
  for (const int end : feed.producers) graph.ends[end].fifo = before;
  graph.fifos[fifo].producers.clear();
  graph.fifos[fifo].initial.clear();

  const ir::Where where = graph.ends[feed.producers[0]].where;
  const int whole = graph.add_end(before, false, where);
  graph.ends[whole].depth = depth;
  graph.add_part(graph.add_link(whole, where, false), graph.add_end(fifo, true, where), 0);
  return before;
}

/// Roughly, for the channel of one of a link's parts.
constexpr std::int64_t descriptors_of_part(const ir::Graph& graph, const ir::Link& link, int end) {
  const int repeat = graph.fifo_of(end).repeat;
  const std::int64_t visit =
      descriptors_for(graph, end, 0, graph.stored_bytes(end), hw::TileKind::memory, repeat).size();
  const std::int64_t objects = link.is_split_or_join ? 1 : pool_bytes(graph, link) / graph.stored_bytes(end);
  return visit * (repeat / laps_of(graph, link, end)) * objects * pool_depth(graph, link);
}

/// Whether its tile has the descriptors with which a producer would repeat its objects.
constexpr bool can_repeat(const ir::Graph& graph, int end) {
  const ir::End& producer = graph.ends[end];
  if (producer.owner != ir::Owner::link) {
    const int repeat = graph.fifo_of(end).repeat;
    const std::int64_t visit =
        descriptors_for(graph, end, 0, graph.stored_bytes(end), hw::TileKind::compute, repeat).size();
    return visit * repeat * graph.depth_of(end) <= hw::resources(hw::TileKind::compute).descriptors;
  }
  const ir::Link& link = graph.links[producer.owner_index];
  if (end == link.whole || link.parts.size() == 1)
    return descriptors_of_part(graph, link, end) <= hw::descriptors_per_half;
  // The channels of a split share the two halves of the tile's descriptors.
  Vec<std::int64_t> channels{std::int64_t{pool_depth(graph, link)} * link.parts.size()};
  for (const int part : link.parts) channels.push(descriptors_of_part(graph, link, part));
  std::int64_t halves[2] = {};
  for (const Vec<int> order = base::descending(channels); const int index : order)
    halves[halves[1] < halves[0] ? 1 : 0] += channels[index];
  return base::larger(halves[0], halves[1]) <= hw::descriptors_per_half;
}

/// Hands as large a factor of the repeat as possible to a forward of one object. The rest stays with the producer.
constexpr void stage_repeat(ir::Graph& graph, int fifo) {
  const int repeat = graph.fifos[fifo].repeat;
  if (repeat == 1 || can_repeat(graph, graph.fifos[fifo].producers[0])) return;
  constexpr int most_descriptors = hw::descriptors_per_half / 2;  // which leaves room for others in the tile
  int factor = base::smaller(repeat, hw::max_lock_value * most_descriptors);
  while (repeat % factor != 0 || factor / most_laps(factor) > most_descriptors) --factor;
  if (factor == 1) return;
  const int before = stage_forward(graph, fifo, 1);
  graph.fifos[before].repeat = repeat / factor;
  graph.fifos[fifo].repeat = factor;
}

/// A stream either merges or broadcasts, so a memory tile collects the packets and sends them on to all consumers.
constexpr void stage_merged_broadcast(ir::Graph& graph, int fifo) {
  if (graph.fifos[fifo].producers.size() < 2 || graph.fifos[fifo].consumers.size() < 2) return;
  const int before = stage_forward(graph, fifo, graph.fifos[fifo].depth);
  std::swap(graph.fifos[before].repeat, graph.fifos[fifo].repeat);
}

/// When there are more fills, or drains, than shim channels, some share one: a memory tile splits or joins its
/// stream, one object of each in turn. So they must move equally many objects between any two waits.
class ChannelSharing {
 public:
  constexpr ChannelSharing(ir::Graph& graph, const Vec<ir::HostEnd>& ends, bool fills, Failure& failure)
      : graph_(graph), ends_(ends), fills_(fills), failure_(failure) {}

  constexpr bool run() {
    const int channels = graph_.target.columns * hw::resources(hw::TileKind::shim).channels;
    int wanted = 0;
    for (const ir::End& end : graph_.ends) wanted += end.owner == ir::Owner::host && end.produces == fills_ ? 1 : 0;
    for (const ir::UserChannel& channel : graph_.channels)
      wanted += channel.tile.row == 0 && (channel.direction == hw::Direction::mm2s) == fills_ ? 1 : 0;
    if (wanted <= channels) return true;
    if (!describe()) return false;

    int excess = wanted - channels;
    for (const Likeness likeness : {Likeness::tensor, Likeness::guess, Likeness::rhythm})
      for (int limit = base::divide_up(wanted, channels); limit <= hw::resources(hw::TileKind::memory).channels;
           ++limit)
        gather(limit, likeness, excess);
    if (excess > 0) {
      return failure_("the design ", fills_ ? "fills " : "drains ", wanted, " fifos, but ", graph_.target, " has ",
                      channels,
                      " shim channels that way, and only unpinned fifos that move equally many objects can share one");
    }
    for (const Lane& lane : lanes_)
      if (lane.members.size() > 1) share(lane.members);
    return true;
  }

 private:
  struct Lane {
    Vec<int> members = {};          ///< ends, in the order of their host ends
    Vec<std::int64_t> rhythm = {};  ///< objects in each phase of each sequence
    std::int64_t guess = 0;  ///< where a call sets the counts, and checks them: objects of one size are likely to agree
    int tensor = -1;
  };
  /// What lanes that share must have in common. Each includes those before it.
  enum class Likeness : std::uint8_t { rhythm, guess, tensor };

  constexpr bool describe() {
    lanes_.resize(ends_.size());
    for (const ir::Sequence& sequence : graph_.sequences) {
      ir::Shapes shapes;
      const bool known = static_shapes(sequence, shapes);
      Call call;
      if (known) call = Expansion{graph_.names, ends_, {}, sequence, shapes, failure_}.run();
      const int first = lanes_[0].rhythm.size();
      for (Lane& lane : lanes_) lane.rhythm.resize(first + base::larger(call.phases.size(), 1));
      for (const Transfer& transfer : call.transfers)
        lanes_[transfer.end].rhythm[first + transfer.issued] +=
            transfer.words.count() * hw::word_bytes / ends_[transfer.end].object_bytes;
      for (const ir::Op& op : sequence.code.ops) {
        if (op.code != ir::Opcode::transfer) continue;
        const int end = op.host_end();
        lanes_[end].tensor = op.slot;
        if (!known) ++lanes_[end].rhythm[first], lanes_[end].guess = ends_[end].object_bytes;
      }
    }
    for (int use = 0; use < ends_.size(); ++use) {
      const int end = graph_.host_uses[use].end;
      if (end >= 0 && ends_[use].fills == fills_ && graph_.ends[end].tile == ir::unpinned &&
          graph_.fifo_of(end).host_tile == ir::unpinned && (!fills_ || graph_.fifo_of(end).producers.size() == 1))
        lanes_[use].members.push(end);
    }
    return !failure_;
  }

  constexpr void gather(int limit, Likeness likeness, int& excess) {
    for (int i = 0; i < lanes_.size(); ++i) {
      for (int j = i + 1; j < lanes_.size() && excess > 0; ++j) {
        Lane &lead = lanes_[i], &other = lanes_[j];
        if (lead.members.empty() || other.members.empty() || lead.members.size() + other.members.size() > limit)
          continue;
        if (lead.rhythm != other.rhythm || (likeness >= Likeness::guess && lead.guess != other.guess) ||
            (likeness == Likeness::tensor && lead.tensor != other.tensor))
          continue;
        lead.members.append(other.members.data(), other.members.size());
        other.members.clear();
        --excess;
      }
    }
  }

  constexpr void share(const Vec<int>& members) {
    std::int64_t bytes = 0;
    for (const int end : members) bytes += graph_.stored_bytes(end);
    const int producer = add_stage_fifo(graph_, members[0], bytes), host = fills_ ? producer : producer + 1;
    graph_.hand_over(host, ir::Owner::host, 0);
    const int link = graph_.add_link(fills_ ? producer + 1 : producer, graph_.ends[host].where, true);
    std::int64_t offset = 0;
    for (const ir::HostUse use : graph_.host_uses) {
      if (members.find(use.end) < 0) continue;
      graph_.add_part(link, use.end, offset);
      graph_.ends[use.end].shares_channel_with = host;
      offset += graph_.stored_bytes(use.end);
    }
  }

  ir::Graph& graph_;
  const Vec<ir::HostEnd>& ends_;
  bool fills_;
  Failure& failure_;
  Vec<Lane> lanes_;
};

/// The host ends of the design, still without their ports.
constexpr Vec<ir::HostEnd> host_ends(const ir::Graph& graph) {
  Vec<ir::HostEnd> ends;
  for (const ir::HostUse use : graph.host_uses) {
    if (use.end >= 0) {
      const ir::Fifo& fifo = graph.fifo_of(use.end);
      ends.push({fifo.name_id, 0, fifo.element, graph.stored_bytes(use.end), graph.ends[use.end].produces});
    } else {
      const ir::UserChannel& channel = graph.channels[use.channel];
      ends.push({channel.name_id, 0, {ir::Scalar::u32, 4}, hw::word_bytes, channel.direction == hw::Direction::mm2s});
    }
  }
  return ends;
}

constexpr bool stage(ir::Graph& graph, Failure& failure) {
  for (int link = 0; link < graph.links.size(); ++link) {
    stage_whole_layout(graph, link);
    stage_wide_link(graph, link);
  }
  for (const ir::Fifo& fifo : graph.fifos) {
    const int producer = fifo.producers[0];
    if (graph.ends[producer].owner == ir::Owner::none && !fifo.consumers.empty())
      graph.add_part(graph.add_link(-1, graph.ends[producer].where, false), producer, 0);
  }
  for (int fifo = 0; fifo < graph.fifos.size(); ++fifo) {
    if (graph.fifos[fifo].consumers.empty()) continue;
    stage_repeat(graph, fifo);
    stage_merged_broadcast(graph, fifo);
  }
  const Vec<ir::HostEnd> ends = host_ends(graph);
  return ChannelSharing{graph, ends, true, failure}.run() && ChannelSharing{graph, ends, false, failure}.run();
}

}  // namespace libsteel::passes
