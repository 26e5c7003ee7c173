#include "sim/simulator.hpp"

#include "sim/model/firmware.hpp"
#include "sim/words.hpp"

#include <steel/host/timeline.hpp>

namespace libsteel::sim {

struct Simulator::State {
  Setup setup;
  std::unique_ptr<Firmware> firmware;  ///< null when the next run has to configure the array anew
  std::optional<Timeline> timeline{};
};

void check_machine(const Machine& machine) {
  if (!(machine.clock_ghz >= 0.01 && machine.clock_ghz <= 100)) fail("the clock must be from 0.01 to 100 GHz");
  if (!(machine.dram_gb_per_s >= 0.01 && machine.dram_gb_per_s <= 1e6))
    fail("the bandwidth of DRAM must be from 0.01 to 1000000 GB/s");
  for (const double us : {machine.dispatch_us, machine.chained_us, machine.switch_us})
    if (!(us >= 0 && us <= 1e6)) fail("a switch or a dispatch must take from 0 to 1000000 us");
}

Simulator::Simulator(Setup setup) : state_(std::make_unique<State>(State{std::move(setup), nullptr})) {
  const Setup& kept = state_->setup;
  if (!kept.target.valid()) fail("there is no partition {} to simulate", kept.target);
  if (kept.options.time_limit.count() <= 0) fail("the simulator's time limit must be positive");
  if (kept.machine) check_machine(*kept.machine);
  state_->firmware = std::make_unique<Firmware>(kept);
}

Simulator::~Simulator() = default;

const Setup& Simulator::setup() const { return state_->setup; }

const Timeline& Simulator::timeline() const {
  if (!state_->timeline) fail("there is no timeline until a call has ended well on a timed device");
  return *state_->timeline;
}

void Simulator::reset() { state_->firmware.reset(); }

void Simulator::run(const formats::InstructionStream& stream, std::span<const std::span<std::uint8_t>> buffers) {
  if (stream.target.generation != state_->setup.target.generation)
    fail("the instruction stream is for {}, but the array is {}", stream.target, state_->setup.target);
  if (!state_->firmware) state_->firmware = std::make_unique<Firmware>(state_->setup);
  state_->timeline.reset();
  try {
    state_->firmware->run(stream, buffers, state_->timeline);
  } catch (...) {
    reset();
    throw;
  }
}

}  // namespace libsteel::sim
