#pragma once

#include <steel/target/target.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace libsteel::api {

/// What happened when, in one call. Times are in cycles of the array, from the call's first instruction.
struct Timeline {
  struct Span {
    std::size_t name = 0;  ///< indexes `names`
    double start = 0, cycles = 0;
  };
  /// Spans that do not overlap.
  struct Track {
    std::string name;
    std::vector<Span> spans{};
  };
  /// Shares of `cycles`.
  struct Worker {
    std::string name;
    double busy = 0, stalled = 0;
    std::string waits_for{};  ///< most
  };
  /// What a kernel, or the workers' own code, spends on one habit, such as "emulated float products".
  struct Habit {
    std::string kernel, name;
    std::string place;  ///< "file:line"
    double cycles = 0;  ///< of all cores together
  };
  /// The full objects in one tile that wait for their reader.
  struct Fifo {
    std::string name;
    Coord tile;
    int depth = 0, most = 0;
    double mean = 0;
  };

  bool predicted = true;  ///< by the simulator; else traced on an NPU, which sees only the workers
  double clock_ghz = 1;
  double cycles = 0;
  double dispatch_cycles = 0;                  ///< outside `cycles`
  double first_input = -1, first_output = -1;  ///< when a first word left DRAM, and reached it; -1 if unknown
  /// Inputs start one after the other. This is the last such start before the first output, or -1.
  double inputs_flowing = -1;
  std::vector<Worker> workers;
  std::vector<Fifo> fifos;
  std::string bottleneck;

  static constexpr std::size_t max_spans = 1'000'000;  ///< about 70 MB of JSON
  std::vector<std::string> names;
  std::vector<Track> tracks;
  bool cut_short = false;     ///< the tracks end before the call does
  std::vector<Habit> habits;  ///< only if `predicted`

  /// The whole call, with its dispatch.
  [[nodiscard]] double seconds() const { return (cycles + dispatch_cycles) / clock_ghz * 1e-9; }
  /// Every span of that name, track by track. One from `event0()` to `event1()` is named `region`.
  [[nodiscard]] std::vector<Span> spans(std::string_view name) const;
  static constexpr std::string_view region = "event0 to event1";

  [[nodiscard]] std::string report() const;
  /// In Chrome's trace format, which Perfetto opens.
  [[nodiscard]] std::string json() const;
};

}  // namespace libsteel::api
