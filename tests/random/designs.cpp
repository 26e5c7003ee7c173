// Random graphs through the compiler, the checker and the simulator, against their direct evaluation.
#include "random/graph.hpp"
#include "support/running.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <span>

namespace libsteel::test {
namespace {

using Kind = Node::Kind;
using Square = Array<std::int32_t, 4, 4>;
using Pair = Ints<2 * object_size>;
using Fifos = std::vector<ObjectFifo<Square>>;
static_assert(Square::size == object_size);
constexpr int output_room = 1 << 17;
constexpr int static_number = 5;

void add_worker(Program& p, const Node& node, const Fifos& fifos, int number, const Parameter<std::int32_t>& bias) {
  Several<Consumer<Square>> inputs;
  Several<Producer<Square>> outputs;
  for (const Port port : node.inputs) inputs.push(fifos[port.wire].cons());
  for (const Port port : node.outputs) outputs.push(fifos[port.wire].prod());
  auto body = [&](Core& core, auto from, auto to, auto added) {
    const auto acquire = [](const auto& ends, const std::vector<Port>& ports) {
      Several<Object<Square>> objects;
      for (int i = 0; i < ends.size(); ++i)
        for (const Object<Square>& object : ends[i].acquire(ports[i].rate)) objects.push(object);
      return objects;
    };
    const auto xs = acquire(from, node.inputs), ys = acquire(to, node.outputs);
    for (auto e : core.loop(object_size)) {
      Value<std::int32_t> sum = xs[0][e] + added;
      for (int i = 1; i < xs.size(); ++i) sum += xs[i][e];
      for (int i = 0; i < ys.size(); ++i) ys[i][e] = sum + i;
    }
    for (int i = 0; i < from.size(); ++i) from[i].release(node.inputs[i].rate);
    for (int i = 0; i < to.size(); ++i) to[i].release(node.outputs[i].rate);
  };
  if (node.biased) {
    Worker{p, {"worker", number}, body, inputs, outputs, bias};
  } else {
    Worker{p, {"worker", number}, body, inputs, outputs, 0};
  }
}

/// Links make their own fifos, and a join's parts take their data from workers.
void add_link(Program& p, const Node& node, Fifos& fifos) {
  const ObjectFifo<Square> first = fifos[node.inputs[0].wire];
  ObjectFifo<Square>& made = fifos[node.outputs[0].wire];
  if (node.kind == Kind::transpose) {
    made = first.cons().forward().to_stream(TensorAccessPattern<Square>{}.permute({1, 0})).repeat(node.outputs[0].rate);
  } else if (node.kind == Kind::split) {
    const auto halves = first.cons().forward<Pair>().cons().split<Square>();
    made = halves[0];
    fifos[node.outputs[1].wire] = halves[1];
  } else {
    const ObjectFifo<Pair> pairs{p, "pairs"};
    const auto halves = pairs.prod().join<Square>();
    for (int i = 0; i < 2; ++i) Worker{p, {"feed", i}, copy_body, fifos[node.inputs[i].wire].cons(), halves[i].prod()};
    made = pairs.cons().forward<Square>();
  }
}

template <class A>
TensorAccessPattern<A> spelled(const ir::Pattern& pattern) {
  std::vector<std::int64_t> sizes, strides;
  for (const ir::Dim& dim : pattern.dims) sizes.push_back(dim.size), strides.push_back(dim.stride);
  return {pattern.offset, std::span<const std::int64_t>{sizes}, std::span<const std::int64_t>{strides}};
}

/// Where the merged drains write, together.
ir::Pattern merged_part_of(const RandomGraph& graph) {
  if (!graph.nodes.back().merged) return {0, {{0, 1}}};
  ir::Pattern part{graph.nodes.end()[-2].patterns[0].offset, {{0, 1}}};
  for (const Node& node : std::span(graph.nodes).last(2))
    for (const ir::Pattern& pattern : node.patterns) part.dims[0].size += pattern.count();
  return part;
}

void record(Program& p, const RandomGraph& graph) {
  Fifos fifos;
  for (int wire = 0; wire < std::ssize(graph.wires); ++wire) fifos.push_back({p, {"wire", wire}});
  for (const Node& node : graph.nodes)
    if (node.kind > Kind::worker) add_link(p, node, fifos);
  for (std::size_t wire = 0; wire < fifos.size(); ++wire) {
    fifos[wire].depth(graph.wires[wire].depth);
    if (graph.wires[wire].via_dma) fifos[wire].via_dma();
  }
  const Parameter<std::int32_t> bias{p, "bias"};
  for (int number = 0; const Node& node : graph.nodes)
    if (node.kind == Kind::worker) add_worker(p, node, fifos, number++, bias);

  ObjectFifo<Square> merged;
  const ir::Pattern merged_part = merged_part_of(graph);
  if (graph.nodes.back().merged) {
    merged = {p, "merged"};
    const auto senders = merged.merge(2);
    for (int i = 0; i < 2; ++i)
      Worker{p, {"sender", i}, copy_body, fifos[graph.nodes.end()[i - 2].inputs[0].wire].cons(), senders[i]};
  }

  const auto move = [&]<class From, class To>(Sequence& host, From a, To c, auto number) {
    bias.set(number);
    for (const Node& node : graph.nodes) {
      const TaskGroup group{host};
      for (const ir::Pattern& pattern : node.patterns) {
        if (node.kind == Kind::fill) fifos[node.outputs[0].wire].fill(a, spelled<typename From::Shape>(pattern));
        if (node.kind == Kind::drain && !node.merged)
          fifos[node.inputs[0].wire].drain(c, spelled<typename To::Shape>(pattern), group);
      }
      if (node.awaited) group.finish();
    }
    if (graph.nodes.back().merged) merged.drain(c, spelled<typename To::Shape>(merged_part));
  };
  using Any = Ints<dynamic>;
  if (graph.dynamic && graph.in_place) {
    Runtime{p, [&](Sequence& host, InOut<Any> a, ScalarIn<int> number) { move(host, a, a, number); }};
  } else if (graph.dynamic) {
    Runtime{p, [&](Sequence& host, In<Any> a, Out<Any> c, ScalarIn<int> number) { move(host, a, c, number); }};
  } else if (graph.in_place) {
    Runtime{p, [&](Sequence& host, InOut<Ints<output_room>> a) { move(host, a, a, static_number); }};
  } else {
    Runtime{p,
            [&](Sequence& host, In<Ints<input_size>> a, Out<Ints<output_room>> c) { move(host, a, c, static_number); }};
  }
}

/// The part of the output that the drains write.
Words call(const LoadedDesign& run, const RandomGraph& graph, const Words& input, int number) {
  Words output = graph.in_place ? input : Words();
  output.resize(output_room);
  if (graph.dynamic) {
    graph.in_place ? run(output, number) : run(input, output, number);
  } else {
    graph.in_place ? run(output) : run(input, output);
  }
  output.resize(graph.output_size);
  return output;
}

/// With the objects of a merge in one order.
Words sorted_at_merge(Words output, const RandomGraph& graph) {
  const ir::Pattern part = merged_part_of(graph);
  std::vector<std::array<std::int32_t, object_size>> objects(part.count() / object_size);
  if (objects.empty()) return output;
  std::memcpy(objects.data(), &output[part.offset], objects.size() * sizeof objects[0]);
  std::ranges::sort(objects);
  std::memcpy(&output[part.offset], objects.data(), objects.size() * sizeof objects[0]);
  return output;
}

/// Returns whether the design was accepted.
bool check_design(const RandomGraph& graph, int seed) {
  const Words first_input = numbers(input_size, seed % 100);
  std::optional<LoadedDesign> run;
  const std::string refusal = error_of([&] {
    const Image image = compile(graph.target, [&](Program& p) { record(p, graph); });
    const bool merges = graph.nodes.back().merged;
    if (!merges) CHECK(unproved(image) == "");
    // Checking takes a merge's other orders for a race.
    const LoadedDesign loaded = Device::simulator(graph.target, {.checking = !merges}).load(image);
    Words output(output_room);
    if (graph.in_place) {
      graph.dynamic ? (void)CallBatch().add(loaded, output, 0) : (void)CallBatch().add(loaded, output);
    } else if (graph.dynamic) {
      CallBatch().add(loaded, first_input, output, 0);
    }
    run = loaded;
  });
  if (!run) {
    INFO(refusal);
    if (refusal.find("may overwrite") != std::string::npos) {
      CHECK(first_drain_overtakes(graph));
    } else {
      CHECK(!evaluate(graph, first_input, 0, true).has_value());
    }
    return false;
  }
  for (int turn = 0; turn < (graph.dynamic ? 2 : 1); ++turn) {
    const int number = graph.dynamic ? seed - 1000 * turn : static_number;
    const Words input = numbers(input_size, (seed + turn) % 100);
    const std::optional<Words> expected = evaluate(graph, input, number, false);
    REQUIRE(expected.has_value());
    Words output;
    REQUIRE(error_of([&] { output = call(*run, graph, input, number); }) == "");
    CHECK((sorted_at_merge(output, graph) == sorted_at_merge(*expected, graph)));
  }
  return true;
}

/// STEEL_RANDOM_DESIGNS asks for more than the usual few hundred.
TEST_CASE("a random design that compiles computes its graph, and one that is refused fails it") {
  // Streams that turn back into a crowded memory tile.
  for (const int seed : {2029, 5249, 7422, 9407}) check_design(random_graph(seed, true), seed);

  const char* const asked = std::getenv("STEEL_RANDOM_DESIGNS");
  const int count = asked != nullptr ? std::stoi(asked) : 200;
  int accepted = 0, with_merge = 0, with_parameter = 0, in_place = 0, dynamic_shapes = 0;
  for (int seed = 0; seed < count; ++seed) {
    INFO("seed ", seed);
    const RandomGraph graph = random_graph(seed);
    if (!check_design(graph, seed)) continue;
    ++accepted;
    with_merge += graph.nodes.back().merged ? 1 : 0;
    with_parameter += std::ranges::any_of(graph.nodes, &Node::biased) ? 1 : 0;
    in_place += graph.in_place ? 1 : 0;
    dynamic_shapes += graph.dynamic ? 1 : 0;
  }
  MESSAGE((count - accepted), " refused, ", accepted, " accepted: ", with_merge, " with a merge, ", with_parameter,
          " with a parameter, ", in_place, " in place, ", dynamic_shapes, " with dynamic shapes");
  CHECK(accepted > count / 3);
  CHECK(count - accepted > count / 3);
  for (const int kind : {with_merge, with_parameter, in_place, dynamic_shapes}) CHECK(kind > count / 40);
}

}  // namespace
}  // namespace libsteel::test
