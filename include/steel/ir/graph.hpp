#pragma once

#include <steel/base/numbers.hpp>
#include <steel/ir/kernel.hpp>
#include <steel/ir/names.hpp>
#include <steel/ir/pattern.hpp>
#include <steel/ir/sequence.hpp>
#include <steel/target/tile.hpp>

#include <cstdint>

/// A design as the user recorded it, before any decision. -1 is "none" in every index.
namespace libsteel::api::ir {

/// The tile of something that the placer may put where it likes.
inline constexpr Coord unpinned{-1, -1};

enum class Owner : std::uint8_t { none, worker, host, link };

/// One end of a fifo. Sizes, and the layout, count elements.
struct End {
  int fifo = 0;
  bool produces = false;
  std::int64_t size = 0;  ///< of an object at this end
  int depth = 0;          ///< 0: the fifo's
  Where where = {};
  Owner owner = Owner::none;
  int owner_index = -1;
  Coord tile = unpinned;         ///< of the host or the link that owns it
  bool stream_port = false;      ///< the worker moves words itself, and the end has no objects
  Pattern layout = {};           ///< the order in which its DMA visits memory
  std::int64_t laid_over = 0;    ///< the size of the array that `layout` visits; 0 without a layout
  bool size_is_chosen = false;   ///< a producer whose handle has been asked for, with objects of `size`
  int shares_channel_with = -1;  ///< a host end: the end whose shim channel it takes turns on
  std::uint32_t pad_word = 0;    ///< what the layout's padding sends
  bool left_to_kernels = false;  ///< the worker's kernels take and give its locks, where the checker cannot see
};

struct Fifo {
  NameId name_id = 0;
  Element element = {};
  std::int64_t size = 0;
  int depth = 2;
  Vec<int> producers = {};  ///< more than one only in a merge
  Vec<int> consumers = {};
  int drained = -1;  ///< the consumer that `ObjectFifo::drain` uses
  int repeat = 1;
  bool via_dma = false;
  Coord host_tile = unpinned;
  Coord storage = unpinned;        ///< of a fifo in shared memory
  Vec<std::uint8_t> initial = {};  ///< whole objects
};

/// Fifos that share one pool of objects. A table of constants has one part and no whole.
struct Link {
  int whole = -1;  ///< an end: a consumer in a split, a producer in a join
  Vec<int> parts = {};
  Vec<std::int64_t> offsets = {};  ///< of each part, in elements of the whole
  Where where = {};
  bool is_split_or_join = true;  ///< else it is a forward, whose one part may have any size
  bool may_overlap = false;      ///< a split whose parts may share elements

  /// The indices of the parts, in the order in which they lie in the whole.
  [[nodiscard]] constexpr Vec<int> by_offset() const {
    Vec<std::int64_t> keys;
    for (const std::int64_t offset : offsets) keys.push(-offset);
    return base::descending(keys);
  }
};

enum class SlotKind : std::uint8_t { end, buffer, lock, parameters };

struct SlotUse {
  SlotKind kind = SlotKind::end;
  int index = 0;

  friend constexpr bool operator==(SlotUse, SlotUse) = default;
};

struct Worker {
  NameId name_id = 0;
  Coord tile = unpinned;
  Vec<SlotUse> slots = {};
  Vec<NameId> parameters = {};  ///< by word
  Code code = {};
  int stack_bytes = 0;            ///< 0: what its kernels declare
  bool takes_parameters = false;  ///< each pass of its body starts by taking a lock that the host sets
  bool stateless = false;         ///< by the user's word
  int program = -1;               ///< once the code has been simplified and moved to `Graph::programs`
};

struct Buffer {
  NameId name_id = 0;
  Element element = {};
  std::int64_t size = 0;
  Coord tile = unpinned;
  Vec<std::uint8_t> initial = {};

  [[nodiscard]] constexpr std::int64_t bytes() const { return size * element.bytes; }
};

struct UserLock {
  NameId name_id = 0;
  Coord tile = {};
  int initial = 0;
};

struct UserBd {
  int buffer = 0;
  Pattern elements = {};
  int acquire = -1, acquire_count = 1;
  int release = -1, release_count = 1;
};

/// A DMA channel that the user chose.
struct UserChannel {
  NameId name_id = 0;  ///< of its first flow
  Coord tile = {};
  hw::Direction direction = hw::Direction::s2mm;
  int number = 0;
  int stream = 0;  ///< the lowest channel that flows join it to
  Vec<UserBd> chain = {};
};

/// The host's side of a fifo (`end`) or of a flow (`channel`). Transfers name one of these.
struct HostUse {
  int end = -1;
  int channel = -1;

  friend constexpr bool operator==(HostUse, HostUse) = default;
};

struct CascadeUse {
  int from = 0;
  int to = 0;
  Where where = {};
};

struct Graph {
  Target target;
  Names names;
  Vec<Fifo> fifos;
  Vec<End> ends;
  Vec<Link> links;
  Vec<Worker> workers;
  Vec<Buffer> buffers;
  Vec<UserLock> locks;
  Vec<UserChannel> channels;
  Vec<HostUse> host_uses;
  Vec<CascadeUse> cascades;
  Vec<Code> programs;
  Vec<Kernel> kernels;
  Vec<Source> sources;
  Vec<Sequence> sequences;

  [[nodiscard]] constexpr const Fifo& fifo_of(int end) const { return fifos[ends[end].fifo]; }
  /// "fifo 'in'"
  [[nodiscard]] constexpr Text name_of(int end) const { return names(fifo_of(end).name_id); }
  [[nodiscard]] constexpr int depth_of(int end) const {
    return ends[end].depth > 0 ? ends[end].depth : fifo_of(end).depth;
  }
  /// The bytes of memory behind one object of an end. Padding, or a layout that repeats, sends more than that.
  [[nodiscard]] constexpr std::int64_t stored_bytes(int end) const {
    const End& at = ends[end];
    return (at.laid_over > 0 ? at.laid_over : at.size) * fifos[at.fifo].element.bytes;
  }

  /// Whether the end is the whole of a split or join, with a layout that is applied to each piece in turn.
  [[nodiscard]] constexpr bool laid_per_piece(int end) const {
    const End& at = ends[end];
    if (at.owner != Owner::link || links[at.owner_index].whole != end || !links[at.owner_index].is_split_or_join)
      return false;
    bool each = !links[at.owner_index].may_overlap && at.laid_over > 0 && at.laid_over < at.size &&
                at.layout.count() == at.laid_over;
    for (const int part : links[at.owner_index].parts) each = each && stored_bytes(part) % stored_bytes(end) == 0;
    return each;
  }
  [[nodiscard]] constexpr std::int64_t whole_bytes(const Link& link) const {
    return laid_per_piece(link.whole) ? ends[link.whole].size * fifo_of(link.whole).element.bytes
                                      : stored_bytes(link.whole);
  }

  constexpr int add_end(int fifo, bool produces, Where where) {
    Fifo& of = fifos[fifo];
    const int end = ends.push({fifo, produces, of.size, 0, where});
    (produces ? of.producers : of.consumers).push(end);
    return end;
  }

  constexpr int add_link(int whole, Where where, bool is_split_or_join) {
    const int link = links.push({whole, {}, {}, where, is_split_or_join});
    if (whole >= 0) hand_over(whole, Owner::link, link);
    return link;
  }

  constexpr void add_part(int link, int end, std::int64_t offset) {
    links[link].parts.push(end);
    links[link].offsets.push(offset);
    hand_over(end, Owner::link, link);
  }

  constexpr void hand_over(int end, Owner owner, int owner_index) {
    ends[end].owner = owner;
    ends[end].owner_index = owner_index;
  }
};

}  // namespace libsteel::api::ir
