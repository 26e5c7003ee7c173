#include "adf/design.hpp"

#include "adf/sources.hpp"

#include <steel/compile.hpp>
#include <steel/dsl/runtime.hpp>
#include <steel/dsl/worker.hpp>

#include <algorithm>

namespace steel_adf {
namespace {

using std::uint32_t;
using steel::Kernel;

/// A graph's sizes are values, where the DSL's are types. So each handle is declared for one word, and its record is
/// then given the real size.
using Words = steel::Array<uint32_t, 1>;
using Fifo = steel::ObjectFifo<Words>;
using Tensor = steel::Array<uint32_t, steel::dynamic>;

class Builder {
 public:
  Builder(steel::Program& program, const Network& network, const Sources& sources)
      : program_(program), graph_(program.recorder().graph), network_(network), sources_(sources) {}

  void record() {
    for (const Channel& channel : network_.channels)
      channels_.push_back(fifo(channel.name, network_.cores[channel.from], channel.bytes));
    for (const Core& core : network_.cores) add_worker(core);

    steel::Runtime{program_, [&](steel::In<Tensor> in, steel::Out<Tensor> out) {
                     for (std::size_t i = 0; i < network_.cores.size(); ++i) {
                       const Core& core = network_.cores[i];
                       from_host_[i].fill(in, {core.from_host / 4, {core.from_host_bytes / 4}, {1}});
                       to_host_[i].drain(out, {core.to_host / 4, {core.to_host_bytes / 4}, {1}});
                     }
                   }};
    graph_.sequences.back().arguments[0].shape[0] = network_.from_host_bytes / 4;
    graph_.sequences.back().arguments[1].shape[0] = network_.to_host_bytes / 4;
  }

 private:
  /// Messages point to the line that created the core's first kernel.
  [[nodiscard]] steel::Name name(const std::string& text, const Core& core) const {
    return {text, network_.nodes[core.nodes[0]].record->where};
  }

  Fifo fifo(const std::string& text, const Core& core, uint32_t bytes) {
    const Fifo made{program_, name(text, core), 1};
    graph_.fifos.back().size = made.prod().end().size = bytes / 4;
    return made;
  }

  [[nodiscard]] steel::Consumer<Words> consumer_of(const Fifo& fifo) const {
    const steel::Consumer<Words> made = fifo.cons();
    made.end().size = graph_.fifo_of(made.index()).size;
    return made;
  }

  [[nodiscard]] Kernel<uint32_t> installer(int node) const {
    const Unit& unit = sources_.units[sources_.unit_of[node]];
    steel::KernelSource source = steel::source_text(unit.text, unit.where);
    for (const std::string& folder : sources_.folders) source = source.include(folder);
    return {sources_.installers[node], source};
  }

  void add_worker(const Core& core) {
    from_host_.push_back(fifo("host to " + core.name, core, core.from_host_bytes));
    to_host_.push_back(fifo(core.name + " to host", core, core.to_host_bytes));
    steel::Several<steel::Producer<Words>> sent;
    steel::Several<steel::Consumer<Words>> received;
    for (const int channel : core.sent) sent.push(channels_[channel].prod());
    for (const int channel : core.received) received.push(consumer_of(channels_[channel]));
    const steel::Buffer<Words> memory{program_, name("ports of " + core.name, core)};
    memory.initial(core.memory);
    graph_.buffers.back().size = std::ssize(core.memory);

    const auto body = [&](steel::Core& worker, auto in, auto out, auto& sends, auto& receives, auto queues) {
      worker.call(open_, queues);
      for (const int node : core.nodes) worker.call(installer(node), network_.nodes[node].task);
      for ([[maybe_unused]] auto round : worker.forever()) {
        uint32_t slot = 0;
        bind_(slot++, in.acquire());
        bind_(slot++, out.acquire());
        for (const auto& end : sends) bind_(slot++, end.acquire());
        worker.call(send_);
        for (const auto& end : sends) end.release();
        for (const auto& end : receives) bind_(slot++, end.acquire());
        worker.call(work_);
        for (const auto& end : receives) end.release();
        in.release();
        out.release();
      }
    };
    // The arguments take the slots in order, as the core's header counts on.
    const steel::Worker worker{
        program_, name(core.name, core), body, consumer_of(from_host_.back()), to_host_.back().prod(), sent, received,
        memory};
    if (core.tile) worker.at(*core.tile);
    unsigned stack = 0;
    for (const int node : core.nodes) stack = std::max(stack, network_.nodes[node].record->stack_bytes);
    worker.stack(static_cast<int>(std::min(stack, 1U << 20)));
  }

  steel::Program& program_;
  steel::ir::Graph& graph_;
  const Network& network_;
  const Sources& sources_;
  std::vector<Fifo> channels_, from_host_, to_host_;

  const steel::KernelSource rounds_ = steel::source_text(rounds_source);
  const Kernel<Words> open_{"steel_adf_open", rounds_};
  const Kernel<uint32_t, Words> bind_{"steel_adf_bind", rounds_};
  const Kernel<> send_{"steel_adf_send", rounds_}, work_{"steel_adf_work", rounds_};
};

}  // namespace

steel::Image compile_network(const Network& network, steel::Target target) {
  const Sources sources = sources_of(network);
  return steel::compile(target, [&](steel::Program& program) { Builder(program, network, sources).record(); });
}

}  // namespace steel_adf
