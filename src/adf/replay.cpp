// Runs a recorded graph again, as one call of a design that is wired directly.
#include "adf/front_end.hpp"
#include "adf/registry.hpp"
#include "adf/wiring.hpp"

#include <steel/compile.hpp>
#include <steel/host/device.hpp>

#include <algorithm>
#include <map>

namespace steel_adf {
namespace {

using std::uint32_t;

constexpr const char* wired_source = R"(#include <steel/aie/steel_adf/wired.hpp>
using steel_adf::wired;
extern "C" {
void steel_adf_open(uint32_t* memory) {
  set_rnd(rnd_floor);
  wired.open(memory);
}
void steel_adf_install(uint32_t, void (*call)(steel_adf::Queue*)) { wired.install(call); }
void steel_adf_run() { wired.run(); }
void steel_adf_wait(const steel_adf::Queue* queue) { wired.wait(queue); }
})";

void require_wirable(const Recording& recording) {
  const Network& network = recording.network;
  if (recording.bytes > Recording::max_bytes)
    fail("it has moved more than {} MiB to and from the host", Recording::max_bytes >> 20);
  for (const CoreAssignment& core : network.cores)
    if (core.nodes.size() > 1) fail("the kernels '{}' share a core", core.name);
  for (const Port& port : network.ports) {
    const bool parameter = port.is_parameter();
    if (port.queue.saw_last != 0) fail("{} reads TLAST", network.name_of(port));
    if (parameter && port.queue.output == 0 && network.nets[port.net].producer >= 0)
      fail("{} is a run-time parameter that another kernel sets", network.name_of(port));
    if (!parameter && port.queue.block % 4 != 0)
      fail("{} has blocks of {} bytes, and a DMA moves whole words", network.name_of(port), port.queue.block);
  }
}

/// A connection's part of one of the call's two tensors.
struct NetPart {
  int net;
  uint32_t offset, bytes;
};

struct Transfers {
  std::vector<NetPart> all;
  uint32_t bytes = 0;

  void add(int net, uint32_t more) {
    all.push_back({net, bytes, more});
    bytes += libsteel::base::round_up(more, 64U);
  }
  [[nodiscard]] uint32_t words() const { return std::max(bytes / 4, 1U); }
};

/// The design in which each connection of the graph is a fifo.
class WiredLowering : FrontEnd {
 public:
  WiredLowering(ir::Builder& into, const Recording& recording, const Wiring& wiring)
      : FrontEnd(into, recording.network, recording.sources), recording_(recording), wiring_(wiring) {}

  void record(const Transfers& fills, const Transfers& drains) {
    for (std::size_t net = 0; net < network_.nets.size(); ++net) fifos_.push_back(fifo_for(net));
    for (const CoreAssignment& core : network_.cores) add_core(core);
    std::vector<Transfer> transfers;
    transfers.reserve(drains.all.size() + fills.all.size());
    for (const auto& [net, offset, bytes] : drains.all) transfers.push_back({fifos_[net], false, offset, bytes});
    for (const auto& [net, offset, bytes] : fills.all) transfers.push_back({fifos_[net], true, offset, bytes});
    add_runtime(4 * fills.words(), 4 * drains.words(), transfers);
  }

 private:
  Fifo fifo_for(std::size_t index) {
    const Net& net = network_.nets[index];
    const int first = net.producer >= 0 ? net.producer : net.consumers[0];
    if (wiring_.nets[index].bytes == 0 || wiring_.wires[first].carrier == Carrier::cascade) return {};
    const Port& port = network_.ports[first];
    return add_fifo(net.producer >= 0 ? network_.short_name_of(port) : net.source->io->name,
                    network_.cores[network_.core_of(first)], wiring_.nets[index].object);
  }

  End end_for(int index) {
    const Port& port = network_.ports[index];
    const bool is_stream = wiring_.wires[index].carrier == Carrier::port;
    const uint32_t bytes = is_stream ? wiring_.nets[port.net].object : wiring_.wires[index].unit;
    const End end = port.queue.output != 0 ? producer(fifos_[port.net], bytes) : add_consumer(fifos_[port.net], bytes);
    if (is_stream) {
      builder_.use_stream_port(end);
    } else {
      builder_.set_depth(end, wiring_.depths[index]);
    }
    return end;
  }

  /// Cores come in the order of the data, so a cascade's first worker has been added already.
  void add_core(const CoreAssignment& core) {
    const int node = core.nodes[0];
    std::vector<End> rings, streams;
    int before = -1;
    for (const int index : network_.nodes[node].ports) {
      const Carrier carrier = wiring_.wires[index].carrier;
      const int source = network_.nets[network_.ports[index].net].producer;
      if (carrier == Carrier::ring) rings.push_back(end_for(index));
      if (carrier == Carrier::port) streams.push_back(end_for(index));
      if (carrier == Carrier::cascade && source != index) before = network_.ports[source].node;
    }
    std::vector<End> ends = rings;  // the core's code counts on the rings having the first slots
    ends.insert(ends.end(), streams.begin(), streams.end());

    const std::vector<uint32_t> memory = wired_memory(recording_, wiring_, node);
    workers_[node] = add_worker(core, ends, add_memory(core, memory), [&](ir::Ref queues) {
      builder_.call(open_, {{queues}});
      install(node, 0);
      forever([&] {
        builder_.call(run_, {});
        declare_locks(rings, queues);
      });
    });
    if (before >= 0) builder_.add_cascade(workers_[before], workers_[node]);
  }

  /// The kernel takes the rings' locks itself, in an order that the checker is not shown. A branch that depends on
  /// data, and never runs, tells the checker which locks they are.
  void declare_locks(const std::vector<End>& rings, ir::Ref queues) {
    const ir::Ref first_word = builder_.load(queues, ir::Scalar::u32, 1, {}).value;
    builder_.open_branch(builder_.operation(ir::Opcode::not_equal, ir::Scalar::boolean, first_word, number(0)), {});
    for (const End end : rings) {
      acquire(end);
      builder_.release(end, 1);
    }
    builder_.close();
  }

  const Recording& recording_;
  const Wiring& wiring_;
  std::vector<Fifo> fifos_;                    ///< by net
  std::map<int, ir::Id<ir::Worker>> workers_;  ///< by node
  ir::Id<ir::Kernel> open_ = add_kernel("steel_adf_open", wired_source, {pointer});
  ir::Id<ir::Kernel> run_ = add_kernel("steel_adf_run", wired_source, {});
};

steel::Timeline run_wired(const Recording& recording, const steel::Device& device, const Wiring& wiring) {
  const Network& network = recording.network;
  Transfers fills, drains;
  for (int net = 0; net < std::ssize(network.nets); ++net) {
    if (wiring.nets[net].bytes == 0) continue;
    if (network.nets[net].producer < 0) fills.add(net, wiring.nets[net].padded);
    if (!network.nets[net].outlets.empty()) drains.add(net, wiring.nets[net].padded);
  }
  if (fills.all.empty() && drains.all.empty()) fail("it has moved no data");
  const steel::LoadedDesign design = device.load(steel::compile(recording.target, [&](steel::Program& program) {
    WiredLowering(builder_of(program), recording, wiring).record(fills, drains);
  }));

  std::vector<uint32_t> in(fills.words()), out(drains.words());
  for (const auto& [net, offset, bytes] : fills.all)
    for (const int consumer : network.nets[net].consumers)
      recording.traffic[consumer].bytes.copy(reinterpret_cast<char*>(in.data()) + offset, bytes);
  design(in, out);
  for (const auto& [net, offset, bytes] : drains.all) {
    const int producer = network.nets[net].producer;
    if (!std::string_view(reinterpret_cast<const char*>(out.data()) + offset, bytes)
             .starts_with(recording.traffic[producer].bytes))
      fail("{} sends other data in a second run", network.name_of(network.ports[producer]));
  }
  return design.timeline();
}

}  // namespace

bool is_in_call(const Network& network, int node, const Task& task) {
  const std::vector<int>& ports = network.nodes[node].ports;
  if (task.awaited >= ports.size()) return false;
  const Locking locking = network.ports[ports[task.awaited]].queue.locking;
  return locking == Locking::stream || locking == Locking::manual;
}

uint32_t calls_begun(const Network& network, int node, const Task& task) {
  return task.iterations * task.repeats + task.calls + (is_in_call(network, node, task) ? 1 : 0);
}

steel::Timeline replay(const Recording& recording, const steel::Machine& machine) try {
  require_wirable(recording);
  const steel::Device device = steel::Device::timed(recording.target, machine);
  try {
    return run_wired(recording, device, plan_wiring(recording, true));
  } catch (const steel::Error&) {
    // Cascades may have no place, or the few words that ports hold may be too few.
    return run_wired(recording, device, plan_wiring(recording, false));
  }
} catch (const steel::Error& error) {
  fail("the graph cannot be timed: {}", error.what());
}

}  // namespace steel_adf
