#include "runtime/engine.hpp"
#include "runtime/trace/probe.hpp"

#include <optional>
#include <vector>

namespace libsteel::api {
namespace {

using host::Allocation;
using host::Context;
using host::Engine;
using host::Run;

constexpr std::int64_t least_bytes = 4096, most_bytes = 1 << 28;

class TracedContext final : public Context {
 public:
  TracedContext(Engine& engine, const ir::Design& design, const TraceOptions& options)
      : engine_(engine),
        probe_(design),
        options_(options),
        fresh_(configure()),
        carries_state_(fresh_->carries_state()) {}

  void run(std::span<const Run> runs) override {
    for (const Run& each : runs) trace(each);
  }

  void restart() override {}
  [[nodiscard]] bool carries_state() const override { return carries_state_; }

  [[nodiscard]] bool has_timeline() const override { return true; }
  [[nodiscard]] const Timeline& timeline() const override {
    if (!timeline_) fail("there is no timeline until a call has ended well on a traced device");
    return *timeline_;
  }

 private:
  [[nodiscard]] std::unique_ptr<Context> configure() const {
    return engine_.configure(probe_.design, backend::Binaries(probe_.design));
  }

  /// The drain of a trace never finishes, so it goes with its array, and before its buffer.
  void trace(const Run& call) {
    timeline_.reset();
    if (carries_state_ && !fresh_)
      fail(
          "the design carries state from call to call, which a traced device cannot keep; load it again for each call");
    const std::unique_ptr<Allocation> packets = engine_.allocate(static_cast<std::size_t>(options_.bytes));
    const std::unique_ptr<Context> array = fresh_ ? std::move(fresh_) : configure();
    std::vector buffers(call.buffers.begin(), call.buffers.end());
    std::vector accesses(call.accesses.begin(), call.accesses.end());
    buffers.push_back(packets->bytes);
    accesses.push_back(ir::Access::in_out);
    const auto& stream = static_cast<const host::PlainInstructions&>(*call.instruction_buffer).with(call.edits);
    const int buffer = static_cast<int>(call.buffers.size());
    const Run traced{array->prepare(probe_.around(stream, buffer, packets->bytes.size())), buffers, accesses};
    array->run({&traced, 1});
    const double clock = typical_machine(probe_.design.target.generation).clock_ghz;
    timeline_ =
        backend::decode_trace(packets->bytes, probe_.design, options_.clock_ghz > 0 ? options_.clock_ghz : clock);
  }

  Engine& engine_;
  backend::Probe probe_;
  TraceOptions options_;
  std::unique_ptr<Context> fresh_;
  bool carries_state_;
  std::optional<Timeline> timeline_;
};

class TracedEngine final : public host::Wrapper {
 public:
  TracedEngine(const host::Handle& inner, const TraceOptions& options) : Wrapper(inner), options_(options) {}

  /// A package's xclbin has no routes for the trace, so the design is built anew.
  std::unique_ptr<Context> configure(const ir::Design& design, const backend::Binaries& /*binaries*/) override {
    return std::make_unique<TracedContext>(inner(), design, options_);
  }

 private:
  TraceOptions options_;
};

}  // namespace

Device Device::traced(const TraceOptions& options) const {
  if (options.bytes < least_bytes || options.bytes > most_bytes)
    fail("a trace takes from {} to {} bytes, not {}", least_bytes, most_bytes, options.bytes);
  if (options.clock_ghz != 0 && !(options.clock_ghz >= 0.01 && options.clock_ghz <= 100))
    fail("the clock must be from 0.01 to 100 GHz");
  return Device{host::Handle{new TracedEngine(engine_, options)}};
}

}  // namespace libsteel::api
