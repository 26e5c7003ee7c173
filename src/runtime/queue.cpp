#include "runtime/queue.hpp"

#include <set>

namespace libsteel::api::host {
namespace {

struct ForkRegistry {
  std::mutex mutex;  ///< also held while a task is pushed, and across a fork
  std::set<Queue*> queues;
  std::set<CallLocks*> locks;
};

ForkRegistry& all() {
  // Never destroyed: a static `Device` may outlive it.
  static ForkRegistry* const registry = [] {
    const auto prepare = [] {
      all().mutex.lock();
      for (Queue* queue : all().queues) queue->catch_up();
      for (CallLocks* design : all().locks) {
        design->turn.lock();
        design->planning.lock();
      }
    };
    const auto resume = [] {
      for (CallLocks* design : all().locks) {
        design->planning.unlock();
        design->turn.unlock();
      }
      all().mutex.unlock();
    };
    pthread_atfork(prepare, resume, resume);
    return new ForkRegistry;
  }();
  return *registry;
}

}  // namespace

CallLocks::CallLocks() {
  const std::scoped_lock lock(all().mutex);
  all().locks.insert(this);
}

CallLocks::~CallLocks() {
  const std::scoped_lock lock(all().mutex);
  all().locks.erase(this);
}

Queue::Queue() {
  const std::scoped_lock lock(all().mutex);
  all().queues.insert(this);
}

Queue::~Queue() {
  const std::scoped_lock lock(all().mutex);
  all().queues.erase(this);
}

std::uint64_t Queue::push(Task& task) {
  const std::scoped_lock no_fork(all().mutex);
  Worker& worker = worker_ ? *worker_ : worker_.emplace(*this);
  const std::scoped_lock lock(worker.mutex);
  worker.tasks.push_back(&task);
  worker.changed.notify_all();
  return ++pushed_;
}

void Queue::wait(std::uint64_t ticket) {
  if (done(ticket) || std::this_thread::get_id() == worker_->thread.get_id()) return;
  std::unique_lock lock(worker_->mutex);
  worker_->changed.wait(lock, [&] { return done(ticket); });
}

void Queue::work(Worker& worker, const std::stop_token& closing) {
  std::unique_lock lock(worker.mutex);
  while (worker.changed.wait(lock, closing, [&] { return !worker.tasks.empty(); })) {
    Task& task = *worker.tasks.front();
    worker.tasks.pop_front();
    lock.unlock();
    task.run();
    lock.lock();
    ++done_;
    worker.changed.notify_all();
  }
}

}  // namespace libsteel::api::host
