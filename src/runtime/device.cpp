#include "backend/binaries.hpp"
#include "base/disk.hpp"
#include "runtime/design_state.hpp"
#include "runtime/layout.hpp"
#include "runtime/signature.hpp"
#include "runtime/xrt/npu.hpp"

#include <steel/host/device.hpp>
#include <steel/host/files.hpp>

#include <cstdio>
#include <filesystem>
#include <mutex>

namespace libsteel::api {
namespace {

using host::Engine;

struct TensorMemory final : host::Shared {
  TensorMemory(const host::Handle& device, std::unique_ptr<host::Allocation> memory)
      : engine(device), allocation(std::move(memory)) {}

  host::Handle engine;
  std::unique_ptr<host::Allocation> allocation;
};

host::Memory memory_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(bytes.data())), bytes.size()};
}

/// The widest design that fits the most preferred of the engine's targets.
ir::Design& design_for(const Engine& engine, std::vector<ir::Design>& designs) {
  for (const Target offered : engine.targets()) {
    ir::Design* best = nullptr;
    for (ir::Design& design : designs)
      if (design.target.generation == offered.generation && design.target.columns <= offered.columns &&
          (best == nullptr || design.target.columns > best->target.columns))
        best = &design;
    if (best != nullptr) return *best;
  }
  base::Text compiled_for;
  for (const ir::Design& design : designs) compiled_for << (compiled_for.empty() ? "" : " and ") << design.target;
  fail("the image was compiled for {}, but the device is {}", compiled_for, engine.targets().front());
}

/// A folder in `STEEL_SAVE` gets each image of the process, and a file the last.
void save_if_asked(Bytes image) {
  const std::string_view place = setting("STEEL_SAVE");
  if (place.empty()) return;
  static std::atomic<int> saved = 0;
  std::filesystem::path file = place;
  if (std::error_code ignored; std::filesystem::is_directory(file, ignored)) file /= std::to_string(++saved) + ".steel";
  host::save_bytes(image, file);
}

}  // namespace

Device Device::open() {
  constexpr Target either[] = {npu2, npu1};
  const std::string_view choice = setting("STEEL_DEVICE");
  if (choice == "npu") return npu();
  if (choice == "simulator") return Device{host::make_simulator(either, {})};
  if (choice == "simulator:npu1") return simulator(npu1);
  if (choice == "simulator:npu2") return simulator(npu2);
  if (choice == "compare") return Device{host::make_comparison(npu().engine_)};
  if (!choice.empty())
    fail("STEEL_DEVICE is '{}', but must be npu, simulator, simulator:npu1, simulator:npu2 or compare", choice);
  try {
    return npu();
  } catch (const Error& reason) {
    Device simulator{host::make_simulator(either, {})};  // before the notice, as steel-runtime has none
    static std::once_flag said;
    std::call_once(said, [&] { (void)std::fprintf(stderr, "steel: using the simulator: %s\n", reason.what()); });
    return simulator;
  }
}

Device Device::npu() { return Device{npu::open()}; }

Device Device::simulator(Target target, const SimulatorOptions& options) {
  if (!target.valid()) fail("there is no target {} to simulate", target);
  if (options.threads < 0) fail("the simulator cannot run on {} threads", options.threads);
  return Device{host::make_simulator({&target, 1}, options)};
}

Device Device::timed(Target target, const Machine& machine) {
  if (!target.valid()) fail("there is no target {} to simulate", target);
  return Device{host::make_simulator({&target, 1}, {}, machine)};
}

std::string_view Device::name() const { return engine_.as<Engine>().name(); }

Target Device::target() const { return engine_.as<Engine>().targets().front(); }

bool Device::is_simulator() const { return engine_.as<Engine>().is_simulator(); }

LoadedDesign Device::load_bytes(Bytes image) const {
  backend::Contents contents(image);
  save_if_asked(image);
  const ir::Design& design = design_for(engine_.as<Engine>(), contents.designs);
  const host::Handle design_state{new host::DesignState(engine_, design, contents.binaries(design))};
  ++engine_.as<Engine>().loads;
  return {design_state, -1};
}

std::int64_t Device::loads() const { return engine_.as<Engine>().loads; }

Usage Device::usage() const { return engine_.as<Engine>().meter.read(); }

void Device::copy(const host::Argument& from, const host::Argument& to) const {
  host::copy(from, to);
  engine_.as<Engine>().meter.count_copy(host::bytes_of(from));
}

void Device::wait() const { engine_.as<Engine>().started.catch_up(); }

host::Storage Device::allocate(const host::Shape& shape, int element_bytes) const {
  if (shape.rank == 0) fail("a tensor needs at least one extent");
  const std::size_t bytes = host::checked_count(shape, element_bytes) * element_bytes;
  auto* memory = new TensorMemory(engine_, engine_.as<Engine>().allocate(bytes));
  return {host::Handle{memory}, memory->allocation->bytes.data(), shape};
}

host::Storage Device::freeze(const host::Argument& values, ir::Element element) const {
  if (values.shape.rank == 0) fail("a tensor of {} is needed, not a number", element);
  if (values.element != element) fail("a tensor of {} is needed, not one of {}", element, values.element);
  host::Storage storage = allocate(values.shape, element.bytes);
  host::pack(values, static_cast<std::uint8_t*>(storage.data));
  engine_.as<Engine>().meter.count_copy(host::bytes_of(values));
  freeze(storage);
  return storage;
}

void Device::freeze(const host::Storage& storage) { storage.owner.as<TensorMemory>().allocation->freeze(); }

void Device::synchronize(std::span<const std::byte> part) const { engine_.as<Engine>().synchronize(memory_of(part)); }

host::Handle Device::pin(std::span<const std::byte> memory) const {
  return host::Handle{new TensorMemory(engine_, engine_.as<Engine>().pin(memory_of(memory)))};
}

bool Device::uses_in_place(const host::Argument& argument) const {
  return argument.shape.rank > 0 && host::lies_in_reach(engine_.as<Engine>(), argument, argument.writable);
}

}  // namespace libsteel::api
