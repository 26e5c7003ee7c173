#pragma once

#include <steel/passes/build_model.hpp>
#include <steel/passes/explain.hpp>
#include <steel/passes/overlap.hpp>
#include <steel/passes/unfinished.hpp>

#include <cstdint>

namespace steel::passes {

/// The turns that the model gets before a verdict is "unproved". Compiling has fewer: it may be constant evaluation.
inline constexpr std::int64_t turns_at_compile = 400'000, turns_at_call = 50'000'000;

/// A design's model, at rest after its configuration: where each call starts, and must end.
class Checker {
 public:
  constexpr Checker(const ir::Design& design, std::int64_t turns)
      : model(ModelBuilder{design}.run()), at_rest(model, turns) {
    if (!model.opaque) outcome = at_rest.run();
  }
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;
  constexpr ~Checker() = default;

  Model model;
  Machine at_rest;
  Outcome outcome = Outcome::unknown;
};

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
        model_(checker.model),
        design_(*model_.design),
        names_(design_.names),
        sequence_(sequence),
        failure_(failure) {}

  Call call;
  Layout layout;
  Vec<Text> doubts;
  bool modelled = false;  ///< the model has played the call to its end

  constexpr bool run() { return !failure_ && check_objects() && check_descriptors() && rehearse() && check_races(); }

 private:
  constexpr void doubt(const auto&... parts) {
    if (const Text said = base::text(parts...); doubts.find(said) < 0) doubts.push(said);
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
          return failure_("the call ", at.fills ? "fills " : "drains ", names_(at.subject),
                          at.fills ? " with " : " of ", bytes[end] / at.element.bytes,
                          " elements, which is not a multiple of its objects of ", at.object_bytes / at.element.bytes,
                          names_.at(last[end]));
        }
        for (int other = 0; shares && other < end; ++other) {
          if (ends[other].port != at.port || bytes[other] / ends[other].object_bytes == bytes[end] / at.object_bytes)
            continue;
          return failure_(names_(ends[other].subject), " and ", names_(at.subject),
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
                        names_(end.subject), names_.at(transfer.where));
      if (design_.host_ports[end.port].packet < 0) continue;
      lowering.for_each([&](const Task& task) {
        if (task.words.count() * hw::word_bytes % end.object_bytes != 0)
          failure_("a fill of ", names_(end.subject),
                   " takes descriptors that end inside an object, which its merge would tear apart",
                   names_.at(transfer.where));
      });
    }
    return !failure_;
  }

  constexpr bool rehearse() {
    if (model_.opaque) return true;
    Rehearsal play{model_, call, layout, checker_.at_rest};
    const Explanation why{model_, call, layout, checker_.at_rest, play};
    play.outcome = checker_.outcome;
    for (int unread = 0; play.outcome == Outcome::rests && play.phase + 1 < call.phases.size();) {
      if (!check_settings(play)) return false;
      play.begin_next_phase();
      if (!play.settle() && play.outcome == Outcome::rests) return failure_(why.hang(play.stuck()));
      await_read_back(play, unread);
    }
    if (play.outcome == Outcome::unknown) {
      doubt("that a call of '", sequence_.name, "' ends: its waits follow no pattern that the checker can leap over");
      return true;
    }
    if (play.outcome != Outcome::rests) return failure_(why.fault());
    if (!clean(play.machine)) return failure_(why.leftover());
    check_merges();
    return modelled = true;
  }

  /// A wait also covers the fills that have finished by then, if a later drain might overwrite what they read.
  constexpr void await_read_back(const Rehearsal& play, int& oldest) {
    if (play.phase + 1 == call.phases.size()) return;
    for (int i = oldest; i < call.transfers.size() && call.transfers[i].issued <= play.phase; ++i) {
      Transfer& transfer = call.transfers[i];
      const bool exposed = transfer.due == never && sequence_.arguments[transfer.argument].access != ir::Access::in;
      if (exposed && play.complete(i)) transfer.due = play.phase;
      if (i == oldest && (!exposed || transfer.due != never)) ++oldest;
    }
  }

  /// When a parameter is set again, its workers must have done with the old value.
  constexpr bool check_settings(const Rehearsal& play) {
    Vec<bool> behind;
    for (const Setting& setting : call.phases[play.phase + 1].settings) {
      for (int copy = 0; copy < design_.parameters.size(); ++copy) {
        const ir::ParameterCopy& kept = design_.parameters[copy];
        if (kept.subject != setting.parameter || play.machine.cells[model_.parameter_cell(copy) + 1] == 0) continue;
        if (behind.empty()) behind = unfinished(model_, play);
        const int actor = model_.actors.size() - design_.cores.size() + kept.core, place = model_.place_of(actor);
        const int lock = design_.cores[kept.core].slots[kept.slot].acquire;
        const bool waits =
            lock >= 0 ? play.machine.cells[lock] == 0 : play.machine.cells[place] == checker_.at_rest.cells[place];
        if (waits && !behind[actor]) continue;
        return failure_("the runtime sets ", names_(setting.parameter), " again while ",
                        names_(design_.cores[kept.core].subject),
                        " may still need its old value; drain what that worker makes first", names_.at(setting.where));
      }
    }
    return true;
  }

  /// Whether the array is as the call found it. A producer may have taken its next empty objects early.
  constexpr bool clean(const Machine& now) {
    const Machine& before = checker_.at_rest;
    Vec<std::int64_t> cells = now.cells;
    bool same = now.counters == before.counters;
    for (const Action& action : model_.actions) {
      if (action.act != Act::acquire || cells[action.other] == before.cells[action.other]) continue;
      same = same && design_.locks[action.cell].role == ir::LockRole::space &&
             cells[action.other] > before.cells[action.other];
      cells[action.cell] += std::exchange(cells[action.other], before.cells[action.other]) - before.cells[action.other];
    }
    for (int cell = 0; cell < model_.first_parameter && same; ++cell) same = cells[cell] == before.cells[cell];
    for (const int cell : model_.lasting)
      if (now.cells[cell] != before.cells[cell])
        doubt("that a second call ends: a variable that decides what a worker waits for keeps its value");
    return same;
  }

  /// The order at a merge cannot matter if what lies behind it has no other tie to its senders.
  constexpr void check_merges() {
    for (const Stream& merge : model_.streams) {
      if (merge.holder < 0) continue;
      const Vec<int> part = parts_without(merge);
      bool free = call.phases.size() == 1;
      for (int i = 0; i < merge.senders; ++i) {
        const Actor& sender = model_.actors[merge.ends[i]];
        free = free && part[merge.ends[i]] != part[merge.ends.back()];
        for (int action = sender.first; action + 2 < sender.end;
             ++action)  // it must not wait in the middle of a packet
          free = free && (model_.actions[action].act != Act::move || model_.actions[action].other == 0 ||
                          model_.actions[action + 1].act == Act::move);
      }
      if (!free)
        doubt("that a call of '", sequence_.name, "' ends in every order of the packets of ",
              names_(model_.actors[merge.ends.back()].subject));
    }
  }

  /// A label for each actor, equal for those that locks and streams other than `cut` connect.
  [[nodiscard]] constexpr Vec<int> parts_without(const Stream& cut) const {
    Vec<int> parent, user(design_.locks.size());  // user: plus one
    const auto root = [&](int actor) {
      while (parent[actor] != actor) actor = parent[actor] = parent[parent[actor]];
      return actor;
    };
    for (int actor = 0; actor < model_.actors.size(); ++actor) {
      parent.push(actor);
      for (int i = model_.actors[actor].first; i < model_.actors[actor].end; ++i) {
        if (model_.actions[i].act > Act::release) continue;
        int& other = user[model_.actions[i].cell];
        if (other > 0) parent[root(other - 1)] = root(actor);
        other = actor + 1;
      }
    }
    for (const Stream& stream : model_.streams)
      for (const int end : stream.ends)
        if (&stream != &cut) parent[root(end)] = root(stream.ends[0]);
    for (int actor = 0; actor < parent.size(); ++actor) parent[actor] = root(actor);
    return parent;
  }

  /// Compares each transfer with the earlier ones of other ends that may still be under way.
  constexpr bool check_races() {
    struct Open {
      int transfer = 0;
      std::int64_t last = 0;
    };
    Vec<Vec<Open>> open(design_.host_ends.size());
    int pairs = 0;
    for (int later = 0; later < call.transfers.size(); ++later) {
      const Transfer& transfer = call.transfers[later];
      if (sequence_.arguments[transfer.argument].access == ir::Access::in) continue;
      const std::int64_t last = transfer.words.last();
      for (int end = 0; end < open.size(); ++end) {
        if (end == transfer.end) continue;
        pairs += open[end].size();
        if (pairs > max_pairs)
          return doubt("that the transfers of '", sequence_.name, "' do not overlap: they are too many"), true;
        int kept = 0;
        for (const Open earlier : open[end]) {
          const Transfer& other = call.transfers[earlier.transfer];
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

  constexpr bool check_pair(int earlier, int later) {
    const Transfer &a = call.transfers[earlier], &b = call.transfers[later];
    const ir::HostEnd &x = design_.host_ends[a.end], &y = design_.host_ends[b.end];
    const Answer meet = x.fills && y.fills ? Answer::no : overlap(a.words, b.words);
    if (meet == Answer::no) return true;
    const int bytes = sequence_.arguments[a.argument].element.bytes;
    const Text what = base::text(ir::contiguous(a.words) && ir::contiguous(b.words) ? "elements " : "some of elements ",
                                 base::larger(a.words.offset, b.words.offset) * hw::word_bytes / bytes, " to ",
                                 (base::smaller(a.words.last(), b.words.last()) + 1) * hw::word_bytes / bytes - 1,
                                 " of argument ", a.argument + 1);
    if (meet == Answer::unknown)
      return doubt("that ", names_(x.subject), " and ", names_(y.subject), " do not both touch ", what), true;
    if (!x.fills && !y.fills)
      return failure_(what, " are written twice, by the drains of ", names_(x.subject), " and ", names_(y.subject),
                      ", in no fixed order", names_.at(b.where));
    if (y.fills && (sequence_.arguments[a.argument].access == ir::Access::out || a.issued < b.issued))
      return failure_("the fill of ", names_(y.subject), " reads ", what, " before the drain of ", names_(x.subject),
                      " is sure to have written them; finish a TaskGroup between the two", names_.at(b.where));
    return check_in_place(x.fills ? earlier : later, x.fills ? later : earlier, what);
  }

  /// A drain may overwrite what a fill reads if it cannot get there first: held up by one word, the fill must hold up
  /// the drain's first word too, or, where both go the same way, the drain's word at the same place.
  constexpr bool check_in_place(int fill, int drain, const Text& what) {
    const Text who = base::text("the drain of ", names_(design_.host_ends[call.transfers[drain].end].subject));
    const Text whom = base::text(" before the fill of ", names_(design_.host_ends[call.transfers[fill].end].subject),
                                 " has read them");
    const auto lead = [&](std::int64_t read) {  // what the drain writes when the fill stops after `read` words
      Rehearsal held{model_, call, layout, checker_.at_rest};
      held.limits[held.port_of(fill)] = layout.starts[fill] + read;
      held.finish();
      return held.moved(held.port_of(drain)) - layout.starts[drain];
    };
    const std::int64_t words = layout.stops[fill] - layout.starts[fill];
    const bool testable = modelled && ++starved_ <= max_starved;
    if (testable && lead(words - 1) <= 0) return true;
    if (!testable || call.transfers[fill].words != call.transfers[drain].words)
      return doubt("that ", who, " does not overwrite ", what, whom), true;
    const std::int64_t object = layout.turns[design_.host_ends[call.transfers[fill].end].port];
    for (const std::int64_t read : {object - 1, words / 2 / object * object + object - 1, words - 1})
      if (read < words && lead(read) > read)
        return failure_(who, " may overwrite ", what, whom, names_.at(call.transfers[drain].where));
    return true;
  }

  static constexpr int max_pairs = 1 << 22, max_starved = 64;

  const Checker& checker_;
  const Model& model_;
  const ir::Design& design_;
  const ir::Names& names_;
  const ir::Sequence& sequence_;
  Failure& failure_;
  int starved_ = 0;
};

}  // namespace steel::passes
