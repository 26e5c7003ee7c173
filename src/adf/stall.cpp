// Says why a graph that can go no further has not finished.
#include "adf/registry.hpp"
#include "adf/run.hpp"

#include <algorithm>

namespace steel_adf {

bool Run::finished(int node) const { return calls_[node] / network_.nodes[node].repeats == goal_; }

void Run::require_finished() {
  advance(goal_ == endless);
  for (int node = 0; node < std::ssize(calls_) && goal_ != endless; ++node)
    if (!finished(node)) give_up(why_stalled());
}

void Run::report_partial_blocks() const {
  for (const Port& port : network_.ports) {
    if (goal_ != endless || port.spec.output || port.is_parameter()) continue;
    const Net& net = network_.nets[port.net];
    const std::int64_t block = std::max(port.spec.block, port.spec.rate), bytes = net.sample.bytes();
    const std::int64_t whole = may_rest_ ? block : block * network_.nodes[port.node].repeats;
    if (whole == 0 || traffic_[port.net].bytes % whole == 0) continue;
    std::string source;
    if (is_file(net.source)) source = fmt::format("{}:{}: ", net.source->io->file, traffic_[port.net].last_line);
    fmt::print(stderr, "steel: {}the last block of {} has only {} of its {} samples, and was not processed\n", source,
               network_.name_of(port), traffic_[port.net].bytes % whole / bytes, whole / bytes);
  }
}

int Run::awaited(int core) const {
  const CoreAssignment& own = network_.cores[core];
  if (std::ranges::all_of(own.nodes, [&](int node) { return finished(node); })) return -1;
  for (const int index : own.ports) {
    const Port& port = network_.ports[index];
    if (port.spec.locking == Locking::latest && traffic_[port.net].bytes == 0) return index;
    if (!rests_ && network_.is_filled(network_.nets[port.net]) &&
        words_waiting(port.net) < network_.words_per_iteration(port))
      return index;
  }
  return rests_ && awaited_[core] < own.ports.size() ? own.ports[awaited_[core]] : -1;
}

std::string Run::why_starved(int port) const {
  const Port& consumer = network_.ports[port];
  const Net& net = network_.nets[consumer.net];
  const IoRecord* io = net.source->io;
  std::string iteration =
      fmt::format("iteration {}", calls_[consumer.node] / network_.nodes[consumer.node].repeats + 1);
  if (goal_ != endless) iteration += fmt::format(" of {}", goal_);
  if (io == nullptr) return fmt::format("{} needs an update for {}", network_.name_of(consumer), iteration);
  const std::string need = fmt::format("{} needs more for {}", network_.name_of(consumer), iteration);
  if (io->bits == 0) return fmt::format("the data given to GMIO '{}' is used up, but {}", io->name, need);
  const Traffic& given = traffic_[consumer.net];
  return fmt::format("{}:{}: the file ends after {}, but {}", io->file, given.last_line,
                     libsteel::base::counted(given.bytes / net.sample.bytes(), "sample").view(), need);
}

std::string Run::why_stalled() const {
  const std::string iterations(libsteel::base::counted(goal_, "iteration").view());
  std::string mismatch, waits;
  for (int core = 0; core < std::ssize(network_.cores); ++core) {
    const int index = awaited(core);
    if (index < 0) continue;
    const Port& port = network_.ports[index];
    const Net& net = network_.nets[port.net];
    if (net.producer < 0 && (!rests_ || words_waiting(port.net) == 0)) return why_starved(index);

    const std::string wait = fmt::format("{} waits for {}", network_.name_of(port), port.spec.output ? "room" : "data");
    waits += (waits.empty() ? "" : "; ") + wait;
    for (const int other : net.ends())
      if (const Port& peer = network_.ports[other];
          mismatch.empty() && peer.spec.output != port.spec.output && finished(peer.node))
        mismatch =
            fmt::format("{}, but kernel '{}' has finished its {}", wait, network_.nodes[peer.node].name, iterations);
  }
  if (!mismatch.empty()) return mismatch;
  if (!waits.empty()) return "the graph is deadlocked: " + waits;
  return "the graph has finished its " + iterations;
}

}  // namespace steel_adf
