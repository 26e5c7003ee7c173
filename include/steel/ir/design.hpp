#pragma once

#include <steel/ir/kernel.hpp>
#include <steel/ir/names.hpp>
#include <steel/ir/pattern.hpp>
#include <steel/ir/sequence.hpp>
#include <steel/target/ports.hpp>

#include <cstdint>

/// A design after every decision is made: what an image holds for one target. -1 stands for "none" in every index.
namespace libsteel::api::ir {

/// Bytes of a tile's data memory.
struct Region {
  NameId name_id = 0;
  Coord tile;
  int address = 0;
  int bytes = 0;
  Vec<std::uint8_t> initial;  ///< empty, or written by the configuration
};

/// What a lock's value counts: a fifo's empty objects, its full ones, a worker's fresh parameters, or the user's own.
enum class LockRole : std::uint8_t { space, data, parameters, custom };

struct Lock {
  NameId name_id = 0;
  LockRole role = LockRole::custom;
  Coord tile;
  int id = 0;
  int initial = 0;
};

struct LockUse {
  int lock = -1;  ///< indexes the design's locks
  int count = 1;  ///< positive: taken before a descriptor's first word, or given after its last

  friend constexpr bool operator==(LockUse, LockUse) = default;
};

/// A buffer descriptor of a compute or memory tile.
struct Bd {
  int id = 0;
  int region = 0;
  Pattern words;  ///< from the region's start; legal for the tile
  LockUse acquire = {}, release = {};
  int packet = -1;         ///< the id in the header that it sends first
  bool continues = false;  ///< the packet goes on in the next descriptor, so TLAST is suppressed
};

/// A DMA channel that the configuration starts. Each descriptor links to the next, and the last to the first.
/// With no descriptors it is only routed.
struct Channel {
  NameId name_id = 0;
  Coord tile;
  hw::Direction direction = hw::Direction::s2mm;
  int number = 0;
  int stream = 0;  ///< channels and ports with the same number exchange data
  Vec<Bd> chain;
  std::uint32_t pad_word = 0;  ///< what its descriptors pad with; only a memory tile of npu2 has a choice
};

/// A shim channel, which sequences drive.
struct HostPort {
  NameId name_id = 0;
  Coord tile;
  hw::Direction direction = hw::Direction::mm2s;
  int number = 0;
  int stream = 0;
  int packet = -1;
};

/// The host's end of a fifo or a flow. Ends that share a port take turns on it, one object each, in their order here.
struct HostEnd {
  NameId name_id = 0;
  int port = 0;
  Element element;
  std::int64_t object_bytes = 0;
  bool fills = false;
};

/// One connection through one switch. With an arbiter it is packet-switched, and carries the packets of one id.
struct Connection {
  Coord tile;
  hw::Port slave, master;
  int stream = -1;  ///< none for a shim's task-complete tokens
  int arbiter = -1;
  int select = 0;
  int packet = 0;
  bool drop_header = false;
};

/// What a core knows of one fifo end, buffer, lock or block of parameters.
struct Slot {
  NameId name_id = 0;
  int acquire = -1, release = -1;  ///< locks
  Vec<int> objects;                ///< regions, in ring order
};

struct CoreConfig {
  NameId name_id = 0;
  Coord tile;
  int program = 0;
  Vec<Slot> slots;
  /// The region for the core's table of 32-bit words, which the backend fills. Word s is the index of slot s's record:
  /// acquire lock, release lock, number of objects, then each object's address, all as the core sees them.
  int table = 0;
  int data = 0;  ///< the region for stack and static data
  int stream_in = -1, stream_out = -1;
  bool stateless = false;  ///< by the user's word, no call depends on what an earlier one left in it
};
inline constexpr int table_words_per_slot = 4;  ///< and one for each object

/// Between two cores; `to` is directly south or east of `from`.
struct Cascade {
  int from = 0;
  int to = 0;
};

/// Where one core keeps one run-time parameter.
struct ParameterCopy {
  NameId name_id = 0;
  int core = 0;
  int slot = 0;  ///< if it has an acquire lock, the core takes that before each pass of its body
  int word = 0;
};

struct Design {
  Target target;
  Names names;

  Vec<Region> regions;
  Vec<Lock> locks;
  Vec<Channel> channels;
  Vec<HostPort> host_ports;
  Vec<HostEnd> host_ends;
  Vec<Connection> connections;
  Vec<CoreConfig> cores;
  Vec<Cascade> cascades;
  Vec<ParameterCopy> parameters;

  Vec<Code> programs;  ///< distinct: equal cores share one
  Vec<Kernel> kernels;
  Vec<Source> sources;
  Vec<Sequence> sequences;

  Vec<Text> unproved;  ///< what the checker could neither prove nor refute
  Vec<Header> headers;
};

}  // namespace libsteel::api::ir
