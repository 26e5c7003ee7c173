#pragma once

#include <steel/base/namespace.hpp>

#include <cstdint>

namespace libsteel::api::ir {

/// How one run of a design function goes through its traced loops and branches.
///
/// The run that counts calls each body once, so C++ state that a loop or a branch changes would be frozen into the
/// design. C++ gives no way to watch a variable. Further runs, the probes, therefore take other ways through the same
/// code, and the design is refused if one of them records anything else. The default is the run that counts.
struct Probe {
  static constexpr int no_worker = -1, every_worker = -2;
  /// A loop with a larger constant count is treated like one whose count is symbolic.
  static constexpr std::int64_t longest_full_loop = 1 << 16;

  /// The passes that a loop makes if it is not played in full.
  int passes = 1;
  /// Constant loops are played in full until the run has made this many operations.
  int full_loop_budget = 0;
  /// The worker whose body is repeated, as its core will repeat it.
  int repeated_worker = no_worker;
  int repeats = 1;
  /// What a repeated body did to the design's variables may make no sense to the rest of the design function, so the
  /// run ends there, by throwing `ProbeEnded`.
  bool throws_after_repeats = false;

  /// A branch, or a loop that may make no pass, is optional. Those that lie inside `skipped_depth` others are numbered
  /// as they come, and one is left out if its number, masked with `skip_mask`, equals `skip_match`.
  int skipped_depth = -1;
  int skip_mask = 0, skip_match = 0;

  /// Whether steel's own designs are probed too. Its tests do that, so that no user has to wait for it.
  bool covers_library = false;
};

struct ProbeEnded {};

}  // namespace libsteel::api::ir
