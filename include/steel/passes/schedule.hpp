#pragma once

#include <steel/ir/step.hpp>
#include <steel/passes/check_call.hpp>

#include <cstdint>

namespace steel::passes {

/// The transfers of a call as its ports see them: ends that share a port are cut into objects, which take turns.
/// Here `Transfer::end` is the port's first end.
constexpr Vec<Transfer> interleave(const ir::Design& design, const CallCheck& check) {
  const Vec<Transfer>& transfers = check.call.transfers;
  const auto port_of = [&](int transfer) { return design.host_ends[transfers[transfer].end].port; };
  struct Cursor {
    int end = 0;
    int transfer = 0;
    std::int64_t done = 0;
  };
  Vec<Transfer> result;
  Vec<int> dealt(design.host_ports.size());  // the phase up to which, plus one
  for (int first = 0; first < transfers.size(); ++first) {
    const int port = port_of(first), phase = transfers[first].issued;
    Vec<Cursor> lanes;
    for (int end = 0; end < design.host_ends.size(); ++end)
      if (design.host_ends[end].port == port) lanes.push({end, first});
    if (lanes.size() == 1) result.push(transfers[first]);
    if (lanes.size() == 1 || std::exchange(dealt[port], phase + 1) == phase + 1) continue;

    for (int turn = 0; true; ++turn) {
      Cursor& at = lanes[turn % lanes.size()];
      std::int64_t wanted = design.host_ends[at.end].object_bytes / hw::word_bytes;
      for (; wanted > 0 && at.transfer < transfers.size() && transfers[at.transfer].issued == phase;
           ++at.transfer, at.done = 0) {
        const Transfer& from = transfers[at.transfer];
        if (from.end != at.end) continue;
        const std::int64_t taken = base::smaller(wanted, from.words.count() - at.done);
        ir::cut(from.words, at.done, at.done + taken,
                [&](const ir::Pattern& part) { result.push({lanes[0].end, from.argument, part, phase, from.due}); });
        wanted -= taken;
        at.done += taken;
        if (at.done < from.words.count()) break;
      }
      if (wanted > 0) break;
    }
  }
  if (result.size() > transfers.size())
    merge_runs(result, design.host_ends.size(), [&](const Transfer& part) {
      return design.host_ports[design.host_ends[part.end].port].packet >= 0 ? -1 : part.end;
    });
  return result;
}

/// Turns a checked call into steps, for queues that hold four tasks.
///
/// Every task is queued as soon as its channel has room, so that transfers overlap. To make room the host must wait
/// for a token, and it picks only one that the model says will come with what is queued: so it adds no deadlock.
class Scheduler {
 public:
  constexpr Scheduler(const Checker& checker, const CallCheck& check, const ir::Sequence& sequence, Failure& failure)
      : checker_(checker),
        design_(*checker.model.design),
        check_(check),
        sequence_(sequence),
        failure_(failure),
        queues_(design_.host_ports.size()),
        machine_(checker.at_rest),
        guided_(check.modelled) {}

  constexpr Vec<ir::Step> run() {
    if (!lower()) return {};
    for (int phase = 0; phase < check_.call.phases.size(); ++phase) {
      write_parameters(check_.call.phases[phase]);
      for (; opened_ < tasks_.size() && tasks_[opened_].issued == phase; ++opened_)
        ++queues_[tasks_[opened_].port].open;
      const bool last = phase + 1 == check_.call.phases.size();
      for (Queue& queue : queues_) {
        for (int i = queue.retired; i < queue.open; ++i)
          if (tasks_[queue.tasks[i]].due == phase) queue.goal = i + 1;
      }
      while (push_all(), !reached(last)) make_room();
      if (last) await_loose_fills();
      for (int port = 0; port < queues_.size(); ++port) await(port, queues_[port].goal);
    }
    return static_cast<Vec<ir::Step>&&>(steps_);
  }

 private:
  struct Queued {
    ir::Step step;
    int port = 0;
    int issued = 0, due = 0;
    std::int64_t stop = 0;  ///< in the stream of its port
    int emitted = -1;
  };
  /// Its tasks up to `retired` are known to have ended, those up to `pushed` are queued, and up to `open` may be.
  struct Queue {
    Vec<int> tasks;
    int retired = 0, pushed = 0, open = 0;
    int goal = 0;
  };

  constexpr bool lower() {
    Vec<int> buffers;
    for (int tensors = 0; const ir::Argument& argument : sequence_.arguments)
      buffers.push(argument.access == ir::Access::scalar ? -1 : tensors++);
    for (const Vec<Transfer> transfers = interleave(design_, check_); const Transfer& transfer : transfers) {
      const int port = design_.host_ends[transfer.end].port;
      const ir::HostPort& at = design_.host_ports[port];
      const int first_bd = (2 * static_cast<int>(at.direction) + at.number) * hw::queue_depth;  // four of its own
      const Lowering lowering{transfer.words, hw::TileKind::shim};
      if (tasks_.size() + lowering.count() > max_transfers)
        return failure_("the call needs more than ", max_transfers, " descriptors, because ", design_.names(at.subject),
                        " shares its shim channel with a fifo of another tensor");
      Vec<int>& queue = queues_[port].tasks;
      lowering.for_each([&](const Task& task) {
        const std::int64_t start = queue.empty() ? 0 : tasks_[queue.back()].stop;
        queue.push(tasks_.push({{ir::Step::Kind::start, port, first_bd + queue.size() % hw::queue_depth,
                                 buffers[transfer.argument], task.words, task.iteration, task.repeats},
                                port,
                                transfer.issued,
                                transfer.due,
                                start + task.words.count() * task.repeats}));
      });
    }
    return true;
  }

  constexpr void write_parameters(const Phase& phase) {
    Vec<int> locks;
    for (const Setting& setting : phase.settings) {
      if (guided_) catch_up(), apply(checker_.model, machine_, setting);
      for (const ir::ParameterCopy& copy : design_.parameters) {
        if (copy.subject != setting.parameter) continue;
        const ir::Slot& slot = design_.cores[copy.core].slots[copy.slot];
        steps_.push({.kind = ir::Step::Kind::write_word,
                     .target = slot.objects[0],
                     .word = copy.word,
                     .value = static_cast<std::uint32_t>(setting.value)});
        if (slot.acquire >= 0 && locks.find(slot.acquire) < 0) locks.push(slot.acquire);
      }
    }
    for (const int lock : locks) steps_.push({.kind = ir::Step::Kind::write_lock, .target = lock, .value = 1});
    stale_ = stale_ || !phase.settings.empty();
  }

  /// Queues what has room, in the order of the sequence.
  constexpr void push_all() {
    while (true) {
      int next = never;
      for (const Queue& queue : queues_)
        if (queue.pushed < queue.open && queue.pushed - queue.retired < hw::queue_depth)
          next = base::smaller(next, queue.tasks[queue.pushed]);
      if (next == never) return;
      Queued& task = tasks_[next];
      task.emitted = steps_.push(task.step);
      ++queues_[task.port].pushed;
      if (guided_) machine_.counters[task.port] += task.step.words.count() * task.step.repeats;
      stale_ = true;
    }
  }

  constexpr void catch_up() {
    if (guided_ && std::exchange(stale_, false)) guided_ = machine_.run() == Outcome::rests;
  }

  /// Whether the first `count` tasks of a port, which are queued, have ended as far as the machine has run.
  [[nodiscard]] constexpr bool will_end(int port, int count) const {
    const Queue& queue = queues_[port];
    return !guided_ || count == 0 ||
           tasks_[queue.tasks[queue.pushed - 1]].stop - machine_.counters[port] >= tasks_[queue.tasks[count - 1]].stop;
  }

  /// Whether the phase's waits can be made now.
  constexpr bool reached(bool last) {
    bool all_pushed = true;
    for (const Queue& queue : queues_) {
      if (queue.pushed < queue.goal) return false;
      all_pushed = all_pushed && queue.pushed == queue.open;
    }
    if (all_pushed || last || !guided_) return all_pushed;
    catch_up();
    for (int port = 0; port < queues_.size(); ++port)
      if (!will_end(port, queues_[port].goal)) return false;
    return true;
  }

  /// Of the channels that need room and will get it, the one that is furthest behind, as its oldest task should be the
  /// first to end. Without a model, that guess is all there is.
  [[nodiscard]] constexpr int furthest_behind() const {
    int best = -1;
    std::int64_t least = 0;
    for (int port = 0; port < queues_.size(); ++port) {
      const Queue& queue = queues_[port];
      if (queue.pushed == queue.open || !will_end(port, queue.retired + 1)) continue;
      const std::int64_t share = (tasks_[queue.tasks[queue.retired]].stop << 20) / tasks_[queue.tasks.back()].stop;
      if (best < 0 || share < least) best = port, least = share;
    }
    return best;
  }

  /// The machine runs only when what it has found so far is used up.
  constexpr void make_room() {
    if (furthest_behind() < 0) catch_up();
    const int best = furthest_behind();
    if (best < 0) return (void)(guided_ = false);  // only a merge in another order gets here
    const Queue& queue = queues_[best];
    const bool two =
        guided_ && queue.open - queue.pushed > 1 && will_end(best, queue.retired + 2);  // halves the tokens
    await(best, queue.retired + (two ? 2 : 1));
  }

  constexpr void await(int port, int count) {
    Queue& queue = queues_[port];
    if (count <= queue.retired) return;
    steps_[tasks_[queue.tasks[count - 1]].emitted].token = true;
    steps_.push({ir::Step::Kind::await, port});
    queue.retired = count;
  }

  /// A call must not return while a fill is under way. Most end before some drain can, and need no token: those whose
  /// last word, held back, keeps the call from ending.
  constexpr void await_loose_fills() {
    Vec<int> fills;
    Rehearsal held{checker_.model, check_.call, check_.layout, checker_.at_rest};
    for (int port = 0; port < queues_.size(); ++port) {
      if (queues_[port].goal == queues_[port].open || queues_[port].retired == queues_[port].open) continue;
      fills.push(port);
      held.limits[port] = check_.layout.totals[port] - 1;
    }
    const bool sure = check_.modelled && check_.doubts.empty();
    if (sure && !fills.empty()) held.finish();
    for (const int port : fills) {
      bool needed = false;
      if (sure) {
        Rehearsal alone = held;
        for (const int other : fills) alone.limits[other] += other == port ? 0 : 1;
        needed = !alone.finish() && alone.outcome == Outcome::rests;
      }
      if (!needed) queues_[port].goal = queues_[port].open;
    }
  }

  const Checker& checker_;
  const ir::Design& design_;
  const CallCheck& check_;
  const ir::Sequence& sequence_;
  Failure& failure_;
  Vec<Queued> tasks_;
  Vec<Queue> queues_;
  Vec<ir::Step> steps_;
  Machine machine_;
  bool guided_;
  bool stale_ = false;  ///< the machine has not run since it was last given work
  int opened_ = 0;
};

/// Checks one call and expands it into steps.
constexpr Vec<ir::Step> plan(const Checker& checker, const ir::Sequence& sequence, const ir::Shapes& shapes,
                             Failure& failure) {
  CallCheck check{checker, sequence, shapes, failure};
  if (!check.run()) return {};
  return Scheduler{checker, check, sequence, failure}.run();
}

}  // namespace steel::passes
