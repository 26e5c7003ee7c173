// Gives each kernel a core, and each port its queue and its frame.
#include "adf/network.hpp"
#include "adf/registry.hpp"

#include <steel/base/numbers.hpp>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

namespace steel_adf {
namespace {

constexpr int first_core_row = steel::Target::rows - steel::Target::core_rows;

/// Kernels share a core where the graph says so, or where there are too few cores.
class Grouping {
 public:
  explicit Grouping(Network& network)
      : network_(network), nodes_(network.nodes), count_(static_cast<int>(nodes_.size())) {
    for (int node = 0; node < count_; ++node) nodes_[node].core = node;
    for (int a = 0; a < count_; ++a)
      for (int b = 0; b < a; ++b) {
        const KernelRecord &first = *nodes_[b].record, &second = *nodes_[a].record;
        const bool same_tile = is_pinned(first) && first.column == second.column && first.row == second.row;
        if (same_tile || std::ranges::count(first.together, &second) > 0)
          if (const char* why = join(a, b))
            fail("kernels '{}' and '{}' are put on one core, but {}", nodes_[b].name, nodes_[a].name, why);
      }
  }

  void fit(steel::Target target) {
    const auto pack = [&](int a, int b) {
      if (groups() > target.cores() && never_waits(a) && never_waits(b)) join(a, b);
    };
    for (const Net& net : network_.nets)
      for (const int consumer : net.consumers)
        if (net.producer >= 0) pack(network_.ports[net.producer].node, network_.ports[consumer].node);
    for (int a = 0; a < count_; ++a)
      for (int b = 0; b < a; ++b) pack(a, b);
    if (groups() > target.cores())
      fail(
          "the graph's {} kernels need {} cores, and {} has {}; kernels share one only if their ratios sum to at "
          "most 1, and if they have no streams or asynchronous buffers",
          count_, groups(), target, target.cores());
  }

  static bool is_pinned(const KernelRecord& kernel) { return kernel.column != -1 || kernel.row != -1; }

 private:
  [[nodiscard]] int groups() const { return count_ - joins_; }

  [[nodiscard]] bool never_waits(int node) const {
    return std::ranges::none_of(network_.ports, [&](const Port& port) {
      return nodes_[port.node].core == nodes_[node].core &&
             (port.queue.locking == Locking::stream || port.queue.locking == Locking::manual);
    });
  }

  /// Null, or why the two cannot share.
  const char* join(int a, int b) {
    const int kept = nodes_[a].core, gone = nodes_[b].core;
    if (kept == gone) return nullptr;
    std::vector<const KernelRecord*> members;
    for (const Node& node : nodes_)
      if (node.core == kept || node.core == gone) members.push_back(node.record);
    double ratio = 0;
    for (const KernelRecord* one : members) {
      ratio += one->ratio;
      for (const KernelRecord* other : members) {
        if (std::ranges::count(one->apart, other) > 0) return "not_equal keeps them apart";
        if (is_pinned(*one) && is_pinned(*other) && (one->column != other->column || one->row != other->row))
          return "also on two different tiles";
      }
    }
    if (ratio > 1 + 1e-6) return "its runtime ratios sum to more than 1";
    if (members.size() > max_tasks) return "a core runs at most 16 kernels";
    for (Node& node : nodes_)
      if (node.core == gone) node.core = kept;
    ++joins_;
    return nullptr;
  }

  Network& network_;
  std::vector<Node>& nodes_;
  int count_;
  int joins_ = 0;
};

/// Producers come before their consumers, but for feedback.
void sort_from(const Network& network, int node, std::vector<bool>& seen, std::vector<int>& order) {
  if (seen[node]) return;
  seen[node] = true;
  for (const int port : network.nodes[node].ports)
    if (const int producer = network.nets[network.ports[port].net].producer; producer >= 0)
      sort_from(network, network.ports[producer].node, seen, order);
  order.push_back(node);
}

/// A Versal's array is larger than an NPU's, so pins beyond the edge all move together, towards the origin.
void shift_pins(std::vector<CoreAssignment>& cores, steel::Target target) {
  for (const auto& [axis, size, first] : {std::tuple{&steel::Coord::col, target.columns, 0},
                                          std::tuple{&steel::Coord::row, steel::Target::core_rows, first_core_row}}) {
    std::set<int> used;
    for (const CoreAssignment& core : cores)
      if (core.tile) used.insert((*core.tile).*axis);
    const int shift = !used.empty() && *used.rbegin() >= size ? std::max(*used.begin(), 0) : 0;
    for (CoreAssignment& core : cores)
      if (core.tile) (*core.tile).*axis = std::min((*core.tile).*axis - shift, 1 << 20) + first;
  }
}

std::uint32_t grow(std::uint32_t& size, std::size_t bytes, std::uint32_t alignment = 4) {
  const std::uint32_t place = libsteel::base::round_up(size, alignment);
  size = place + libsteel::base::round_up(static_cast<std::uint32_t>(bytes), 4U);
  return place;
}

std::uint32_t add_frame(std::uint32_t& size, const Queue& queue) {
  return grow(size, sizeof(Frame) + frame_bytes(queue));
}

int channel_between(Network& network, const Port& producer, int from, const std::vector<int>& to) {
  for (const int known : network.cores[from].sent)
    if (network.channels[known].to == to) return known;
  const auto channel = static_cast<int>(network.channels.size());
  network.channels.push_back({network.short_name_of(producer), from, to});
  network.cores[from].sent.push_back(channel);
  for (const int core : to) network.cores[core].received.push_back(channel);
  return channel;
}

/// Returns the net's channel, or -1.
int place_frames(Network& network, const Net& net) {
  if (net.producer < 0) {
    for (const int consumer : net.consumers) {
      Queue& queue = network.ports[consumer].queue;
      queue.slot = from_host;
      queue.offset = add_frame(network.cores[network.core_of(consumer)].from_host_bytes, queue);
    }
    return -1;
  }
  Queue& sender = network.ports[net.producer].queue;
  const int home = network.core_of(net.producer);
  std::set<int> cores;
  for (const int consumer : net.consumers) cores.insert(network.core_of(consumer));
  if (cores.erase(home) > 0 || !net.outlets.empty())
    sender.host_offset = add_frame(network.cores[home].to_host_bytes, sender);
  int channel = -1;
  if (!cores.empty()) {
    channel = channel_between(network, network.ports[net.producer], home, {cores.begin(), cores.end()});
    sender.offset = add_frame(network.channels[channel].bytes, sender);
  }
  for (const int consumer : net.consumers) {
    Queue& queue = network.ports[consumer].queue;
    if (network.core_of(consumer) == home) queue.slot = to_host;
    queue.offset = queue.slot == to_host ? sender.host_offset : sender.offset;
  }
  return channel;
}

void fill_memory(Network& network, CoreAssignment& core) {
  const auto count = [](const auto& all) { return static_cast<std::uint32_t>(all.size()); };
  const Header header{count(core.nodes), count(core.ports), first_peer + count(core.sent),
                      first_peer + count(core.sent) + count(core.received)};
  if (header.slots > max_slots) fail("kernel '{}' is connected to too many other cores", core.name);
  std::vector<Task> tasks;
  std::uint32_t first = 0;
  for (const int node : core.nodes) {
    tasks.push_back({first, count(network.nodes[node].ports), network.nodes[node].repeats, 0, 0, none});
    first += tasks.back().queues;
  }
  std::uint32_t size = sizeof header;
  grow(size, tasks.size() * sizeof(Task));
  const std::uint32_t first_queue = grow(size, core.ports.size() * sizeof(Queue));
  const auto place_of = [&](const Port& port) { return first_queue + port.index * std::uint32_t{sizeof(Queue)}; };
  for (const int index : core.ports) {
    Port& port = network.ports[index];
    port.queue.data = grow(size, port.queue.capacity, 64) - place_of(port);
  }

  core.memory.resize(size / 4);
  std::memcpy(core.memory.data(), &header, sizeof header);
  std::memcpy(core.memory.data() + sizeof header / 4, tasks.data(), tasks.size() * sizeof(Task));
  for (const int port : core.ports)
    std::memcpy(&core.memory[place_of(network.ports[port]) / 4], &network.ports[port].queue, sizeof(Queue));
}

}  // namespace

void assign_cores(Network& network, steel::Target target) {
  Grouping(network).fit(target);
  std::vector<bool> seen(network.nodes.size());
  std::vector<int> order;
  for (int node = 0; node < std::ssize(network.nodes); ++node) sort_from(network, node, seen, order);

  std::map<int, int> core_of_group;
  for (const int index : order) {
    Node& node = network.nodes[index];
    node.core = core_of_group.emplace(node.core, core_of_group.size()).first->second;
    network.cores.resize(core_of_group.size());
    CoreAssignment& core = network.cores[node.core];
    core.name += (core.name.empty() ? "" : "+") + node.name;
    if (Grouping::is_pinned(*node.record)) core.tile = {node.record->column, node.record->row};
    node.task = static_cast<int>(core.nodes.size());
    core.nodes.push_back(index);
    for (const int port : node.ports) {
      network.ports[port].index = static_cast<int>(core.ports.size());
      core.ports.push_back(port);
    }
  }
  shift_pins(network.cores, target);
}

void lay_out(Network& network) {
  for (CoreAssignment& core : network.cores) {
    grow(core.from_host_bytes, sizeof(Command) + core.ports.size() * sizeof(std::uint32_t));
    grow(core.to_host_bytes, core.nodes.size() * sizeof(Task) + core.ports.size() * sizeof(Queue));
  }
  for (Port& port : network.ports) port.queue.slot = port.queue.host_offset = none;
  std::vector<int> channels;
  channels.reserve(network.nets.size());
  for (const Net& net : network.nets) channels.push_back(place_frames(network, net));

  for (Port& port : network.ports) {
    if (port.queue.slot != none || channels[port.net] < 0) continue;
    const CoreAssignment& core = network.cores[network.nodes[port.node].core];
    const std::vector<int>& side = port.queue.output != 0 ? core.sent : core.received;
    port.queue.slot = first_peer + (port.queue.output != 0 ? 0 : core.sent.size()) +
                      (std::ranges::find(side, channels[port.net]) - side.begin());
  }
  for (CoreAssignment& core : network.cores) {
    core.from_host = grow(network.from_host_bytes, core.from_host_bytes, 64);
    core.to_host = grow(network.to_host_bytes, core.to_host_bytes, 64);
    fill_memory(network, core);
  }
}

}  // namespace steel_adf
