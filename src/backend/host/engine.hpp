#pragma once

#include "backend/binaries.hpp"
#include "backend/formats/instructions.hpp"
#include "backend/host/shared.hpp"

#include <steel/host/device.hpp>
#include <steel/ir/design.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

/// What a kind of device supplies. Checking, staging and planning a call are the same for all, and stay outside.
namespace steel::host {

using Memory = std::span<std::uint8_t>;

/// Memory that the engine reaches: zeroed, and aligned to 64 bytes.
struct Allocation {
  Memory bytes;

  Allocation() = default;
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  virtual ~Allocation() = default;
};

/// An instruction stream, made ready to run on one context.
struct Script {
  Script() = default;
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;
  virtual ~Script() = default;

  /// Returns when the host can read the results. The engine reaches each buffer, and `accesses` says which way each
  /// goes. After a run that throws, the next starts from a fresh configuration.
  virtual void run(std::span<const Memory> buffers, std::span<const ir::Access> accesses) = 0;
};

/// A configured array. It outlives its scripts, and one thread at a time uses it or them.
struct Context {
  Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  virtual std::unique_ptr<Script> prepare(formats::InstructionStream stream) = 0;
};

/// What a `Device` holds. It outlives its contexts and allocations, and any thread may use it.
struct Engine : Shared {
  std::atomic<std::int64_t> loads = 0;

  [[nodiscard]] virtual std::string_view name() const = 0;
  [[nodiscard]] virtual bool is_simulator() const = 0;
  /// The widest partition of each generation that it runs, the preferred one first.
  [[nodiscard]] virtual std::span<const Target> targets() const = 0;

  virtual std::unique_ptr<Allocation> allocate(std::size_t bytes) = 0;
  /// Whether a run can use `memory` where it lies.
  [[nodiscard]] virtual bool reaches(Memory memory) const = 0;

  /// `binaries` lasts only for the call.
  virtual std::unique_ptr<Context> configure(const ir::Design& design, const backend::Binaries& binaries) = 0;
};

/// A handle on an `Engine`.
Handle make_simulator(std::span<const Target> targets, const SimulatorOptions& options);

}  // namespace steel::host
