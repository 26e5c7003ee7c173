#pragma once

#include "base/messages.hpp"
#include "runtime/shared.hpp"

#include <steel/expr/weights.hpp>
#include "expr/compiler/graph.hpp"

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

/// What `Weights` and a `Cache` hold.
namespace libsteel::api::expr::detail {

/// A device's memory that holds the weights, or the caches, of a function.
struct Arena;

struct Residence {
  std::weak_ptr<Arena> arena;
  std::int64_t offset = 0;  ///< in bytes
  arrays::Constant form;
};

struct WeightsState final : host::Shared {
  Outline outline;

  /// The matrix as <steel/kernels/packing.hpp> lays it out. It is valid while the pointer is kept.
  [[nodiscard]] std::shared_ptr<const std::uint8_t> packed() const {
    const std::scoped_lock lock(mutex);
    return bytes;
  }

  mutable std::mutex mutex;
  std::shared_ptr<const std::uint8_t> bytes;  ///< its own, until a device's copy takes their place
  std::vector<Residence> residences;
};

struct CacheState final : host::Shared {
  Outline outline;

  std::optional<CacheMemory> memory;  ///< the caller's

  /// For `evaluate`: makes `on_host` hold at least the first `count` rows.
  void load(std::int64_t count);
  /// Rounds some rows of `on_host`, which has just been given them, and passes them on to the caller's memory.
  void store(std::int64_t first, std::int64_t count);

  std::mutex mutex;
  std::vector<float> on_host;  ///< row-major
  std::vector<std::pair<std::shared_ptr<Arena>, std::int64_t>> on_devices;
};

inline Outline checked(const char* what, const Outline& outline) {
  const auto [rows, columns, format, spare_rows] = outline;
  if (format > Format::q6_k)
    fail("{} cannot have format {}, which is none of expr::Format", what, static_cast<int>(format));
  if (rows < 1 || columns < 1) fail("{} must have at least one row and one column, not {} x {}", what, rows, columns);
  if (rows > INT32_MAX || columns > INT32_MAX || rows * columns > std::int64_t{1} << 40)
    fail("{} of {} x {} would be too large", what, rows, columns);
  return outline;
}

/// The index of a `State` among those that the module has captured.
template <class State>
int slot_of(const host::Handle& handle, Module& module, std::vector<host::Handle> Captures::* list,
            Vec<Outline>& outlines) {
  const State& state = handle.as<State>();
  if (module.captures == nullptr) {
    module.failure(
        "a function that uses Weights or a Cache cannot become a design; run it by expr::Function or evaluate");
    return outlines.push(state.outline);
  }
  std::vector<host::Handle>& known = module.captures->*list;
  for (std::size_t slot = 0; slot < known.size(); ++slot)
    if (&known[slot].as<State>() == &state) return static_cast<int>(slot);
  known.push_back(handle);
  return outlines.push(state.outline);
}

}  // namespace libsteel::api::expr::detail
