#pragma once

#include <steel/compiler/analysis/overlap.hpp>
#include <steel/compiler/verify/model_run.hpp>

#include <cstdint>

namespace libsteel::passes {

/// Whether a drain can get ahead of a fill, at any word.
///
/// It feeds the fill one receiver's block at a time, and after each checks that the drain has not written past it.
class Overtaking : CallPass {
 public:
  constexpr Overtaking(const CallPass& pass, TransferId fill, TransferId drain)
      : CallPass(pass),
        held_(checked_),
        fill_(side_of(fill)),
        drain_(side_of(drain)),
        stop_(layout_.stops[fill]),
        words_(call_.transfers[fill].words.count()) {
    held_.limits[fill_.port] = layout_.starts[fill];
  }

  constexpr Answer run() {
    ModelState& state = held_.state;
    const int lead = state.cells.push(0), unread = state.add_counter(0);
    for (int port = 0; port < layout_.totals.size(); ++port) state.add_counter(0);
    ModelState::History history;
    for (int phase = -1; true;) {
      held_.finish();
      if (held_.outcome != Outcome::rests || state.counters[fill_.port] != 0) return Answer::unknown;
      const std::int64_t read = progress(fill_), written = progress(drain_);
      if (read >= words_) return Answer::no;
      if (written > base::larger<std::int64_t>(read, 0)) return Answer::yes;

      // A skip keeps the lead, and ends before the fill or a wait of the host does.
      if (std::exchange(phase, held_.phase) != held_.phase) history = {};
      const std::int64_t left = stop_ - held_.limits[fill_.port];
      state.cells[lead] = written - read;
      state.counters[unread] = left;
      note_awaited(&state.counters[unread + 1]);
      state.fast_forward(history);
      held_.pass_over(fill_.port, left - state.counters[unread]);
      held_.limits[fill_.port] += base::smaller(step(), state.counters[unread]);
    }
  }

 private:
  /// Where a transfer lies in the stream of its port, in words.
  struct Side {
    int port = 0;
    std::int64_t object = 0;
    std::int64_t lane = 0;     ///< where its end's object lies in each turn
    std::int64_t earlier = 0;  ///< what its end moves before it
  };

  [[nodiscard]] constexpr Side side_of(TransferId transfer) const {
    const Vec<ir::HostEnd>& ends = design_.host_ends;
    const int end = call_.transfers[transfer].end;
    Side side{ends[end].port, ends[end].object_bytes / hw::word_bytes};
    for (int other = 0; other < end; ++other)
      if (ends[other].port == side.port) side.lane += ends[other].object_bytes / hw::word_bytes;
    for (int other = 0; other < transfer; ++other)
      if (call_.transfers[other].end == end) side.earlier += call_.transfers[other].words.count();
    return side;
  }

  /// The words of the transfer that have moved; negative before it starts.
  [[nodiscard]] constexpr std::int64_t progress(const Side& side) const {
    const std::int64_t moved = held_.moved(side.port), turn = layout_.turns[side.port];
    const std::int64_t begun = base::smaller(base::larger<std::int64_t>(moved % turn - side.lane, 0), side.object);
    return moved / turn * side.object + begun - side.earlier;
  }

  /// By port: the words that the host still waits for in this phase.
  constexpr void note_awaited(std::int64_t* awaited) const {
    for (int port = 0; port < layout_.totals.size(); ++port) awaited[port] = 0;
    for (int transfer = 0; transfer < call_.transfers.size(); ++transfer) {
      if (call_.transfers[transfer].due != held_.phase) continue;
      const int port = held_.port_of(transfer);
      awaited[port] = base::larger(awaited[port], layout_.stops[transfer] - held_.moved(port));
    }
  }

  /// The words after which a receiver of the fill can first go on.
  [[nodiscard]] constexpr std::int64_t step() const {
    const Stream& stream = model_.streams[held_.state.action_of(fill_.port).cell];
    std::int64_t words = INT64_MAX;
    for (int i = stream.senders; i < stream.ends.size(); ++i)
      words = base::smaller(words, held_.state.counters[stream.ends[i]]);
    return base::larger<std::int64_t>(words, 1);
  }

  ModelRun held_;
  Side fill_, drain_;
  std::int64_t stop_, words_;
};

}  // namespace libsteel::passes
