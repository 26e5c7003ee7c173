#include "runtime/simulated.hpp"

#include "backend/cores/kernels.hpp"
#include "backend/cores/symbolize.hpp"
#include "backend/lower.hpp"
#include "runtime/engine.hpp"
#include "sim/checks/rerun.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

namespace libsteel::api::host {
namespace {

constexpr double longest_time_limit = 1e9;  ///< seconds; it stands for infinity too

/// For the lock that counts a ring's full objects, how many it has; else 0.
int depth_at(const ir::Design& design, const ir::Lock& lock) {
  if (lock.role != ir::LockRole::data) return 0;
  int depth = 0;
  for (const ir::Lock& other : design.locks)
    if (other.name_id == lock.name_id && other.tile == lock.tile) depth = std::max(depth, other.initial);
  return depth;
}

sim::Labels labels_of(const ir::Design& design) {
  const auto name = [&](ir::NameId name_id) { return std::string(design.names(name_id).view()); };
  constexpr const char* lock_roles[] = {"space in ", "data in ", "the parameters of ", ""};
  sim::Labels labels;
  for (const ir::CoreConfig& core : design.cores) labels.cores.push_back({core.tile, name(core.name_id)});
  for (const ir::Lock& lock : design.locks)
    labels.locks.push_back(
        {lock.tile, lock.id, lock_roles[static_cast<int>(lock.role)] + name(lock.name_id), depth_at(design, lock)});
  for (const ir::Channel& channel : design.channels)
    labels.channels.push_back({channel.tile, channel.direction, channel.number, name(channel.name_id)});
  for (const ir::HostPort& port : design.host_ports)
    labels.channels.push_back({port.tile, port.direction, port.number, name(port.name_id)});
  return labels;
}

/// Whether the slot is a buffer that no other slot and no descriptor names.
bool is_private(const ir::Design& design, const ir::Slot& slot) {
  if (design.names.entries[slot.name_id].kind != ir::NameKind::buffer || slot.objects.size() != 1) return false;
  std::ptrdiff_t users = 0;
  for (const ir::CoreConfig& core : design.cores)
    users += std::ranges::count(core.slots, slot.objects, &ir::Slot::objects);
  for (const ir::Channel& channel : design.channels)
    users += std::ranges::count(channel.chain, slot.objects[0], &ir::Bd::region);
  return users == 1;
}

bool has_merge(const ir::Design& design) {
  return std::ranges::any_of(design.connections,
                             [](const ir::Connection& one) { return one.stream >= 0 && one.arbiter >= 0; });
}

std::vector<sim::Slot> slots_of(const ir::Design& design, const ir::CoreConfig& core) {
  const auto seen = [&](int lock) {
    return lock < 0 ? -1 : hw::seen_lock(core.tile, design.locks[lock].tile, design.locks[lock].id);
  };
  std::vector<sim::Slot> slots;
  for (const ir::Slot& slot : core.slots) {
    // A core may read its parameters whenever it likes: their lock only says when they are fresh.
    const bool parameters = slot.acquire >= 0 && design.locks[slot.acquire].role == ir::LockRole::parameters;
    slots.push_back(
        {std::string(design.names(slot.name_id).view()), parameters ? -1 : seen(slot.acquire), seen(slot.release), {}});
    slots.back().is_private = is_private(design, slot);
    for (const int object : slot.objects) {
      const ir::Region& region = design.regions[object];
      slots.back().objects.push_back(
          {hw::seen_address(core.tile, region.tile, region.address), static_cast<std::uint32_t>(region.bytes)});
    }
  }
  return slots;
}

std::vector<sim::CoreStandIn> stand_ins_of(const ir::Design& design, const backend::CoreBinaries& binaries) {
  std::vector<std::shared_ptr<const std::vector<std::uint8_t>>> programs;
  programs.reserve(binaries.files.size());
  for (const std::string& binary : binaries.files)
    programs.push_back(std::make_shared<std::vector<std::uint8_t>>(binary.begin(), binary.end()));
  std::vector<sim::CoreStandIn> cores;
  for (const ir::CoreConfig& core : design.cores) {
    const ir::Region& table = design.regions[core.table];
    cores.push_back({core.tile, programs[core.program], hw::seen_address(core.tile, table.tile, table.address),
                     slots_of(design, core),
                     std::ranges::count(design.programs[core.program].ops, ir::Opcode::call, &ir::Op::code) > 0});
    std::vector<std::string> kernels;
    for (const int kernel : backend::kernels_called(design.programs[core.program]))
      kernels.emplace_back(design.kernels[kernel].symbol.view());
    cores.back().place_of = [program = programs[core.program], kernels](std::span<const std::uintptr_t> addresses) {
      return backend::place_in_kernels(*program, addresses, kernels);
    };
  }
  return cores;
}

/// From `calloc`, which leaves large blocks untouched until they are used.
class HeapAllocation final : public Allocation {
 public:
  explicit HeapAllocation(std::size_t size) : block_(std::calloc(size + hw::buffer_alignment, 1)) {
    if (block_ == nullptr) fail("there is no memory for a tensor of {} bytes", size);
    void* start = block_;
    std::size_t room = size + hw::buffer_alignment;
    bytes = {static_cast<std::uint8_t*>(std::align(hw::buffer_alignment, size, start, room)), size};
    // Only a hint. Large pages spare most page faults, and most misses in the translation cache.
    if (std::align(large_page, large_page, start, room)) madvise(start, room / large_page * large_page, MADV_HUGEPAGE);
  }
  ~HeapAllocation() override { std::free(block_); }

 private:
  static constexpr std::size_t large_page = std::size_t{2} << 20;

  void* block_;
};

std::optional<std::size_t> scratch_of(const Run& run) {
  const auto found = std::ranges::find(run.accesses, ir::Access::scratch);
  if (found == run.accesses.end()) return std::nullopt;
  return found - run.accesses.begin();
}

class SimulatedContext final : public Context {
 public:
  SimulatedContext(sim::Setup setup, const SimulatorOptions& options, sim::Freedoms freedoms)
      : simulator_(std::move(setup)),
        rerunner_(simulator_, options.seed, freedoms),
        checking_(options.checking),
        carries_state_(freedoms.earlier_runs) {}

  void restart() override { rerunner_.reset(); }
  [[nodiscard]] bool carries_state() const override { return carries_state_; }

  [[nodiscard]] bool has_timeline() const override { return simulator_.setup().machine.has_value(); }
  [[nodiscard]] const Timeline& timeline() const override {
    return has_timeline() ? simulator_.timeline() : Context::timeline();
  }

  [[nodiscard]] Rest rest(const ir::Design& design) const override {
    Rest rest;
    for (const ir::HostEnd& end : design.host_ends) {
      const ir::HostPort& port = design.host_ports[end.port];
      rest.words_left.push_back(simulator_.withdrawn(port.tile, port.direction, port.number));
    }
    for (const sim::CoreStandIn& core : simulator_.setup().cores) {
      const auto buffer = std::ranges::find_if(core.slots, &sim::Slot::is_private);
      rest.buffers.emplace_back();
      if (buffer != core.slots.end()) rest.buffers.back() = simulator_.peek(core.tile, buffer->objects[0]);
    }
    return rest;
  }

  void run(std::span<const Run> runs) override {
    for (const Run& each : runs) {
      const formats::InstructionStream& stream =
          static_cast<const PlainInstructions&>(*each.instruction_buffer).with(each.edits);
      if (each.extra_slack) {
        simulator_.run(stream, each.buffers, sim::OpenEnd{*each.extra_slack});
      } else if (checking_) {
        rerunner_.run(stream, each.buffers, scratch_of(each));
      } else {
        simulator_.run(stream, each.buffers);
      }
    }
  }

 private:
  sim::Simulator simulator_;
  sim::Rerunner rerunner_;
  bool checking_, carries_state_;
};

class SimulatedEngine final : public Engine {
 public:
  SimulatedEngine(std::span<const Target> targets, const SimulatorOptions& options,
                  const std::optional<Machine>& machine)
      : targets_(targets.begin(), targets.end()), options_(options), machine_(machine) {}

  [[nodiscard]] std::string_view name() const override { return "simulator"; }
  [[nodiscard]] bool is_simulator() const override { return true; }
  [[nodiscard]] std::span<const Target> targets() const override { return targets_; }
  [[nodiscard]] std::optional<Machine> machine() const override { return machine_; }

  std::unique_ptr<Allocation> allocate(std::size_t bytes) override { return std::make_unique<HeapAllocation>(bytes); }
  [[nodiscard]] bool reaches(Memory memory, bool /*written*/) const override {
    return reinterpret_cast<std::uintptr_t>(memory.data()) % hw::word_bytes == 0;
  }

  std::unique_ptr<Context> configure(const ir::Design& design, const backend::Binaries& binaries) override {
    const backend::CoreBinaries cores = binaries.stand_ins(machine_);
    sim::Setup setup = simulator_setup(design, cores);
    setup.machine = machine_;
    setup.threads = options_.threads;
    setup.options.check_objects = options_.checking || options_.guards;
    setup.options.samples_objects = !options_.checking;
    setup.options.time_limit = std::chrono::ceil<std::chrono::milliseconds>(
        std::chrono::duration<double>(std::min(options_.time_limit, longest_time_limit)));
    return std::make_unique<SimulatedContext>(
        std::move(setup), options_,
        sim::Freedoms{cores.keep_state || backend::carries_state(design), has_merge(design)});
  }

 private:
  std::vector<Target> targets_;
  SimulatorOptions options_;
  std::optional<Machine> machine_;
};

}  // namespace

sim::Setup simulator_setup(const ir::Design& design, const backend::CoreBinaries& binaries) {
  return {design.target, backend::make_configuration(design), stand_ins_of(design, binaries), labels_of(design)};
}

Handle make_simulator(std::span<const Target> targets, const SimulatorOptions& options,
                      const std::optional<Machine>& machine) {
  if (machine) sim::check_machine(*machine);
  if (!(options.time_limit > 0)) fail("the simulator's time limit must be positive, not {}", options.time_limit);
  return Handle{new SimulatedEngine(targets, options, machine)};
}

}  // namespace libsteel::api::host
