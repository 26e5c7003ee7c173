#include "sim/checks/rerun.hpp"

#include "sim/words.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace libsteel::sim {
namespace {

using Buffers = std::span<const std::span<std::uint8_t>>;
using Snapshot = std::vector<std::vector<std::uint8_t>>;

Snapshot snapshot(Buffers buffers) {
  Snapshot copies;
  for (const auto buffer : buffers) copies.emplace_back(buffer.begin(), buffer.end());
  return copies;
}

/// In place, since buffers may overlap. It leaves equal bytes alone, since an input may be read-only.
void restore(const Snapshot& copies, Buffers buffers) {
  for (std::size_t i = 0; i < buffers.size(); ++i)
    if (!std::ranges::equal(copies[i], buffers[i])) std::ranges::copy(copies[i], buffers[i].begin());
}

void compare(const Snapshot& expected, Buffers buffers, std::optional<std::size_t> scratch) {
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (i == scratch || std::ranges::equal(expected[i], buffers[i])) continue;
    fail(
        "byte {} of host buffer {} differs, so the result depends on timing, on an earlier call or on memory that "
        "nothing wrote",
        std::ranges::mismatch(expected[i], buffers[i]).in1 - expected[i].begin(), i);
  }
}

std::vector<std::unique_ptr<Simulator>> shuffled_copies(const Simulator& simulator, std::uint64_t seed) {
  std::vector<std::unique_ptr<Simulator>> copies;
  for (const Slack slack : {Slack::least, Slack::real}) {
    Setup setup = simulator.setup();
    const bool least = slack == Slack::least;
    setup.options.slack = slack;
    setup.options.seed = 2 * seed + (least ? 1 : 2);  // Odd and even seeds guard opposite ends of the objects.
    setup.options.clean_end = least;
    copies.push_back(std::make_unique<Simulator>(std::move(setup)));
  }
  return copies;
}

}  // namespace

void Rerunner::reset() {
  simulator_.reset();
  others_.clear();
}

void Rerunner::run(const formats::InstructionStream& stream, Buffers buffers, std::optional<std::size_t> scratch) {
  const std::uint64_t seed = seed_++;
  // If anything throws, the simulator starts afresh, and so must they.
  auto others = std::exchange(others_, {});
  const Snapshot before = snapshot(buffers);
  simulator_.run(stream, buffers);
  const Snapshot after = snapshot(buffers);

  const bool fresh = others.empty();
  if (fresh) {
    others = shuffled_copies(simulator_, seed);
    others_seed_ = seed;
  }
  for (const std::unique_ptr<Simulator>& other : others) {
    for (int turn = 0; turn < (freedoms_.earlier_runs ? 1 : 2); ++turn) {
      restore(before, buffers);
      try {
        other->run(stream, buffers);
        if (!freedoms_.order) compare(after, buffers, scratch);
      } catch (const Error& error) {
        restore(after, buffers);
        simulator_.reset();
        fail("in a shuffled rerun on a {} array with {} slack in the streams (seed {}), {}",
             fresh && turn == 0 ? "fresh" : "used", other->setup().options.slack == Slack::least ? "no" : "real",
             others_seed_, error.what());
      }
    }
  }
  restore(after, buffers);
  if (freedoms_.earlier_runs) others_ = std::move(others);
}

}  // namespace libsteel::sim
