// Chooses what carries each connection of a graph, and how much that holds.
#include "adf/network.hpp"
#include "adf/registry.hpp"

#include <steel/base/numbers.hpp>
#include <steel/target/ports.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

namespace steel_adf {
namespace {

using libsteel::base::divide_up;
using libsteel::base::round_up;
using std::int64_t;
using std::uint32_t;

/// A tile has 16 descriptors for all its rings, one for each object.
constexpr int64_t deepest_ring = 4, least_held_stream = 64, largest_stream_object = 4096;

bool has_whole_blocks(const Port& port) {
  return port.is_parameter() || (port.spec.block > 0 && port.spec.block % 4 == 0);
}

/// The bytes that a port is sure to move together, in whole words; 0 if there is no such amount.
uint32_t batch_of(const Port& port) {
  return has_whole_blocks(port) ? round_up(port.spec.block, 4U) : 4 * port.words();
}

using Pace = std::array<int64_t, 3>;

class Chooser {
 public:
  Chooser(Network& network, steel::Target target, Comforts comforts)
      : network_(network), target_(target), comforts_(comforts) {}

  void run() {
    for (const Net& net : network_.nets)
      if (comforts_.cascades && net.sample.kind == Sample::Kind::accumulator && is_bridge(net) &&
          is_free(net.producer, Carrier::cascade) && is_free(net.consumers[0], Carrier::cascade))
        for (const int end : net.ends()) ports_[end].spec.carrier = Carrier::cascade;
    network_.why_dynamic = why_dynamic();
    // A kernel is fastest on a stream if it holds all that a call moves, as it does a buffer.
    for (Port& port : ports_)
      if (PortSpec& spec = port.spec; is_static() && spec.locking == Locking::stream && spec.carrier == Carrier::none &&
                                      spec.rate >= least_held_stream && spec.rate <= largest_stream_object)
        spec.block = spec.rate;
    split_inputs();
    // The host can pad a stream that goes through a DMA, and a kernel cannot. So kernels have the first pick of ports.
    for (const bool from_host : {false, true})
      for (const Net& net : network_.nets)
        if ((net.producer < 0) == from_host) choose(net);
    if (network_.shares_channels && !is_static())
      fail(
          "the graph has more than {} inputs or outputs, synchronous and inout parameters included, which cannot share "
          "the channels of {} because {}",
          channels_, target_, network_.why_dynamic);

    const std::vector<int> parts = parts_by([](const Net& /*net*/) { return true; });
    for (CoreAssignment& core : network_.cores) {
      core.part = network_.shares_channels ? 0 : parts[network_.scalars];
      ++network_.scalars;
      lay_out(core);
    }
    for (Net& net : network_.nets) {
      if (net.producer >= 0 && net.outlets.empty()) continue;
      net.scalar = network_.scalars;
      network_.scalars += 1 + static_cast<int>(network_.is_latest(net) ? batch_of(network_.first_of(net)) / 4 : 0);
    }
  }

 private:
  [[nodiscard]] bool is_static() const { return network_.why_dynamic.empty(); }

  /// By core: the lowest core that the chosen nets connect it with.
  [[nodiscard]] std::vector<int> parts_by(const auto& chosen) const {
    std::vector<int> parts(network_.cores.size());
    std::iota(parts.begin(), parts.end(), 0);
    for (const Net& net : network_.nets)
      for (const int end : chosen(net) ? net.consumers : std::vector<int>{}) {
        const int a = parts[network_.core_of(end)], b = parts[network_.core_of(net.ends()[0])];
        std::ranges::replace(parts, std::max(a, b), std::min(a, b));
      }
    return parts;
  }

  /// Ports of one pace take their data in step.
  [[nodiscard]] Pace pace_of(int index) const {
    const Port& port = ports_[index];
    if (port.spec.locking == Locking::latest) return {};
    return {network_.words_per_iteration(port), port.spec.rate, network_.nodes[port.node].phase};
  }

  /// The only connection between two sets of cores. It cannot cause a deadlock, however little it holds.
  [[nodiscard]] bool is_bridge(const Net& net) const {
    if (net.consumers.size() != 1 || net.producer < 0) return net.consumers.size() < 2;
    const std::vector<int> parts = parts_by([&](const Net& other) {
      const auto is_ahead = [&](int end) { return pace_of(end) != pace_of(other.consumers[0]); };
      return &other != &net && (other.producer >= 0 || std::ranges::any_of(other.consumers, is_ahead));
    });
    return parts[network_.core_of(net.producer)] != parts[network_.core_of(net.consumers[0])];
  }

  /// A core has one stream port and one cascade each way.
  [[nodiscard]] bool is_free(int index, Carrier carrier) const {
    return std::ranges::none_of(network_.cores[network_.core_of(index)].ports, [&](int other) {
      return ports_[other].spec.carrier == carrier && ports_[other].spec.output == ports_[index].spec.output;
    });
  }

  [[nodiscard]] std::string why_dynamic() const {
    std::vector<bool> later(network_.nodes.size());
    for (auto node = network_.order.rbegin(); node != network_.order.rend(); later[*node++] = true) {
      bool is_seen = false;
      for (const int index : network_.nodes[*node].ports) {
        const Port& port = ports_[index];
        const Net& net = network_.nets[port.net];
        if (port.spec.output && !std::ranges::all_of(net.consumers, [&](int next) { return later[ports_[next].node]; }))
          return fmt::format("{} is in a feedback loop", network_.name_of(port));
        is_seen = is_seen || (port.spec.output && !(net.consumers.empty() && net.outlets.empty()));
        if (port.words() > 0 || port.spec.carrier == Carrier::cascade || port.spec.locking == Locking::latest) continue;
        if (port.spec.rate == 0)
          return fmt::format("the rate of {} is not declared with samples_per_iteration", network_.name_of(port));
        return fmt::format("{} moves {} bytes a call, and a DMA moves whole words", network_.name_of(port),
                           port.spec.rate);
      }
      if (!is_seen) return fmt::format("kernel '{}' has no output to show its end", network_.nodes[*node].name);
    }
    return {};
  }

  /// An input is broadcast only to ports that take it at the same pace, or if the shims have no channels to spare.
  void split_inputs() {
    const auto is_filled = [&](const Port& port) {
      return network_.nets[port.net].producer < 0 && port.spec.locking != Locking::latest;
    };
    const bool spare = std::ranges::count_if(ports_, is_filled) <= channels_;
    std::vector<Net> nets;
    for (const Net& net : network_.nets) {
      std::map<Pace, std::vector<int>> groups;
      for (const int end : net.consumers) {
        const bool alone = !is_filled(ports_[end]) || (spare && !is_static());
        groups[alone ? Pace{-1 - end} : spare ? pace_of(end) : Pace{pace_of(end)[0]}].push_back(end);
      }
      if (net.producer >= 0) groups = {{{}, net.consumers}};
      for (const auto& [pace, consumers] : groups) nets.emplace_back(net).consumers = consumers;
    }
    network_.nets = std::move(nets);
    int fills = 0, drains = 0;
    for (int index = 0; const Net& net : network_.nets) {
      for (const int end : net.ends()) ports_[end].net = index;
      ++index, fills += network_.is_filled(net) ? 1 : 0, drains += net.outlets.empty() ? 0 : 1;
    }
    network_.shares_channels = std::max(fills, drains) > channels_;
  }

  /// What a consumer must hold so that no kernel waits for room in the periodic schedule.
  [[nodiscard]] int64_t backlog(const Net& net, const Port& port) const {
    if (port.spec.output || is_bridge(net)) return 0;
    const Node& own = network_.nodes[port.node];
    int64_t most = 0;
    for (const int end : net.ends()) {
      const Node& other = network_.nodes[ports_[end].node];
      const int64_t lead = std::min(own.phase - other.phase + other.period, own.period * own.repeats);
      // A larger block can wait at its producer.
      const bool waits = end == net.producer && has_whole_blocks(ports_[end]) && ports_[end].spec.rate > port.spec.rate;
      most = std::max(most, lead * port.spec.rate / own.period - (waits ? ports_[end].spec.rate : 0));
    }
    return most;
  }

  /// Data leaves a ring in whole objects, so each must be full by the time that its first byte is needed.
  [[nodiscard]] bool fills_in_time(const Net& net, const Port& port, uint32_t unit) const {
    uint32_t batch = batch_of(network_.first_of(net));
    if (net.producer < 0) batch = port.spec.coded ? stream_object_bytes : batch_of(port);
    if (batch == 0) batch = net.sample.kind == Sample::Kind::accumulator ? libsteel::hw::cascade_bytes : 4;
    if (batch % unit == 0) return true;
    if (!is_static() || port.spec.output || 4 * network_.words_per_iteration(port) % unit != 0) return false;
    return std::ranges::any_of(net.ends(), [&, &own = network_.nodes[port.node]](int end) {
      const Node& other = network_.nodes[ports_[end].node];
      const int64_t calls_ahead = (own.phase - other.phase + std::gcd(own.period, other.period)) / own.period - 1;
      return unit - std::gcd(unit, port.spec.rate) <= calls_ahead * port.spec.rate;
    });
  }

  [[nodiscard]] bool needs_code(const Net& net) const {
    const auto any = [&](const auto& holds) { return std::ranges::any_of(net.consumers, holds); };
    if (net.sample.kind == Sample::Kind::accumulator) return false;
    if (net.producer < 0) return any([&](int end) { return batch_of(ports_[end]) == 0; });
    return batch_of(ports_[net.producer]) == 0 &&
           (!net.outlets.empty() || any([&](int end) { return !has_whole_blocks(ports_[end]); }));
  }

  void choose(const Net& net) {
    const bool coded = needs_code(net);
    for (const int end : net.ends()) {
      Port& port = ports_[end];
      PortSpec& spec = port.spec;
      spec.coded = coded;
      const bool from_stream = net.producer >= 0 && ports_[net.producer].spec.locking == Locking::stream;
      spec.refuses_last = !coded && (spec.output ? std::ranges::any_of(net.outlets, is_file) : from_stream);
      if (spec.carrier == Carrier::cascade || (net.consumers.empty() && net.outlets.empty())) continue;
      const int64_t needed = backlog(net, port);
      if (spec.locking == Locking::latest) {
        spec.carrier = Carrier::parameters;
      } else if (has_whole_blocks(port) && !coded &&
                 (needed <= deepest_ring * batch_of(port) || !is_static() || port.is_parameter())) {
        // A kernel copies an asynchronous block, which makes two of one.
        const bool is_held = spec.locking != Locking::manual;
        set_ring(port, is_held ? Carrier::object : Carrier::ring, batch_of(port), needed,
                 is_held && comforts_.double_buffers ? 2 : 1);
      } else if (is_free(end, Carrier::port) &&
                 (spec.output || !is_static() || (is_bridge(net) && port.fifo_bytes == 0))) {
        spec.carrier = Carrier::port;
      } else {
        const int64_t bytes = is_static() && !spec.output ? std::max<int64_t>(needed, port.fifo_bytes) : 0;
        auto unit = static_cast<uint32_t>(
            std::clamp<int64_t>(round_up(bytes, int64_t{4}), stream_object_bytes, largest_stream_object));
        while (!fills_in_time(net, port, unit)) unit -= 4;
        set_ring(port, Carrier::ring, unit, needed, std::max<int64_t>(2, divide_up<int64_t>(bytes, unit)));
      }
    }
  }

  void set_ring(Port& port, Carrier carrier, uint32_t unit, int64_t backlog, int64_t least_depth) const {
    const int64_t needed = divide_up<int64_t>(backlog + unit - std::gcd(unit, port.spec.rate), unit);
    port.spec.carrier = carrier;
    port.spec.unit = unit;
    port.depth = static_cast<int>(std::min(std::max(needed, least_depth), deepest_ring));
    if (needed <= deepest_ring) return;
    port.fifo_bytes = static_cast<uint32_t>(std::clamp<int64_t>(backlog, port.fifo_bytes, 1 << 28));
    if (is_static())
      network_.why_dynamic = fmt::format("{} must hold {} bytes while it waits", network_.name_of(port), backlog);
  }

  /// The worker's first slot is its memory. Its rings follow, and then its parameters, which start with its iterations.
  void lay_out(CoreAssignment& core) {
    uint32_t &size = core.memory_bytes, slots = 1, parameter_bytes = 4;
    size = 4 * (first_count_word + core.nodes.size());
    const auto grow = [&](uint32_t bytes, uint32_t alignment) {
      const uint32_t place = round_up(size, alignment);
      size = place + round_up(bytes, 4U);
      return place;
    };
    for (const int index : core.ports) {
      PortSpec& spec = ports_[index].spec;
      const bool keeps_value = ports_[index].record->type.direction == Direction::inout;
      if (spec.carrier == Carrier::object && spec.locking == Locking::call && spec.margin == 0 && !keeps_value)
        continue;
      spec.state = grow(sizeof(PortState), alignof(PortState));
      if (spec.locking != Locking::stream) spec.data = grow(spec.margin + spec.block, 64);
      if (spec.carrier == Carrier::ring) spec.slot = slots++;
    }
    for (const int index : core.ports)
      if (PortSpec& spec = ports_[index].spec; spec.carrier == Carrier::parameters) {
        spec.slot = slots;
        spec.unit = std::exchange(parameter_bytes, parameter_bytes + 4 + batch_of(ports_[index]));
      }
  }

  Network& network_;
  std::vector<Port>& ports_ = network_.ports;
  steel::Target target_;
  Comforts comforts_;
  int channels_ = target_.columns * libsteel::hw::resources(libsteel::hw::TileKind::shim).channels;  ///< each way
};

}  // namespace

void choose_carriers(Network& network, steel::Target target, Comforts comforts) {
  Chooser(network, target, comforts).run();
}

}  // namespace steel_adf
