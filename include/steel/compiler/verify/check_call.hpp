#pragma once

#include <steel/compiler/verify/check_opaque_settings.hpp>
#include <steel/compiler/verify/check_races.hpp>
#include <steel/compiler/verify/check_waits.hpp>

#include <cstdint>

namespace steel::passes {

constexpr Call expand(const ir::Design& design, const ir::Sequence& sequence, const ir::Shapes& shapes,
                      Failure& failure) {
  return Expansion{design.names, design.host_ends, design.host_ports, sequence, shapes, failure}.run();
}

/// Expands a sequence for one call's shapes, and proves or refutes that the call ends, ends clean, and has no race on
/// host memory.
class CallCheck {
 public:
  constexpr CallCheck(const Checker& checker, const ir::Sequence& sequence, const ir::Shapes& shapes, Failure& failure)
      : call(expand(*checker.model.design, sequence, shapes, failure)),
        layout(*checker.model.design, call),
        checker_(checker),
        design_(*checker.model.design),
        names_(design_.names),
        sequence_(sequence),
        shapes_(shapes),
        failure_(failure) {}

  Call call;
  Layout layout;
  Vec<Text> unproved;
  Vec<bool> implied_fills;           ///< see `WaitCheck`
  ModelState::History history;       ///< see `WaitCheck`
  bool modelled = false;             ///< see `WaitCheck`
  bool may_end_unclean = false;      ///< it moves data through a part that the model has not followed
  bool parameters_may_race = false;  ///< with those of the next call, in such a part
  Vec<int> snapshot_fills;           ///< the transfers that must read their tensor as it was before the call

  constexpr bool run() { return !failure_ && check_objects() && check_descriptors() && check_waits() && check_races(); }

 private:
  constexpr bool check_waits() {
    WaitCheck waits{checker_, sequence_, call, layout, unproved, failure_};
    const bool passed = waits.run();
    modelled = waits.modelled;
    implied_fills = waits.implied_fills;
    history = std::move(waits.history);
    return passed;
  }
  constexpr bool check_races() {
    OpaqueSettingCheck settings{checker_.model, call, !modelled && checker_.at_call, failure_};
    RaceCheck races{checker_, sequence_, call, layout, modelled, failure_};
    if (!settings.run() || !races.run()) return false;
    if (!races.snapshot_fills.empty()) {
      const Vec<Transfer> unrolled =
          Expansion{names_, design_.host_ends, design_.host_ports, sequence_, shapes_, failure_}.unrolled();
      if (failure_ || !races.check_snapshots(unrolled)) return false;
    }
    may_end_unclean = settings.moves_data || settings.sets_parameters;
    parameters_may_race = settings.sets_parameters;
    snapshot_fills = races.snapshot_fills;
    return true;
  }

  constexpr bool check_objects() {
    const Vec<ir::HostEnd>& ends = design_.host_ends;
    Vec<std::int64_t> bytes(ends.size());
    Vec<ir::Where> last(ends.size());
    for (int i = 0; i < call.transfers.size(); ++i) {
      const Transfer& transfer = call.transfers[i];
      bytes[transfer.end] += transfer.words.count() * hw::word_bytes;
      last[transfer.end] = transfer.where;
      if (i + 1 < call.transfers.size() && call.transfers[i + 1].issued == transfer.issued) continue;
      for (int end = 0; end < ends.size(); ++end) {
        const ir::HostEnd& at = ends[end];
        const bool shares = layout.turns[at.port] * hw::word_bytes != at.object_bytes;
        if (bytes[end] % at.object_bytes != 0 && (shares || i + 1 == call.transfers.size())) {
          return failure_("the call ", at.fills ? "fills " : "drains ", names_(at.name_id),
                          at.fills ? " with " : " of ", bytes[end] / at.element.bytes,
                          " elements, which is not a multiple of its objects of ", at.object_bytes / at.element.bytes,
                          names_.at(last[end]));
        }
        for (int other = 0; shares && other < end; ++other) {
          if (ends[other].port != at.port || bytes[other] / ends[other].object_bytes == bytes[end] / at.object_bytes)
            continue;
          return failure_(names_(ends[other].name_id), " and ", names_(at.name_id),
                          " share a shim channel, so they must move equally many objects, not ",
                          bytes[other] / ends[other].object_bytes, " and ", bytes[end] / at.object_bytes,
                          names_.at(transfer.where));
        }
      }
    }
    return true;
  }

  constexpr bool check_descriptors() {
    std::int64_t count = 0;
    for (const Transfer& transfer : call.transfers) {
      const ir::HostEnd& end = design_.host_ends[transfer.end];
      const Lowering lowering{transfer.words, hw::TileKind::shim};
      count += lowering.count();
      if (count > max_transfers)
        return failure_("the call needs more than ", max_transfers, " descriptors, ", lowering.count(), " of them for ",
                        names_(end.name_id), names_.at(transfer.where));
      if (design_.host_ports[end.port].packet < 0) continue;
      lowering.for_each([&](const Task& task) {
        if (task.words.count() * hw::word_bytes % end.object_bytes != 0)
          failure_("a fill of ", names_(end.name_id),
                   " takes descriptors that end inside an object, which its merge would tear apart",
                   names_.at(transfer.where));
      });
    }
    return !failure_;
  }

  const Checker& checker_;
  const ir::Design& design_;
  const ir::Names& names_;
  const ir::Sequence& sequence_;
  ir::Shapes shapes_;
  Failure& failure_;
};

}  // namespace steel::passes
