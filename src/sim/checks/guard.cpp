#include "sim/checks/guard.hpp"

#include "sim/engine/fiber.hpp"
#include "sim/engine/shared_object.hpp"
#include "sim/model/memory.hpp"

#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <vector>

namespace libsteel::sim {
namespace {

/// A trap instruction raises SIGILL on x86-64, and SIGTRAP elsewhere.
constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT,
#ifndef __x86_64__
                                   SIGTRAP
#endif
};

/// Setting the handlers and putting the program's back takes longer than a small run. So in a tight loop of runs they
/// stay, and are only renewed now and then; the watchdog takes them away afterwards.
constexpr auto quick_run = std::chrono::microseconds(50);
constexpr unsigned tight_loop = 32;

/// The model keeps the access free of allocation, as a signal handler needs.
[[gnu::tls_model("initial-exec")]] thread_local Runner* this_runner = nullptr;

std::uintptr_t instruction_of([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return static_cast<std::uintptr_t>(context.uc_mcontext.gregs[REG_RIP]);
#elif defined(__aarch64__)
  return context.uc_mcontext.pc;
#else
  return 0;
#endif
}

/// Lent to a thread that has no signal stack, until the thread ends.
class SignalStack {
 public:
  SignalStack() { open_pages({mapping_.data(), mapping_.size()}); }
  ~SignalStack() {
    stack_t stack{};
    sigaltstack(nullptr, &stack);
    stack.ss_flags = SS_DISABLE;
    if (stack.ss_sp == mapping_.data()) sigaltstack(&stack, nullptr);
  }

  void lend() const {
    stack_t stack{};
    stack.ss_sp = mapping_.data();
    stack.ss_size = mapping_.size();
    sigaltstack(&stack, nullptr);
  }

 private:
  Mapping mapping_{std::size_t{256} * 1024};
};

}  // namespace

/// Signal dispositions belong to the process, so these do too.
struct Handlers {
  static inline std::mutex mutex;
  static inline int guards = 0;
  static inline bool installed = false, overtime_installed = false;
  static inline unsigned quick_runs = 0;  ///< in a row
  static inline std::chrono::steady_clock::time_point last_run;
  static inline std::array<struct sigaction, NSIG> programs_actions{};

  static struct sigaction& programs(int signal) { return programs_actions[static_cast<std::size_t>(signal)]; }

  static void install(int signal) {
    struct sigaction ours{};
    ours.sa_sigaction = handle;
    ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    struct sigaction found{};
    sigaction(signal, &ours, &found);
    if (found.sa_sigaction != handle) programs(signal) = found;
  }

  /// A handler that the program has set meanwhile stays.
  static void restore(int signal) {
    struct sigaction found{};
    sigaction(signal, &programs(signal), &found);
    if (found.sa_sigaction != handle) sigaction(signal, &found, nullptr);
  }

  /// With the mutex held.
  static void withdraw() {
    if (guards != 0) return;
    if (std::exchange(installed, false)) std::ranges::for_each(crash_signals, restore);
    if (std::exchange(overtime_installed, false)) restore(overtime_signal);
  }

  static void withdraw_if_unused() {
    const std::lock_guard lock(mutex);
    withdraw();
  }

  static void pass_on(int signal, siginfo_t* info, void* context) {
    const struct sigaction& action = programs(signal);
    const bool sent = info->si_code <= 0;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
      if (signal == overtime_signal || (sent && action.sa_handler == SIG_IGN)) return;
      sigaction(signal, &action, nullptr);
      if (sent) (void)raise(signal);  // A fault comes again by itself.
    } else if ((action.sa_flags & SA_SIGINFO) != 0) {
      action.sa_sigaction(signal, info, context);
    } else {
      action.sa_handler(signal);
    }
  }

  static void handle(int signal, siginfo_t* info, void* context) {
    Runner* const runner = this_runner;
    Fiber* const fiber = runner != nullptr ? runner->fiber_.load() : nullptr;
    const bool from_outside = info->si_code <= 0 && info->si_pid != getpid();
    if (fiber == nullptr || from_outside || (signal == overtime_signal && runner->overdue_ != runner->time_slice_)) {
      pass_on(signal, info, context);
      return;
    }
    runner->crash_ = {runner->program_.load()->is_revoked() ? overtime_signal : signal,
                      info->si_code > 0 ? info->si_addr : nullptr, instruction_of(*static_cast<ucontext_t*>(context))};
    pthread_sigmask(SIG_SETMASK, &static_cast<ucontext_t*>(context)->uc_sigmask, nullptr);
    fiber->leave();
  }

  /// A core must not be stopped inside a library, whose locks would stay taken. So its own code is made to fault, and
  /// the signal is sent only if it is `stuck` elsewhere.
  static void interrupt(Runner& runner, std::uint64_t time_slice, bool stuck) {
    const std::lock_guard lock(mutex);
    if (guards == 0 || runner.time_slice_ != time_slice || runner.fiber_ == nullptr) return;
    runner.program_.load()->revoke();
    if (!stuck) return;
    if (!std::exchange(overtime_installed, true)) install(overtime_signal);
    runner.overdue_ = time_slice;
    pthread_kill(runner.thread_, overtime_signal);
  }
};

/// A watchdog may hold the mutex at any time, and a child has no thread to give it back.
[[maybe_unused]] const int fresh_mutex_in_child =
    pthread_atfork(nullptr, nullptr, [] { new (&Handlers::mutex) std::mutex; });

Crash Runner::run(Fiber& fiber, SharedObject& program) {
  program_.store(&program, std::memory_order_relaxed);
  time_slice_.store(time_slice_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  fiber_.store(&fiber, std::memory_order_release);
  fiber.resume();
  fiber_.store(nullptr, std::memory_order_relaxed);
  return std::exchange(crash_, {});
}

ProcessGuard::ProcessGuard() {
  const std::lock_guard lock(Handlers::mutex);
  const auto now = std::chrono::steady_clock::now();
  const bool quick = now - std::exchange(Handlers::last_run, now) < quick_run;
  Handlers::quick_runs = quick ? Handlers::quick_runs + 1 : 0;
  ++Handlers::guards;
  if (!std::exchange(Handlers::installed, true) || Handlers::quick_runs % tight_loop == 0)
    std::ranges::for_each(crash_signals, Handlers::install);
}

ProcessGuard::~ProcessGuard() {
  const std::lock_guard lock(Handlers::mutex);
  --Handlers::guards;
  if (Handlers::quick_runs < tight_loop) Handlers::withdraw();
}

ThreadGuard::ThreadGuard(Runner& runner) {
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if ((stack.ss_flags & SS_DISABLE) != 0) {
    thread_local const SignalStack spare;
    spare.lend();
  }
  sigset_t needed;
  sigemptyset(&needed);
  sigaddset(&needed, overtime_signal);
  for (const int signal : crash_signals) sigaddset(&needed, signal);
  pthread_sigmask(SIG_UNBLOCK, &needed, &old_mask_);
  const auto was_blocked = [&](int signal) { return sigismember(&old_mask_, signal) == 1; };
  unblocked_ = was_blocked(overtime_signal) || std::ranges::any_of(crash_signals, was_blocked);
  runner.thread_ = pthread_self();
  this_runner = &runner;
}

ThreadGuard::~ThreadGuard() {
  this_runner = nullptr;
  if (unblocked_) pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
}

void block_signals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

/// Time counts in ticks, and a tick that comes far too late does not count: the process stood still, as it does at a
/// debugger's breakpoint.
void watch(const std::stop_token& dismissed, std::span<Runner> runners, std::chrono::milliseconds limit) {
  using namespace std::chrono_literals;
  struct Sighting {
    std::uint64_t time_slice = 0;
    std::chrono::milliseconds lasted{};
  };
  block_signals();
  const std::chrono::milliseconds tick = std::clamp(limit / 8, 1ms, 250ms);
  std::vector<Sighting> sightings(runners.size());
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  for (;;) {
    const auto due = std::chrono::steady_clock::now() + tick;
    const bool ends = alarm.wait_until(lock, dismissed, due, [&] { return dismissed.stop_requested(); });
    Handlers::withdraw_if_unused();
    if (ends) return;
    if (std::chrono::steady_clock::now() > due + 100ms) continue;
    for (std::size_t i = 0; i < runners.size(); ++i) {
      const std::uint64_t time_slice = runners[i].time_slice_;
      const bool same = time_slice == sightings[i].time_slice && runners[i].fiber_ != nullptr;
      sightings[i] = {time_slice, same ? sightings[i].lasted + tick : 0ms};
      if (same && sightings[i].lasted >= limit)
        Handlers::interrupt(runners[i], time_slice, sightings[i].lasted >= limit + 1s);
    }
  }
}

}  // namespace libsteel::sim
