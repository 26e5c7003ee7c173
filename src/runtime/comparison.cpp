#include "runtime/engine.hpp"

#include <fmt/core.h>

#include <vector>

namespace libsteel::api::host {
namespace {

using Copies = std::vector<std::vector<std::uint8_t>>;

void report(const Run& run, const Copies& simulated) {
  std::size_t bytes = 0, differing = 0;
  std::string first;
  for (std::size_t buffer = 0; buffer < run.buffers.size(); ++buffer) {
    if (!is_output(run.accesses[buffer])) continue;
    bytes += run.buffers[buffer].size();
    for (std::size_t at = 0; at < run.buffers[buffer].size(); ++at)
      if (run.buffers[buffer][at] != simulated[buffer][at] && differing++ == 0)
        first = fmt::format("byte {} of tensor {} is {:#04x}, not {:#04x}", at, buffer + 1, run.buffers[buffer][at],
                            simulated[buffer][at]);
  }
  if (differing == 0)
    fmt::print(stderr, "steel: the NPU agrees with the simulator in all {} bytes\n", bytes);
  else
    fmt::print(stderr, "steel: the NPU differs from the simulator in {} of {} bytes: {}\n", differing, bytes, first);
}

struct BothScripts final : InstructionBuffer {
  std::shared_ptr<const InstructionBuffer> real, simulated;
};

class BothContexts final : public Context {
 public:
  BothContexts(const Engine& npu, std::unique_ptr<Context> real, std::unique_ptr<Context> simulated)
      : npu_(npu), real_(std::move(real)), simulated_(std::move(simulated)) {}

  [[nodiscard]] std::unique_ptr<InstructionBuffer> prepare(formats::InstructionStream stream) const override {
    auto both = std::make_unique<BothScripts>();
    both->real = real_->prepare(stream);
    both->simulated = simulated_->prepare(std::move(stream));
    return both;
  }

  void run(std::span<const Run> runs) override {
    for (const Run& each : runs) {
      const auto& both = static_cast<const BothScripts&>(*each.instruction_buffer);
      synchronize_outputs(each);
      Copies copies;
      for (const Memory buffer : each.buffers) copies.emplace_back(buffer.begin(), buffer.end());
      const std::vector<Memory> copied(copies.begin(), copies.end());
      const Run simulated{both.simulated, copied, each.accesses, each.edits};
      const Run real{both.real, each.buffers, each.accesses, each.edits};
      simulated_->run({&simulated, 1});
      try {
        real_->run({&real, 1});
      } catch (const Error&) {
        simulated_->restart();
        throw;
      }
      synchronize_outputs(each);
      report(real, copies);
    }
  }

  void restart() override {
    real_->restart();
    simulated_->restart();
  }

  [[nodiscard]] bool carries_state() const override { return real_->carries_state(); }

 private:
  /// A run does not do so for resident tensors.
  void synchronize_outputs(const Run& run) const {
    for (std::size_t buffer = 0; buffer < run.buffers.size(); ++buffer)
      if (is_output(run.accesses[buffer])) npu_.synchronize(run.buffers[buffer]);
  }

  const Engine& npu_;
  std::unique_ptr<Context> real_, simulated_;
};

class Comparison final : public Wrapper {
 public:
  explicit Comparison(const Handle& npu) : Wrapper(npu), simulator_(make_simulator(targets(), {})) {}

  std::unique_ptr<Context> configure(const ir::Design& design, const backend::Binaries& binaries) override {
    return std::make_unique<BothContexts>(inner(), inner().configure(design, binaries),
                                          simulator_.as<Engine>().configure(design, binaries));
  }

 private:
  Handle simulator_;
};

}  // namespace

Handle make_comparison(const Handle& npu) { return Handle{new Comparison(npu)}; }

}  // namespace libsteel::api::host
