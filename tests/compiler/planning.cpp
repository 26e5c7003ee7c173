// The plan of a call: its verdict, and the proofs of order that it rests on.
#include "mistakes/mistake.hpp"
#include "runtime/schedule/planner.hpp"
#include "support/running.hpp"

#include <steel/compiler/verify/check_call.hpp>

#include <algorithm>
#include <random>

namespace libsteel::test {
namespace {

using Any = Ints<dynamic>;
constexpr int lanes = 4;

/// Four lanes, whose workers each add a shared object to `count` of their own. With `gated`, each lane has a parameter
/// for its rounds. A call's numbers say how many objects the shared fifo gets, how many the lanes get and give, and
/// what the last lane gets, gives and counts beyond that.
void lanes_design(Program& p, bool shared, bool gated) {
  const auto ins = object_fifos<Chunk>(p, "in", lanes), outs = object_fifos<Chunk>(p, "out", lanes);
  const auto extras = object_fifos<Chunk>(p, "extra", shared ? 1 : lanes);
  Several<Parameter<int>> rounds;
  for (int lane = 0; lane < lanes; ++lane) {
    rounds.push({p, {"rounds", lane}});
    const auto body = [gated](Core& core, auto extra, auto from, auto to, Value<int> count) {
      const auto round = [&] {
        auto addend = extra.acquire();
        for (auto pass : core.loop(3)) {
          auto x = from.acquire();
          auto y = to.acquire();
          for (auto i : core.loop(Chunk::size)) y[i] = x[i] + addend[i] + count;
          from.release();
          to.release();
        }
        extra.release();
      };
      if (!gated) return round();
      for (auto pass : core.loop(count)) round();
    };
    Worker{p,           {"lane", lane}, body, extras[lane % extras.size()].cons(), ins[lane].cons(), outs[lane].prod(),
           rounds[lane]};
  }
  using Number = ScalarIn<int>;
  Runtime{p, [&](In<Any> a, Out<Any> c, Number count, Number filled, Number drained, Number counted) {
            // So long a stride takes a descriptor for each object.
            const auto objects = [](auto first, auto many) {
              return TensorAccessPattern<Any>{first * Chunk::size, {many, Chunk::size}, {1 << 21, 1}};
            };
            for (const auto& extra : extras) extra.fill(a, objects(0, count));
            for (int lane = 0; lane < lanes; ++lane) {
              const int last = lane == lanes - 1 ? 1 : 0;
              rounds[lane].set(count + last * counted);
              ins[lane].fill(a, objects(lane, 3 * count + last * filled));
              outs[lane].drain(c, objects(lane, 3 * count + last * drained));
            }
          }};
}

bool same_steps(const ir::Vec<ir::Step>& a, const ir::Vec<ir::Step>& b) {
  return std::ranges::equal(a, b, [](const ir::Step& x, const ir::Step& y) {
    return x.kind == y.kind && x.port == y.port && x.words == y.words && x.token == y.token && x.target == y.target;
  });
}

TEST_CASE("a planner's verdict is that of the whole model, and its steps do not depend on earlier calls") {
  std::mt19937 random{1};
  const auto off = [&] { return random() % 4 == 0 ? static_cast<int>(random() % 7) - 3 : 0; };
  for (const int kind : {0, 1, 2, 3}) {
    const ir::Design design =
        design_of(compile(npu2, [&](Program& p) { lanes_design(p, kind % 2 == 1, kind / 2 == 1); }));
    const passes::Checker whole{design, passes::turns_at_call};
    host::Planner planner{design};
    int proved = 0;
    for (int call = 0; call < 60; ++call) {
      const ir::Shapes shapes{{1 << 28}, {1 << 28}, {1 + static_cast<int>(random() % 13)}, {off()}, {off()}, {off()}};
      base::Failure failure;
      passes::CallCheck check{whole, design.sequences[0], shapes, failure};
      check.run();
      ir::Vec<ir::Step> steps;
      CHECK(error_of([&] { steps = planner.plan(0, shapes).steps; }) == failure.message.view());
      if (failure) continue;
      ++proved;
      CHECK(same_steps(steps, host::plan_call(design, 0, shapes)));
    }
    CHECK(proved > 15);
    CHECK(proved < 55);
  }
}

/// In place, on `objects` objects. At object `hasty`, the worker writes the next one before it has that one's input.
Image in_place(int objects, int hasty, int times = 1) {
  return compile(npu2, [&](Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
    const auto body = [&](Core& core, auto from, auto to) {
      for (auto pass : core.loop(hasty)) copy_body(core, from, to);
      if (hasty < objects) {
        to.acquire()[0] = 0;
        to.release();
        from.acquire();
        from.release();
      }
      for (auto pass : core.loop(objects - hasty - 1)) copy_body(core, from, to);
    };
    Worker{p, "A", body, in.cons(), out.prod()};
    Runtime{p, [&](InOut<Ints<1 << 30>> a) {
              const auto all = a.pattern().slice(0, 0, objects * Chunk::size).repeat(times);
              in.fill(a, all);
              out.drain(a, all);
            }};
  });
}

TEST_CASE("a drain that overtakes its fill at any one object is refused") {
  for (const int hasty : {0, 1, 7, 1'234'567, 3'999'999})
    CHECK_ERROR(in_place(4'000'000, hasty), "the drain of fifo 'out' may overwrite elements");
  CHECK(unproved(in_place(4'000'000, 4'000'000)) == "");
  const ir::Design twice_over = design_of(in_place(4, 4, 2));
  CHECK(host::Planner{twice_over}.plan(0, {{1 << 30}}).snapshots == 1);
}

/// Each call of "add" adds `k` times the first element of each object to a total, which "read" drains.
void totals_design(Program& p, bool gated) {
  const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
  const Parameter<int> k{p, "k"};
  const auto body = [gated](Core& core, auto from, auto to, auto total, Value<int> factor) {
    if (!gated) from.acquire();
    const auto add = [&] {
      for (auto pass : core.loop(gated ? factor : Value<int>{core.var(1)})) {
        total[0] += factor * from.acquire()[0];
        from.release();
      }
    };
    core.when(factor >= 0, add, [&] {
      from.acquire();
      to.acquire()[0] = total[0];
      from.release();
      to.release();
    });
  };
  Worker{p, "A", body, in.cons(), out.prod(), Buffer<Ints<1>>{p, "total"}.initial({0}), k};
  Runtime{p, "add", [&](In<Any> a, ScalarIn<int> factor) {
            k.set(factor);
            in.fill(a);
          }};
  Runtime{p, "read", [&](In<Chunk> a, Out<Chunk> c) {
            k.set(-1);
            in.fill(a);
            out.drain(c);
          }};
}

TEST_CASE("a call may not return before its workers have read their parameters") {
  const char* const refusal = "the call can return before worker 'A' has read parameter 'k'";
  const ir::Design reads_each_pass = design_of(compile(npu2, [](Program& p) { totals_design(p, false); }));
  CHECK_ERROR(host::plan_call(reads_each_pass, 0, {{256 * 100}, {5}}), refusal);

  // A worker that reads them first has done so when it takes in more than its fifo holds.
  const Image image = compile(npu2, [](Program& p) { totals_design(p, true); });
  const LoadedDesign run = Device::simulator().load(image);
  Words total(256);
  CHECK_ERROR(run["add"](Words(256 * 2, 1), 2), refusal);
  run["add"](Words(256 * 3, 1), 3);
  run["add"](Words(256 * 4, 1), 4);
  run["read"](Words(256), total);
  CHECK(total[0] == 3 * 3 + 4 * 4);

  // One that would do nothing is not started.
  const ir::Vec<ir::Step> idle = host::plan_call(design_of(image), 0, {{0}, {0}});
  CHECK(std::ranges::count(idle, ir::Step::Kind::write_lock, &ir::Step::kind) == 0);
}

}  // namespace
}  // namespace libsteel::test
