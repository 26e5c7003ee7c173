#include "backend/cores/build.hpp"
#include "backend/host/engine.hpp"
#include "backend/lower.hpp"
#include "sim/simulator.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace steel::host {
namespace {

sim::Labels labels_of(const ir::Design& design) {
  const auto name = [&](int subject) { return std::string(design.names(subject).view()); };
  constexpr const char* lock_roles[] = {"space in ", "data in ", "the parameters of ", ""};
  sim::Labels labels;
  for (const ir::Core& core : design.cores) labels.cores.push_back({core.tile, name(core.subject)});
  for (const ir::Lock& lock : design.locks)
    labels.locks.push_back({lock.tile, lock.id, lock_roles[static_cast<int>(lock.role)] + name(lock.subject)});
  for (const ir::Channel& channel : design.channels)
    labels.channels.push_back({channel.tile, channel.direction, channel.number, name(channel.subject)});
  for (const ir::HostPort& port : design.host_ports)
    labels.channels.push_back({port.tile, port.direction, port.number, name(port.subject)});
  return labels;
}

std::vector<sim::CoreStandIn> stand_ins_of(const ir::Design& design) {
  std::vector<std::shared_ptr<const std::vector<std::uint8_t>>> programs;
  for (const std::string& binary : backend::build_stand_ins(design))
    programs.push_back(std::make_shared<std::vector<std::uint8_t>>(binary.begin(), binary.end()));
  std::vector<sim::CoreStandIn> cores;
  for (const ir::Core& core : design.cores) {
    const ir::Region& table = design.regions[core.table];
    cores.push_back({core.tile, programs[core.program], hw::seen_address(core.tile, table.tile, table.address)});
  }
  return cores;
}

/// From `calloc`, which leaves large blocks untouched until they are used.
class HeapAllocation final : public Allocation {
 public:
  explicit HeapAllocation(std::size_t size) : block_(std::calloc(size + hw::buffer_alignment, 1)) {
    if (block_ == nullptr) throw Error{fmt::format("there is no memory for a tensor of {} bytes", size)};
    void* start = block_;
    std::size_t room = size + hw::buffer_alignment;
    bytes = {static_cast<std::uint8_t*>(std::align(hw::buffer_alignment, size, start, room)), size};
  }
  ~HeapAllocation() override { std::free(block_); }

 private:
  void* block_;
};

class SimulatedScript final : public Script {
 public:
  SimulatedScript(sim::Simulator& simulator, formats::InstructionStream stream)
      : simulator_(simulator), stream_(std::move(stream)) {}

  void run(std::span<const Memory> buffers, std::span<const ir::Access> /*accesses*/) override {
    simulator_.run(stream_, buffers);
  }

 private:
  sim::Simulator& simulator_;
  formats::InstructionStream stream_;
};

class SimulatedContext final : public Context {
 public:
  explicit SimulatedContext(sim::Setup setup) : simulator_(std::move(setup)) {}

  std::unique_ptr<Script> prepare(formats::InstructionStream stream) override {
    return std::make_unique<SimulatedScript>(simulator_, std::move(stream));
  }

 private:
  sim::Simulator simulator_;
};

class SimulatedEngine final : public Engine {
 public:
  SimulatedEngine(std::span<const Target> targets, const SimulatorOptions& options)
      : targets_(targets.begin(), targets.end()), options_(options) {}

  [[nodiscard]] std::string_view name() const override { return "simulator"; }
  [[nodiscard]] bool is_simulator() const override { return true; }
  [[nodiscard]] std::span<const Target> targets() const override { return targets_; }

  std::unique_ptr<Allocation> allocate(std::size_t bytes) override { return std::make_unique<HeapAllocation>(bytes); }
  [[nodiscard]] bool reaches(Memory memory) const override {
    return reinterpret_cast<std::uintptr_t>(memory.data()) % hw::word_bytes == 0;
  }

  std::unique_ptr<Context> configure(const ir::Design& design) override {
    sim::Setup setup;
    setup.target = design.target;
    setup.configuration = backend::make_configuration(design);
    setup.cores = stand_ins_of(design);
    setup.labels = labels_of(design);
    setup.threads = options_.threads;
    return std::make_unique<SimulatedContext>(std::move(setup));
  }

 private:
  std::vector<Target> targets_;
  SimulatorOptions options_;
};

}  // namespace

Handle make_simulator(std::span<const Target> targets, const SimulatorOptions& options) {
  return Handle{new SimulatedEngine(targets, options)};
}

}  // namespace steel::host
