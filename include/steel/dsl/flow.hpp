#pragma once

#include <steel/dsl/buffer.hpp>
#include <steel/dsl/transfer.hpp>

/// The low level, for experts: locks, descriptors and routes between chosen channels. It is checked like the rest.
namespace steel {

/// A counter from 0 to 63, in a compute or memory tile.
class Lock {
 public:
  constexpr Lock() = default;
  constexpr Lock(Program& program, Name name, Coord tile, int initial = 0)
      : recorder_(&program.recorder()),
        index_(recorder_->graph.locks.push({recorder_->add_subject(ir::SubjectKind::lock, name), tile, initial})) {}

  /// In a worker: waits until the lock is at least `count`, and subtracts that.
  constexpr void acquire(int count = 1, detail::Location location = detail::Location::current()) const {
    recorder_->emit_on(slot_use(), {.code = ir::Opcode::take, .imm = count}, location);
  }
  constexpr void release(int count = 1, detail::Location location = detail::Location::current()) const {
    recorder_->emit_on(slot_use(), {.code = ir::Opcode::give, .imm = count}, location);
  }

  [[nodiscard]] constexpr ir::SlotUse slot_use() const { return {ir::SlotKind::lock, recorder_.vouch(index_)}; }

 private:
  detail::Assigned<detail::Recorder> recorder_;
  int index_ = 0;
};

/// One step of a DMA channel: a pattern over a pinned buffer, between an optional acquire and release.
class Descriptor {
 public:
  constexpr Descriptor() = default;
  template <StaticArray A>
  constexpr Descriptor(const Buffer<A>& buffer, const TensorAccessPattern<std::type_identity_t<A>>& pattern = {})
      : bd_{buffer.slot_use().index, pattern.plain()}, problem_(pattern.problem()) {}

  [[nodiscard]] constexpr Descriptor acquire(const Lock& lock, int count = 1) const {
    Descriptor result = *this;
    result.bd_.acquire = lock.slot_use().index;
    result.bd_.acquire_count = count;
    return result;
  }
  [[nodiscard]] constexpr Descriptor release(const Lock& lock, int count = 1) const {
    Descriptor result = *this;
    result.bd_.release = lock.slot_use().index;
    result.bd_.release_count = count;
    return result;
  }

 private:
  friend class Flow;
  ir::UserBd bd_;
  const char* problem_ = "it is over no buffer";
};

struct DmaChannel {
  Coord tile;
  int number = 0;
};

constexpr DmaChannel dma(Coord tile, int channel) { return {tile, channel}; }

/// A route from a sending DMA channel to a receiving one. Flows from one channel are a broadcast; flows into one
/// are packet-switched, a packet for each descriptor. A shim's side is filled or drained by the Runtime.
class Flow : public detail::HostSide<Flow, void> {
 public:
  constexpr Flow() = default;
  constexpr Flow(Program& program, DmaChannel from, DmaChannel to,
                 detail::Location location = detail::Location::current())
      : recorder_(&program.recorder()) {
    const int subject = recorder_->add_subject(ir::SubjectKind::flow,
                                               base::text(from.tile, ":", from.number, " to ", to.tile, ":", to.number),
                                               recorder_->where(location));
    from_ = channel(subject, from, hw::Direction::mm2s);
    to_ = channel(subject, to, hw::Direction::s2mm);
    base::Vec<ir::UserChannel>& channels = recorder_->graph.channels;
    const int a = channels[from_].stream, b = channels[to_].stream;
    for (ir::UserChannel& joined : channels)
      if (joined.stream == a || joined.stream == b) joined.stream = a < b ? a : b;
  }

  /// What the sending channel does, round and round.
  constexpr Flow sends(const base::Vec<Descriptor>& chain) const { return run(from_, chain); }
  /// What the receiving channel does, round and round.
  constexpr Flow receives(const base::Vec<Descriptor>& chain) const { return run(to_, chain); }

  [[nodiscard]] constexpr detail::Recorder& recorder() const { return *recorder_; }
  [[nodiscard]] constexpr int host_use(bool fills, ir::Where where) const {
    const int index = fills ? from_ : to_;
    const ir::UserChannel& side = recorder_->graph.channels[index];
    if (side.tile.row != 0)
      recorder_->fail(where, fills ? "fills " : "drains ", recorder_->graph.names(side.subject), ", but ", side.tile,
                      " is not a shim tile");
    return detail::host_use(recorder_->graph, {.channel = index});
  }

 private:
  [[nodiscard]] constexpr int channel(int subject, DmaChannel at, hw::Direction direction) const {
    base::Vec<ir::UserChannel>& channels = recorder_->graph.channels;
    for (int i = 0; i < channels.size(); ++i)
      if (channels[i].tile == at.tile && channels[i].number == at.number && channels[i].direction == direction)
        return i;
    return channels.push({subject, at.tile, direction, at.number, channels.size()});
  }

  [[nodiscard]] constexpr Flow run(int index, const base::Vec<Descriptor>& chain) const {
    ir::UserChannel& side = recorder_->graph.channels[index];
    const ir::Names& names = recorder_->graph.names;
    side.chain.clear();
    for (const Descriptor& descriptor : chain) {
      if (descriptor.problem_ != nullptr)
        recorder_->failure(names(side.subject), " has a pattern that is not valid: ", descriptor.problem_,
                           names.at(side.subject));
      side.chain.push(descriptor.bd_);
    }
    return *this;
  }

  detail::Assigned<detail::Recorder> recorder_;
  int from_ = 0;
  int to_ = 0;
};

}  // namespace steel
