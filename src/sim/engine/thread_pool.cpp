#include "sim/engine/thread_pool.hpp"

#include <sched.h>

#include <chrono>
#include <system_error>

namespace libsteel::sim {
namespace {

/// Rounds follow each other within microseconds, which is less than a sleeping thread takes to wake.
bool spin_until(const auto& done) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  while (!done()) {
    const auto waited = Clock::now() - start;
    if (waited > std::chrono::microseconds(500)) return false;
    if (waited > std::chrono::microseconds(20)) std::this_thread::yield();
  }
  return true;
}

}  // namespace

std::size_t available_processors() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<std::size_t>(CPU_COUNT(&allowed)) : 1;
}

ThreadPool::ThreadPool(std::span<Runner> runners) : runners_(runners), shares_(runners.size()) {
  try {
    for (std::size_t self = 1; self < runners.size(); ++self) helpers_.emplace_back([this, self] { help(self); });
  } catch (const std::system_error&) {
    return;  // The threads that exist take over the shares of those that do not.
  }
}

ThreadPool::~ThreadPool() {
  dismissed_ = true;
  ++round_;
  round_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::add(Job& job) {
  shares_[static_cast<std::size_t>(job.place * static_cast<float>(shares_.size()))].jobs.push_back(&job);
}

void ThreadPool::finish() {
  std::size_t jobs = 0;
  for (const Share& share : shares_) jobs += share.jobs.size();
  unfinished_.store(jobs, std::memory_order_relaxed);
  for (Share& share : shares_)
    share.unclaimed.store({0, static_cast<std::uint32_t>(share.jobs.size())}, std::memory_order_release);
  ++round_;
  round_.notify_all();
  work(0);
  while (!spin_until([&] { return unfinished_.load(std::memory_order_acquire) == 0; }))
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  for (Share& share : shares_) share.jobs.clear();
}

void ThreadPool::help(std::size_t self) {
  block_signals();
  const ThreadGuard guard(runners_[self]);
  for (unsigned seen = 0; !dismissed_;) {
    if (!spin_until([&] { return round_ != seen; })) round_.wait(seen);
    seen = round_;
    work(self);
  }
}

/// Owners take from the front and the others from the back, so that the same few jobs change threads each round.
void ThreadPool::work(std::size_t self) {
  std::size_t done = 0;
  for (std::size_t i = 0; i < shares_.size(); ++i) {
    Share& share = shares_[(self + i) % shares_.size()];
    for (Range range = share.unclaimed; range.first < range.end;) {
      const Range rest = i == 0 ? Range{range.first + 1, range.end} : Range{range.first, range.end - 1};
      if (!share.unclaimed.compare_exchange_weak(range, rest)) continue;
      share.jobs[i == 0 ? range.first : rest.end]->work(runners_[self]);
      ++done;
      range = share.unclaimed;
    }
  }
  if (done != 0) unfinished_.fetch_sub(done, std::memory_order_release);
}

}  // namespace libsteel::sim
