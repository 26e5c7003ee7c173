#pragma once

#include "sim/checks/guarded_objects.hpp"
#include "sim/engine/agenda.hpp"
#include "sim/model/dma.hpp"
#include "sim/model/memory.hpp"
#include "sim/model/stream.hpp"
#include "sim/simulator.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace libsteel::sim {

class Clock;

struct Tile {
  Tile(Array& array, Coord where);
  ~Tile();

  const Coord at;
  const hw::TileKind kind;
  std::vector<Bd> bds;
  std::vector<Lock> locks;
  std::vector<std::unique_ptr<Channel>> channels;
  std::unique_ptr<CoreActor> core;  ///< if it has a stand-in
  Source tokens;

  std::array<Arbiter, hw::arbiters> arbiters;
  std::array<std::uint32_t, hw::max_ports> masters{}, slaves{};
  std::array<std::uint32_t, std::size_t{hw::max_ports} * hw::slots_per_slave> slots{};
  std::array<std::uint32_t, 2> muxes{};  ///< by direction
  std::uint32_t core_control = hw::core_control::reset.mask();
  std::uint32_t cascade_control = 0;
  std::optional<std::uint32_t> trace_id;  ///< of its trace packets, once that is set

  Bd& bd(int id) { return bds[static_cast<std::size_t>(id)]; }
  [[nodiscard]] std::size_t channel_index(hw::Direction direction, int number) const {
    return static_cast<std::size_t>(direction) * channels.size() / 2 + static_cast<std::size_t>(number);
  }
  [[nodiscard]] Channel& channel(hw::Direction direction, int number) const {
    return *channels[channel_index(direction, number)];
  }
  /// The S2MM channel behind a master port, or null.
  [[nodiscard]] Channel* channel_at(hw::Port master) const;
};

/// The state of a partition. It does not move by itself: an `Engine` takes the steps on its agenda.
class Array {
 public:
  /// Keeps the reference. The configuration is the firmware's to write.
  explicit Array(const Setup& setup);

  Agenda agenda;
  /// Where a range of a tile's data memory lies. In a memory tile, it may go on into the tiles to its east.
  Byte* reach(Coord at, std::size_t offset, std::size_t bytes) {
    Byte* const object = hw::kind_of(at) == hw::TileKind::compute ? guarded.find(at, offset, bytes) : nullptr;
    return object != nullptr ? object : memories.reach(at, offset, bytes);
  }

  Memories memories;
  GuardedObjects guarded;
  Sink firmware_sink;
  Clock* clock = nullptr;                    ///< if it is timed
  std::span<const std::span<Byte>> buffers;  ///< the host's, during a run
  std::uint64_t era = 0;                     ///< counts the firmware's waits

  std::uint64_t unclaimed_tokens = 0;
  int extra_slack = 0;  ///< as in `OpenEnd`
  /// The part of it that a core's ports use at all times, so that the core need not stop at each word.
  [[nodiscard]] int port_slack() const { return clock == nullptr ? std::min(extra_slack, 256) : 0; }

  // Between the actors and the engine.
  std::vector<CoreActor*> ready_cores;
  std::vector<Source*> deferred_copies;
  bool defers_copies = false;
  std::uint32_t words_worth_deferring = 256;  ///< smaller blocks are copied sooner than handed to another thread
  bool cores_run_together = false;
  int burst = 64;  ///< how much an actor does in one step

  [[nodiscard]] Target target() const { return setup_.target; }
  [[nodiscard]] const Options& options() const { return setup_.options; }
  [[nodiscard]] const Labels& labels() const { return setup_.labels; }

  [[nodiscard]] Tile& tile(Coord at) const {
    return *tiles_[static_cast<std::size_t>(at.col) * Target::rows + static_cast<std::size_t>(at.row)];
  }
  [[nodiscard]] std::span<CoreActor* const> cores() const { return cores_; }
  [[nodiscard]] std::span<Channel* const> channels() const { return channels_; }
  [[nodiscard]] std::span<Channel* const> shim_channels() const { return shim_channels_; }
  [[nodiscard]] std::span<Source* const> sources() const { return sources_; }

  /// The lock that a descriptor of `viewer` means by an id, or null.
  [[nodiscard]] Lock* dma_lock(Tile& viewer, std::int64_t id) const;
  void receive_token(std::uint32_t word) const;

  [[nodiscard]] std::string name(const Lock& lock) const;
  /// The end of a sentence about whoever brought a lock to `value`.
  [[nodiscard]] std::string overflow(const Lock& lock, int value) const;

 private:
  void add_cores();
  void place_jobs();

  const Setup& setup_;
  std::vector<std::unique_ptr<Tile>> tiles_;
  std::vector<CoreActor*> cores_;
  std::vector<Channel*> channels_, shim_channels_;
  std::vector<Source*> sources_;
};

}  // namespace libsteel::sim
