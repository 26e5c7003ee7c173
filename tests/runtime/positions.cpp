// Calls that share a plan and differ in a scalar, on whichever device STEEL_DEVICE names.
#include "support/layers_design.hpp"
#include "support/running.hpp"

#include <algorithm>
#include <thread>

namespace libsteel::test {
namespace {

struct Decoder {
  Layers::On<2> layers{{.phases = 7, .long_phase = 4}};
  Device device = Device::open();
  LoadedDesign run = device.load(compile(npu2, layers));
  Tensor<const int> weights = device.constant<int>(Words(layers.weights_size(), 2));
  Words input = numbers(layers.width);
  Tensor<const int> x = device.constant<int>(input);

  struct Results {
    Tensor<int> y, cache;
  };
  [[nodiscard]] Results results() const {
    return {device.tensor<int>(layers.width), device.tensor<int>(layers.cache_size())};
  }
  [[nodiscard]] bool right(const Results& results, int position) const {
    const Layers::On<2> two{{.phases = 2, .long_phase = layers.long_phase}};
    const std::span row(&results.cache[std::int64_t{position} * layers.width], layers.width);
    return std::ranges::equal(results.y, layers.expected(input, 2, position)) &&
           std::ranges::equal(row, two.expected(input, 2, position));
  }
};

TEST_CASE_FIXTURE(Decoder, "each position gives its own results, alone, in a batch and in the background") {
  const int positions[] = {3, 4, 511, 3, 0, 0};
  std::vector<Results> batched, started;
  CallBatch batch;
  for (const int position : positions) {
    batched.push_back(results());
    batch.add(run, weights, x, batched.back().y, batched.back().cache, position);
  }
  batch();
  for (const int position : positions) {
    Results alone = results();
    run(weights, x, alone.y, alone.cache, position);
    CHECK(right(alone, position));
    CHECK_ERROR(run(weights, x, alone.y, alone.cache, 512), "the cache is full");
  }
  std::vector<decltype(batch.start())> pending;
  for (const int position : positions) {
    started.push_back(results());
    pending.push_back(run.start(weights, x, started.back().y, started.back().cache, position));
  }
  device.wait();
  for (std::size_t i = 0; i < std::size(positions); ++i) {
    CHECK(right(batched[i], positions[i]));
    CHECK(right(started[i], positions[i]));
  }
}

TEST_CASE_FIXTURE(Decoder, "threads that call with their own positions do not see each other's") {
  const auto serve = [&](int first) {
    Results own = results();
    for (int position = first; position < first + 8; ++position) {
      CHECK(run.accepts(weights, x, own.y, own.cache, position + 100));
      run(weights, x, own.y, own.cache, position);
      CHECK(right(own, position));
    }
  };
  const std::jthread one(serve, 0), other(serve, 200);
}

TEST_CASE("a design that carries state takes a new value on its first run and on later ones") {
  const Device device = Device::open();
  const LoadedDesign run = device.load(compile(npu2, [](Program& p) {
    const ObjectFifo<Ints<4>> in{p, "in"}, out{p, "out"};
    const Parameter<int> k{p, "k"};
    const auto body = [](Core&, auto from, auto to, auto total, Value<int> factor) {
      auto x = from.acquire();
      total[0] += x[0] * factor;
      to.acquire()[0] = total[0];
      from.release();
      to.release();
    };
    Worker{p, "sum", body, in.cons(), out.prod(), Buffer<Ints<1>>{p, "total"}.initial({0}), k};
    Runtime{p, [&](In<Ints<16>> a, Out<Ints<4>> c, ScalarIn<int> n) {
              k.set(n);
              in.fill(a, {n, {4}, {1}});
              out.drain(c);
            }};
  }));
  const Words a = numbers(16);
  Words c(4);
  CHECK(run.accepts(a, c, 1));
  run(a, c, 2);
  run(a, c, 3);
  CHECK(c[0] == 2 * a[2] + 3 * a[3]);
}

}  // namespace
}  // namespace libsteel::test
