#pragma once

#include "sim/engine/sanitizers.hpp"

#include <pthread.h>
#include <boost/core/noncopyable.hpp>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <span>
#include <stop_token>

/// Turns a kernel's crash, or its running for too long, into a return from its fiber.
namespace libsteel::sim {

class Fiber;
class SharedObject;

/// What the watchdog sends to a core that is stuck in a call of the host's libraries. It is ignored by default, so a
/// late one does no harm. ThreadSanitizer would hold it back until the kernel called a library, but passes on at once
/// the signals of faults.
inline constexpr int overtime_signal = STEEL_WITH_TSAN(true ? SIGSYS :) SIGURG;

struct Crash {
  int signal = 0;  ///< 0 if there was none
  const void* address = nullptr;
  std::uintptr_t instruction = 0;
};

/// A thread that runs fibers, as the signal handlers and the watchdog see it.
class alignas(64) Runner {
 public:
  /// Resumes the fiber, which runs the code of `program`, until it suspends or is stopped.
  Crash run(Fiber& fiber, SharedObject& program);

 private:
  friend class ThreadGuard;
  friend void watch(const std::stop_token& dismissed, std::span<Runner> runners, std::chrono::milliseconds limit);
  friend struct Handlers;

  std::atomic<Fiber*> fiber_ = nullptr;
  std::atomic<SharedObject*> program_ = nullptr;
  std::atomic<std::uint64_t> time_slice_ = 0;  ///< counts calls of `run`
  std::atomic<std::uint64_t> overdue_ = 0;     ///< the time slice that the watchdog wants ended
  std::atomic<pthread_t> thread_{};
  Crash crash_;
};

/// While one exists, steel's handlers stand in front of the program's, and pass on whatever no kernel caused.
class ProcessGuard : boost::noncopyable {
 public:
  ProcessGuard();
  ~ProcessGuard();
};

/// Makes this thread the runner's, able to take the signals even when a fiber's stack is spent.
class ThreadGuard : boost::noncopyable {
 public:
  explicit ThreadGuard(Runner& runner);
  ~ThreadGuard();

 private:
  sigset_t old_mask_{};
  bool unblocked_ = false;
};

/// Keeps the signals meant for the program away from a thread of the simulator's own.
void block_signals();

/// The watchdog's thread, which stops a time slice that outlasts `limit`.
void watch(const std::stop_token& dismissed, std::span<Runner> runners, std::chrono::milliseconds limit);

}  // namespace libsteel::sim
