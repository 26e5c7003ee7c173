#pragma once

#include <steel/compiler/analysis/overlap.hpp>
#include <steel/compiler/verify/model_run.hpp>

#include <cstdint>

namespace libsteel::passes {

/// Makes the host wait for a fill whose words a drain of a later phase overwrites, just before that phase. It does so
/// only where the model has seen the fill end by then; the others are left to `RaceCheck`.
///
/// A fill is also due once a whole queue of later ones has ended. The host has then waited for it anyway, to make
/// room, and so no drain is compared with more than a few fills of each end.
class ReadBack : CallPass {
 public:
  using CallPass::CallPass;

  constexpr void run() {
    if (checked_.progress.empty()) return;
    lanes_.resize(design_.host_ends.size());
    for (TransferId id = 0; id < call_.transfers.size(); ++id) {
      const Transfer& transfer = call_.transfers[id];
      if (transfer.issued - 1 != before_) begin_phase(transfer.issued);
      const ir::HostEnd& end = design_.host_ends[transfer.end];
      if (!end.fills) {
        await_overwritten(transfer);
      } else if (!model_.is_opaque(end.port)) {
        lanes_[transfer.end].fills.push(id);
      }
    }
  }

 private:
  /// The fills of one end. Those before `ended` had ended before this phase, and those before `retired` are due.
  struct Lane {
    Vec<TransferId> fills;
    int retired = 0, ended = 0;
  };

  constexpr void begin_phase(int phase) {
    before_ = phase - 1;
    for (int end = 0; end < lanes_.size(); ++end) {
      Lane& lane = lanes_[end];
      const std::int64_t moved = checked_.progress_at(before_, design_.host_ends[end].port).moved;
      while (lane.ended < lane.fills.size() && layout_.stops[lane.fills[lane.ended]] <= moved) ++lane.ended;
      while (lane.ended - lane.retired > hw::queue_depth) await(call_.transfers[lane.fills[lane.retired++]]);
    }
  }

  constexpr void await_overwritten(const Transfer& drain) {
    for (const Lane& lane : lanes_) {
      for (int i = lane.retired; i < lane.ended; ++i) {
        Transfer& fill = call_.transfers[lane.fills[i]];
        if (fill.due != never || fill.argument != drain.argument) continue;
        std::int64_t budget = steps_per_pair;
        if (overlap(fill.words, drain.words, budget) != Answer::no) await(fill);
      }
    }
  }

  constexpr void await(Transfer& fill) {
    if (fill.due == never && checked_.sequence.arguments[fill.argument].access != ir::Access::in) fill.due = before_;
  }

  static constexpr std::int64_t steps_per_pair = 1 << 10;

  Vec<Lane> lanes_;  ///< by end
  int before_ = -1;  ///< the phase before that of the newest transfer
};

}  // namespace libsteel::passes
