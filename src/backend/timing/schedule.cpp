#include "backend/timing/schedule.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

namespace libsteel::timing {
namespace {

using Node = Dataflow::Node;
using Times = std::vector<int>;  ///< when each node starts

/// The limits of Peano's main pipeliner.
constexpr int longest_interval = 27;
constexpr double long_loop_stages = 1.5;  ///< beyond that interval. Fitted
/// It allows three, but seldom finds accumulators for them on npu2. Fitted.
constexpr double most_stages(Generation generation) { return generation == Generation::npu1 ? 3 : 2.25; }
/// To set the hardware's loop registers.
constexpr int loop_setup = 4;

/// The interval that Peano reaches where the slots allow `least`. Fitted.
double slackened(double least) { return least + std::max(0.0, least - 4) / 4; }

constexpr std::size_t at(auto index) { return static_cast<std::size_t>(index); }

/// From the start of an edge's source to that of `to`. The operations of a node need not wait for all of the other's.
int distance(const Dataflow& flow, const Dataflow::Edge& edge, const Node& to) {
  return edge.latency + std::max(0, flow.nodes[at(edge.from)].step.count - to.step.count);
}

using SlotUse = std::array<double, slot_count + 1>;

SlotUse slot_use(const Dataflow& flow) {
  SlotUse use{};
  for (const Node& node : flow.nodes) use[at(node.step.slot)] += node.step.count;
  return use;
}

double busiest(SlotUse use) {
  use[at(Slot::load)] = (use[at(Slot::load)] + use[at(Slot::load_a)] + use[at(Slot::load_b)]) / 2;
  return std::ceil(std::ranges::max(use));
}

struct ListSchedule {
  Times starts;
  int issued = 0, finished = 0;  ///< when the last operation has started, and when every result is ready
};

/// The longest way from each node's start to the end.
Times heights(const Dataflow& flow) {
  Times height(flow.nodes.size());
  for (std::size_t index = flow.nodes.size(); index-- > 0;)
    for (const Dataflow::Edge& edge : flow.nodes[index].inputs)
      height[at(edge.from)] =
          std::max(height[at(edge.from)], height[index] + std::max(1, distance(flow, edge, flow.nodes[index])));
  return height;
}

/// Puts each operation in the first free slot after its operands, those on the critical path first.
ListSchedule list_schedule(const Dataflow& flow) {
  const Times height = heights(flow);
  std::multimap<int, std::size_t, std::greater<>> by_height;
  for (std::size_t index = 0; index < height.size(); ++index) by_height.emplace(height[index], index);

  ListSchedule schedule{Times(flow.nodes.size())};
  std::vector<std::array<bool, slot_count>> taken;
  for (const auto& [unused, index] : by_height) {
    const Node& node = flow.nodes[index];
    const auto take = [&](int cycle) {
      if (at(cycle) >= taken.size()) taken.resize(at(cycle) + 1);
      auto& slots = taken[at(cycle)];
      const Slot slot = node.step.slot != Slot::load ? node.step.slot
                        : slots[at(Slot::load_b)]    ? Slot::load_a
                                                     : Slot::load_b;
      return !std::exchange(slots[at(slot)], true);
    };
    int cycle = 0;
    for (const Dataflow::Edge& edge : node.inputs)
      cycle = std::max(cycle, schedule.starts[at(edge.from)] + distance(flow, edge, node));
    for (int left = node.step.count; left > 0; --left)
      while (!take(cycle)) ++cycle;
    schedule.starts[index] = cycle - (node.step.count - 1);
    schedule.issued = std::max(schedule.issued, cycle + 1);
    schedule.finished = std::max(schedule.finished, cycle + node.step.latency);
  }
  return schedule;
}

/// The interval that dependences between turns force, and their cause. A chain may take several turns to close, so this
/// is how far each turn starts after the one before, once a few have run with slots to spare.
std::pair<double, Habit> recurrence(const Dataflow& flow) {
  constexpr int settling = 8, measured = 4;
  Times last(flow.nodes.size()), settled;
  std::vector<Habit> causes(flow.nodes.size(), Habit::recurrence);
  for (int turn = 0; turn < settling + measured; ++turn) {
    if (turn == settling) settled = last;
    Times starts(flow.nodes.size());
    const auto delay = [&](std::size_t index, int start, Habit cause) {
      if (start <= starts[index]) return;
      starts[index] = start;
      causes[index] = cause;
    };
    for (const auto& [edge, to, habit] : flow.carried)
      delay(at(to), last[at(edge.from)] + distance(flow, edge, flow.nodes[at(to)]), habit);
    for (std::size_t index = 0; index < starts.size(); ++index)
      for (const Dataflow::Edge& edge : flow.nodes[index].inputs)
        delay(index, starts[at(edge.from)] + distance(flow, edge, flow.nodes[index]), causes[at(edge.from)]);
    last = std::move(starts);
  }
  std::pair<double, Habit> longest{0, Habit::recurrence};
  for (std::size_t index = 0; index < last.size(); ++index)
    longest = std::max(longest, {static_cast<double>(last[index] - settled[index]) / measured, causes[index]});
  return longest;
}

/// For each result, how long it lies in its register if every operation is done as late as its users allow.
Times lifetimes(const Dataflow& flow) {
  const Times height = heights(flow);
  Times lifetime(flow.nodes.size());
  for (std::size_t index = 0; index < flow.nodes.size(); ++index)
    for (const Dataflow::Edge& edge : flow.nodes[index].inputs) {
      const int wait = height[at(edge.from)] - height[index] - distance(flow, edge, flow.nodes[index]);
      if (edge.in_register) lifetime[at(edge.from)] = std::max(lifetime[at(edge.from)], wait + 1);
    }
  return lifetime;
}

/// The registers in use on average, if each result takes its own for that share of a turn.
Registers in_use(const Dataflow& flow, const std::vector<double>& shares) {
  Registers used;
  for (std::size_t index = 0; index < shares.size(); ++index) {
    const Node& node = flow.nodes[index];
    if (node.bank != Bank::scalar)
      (node.bank == Bank::vector ? used.vectors : used.accumulators) += node.registers * shares[index];
  }
  return used;
}

/// Whether every result can have a register to itself, with an accumulator to spare. A sum stays in the accumulator
/// that it adds to.
bool has_own_registers(const Dataflow& flow, Generation generation) {
  std::vector<double> shares(flow.nodes.size(), 1);
  for (const Node& node : flow.nodes)
    for (const Dataflow::Edge& edge : node.inputs)
      if (edge.in_register && node.bank == Bank::accumulator && flow.nodes[at(edge.from)].bank == Bank::accumulator)
        shares[at(edge.from)] = 0;
  const Registers used = in_use(flow, shares);
  return used.vectors + flow.constants.vectors <= vector_registers &&
         used.accumulators + flow.constants.accumulators < accumulator_registers(generation);
}

/// The slots in use, with the loads and stores of whatever finds no register at that interval.
SlotUse with_spills(const Dataflow& flow, const Times& lifetime, double interval, Generation generation) {
  std::vector<double> shares;
  for (const int cycles : lifetime) shares.push_back(cycles / interval);
  for (const Dataflow::Carried& carried : flow.carried)
    if (carried.edge.in_register) shares[at(carried.edge.from)] = 1;
  const Registers used = in_use(flow, shares);
  double reloaded = 0, spilled = 0;
  const auto overflow = [&](double results, double constants, int registers) {
    reloaded += std::clamp(results + constants - registers, 0.0, constants);
    spilled += std::max(0.0, results - registers);
  };
  overflow(used.vectors, flow.constants.vectors, vector_registers);
  overflow(used.accumulators, flow.constants.accumulators, accumulator_registers(generation));
  SlotUse use = slot_use(flow);
  use[at(Slot::load)] += (reloaded + spilled) * accesses(register_bytes, generation);
  use[at(Slot::store)] += spilled * accesses(register_bytes, generation);
  return use;
}

}  // namespace

int busiest_slot(const Dataflow& flow) { return static_cast<int>(busiest(slot_use(flow))); }

int length_of(const Dataflow& flow) { return list_schedule(flow).finished; }

LoopSchedule schedule_loop(const Dataflow& flow, TripCount turns, Generation generation, bool tuned) {
  const double length = std::max(1, list_schedule(flow).issued);
  const Times lifetime = lifetimes(flow);
  LoopSchedule loop{std::max(1.0, busiest(slot_use(flow))), 0, Habit::latencies};
  const auto at_least = [&](double interval, Habit cause) {
    if (interval > loop.interval) loop = {interval, 0, cause};
  };
  const auto [chain, cause] = recurrence(flow);
  at_least(chain, cause);
  if (!tuned) {
    const double least = loop.interval, copies = static_cast<double>(turns.unrolled);
    at_least(slackened(busiest(slot_use(flow))), Habit::latencies);
    const auto in_stages = [&](double stages) { return std::ceil((length + (copies - 1) * least) / stages) / copies; };
    // The late pipeliner has no limit on stages, but cannot copy a result that the next turn would overwrite.
    const double late = lifetime.empty() ? 1 : std::ranges::max(lifetime);
    const double early = in_stages(most_stages(generation));
    at_least(has_own_registers(flow, generation) ? std::min(late, early) : early, Habit::latencies);
    // A loop that is unrolled with a remainder counts in software, and fills half of its delay slots.
    if (turns.unrolled > 1) at_least(least + jump_cycles / 2.0 / copies, Habit::latencies);
    // Nor does it overlap turns that write an array and read it back through another pointer.
    const auto through_memory = [](const Dataflow::Carried& carried) {
      return !carried.edge.in_register && carried.habit == Habit::recurrence;
    };
    if (std::ranges::any_of(flow.carried, through_memory)) at_least(in_stages(1), Habit::recurrence);
    if (flow.indexed) at_least(in_stages(2), Habit::indexing);
    if (least * copies > longest_interval) at_least(in_stages(flow.in_place ? 1 : long_loop_stages), Habit::long_loop);
    if (std::ranges::count(flow.nodes, Habit::float_products, &Node::habit) > 0)
      at_least(in_stages(1), Habit::long_loop);
    // Neither pipeliner takes a loop that may have a single turn.
    if (turns.least < 2) at_least(in_stages(1), Habit::unknown_count);
    at_least(in_stages(std::max(2.0, static_cast<double>(turns.least) / copies)), Habit::latencies);
  }
  while (busiest(with_spills(flow, lifetime, loop.interval, generation)) > loop.interval)
    loop.interval = std::floor(loop.interval) + 1;
  loop.overhead = loop_setup + std::max(0.0, length - loop.interval);
  loop.stages = std::ceil(length / loop.interval);
  const auto total = [](const SlotUse& use) { return std::accumulate(use.begin(), use.end(), 0.0); };
  loop.spills = total(with_spills(flow, lifetime, loop.interval, generation)) - total(slot_use(flow));
  return loop;
}

}  // namespace libsteel::timing
