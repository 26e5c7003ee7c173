#pragma once

#include "runtime/design_state.hpp"

#include <steel/host/loaded_design.hpp>

#include <cstdint>
#include <span>

namespace libsteel::api::host {

/// Another sequence for a loaded design, with other contents in its constant tables. It is checked as a design of its
/// own, but runs on the same configured array.
///
/// Each call first writes the tables, as the driver may have configured the array afresh since the last. So no core may
/// read a table from the end of a call until it gets its next parameters; the checker does not prove that.
class Variant {
 public:
  /// The bytes of a table from `offset` on, which are all that matter to this variant. Both are whole words.
  struct Table {
    int region = 0;
    int offset = 0;
    std::span<const std::uint8_t> bytes;
  };

  /// The sequence's shapes are static. The design's own sequences, whose tables are lost, no longer run.
  Variant(const LoadedDesign& loaded, ir::Sequence sequence, std::span<const Table> tables);

  void operator()(std::span<const Argument> arguments) const;

  [[nodiscard]] static const ir::Design& design_of(const LoadedDesign& loaded);

 private:
  Handle state_;  ///< it outlives the instruction buffer
  FixedPlan plan_;
};

}  // namespace libsteel::api::host
