#include "adf/sources.hpp"

#include "adf/front_end.hpp"

#include <steel/compile.hpp>

namespace steel_adf {
namespace {

/// The design that runs a graph in rounds: each call moves one frame through every connection.
class RoundsLowering : FrontEnd {
 public:
  using FrontEnd::FrontEnd;

  void record() {
    for (const Channel& channel : network_.channels)
      channels_.push_back(add_fifo(channel.name, network_.cores[channel.from], channel.bytes));
    for (const CoreAssignment& core : network_.cores) add_core(core);
    add_runtime(network_.from_host_bytes, network_.to_host_bytes, transfers_);
  }

 private:
  void add_core(const CoreAssignment& core) {
    const Fifo from_host = add_fifo("host to " + core.name, core, core.from_host_bytes);
    const Fifo to_host = add_fifo(core.name + " to host", core, core.to_host_bytes);
    transfers_.push_back({from_host, true, core.from_host, core.from_host_bytes});
    transfers_.push_back({to_host, false, core.to_host, core.to_host_bytes});

    // The core's scheduler counts on this order of slots.
    std::vector<End> ends{add_consumer(from_host, core.from_host_bytes), producer(to_host, core.to_host_bytes)};
    for (const int channel : core.sent) ends.push_back(producer(channels_[channel], network_.channels[channel].bytes));
    const std::size_t first_received = ends.size();
    for (const int channel : core.received)
      ends.push_back(add_consumer(channels_[channel], network_.channels[channel].bytes));

    add_worker(core, ends, add_memory(core, core.memory), [&](ir::Ref queues) {
      builder_.call(open_, {{queues}});
      for (const int node : core.nodes) install(node, network_.nodes[node].task);
      forever([&] {
        const auto bind = [&](std::size_t first, std::size_t last) {
          for (std::size_t slot = first; slot < last; ++slot)
            builder_.call(bind_, {{number(slot), acquire(ends[slot])}});
        };
        const auto release = [&](std::size_t first, std::size_t last) {
          for (std::size_t slot = first; slot < last; ++slot) builder_.release(ends[slot], 1);
        };
        bind(0, first_received);
        builder_.call(send_, {});
        release(host_ends, first_received);
        bind(first_received, ends.size());
        builder_.call(work_, {});
        release(first_received, ends.size());
        release(0, host_ends);
      });
    });
  }

  static constexpr std::size_t host_ends = 2;

  std::vector<Fifo> channels_;
  std::vector<Transfer> transfers_;
  ir::Id<ir::Kernel> open_ = add_kernel("steel_adf_open", rounds_source, {pointer});
  ir::Id<ir::Kernel> bind_ = add_kernel("steel_adf_bind", rounds_source, {word, pointer});
  ir::Id<ir::Kernel> send_ = add_kernel("steel_adf_send", rounds_source, {});
  ir::Id<ir::Kernel> work_ = add_kernel("steel_adf_work", rounds_source, {});
};

}  // namespace

steel::Image compile_network(const Network& network, const Sources& sources, steel::Target target) {
  return steel::compile(
      target, [&](steel::Program& program) { RoundsLowering(builder_of(program), network, sources).record(); });
}

}  // namespace steel_adf
