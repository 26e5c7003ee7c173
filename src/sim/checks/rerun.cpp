#include "sim/checks/rerun.hpp"

#include "sim/words.hpp"

#include <algorithm>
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

}  // namespace

void run_and_rerun(Simulator& simulator, const formats::InstructionStream& stream, Buffers buffers, std::uint64_t seed,
                   std::optional<std::size_t> scratch) {
  const Snapshot before = snapshot(buffers);
  simulator.run(stream, buffers);
  const Snapshot after = snapshot(buffers);
  for (const Slack slack : {Slack::least, Slack::real}) {
    Setup setup = simulator.setup();
    const bool least = slack == Slack::least;
    setup.options.slack = slack;
    setup.options.seed = 2 * seed + (least ? 1 : 2);  // Odd and even seeds guard opposite ends of the objects.
    setup.options.clean_end = least;
    Simulator other(std::move(setup));
    for (const char* const array : {"fresh", "used"}) {
      restore(before, buffers);
      try {
        other.run(stream, buffers);
        compare(after, buffers, scratch);
      } catch (const Error& error) {
        restore(after, buffers);
        simulator.reset();
        fail("in a shuffled rerun on a {} array with {} slack in the streams (seed {}), {}", array,
             least ? "no" : "real", seed, error.what());
      }
    }
  }
}

}  // namespace libsteel::sim
