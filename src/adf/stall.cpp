// Says why a graph that is at rest has not finished.
#include "adf/registry.hpp"
#include "adf/run.hpp"

namespace steel_adf {

bool Run::finished(int node) const { return command_.endless == 0 && tasks_[node].iterations == command_.iterations; }

void Run::require_finished() {
  if (broken_) give_up("the graph has failed, and needs a new init");
  for (int node = 0; node < std::ssize(tasks_) && command_.endless == 0; ++node)
    if (!finished(node)) give_up(why_stalled());
}

void Run::report_partial_blocks() const {
  if (command_.endless == 0) return;
  for (const Port& port : network_.ports) {
    const Net& net = network_.nets[port.net];
    if (port.queue.output != 0 || port.queue.block == 0 || port.is_parameter()) continue;
    const std::uint32_t left = port.queue.size() - port.queue.margin, bytes = net.sample.bytes();
    if (left == 0 || left >= port.queue.block) continue;
    const IoRecord* io = net.source->io;
    std::string source;
    if (io != nullptr && io->bits > 0) source = fmt::format("{}:{}: ", io->file, inlets_.at(net.source).last_line);
    fmt::print(stderr, "steel: {}the last block of {} has only {} of its {} samples, and was not processed\n", source,
               network_.name_of(port), left / bytes, port.queue.block / bytes);
  }
}

std::string Run::why_starved(int port) const {
  const Port& consumer = network_.ports[port];
  const Net& net = network_.nets[consumer.net];
  const IoRecord* io = net.source->io;
  std::string iteration = fmt::format("iteration {}", tasks_[consumer.node].iterations + 1);
  if (command_.endless == 0) iteration += fmt::format(" of {}", command_.iterations);
  if (io == nullptr) return fmt::format("{} needs an update for {}", network_.name_of(consumer), iteration);
  const std::string need = fmt::format("{} needs more for {}", network_.name_of(consumer), iteration);
  if (io->bits == 0) return fmt::format("the data given to GMIO '{}' is used up, but {}", io->name, need);
  const Samples& samples = inlets_.at(net.source);
  return fmt::format("{}:{}: the file ends after {}, but {}", io->file, samples.last_line,
                     libsteel::base::counted(std::ssize(samples.bytes) / net.sample.bytes(), "sample").view(), need);
}

std::string Run::why_stalled() const {
  std::string mismatch, waits;
  for (int node = 0; node < std::ssize(tasks_); ++node) {
    if (finished(node) || tasks_[node].awaited >= network_.nodes[node].ports.size()) continue;
    const int index = network_.nodes[node].ports[tasks_[node].awaited];
    const Port& port = network_.ports[index];
    const Net& net = network_.nets[port.net];
    const bool writes = port.queue.output != 0;
    if (!writes && net.producer < 0) return why_starved(index);

    const std::string wait = fmt::format("{} waits for {}", network_.name_of(port), writes ? "room" : "data");
    waits += (waits.empty() ? "" : "; ") + wait;
    for (const int other : writes ? net.consumers : std::vector{net.producer}) {
      const Port& peer = network_.ports[other];
      if (mismatch.empty() && finished(peer.node) && (writes == (peer.queue.size() > peer.queue.margin)))
        mismatch = fmt::format("{}, but kernel '{}' has finished its {}", wait, network_.nodes[peer.node].name,
                               libsteel::base::counted(command_.iterations, "iteration").view());
    }
  }
  if (!mismatch.empty()) return mismatch;
  if (!waits.empty()) return "the graph is deadlocked: " + waits;
  return fmt::format("the graph has finished its {}", libsteel::base::counted(command_.iterations, "iteration").view());
}

}  // namespace steel_adf
