#pragma once

#include <steel/aie/steel_adf/layout.hpp>
#include <steel/aie/steel_adf/records.hpp>
#include <steel/target/target.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// A graph with its hierarchy flattened. Parts name each other by index.
namespace steel_adf {

struct Node {
  const KernelRecord* record;
  std::string function;  ///< as C++ spells it
  std::string name;      ///< for messages
  std::vector<int> ports = {};
  std::uint32_t repeats = 1;
  int core = 0, task = 0;
};

/// A port of a kernel.
struct Port {
  const PortRecord* record;
  int node;
  Queue queue = {};
  int net = 0;
  int index = 0;                 ///< among its core's queues
  std::uint32_t fifo_bytes = 0;  ///< that `fifo_depth` asks for

  [[nodiscard]] bool is_parameter() const { return record->type.form == Form::parameter; }
};

/// One source, and all that it feeds.
struct Net {
  const PortRecord* source;
  int producer = -1;  ///< a port, unless the host is the source
  std::vector<int> consumers = {};
  std::vector<const PortRecord*> outlets = {};  ///< of the host
  Sample sample = {};
};

/// A fifo from one core to others, which carries the frames of every net between just those.
struct Channel {
  std::string name;
  int from;
  std::vector<int> to;
  std::uint32_t bytes = 0;
};

struct CoreAssignment {
  std::string name;
  std::optional<steel::Coord> tile = {};
  std::vector<int> nodes = {}, ports = {};
  std::vector<int> sent = {}, received = {};  ///< channels
  std::vector<std::uint32_t> memory = {};     ///< as it starts
  /// Its parts of a call's two tensors, in bytes.
  std::uint32_t from_host = 0, from_host_bytes = 0, to_host = 0, to_host_bytes = 0;
};

struct Network {
  std::vector<Node> nodes;
  std::vector<Port> ports;
  std::vector<Net> nets;
  std::vector<CoreAssignment> cores;
  std::vector<Channel> channels;
  std::uint32_t from_host_bytes = 0, to_host_bytes = 0;

  /// "in[0] of kernel 'fir'"
  [[nodiscard]] std::string name_of(const Port& port) const;
  /// "fir.in[0]"
  [[nodiscard]] std::string short_name_of(const Port& port) const;
  [[nodiscard]] int core_of(int port) const { return nodes[ports[port].node].core; }
};

/// The most data that one connection carries in a round.
inline constexpr std::uint32_t max_frame_bytes = 2048;
constexpr std::uint32_t frame_bytes(const Queue& queue) {
  return queue.capacity < max_frame_bytes ? queue.capacity : max_frame_bytes;
}

/// The steps from a graph's kernels to its design, in order. Each throws `steel::Error` on a mistake.
Network flatten(const std::vector<const KernelRecord*>& kernels);
void assign_cores(Network& network, steel::Target target);
void lay_out(Network& network);

}  // namespace steel_adf
