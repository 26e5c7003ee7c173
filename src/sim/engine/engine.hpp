#pragma once

#include "base/process_local.hpp"
#include "sim/checks/guard.hpp"
#include "sim/engine/thread_pool.hpp"
#include "sim/model/array.hpp"

#include <cstdint>
#include <optional>
#include <thread>
#include <vector>

namespace libsteel::sim {

/// Decides the order of the array's steps. A turn moves all the data that can move, and then runs cores. With several
/// threads it runs every core that can run, so that they synchronise once for many kernel calls. With one it is
/// narrow: it runs only the core that became ready last, so that the few tiles around it stay in the cache.
class Engine {
 public:
  enum class Goal : std::uint8_t { token, idle };

  Engine(Array& array, int threads);

  /// Guards the calling thread against the cores' code, for as long as it exists.
  class SignalScope {
   public:
    explicit SignalScope(Engine& engine);

   private:
    std::optional<ProcessGuard> process_;
    std::optional<ThreadGuard> thread_;
  };

  /// Returns when the channel has a token to claim, or no task. Throws if that cannot happen, with `complaint` and
  /// the channel's name.
  void await(Channel& channel, Goal goal, const char* complaint);

  /// Returns when nothing can move. Throws if the array stays busy, and the host's transfers stand still.
  void come_to_rest();

  /// The time that passes while the firmware is slow: the array does what it can, within a small bound.
  void run_bounded();
  /// The same, with the words that the switches can hold. Timed, it ends with the channel's older tasks.
  void run_bounded_with_slack(const Channel& channel);
  /// Lets a timed array run for so long.
  void pass(double cycles);
  /// Until the array is quiet, or plainly never will be.
  void settle();

  [[nodiscard]] bool shuffles() const { return array_.options().seed != 0; }

 private:
  bool turn();
  bool timed_turn(double limit);
  void shuffled_turn();
  bool fill_switch_buffers();
  void move_data();
  [[nodiscard]] bool stays_narrow();
  void run_ready_core(std::size_t index);
  void run_cores();
  void run_deferred_copies();
  [[nodiscard]] bool threads_pay();
  [[nodiscard]] std::uint64_t host_progress() const;
  unsigned random(std::size_t bound);

  Array& array_;
  std::uint64_t effort_ = 0;  ///< counts steps
  std::uint64_t random_state_;
  bool restless_ = false;  ///< something runs freely
  bool may_spread_;
  int threads_;
  int light_turns_ = 0;
  int narrow_turns_ = 0;
  std::uint64_t progress_at_look_ = 0;
  std::vector<CoreActor*> running_;
  std::vector<Runner> runners_;
  base::ProcessLocal<std::jthread> watchdog_;
  base::ProcessLocal<ThreadPool> pool_;
};

}  // namespace libsteel::sim
