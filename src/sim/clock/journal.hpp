#pragma once

#include <steel/host/timeline.hpp>
#include <steel/target/machine.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

namespace libsteel::sim {

class Array;
class Channel;
class CoreActor;
class Lock;
class Source;

/// What a timed run notes down, and the timeline that comes of it. Times are the clock's.
class Journal {
 public:
  Journal(const Array& array, const Machine& machine, double now);

  void worked(const CoreActor& core, double from, double to);
  /// For `lock`, or without one for a stream or the cascade.
  void waited(const CoreActor& core, const Lock* lock, double from, double to);
  void event(const CoreActor& core, std::uint32_t number, double now);
  /// `needed` is what the words take when nothing holds them up.
  void sent(const Source& source, double from, double to, double needed);
  void executed(bool wait, double from, double to);
  void input_left(const Channel& shim, double when);
  void output_arrived(double when);
  /// The array stays as it is for so many cycles. `dram` is the share of each bandwidth in use.
  void elapse(double cycles, std::array<double, 2> dram);

  [[nodiscard]] Timeline close(double now) &&;

 private:
  struct Account {
    std::size_t track = 0, region_track = 0;
    double busy = 0, busy_until = 0, region_start = -1;
    std::map<std::size_t, double> waits{};  ///< by name
    std::vector<std::uint64_t> charged{};   ///< how often each of a core's charges was due before the call
  };
  struct Watch {
    const Lock* lock;
    Timeline::Fifo fifo;
  };

  Account& account(const CoreActor& core);
  std::size_t add_track(std::string name);
  void add_span(std::size_t track, std::size_t name, double from, double to);
  [[nodiscard]] Timeline::Worker summary(const CoreActor& core, double now);
  [[nodiscard]] std::vector<Timeline::Habit> habits();
  [[nodiscard]] std::string bottleneck() const;

  const Array& array_;
  double start_;
  Timeline timeline_;
  std::size_t spans_ = 0;
  std::unordered_map<const CoreActor*, Account> cores_;
  std::unordered_map<const Source*, Account> sources_;
  std::unordered_map<const Lock*, std::size_t> lock_names_;
  std::vector<Watch> watches_;
  std::unordered_map<const Channel*, double> input_starts_;
  std::array<double, 2> dram_busy_{};
  double instructions_ = 0;
};

}  // namespace libsteel::sim
