#include "random/graph.hpp"

#include <algorithm>
#include <array>
#include <deque>

namespace libsteel::test {
namespace {

using Kind = Node::Kind;
using Object = std::array<std::int32_t, object_size>;
using Queue = std::deque<Object>;

std::vector<std::int64_t> positions(const std::vector<ir::Pattern>& patterns) {
  std::vector<std::int64_t> all;
  for (const ir::Pattern& pattern : patterns) {
    for (std::int64_t step = 0; step < pattern.count(); ++step) {
      std::int64_t at = pattern.offset, steps_inside = pattern.count();
      for (const ir::Dim& dim : pattern.dims) at += step / (steps_inside /= dim.size) % dim.size * dim.stride;
      all.push_back(at);
    }
  }
  return all;
}

/// Fires nodes until none can. Each consumer of a wire has its own queue.
class Evaluation {
 public:
  Evaluation(const RandomGraph& graph, const std::vector<std::int32_t>& input, int number, bool least_room)
      : graph_(graph),
        input_(input),
        number_(number),
        least_room_(least_room),
        output_(graph.output_size),
        states_(graph.nodes.size()) {
    for (std::size_t i = 0; i < states_.size(); ++i) {
      const Node& node = graph.nodes[i];
      states_[i] = {std::vector<Queue>(node.inputs.size()), std::vector<Queue>(node.outputs.size()),
                    positions(node.patterns)};
    }
  }

  std::optional<std::vector<std::int32_t>> run() {
    for (bool moved = true; moved;) {
      moved = false;
      for (std::size_t node = 0; node < states_.size(); ++node) moved = step(node) || moved;
    }
    const auto empty = [](const std::vector<Queue>& queues) { return std::ranges::all_of(queues, &Queue::empty); };
    for (const State& state : states_)
      if (!empty(state.arrived) || !empty(state.made) || state.done < state.positions.size()) return std::nullopt;
    return output_;
  }

  [[nodiscard]] std::size_t elements_moved(std::size_t node) const { return states_[node].done; }

 private:
  struct State {
    std::vector<Queue> arrived, made;  ///< `made` waits in a link's pool
    std::vector<std::int64_t> positions;
    std::size_t done = 0;
  };

  /// Whether the host has come as far as this node.
  [[nodiscard]] bool issued(std::size_t node) const {
    for (std::size_t earlier = 0; earlier < node; ++earlier)
      if (graph_.nodes[earlier].awaited && states_[earlier].done < states_[earlier].positions.size()) return false;
    return true;
  }

  [[nodiscard]] int room(std::size_t node, std::size_t input) const {
    const Node& consumer = graph_.nodes[node];
    const State& state = states_[node];
    const Port port = consumer.inputs[input];
    int capacity = graph_.wires[port.wire].depth;
    if (consumer.kind == Kind::drain)
      capacity = issued(node) ? static_cast<int>(state.positions.size() - state.done) / object_size : 0;
    else if (consumer.kind != Kind::worker)
      capacity = std::ranges::all_of(state.made, &Queue::empty) ? port.rate : 0;
    return capacity - static_cast<int>(state.arrived[input].size());
  }

  void each_consumer(int wire, const auto& visit) {
    for (std::size_t node = 0; node < states_.size(); ++node)
      for (std::size_t input = 0; input < graph_.nodes[node].inputs.size(); ++input)
        if (graph_.nodes[node].inputs[input].wire == wire) visit(node, input);
  }

  bool fits(int wire, int count) {
    bool all = count <= graph_.wires[wire].depth;
    each_consumer(
        wire, [&](std::size_t node, std::size_t input) { all = all && (!least_room_ || room(node, input) >= count); });
    return all;
  }

  bool step(std::size_t index) {
    const Node& node = graph_.nodes[index];
    State& state = states_[index];
    bool moved = can_fire(index);
    if (moved) fire(node, state);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      for (; !state.made[i].empty() && fits(node.outputs[i].wire, 1); state.made[i].pop_front(), moved = true)
        each_consumer(node.outputs[i].wire, [&](std::size_t to, std::size_t input) {
          states_[to].arrived[input].push_back(state.made[i].front());
        });
    }
    return moved;
  }

  bool can_fire(std::size_t index) {
    const Node& node = graph_.nodes[index];
    const State& state = states_[index];
    bool can = std::ranges::all_of(state.made, &Queue::empty);
    if (node.kind == Kind::fill || node.kind == Kind::drain)
      can = can && issued(index) && state.done + object_size <= state.positions.size();
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
      can = can && std::ssize(state.arrived[i]) >= node.inputs[i].rate;
    if (node.kind != Kind::worker) return can;
    for (const Port input : node.inputs) can = can && input.rate <= graph_.wires[input.wire].depth;
    for (const Port output : node.outputs) can = can && fits(output.wire, output.rate);
    return can;
  }

  void fire(const Node& node, State& state) {
    std::vector<Object> taken;
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
      for (int n = 0; n < node.inputs[i].rate; ++n, state.arrived[i].pop_front())
        taken.push_back(state.arrived[i].front());
    if (node.kind == Kind::drain)
      for (const std::int32_t element : taken[0]) output_[state.positions[state.done++]] = element;

    for (std::size_t i = 0, number = 0; i < node.outputs.size(); ++i) {
      for (int n = 0; n < node.outputs[i].rate; ++n, ++number) {
        Object& object = state.made[i].emplace_back();
        for (std::size_t e = 0; e < object.size(); ++e)
          object[e] = element(node.kind, state, taken, number, e) + (node.biased ? number_ : 0);
      }
    }
  }

  std::int32_t element(Kind kind, State& state, const std::vector<Object>& taken, std::size_t number, std::size_t e) {
    if (kind == Kind::fill) return input_[state.positions[state.done++]];
    if (kind == Kind::transpose) return taken[0][e % 4 * 4 + e / 4];
    if (kind != Kind::worker) return taken[number][e];
    auto sum = static_cast<std::int32_t>(number);
    for (const Object& object : taken) sum += object[e];
    return sum;
  }

  const RandomGraph& graph_;
  const std::vector<std::int32_t>& input_;
  int number_;
  bool least_room_;
  std::vector<std::int32_t> output_;
  std::vector<State> states_;
};

}  // namespace

std::optional<std::vector<std::int32_t>> evaluate(const RandomGraph& graph, const std::vector<std::int32_t>& input,
                                                  int number, bool least_room) {
  return Evaluation{graph, input, number, least_room}.run();
}

bool first_drain_overtakes(const RandomGraph& graph) {
  const std::vector<std::int32_t> input(input_size);
  const auto drain = std::ranges::find(graph.nodes, Kind::drain, &Node::kind) - graph.nodes.begin();
  RandomGraph held = graph;
  for (std::int64_t read = 0; read < graph.nodes[0].patterns[0].count(); read += object_size) {
    held.nodes[0].patterns = {{0, {{read, 1}}}};
    Evaluation evaluation{held, input, 0, false};
    evaluation.run();
    if (std::cmp_greater(evaluation.elements_moved(drain), read)) return true;
  }
  return false;
}

}  // namespace libsteel::test
