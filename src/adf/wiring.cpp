// Chooses what carries each connection of a recorded graph.
#include "adf/wiring.hpp"

#include <steel/base/numbers.hpp>
#include <steel/target/ports.hpp>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <set>

namespace steel_adf {
namespace {

using libsteel::base::divide_up;
using libsteel::base::round_up;
using std::uint32_t;

/// A core takes about as long over an object's two locks as a stream over this much.
constexpr uint32_t stream_object_bytes = 128;
constexpr int deep_ring = 4;

class Planner {
 public:
  Planner(const Recording& recording, bool own_ports)
      : recording_(recording), network_(recording.network), own_ports_(own_ports) {
    wiring_.wires.resize(network_.ports.size());
    wiring_.depths.resize(network_.ports.size());
  }

  Wiring run() && {
    for (const Net& net : network_.nets) wiring_.nets.push_back(plan(net));
    return std::move(wiring_);
  }

 private:
  /// What a kernel made, or the most that one took from the host.
  [[nodiscard]] uint32_t bytes_on(const Net& net) const {
    if (net.producer >= 0) return network_.ports[net.producer].queue.moved + network_.ports[net.producer].queue.size();
    uint32_t most = 0;
    for (const int consumer : net.consumers) {
      const Port& port = network_.ports[consumer];
      const bool may_be_held =
          port.queue.locking == Locking::manual ||
          (port.queue.locking == Locking::call && is_in_call(network_, port.node, recording_.tasks[port.node]));
      most = std::max(most, port.queue.moved - (may_be_held ? 0 : port.queue.size() - port.queue.margin));
    }
    return most;
  }

  [[nodiscard]] bool leads_to(const Net& net, int node, std::set<int>& seen) const {
    return std::ranges::any_of(net.consumers, [&](int consumer) {
      const int next = network_.ports[consumer].node;
      const auto goes_on = [&](int port) {
        return network_.ports[port].queue.output != 0 && leads_to(network_.nets[network_.ports[port].net], node, seen);
      };
      return next == node || (seen.insert(next).second && std::ranges::any_of(network_.nodes[next].ports, goes_on));
    });
  }

  [[nodiscard]] bool feeds_back(const Net& net) const {
    std::set<int> seen;
    return net.producer >= 0 && leads_to(net, network_.ports[net.producer].node, seen);
  }

  /// A core has one stream port and one cascade each way.
  [[nodiscard]] bool is_free(int index, Carrier carrier) const {
    const Port& port = network_.ports[index];
    return own_ports_ && port.fifo_bytes == 0 && std::ranges::none_of(network_.nodes[port.node].ports, [&](int other) {
             return wiring_.wires[other].carrier == carrier && network_.ports[other].queue.output == port.queue.output;
           });
  }

  [[nodiscard]] bool is_cascade(const Net& net) const {
    return net.sample.kind == Sample::Kind::accumulator && net.consumers.size() == 1 && !feeds_back(net) &&
           is_free(net.producer, Carrier::cascade) && is_free(net.consumers[0], Carrier::cascade);
  }

  void choose(int index, const Net& net, bool cascade) {
    const Port& port = network_.ports[index];
    Wire& wire = wiring_.wires[index];
    wire.carrier = Carrier::ring;
    if (port.queue.locking != Locking::stream) {
      wire.unit = port.queue.block;
      wiring_.depths[index] = 1;
    } else if (cascade) {
      wire.carrier = Carrier::cascade;
      wire.unit = libsteel::hw::cascade_bytes;
    } else if ((port.queue.output != 0 || net.consumers.size() == 1) && is_free(index, Carrier::port)) {
      // A port holds only a few words, so at one end of a broadcast it would hold up the others.
      wire.carrier = Carrier::port;
      wire.unit = libsteel::hw::word_bytes;
    } else {
      // Around a loop, a sample that waited for an object to fill might wait for itself.
      const uint32_t least = feeds_back(net) ? libsteel::hw::word_bytes : stream_object_bytes;
      wire.unit = round_up(std::max(port.fifo_bytes / deep_ring, least), least);
      wiring_.depths[index] = port.fifo_bytes > 0 || !own_ports_ ? deep_ring : 2;
    }
  }

  Wiring::Connection plan(const Net& net) {
    std::vector<int> ends = net.consumers;
    if (net.producer >= 0) ends.push_back(net.producer);
    Wiring::Connection connection{network_.ports[ends[0]].is_parameter() ? 0 : bytes_on(net)};
    if (connection.bytes == 0) return connection;
    const bool cascade = is_cascade(net);
    for (const int end : ends) {
      choose(end, net, cascade);
      connection.object = std::lcm(connection.object, wiring_.wires[end].unit);
    }
    connection.padded = round_up(connection.bytes, connection.object);
    for (const int end : ends) {
      wiring_.wires[end].bytes = connection.bytes;
      wiring_.wires[end].units = connection.padded / wiring_.wires[end].unit;
    }
    return connection;
  }

  const Recording& recording_;
  const Network& network_;
  bool own_ports_;
  Wiring wiring_;
};

Wire add_table(std::vector<uint32_t>& memory, const Recording::Traffic& values, uint32_t block) {
  const uint32_t words = 1 + divide_up(block, 4U);
  const Wire wire{Carrier::table,
                  4 * words,
                  0,
                  static_cast<uint32_t>(values.first_calls.size()),
                  0,
                  static_cast<uint32_t>(memory.size())};
  for (std::size_t value = 0; value < values.first_calls.size(); ++value) {
    const std::size_t at = memory.size();
    memory.resize(at + words);
    memory[at] = values.first_calls[value];
    std::memcpy(&memory[at + 1], values.bytes.data() + value * block, block);
  }
  return wire;
}

}  // namespace

Wiring plan_wiring(const Recording& recording, bool own_ports) { return Planner(recording, own_ports).run(); }

std::vector<uint32_t> wired_memory(const Recording& recording, const Wiring& wiring, int node) {
  const Network& network = recording.network;
  const std::vector<int>& ports = network.nodes[node].ports;
  const WiredHeader header{0, static_cast<uint32_t>(ports.size()), calls_begun(network, node, recording.tasks[node]),
                           0};
  const std::size_t first_wire = sizeof header + ports.size() * sizeof(Queue);
  std::vector<uint32_t> memory((first_wire + ports.size() * sizeof(Wire)) / 4);
  uint32_t rings = 0;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const Port& port = network.ports[ports[i]];
    Wire wire = wiring.wires[ports[i]];
    if (wire.carrier == Carrier::ring) wire.slot = rings++;
    if (port.is_parameter() && port.queue.output == 0)
      wire = add_table(memory, recording.traffic[ports[i]], port.queue.block);

    Queue queue = port.queue;
    queue.head = queue.last = 0;
    queue.tail = queue.margin;
    queue.capacity = queue.locking == Locking::stream ? std::max(wire.unit, 4U) : queue.margin + queue.block;
    const std::size_t place = sizeof header + i * sizeof queue, data = round_up(memory.size(), std::size_t{16});
    queue.data = static_cast<uint32_t>(4 * data - place);
    memory.resize(data + divide_up(queue.capacity, 4U));
    std::memcpy(&memory[place / 4], &queue, sizeof queue);
    std::memcpy(&memory[(first_wire + i * sizeof wire) / 4], &wire, sizeof wire);
  }
  std::memcpy(memory.data(), &header, sizeof header);
  return memory;
}

}  // namespace steel_adf
