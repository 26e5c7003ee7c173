#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>

namespace steel::test {

double seconds(const auto& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Runs the two in turn, and returns the baseline's best time over the subject's. Needs `UseManualTime`.
double speed_over(benchmark::State& state, const auto& subject, const auto& baseline) {
  double best = 1e9, best_baseline = 1e9;
  for ([[maybe_unused]] auto iteration : state) {
    best_baseline = std::min(best_baseline, seconds(baseline));
    const double time = seconds(subject);
    state.SetIterationTime(time);
    best = std::min(best, time);
  }
  return best_baseline / best;
}

}  // namespace steel::test
