#pragma once

#include "formats/instructions.hpp"

#include <steel/compiler/analysis/scalar_tape.hpp>
#include <steel/ir/step.hpp>

#include <memory>
#include <span>
#include <vector>

namespace libsteel::passes {
struct CheckedCall;
}

namespace libsteel::api::host {

/// Makes a call's plan serve other values of its scalars, where those change only offsets, and parameters that no wait
/// depends on. The model then sees the same call, so all that it has proved still holds; only host memory is checked
/// again.
class MovablePlan {
 public:
  /// Null if the plan cannot move. `tape` is that of `checked`, whose scheduler has made `steps`.
  static std::unique_ptr<MovablePlan> of(const passes::CheckedCall& checked, const ir::Shapes& shapes,
                                         passes::ScalarTape tape, const ir::Vec<ir::Step>& steps);

  /// Whether the plan serves a call, whose shapes are given in one row. If so, `edits` become all the values that may
  /// differ in its instructions, and `scratch_bytes` what the call needs.
  bool move(std::span<const std::int64_t> extents, std::vector<formats::Edit>& edits, std::size_t& scratch_bytes);

  /// A measure of its memory, comparable to a number of instructions.
  [[nodiscard]] std::size_t length() const { return tape_.length() + transfers_.size() + rivals_.size(); }

 private:
  /// A transfer on a written tensor of which some transfer moves.
  struct Placed {
    ir::Pattern words;                  ///< where the latest check has put it
    std::int64_t offset = 0, span = 0;  ///< in the plan; to its last word
    passes::NodeId node = -1;
    int element_bytes = 0;
    bool in_scratch = false;
  };

  bool find_rivals(const passes::CheckedCall& checked);
  bool evaluate(std::span<const std::int64_t> extents);
  [[nodiscard]] bool meets_conditions() const;
  bool stays_apart();
  [[nodiscard]] std::int64_t shift(passes::NodeId node) const {
    return node < 0 ? 0 : values_[node] - tape_.nodes[node].value;
  }

  passes::ScalarTape tape_;
  std::vector<std::pair<std::size_t, std::int64_t>> fixed_extents_;  ///< the place and value of each that is no scalar
  std::vector<std::size_t> places_;                                  ///< by argument: that of its first extent
  std::vector<formats::Edit> planned_;                               ///< by use
  std::vector<Placed> transfers_;
  std::vector<std::pair<int, int>> rivals_;  ///< transfers that no wait orders, one a drain, and one that moves
  std::int64_t planned_scratch_ = 0;
  std::vector<std::int64_t> values_;  ///< by node, for the latest scalars
};

}  // namespace libsteel::api::host
