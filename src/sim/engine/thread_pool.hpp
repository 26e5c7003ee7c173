#pragma once

#include "sim/checks/guard.hpp"

#include <boost/core/noncopyable.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <thread>
#include <vector>

namespace libsteel::sim {

/// Work that touches nothing but its own state, data memory and locks, and so may run beside other jobs.
class Job : boost::noncopyable {
 public:
  virtual ~Job() = default;

  virtual void work(Runner& runner) noexcept = 0;

  /// From 0 to 1. Jobs with close places share data, and go to the same thread where the load allows.
  float place = 0;
};

std::size_t available_processors();

/// Threads that help the calling one through a batch of jobs. Whoever runs out takes from the others, so a helper
/// that is asleep holds nobody up.
class ThreadPool {
 public:
  /// The first runner is the caller's; each other gets a thread.
  explicit ThreadPool(std::span<Runner> runners);
  ~ThreadPool();

  void add(Job& job);
  /// Returns when all that were added are done.
  void finish();

 private:
  struct alignas(8) Range {
    std::uint32_t first, end;
  };
  struct alignas(64) Share {
    std::atomic<Range> unclaimed{Range{}};
    std::vector<Job*> jobs;
  };

  void help(std::size_t self);
  void work(std::size_t self);

  std::span<Runner> runners_;
  std::vector<Share> shares_;
  std::vector<std::thread> helpers_;
  alignas(64) std::atomic<unsigned> round_ = 0;
  std::atomic<bool> dismissed_ = false;
  alignas(64) std::atomic<std::size_t> unfinished_ = 0;
};

}  // namespace libsteel::sim
