#include "sim/simulator.hpp"

#include "sim/engine/core.hpp"
#include "sim/model/firmware.hpp"
#include "sim/words.hpp"

namespace libsteel::sim {

void check_machine(const Machine& machine) {
  if (!(machine.clock_ghz >= 0.01 && machine.clock_ghz <= 100)) fail("the clock must be from 0.01 to 100 GHz");
  if (!(machine.dram_gb_per_s >= 0.01 && machine.dram_gb_per_s <= 1e6))
    fail("the bandwidth of DRAM must be from 0.01 to 1000000 GB/s");
  for (const double us : {machine.dispatch_us, machine.chained_us, machine.switch_us})
    if (!(us >= 0 && us <= 1e6)) fail("a switch or a dispatch must take from 0 to 1000000 us");
}

Simulator::Simulator(Setup setup) : setup_(std::move(setup)) {
  if (!setup_.target.valid()) fail("there is no partition {} to simulate", setup_.target);
  if (setup_.options.time_limit.count() <= 0) fail("the simulator's time limit must be positive");
  if (setup_.machine) check_machine(*setup_.machine);
  firmware_ = std::make_unique<Firmware>(setup_);
}

Simulator::~Simulator() = default;

const Timeline& Simulator::timeline() const {
  if (!timeline_) fail("there is no timeline until a call has ended well on a timed device");
  return *timeline_;
}

std::uint32_t Simulator::withdrawn(Coord shim, hw::Direction direction, int number) const {
  return firmware_->array().tile(shim).channel(direction, number).withdrawn();
}

std::span<const std::uint8_t> Simulator::peek(Coord core, Slot::Object object) const {
  return {firmware_->array().tile(core).core->as_seen(object.address), object.bytes};
}

void Simulator::reset() { firmware_.reset(); }

void Simulator::run(const formats::InstructionStream& stream, std::span<const std::span<std::uint8_t>> buffers,
                    std::optional<OpenEnd> open_end) {
  if (stream.target.generation != setup_.target.generation)
    fail("the instruction stream is for {}, but the array is {}", stream.target, setup_.target);
  if (!firmware_) firmware_ = std::make_unique<Firmware>(setup_);
  timeline_.reset();
  try {
    firmware_->run(stream, buffers, open_end, timeline_);
  } catch (...) {
    reset();
    throw;
  }
}

}  // namespace libsteel::sim
