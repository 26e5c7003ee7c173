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

inline constexpr int max_tasks = 16;

struct Node {
  const KernelRecord* record;
  std::string function;  ///< as C++ spells it
  std::string name;      ///< for messages
  std::vector<int> ports = {};
  std::uint32_t repeats = 1;  ///< calls in one iteration
  int core = 0, task = 0;
  /// A periodic schedule: within an iteration, its calls are at these times. Kernels on one core go by it.
  std::int64_t phase = 0, period = 1;
};

/// A port of a kernel.
struct Port {
  const PortRecord* record;
  int node;
  PortSpec spec = {};
  int net = 0;
  std::uint32_t fifo_bytes = 0;  ///< that `fifo_depth` asks for
  int depth = 0;                 ///< of its ring

  [[nodiscard]] bool is_parameter() const { return record->type.form == Form::parameter; }
  /// What it moves in each call, if that is known and a DMA can move it; else 0. A parameter is padded.
  [[nodiscard]] std::uint32_t words() const { return is_parameter() || spec.rate % 4 == 0 ? (spec.rate + 3) / 4 : 0; }
};

/// One source, and all that it feeds.
struct Net {
  const PortRecord* source;
  int producer = -1;  ///< a port, unless the host is the source
  std::vector<int> consumers = {};
  std::vector<const PortRecord*> outlets = {};  ///< of the host
  Sample sample = {};
  int scalar = -1;  ///< the first of a call's numbers that is its own: its count of words, or its parameters

  /// Its ports, the producer first.
  [[nodiscard]] std::vector<int> ends() const;
};

struct CoreAssignment {
  std::string name;
  std::optional<steel::Coord> tile = {};
  std::vector<int> nodes = {}, ports = {};
  std::uint32_t memory_bytes = 0;
  int part = 0;  ///< the cores of one part are connected, so they make equally many iterations
};

struct Network {
  std::vector<Node> nodes;
  std::vector<Port> ports;
  std::vector<Net> nets;
  std::vector<int> order;  ///< of the nodes: producers come before their consumers, but for feedback
  std::vector<CoreAssignment> cores;
  std::string why_dynamic;       ///< empty if the amounts that the host moves are known, so that an NPU can run it
  bool shares_channels = false;  ///< it has more inputs or outputs than the shims have channels
  int scalars = 0;               ///< of a call. The first are the cores' counts of iterations

  /// "in[0] of kernel 'fir'"
  [[nodiscard]] std::string name_of(const Port& port) const;
  /// "fir.in[0]"
  [[nodiscard]] std::string short_name_of(const Port& port) const;
  [[nodiscard]] const Port& first_of(const Net& net) const { return ports[net.ends()[0]]; }
  [[nodiscard]] int core_of(int port) const { return nodes[ports[port].node].core; }
  [[nodiscard]] int part_of(const Net& net) const { return cores[core_of(net.ends()[0])].part; }
  [[nodiscard]] std::int64_t words_per_iteration(const Port& port) const {
    return std::int64_t{nodes[port.node].repeats} * port.words();
  }
  [[nodiscard]] bool is_latest(const Net& net) const { return first_of(net).spec.locking == Locking::latest; }
  [[nodiscard]] bool is_filled(const Net& net) const { return net.producer < 0 && !is_latest(net); }
};

/// The host pads a coded stream to whole objects of this size. A core takes about as long over an object's two locks as
/// a stream over this much.
inline constexpr std::uint32_t stream_object_bytes = 128;

/// What a graph gets if it fits.
struct Comforts {
  bool cascades = true, double_buffers = true;
};

/// The steps from a graph's kernels to its design, in order. Each throws `steel::Error` on a mistake.
Network flatten(const std::vector<const KernelRecord*>& kernels);
void assign_cores(Network& network, steel::Target target);
void choose_carriers(Network& network, steel::Target target, Comforts comforts);

}  // namespace steel_adf
