// A Runtime's scratch tensor, on whichever device STEEL_DEVICE names.
#include "runtime/schedule/planner.hpp"
#include "support/running.hpp"

#include <steel/host/timeline.hpp>

#include <algorithm>

namespace libsteel::test {
namespace {

using Any = Ints<dynamic>;

/// Copies by way of the scratch tensor, from element `at` of that on.
template <class A>
void by_way_of(Program& p) {
  const Copier<Ints<16>> copier{p};
  Runtime{p, [&](Sequence& host, In<Any> a, Out<Any> c, ScalarIn<int> at, Scratch<A> scratch) {
            const TensorAccessPattern<A> part{at, {a.size()}, {1}};
            const TaskGroup group{host};
            copier.in.fill(a);
            copier.out.drain(scratch, part, group);
            group.finish();
            copier.in.fill(scratch, part);
            copier.out.drain(c);
          }};
}

TEST_CASE("the runtime supplies a scratch tensor, as long as the transfers reach") {
  const Image image = compile(npu2, by_way_of<Any>);
  CHECK(host::Planner{design_of(image)}.plan(0, {{32}, {32}, {1000}}).scratch_bytes == 4160);

  const Device device = Device::open();
  const LoadedDesign run = device.load(image);
  auto a = device.tensor<int>({32}), b = device.tensor<int>({32}), c = device.tensor<int>({32});
  for (const int at : {0, 100'000, 16}) {
    std::ranges::copy(numbers(32, at), a.begin());
    run(a, c, at);
    CHECK(std::ranges::equal(a, c));
  }
  a[0] = -1;
  CallBatch().add(run, a, b, 0).add(run, b, c, 1'000'000)();
  CHECK(std::ranges::equal(a, c));
  CHECK(device.usage().copied_bytes == 0);

  CHECK(run.accepts(a, c, 0));
  CHECK(run.accepts({{32}, {32}, {0}}));
  CHECK(!run.accepts(a, c, -1));
  CHECK_ERROR(run(a, c, 0, b), "the design takes 3 arguments, but was given 4");
}

TEST_CASE("a traced device supplies it too") {
  const LoadedDesign run = Device::open().traced().load(compile(npu2, by_way_of<Any>));
  for (const int at : {0, 4096}) {
    const Words a = numbers(32, at);
    Words c(32);
    run(a, c, at);
    CHECK(c == a);
  }
}

TEST_CASE("a scratch tensor of static shape bounds its transfers, and passes the checking mode") {
  const LoadedDesign run = load_proved(compile(npu2, by_way_of<Ints<64>>));
  const Words a = numbers(32);
  Words c(32);
  run(a, c, 32);
  CHECK(c == a);
  CHECK_ERROR(run(a, c, 33), "reaches index 64 of 64");
}

TEST_CASE("the checking mode does not compare junk in a scratch tensor") {
  const LoadedDesign run = load_proved(compile(npu2, [](Program& p) {
    const ObjectFifo<Ints<16>> junk{p, "junk"};
    const auto body = [](Core&, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      y[0] = x[0];
      from.release();
      to.release();
    };
    const ObjectFifo<Ints<16>> in{p, "in"};
    Worker{p, "sloppy", body, in.cons(), junk.prod()};
    Runtime{p, [&](In<Ints<16>> a, Scratch<Ints<16>> scratch) {
              in.fill(a);
              junk.drain(scratch);
            }};
  }));
  run(numbers(16));
}

TEST_CASE("a scratch tensor comes last, and has no extent from the caller") {
  const auto with = [](const auto& body) { return compile(npu2, [&](Program& p) { Runtime{p, body}; }); };
  CHECK_ERROR(with([](Scratch<Any>, In<Any>) {}), "has an argument after its scratch tensor");
  CHECK_ERROR(with([](Scratch<Any> scratch) { (void)scratch.pattern(); }), "a dynamic extent of its scratch tensor");
}

}  // namespace
}  // namespace libsteel::test
