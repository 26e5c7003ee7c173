#pragma once

#include <steel/compiler/verify/check_opaque_settings.hpp>
#include <steel/compiler/verify/check_races.hpp>
#include <steel/compiler/verify/check_waits.hpp>

#include <cstdint>

namespace libsteel::passes {

/// Checks that a call moves whole objects, with descriptors that a shim can have.
class TransferCheck : CallPass {
 public:
  using CallPass::CallPass;

  constexpr bool run() { return check_objects() && check_descriptors(); }

 private:
  constexpr bool check_objects() {
    const Vec<ir::HostEnd>& ends = design_.host_ends;
    Vec<std::int64_t> bytes(ends.size());
    Vec<ir::Where> last(ends.size());
    for (int i = 0; i < call_.transfers.size(); ++i) {
      const Transfer& transfer = call_.transfers[i];
      bytes[transfer.end] += transfer.words.count() * hw::word_bytes;
      last[transfer.end] = transfer.where;
      if (i + 1 < call_.transfers.size() && call_.transfers[i + 1].issued == transfer.issued) continue;
      for (int end = 0; end < ends.size(); ++end) {
        const ir::HostEnd& at = ends[end];
        const bool shares = layout_.turns[at.port] * hw::word_bytes != at.object_bytes;
        if (bytes[end] % at.object_bytes != 0 && (shares || i + 1 == call_.transfers.size())) {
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
    for (const Transfer& transfer : call_.transfers) {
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
};

/// Expands a sequence for one call's shapes, and proves or refutes that the call ends, ends clean, and has no race on
/// host memory.
struct CallCheck : CheckedCall {
  constexpr CallCheck(const Checker& checker, const ir::Sequence& sequence, const ir::Shapes& shapes, Failure& failure,
                      ScalarTape* record = nullptr)
      : CheckedCall{checker, sequence,
                    expansion(*checker.model.design, sequence, shapes, failure).run(Expansion::joined, record), record},
        shapes_(shapes),
        failure_(failure) {}

  constexpr bool run() {
    RaceCheck races{*this, failure_};
    if (failure_ || !TransferCheck{*this, failure_}.run() || !WaitCheck{*this, failure_}.run() ||
        !OpaqueSettingCheck{*this, failure_}.run() || !races.run())
      return false;
    if (snapshot_fills.empty()) return true;
    const Call unrolled = expansion(*checker.model.design, sequence, shapes_, failure_).run(Expansion::unrolled);
    return !failure_ && races.check_snapshots(unrolled.transfers);
  }

 private:
  static constexpr Expansion expansion(const ir::Design& design, const ir::Sequence& sequence, const ir::Shapes& shapes,
                                       Failure& failure) {
    return {design.names, design.host_ends, design.host_ports, sequence, shapes, failure};
  }

  ir::Shapes shapes_;
  Failure& failure_;
};

}  // namespace libsteel::passes
