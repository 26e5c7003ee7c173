#pragma once

#include <steel/compiler/analysis/waits.hpp>
#include <steel/ir/step.hpp>
#include "runtime/schedule/progress_oracle.hpp"

#include <cstdint>

namespace libsteel::passes {

/// The transfers of a call as its ports see them: ends that share a port are cut into objects, which take turns.
/// Here `Transfer::end` is the port's first end.
constexpr Vec<Transfer> interleave(const ir::Design& design, const Vec<Transfer>& transfers) {
  const auto port_of = [&](TransferId transfer) { return design.host_ends[transfers[transfer].end].port; };
  struct Cursor {
    int end = 0;
    int transfer = 0;
    std::int64_t done = 0;
  };
  Vec<Transfer> result;
  Vec<int> dealt(design.host_ports.size(), -1);  // by port: the last phase that has been dealt
  for (int first = 0; first < transfers.size(); ++first) {
    const int port = port_of(first), phase = transfers[first].issued;
    Vec<Cursor> lanes;
    for (int end = 0; end < design.host_ends.size(); ++end)
      if (design.host_ends[end].port == port) lanes.push({end, first});
    if (lanes.size() == 1) result.push(transfers[first]);
    if (lanes.size() == 1 || std::exchange(dealt[port], phase) == phase) continue;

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
  constexpr Scheduler(const ir::Design& design, const ir::Sequence& sequence, const Call& call, Failure& failure)
      : design_(design), sequence_(sequence), call_(call), failure_(failure), queues_(design.host_ports.size()) {}

  /// The first step: from transfers to tasks.
  constexpr bool lower() {
    Vec<bool> used(queues_.size());
    for (const ir::HostEnd& end : design_.host_ends)
      if (std::exchange(used[end.port], true)) return lower(interleave(design_, call_.transfers));
    return lower(call_.transfers);
  }

  /// Whether some task must wait for room. Only then is an oracle of use.
  [[nodiscard]] constexpr bool exceeds_queue_depth() const {
    for (const Queue& queue : queues_)
      if (queue.tasks.size() > hw::queue_depth) return true;
    return false;
  }

  /// `oracle` may be null. `without_token[port]` says that the drains depend on the last word of that port, so that its
  /// fills need no token.
  constexpr Vec<ir::Step> run(ProgressOracle* oracle, const Vec<bool>& without_token) {
    oracle_ = oracle;
    steps_.reserve(tasks_.size() + (exceeds_queue_depth() ? tasks_.size() : queues_.size()) +
                   2 * design_.parameters.size());
    for (int phase = 0; phase < call_.phases.size(); ++phase) {
      write_parameters(call_.phases[phase]);
      for (; opened_ < tasks_.size() && tasks_[opened_].issued == phase; ++opened_)
        ++queues_[tasks_[opened_].port].open;
      const bool last = phase + 1 == call_.phases.size();
      for (Queue& queue : queues_) {
        for (int i = queue.retired; i < queue.open; ++i)
          if (tasks_[queue.tasks[i]].due == phase) queue.goal = i + 1;
      }
      for (push_all(); !reached(last); push_all()) make_room();
      for (int port = 0; last && port < queues_.size(); ++port)
        if (!without_token[port]) queues_[port].goal = queues_[port].open;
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
  /// The parameters of a worker that waits for them.
  struct Latest {
    Vec<const Setting*> settings = {};  ///< by word
    bool fresh = false;
  };

  constexpr bool lower(const Vec<Transfer>& transfers) {
    tasks_.reserve(transfers.size());
    for (const Transfer& transfer : transfers) {
      const int port = design_.host_ends[transfer.end].port, buffer = sequence_.tensors_before(transfer.argument);
      const ir::HostPort& at = design_.host_ports[port];
      const int first_bd = (2 * static_cast<int>(at.direction) + at.number) * hw::queue_depth;  // four of its own
      const Lowering lowering{transfer.words, hw::TileKind::shim};
      if (tasks_.size() + lowering.count() > max_transfers)
        return failure_("the call needs more than ", max_transfers, " descriptors, because ", design_.names(at.name_id),
                        " shares its shim channel with a fifo of another tensor");
      Vec<int>& queue = queues_[port].tasks;
      lowering.for_each([&](Task&& task) {
        const std::int64_t start = queue.empty() ? 0 : tasks_[queue.back()].stop;
        const std::int64_t stop = start + task.words.count() * task.repeats;
        queue.push(tasks_.push({{ir::Step::Kind::start, port, first_bd + queue.size() % hw::queue_depth, buffer,
                                 std::move(task.words), task.iteration, task.repeats},
                                port,
                                transfer.issued,
                                transfer.due,
                                stop}));
      });
    }
    return true;
  }

  constexpr void write_parameters(const Phase& phase) {
    Vec<int> gates;  // a copy of each worker that waits for its parameters
    if (!phase.settings.empty()) advance();
    for (const Setting& setting : phase.settings) {
      if (oracle_ != nullptr) oracle_->set(setting);
      for (int index = 0; index < design_.parameters.size(); ++index) {
        const ir::ParameterCopy& copy = design_.parameters[index];
        if (copy.name_id != setting.parameter) continue;
        const ir::Slot& slot = design_.cores[copy.core].slots[copy.slot];
        steps_.push({.kind = ir::Step::Kind::write_word,
                     .target = slot.objects[0],
                     .word = copy.word,
                     .value = static_cast<std::uint32_t>(setting.value)});
        if (slot.acquire >= 0) note(index, setting, gates);
      }
    }
    for (const int index : gates) {
      const ir::ParameterCopy& copy = design_.parameters[index];
      const ir::CoreConfig& core = design_.cores[copy.core];
      const Vec<const Setting*>& latest = latest_[copy.core].settings;
      const auto value_of = [&](int word, std::int64_t& value) {
        return latest.has(word) && latest[word] != nullptr && (value = latest[word]->value, true);
      };
      latest_[copy.core].fresh = false;
      if (effort_of(design_.programs[core.program], value_of) == Effort::idles) continue;
      steps_.push({.kind = ir::Step::Kind::write_lock, .target = core.slots[copy.slot].acquire, .value = 1});
    }
  }

  constexpr void note(int index, const Setting& setting, Vec<int>& gates) {
    const ir::ParameterCopy& copy = design_.parameters[index];
    latest_.resize(design_.cores.size());
    Latest& latest = latest_[copy.core];
    if (!latest.settings.has(copy.word)) latest.settings.resize(copy.word + 1);
    latest.settings[copy.word] = &setting;
    if (!std::exchange(latest.fresh, true)) gates.push(index);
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
      if (oracle_ != nullptr) oracle_->queue(task.port, task.step.words.count() * task.step.repeats);
      task.emitted = steps_.push(std::move(task.step));
      ++queues_[task.port].pushed;
    }
  }

  constexpr void advance() {
    if (oracle_ != nullptr && !oracle_->advance()) oracle_ = nullptr;
  }

  [[nodiscard]] constexpr bool guided(PortId port) const { return oracle_ != nullptr && oracle_->follows(port); }

  /// Whether the first `count` tasks of a port, which are queued, have ended as far as the model has run.
  [[nodiscard]] constexpr bool will_end(PortId port, int count) const {
    return !guided(port) || count == 0 || oracle_->moved(port) >= tasks_[queues_[port].tasks[count - 1]].stop;
  }

  /// Whether the phase's waits can be made now.
  constexpr bool reached(bool last) {
    bool all_pushed = true;
    for (const Queue& queue : queues_) {
      if (queue.pushed < queue.goal) return false;
      all_pushed = all_pushed && queue.pushed == queue.open;
    }
    if (all_pushed || last || oracle_ == nullptr) return all_pushed;
    advance();
    for (int port = 0; port < queues_.size(); ++port)
      if (guided(port) ? !will_end(port, queues_[port].goal) : queues_[port].pushed < queues_[port].open) return false;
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
    int best = furthest_behind();
    if (best < 0) advance(), best = furthest_behind();
    if (best < 0) {  // only a merge in another order gets here
      oracle_ = nullptr;
      return;
    }
    const Queue& queue = queues_[best];
    const bool two =
        guided(best) && queue.open - queue.pushed > 1 && will_end(best, queue.retired + 2);  // halves the tokens
    await(best, queue.retired + (two ? 2 : 1));
  }

  constexpr void await(PortId port, int count) {
    Queue& queue = queues_[port];
    if (count <= queue.retired) return;
    steps_[tasks_[queue.tasks[count - 1]].emitted].token = true;
    steps_.push({ir::Step::Kind::await, port});
    queue.retired = count;
  }

  const ir::Design& design_;
  const ir::Sequence& sequence_;
  const Call& call_;
  Failure& failure_;
  Vec<Queued> tasks_;
  Vec<Queue> queues_;
  Vec<Latest> latest_;  ///< by core
  Vec<ir::Step> steps_;
  ProgressOracle* oracle_ = nullptr;
  int opened_ = 0;
};

}  // namespace libsteel::passes
