#pragma once

#include "base/process_local.hpp"

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <thread>

namespace libsteel::api::host {

/// The locks of a loaded design, in the order in which they are taken. A `fork` takes them too, so that the child does
/// not find a call that another thread has left half done.
struct CallLocks {
  CallLocks();
  ~CallLocks();

  std::mutex turn;      ///< guards the runs of the design's context
  std::mutex planning;  ///< guards its plans. It is not held during a run, so that the next call can be checked
};

/// Runs tasks in order, on a thread that starts with the first. A `fork` waits for them, since the child has no such
/// thread.
class Queue {
 public:
  struct Task {
    virtual void run() noexcept = 0;

   protected:
    ~Task() = default;
  };

  Queue();
  ~Queue();

  /// Returns the task's ticket. The task must live until that is done.
  std::uint64_t push(Task& task);
  [[nodiscard]] bool done(std::uint64_t ticket) const { return done_ >= ticket; }
  void wait(std::uint64_t ticket);
  /// Waits for every task so far, unless it is called from one.
  void catch_up() {
    if (!done(pushed_)) wait(pushed_);
  }

 private:
  struct Worker {
    explicit Worker(Queue& queue)
        : thread([this, &queue](const std::stop_token& closing) { queue.work(*this, closing); }) {}

    std::mutex mutex;
    std::condition_variable_any changed;
    std::deque<Task*> tasks;
    std::jthread thread;
  };

  void work(Worker& worker, const std::stop_token& closing);

  std::atomic<std::uint64_t> pushed_ = 0, done_ = 0;
  base::ProcessLocal<Worker> worker_;
};

}  // namespace libsteel::api::host
