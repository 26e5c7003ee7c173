#include "sim/simulator.hpp"

#include "sim/firmware.hpp"
#include "sim/words.hpp"

namespace steel::sim {

struct Simulator::State {
  Setup setup;
  std::unique_ptr<Firmware> firmware;  ///< null when the next run has to configure the array anew
};

Simulator::Simulator(Setup setup) : state_(std::make_unique<State>(State{std::move(setup), nullptr})) {
  const Setup& kept = state_->setup;
  if (!kept.target.valid()) fail("there is no partition ", kept.target, " to simulate");
  if (kept.options.time_limit.count() <= 0) fail("the simulator's time limit must be positive");
  state_->firmware = std::make_unique<Firmware>(kept);
}

Simulator::~Simulator() = default;

const Setup& Simulator::setup() const { return state_->setup; }

void Simulator::reset() { state_->firmware.reset(); }

void Simulator::run(const formats::InstructionStream& stream, std::span<const std::span<std::uint8_t>> buffers) {
  if (stream.target.generation != state_->setup.target.generation)
    fail("the instruction stream is for ", stream.target, ", but the array is ", state_->setup.target);
  if (!state_->firmware) state_->firmware = std::make_unique<Firmware>(state_->setup);
  try {
    state_->firmware->run(stream, buffers);
  } catch (...) {
    reset();
    throw;
  }
}

}  // namespace steel::sim
