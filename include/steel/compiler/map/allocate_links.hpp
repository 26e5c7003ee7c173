#pragma once

#include <steel/compiler/map/chains.hpp>
#include <steel/compiler/map/ledger.hpp>

#include <cstdint>

namespace libsteel::passes {

/// One link's pool of objects, and the channels that fill and empty it. Each piece has its own pair of locks, so that
/// a fast piece cannot stand in for a slow one.
class LinkAllocation {
 public:
  constexpr LinkAllocation(Allocation& all, int index)
      : all_(all),
        graph_(all.graph),
        link_(graph_.links[index]),
        node_(all.netlist.first_link + index),
        tile_(all.netlist.nodes[node_].tile),
        bytes_(pool_bytes(graph_, link_)),
        depth_(pool_depth(graph_, link_)),
        name_id_(graph_.fifo_of(link_.whole >= 0 ? link_.whole : link_.parts[0]).name_id) {}

  [[nodiscard]] constexpr bool fits_at_home() const { return all_.ledger.fits(tile_, {depth_ * aligned(bytes_)}); }

  constexpr bool run() {
    if (!add_objects() || !add_pieces()) return false;
    for (int part = 0; part < pieces_.size(); ++part)
      if (!add_channel(link_.parts[part], {part})) return false;
    if (link_.whole < 0) {
      all_.fill_objects(graph_.fifo_of(link_.parts[0]), objects_);
      return true;
    }
    return link_.may_overlap ? add_overlapping_whole() : add_channel(link_.whole, link_.by_offset());
  }

 private:
  struct Piece {
    std::int64_t offset = 0;
    std::int64_t bytes = 0;
    RingLocks locks = {};
    int laps = 1;  ///< of its sender's chain for each object; its locks count those
  };

  constexpr bool no_room(const auto&... why) {
    return all_.fail(node_, graph_.names(name_id_), " does not fit where it is split, joined or forwarded, as ", depth_,
                     " x ", bytes_, " bytes: it ", why..., graph_.names.at(link_.where));
  }

  constexpr bool check(const Need& need) {
    if (all_.ledger.fits(tile_, need)) return true;
    all_.hopeless = Ledger::exceeds(tile_, need);
    return no_room(all_.ledger.explain(tile_, need));
  }

  /// A channel of a memory tile may use only half of the tile's descriptors.
  constexpr bool check_channel(int descriptors, bool sends) {
    const int most = tile_.row == 1 ? hw::descriptors_per_half : hw::resources(tile_).descriptors;
    if (descriptors <= most) return check({0, 0, descriptors, sends ? 0 : 1, sends ? 1 : 0});
    all_.hopeless = true;
    return no_room("needs ", descriptors, " descriptors for one channel of a ", hw::resources(tile_).name,
                   ", which has ", most, "; each object takes ", descriptors / depth_);
  }

  /// A memory tile's DMA also reaches the memory of those beside it.
  constexpr bool add_objects() {
    const Need need{aligned(bytes_)};
    for (int object = 0; object < depth_; ++object) {
      Coord tile = tile_;
      if (tile_.row == 1 && !all_.ledger.fits(tile_, need)) {
        for (const Vec<Coord> near = all_.ledger.in_reach(tile_); const Coord other : near)
          if (all_.ledger.fits(other, need) && all_.ledger.free_bytes(other) > all_.ledger.free_bytes(tile))
            tile = other;
      }
      if (tile == tile_ && !check(need)) return false;
      objects_.push(all_.ledger.add_region(name_id_, tile, bytes_));
    }
    return true;
  }

  constexpr bool add_pieces() {
    if (link_.whole < 0) return pieces_.push({0, bytes_}) >= 0;  // constants need no locks
    if (!check({0, 2 * link_.parts.size()})) return false;
    const int element = graph_.fifo_of(link_.whole).element.bytes;
    for (int part = 0; part < link_.parts.size(); ++part) {
      const int end = link_.parts[part];
      const ir::NameId name_id = link_.is_split_or_join ? graph_.fifo_of(end).name_id : name_id_;
      const int laps = laps_of(graph_, link_, end);
      pieces_.push({link_.offsets[part] * element, link_.is_split_or_join ? graph_.stored_bytes(end) : bytes_,
                    all_.ledger.add_ring_locks(name_id, tile_, depth_ * laps, 0), laps});
    }
    return true;
  }

  constexpr bool add_channel(int index, const Vec<int>& pieces) {
    const ir::End& end = graph_.ends[index];
    const ir::NameId name_id = graph_.fifos[end.fifo].name_id;
    Vec<Vec<ir::Bd>> visits;
    int descriptors = 0;
    for (const int piece : pieces) {
      const Piece& at = pieces_[piece];
      visits.push(descriptors_for(graph_, index, at.offset, at.bytes, hw::kind_of(tile_), at.laps));
      if (visits.back().empty()) return all_.no_descriptors(name_id, tile_);
      visits.back().back().continues = visits.size() < pieces.size();
      descriptors += depth_ * visits.back().size();
    }
    if (!check_channel(descriptors, end.produces)) return false;

    ir::Channel channel{name_id, tile_, direction_of(end), -1, end.fifo, {}, end.pad_word};
    channel.chain.reserve(descriptors);
    for (const int object : objects_) {
      for (int i = 0; i < pieces.size(); ++i) {
        const RingLocks locks = pieces_[pieces[i]].locks;
        const int count = end.produces ? 1 : pieces_[pieces[i]].laps;
        append_visit(channel.chain, visits[i], object, {locks.acquired_by(!end.produces), count},
                     {locks.released_by(!end.produces), count});
      }
    }
    all_.ledger.add_channel(static_cast<ir::Channel&&>(channel), node_);
    return true;
  }

  /// Where pieces overlap, the whole arrives in runs, from each start or end of a piece to the next. A piece's space is
  /// taken before its first run, and its data is given after its last.
  constexpr bool add_overlapping_whole() {
    Vec<ir::Bd> visit;
    for (std::int64_t from = 0, to = bytes_; from < bytes_; from = to, to = bytes_) {
      ir::LockUse acquire, release;
      for (const Piece& piece : pieces_) {
        if (piece.offset == from) acquire = {piece.locks.space, piece.laps};
        for (const std::int64_t edge : {piece.offset, piece.offset + piece.bytes})
          if (edge > from) to = base::smaller(to, edge);
      }
      for (const Piece& piece : pieces_)
        if (piece.offset + piece.bytes == to) release = {piece.locks.data, piece.laps};
      const ir::Pattern words{from / hw::word_bytes, {{(to - from) / hw::word_bytes, 1}}};
      const Vec<ir::Bd> run = descriptors_for(words, hw::kind_of(tile_));
      if (run.empty()) return all_.no_descriptors(name_id_, tile_);
      append_visit(visit, run, 0, acquire, release);
    }
    if (!check_channel(depth_ * visit.size(), false)) return false;

    ir::Channel channel{name_id_, tile_, hw::Direction::s2mm, -1, graph_.ends[link_.whole].fifo, {}};
    for (const int object : objects_)
      append_visit(channel.chain, visit, object, visit[0].acquire, visit.back().release);
    all_.ledger.add_channel(static_cast<ir::Channel&&>(channel), node_);
    return true;
  }

  Allocation& all_;
  const ir::Graph& graph_;
  const ir::Link& link_;
  int node_;
  Coord tile_;
  std::int64_t bytes_;
  int depth_;
  ir::NameId name_id_;
  Vec<int> objects_;
  Vec<Piece> pieces_;
};

/// Links that fit in their own tile come first, so that the others borrow only what is spare.
constexpr bool allocate_links(Allocation& all) {
  Vec<int> large;
  for (int link = 0; link < all.graph.links.size(); ++link) {
    if (LinkAllocation one{all, link}; !one.fits_at_home()) {
      large.push(link);
    } else if (!one.run()) {
      return false;
    }
  }
  for (const int link : large)
    if (!LinkAllocation{all, link}.run()) return false;
  return true;
}

}  // namespace libsteel::passes
