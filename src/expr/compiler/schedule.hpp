#pragma once

#include "expr/compiler/plan.hpp"

#include <cstdint>

namespace libsteel::arrays {

struct Schedule {
  int levels = 0;
  Vec<Size> offsets;  ///< by buffer: where one of scratch lies
};

/// Orders a plan's tasks in levels, between which the host waits; queues each incoming transfer as early as its data
/// exists; and lays the scratch buffers out by liveness.
class Scheduler : Schedule {
 public:
  explicit Scheduler(Plan& plan) : plan_(plan), ready_(plan.buffers.size()) {}

  Schedule run() {
    find_levels();
    for (const Way way : {Way::along, Way::down}) queue(way);
    lay_out();
    mark_levels();
    return *this;
  }

 private:
  void for_buffers(const Task& task, bool written, auto&& visit) const {
    for (const Run& run : task.runs)
      for (const Transfer& transfer : run.transfers)
        if ((run.way == Way::out) == written && !plan_.is_junk(transfer.buffer)) visit(transfer.buffer);
  }

  /// Tasks come in an order in which they could run. Several may write parts of one buffer; only a cache is
  /// overwritten.
  void find_levels() {
    Vec<int> last_use(ready_.size(), -1), first_read(ready_.size(), INT32_MAX);
    for (Task& task : plan_.tasks) {
      for_buffers(task, false, [&](int buffer) { task.level = base::larger(task.level, ready_[buffer]); });
      for_buffers(task, true, [&](int buffer) {
        if (plan_.buffers[buffer].kind == Buffer::Kind::cache)
          task.level = base::larger(task.level, last_use[buffer] + 1);
      });
      for (Run& run : task.runs)
        for (const Transfer& transfer : run.transfers)
          if (plan_.buffers[transfer.buffer].kind == Buffer::Kind::cache && !run.reads_old_rows)
            run.level = base::larger(run.level, ready_[transfer.buffer]);
      for_buffers(task, true, [&](int buffer) {
        ready_[buffer] = base::larger(ready_[buffer], task.level + 1);
        last_use[buffer] = base::larger(last_use[buffer], task.level);
      });
      for_buffers(task, false, [&](int buffer) {
        last_use[buffer] = base::larger(last_use[buffer], task.level);
        first_read[buffer] = base::smaller(first_read[buffer], task.level);
      });
      levels = base::larger(levels, task.level + 1);
    }
    // What depends on nothing waits until it is needed, so that its buffer is not alive all along.
    Vec<std::int64_t> keys;
    for (Task& task : plan_.tasks) {
      int latest = task.level == 0 ? INT32_MAX : 0;
      for_buffers(task, true, [&](int buffer) {
        latest =
            plan_.buffers[buffer].kind == Buffer::Kind::scratch ? base::smaller(latest, first_read[buffer] - 1) : 0;
      });
      if (latest > 0 && latest < levels) task.level = latest;
      for_buffers(task, true, [&](int buffer) { ready_[buffer] = base::larger(ready_[buffer], task.level + 1); });
      keys.push(-task.level);
    }
    Vec<Task> sorted;
    for (const Vec<int> order = base::descending(keys); const int index : order)
      sorted.push(static_cast<Task&&>(plan_.tasks[index]));
    plan_.tasks = static_cast<Vec<Task>&&>(sorted);
  }

  /// A memory tile passes on only whole objects. So padding completes the last one wherever the stream has to pause for
  /// data that does not exist yet, and the cores drop it before they go on.
  void queue(Way way) {
    Vec<Size> bytes(plan_.fabric.ports(way));
    int level = 0;
    for (Task& task : plan_.tasks) {
      int needed = level;
      for (const Run& run : task.runs) {
        if (run.way != way) continue;
        needed = base::larger(needed, run.level);
        for (const Transfer& transfer : run.transfers)
          if (plan_.buffers[transfer.buffer].kind != Buffer::Kind::cache)
            needed = base::larger(needed, ready_[transfer.buffer]);
      }
      const int before = std::exchange(level, needed);
      Task pause;
      if (level > before) flush(way, bytes, before, pause);
      for (Run& run : task.runs) {
        if (run.way == Way::out) run.level = task.level;
        if (run.way != way) continue;
        run.level = run.reads_old_rows ? before : level;
        for (const Transfer& transfer : run.transfers) bytes[run.port] = bytes[run.port] + transfer.total() * run.turns;
      }
      for (const Stage& stage : pause.stages) task.stages.insert(0, stage);
      for (const Run& run : pause.runs) task.runs.insert(0, run);
    }
    if (!plan_.tasks.empty()) flush(way, bytes, level, plan_.tasks.back());
  }

  void flush(Way way, Vec<Size>& bytes, int level, Task& into) {
    const Fabric& fabric = plan_.fabric;
    const std::int64_t object = fabric.inflow(way).in_memory;
    const int before = into.runs.size();
    for (int port = 0; port < bytes.size(); ++port) {
      const Size padding = (object - std::exchange(bytes[port], 0) % object) % object;
      if (padding == 0) continue;
      Transfer transfer = plan_.junk(way, port, object);
      transfer.bytes = padding;
      into.runs.push({way, port, {transfer}, 1, false, level});
    }
    Step step;
    step.take(way).flushes = true;
    if (into.runs.size() > before) into.stages.push({{fabric.rows, fabric.columns}, 1, {{1, {step}}}});
  }

  /// Each level becomes a region in the timeline of each column's first core.
  void mark_levels() {
    Step step;
    step.run("mark");
    const int columns = plan_.fabric.columns;
    const Stage mark{{1, columns, {0, columns}}, 1, {{1, {step}}}};
    Vec<Task>& tasks = plan_.tasks;
    for (int index = 0; index < tasks.size(); ++index) {
      if (index == 0) tasks[index].stages.insert(0, mark);
      if (index + 1 == tasks.size() || tasks[index + 1].level > tasks[index].level) tasks[index].stages.push(mark);
    }
  }

  /// Buffers that are never alive together share a slot. Small ones share none, which spares the host some waits.
  void lay_out() {
    constexpr std::int64_t worth_sharing = 1 << 17;
    struct Slot {
      Size bytes = 0;
      int free_from = 0;
    };
    Vec<int> end(ready_.size(), -1), slot_of(ready_.size(), -1);
    for (const Task& task : plan_.tasks)
      for (const bool written : {false, true})
        for_buffers(task, written, [&](int buffer) { end[buffer] = task.level + 1; });
    Vec<Slot> slots;
    const auto place = [&](int buffer, int level) {
      const Size bytes = plan_.buffers[buffer].bytes;
      if (plan_.buffers[buffer].kind != Buffer::Kind::scratch || slot_of[buffer] >= 0) return;
      const bool shares = bytes.typical() >= worth_sharing && !plan_.is_junk(buffer);
      const auto misfit = [&](int slot) {
        return base::larger(bytes.typical(), slots[slot].bytes.typical()) -
               base::smaller(bytes.typical(), slots[slot].bytes.typical());
      };
      int best = -1;
      for (int slot = 0; shares && slot < slots.size(); ++slot)
        if (slots[slot].free_from <= level && (best < 0 || misfit(slot) < misfit(best))) best = slot;
      if (best < 0) best = slots.push({});
      slots[best] = {most(slots[best].bytes, bytes), shares ? end[buffer] : INT32_MAX};
      slot_of[buffer] = best;
    };
    for (int buffer = 0; plan_.is_junk(buffer); ++buffer) place(buffer, 0);
    for (const Task& task : plan_.tasks) for_buffers(task, true, [&](int buffer) { place(buffer, task.level); });

    // Slots of a fixed size come first, so that their places do not depend on the call.
    Vec<Size> starts(slots.size());
    Size next = 0;
    for (const bool fixed : {true, false})
      for (int slot = 0; slot < slots.size(); ++slot)
        if (slots[slot].bytes.is_constant() == fixed)
          starts[slot] = std::exchange(next, next + ceil_div(slots[slot].bytes, line) * line);
    for (const int slot : slot_of) offsets.push(slot < 0 ? 0 : starts[slot]);
  }

  Plan& plan_;
  Vec<int> ready_;  ///< by buffer: the first level that may read it
};

}  // namespace libsteel::arrays
