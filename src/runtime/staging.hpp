#pragma once

#include "runtime/engine.hpp"

#include <steel/host/argument.hpp>

#include <memory>
#include <span>
#include <vector>

namespace libsteel::api::host {

/// Throws `Error` if two elements of outputs share memory, where the result would depend on an unstated order.
void check_outputs_apart(const ir::Sequence& sequence, std::span<const Argument> arguments);

/// Whether a run on `engine` can use the tensor with no copy.
bool lies_in_reach(const Engine& engine, const Argument& tensor, bool written);

/// The buffers of one call: the arguments themselves where the engine can use them in place, else packed copies.
/// It keeps its memory for the next call.
class Staging {
 public:
  /// Decides which arguments are copied. They must live until `scatter`. `snapshots` is as in `CallPlan`.
  void place(const Engine& engine, const ir::Sequence& sequence, std::span<const Argument> arguments,
             std::uint64_t snapshots);
  /// Whether the host has to move a result of `earlier` before this call can start.
  [[nodiscard]] bool waits_for(const Staging& earlier) const;
  /// Outputs are copied too, so that the elements that the design does not write keep their values. `scratch`
  /// becomes the last buffer, if the sequence has such a tensor.
  void gather(Engine& engine, Memory scratch);
  /// Returns the results to the arguments.
  void scatter(Engine& engine) const;

  [[nodiscard]] std::span<const Memory> buffers() const { return buffers_; }
  [[nodiscard]] std::span<const ir::Access> accesses() const { return accesses_; }

 private:
  struct Placed {
    const Argument* tensor;
    bool output;
    bool copied;
    bool snapshot;
  };

  Memory copy_of(Engine& engine, const Placed& argument);

  std::vector<Placed> placed_;
  std::vector<Memory> buffers_;
  std::vector<ir::Access> accesses_;
  std::vector<std::unique_ptr<Allocation>> copies_;  ///< by buffer
};

}  // namespace libsteel::api::host
