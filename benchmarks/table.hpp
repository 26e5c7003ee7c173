#pragma once

#include <steel/host/device.hpp>

#include <benchmark/benchmark.h>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

/// The table of `./dev bench`. Each row times steel and a baseline in turn, and then checks steel's result.
namespace libsteel::bench {

using Action = std::function<void()>;

/// A row meets its goal if it meets any one that is set.
struct Goal {
  double speed = 0;      ///< the baseline's time over steel's
  double of_memcpy = 0;  ///< the same for `memcpy`; see `Row::moves`
  double seconds = 0;
};

class Row {
 public:
  explicit Row(benchmark::State& state) : state_(state) {}

  /// Keeps the best time of each. steel's action runs first, so a baseline must not write what `check` will read.
  void time(const Action& steel, const std::string& baseline_name, const Action& baseline);
  /// The same against `memcpy` alone. Needs `moves`.
  void time(const Action& steel) { time(steel, "", {}); }

  /// Before `time`: the action reads and writes this much in all, and is also compared with a `memcpy` that does.
  void moves(std::size_t bytes) { moved_ = bytes; }
  /// Before `time`: the action does the same thing this many times, and the table shows the time of one.
  void repeats(std::size_t count) { repeats_ = static_cast<double>(count); }

  /// An action that runs a program in `folder()`, and throws unless that succeeds.
  Action program(std::vector<std::string> command);
  /// The same, as steel's side: the row shows that program's peak memory, and `output()` is what it printed.
  Action subject(std::vector<std::string> command);
  [[nodiscard]] const std::string& output() const { return output_; }

  void note(std::string text) { note_ = std::move(text); }
  /// A row that does not call this fails too.
  void check(bool right);

  void run(const std::string& name, const Goal& goal, const std::function<void(Row&)>& body);

 private:
  benchmark::State& state_;
  std::size_t moved_ = 0;
  double repeats_ = 1, best_ = 0, best_baseline_ = 0, best_memcpy_ = 0, program_mib_ = 0, added_mib_ = 0;
  std::string baseline_name_, output_, note_;
  bool checked_ = false;
};

/// The body runs two or three times, as Google Benchmark finds how many rounds to take.
void add(const std::string& name, const Goal& goal, std::function<void(Row&)> body);

/// Adds a file's rows when the program starts. The table has them by rising `place`.
struct Section {
  Section(int place, void (*add_rows)()) noexcept;
};

/// The NPU if `Device::open` gives one. Else the simulator of npu2, on as many threads as the baseline has.
Device device(int threads = 1);

/// A folder for scratch files, which lasts as long as the program.
const std::string& folder();

/// What others measured on silicon for the work of that row; empty if nobody has.
std::string published(const std::string& row, Generation generation);

}  // namespace libsteel::bench
