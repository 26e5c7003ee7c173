#pragma once

#include <steel/compiler/verify/in_place.hpp>

#include <cstdint>

namespace libsteel::passes {

/// Makes sure that no two transfers of a call race on host memory. Where a drain is not proved to stay behind a fill,
/// the fill reads a snapshot of its tensor instead, or the host waits for it; if neither can be done the call is
/// refused.
class RaceCheck : CallPass {
 public:
  using CallPass::CallPass;

  /// Compares each transfer with the earlier ones of other ends that may still be under way.
  constexpr bool run() {
    struct Open {
      TransferId transfer = 0;
      std::int64_t last = 0;
    };
    Vec<Vec<Open>> open(design_.host_ends.size());

    for (int later = 0; later < call_.transfers.size(); ++later) {
      const Transfer& transfer = call_.transfers[later];
      if (checked_.sequence.arguments[transfer.argument].access == ir::Access::in) continue;
      const std::int64_t last = transfer.words.last();
      for (int end = 0; end < open.size(); ++end) {
        if (end == transfer.end) continue;
        budget_ -= open[end].size();
        if (budget_ < 0) return out_of_budget(transfer);
        int kept = 0;
        for (const Open earlier : open[end]) {
          const Transfer& other = call_.transfers[earlier.transfer];
          if (other.due < transfer.issued) continue;
          open[end][kept++] = earlier;
          const bool near = other.argument == transfer.argument && other.words.offset <= last &&
                            transfer.words.offset <= earlier.last;
          if (near && !check_pair(earlier.transfer, later)) return false;
        }
        open[end].resize(kept);
      }
      open[transfer.end].push({later, last});
    }
    return true;
  }

  /// After `run`. A snapshot holds the old values, which is wrong for a fill that is queued behind a drain of the same
  /// words. Joining transfers has lost that order, so this takes them `unrolled`.
  constexpr bool check_snapshots(const Vec<Transfer>& unrolled) {
    Vec<int> snapshot_ends, drains;
    for (const int fill : checked_.snapshot_fills) snapshot_ends.push_if_new(call_.transfers[fill].end);
    for (int index = 0; index < unrolled.size(); ++index) {
      const Transfer& transfer = unrolled[index];
      if (!drains.empty() && unrolled[drains[0]].issued != transfer.issued) drains.clear();
      if (!design_.host_ends[transfer.end].fills) drains.push(index);
      if (snapshot_ends.find(transfer.end) < 0) continue;
      budget_ -= drains.size();
      if (budget_ < 0) return out_of_budget(transfer);
      for (const int earlier : drains) {
        const Transfer& drain = unrolled[earlier];
        if (drain.argument != transfer.argument || overlap(drain.words, transfer.words, budget_) == Answer::no)
          continue;
        return failure_(
            "the fill of ", names_(design_.host_ends[transfer.end].name_id), " reads elements of argument ",
            transfer.argument + 1, " before the drain of ", names_(design_.host_ends[drain.end].name_id),
            " is sure to have written them; finish a TaskGroup between the two, or queue the fill first if ",
            "it is to read the old values", names_.at(transfer.where));
      }
    }
    return true;
  }

 private:
  constexpr bool out_of_budget(const Transfer& transfer) {
    return !checker_.at_call ||
           failure_("the transfers on argument ", transfer.argument + 1,
                    " of the call are too many, or too intricate, ",
                    "to rule out a race between them; finish a TaskGroup now and then", names_.at(transfer.where));
  }

  constexpr bool check_pair(TransferId earlier, TransferId later) {
    const Transfer &a = call_.transfers[earlier], &b = call_.transfers[later];
    const ir::HostEnd &x = design_.host_ends[a.end], &y = design_.host_ends[b.end];
    const Answer meet = x.fills && y.fills ? Answer::no : overlap(a.words, b.words, budget_);
    if (meet == Answer::no) return true;
    if (meet == Answer::unknown) return out_of_budget(b);
    const int bytes = checked_.sequence.arguments[a.argument].element.bytes;
    const Text what = base::text(ir::contiguous(a.words) && ir::contiguous(b.words) ? "elements " : "some of elements ",
                                 base::larger(a.words.offset, b.words.offset) * hw::word_bytes / bytes, " to ",
                                 (base::smaller(a.words.last(), b.words.last()) + 1) * hw::word_bytes / bytes - 1,
                                 " of argument ", a.argument + 1);
    if (!x.fills && !y.fills)
      return failure_(what, " are written twice, by the drains of ", names_(x.name_id), " and ", names_(y.name_id),
                      ", in no fixed order", names_.at(b.where));
    if (y.fills && (checked_.sequence.arguments[a.argument].access == ir::Access::out || a.issued < b.issued))
      return failure_("the fill of ", names_(y.name_id), " reads ", what, " before the drain of ", names_(x.name_id),
                      " is sure to have written them; finish a TaskGroup between the two", names_.at(b.where));
    return check_in_place(x.fills ? earlier : later, x.fills ? later : earlier, what);
  }

  /// A drain may overwrite what a fill reads if it cannot get there first: it starts only when the fill has ended, or
  /// both go the same way and it never gets ahead.
  constexpr bool check_in_place(TransferId fill, TransferId drain, const Text& what) {
    Transfer& reader = call_.transfers[fill];
    const Transfer& writer = call_.transfers[drain];
    if (reader.due < writer.issued || (!checked_.snapshot_fills.empty() && checked_.snapshot_fills.back() == fill))
      return true;
    // One run of the model says nothing of the other orders at a merge.
    const bool followed = checked_.modelled && !model_.has_merge() && !is_opaque(reader) && !is_opaque(writer);
    Answer overtakes = Answer::unknown;
    if (followed && (++proofs_ <= max_proofs || (checker_.at_call && reads_results(reader)))) {
      ModelRun held{checked_};
      held.limits[held.port_of(fill)] = layout_.stops[fill] - 1;
      held.finish();
      if (held.outcome == Outcome::rests && held.moved(held.port_of(drain)) <= layout_.starts[drain]) return true;
      if (reader.words == writer.words) overtakes = Overtaking{*this, fill, drain}.run();
      if (overtakes == Answer::no && visits_once(reader.words)) return true;
    }
    if (overtakes != Answer::yes) {
      if (!checker_.at_call) return true;
      if (!reads_results(reader)) {
        checked_.snapshot_fills.push(fill);
        return true;
      }
      // If the fill cannot end by then, that is a hang, which the model would have seen if it could follow.
      if (reader.issued < writer.issued && (!checked_.modelled || is_opaque(reader))) {
        reader.due = writer.issued - 1;
        return true;
      }
    }
    return failure_("the drain of ", names_(design_.host_ends[writer.end].name_id), " may overwrite ", what,
                    " before the fill of ", names_(design_.host_ends[reader.end].name_id), " has read them",
                    fill > drain ? "; to read its results, finish a TaskGroup between the two" : "",
                    names_.at(writer.where));
  }

  [[nodiscard]] constexpr bool is_opaque(const Transfer& transfer) const {
    return model_.is_opaque(design_.host_ends[transfer.end].port);
  }

  /// Whether the fill may read what a drain of an earlier phase has written, which a snapshot lacks.
  constexpr bool reads_results(const Transfer& fill) {
    for (const Transfer& drain : call_.transfers) {
      if (drain.issued >= fill.issued) return false;
      if (!design_.host_ends[drain.end].fills && drain.argument == fill.argument &&
          overlap(drain.words, fill.words, budget_) != Answer::no)
        return true;
    }
    return false;
  }

  /// Each proof runs the whole call, so later overlaps get a snapshot if they can.
  static constexpr int max_proofs = 64;
  /// For pairs of transfers and the search for their common words.
  static constexpr std::int64_t steps_at_compile = 1 << 18, steps_at_call = 1 << 30;

  std::int64_t budget_ = checker_.at_call ? steps_at_call : steps_at_compile;
  int proofs_ = 0;
};

}  // namespace libsteel::passes
