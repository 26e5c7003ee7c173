#pragma once

#include "backend/binaries.hpp"
#include "base/messages.hpp"
#include "formats/instructions.hpp"
#include "runtime/meter.hpp"
#include "runtime/queue.hpp"
#include "runtime/rest.hpp"
#include "runtime/shared.hpp"

#include <steel/host/device.hpp>
#include <steel/ir/design.hpp>

#include <boost/core/noncopyable.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

/// What a kind of device supplies. Checking, staging and planning a call are the same for all, and stay outside.
namespace libsteel::api::host {

using Memory = std::span<std::uint8_t>;

/// The most runs that a context is given at once. The driver's 4 KiB for a chain hold this many of 16 buffers each.
inline constexpr std::size_t max_chain = 16;

/// Whether the driver takes several runs as one command. AMD offers no chains on npu1.
inline bool has_chains(Generation generation) { return generation != Generation::npu1; }

inline bool is_output(ir::Access access) { return access == ir::Access::out || access == ir::Access::in_out; }

/// Memory that the engine reaches.
struct Allocation : boost::noncopyable {
  Memory bytes;

  virtual ~Allocation() = default;

  /// From now on the host neither writes the bytes nor reads what the device writes, without `Engine::synchronize`.
  virtual void freeze() {}
};

/// An instruction stream, made ready to run on one context.
struct InstructionBuffer : boost::noncopyable {
  virtual ~InstructionBuffer() = default;
};

/// That of a context which needs the stream as it is.
class PlainInstructions final : public InstructionBuffer {
 public:
  explicit PlainInstructions(formats::InstructionStream stream) : stream_(std::move(stream)) {}

  /// Only for the thread that runs the context.
  [[nodiscard]] const formats::InstructionStream& with(std::span<const formats::Edit> edits) const {
    formats::apply_edits(stream_, edits);
    return stream_;
  }

 private:
  mutable formats::InstructionStream stream_;
};

/// A call, as an engine sees it. The engine reaches each buffer, and `accesses` says which way each goes.
struct Run {
  std::shared_ptr<const InstructionBuffer> instruction_buffer;
  std::span<const Memory> buffers;
  std::span<const ir::Access> accesses;
  /// They are made in place. So once a run of an instruction buffer has edits, each later one edits the same
  /// instructions.
  std::span<const formats::Edit> edits = {};
  std::optional<int> extra_slack = {};  ///< with one, the run ends at a `Rest`
};

/// A configured array. It outlives its instruction buffers, and one thread at a time runs it.
struct Context : boost::noncopyable {
  virtual ~Context() = default;

  [[nodiscard]] virtual std::unique_ptr<InstructionBuffer> prepare(formats::InstructionStream stream) const {
    return std::make_unique<PlainInstructions>(std::move(stream));
  }
  /// Runs each in turn, and returns when the host can read the results. After it throws, the next run starts from a
  /// fresh configuration.
  virtual void run(std::span<const Run> runs) = 0;
  /// The next run starts from a fresh configuration.
  virtual void restart() = 0;

  /// Whether a run's result may depend on earlier runs. If so, a run throws where the array has lost what they left.
  [[nodiscard]] virtual bool carries_state() const = 0;

  [[nodiscard]] virtual bool has_timeline() const { return false; }
  /// Of the last run.
  [[nodiscard]] virtual const Timeline& timeline() const {
    fail("only a design on a timed or a traced device has a timeline");
  }
  /// Of the last run.
  [[nodiscard]] virtual Rest rest(const ir::Design& /*design*/) const {
    fail("only the simulator, when it is not traced, can run a design until it comes to rest");
  }
};

/// What a `Device` holds. It outlives its contexts and allocations, and any thread may use it.
struct Engine : Shared {
  std::atomic<std::int64_t> loads = 0;
  Meter meter;

  [[nodiscard]] virtual std::string_view name() const = 0;
  [[nodiscard]] virtual bool is_simulator() const = 0;
  /// The widest partition of each generation that it runs, the preferred one first.
  [[nodiscard]] virtual std::span<const Target> targets() const = 0;
  /// The computer whose time it predicts, if it does.
  [[nodiscard]] virtual std::optional<Machine> machine() const { return std::nullopt; }

  /// Zeroed, and aligned to 64 bytes.
  virtual std::unique_ptr<Allocation> allocate(std::size_t bytes) = 0;
  /// What makes the engine reach the caller's memory. Null if nothing is needed, or nothing helps.
  virtual std::unique_ptr<Allocation> pin(Memory /*memory*/) { return nullptr; }
  /// Whether a run can use `memory` where it lies.
  [[nodiscard]] virtual bool reaches(Memory memory, bool written) const = 0;
  /// Makes the host and the device agree on some bytes, if they lie in a frozen allocation. Runs see to all others.
  virtual void synchronize(Memory /*memory*/) const {}

  /// `binaries` lasts only for the call.
  virtual std::unique_ptr<Context> configure(const ir::Design& design, const backend::Binaries& binaries) = 0;

  Queue started;
};

/// An engine that is another one, but for how it configures a design.
class Wrapper : public Engine {
 public:
  explicit Wrapper(const Handle& inner) : inner_(inner) {}

  [[nodiscard]] std::string_view name() const override { return inner().name(); }
  [[nodiscard]] bool is_simulator() const override { return inner().is_simulator(); }
  [[nodiscard]] std::span<const Target> targets() const override { return inner().targets(); }

  std::unique_ptr<Allocation> allocate(std::size_t bytes) override { return inner().allocate(bytes); }
  std::unique_ptr<Allocation> pin(Memory memory) override { return inner().pin(memory); }
  [[nodiscard]] bool reaches(Memory memory, bool written) const override { return inner().reaches(memory, written); }
  void synchronize(Memory memory) const override { inner().synchronize(memory); }

 protected:
  [[nodiscard]] Engine& inner() const { return inner_.as<Engine>(); }

 private:
  Handle inner_;
};

/// A handle on an `Engine`.
Handle make_simulator(std::span<const Target> targets, const SimulatorOptions& options,
                      const std::optional<Machine>& machine = {});

/// An `Engine` that runs each call on `npu` and on the simulator, and says on stderr how their outputs compare.
Handle make_comparison(const Handle& npu);

}  // namespace libsteel::api::host
