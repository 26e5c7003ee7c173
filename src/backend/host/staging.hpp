#pragma once

#include "backend/host/engine.hpp"

#include <steel/host/argument.hpp>

#include <memory>
#include <span>
#include <vector>

namespace steel::host {

/// Throws `Error` if two outputs share memory, where the result would depend on an order that nothing states.
void check_outputs_apart(const ir::Sequence& sequence, std::span<const Argument> arguments);

/// The buffers of one call: the arguments themselves where the engine can use them in place, else packed copies.
/// It keeps its memory for the next call.
class Staging {
 public:
  /// Outputs are copied too, so that the elements that the design does not write keep their values.
  void gather(Engine& engine, const ir::Sequence& sequence, std::span<const Argument> arguments);
  /// Returns the results to the arguments that `gather` was given.
  void scatter(const ir::Sequence& sequence, std::span<const Argument> arguments) const;

  [[nodiscard]] std::span<const Memory> buffers() const { return buffers_; }
  [[nodiscard]] std::span<const ir::Access> accesses() const { return accesses_; }

 private:
  Memory copy_of(Engine& engine, const Argument& tensor, std::size_t bytes);

  std::vector<Memory> buffers_;
  std::vector<ir::Access> accesses_;
  std::vector<std::unique_ptr<Allocation>> copies_;  ///< by buffer
};

}  // namespace steel::host
