#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <thread>

namespace steel::host {

/// Runs tasks in order, on a thread that starts with the first.
class Queue {
 public:
  struct Task {
    virtual void run() noexcept = 0;

   protected:
    ~Task() = default;
  };

  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  /// Returns the task's ticket. The task must live until that is done.
  std::uint64_t push(Task& task);
  [[nodiscard]] bool done(std::uint64_t ticket) const { return done_ >= ticket; }
  void wait(std::uint64_t ticket);
  /// Waits for every task so far.
  void catch_up() { wait(pushed_); }

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task*> tasks_;
  std::atomic<std::uint64_t> pushed_ = 0, done_ = 0;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace steel::host
