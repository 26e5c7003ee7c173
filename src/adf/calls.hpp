#pragma once

#include "runtime/rest.hpp"

#include <steel/host/device.hpp>
#include <steel/host/timeline.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace steel_adf {

/// One call of a graph's design.
struct Call {
  std::vector<std::int64_t> scalars;
  std::vector<std::uint32_t> in = {};
  std::size_t out_words = 0;
  std::optional<int> extra_slack = {};  ///< with one, it goes on until the graph rests

  steel::host::Rest make(const steel::LoadedDesign& design, std::vector<std::uint32_t>& out) const;
};

/// A graph's design, and the calls that have been made of it.
struct Recording {
  static constexpr std::size_t max_bytes = std::size_t{64} << 20;

  steel::Image image;
  steel::Target target;
  std::vector<Call> calls = {};  ///< none once they have outgrown the limit
  std::size_t bytes = 0;

  void add(Call call);
  /// Makes the same calls on the timed simulator.
  [[nodiscard]] steel::Timeline timeline(const steel::Machine& machine) const;
};

}  // namespace steel_adf
