// Random graphs through the compiler, the checker and the simulator, against their direct evaluation.
#include "random/graph.hpp"
#include "support/running.hpp"

#include <cstdlib>

namespace steel::test {
namespace {

using Kind = Node::Kind;
using Square = Array<std::int32_t, 4, 4>;
using Pair = Ints<2 * object_size>;
using Fifos = std::vector<ObjectFifo<Square>>;
static_assert(Square::size == object_size);

void add_worker(Program& p, const Node& node, const Fifos& fifos, int number) {
  Several<Consumer<Square>> inputs;
  Several<Producer<Square>> outputs;
  for (const Port port : node.inputs) inputs.push(fifos[port.wire].cons());
  for (const Port port : node.outputs) outputs.push(fifos[port.wire].prod());
  auto body = [&](Core& core, auto from, auto to) {
    const auto acquire = [](const auto& ends, const std::vector<Port>& ports) {
      Several<Object<Square>> objects;
      for (int i = 0; i < ends.size(); ++i)
        for (const Object<Square>& object : ends[i].acquire(ports[i].rate)) objects.push(object);
      return objects;
    };
    const auto xs = acquire(from, node.inputs), ys = acquire(to, node.outputs);
    for (auto e : core.loop(object_size)) {
      Value<std::int32_t> sum = xs[0][e];
      for (int i = 1; i < xs.size(); ++i) sum += xs[i][e];
      for (int i = 0; i < ys.size(); ++i) ys[i][e] = sum + i;
    }
    for (int i = 0; i < from.size(); ++i) from[i].release(node.inputs[i].rate);
    for (int i = 0; i < to.size(); ++i) to[i].release(node.outputs[i].rate);
  };
  Worker{p, {"worker", number}, body, inputs, outputs};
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

void record(Program& p, const RandomGraph& graph) {
  Fifos fifos;
  for (int wire = 0; wire < std::ssize(graph.wires); ++wire) fifos.push_back({p, {"wire", wire}});
  for (const Node& node : graph.nodes)
    if (node.kind > Kind::worker) add_link(p, node, fifos);
  for (std::size_t wire = 0; wire < fifos.size(); ++wire) {
    fifos[wire].depth(graph.wires[wire].depth);
    if (graph.wires[wire].via_dma) fifos[wire].via_dma();
  }
  for (int number = 0; const Node& node : graph.nodes)
    if (node.kind == Kind::worker) add_worker(p, node, fifos, number++);

  using Input = Ints<input_size>;
  using Output = Ints<1 << 17>;
  Runtime{p, [&](Sequence& host, In<Input> a, Out<Output> c) {
            for (const Node& node : graph.nodes) {
              const TaskGroup group{host};
              for (const ir::Pattern& pattern : node.patterns) {
                if (node.kind == Kind::fill) fifos[node.outputs[0].wire].fill(a, spelled<Input>(pattern));
                if (node.kind == Kind::drain) fifos[node.inputs[0].wire].drain(c, spelled<Output>(pattern), group);
              }
              if (node.awaited) group.finish();
            }
          }};
}

/// STEEL_RANDOM_DESIGNS asks for more than the usual few hundred.
TEST_CASE("a random design that compiles computes its graph, and one that is refused fails it") {
  const char* const asked = std::getenv("STEEL_RANDOM_DESIGNS");
  const unsigned count = asked != nullptr ? std::stoul(asked) : 200;
  unsigned proved = 0, refuted = 0;
  Words output(1 << 17);
  std::vector<unsigned> seeds{2029, 5249, 7422, 9407};  // streams that turn back into a crowded memory tile
  for (unsigned seed = 0; seed < count; ++seed) seeds.push_back(seed);
  for (const unsigned seed : seeds) {
    INFO("seed ", seed);
    const RandomGraph graph = random_graph(seed);
    const Words input = numbers(input_size, static_cast<int>(seed % 100));
    std::optional<Image> image;
    const std::string refusal = error_of([&] { image = compile(graph.target, [&](Program& p) { record(p, graph); }); });
    if (!image) {
      INFO(refusal);
      CHECK(!evaluate(graph, input, true).has_value());
      ++refuted;
      continue;
    }
    const std::optional<Words> expected = evaluate(graph, input, false);
    REQUIRE(expected.has_value());
    std::fill_n(output.begin(), graph.output_size, 0);
    CHECK(error_of([&] { load_proved (*image)(input, output); }) == "");
    CHECK(std::equal(expected->begin(), expected->end(), output.begin()));
    ++proved;
  }
  MESSAGE(proved, " proved, ", refuted, " refuted");
  CHECK(proved > count / 3);
  CHECK(refuted > count / 3);
}

}  // namespace
}  // namespace steel::test
