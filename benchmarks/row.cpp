#include "backend/cores/process.hpp"
#include "table.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>
#include <limits>
#include <stdexcept>

namespace libsteel::bench {
namespace {

/// The best time of one action. A quick one is timed in batches, so that the clock's own cost vanishes.
class Stopwatch {
 public:
  explicit Stopwatch(const Action& action) : action_(action) {}

  void sample() {
    constexpr double least_sample = 0.03, least_batch = 0.0005;
    for (double spent = 0; action_ && spent < least_sample;) {
      const auto start = std::chrono::steady_clock::now();
      for (int call = 0; call < batch_; ++call) action_();
      const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      spent += seconds;
      if (seconds < least_batch) batch_ *= 2;
      if (seconds >= least_batch) best_ = std::min(best_, seconds / batch_);
    }
  }
  [[nodiscard]] double best() const { return action_ ? best_ : 0; }

 private:
  const Action& action_;
  int batch_ = 1;
  double best_ = std::numeric_limits<double>::infinity();
};

/// Makes the peak of resident memory start again from what is in use now.
void reset_peak() {
  malloc_trim(0);
  std::ofstream{"/proc/self/clear_refs"} << 5;
}

double peak_mib() {
  std::ifstream status{"/proc/self/status"};
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  double kib = 0;
  status >> kib;
  return kib / 1024;
}

/// The output ends in a line with the program's peak memory in KiB. `wait4` would count this process's as well.
std::string run_measured(std::vector<std::string> command) {
  command.insert(command.begin(), {"/usr/bin/time", "-f", "\n%M"});
  backend::Outcome outcome = backend::run(command, folder());
  if (!outcome.succeeded) throw std::runtime_error(outcome.output);
  return std::move(outcome.output);
}

std::string duration(double seconds) {
  const char* const units[] = {"s", "ms", "us", "ns"};
  int unit = 0;
  for (; unit < 3 && seconds < 0.9995; ++unit) seconds *= 1000;
  return fmt::format("{:.3g} {}", seconds, units[unit]);
}

std::string ratio(double value) { return fmt::format("{:.{}f}", value, value >= 100 ? 0 : value >= 0.1 ? 2 : 4); }

std::string verdict(const Goal& goal, double seconds, double speed, double of_memcpy) {
  std::string text;
  bool met = false;
  const auto offer = [&](const std::string& words, bool holds) {
    text += (text.empty() ? "" : " or ") + words;
    met = met || holds;
  };
  if (goal.speed > 0) offer(ratio(goal.speed), speed >= goal.speed);
  if (goal.of_memcpy > 0) offer(ratio(goal.of_memcpy) + " memcpy", of_memcpy >= goal.of_memcpy);
  if (goal.seconds > 0) offer(duration(goal.seconds), seconds <= goal.seconds);
  return text.empty() ? text : (met ? "met    " : "MISSED ") + text;
}

}  // namespace

void Row::time(const Action& steel, const std::string& baseline_name, const Action& baseline) {
  reset_peak();
  const double before = peak_mib();
  Stopwatch ours{steel};
  ours.sample();
  added_mib_ = peak_mib() - before;
  state_.counters["peak_mib"] = program_mib_ > 0 ? program_mib_ : before + added_mib_;

  // Tensors have large pages, so the baseline gets them too.
  const Device host = Device::simulator(npu2);
  auto from = host.tensor<std::uint8_t>(moved_ / 2), to = host.tensor<std::uint8_t>(moved_ / 2);
  std::ranges::fill(from, 1);
  std::ranges::fill(to, 1);
  const Action copy = [&] { benchmark::DoNotOptimize(std::memcpy(to.data(), from.data(), from.size())); };
  const Action nothing;
  Stopwatch theirs{baseline}, memory{moved_ > 0 ? copy : nothing};
  theirs.sample();
  for ([[maybe_unused]] auto round : state_)
    for (Stopwatch* each : {&ours, &theirs, &memory}) each->sample();
  best_ = ours.best();
  best_memcpy_ = memory.best();
  best_baseline_ = baseline ? theirs.best() : best_memcpy_;
  baseline_name_ = baseline ? baseline_name : "memcpy";
}

Action Row::program(std::vector<std::string> command) {
  return [command = std::move(command)] { run_measured(command); };
}

Action Row::subject(std::vector<std::string> command) {
  return [this, command = std::move(command)] {
    output_ = run_measured(command);
    const std::size_t last_line = output_.rfind('\n', output_.size() - 2);
    program_mib_ = std::max(program_mib_, std::stod(output_.substr(last_line)) / 1024);
    output_.resize(last_line);
  };
}

void Row::check(bool right) {
  if (!right) throw std::runtime_error("the result is wrong");
  checked_ = true;
}

void Row::run(const std::string& name, const Goal& goal, const std::function<void(Row&)>& body) {
  try {
    body(*this);
    if (!checked_) throw std::runtime_error("nothing checks the result");
  } catch (const std::exception& error) {
    state_.SkipWithError(error.what());
    state_.SetLabel(error.what());
    state_.counters.clear();
    return;
  }
  const double seconds = best_ / repeats_, speed = best_baseline_ / best_, of_memcpy = best_memcpy_ / best_;
  state_.counters["seconds"] = seconds;
  state_.counters["speed"] = speed;
  const Device used = device();
  if (!used.is_simulator() && note_.empty()) note_ = published(name, used.target().generation);
  state_.SetLabel(fmt::format("{:>8} {:>7} {:<18} {:>6} {:>5.0f} {:>5}  {:<26} {}", duration(seconds), ratio(speed),
                              baseline_name_, moved_ > 0 && baseline_name_ != "memcpy" ? ratio(of_memcpy) : "",
                              state_.counters["peak_mib"].value,
                              program_mib_ > 0 ? "" : fmt::format("{:.0f}", added_mib_),
                              used.is_simulator() ? verdict(goal, seconds, speed, of_memcpy) : "", note_));
}

}  // namespace libsteel::bench
