#include "sim/clock/journal.hpp"

#include "sim/engine/core.hpp"
#include "sim/model/array.hpp"
#include "sim/words.hpp"

#include <algorithm>
#include <cmath>

namespace libsteel::sim {
namespace {

/// The names that every timeline starts with.
enum SpanName : std::uint8_t { working, region, sending, writing, awaiting, at_port };
constexpr std::size_t firmware_track = 0;

}  // namespace

Journal::Journal(const Array& array, const Machine& machine, double now) : array_(array), start_(now) {
  timeline_.clock_ghz = machine.clock_ghz;
  timeline_.dispatch_cycles = machine.dispatch_us * 1e3 * machine.clock_ghz;
  timeline_.names = {"busy", std::string(Timeline::region), "sends", "writes", "waits", "a stream or the cascade"};
  add_track("instructions");
  for (const CoreActor* const core : array.cores()) {
    Account& own = cores_[core] = {add_track(core->name()), add_track(core->name() + ": events")};
    for (const SteelCharge& charge : core->charges()) own.charged.push_back(*charge.times);
  }
  for (const Labels::Lock& label : array.labels().locks) {
    if (label.depth == 0) continue;
    watches_.push_back(
        {&array.tile(label.tile).locks[static_cast<std::size_t>(label.id)], {label.text, label.tile, label.depth}});
  }
}

Journal::Account& Journal::account(const CoreActor& core) { return cores_.at(&core); }

std::size_t Journal::add_track(std::string name) {
  timeline_.tracks.push_back({std::move(name)});
  return timeline_.tracks.size() - 1;
}

void Journal::add_span(std::size_t track, std::size_t name, double from, double to) {
  from = std::max(from, start_) - start_;
  to -= start_;
  // Regions are few, and sum up what the other tracks no longer show.
  if (to <= from || (timeline_.cut_short && (name != region || spans_ >= 2 * Timeline::max_spans))) return;
  std::vector<Timeline::Span>& spans = timeline_.tracks[track].spans;
  const bool continues = !spans.empty() && spans.back().name == name && name != region &&
                         from - (spans.back().start + spans.back().cycles) < 0.5;
  if (continues) {
    spans.back().cycles = to - spans.back().start;
  } else {
    spans.push_back({name, from, to - from});
    timeline_.cut_short = ++spans_ >= Timeline::max_spans;
  }
}

void Journal::worked(const CoreActor& core, double from, double to) {
  Account& own = account(core);
  own.busy += to - from;
  own.busy_until = to;
  add_span(own.track, working, from, to);
}

void Journal::waited(const CoreActor& core, const Lock* lock, double from, double to) {
  if (to <= std::max(from, start_)) return;
  std::size_t name = at_port;
  if (lock != nullptr) {
    const auto [known, fresh] = lock_names_.try_emplace(lock, timeline_.names.size());
    if (fresh) timeline_.names.push_back(array_.name(*lock));
    name = known->second;
  }
  account(core).waits[name] += to - std::max(from, start_);
  add_span(account(core).track, name, from, to);
}

void Journal::event(const CoreActor& core, std::uint32_t number, double now) {
  Account& own = account(core);
  if (number == 0) own.region_start = now;
  if (number == 1 && own.region_start >= 0)
    add_span(own.region_track, region, std::exchange(own.region_start, -1), now);
}

void Journal::sent(const Source& source, double from, double to, double needed) {
  if (source.channel == nullptr) return;
  const auto [own, fresh] = sources_.try_emplace(&source);
  if (fresh) own->second.track = add_track(source.name());
  own->second.busy += needed;
  add_span(own->second.track, sending, from, to);
}

void Journal::executed(bool wait, double from, double to) {
  if (!wait) instructions_ += to - from;
  add_span(firmware_track, wait ? awaiting : writing, from, to);
}

void Journal::input_left(const Channel& shim, double when) { input_starts_.try_emplace(&shim, when - start_); }

void Journal::output_arrived(double when) {
  if (timeline_.first_output < 0 || when - start_ < timeline_.first_output) timeline_.first_output = when - start_;
}

void Journal::elapse(double cycles, std::array<double, 2> dram) {
  for (std::size_t way = 0; way < dram.size(); ++way) dram_busy_[way] += cycles * dram[way];
  for (auto& [lock, fifo] : watches_) {
    const int full = lock->value();
    fifo.mean += cycles * full;
    fifo.most = std::max(fifo.most, full);
  }
}

Timeline::Worker Journal::summary(const CoreActor& core, double now) {
  const Account& own = account(core);
  const double busy = (own.busy - std::max(0.0, own.busy_until - now)) / std::max(timeline_.cycles, 1.0);
  const auto longest = std::ranges::max_element(own.waits, {}, [](const auto& wait) { return wait.second; });
  return {core.name(), busy, 1 - busy, longest == own.waits.end() ? "" : timeline_.names[longest->first]};
}

std::vector<Timeline::Habit> Journal::habits() {
  std::map<std::array<std::string_view, 3>, double> spent;
  for (const CoreActor* const core : array_.cores()) {
    std::vector<std::uint64_t>& before = account(*core).charged;
    before.resize(core->charges().size());  // the core may have started in this call
    for (auto earlier = before.begin(); const SteelCharge& charge : core->charges())
      if (const std::uint64_t times = *charge.times - *earlier++; times > 0)
        spent[{charge.kernel, charge.habit, charge.place}] += static_cast<double>(times) * charge.cycles;
  }
  std::vector<Timeline::Habit> habits;
  habits.reserve(spent.size());
  for (const auto& [names, cycles] : spent)
    habits.push_back({std::string(names[0]), std::string(names[1]), std::string(names[2]), cycles});
  return habits;
}

/// Whatever is busy for the largest share of the call.
std::string Journal::bottleneck() const {
  const double cycles = timeline_.cycles, whole = std::max(cycles + timeline_.dispatch_cycles, 1.0);
  double most = -1;
  std::string what, remedy;
  const auto consider = [&](double busy, std::string name, const char* cure) {
    if (busy <= most) return;
    most = busy;
    what = std::move(name);
    remedy = cure;
  };
  consider(timeline_.dispatch_cycles, "dispatch", "give each call more work");
  consider(instructions_, "the instruction stream", "use fewer and larger transfers");
  consider(std::max(dram_busy_[0], dram_busy_[1]), "DRAM", "reuse data on the array, or move it in longer runs");
  for (const Timeline::Worker& worker : timeline_.workers)
    consider(worker.busy * cycles, worker.name, "spread its work over more cores, or mend its dearest kernel");
  for (const Source* const source : array_.sources()) {
    if (const auto own = sources_.find(source); own != sources_.end())
      consider(own->second.busy, "the stream from " + source->name(), "spread its data over more channels");
  }
  const long percent = std::lround(100 * most / whole);
  if (2 * most >= whole) return spell(what, " takes ", percent, "% of the call; ", remedy);
  return spell("the stages wait for each other, and the busiest, ", what, ", takes only ", percent,
               "% of the call; deepen the fifos, or wait less often");
}

Timeline Journal::close(double now) && {
  timeline_.cycles = now - start_;
  for (const auto& [shim, start] : input_starts_) {
    if (timeline_.first_input < 0 || start < timeline_.first_input) timeline_.first_input = start;
    if (start <= timeline_.first_output) timeline_.inputs_flowing = std::max(timeline_.inputs_flowing, start);
  }
  for (const CoreActor* const core : array_.cores()) timeline_.workers.push_back(summary(*core, now));
  for (Watch& watch : watches_) {
    watch.fifo.mean /= std::max(timeline_.cycles, 1.0);
    timeline_.fifos.push_back(watch.fifo);
  }
  timeline_.habits = habits();
  timeline_.bottleneck = bottleneck();
  std::erase_if(timeline_.tracks, [](const Timeline::Track& track) { return track.spans.empty(); });
  return std::move(timeline_);
}

}  // namespace libsteel::sim
