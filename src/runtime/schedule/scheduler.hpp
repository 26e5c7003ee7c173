#pragma once

#include "runtime/schedule/forecast.hpp"
#include "runtime/schedule/interleave.hpp"
#include "runtime/schedule/parameter_writer.hpp"
#include "runtime/schedule/progress_oracle.hpp"

#include <cstdint>

namespace libsteel::passes {

/// Turns a checked call into steps, for queues that hold four tasks.
///
/// Every task is queued as soon as its channel has room, so that transfers overlap. To make room the host must wait
/// for a token, and it picks only one that the model says will come with what is queued: so it adds no deadlock.
class Scheduler : CallPass {
 public:
  using CallPass::CallPass;

  /// The first step: from transfers to tasks.
  constexpr bool lower() {
    Vec<bool> used(queues_.size());
    for (const ir::HostEnd& end : design_.host_ends)
      if (std::exchange(used[end.port], true)) return lower(interleave(design_, call_.transfers, checked_.tape));
    return lower(call_.transfers);
  }

  /// Whether some task must wait for room. Only then is an oracle of use.
  [[nodiscard]] constexpr bool exceeds_queue_depth() const {
    for (const Queue& queue : queues_)
      if (queue.tasks.size() > hw::queue_depth) return true;
    return false;
  }

  /// `oracle` may be null, and so may `forecast`, which is of use only beside an oracle.
  constexpr Vec<ir::Step> run(ProgressOracle* oracle, const Forecast* forecast) {
    oracle_ = oracle;
    forecast_ = forecast;
    steps_.reserve(tasks_.size() + (exceeds_queue_depth() ? tasks_.size() : queues_.size()) +
                   2 * design_.parameters.size());
    // What only waits can be done with the waits before it.
    if (last_phase_ > 0 && call_.phases.back().settings.empty() && tasks_.back().issued < last_phase_) --last_phase_;
    for (phase_ = 0; phase_ <= last_phase_; ++phase_) {
      begin_phase();
      for (push_all(); !reached(phase_ == last_phase_); push_all()) make_room();
      if (forecast_ != nullptr && phase_ < last_phase_) make_room_ahead();
      end_phase();
    }
    return static_cast<Vec<ir::Step>&&>(steps_);
  }

 private:
  struct Queued {
    ir::Step step;
    int port = 0;
    int issued = 0, due = 0;
    std::int64_t stop = 0;  ///< in the stream of its port
    NodeId node = -1;       ///< of its offset
    int element_bytes = 0;
    int emitted = -1;
  };
  /// Its tasks up to `retired` are known to have ended, those up to `pushed` are queued, and up to `open` may be.
  struct Queue {
    Vec<int> tasks;
    int retired = 0, pushed = 0, open = 0;
    int goal = 0;
  };

  constexpr bool lower(const Vec<Transfer>& transfers) {
    tasks_.reserve(transfers.size());
    for (const Transfer& transfer : transfers) {
      const int port = design_.host_ends[transfer.end].port,
                buffer = checked_.sequence.tensors_before(transfer.argument);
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
                                stop,
                                transfer.node,
                                checked_.sequence.arguments[transfer.argument].element.bytes}));
      });
    }
    return true;
  }

  constexpr void begin_phase() {
    const Phase& phase = call_.phases[phase_];
    if (!phase.settings.empty()) advance();
    for (const Setting& setting : phase.settings)
      if (oracle_ != nullptr) oracle_->set(setting);
    parameters_.write(phase, steps_);
    for (; opened_ < tasks_.size() && tasks_[opened_].issued == phase_; ++opened_) ++queues_[tasks_[opened_].port].open;
    for (Queue& queue : queues_) {
      for (int i = queue.retired; i < queue.open; ++i)
        if (tasks_[queue.tasks[i]].due == phase_) queue.goal = i + 1;
    }
    busy_ = 0;
  }

  /// Fills end sooner than drains, so their waits pass while the array still works.
  constexpr void end_phase() {
    const auto all_needed = [&](PortId port) {
      return phase_ == last_phase_ && !checked_.implied_fills[port] ? queues_[port].open : queues_[port].goal;
    };
    for (int port = 0; call_.phases.size() > 1 && port < queues_.size(); ++port)
      if (fills(port)) await(port, all_needed(port));
    for (int port = 0; phase_ + 1 < call_.phases.size() && port < queues_.size(); ++port)
      await(port, queues_[port].goal);
    for (int port = 0; phase_ == last_phase_ && port < queues_.size(); ++port) await(port, all_needed(port));
  }

  [[nodiscard]] constexpr bool fills(PortId port) const {
    return design_.host_ports[port].direction == hw::Direction::mm2s;
  }
  /// Where the first `count` tasks of a port end, in its stream.
  [[nodiscard]] constexpr std::int64_t stop_of(PortId port, int count) const {
    return count == 0 ? 0 : tasks_[queues_[port].tasks[count - 1]].stop;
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
      if (task.node >= 0) checked_.tape->uses.push({task.emitted, task.node, task.element_bytes});
      ++queues_[task.port].pushed;
      busy_ += cycles_to_start;
    }
  }

  constexpr void advance() {
    if (oracle_ != nullptr && !oracle_->advance()) oracle_ = nullptr;
  }

  [[nodiscard]] constexpr bool guided(PortId port) const { return oracle_ != nullptr && oracle_->follows(port); }

  /// Whether the first `count` tasks of a port, which are queued, have ended as far as the model has run.
  [[nodiscard]] constexpr bool will_end(PortId port, int count) const {
    return !guided(port) || oracle_->moved(port) >= stop_of(port, count);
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
    const int ended = forecast_ == nullptr ? 0 : ending_within(best, forecast_->consumed(phase_ - 1, best));
    await(best, base::larger(queue.retired + (two ? 2 : 1), ended));
  }

  /// The number of a port's tasks that will end, and do so within the first `words` of its stream.
  [[nodiscard]] constexpr int ending_within(PortId port, std::int64_t words) const {
    int count = queues_[port].retired;
    while (guided(port) && count < queues_[port].pushed && stop_of(port, count + 1) <= words &&
           will_end(port, count + 1))
      ++count;
    return count;
  }

  /// The number of a port's queued tasks that must go, to make room for all that begin within its first `words`.
  [[nodiscard]] constexpr int in_the_way(PortId port, std::int64_t words) const {
    const Queue& queue = queues_[port];
    int count = queue.retired;
    while (count < queue.pushed && count + hw::queue_depth < queue.tasks.size() &&
           stop_of(port, count + hw::queue_depth) < words)
      ++count;
    return count;
  }

  /// The number of a port's tasks to wait for in this phase even if that delays its end: to make room for what the next
  /// phase cannot start without, or for a prefetch that gains more time than the wait takes.
  [[nodiscard]] constexpr int overdue(PortId port) const {
    const Queue& queue = queues_[port];
    int count = in_the_way(port, forecast_->urgent(phase_ + 1, port));
    const std::int64_t reach = forecast_->reach(phase_, port);
    if (forecast_->is_worth_a_wait(reach - stop_of(port, queue.pushed)))  // the last task keeps the channel busy
      count = base::larger(count, base::smaller(in_the_way(port, reach), queue.pushed - 1));
    return base::larger(base::smaller(count, ending_within(port, forecast_->consumed(phase_, port))), queue.goal);
  }

  /// Whether the host would have to wait for the port before that phase is well under way, or has its last wait left.
  [[nodiscard]] constexpr bool waits_before(int phase, PortId port) const {
    const Queue& queue = queues_[port];
    for (int i = queue.retired; i < queue.pushed; ++i)
      if (tasks_[queue.tasks[i]].due < phase) return true;
    if (!checked_.implied_fills[port] && ending_within(port, forecast_->early(phase_, port)) == queue.tasks.size())
      return true;  // for the token that the end of the call needs
    return in_the_way(port, forecast_->reach(phase, port)) > queue.retired;
  }

  /// The firmware is about to idle until this phase's drains end. As far as that time allows, it first makes room for
  /// the fills up to the next long phase. The waits that end at once come first.
  constexpr void make_room_ahead() {
    advance();
    const int horizon = forecast_->next_long(phase_);
    for (const bool blocks : {false, true}) {
      for (int port = 0; port < queues_.size(); ++port) {
        if (!fills(port) || !guided(port)) continue;
        const int needed = overdue(port);
        const int count = base::larger(needed, ending_within(port, forecast_->early(phase_, port)));
        if ((stop_of(port, count) > forecast_->at_once(phase_, port)) != blocks) continue;
        const bool is_free = busy_ + cost::wait_instruction <= forecast_->idle_cycles(phase_);
        if (needed > queues_[port].retired || (is_free && waits_before(horizon, port))) await(port, count);
        push_all();
      }
    }
  }

  constexpr void await(PortId port, int count) {
    Queue& queue = queues_[port];
    if (count <= queue.retired) return;
    steps_[tasks_[queue.tasks[count - 1]].emitted].token = true;
    steps_.push({ir::Step::Kind::await, port});
    queue.retired = count;
    busy_ += cost::wait_instruction;
  }

  /// Its descriptor, its address and its place in the queue.
  static constexpr double cycles_to_start =
      cost::write_instruction(8) + cost::masked_instruction + cost::write_instruction(1);

  Vec<Queued> tasks_;
  Vec<Queue> queues_ = Vec<Queue>(design_.host_ports.size());
  ParameterWriter parameters_{design_, checked_.tape};
  Vec<ir::Step> steps_;
  ProgressOracle* oracle_ = nullptr;
  const Forecast* forecast_ = nullptr;
  int opened_ = 0;
  int phase_ = 0, last_phase_ = call_.phases.size() - 1;
  double busy_ = 0;  ///< the firmware's cycles in this phase
};

}  // namespace libsteel::passes
