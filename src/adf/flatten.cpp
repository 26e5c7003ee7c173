// Follows connections through the ports of graphs, and gives each port of a kernel its sizes.
#include "adf/network.hpp"
#include "adf/registry.hpp"
#include "adf/samples.hpp"
#include "adf/sources.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace steel_adf {
namespace {

constexpr std::uint64_t max_block_bytes = 1 << 16, max_repeats = 1 << 16, max_rate = 1 << 28;

bool is_block(const PortType& type) { return type.form == Form::buffer || type.form == Form::window; }

/// What the graph says along one path from a source to a sink.
struct PathAttributes {
  WindowSize from, to;
  std::uint64_t samples = 0;  ///< at a port between the two
  unsigned fifo_depth = 0;
  bool async = false;
};

std::uint64_t samples_of(const PortRecord& port) {
  std::uint64_t product = port.dimensions.empty() ? 0 : 1;
  for (const std::uint32_t extent : port.dimensions) product = std::min(product * extent, std::uint64_t{UINT32_MAX});
  return product;
}

PathAttributes said_before(const PortRecord* sink) {
  PathAttributes said;
  for (const PortRecord* port = sink; !port->from.empty(); port = port->from[0]->from) {
    const LinkRecord& link = *port->from[0];
    if (link.from_window.block > 0) said.from = link.from_window;
    if (said.to.block == 0) said.to = link.to_window;
    said.fifo_depth = std::max(said.fifo_depth, link.fifo_depth);
    for (const PortRecord* end : {link.from, link.to}) {
      if (end->kernel != nullptr) continue;
      said.samples = std::max(said.samples, samples_of(*end));
      said.async = said.async || end->type.async;
    }
  }
  return said;
}

class Flattener {
 public:
  explicit Flattener(const std::vector<const KernelRecord*>& kernels) {
    if (kernels.empty()) fail("the graph has no kernels");
    for (const KernelRecord* kernel : kernels) add_node(*kernel);
  }

  Network run() && {
    for (const Port& port : network_.ports) add_net(port);
    for (const Net& net : network_.nets) size_ports(net);
    for (Port& port : network_.ports) finish(port);
    balance();
    for (const Port& port : network_.ports) check_parameter(port);
    return std::move(network_);
  }

 private:
  void add_node(const KernelRecord& kernel) {
    Node node{&kernel, function_name(kernel), {}};
    const auto twins = std::ranges::count(network_.nodes, node.function, &Node::function);
    node.name = twins == 0 ? node.function : fmt::format("{}#{}", node.function, twins + 1);
    if (kernel.source.empty()) fail("kernel '{}' has no source(){}", node.name, at(kernel.where));
    if (!(kernel.ratio >= 0 && kernel.ratio <= 1))
      fail("kernel '{}' has runtime<ratio> {}; it must be from 0 to 1{}", node.name, kernel.ratio, at(kernel.where));
    node.repeats = std::max(kernel.repetitions, 1U);
    for (const PortRecord* port : kernel.ports) {
      node.ports.push_back(index_[port] = static_cast<int>(network_.ports.size()));
      network_.ports.push_back({port, static_cast<int>(network_.nodes.size())});
    }
    network_.nodes.push_back(std::move(node));
  }

  template <class... Parts>
  [[noreturn]] void fail_at(const Port& port, fmt::format_string<Parts...> sentence, Parts&&... parts) const {
    fail("{} {}{}", network_.name_of(port), fmt::format(sentence, std::forward<Parts>(parts)...),
         at(port.record->kernel->where));
  }

  int index_of(const PortRecord* port) const {
    if (!index_.contains(port)) fail("a kernel is connected to another graph's{}", at(port->kernel->where));
    return index_.at(port);
  }

  void follow(const PortRecord* port, Net& net, bool parameter) const {
    for (const LinkRecord* link : port->to) {
      const PortRecord* next = link->to;
      if (next->kernel != nullptr)
        net.consumers.push_back(index_of(next));
      else if (next->io != nullptr || (parameter && next->to.empty() && net.producer >= 0))
        net.outlets.push_back(next);
      follow(next, net, parameter);
    }
  }

  void add_net(const Port& port) {
    const PortRecord* source = source_of(port.record);
    if (std::ranges::count(network_.nets, source, &Net::source) > 0) return;
    const PortType& type = port.record->type;
    const bool parameter = type.form == Form::parameter;
    if (type.direction == Direction::in &&
        (source == port.record || (!parameter && source->kernel == nullptr && source->io == nullptr)))
      fail_at(port, "is not connected to any source");

    Net net{source, source->kernel != nullptr ? index_of(source) : -1, {}, {}, type.sample};
    follow(source, net, parameter);
    if (!parameter && net.consumers.empty() && net.outlets.empty()) fail_at(port, "is not connected to anything");
    const auto is_io = [](const PortRecord* end) { return end->io != nullptr; };
    const bool has_io = is_io(source) || std::ranges::any_of(net.outlets, is_io);
    if (is_io(source) && !net.outlets.empty())
      fail("'{}' leads straight to '{}'; put a kernel between them", source->io->name, net.outlets[0]->io->name);
    if (has_io && (parameter || type.sample.kind == Sample::Kind::accumulator))
      fail_at(port, "is a {}, which a PLIO or GMIO cannot carry", parameter ? "run-time parameter" : "cascade");

    for (const int end : net.ends()) {
      Port& other = network_.ports[end];
      const PortType& its = other.record->type;
      if (parameter != (its.form == Form::parameter) || its.sample != type.sample ||
          (parameter && its.samples != type.samples))
        fail_at(port, "is {}, but is connected with {}, which is {}", describe(type), network_.name_of(other),
                describe(its));
      other.net = static_cast<int>(network_.nets.size());
    }
    network_.nets.push_back(std::move(net));
  }

  static std::string describe(const PortType& type) {
    if (type.form != Form::parameter) return "a port of " + name_of(type.sample);
    return fmt::format("a run-time parameter of {} {}", type.samples, name_of(type.sample));
  }

  /// The size in its signature, its own dimensions and its window must agree.
  void size_port(Port& port, const PathAttributes& said, WindowSize window) const {
    const PortType& type = port.record->type;
    const std::uint64_t bytes = type.sample.bytes();
    port.fifo_bytes = std::max(port.fifo_bytes, 4 * std::min(said.fifo_depth, 1U << 20));
    if (!is_block(type)) return;
    for (const std::uint64_t block :
         {type.samples * bytes, samples_of(*port.record) * bytes, std::uint64_t{window.block}}) {
      if (block == 0) continue;
      if (block > max_block_bytes) fail_at(port, "has blocks of {} bytes, and a core has {}", block, max_block_bytes);
      if (block % bytes != 0) fail_at(port, "has blocks of {} bytes, which is no whole number of samples", block);
      if (port.spec.block != 0 && port.spec.block != block)
        fail_at(port, "is given two sizes, {} and {} samples", port.spec.block / bytes, block / bytes);
      port.spec.block = static_cast<std::uint32_t>(block);
    }
    if (type.direction != Direction::in) return;
    const std::uint64_t margin = std::max<std::uint64_t>(type.margin * bytes, window.margin);
    if (margin > max_block_bytes || margin % bytes != 0) fail_at(port, "cannot have a margin of {} bytes", margin);
    port.spec.margin = static_cast<std::uint32_t>(margin);
  }

  /// A port with no size of its own takes that of another on its net.
  void size_ports(const Net& net) {
    std::uint64_t inherited = 0;
    std::vector<Port*> ends;
    const auto visit = [&](Port& port, const PathAttributes& said, WindowSize window) {
      size_port(port, said, window);
      inherited = std::max({inherited, std::uint64_t{port.spec.block}, said.samples * net.sample.bytes()});
      ends.push_back(&port);
    };
    std::vector<const PortRecord*> sinks = net.outlets;
    for (const int consumer : net.consumers) sinks.push_back(network_.ports[consumer].record);
    for (const PortRecord* sink : sinks) {
      const PathAttributes said = said_before(sink);
      if (net.producer >= 0) visit(network_.ports[net.producer], said, said.from);
      if (sink->kernel == nullptr) continue;
      Port& consumer = network_.ports[index_.at(sink)];
      visit(consumer, said, said.to.block > 0 ? said.to : said.from);
      if (said.async || sink->type.async) consumer.spec.locking = Locking::latest;
    }
    for (Port* port : ends)
      if (port->spec.block == 0)
        size_port(*port, {},
                  {static_cast<unsigned>(std::min<std::uint64_t>(inherited, UINT32_MAX)), port->spec.margin});
  }

  void finish(Port& port) const {
    const PortType& type = port.record->type;
    const int producer = network_.nets[port.net].producer;
    PortSpec& spec = port.spec;
    spec.output = type.direction != Direction::in;
    spec.number = port.record->number;
    spec.sample_bytes = type.sample.bytes();
    if (type.form == Form::parameter) {
      spec.block = type.samples * type.sample.bytes();
      if (spec.locking != Locking::latest || producer >= 0) spec.locking = Locking::call;
    } else if (type.form == Form::stream) {
      spec.locking = Locking::stream;
    } else {
      if (spec.block == 0) fail_at(port, "has no size; give it dimensions(), extents<> or a window<>");
      spec.locking = type.async ? Locking::manual : Locking::call;
    }
    const std::uint64_t declared = std::uint64_t{port.record->samples_per_iteration} * type.sample.bytes();
    if (declared > max_rate) fail_at(port, "moves {} bytes a call; the limit is {}", declared, max_rate);
    if (spec.locking != Locking::latest) spec.rate = spec.locking == Locking::call ? spec.block : declared;
  }

  /// Where different rates meet, the kernel with the lower is called more often in each iteration.
  void balance() {
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Port& to : network_.ports) {
        const Port& from = network_.first_of(network_.nets[to.net]);
        if (!from.spec.output || to.spec.rate == 0 || from.spec.rate == 0 || to.is_parameter()) continue;
        const auto bytes = [&](const Port& port) {
          return std::uint64_t{network_.nodes[port.node].repeats} * port.spec.rate;
        };
        if (bytes(from) == bytes(to)) continue;
        const std::uint64_t common = std::lcm(bytes(from), bytes(to));
        for (const Port* port : {&from, &to}) {
          Node& node = network_.nodes[port->node];
          if (common != bytes(*port) && (node.record->repetitions > 0 || common / port->spec.rate > max_repeats))
            fail_at(to, "takes {} bytes a call and {} makes {}, and no repetition counts balance the graph",
                    to.spec.rate, network_.name_of(from), from.spec.rate);
          node.repeats = static_cast<std::uint32_t>(common / port->spec.rate);
        }
        changed = true;
      }
    }
  }

  void check_parameter(const Port& to) const {
    const Port& from = network_.first_of(network_.nets[to.net]);
    const std::uint32_t sets = network_.nodes[from.node].repeats, reads = network_.nodes[to.node].repeats;
    if (to.is_parameter() && from.spec.output && sets != reads)
      fail_at(to, "is read {} times in an iteration, but {} sets it {} times", reads, network_.name_of(from), sets);
  }

  Network network_;
  std::map<const PortRecord*, int> index_;
};

}  // namespace

std::vector<int> Net::ends() const {
  std::vector<int> all = consumers;
  if (producer >= 0) all.insert(all.begin(), producer);
  return all;
}

std::string Network::name_of(const Port& port) const {
  return fmt::format("{}[{}] of kernel '{}'", spelled(port.record->type.direction), port.record->number,
                     nodes[port.node].name);
}

std::string Network::short_name_of(const Port& port) const {
  return fmt::format("{}.{}[{}]", nodes[port.node].name, spelled(port.record->type.direction), port.record->number);
}

Network flatten(const std::vector<const KernelRecord*>& kernels) { return Flattener(kernels).run(); }

}  // namespace steel_adf
