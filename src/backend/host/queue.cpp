#include "backend/host/queue.hpp"

namespace steel::host {

Queue::~Queue() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

std::uint64_t Queue::push(Task& task) {
  const std::scoped_lock lock(mutex_);
  if (!thread_.joinable()) thread_ = std::thread(&Queue::work, this);
  tasks_.push_back(&task);
  changed_.notify_all();
  return ++pushed_;
}

void Queue::wait(std::uint64_t ticket) {
  if (done(ticket)) return;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return done(ticket); });
}

void Queue::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    Task& task = *tasks_.front();
    tasks_.pop_front();
    lock.unlock();
    task.run();
    lock.lock();
    ++done_;
    changed_.notify_all();
  }
}

}  // namespace steel::host
