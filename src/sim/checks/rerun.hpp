#pragma once

#include "sim/simulator.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace libsteel::sim {

/// What a right design's results may depend on, besides a run's input.
struct Freedoms {
  bool earlier_runs = false;  ///< it keeps state on purpose
  bool order = false;         ///< it merges packets, so no two runs need give the same bytes
};

/// Runs a stream on a simulator, and then again from the same input in other ways that silicon might: shuffled, with
/// the least slack and the real, on a fresh array and on a used one, and with other junk in unwritten memory.
/// If the design keeps state, the reruns are on two arrays that have had all of the simulator's earlier runs.
class Rerunner {
 public:
  /// Consecutive values of `seed` give unrelated orders. Each run takes the next.
  Rerunner(Simulator& simulator, std::uint64_t seed, Freedoms freedoms = {})
      : simulator_(simulator), seed_(seed), freedoms_(freedoms) {}

  /// Throws `Error` if any rerun fails or gives other bytes. The buffer `scratch` is not compared.
  void run(const formats::InstructionStream& stream, std::span<const std::span<std::uint8_t>> buffers,
           std::optional<std::size_t> scratch = {});

  /// The next run starts from a fresh configuration.
  void reset();

 private:
  Simulator& simulator_;
  std::uint64_t seed_;
  Freedoms freedoms_;
  std::vector<std::unique_ptr<Simulator>> others_;  ///< kept between runs only if the design keeps state
  std::uint64_t others_seed_ = 0;
};

}  // namespace libsteel::sim
