#pragma once

#include "sim/checks/object_sanitizer.hpp"
#include "sim/engine/agenda.hpp"
#include "sim/engine/fiber.hpp"
#include "sim/engine/shared_object.hpp"
#include "sim/engine/thread_pool.hpp"
#include "sim/model/stream.hpp"
#include "sim/simulator.hpp"

#include <steel/aie/steel_core_abi.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace libsteel::sim {

/// A core, running its stand-in on a fiber. A time slice of its code changes only memory, lock values and its own
/// queues, so many may run at once; `finish_time_slice` then tells the rest of the array.
class CoreActor final : public Actor, public Job {
 public:
  enum class Wait : std::uint8_t { nothing, lock, stream_in, stream_out, cascade_in, cascade_out };

  CoreActor(Array& array, Tile& at, const CoreStandIn& stand_in);

  Tile& tile;
  Source source;
  Sink sink;

  /// After a write to its control register.
  void control_changed();

  /// Joins the array's ready cores if it can go on.
  void step() override;
  void work(Runner& runner) noexcept override;
  /// Throws if the time slice ended in a fault.
  void finish_time_slice();

  /// How long a time slice of its code has lately taken.
  [[nodiscard]] std::chrono::nanoseconds typical_time_slice() const { return typical_time_slice_; }
  [[nodiscard]] bool bound_to_thread() const { return program_.has_thread_locals(); }

  [[nodiscard]] bool enabled() const { return enabled_; }
  [[nodiscard]] bool ready() const { return ready_; }
  [[nodiscard]] Wait waits_for() const { return wait_; }
  [[nodiscard]] const Lock& awaited_lock() const { return *awaited_lock_; }
  [[nodiscard]] int awaited_operand() const { return awaited_operand_; }
  [[nodiscard]] bool may_release(const Lock& lock) const;
  /// The core at the other end of its cascade input or output, if both ends are set to meet.
  [[nodiscard]] CoreActor* cascade_peer(bool output) const;
  [[nodiscard]] std::string name() const;
  /// Where its code finds an address, or null.
  [[nodiscard]] Byte* as_seen(std::uint32_t address) const;
  /// What its code has spent its cycles on, if it is timed and has started.
  [[nodiscard]] std::span<const SteelCharge> charges() const {
    return work_ == nullptr ? std::span<const SteelCharge>() : std::span(work_->first, work_->end);
  }

 private:
  friend struct Services;
  friend struct TimedServices;

  struct Cascade {
    std::atomic<unsigned> put = 0, taken = 0;
    std::array<std::array<Byte, hw::cascade_bytes>, hw::cascade_depth> values{};
  };
  static constexpr std::size_t windows = hw::core_windows.count;
  static constexpr std::size_t locks_per_window = hw::resources(hw::TileKind::compute).locks;

  void start();
  /// Makes its services take time.
  void time_services();
  void start_sanitizer();
  [[nodiscard]] Byte* find(std::uint32_t address, std::uint32_t bytes) const;
  [[nodiscard]] bool can_go_on() const;
  [[noreturn]] void throw_fault() const;
  [[nodiscard]] std::string explain_crash() const;

  Array& array_;
  std::unique_ptr<Fiber> fiber_;
  std::unique_ptr<ObjectSanitizer> sanitizer_;
  bool enabled_ = false, ready_ = false;
  bool used_ports_ = false;
  bool shares_locks_ = false;  ///< other cores run during this time slice
  Wait wait_ = Wait::nothing;
  int calls_left_in_slice_ = 0;
  int awaited_operand_ = 0;
  Lock* awaited_lock_ = nullptr;
  std::uint64_t changed_locks_ = 0;  ///< by id, in this time slice
  unsigned time_slices_ = 0;
  std::chrono::nanoseconds typical_time_slice_{};
  Crash crash_;
  std::string fault_;
  std::vector<std::uintptr_t> calls_;  ///< that led to the fault, the innermost first
  std::array<Byte*, windows> memories_{};
  std::array<Lock*, windows * locks_per_window> locks_{};
  const CoreStandIn& stand_in_;
  SharedObject program_;
  SteelCoreServices services_, untimed_{};
  Cascade cascade_in_;

  // If the array is timed.
  const SteelWork* work_ = nullptr;  ///< in its program
  double paid_ = 0, busy_until_ = 0;
};

}  // namespace libsteel::sim
