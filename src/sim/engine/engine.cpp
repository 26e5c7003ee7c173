#include "sim/engine/engine.hpp"

#include "sim/checks/deadlock.hpp"
#include "sim/clock/clock.hpp"
#include "sim/engine/core.hpp"
#include "sim/words.hpp"

#include <algorithm>
#include <bit>

namespace libsteel::sim {
namespace {

using namespace std::chrono_literals;
using Wall = std::chrono::steady_clock;

// Efforts count steps. A turn of the cores counts as many, since it may take long.
constexpr std::uint64_t cores_effort = 32;
constexpr std::uint64_t max_turn_effort = 2048;
constexpr std::uint64_t bounded_effort = 4096;
constexpr std::uint64_t timed_bounded_effort = 64 * bounded_effort;
constexpr std::uint64_t effort_between_reviews = 8192;

constexpr auto settling_time = 250ms;
/// The work that other threads must be able to take over in a turn, to make up for the meeting at its end.
constexpr auto work_worth_sharing = 4us;
/// A shorter time slice costs less than moving its core's data to another processor.
constexpr auto time_slice_worth_sharing = 600ns;
constexpr int light_turns_before_going_alone = 16;
constexpr std::size_t max_threads = 16;
constexpr int narrow_turns_between_looks = 32;

/// For how long the host's transfers have stood still.
struct Stall {
  std::uint64_t progress = 0;
  unsigned reviews = 0;
  Wall::time_point last_review{};
  Wall::duration length{};

  /// Returns whether nothing has moved since the last review.
  bool review(std::uint64_t progress_now) {
    const Wall::time_point now = Wall::now();
    if (progress_now != progress || last_review == Wall::time_point{}) {
      *this = {progress_now, 0, now};
      return false;
    }
    // No one gap counts for much, since it may be a stop in a debugger.
    length += std::min<Wall::duration>(now - std::exchange(last_review, now), 1s);
    ++reviews;
    return true;
  }
  [[nodiscard]] bool exceeds(std::chrono::milliseconds limit) const {
    return std::chrono::duration_cast<std::chrono::milliseconds>(length) > limit;
  }
};

}  // namespace

Engine::Engine(Array& array, int threads)
    : array_(array),
      random_state_(array.options().seed),
      may_spread_(threads != 1 && !array.options().check_objects &&
                  std::ranges::none_of(array.cores(), &CoreActor::bound_to_thread)),
      threads_(threads),
      runners_(std::clamp<std::size_t>(array.cores().size(), 1, max_threads)) {}

Engine::SignalScope::SignalScope(Engine& engine) {
  if (engine.array_.cores().empty()) return;
  if (!engine.watchdog_)
    engine.watchdog_.emplace(watch, std::span(engine.runners_), engine.array_.options().time_limit);
  if (engine.pool_.is_inherited()) {
    engine.pool_.reset();
    engine.array_.defers_copies = false;
  }
  process_.emplace();
  thread_.emplace(engine.runners_[0]);
}

/// SplitMix64: the same order for a seed with every standard library.
unsigned Engine::random(std::size_t bound) {
  std::uint64_t bits = random_state_ += 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return static_cast<unsigned>((bits ^ bits >> 31) % bound);
}

/// Returns whether there was anything to do.
bool Engine::turn() {
  if (array_.clock != nullptr) return timed_turn(Clock::never);
  if (array_.agenda.empty() && array_.ready_cores.empty()) return false;
  if (shuffles()) {
    shuffled_turn();
  } else {
    move_data();
    if (array_.ready_cores.size() > 1 && stays_narrow()) {
      effort_ += 1 + cores_effort / array_.ready_cores.size();
      run_ready_core(array_.ready_cores.size() - 1);
    } else if (!array_.ready_cores.empty()) {
      run_cores();
    }
  }
  return true;
}

/// Takes steps that are due, or else lets time pass.
bool Engine::timed_turn(double limit) {
  if (array_.agenda.empty() && array_.ready_cores.empty()) return array_.clock->advance(limit);
  move_data();
  running_.clear();
  running_.swap(array_.ready_cores);
  for (CoreActor* const core : running_) core->work(runners_[0]);
  for (CoreActor* const core : running_) core->finish_time_slice();
  return true;
}

void Engine::pass(double cycles) {
  for (const double end = array_.clock->now() + cycles; array_.clock->now() < end;) timed_turn(end);
}

void Engine::shuffled_turn() {
  ++effort_;
  array_.burst = 1 << random(4);
  const std::vector<CoreActor*>& cores = array_.ready_cores;
  const unsigned choice = random(array_.agenda.size() + cores.size());
  if (choice < cores.size()) {
    run_ready_core(choice);
  } else {
    array_.agenda.bring_forward(choice - static_cast<unsigned>(cores.size()));
    array_.agenda.take().step();
  }
  if (random(64) == 0) fill_switch_buffers();
}

void Engine::move_data() {
  const std::uint64_t enough = effort_ + max_turn_effort;
  do {
    for (; !array_.agenda.empty() && effort_ < enough; ++effort_) array_.agenda.take().step();
    if (!array_.deferred_copies.empty()) run_deferred_copies();
  } while (!array_.agenda.empty() && effort_ < enough);
}

void Engine::run_deferred_copies() {
  std::vector<Source*>& copies = array_.deferred_copies;
  if (array_.clock != nullptr) {
    for (Source* const source : copies) array_.clock->launch(*source);
    copies.clear();
    return;
  }
  if (copies.size() == 1) {
    copies[0]->work(runners_[0]);
  } else {
    for (Source* const source : copies) pool_->add(*source);
    pool_->finish();
  }
  for (Source* const source : copies) source->land();
  copies.clear();
}

bool Engine::threads_pay() {
  if (!may_spread_) return false;
  std::chrono::nanoseconds total{};
  std::chrono::nanoseconds longest{};
  for (const CoreActor* const core : array_.ready_cores) {
    total += core->typical_time_slice();
    longest = std::max(longest, core->typical_time_slice());
  }
  if (total - longest < work_worth_sharing || total < time_slice_worth_sharing * std::ssize(array_.ready_cores))
    return false;
  if (pool_) return true;
  const std::size_t wanted = threads_ > 0 ? static_cast<std::size_t>(threads_) : available_processors();
  may_spread_ = wanted > 1;
  if (may_spread_) pool_.emplace(std::span(runners_).first(std::min(wanted, runners_.size())));
  return may_spread_;
}

/// The other cores wait only for as long as the host's data moves, and that has an end.
bool Engine::stays_narrow() {
  if (array_.defers_copies) return false;
  if (narrow_turns_-- > 0) return true;
  narrow_turns_ = narrow_turns_between_looks;
  const std::uint64_t progress = host_progress();
  return std::exchange(progress_at_look_, progress) != progress && !threads_pay();
}

void Engine::run_ready_core(std::size_t index) {
  CoreActor& core = *array_.ready_cores[index];
  array_.ready_cores.erase(array_.ready_cores.begin() + index);
  core.work(runners_[0]);
  core.finish_time_slice();
}

void Engine::run_cores() {
  effort_ += cores_effort;
  const bool together = array_.ready_cores.size() > 1 && threads_pay();
  running_.clear();
  running_.swap(array_.ready_cores);
  if (together) {
    array_.cores_run_together = true;
    for (CoreActor* const core : running_) pool_->add(*core);
    pool_->finish();
    array_.cores_run_together = false;
    array_.defers_copies = true;
    light_turns_ = 0;
  } else {
    for (CoreActor* const core : running_) core->work(runners_[0]);
    if (array_.defers_copies && ++light_turns_ == light_turns_before_going_alone) array_.defers_copies = false;
  }
  for (CoreActor* const core : running_) core->finish_time_slice();
}

/// Lets the switches' buffers fill. Returns whether any word moved.
bool Engine::fill_switch_buffers() {
  bool moved = false;
  for (Source* const source : array_.sources()) moved |= source->pump_route(true);
  if (!array_.deferred_copies.empty()) run_deferred_copies();
  effort_ += cores_effort;
  return moved || !array_.agenda.empty();
}

std::uint64_t Engine::host_progress() const {
  std::uint64_t sum = 0;
  for (const Channel* const channel : array_.shim_channels()) sum += channel->endless() ? 0 : channel->progress();
  return sum;
}

void Engine::await(Channel& channel, Goal goal, const char* complaint) {
  const auto reached = [&] {
    return goal == Goal::token ? channel.tokens.arrived > channel.tokens.claimed
                               : channel.phase() == Channel::Phase::idle;
  };
  std::uint64_t review = effort_ + effort_between_reviews;
  Stall stall;
  while (!reached()) {
    if (!turn() && !fill_switch_buffers() && !reached())
      fail("{}{}{}", complaint, channel.name(), trace_blockage(array_, channel).lines);
    if (effort_ < review) continue;
    // The array is busy, but perhaps only with things that cannot help.
    review = effort_ + effort_between_reviews;
    if (!stall.review(host_progress())) continue;
    fill_switch_buffers();
    if (reached()) return;
    if (channel.endless()) fail("{}{}, whose descriptors form a loop without an end", complaint, channel.name());
    // What waits only for time would look blocked.
    if (array_.clock == nullptr && std::has_single_bit(stall.reviews)) {
      if (const Blockage blockage = trace_blockage(array_, channel); blockage.final)
        fail("{}{}{}", complaint, channel.name(), blockage.lines);
    }
    if (const std::chrono::milliseconds limit = array_.options().time_limit; stall.exceeds(limit)) {
      fail(
          "the array is busy, but nothing has moved to or from the host within the time limit of {} ms, while the run "
          "waits for {}{}",
          limit.count(), channel.name(), trace_blockage(array_, channel).lines);
    }
  }
}

void Engine::come_to_rest() {
  const std::chrono::milliseconds limit = array_.options().time_limit;
  Stall stall;
  for (std::uint64_t review = effort_; turn() || fill_switch_buffers();) {
    if (effort_ < review) continue;
    review = effort_ + effort_between_reviews;
    if (stall.review(host_progress()) && stall.exceeds(limit))
      fail("the array is busy, but nothing has moved to or from the host within the time limit of {} ms",
           limit.count());
  }
}

void Engine::run_bounded() {
  std::uint64_t effort = restless_ ? cores_effort : bounded_effort;
  if (shuffles()) effort = random(4) == 0 ? random(32) : 0;
  for (const std::uint64_t enough = effort_ + effort; effort_ < enough && turn();) continue;
}

void Engine::run_bounded_with_slack(const Channel& channel) {
  if (shuffles()) return;
  const bool timed = array_.clock != nullptr;
  const std::uint64_t enough = effort_ + (timed ? timed_bounded_effort : bounded_effort);
  const auto overdue = [&] { return !channel.tasks().empty() && channel.tasks().front().era < array_.era; };
  while (effort_ < enough && (!timed || overdue()) && (turn() || fill_switch_buffers())) continue;
}

void Engine::settle() {
  if (!turn()) return;
  const Wall::time_point deadline = Wall::now() + (restless_ ? 0ms : settling_time);
  do {
    restless_ = turn();
  } while (restless_ && Wall::now() < deadline);
}

}  // namespace libsteel::sim
