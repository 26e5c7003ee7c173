#include "random/graph.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace libsteel::test {
namespace {

using Kind = Node::Kind;

class Generator {
 public:
  Generator(unsigned seed, bool plain) : random_(seed), extras_(~seed), plain_(plain) {}

  RandomGraph run() {
    graph_.target = pick(2) == 0 ? npu1 : npu2.narrowed(4 + pick(5));
    const int objects = 8 * (1 + pick(pick(8) == 0 ? 40 : 3));
    for (int fills = 1 + pick(2); fills > 0; --fills) add_fill(objects);
    for (int steps = 1 + pick(6); steps > 0; --steps) pick(5) < 3 ? add_worker() : add_link();
    for (std::size_t wire = 0; wire < graph_.wires.size(); ++wire)
      if (!consumed_[wire]) add_drain(static_cast<int>(wire));
    if (extra(4)) merge_two_drains();
    graph_.in_place = extra(3);
    if (graph_.in_place && extra(2)) align_first_fill_and_drain();
    if (pick(2) == 0) mutate();
    // After a wait, a fill would read results.
    graph_.in_place = graph_.in_place && std::ranges::none_of(graph_.nodes, &Node::awaited);
    graph_.dynamic = extra(2);
    for (Node& node : graph_.nodes) node.biased = node.kind == Kind::worker && extra(4);
    return graph_;
  }

 private:
  int pick(std::size_t count) { return static_cast<int>(random_() % count); }

  /// True for one in `count`, unless the graph is plain.
  bool extra(unsigned count) { return !plain_ && extras_() % count == 0; }

  /// Gives a fill or a drain one contiguous transfer in place of its own.
  void straighten(Node& node, std::int64_t offset) const {
    const int wire = (node.kind == Kind::fill ? node.outputs : node.inputs)[0].wire;
    node.patterns = {{offset, {{objects_[wire] * object_size, 1}}}};
  }

  void merge_two_drains() {
    Node &first = graph_.nodes.end()[-2], &second = graph_.nodes.back();
    if (first.kind != Kind::drain) return;
    for (Node* drain : {&first, &second}) {
      straighten(*drain, drain->patterns[0].offset);
      drain->merged = true;
    }
  }

  void align_first_fill_and_drain() {
    straighten(graph_.nodes[0], 0);
    straighten(*std::ranges::find(graph_.nodes, Kind::drain, &Node::kind), 0);
  }

  Port add_wire(int objects, int rate) {
    graph_.wires.push_back({rate + pick(3), pick(4) == 0});
    objects_.push_back(objects);
    consumed_.push_back(false);
    return {static_cast<int>(graph_.wires.size()) - 1, rate};
  }

  /// A wire of `objects` objects, or of any number if that is 0; mostly one that nothing consumes yet. -1 if none.
  int find_wire(int objects, const std::vector<Port>& besides) {
    std::vector<int> fresh, all;
    for (int wire = 0; wire < std::ssize(objects_); ++wire) {
      if ((objects != 0 && objects_[wire] != objects) || std::ranges::count(besides, wire, &Port::wire) > 0) continue;
      all.push_back(wire);
      if (!consumed_[wire]) fresh.push_back(wire);
    }
    const std::vector<int>& from = fresh.empty() || pick(4) == 0 ? all : fresh;
    return from.empty() ? -1 : from[pick(from.size())];
  }

  void add(Node node) {
    for (const Port input : node.inputs) {
      consumed_[input.wire] = true;
      if (node.kind == Kind::worker)
        graph_.wires[input.wire].depth = std::max(graph_.wires[input.wire].depth, input.rate);
    }
    graph_.nodes.push_back(std::move(node));
  }

  /// `count` as a product of up to five sizes.
  ir::Pattern factored(std::int64_t count) {
    ir::Pattern pattern;
    for (int rank = pick(5); rank > 0; --rank) {
      const std::int64_t size = std::gcd(count, 1 + pick(12));
      pattern.dims.push({size, 0});
      count /= size;
    }
    pattern.dims.push({count, 0});
    return pattern;
  }

  /// Cuts `objects` into up to nine transfers.
  std::vector<int> pieces(int objects) {
    std::vector<int> sizes;
    for (int cuts = pick(2) * pick(9); cuts > 0 && objects > 1; --cuts)
      objects -= sizes.emplace_back(1 + pick(objects / 2));
    sizes.push_back(objects);
    return sizes;
  }

  void add_fill(int objects) {
    Node node{Kind::fill, {}, {add_wire(objects, 1)}};
    for (const int piece : pieces(objects)) {
      ir::Pattern pattern = factored(std::int64_t{piece} * object_size);
      for (ir::Dim& dim : pattern.dims)
        dim.stride =
            std::min<std::int64_t>(pick(3) == 0 ? pick(2) : pick(300), (input_size - 1 - pattern.last()) / dim.size);
      pattern.offset = pick(input_size - pattern.last());
      node.patterns.push_back(pattern);
    }
    add(node);
  }

  /// Writes each element of a fresh part of the output once, in a random order of axes.
  ir::Pattern drain_pattern(int objects) {
    ir::Pattern pattern = factored(std::int64_t{objects} * object_size);
    std::vector<int> order(pattern.dims.size());
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t i = 1; i < order.size(); ++i) std::swap(order[i], order[pick(i + 1)]);
    for (std::int64_t stride = 1; const int axis : order)
      stride *= (pattern.dims[axis] = {pattern.dims[axis].size, stride}).size;
    pattern.offset = graph_.output_size;
    graph_.output_size += objects * object_size;
    return pattern;
  }

  void add_drain(int wire) {
    Node node{Kind::drain, {{wire}}};
    for (const int piece : pieces(objects_[wire])) node.patterns.push_back(drain_pattern(piece));
    add(node);
  }

  void add_worker() {
    Node node;
    const int first = find_wire(0, {}), rate = objects_[first] % 2 == 0 ? 1 + pick(2) : 1,
              firings = objects_[first] / rate;
    node.inputs.push_back({first, rate});
    if (const int second = pick(2) == 0 ? find_wire(firings, node.inputs) : -1; second >= 0)
      node.inputs.push_back({second});
    const int made = 1 + pick(2);
    node.outputs.push_back(add_wire(firings * made, made));
    if (pick(3) == 0) node.outputs.push_back(add_wire(firings, 1));
    add(node);
  }

  void add_link() {
    const int first = find_wire(0, {}), objects = objects_[first], choice = pick(3);
    const int other = find_wire(objects, {{first}});
    if (choice == 0 && objects % 2 == 0)
      return add({Kind::split, {{first, 2}}, {add_wire(objects / 2, 1), add_wire(objects / 2, 1)}});
    if (choice == 1 && other >= 0) return add({Kind::join, {{first}, {other}}, {add_wire(2 * objects, 2)}});
    const int repeat = 1 + pick(2);
    add({Kind::transpose, {{first}}, {add_wire(repeat * objects, repeat)}});
  }

  Node* find_node(Kind kind) {
    std::vector<Node*> found;
    for (Node& node : graph_.nodes)
      if (node.kind == kind) found.push_back(&node);
    return found.empty() ? nullptr : found[pick(found.size())];
  }

  void mutate() {
    Node* const worker = find_node(Kind::worker);
    switch (pick(worker != nullptr ? 7 : 4)) {
      case 0:
        return find_node(Kind::fill)->patterns.push_back({0, {{object_size * (1 + pick(2)), 1}}});
      case 1:
        return find_node(Kind::drain)->patterns.push_back(drain_pattern(1));
      case 2:
        return find_node(pick(2) == 0 ? Kind::fill : Kind::drain)->patterns.back().dims[0].size /= 2, void();
      case 3: {  // the host waits for a drain too early
        if (graph_.nodes.back().merged) return;
        graph_.nodes.back().awaited = true;
        return (void)std::rotate(graph_.nodes.begin() + pick(graph_.nodes.size()), graph_.nodes.end() - 1,
                                 graph_.nodes.end());
      }
      case 4:
        return (pick(2) == 0 ? worker->inputs : worker->outputs)[0].rate ^= 3, void();
      case 5:
        return (void)(graph_.wires[worker->inputs.back().wire].depth = 1);
      default:  // a further input, which may close a cycle
        if (worker->inputs.size() == 1) worker->inputs.push_back({find_wire(0, worker->inputs)});
    }
  }

  std::mt19937 random_, extras_;
  bool plain_;
  RandomGraph graph_;
  std::vector<int> objects_;  ///< by wire, in one call
  std::vector<bool> consumed_;
};

}  // namespace

RandomGraph random_graph(unsigned seed, bool plain) { return Generator{seed, plain}.run(); }

}  // namespace libsteel::test
