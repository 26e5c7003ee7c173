#include "sim/clock/clock.hpp"

#include "sim/model/array.hpp"

#include <steel/target/cost.hpp>

#include <algorithm>

namespace libsteel::sim {
namespace {

/// What rounding may leave of a finished block.
constexpr double negligible_cycles = 1e-3;

std::size_t way_of(const Channel& channel) { return static_cast<std::size_t>(channel.direction); }

double dram_waste(const Walk& walk) {
  return cost::dram_waste(static_cast<double>(bytes_of(walk.run)), walk.dimensions > 0 ? walk.jump[0] : 0);
}

/// Calls `visit` for each channel at an end of the source's route that reads or writes DRAM.
void for_shims(const Source& source, const auto& visit) {
  const auto at = [&](const Channel* channel) {
    if (channel != nullptr && channel->tile.kind == hw::TileKind::shim) visit(*channel);
  };
  at(source.channel);
  for (const Route::Branch& branch : source.route()->branches) at(branch.sink->channel);
}

}  // namespace

Clock::Clock(Array& array, const Machine& given) : machine(given), array_(array) { begin_run(); }

Timeline Clock::end_run() {
  Timeline timeline = std::move(*journal).close(now_);
  begin_run();
  return timeline;
}

void Clock::start(const Channel& channel) {
  if (channel.tile.kind == hw::TileKind::shim) ready_at_[&channel] = now_ + cost::shim_start[way_of(channel)];
}

/// When the source's next words may go. Those that follow others closely find the route's pipeline full.
double Clock::departure(const Lane& lane, double from_rest, double in_flow) {
  const double latency = cost::route_latency(lane.source.route()->switches);
  double ready = now_;
  for_shims(lane.source, [&](const Channel& shim) { ready = std::max(ready, ready_at_[&shim]); });
  const double when =
      ready - lane.free_at > latency ? ready + from_rest + latency : std::max(ready, lane.free_at) + in_flow;
  for_shims(lane.source, [&](const Channel& shim) {
    shim.sends() ? journal->input_left(shim, ready) : journal->output_arrived(when);
  });
  return when;
}

bool Clock::admits_word(Source& source) {
  Lane& own = lane(source);
  if (own.word_due < 0) {
    own.word_due = departure(own, 0, 0);
    if (own.word_due > now_) wake_at(own.word_due, source);
  }
  if (own.word_due > now_) return false;
  own.word_due = -1;
  own.free_at = now_ + 1;
  journal->sent(source, now_, own.free_at, 1);
  return true;
}

void Clock::launch(Source& source) {
  Lane& own = lane(source);
  const auto bytes = static_cast<double>(bytes_of(source.deferred_words()));
  const double streamed = bytes / cost::stream_bytes_per_cycle(array_.target().generation);
  own.needed = streamed;
  for_shims(source, [&](const Channel& shim) {
    own.needed = std::max(own.needed, streamed * cost::shim_slowdown[way_of(shim)]);
  });
  own.demand = {};
  for_shims(source, [&](const Channel& shim) {
    const double waste = dram_waste(shim.plan().walk);
    own.demand[machine.dram_each_way ? way_of(shim) : 0] +=
        bytes * waste / own.needed / cost::dram_bytes_per_cycle(machine);
  });
  own.word_due = -1;
  wake_at(departure(own, cost::dma_start, cost::next_descriptor), own);
}

void Clock::take_off(Lane& lane) {
  lane.flying = true;
  lane.since = now_;
  lane.left = lane.needed;
  if (lane.demand[0] + lane.demand[1] > 0) {
    in_dram_.push_back(&lane);
  } else {
    wake_at(now_ + lane.needed, lane);
  }
}

void Clock::land(Lane& lane) {
  lane.flying = false;
  lane.free_at = now_;
  journal->sent(lane.source, lane.since, now_, lane.needed);
  std::vector<std::pair<const Channel*, std::size_t>> tasks;
  for_shims(lane.source, [&](const Channel& shim) { tasks.emplace_back(&shim, shim.tasks().size()); });
  lane.source.arrive();
  for (const auto& [shim, before] : tasks)
    if (shim->tasks().size() < before) ready_at_[shim] = now_ + cost::shim_next_task[way_of(*shim)];
}

/// Where more is asked of DRAM than it has, all that ask slow down alike.
double Clock::speed(const Lane& lane, std::array<double, 2> demand) {
  return 1 / std::max({1.0, lane.demand[0] > 0 ? demand[0] : 0, lane.demand[1] > 0 ? demand[1] : 0});
}

bool Clock::advance(double limit) {
  std::array<double, 2> demand{};
  for (const Lane* const lane : in_dram_) demand = {demand[0] + lane->demand[0], demand[1] + lane->demand[1]};
  double next = alarms_.empty() ? limit : std::min(limit, std::get<0>(alarms_.top()));
  for (const Lane* const lane : in_dram_) next = std::min(next, now_ + lane->left / speed(*lane, demand));
  if (next == never) return false;

  const double cycles = next - now_;
  if (cycles > 0) journal->elapse(cycles, {std::min(demand[0], 1.0), std::min(demand[1], 1.0)});
  std::erase_if(in_dram_, [&](Lane* lane) {
    const bool done = now_ + (lane->left - negligible_cycles) / speed(*lane, demand) <= next;
    lane->left -= cycles * speed(*lane, demand);
    if (done) array_.agenda.wake(*lane);
    return done;
  });
  now_ = next;
  for (; !alarms_.empty() && std::get<0>(alarms_.top()) <= now_; alarms_.pop())
    array_.agenda.wake(*std::get<2>(alarms_.top()));
  return true;
}

}  // namespace libsteel::sim
