// Gives each kernel a core, and its times within an iteration.
#include "adf/network.hpp"
#include "adf/registry.hpp"

#include <algorithm>
#include <map>
#include <numeric>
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
    // A tile has few locks and channels, so small groups come first.
    for (int size = 2; size <= max_tasks && groups() > target.cores(); ++size) {
      const auto pack = [&](int a, int b) {
        if (groups() > target.cores() && size_of(a) + size_of(b) <= size && never_waits(a) && never_waits(b))
          join(a, b);
      };
      for (const Net& net : network_.nets)
        for (const int consumer : net.consumers)
          if (net.producer >= 0) pack(network_.ports[net.producer].node, network_.ports[consumer].node);
      for (int a = 0; a < count_; ++a)
        for (int b = 0; b < a; ++b) pack(a, b);
    }
    if (groups() > target.cores())
      fail(
          "the graph's {} kernels need {} cores, and {} has {}; kernels share one only if their ratios sum to at "
          "most 1, and if they have no streams or asynchronous buffers",
          count_, groups(), target, target.cores());
  }

  static bool is_pinned(const KernelRecord& kernel) { return kernel.column != -1 || kernel.row != -1; }

 private:
  [[nodiscard]] int groups() const { return count_ - joins_; }
  [[nodiscard]] std::ptrdiff_t size_of(int node) const {
    return std::ranges::count(nodes_, nodes_[node].core, &Node::core);
  }

  [[nodiscard]] bool never_waits(int node) const {
    return std::ranges::none_of(network_.ports, [&](const Port& port) {
      return nodes_[port.node].core == nodes_[node].core &&
             (port.spec.locking == Locking::stream || port.spec.locking == Locking::manual);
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

/// Each kernel starts as early as its inputs allow. Behind an unknown rate, that is after all of the producer's calls.
void schedule(Network& network) {
  std::int64_t length = 1;
  for (const Node& node : network.nodes) {
    length = std::lcm(length, node.repeats);
    if (length > 1 << 30) fail("kernel '{}' is called too often in an iteration", node.name);
  }
  for (Node& node : network.nodes) node.period = length / node.repeats;
  for (const int index : network.order)
    for (Node& node = network.nodes[index]; const int port : node.ports) {
      const Port &to = network.ports[port], &from = network.first_of(network.nets[to.net]);
      if (!from.spec.output || from.node == index) continue;
      const Node& before = network.nodes[from.node];
      const bool known = to.spec.rate != 0 && from.spec.rate != 0;
      const std::int64_t lag = known ? node.period - std::gcd(node.period, before.period) : length - before.period;
      node.phase = std::max(node.phase, before.phase + lag);
    }
}

}  // namespace

void assign_cores(Network& network, steel::Target target) {
  Grouping(network).fit(target);
  std::vector<bool> seen(network.nodes.size());
  for (int node = 0; node < std::ssize(network.nodes); ++node) sort_from(network, node, seen, network.order);

  std::map<int, int> core_of_group;
  for (const int index : network.order) {
    Node& node = network.nodes[index];
    node.core = core_of_group.emplace(node.core, core_of_group.size()).first->second;
    network.cores.resize(core_of_group.size());
    CoreAssignment& core = network.cores[node.core];
    core.name += (core.name.empty() ? "" : "+") + node.name;
    if (Grouping::is_pinned(*node.record)) core.tile = {node.record->column, node.record->row};
    node.task = static_cast<int>(core.nodes.size());
    core.nodes.push_back(index);
    for (const int port : node.ports) {
      network.ports[port].spec.index = core.ports.size();
      core.ports.push_back(port);
    }
  }
  shift_pins(network.cores, target);
  schedule(network);
}

}  // namespace steel_adf
