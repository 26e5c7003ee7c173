#pragma once

#include "backend/host/engine.hpp"
#include "backend/host/staging.hpp"

#include <list>
#include <mutex>
#include <span>
#include <vector>

namespace steel::host {

/// What a `LoadedDesign` holds: a design on its configured array, with a script for each recent shape of call.
class Residence final : public Shared {
 public:
  Residence(const Handle& engine, ir::Design design, const backend::Binaries& binaries);

  [[nodiscard]] const ir::Design& design() const { return design_; }

  void call(int sequence, std::span<const Argument> arguments);
  /// Whether the sequence takes arguments of these types and shapes.
  bool takes(int sequence, std::span<const Argument> arguments);

 private:
  struct Plan {
    int sequence;
    std::vector<std::int64_t> extents;
    std::size_t instructions;
    std::unique_ptr<Script> script;
  };

  Script& script_for(int sequence, std::span<const Argument> arguments);

  Handle engine_;
  ir::Design design_;
  std::unique_ptr<Context> context_;

  std::mutex turn_;        ///< guards the context and all below
  std::list<Plan> plans_;  ///< the latest used first
  std::vector<std::int64_t> extents_;
  Staging staging_;
};

}  // namespace steel::host
