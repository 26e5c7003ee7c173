#pragma once

#include <steel/compiler/map/route.hpp>
#include <steel/ir/design.hpp>

namespace libsteel::passes {

/// Routes a design's streams, and turns the routes into connections between numbered ports.
///
/// A stream with several sources is packet-switched. It has wires of its own, and an arbiter of its own in each switch,
/// so it never waits behind another stream, and no two can deadlock on an arbiter.
class Connector {
 public:
  constexpr Connector(ir::Design& design, const ir::Names& names, Failure& failure)
      : design_(design), names_(names), failure_(failure) {}

  constexpr bool run() {
    gather();
    for (const Stream& stream : streams_) {
      for (const Terminal& sink : stream.sinks) end_packets(sink);
      const bool merges = stream.sources.size() > 1;
      if (merges && stream.sinks.size() > 1)
        return fail(stream, "joins flows that both merge and broadcast; a stream can do one");
      if (stream.sources.size() > max_merged)
        return fail(stream, "merges ", stream.sources.size(), " flows; the limit is ", max_merged);
      Route route{tile_index_of((merges ? stream.sinks : stream.sources)[0].tile), 0, merges};
      for (const Terminal& leaf : merges ? stream.sources : stream.sinks)
        route.leaves |= TileSet{1} << tile_index_of(leaf.tile);
      routes_.push(static_cast<Route&&>(route));
    }
    if (!Router{design_.target, routes_, failure_}.run()) return false;

    choose_wires();
    for (int stream = 0; stream < streams_.size(); ++stream)
      routes_[stream].merges ? connect_merge(stream) : connect_tree(stream);
    connect_tokens();
    return !failure_;
  }

 private:
  static constexpr int max_merged = 8;  ///< ids 0 to 7, which one slot matches without catching a token's
  static constexpr int token_arbiter = 5, token_select = 3;

  struct Terminal {
    Coord tile = {};
    hw::Port port = {};
    int channel = -1;
    int host_port = -1;
  };
  struct Stream {
    int number = 0;
    ir::NameId name_id = 0;
    Vec<Terminal> sources = {}, sinks = {};
    Vec<int> wires = {};  ///< by edge of its route
  };

  constexpr bool fail(const Stream& stream, const auto&... parts) {
    return failure_(names_(stream.name_id), " ", parts..., names_.at(stream.name_id));
  }

  constexpr void gather() {
    Vec<int> index_of;  // by stream number
    const auto add = [&](int number, ir::NameId name_id, hw::Direction direction, const Terminal& terminal) {
      if (number >= index_of.size()) index_of.resize(number + 1, -1);
      if (index_of[number] < 0) index_of[number] = streams_.push({number, name_id});
      Stream& stream = streams_[index_of[number]];
      (direction == hw::Direction::mm2s ? stream.sources : stream.sinks).push(terminal);
    };
    streams_.reserve(design_.channels.size() + design_.host_ports.size());
    int index = 0;
    for (const ir::HostPort& port : design_.host_ports)
      add(port.stream, port.name_id, port.direction,
          {port.tile, hw::dma_port(hw::TileKind::shim, port.direction, port.number), -1, index++});
    index = 0;
    for (const ir::Channel& channel : design_.channels)
      add(channel.stream, channel.name_id, channel.direction,
          {channel.tile, {hw::Bundle::dma, channel.number}, index++});
    for (const ir::CoreConfig& core : design_.cores) {
      if (core.stream_out >= 0)
        add(core.stream_out, core.name_id, hw::Direction::mm2s, {core.tile, {hw::Bundle::core, 0}});
      if (core.stream_in >= 0)
        add(core.stream_in, core.name_id, hw::Direction::s2mm, {core.tile, {hw::Bundle::core, 0}});
    }
  }

  static constexpr hw::Bundle side_of(Edge edge) { return static_cast<hw::Bundle>(edge % hw::sides); }
  static constexpr Edge reverse(Edge edge) { return edge_end(edge) * hw::sides + (edge % hw::sides ^ 2); }

  /// Takes the highest wire that is free on both links, or returns -1. Low ones are kept for turning back.
  constexpr int take_wire(Edge first, Edge second) {
    const auto wires = [](Edge edge) {
      return edge % hw::sides == static_cast<int>(hw::Bundle::north) ? northward : otherwise;
    };
    int wire = base::smaller(wires(first), wires(second)) - 1;
    while (wire >= 0 && ((taken_[first] | taken_[second]) >> wire & 1U) != 0) --wire;
    if (wire < 0) return wire;
    taken_[first] |= 1U << wire;
    taken_[second] |= 1U << wire;
    return wire;
  }

  /// A stream keeps its wire's number through a memory tile, so those that pass one choose first.
  constexpr void choose_wires() {
    for (int stream = 0; stream < streams_.size(); ++stream) {
      const Vec<Edge>& edges = routes_[stream].edges;
      Vec<int>& wires = streams_[stream].wires;
      wires.resize(edges.size(), -1);
      for (int in = 0; in < edges.size(); ++in) {
        if (edge_end(edges[in]) % column_stride != 1) continue;
        const int out = edges.find(edge_end(edges[in]) * hw::sides + edges[in] % hw::sides);
        if (out >= 0) wires[in] = wires[out] = take_wire(edges[in], edges[out]);
      }
    }
    for (int stream = 0; stream < streams_.size(); ++stream) {
      const Edge* edge = routes_[stream].edges.data();
      for (int& wire : streams_[stream].wires) {
        if (wire < 0) wire = take_wire(*edge, *edge);
        STEEL_ASSERT(wire >= 0);  // the router has kept to the capacity of each edge
        ++edge;
      }
    }
  }

  constexpr void connect_tree(int index) {
    const Stream& stream = streams_[index];
    const Terminal& source = stream.sources[0];
    end_packets(source);
    slaves_[tile_index_of(source.tile)] = source.port;
    const int* wire = stream.wires.data();
    for (const Edge edge : routes_[index].edges) {
      const int from = edge_start(edge);
      design_.connections.push({tile_at(from), slaves_[from], {side_of(edge), *wire}, stream.number});
      slaves_[edge_end(edge)] = {hw::opposite(side_of(edge)), *wire++};
    }
    for (const Terminal& sink : stream.sinks)
      arrive(stream, {sink.tile, slaves_[tile_index_of(sink.tile)], sink.port, stream.number});
  }

  constexpr void connect_merge(int index) {
    const Stream& stream = streams_[index];
    const Vec<Edge>& edges = routes_[index].edges;
    for (int& arbiter : arbiters_) arbiter = -1;
    for (int id = 0; id < stream.sources.size(); ++id) {
      const Terminal& source = stream.sources[id];
      mark_packets(source, id);
      hw::Port slave = source.port;
      for (int tile_index = tile_index_of(source.tile); tile_index != routes_[index].root;) {
        int next = 0;
        while (edge_start(edges[next]) != tile_index) ++next;
        const hw::Port master{side_of(edges[next]), stream.wires[next]};
        design_.connections.push(
            {tile_at(tile_index), slave, master, stream.number, arbiter_at(stream, tile_index), 0, id});
        slave = {hw::opposite(master.bundle), master.number};
        tile_index = edge_end(edges[next]);
      }
      const Terminal& sink = stream.sinks[0];
      arrive(stream,
             {sink.tile, slave, sink.port, stream.number, arbiter_at(stream, routes_[index].root), 0, id, true});
    }
  }

  /// Only a sender of packets has a reason to suppress TLAST.
  constexpr void end_packets(const Terminal& terminal) {
    if (terminal.channel < 0) return;
    for (ir::Bd& bd : design_.channels[terminal.channel].chain) bd.continues = false;
  }

  constexpr void mark_packets(const Terminal& source, int id) {
    if (source.host_port >= 0) design_.host_ports[source.host_port].packet = id;
    if (source.channel < 0) return;
    bool starts = true;
    for (ir::Bd& bd : design_.channels[source.channel].chain) {
      if (starts) bd.packet = id;
      starts = !bd.continues;
    }
  }

  constexpr int arbiter_at(const Stream& stream, int tile_index) {
    if (arbiters_[tile_index] < 0) arbiters_[tile_index] = take_arbiter(stream, tile_index);
    return arbiters_[tile_index];
  }

  constexpr int take_arbiter(const Stream& stream, int tile_index) {
    const int limit = tile_index % column_stride == 0 ? token_arbiter : hw::arbiters;
    if (arbiters_used_[tile_index] >= limit)
      fail(stream, "is one merge too many for the ", limit, " arbiters of tile ", tile_at(tile_index));
    return arbiters_used_[tile_index]++;
  }

  /// Makes a stream's last connection. A switch cannot connect every two of its own DMA channels, or its core to
  /// itself: those go out to a neighbour and back.
  constexpr void arrive(const Stream& stream, ir::Connection last) {
    if (hw::is_side(last.slave.bundle) || hw::connectable(hw::kind_of(last.tile), last.slave, last.master))
      return (void)design_.connections.push(last);
    const int tile_index = tile_index_of(last.tile);
    for (const hw::Bundle side : {hw::Bundle::south, hw::Bundle::north}) {
      const Edge out = tile_index * hw::sides + static_cast<int>(side);
      const int wire = design_.target.contains(hw::neighbour(last.tile, side)) ? take_wire(out, reverse(out)) : -1;
      if (wire < 0) continue;
      const auto arbiter = [&](int at) { return last.arbiter < 0 ? -1 : take_arbiter(stream, at); };
      const hw::Port here{side, wire}, there{hw::opposite(side), wire};
      design_.connections.push({last.tile, last.slave, here, last.stream, arbiter(tile_index), 0, last.packet});
      design_.connections.push(
          {tile_at(edge_end(out)), there, there, last.stream, arbiter(edge_end(out)), 0, last.packet});
      last.slave = here;
      return (void)design_.connections.push(last);
    }
    fail(stream, "starts and ends in tile ", last.tile, ", which has no free wire to turn back on");
  }

  constexpr void connect_tokens() {
    unsigned columns = 0;
    for (const ir::HostEnd& end : design_.host_ends) columns |= 1U << design_.host_ports[end.port].tile.col;
    for (int col = 0; col < design_.target.columns; ++col)
      if ((columns >> col & 1U) != 0)
        design_.connections.push({{col, 0},
                                  {hw::Bundle::control, 0},
                                  hw::token_exit,
                                  -1,
                                  token_arbiter,
                                  token_select,
                                  hw::controller_ids[0]});
  }

  static constexpr int northward = hw::port_range(hw::TileKind::compute, hw::Role::master, hw::Bundle::north).count;
  static constexpr int otherwise = hw::port_range(hw::TileKind::compute, hw::Role::master, hw::Bundle::south).count;

  ir::Design& design_;
  const ir::Names& names_;
  Failure& failure_;
  Vec<Stream> streams_;
  Vec<Route> routes_;
  unsigned taken_[edge_count] = {};
  int arbiters_used_[tile_indices] = {};
  // By tile, for the stream that is being connected.
  int arbiters_[tile_indices] = {};
  hw::Port slaves_[tile_indices];
};

}  // namespace libsteel::passes
