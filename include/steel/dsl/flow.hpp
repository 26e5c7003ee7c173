#pragma once

#include <steel/dsl/buffer.hpp>
#include <steel/dsl/transfer.hpp>

/// The low level, for experts: locks, descriptors and routes between chosen channels. It is checked like the rest.
namespace libsteel::api {

/// A counter from 0 to 63, in a compute or memory tile.
class Lock : public detail::Handle<ir::UserLock> {
 public:
  constexpr Lock() = default;
  constexpr Lock(Program& program, const Name& name, Coord tile, int initial = 0)
      : Handle(builder_of(program), builder_of(program).add_lock(label_of(name), tile, initial)) {}

  /// In a worker: waits until the lock is at least `count`, and subtracts that.
  constexpr void acquire(int count = 1, detail::Location location = detail::Location::current()) const {
    builder_of(*this).take(id_of(*this), count, location);
  }
  constexpr void release(int count = 1, detail::Location location = detail::Location::current()) const {
    builder_of(*this).give(id_of(*this), count, location);
  }

  friend constexpr void bind_to_worker(const Lock& lock) { builder_of(lock).bind(id_of(lock)); }
};

/// One step of a DMA channel: a pattern over a pinned buffer, between an optional acquire and release.
class Descriptor {
 public:
  constexpr Descriptor() = default;
  template <StaticArray A>
  constexpr Descriptor(const Buffer<A>& buffer, const TensorAccessPattern<std::type_identity_t<A>>& pattern = {})
      : bd_{id_of(buffer).index, untyped(pattern).plain()}, problem_(pattern.problem()) {}

  [[nodiscard]] constexpr Descriptor acquire(const Lock& lock, int count = 1) const {
    Descriptor result = *this;
    result.bd_.acquire = id_of(lock).index;
    result.bd_.acquire_count = count;
    return result;
  }
  [[nodiscard]] constexpr Descriptor release(const Lock& lock, int count = 1) const {
    Descriptor result = *this;
    result.bd_.release = id_of(lock).index;
    result.bd_.release_count = count;
    return result;
  }

 private:
  friend class Flow;
  ir::UserBd bd_;
  const char* problem_ = "it is over no buffer";
};

using DmaChannel = ir::DmaChannel;

constexpr DmaChannel dma(Coord tile, int channel) { return {tile, channel}; }

/// A route from a sending DMA channel to a receiving one. Flows from one channel are a broadcast; flows into one
/// are packet-switched, a packet for each descriptor. A shim's side is filled or drained by the Runtime.
class Flow : public detail::Handle<ir::UserFlow>, public detail::HostSide<Flow, void> {
 public:
  constexpr Flow() = default;
  constexpr Flow(Program& program, DmaChannel from, DmaChannel to,
                 detail::Location location = detail::Location::current())
      : Handle(builder_of(program), builder_of(program).add_flow(from, to, location)) {}

  /// What the sending channel does, round and round.
  constexpr Flow sends(const base::Vec<Descriptor>& chain) const { return run(hw::Direction::mm2s, chain); }
  /// What the receiving channel does, round and round.
  constexpr Flow receives(const base::Vec<Descriptor>& chain) const { return run(hw::Direction::s2mm, chain); }

 private:
  [[nodiscard]] constexpr Flow run(hw::Direction direction, const base::Vec<Descriptor>& chain) const {
    base::Vec<ir::UserBd> records;
    const char* problem = nullptr;
    for (const Descriptor& descriptor : chain) {
      records.push(descriptor.bd_);
      if (problem == nullptr) problem = descriptor.problem_;
    }
    builder_of(*this).set_chain(id_of(*this), direction, records, problem);
    return *this;
  }
};

}  // namespace libsteel::api
