// Patterns, queues and host buffers that other compilers refuse or get wrong.
#include "runtime/schedule/planner.hpp"
#include "support/running.hpp"

#include <algorithm>

namespace libsteel::test {
namespace {

using Chunk = Ints<256>;

/// Fills a copying worker with a pattern over `Size` elements. Returns the number of descriptors that it takes.
template <int Size, class Object = Chunk>
int check_fill(const TensorAccessPattern<Array<typename Object::Element, Size>>& pattern) {
  using T = typename Object::Element;
  const Image image = compile(npu2, [&](Program& p) {
    const Copier<Object> base{p};
    Runtime{p, [&](In<Array<T, Size>> a, Out<Array<T, dynamic>> c) {
              base.in.fill(a, pattern);
              base.out.drain(c);
            }};
  });
  check_calls<T>(image, Size, [&](const auto& input) { return visited(input, pattern); });
  const auto steps = host::plan_call(design_of(image), 0, {{Size}, {pattern.count()}});
  return static_cast<int>(std::ranges::count_if(
      steps, [](const ir::Step& step) { return step.kind == ir::Step::Kind::start && step.buffer == 0; }));
}

TEST_CASE("F01 to F07: a pattern beyond the limits of one descriptor is factored or cut") {
  CHECK(check_fill<16384>({0, {4, 2048}, {4096, 1}}) == 1);
  CHECK(check_fill<131072>({0, {2048, 16}, {64, 1}}) == 1);
  CHECK(check_fill<1 << 23>({0, {4, 256}, {1 << 21, 1}}) == 4);
  CHECK(check_fill<131072>({0, {128, 2, 16, 16}, {1024, 32, 64, 1}}) == 2);
  CHECK(check_fill<256>({0, {300, 1, 1, 256}, {0, 0, 0, 1}}) == 2);
  CHECK(check_fill<8192>({0, {2, 2, 2, 8, 16}, {32, 4096, 16, 128, 1}}) == 2);
  CHECK(check_fill<4096>({0, {2, 2, 8, 8, 4, 4}, {2048, 32, 256, 4, 64, 1}}) == 4);
}

TEST_CASE("strided, prime and repeating patterns") {
  CHECK(check_fill<16, Ints<8>>({0, {8}, {2}}) == 1);
  CHECK(check_fill<8192, Ints<1031>>({0, {2, 1031}, {4096, 2}}) == 1);
  CHECK(check_fill<2048, Array<std::int16_t, 256>>({0, {2, 2, 32, 32}, {32, 0, 64, 1}}) == 2);
}

TEST_CASE("F08: a hundred fills in no order, with no wait between them") {
  std::vector<int> order{99};
  for (int k = 1; k < 100; ++k) order.push_back(k * k * k % 101 - 1);
  const Image image = compile(npu2, [&](Program& p) {
    const Copier<Chunk> base{p};
    Runtime{p, [&](In<Array<std::int32_t, 100, 256>> a, Out<Ints<25600>> c) {
              base.out.drain(c);
              for (const int object : order) base.in.fill(a, a.pattern().at(0, object));
            }};
  });
  check_calls(image, 25600, [&](const Words& input) {
    Words output;
    for (const int object : order)
      output.insert(output.end(), input.begin() + 256 * object, input.begin() + 256 * (object + 1));
    return output;
  });
}

TEST_CASE("fourteen fills on one channel reach a slow core, with the drain last") {
  const Image image = compile(npu1, [](Program& p) {
    const ObjectFifo<Chunk> in{p, "in", 1}, out{p, "out", 1};
    auto slow = [](Core& core, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      for (auto pass : core.loop(500))
        for (auto i : core.loop(Chunk::size)) y[i] = x[i] + pass;
      from.release();
      to.release();
    };
    Worker{p, "slow", slow, in.cons(), out.prod()};
    Runtime{p, [&](Sequence& host, In<Array<std::int32_t, 14, 256>> a, Out<Ints<14 * 256>> c) {
              for (auto i : host.loop(14)) in.fill(a, a.pattern().at(0, 13 - i));
              out.drain(c);
            }};
  });
  check_calls(image, 14 * 256, [](const Words& input) {
    Words output(input.size());
    for (std::size_t i = 0; i < output.size(); ++i) output[i] = input[(13 - i / 256) * 256 + i % 256] + 499;
    return output;
  });
}

TEST_CASE("M36: more than five host buffers") {
  using I = In<Chunk>;
  using O = Out<Chunk>;
  const auto run = load_proved(compile(npu2, [](Program& p) {
    Runtime{p, [base = std::array{Copier<Chunk>{p}, Copier<Chunk>{p}, Copier<Chunk>{p}, Copier<Chunk>{p}}](
                   I a, O b, I c, O d, I e, O f, I g, O h) {
              for (std::size_t i = 0; i < 4; ++i) {
                base[i].in.fill(std::array{a, c, e, g}[i]);
                base[i].out.drain(std::array{b, d, f, h}[i]);
              }
            }};
  }));
  const std::vector<Words> inputs{numbers(256, 0), numbers(256, 1), numbers(256, 2), numbers(256, 3)};
  std::vector<Words> outputs(4, Words(256));
  run(inputs[0], outputs[0], inputs[1], outputs[1], inputs[2], outputs[2], inputs[3], outputs[3]);
  CHECK((outputs == inputs));
}

TEST_CASE("one core alternates between two outputs, each drained in many pieces") {
  const Image image = compile(npu2, [](Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, even{p, "even"}, odd{p, "odd"};
    auto deal = [](Core& core, auto from, auto first, auto second) {
      copy_body(core, from, first);
      copy_body(core, from, second);
    };
    Worker{p, "deal", deal, in.cons(), even.prod(), odd.prod()};
    Runtime{p, [&](In<Ints<24 * 256>> a, Out<Array<std::int32_t, 24, 256>> c) {
              for (int i = 0; i < 24; ++i) (i < 12 ? even : odd).drain(c, c.pattern().at(0, 23 - i % 12 * 2 - i / 12));
              in.fill(a);
            }};
  });
  check_calls(image, 24 * 256, [](const Words& input) {
    Words output(input.size());
    for (std::size_t i = 0; i < output.size(); ++i) output[i] = input[(23 - i / 256) * 256 + i % 256];
    return output;
  });
}

TEST_CASE("a fill that no drain depends on is awaited too") {
  const Image image = compile(npu2, [](Program& p) {
    const Copier<Chunk> base{p};
    const ObjectFifo<Chunk> ignored{p, "ignored"};
    Worker{p, "sink", [](Core&, auto from) { from.acquire(), from.release(); }, ignored.cons()};
    Runtime{p, [&](In<Ints<4096>> a, Out<Ints<4096>> c) {
              ignored.fill(a);
              base.in.fill(a);
              base.out.drain(c);
            }};
  });
  const auto steps = host::plan_call(design_of(image), 0, {{4096}, {4096}});
  CHECK(std::ranges::count(steps, ir::Step::Kind::await, &ir::Step::kind) == 2);
  check_calls(image, 4096, unchanged);
}

TEST_CASE("a result is read back after its group, and not before") {
  const auto design = [](bool waits) {
    return [waits](Program& p) {
      const Copier<Chunk> base{p};
      Runtime{p, [&](Sequence& host, In<Ints<512>> a, Out<Array<std::int32_t, 2, 512>> c) {
                const TaskGroup first{host};
                base.in.fill(a);
                base.out.drain(c, c.pattern().at(0, 0), first);
                if (waits) first.finish();
                base.in.fill(c, c.pattern().at(0, 0));
                base.out.drain(c, c.pattern().at(0, 1));
              }};
    };
  };
  check_calls(compile(npu2, design(true)), 512,
              [](const Words& input) { return visited(input, TensorAccessPattern<Ints<512>>{}.repeat(2)); });
  CHECK_ERROR(compile(npu2, design(false)),
              "the fill of fifo 'in' reads elements 0 to 511 of argument 2 before the drain");
}

TEST_CASE("a tensor is updated in place, unless the drain could overtake the fill") {
  const auto design = [](bool early) {
    return [early](Program& p) {
      const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
      auto body = [early](Core& core, auto from, auto to) {
        auto y = to.acquire();
        if (!early) from.acquire();
        for (auto i : core.loop(Chunk::size)) y[i] = i;
        to.release();
        from.acquire();
        from.release();
      };
      Worker{p, "A", body, in.cons(), out.prod()};
      Runtime{p, [&](InOut<Ints<1024>> a) {
                in.fill(a);
                out.drain(a);
              }};
    };
  };
  Words data = numbers(1024);
  load_proved(compile(npu2, design(false)))(data);
  CHECK(data[1023] == 255);
  CHECK_ERROR(compile(npu2, design(true)), "the drain of fifo 'out' may overwrite elements 0 to 1023 of argument 1");
}

TEST_CASE("named sequences share a configuration, and loop and branch on their arguments") {
  using Rows = Array<std::int32_t, dynamic, 256>;
  const auto run = load_proved(compile(npu2, [](Program& p) {
    const Copier<Chunk> base{p};
    Runtime{p, "copy", [&](In<Rows> a, Out<Rows> c) {
              base.in.fill(a);
              base.out.drain(c);
            }};
    Runtime{p, "pick", [&](Sequence& host, In<Rows> a, Out<Rows> c, ScalarIn<int> every) {
              auto next = host.var<std::int64_t>(0);
              for (auto row : host.loop(a.extent(0))) {
                host.when(row % every == 0, [&] {
                  base.in.fill(a, a.pattern().at(0, row));
                  base.out.drain(c, c.pattern().at(0, next));
                  next += 1;
                });
              }
            }};
  }));
  const Words input = numbers(7 * 256);
  Words all(input.size()), some(3 * 256), none;
  run["pick"](input, some, 3);
  run["copy"](input, all);
  run["copy"](none, none);
  CHECK((all == input));
  CHECK((some == visited(input, TensorAccessPattern<Ints<7 * 256>>{0, {3, 256}, {768, 1}})));
  CHECK_ERROR(run["pick"](input, some, 2), "a slice leaves its axis");
  CHECK_ERROR(run["copy"](input, some), "fifo 'out' makes 7 objects and the call drains 3 objects");
}

TEST_CASE("a loop that only shifts its transfers is one more axis of them, whatever its count") {
  using Grid = Array<std::int32_t, dynamic, 4, 256>;
  const Image image = compile(npu2, [](Program& p) {
    const Copier<Chunk> base{p};
    Runtime{p, [&](Sequence& host, In<Grid> a, Out<Grid> c) {
              for (auto col : host.loop(4)) {
                for (auto row : host.loop(a.extent(0))) {
                  base.in.fill(a, a.pattern().at(1, col).at(0, row));
                  base.out.drain(c, c.pattern().at(1, 3 - col).at(0, row));
                }
              }
            }};
  });
  check_calls(image, 5 * 1024, [](const Words& input) {
    Words output(input.size());
    for (std::size_t i = 0; i < output.size(); ++i) output[i] = input[i ^ 768];
    return output;
  });
  CHECK(host::plan_call(design_of(image), 0, {{4'000'000, 4, 256}, {4'000'000, 4, 256}}).size() < 12);
  CHECK_ERROR(host::plan_call(design_of(image), 0, {{9, 4, 256}, {8, 4, 256}}), "a slice leaves its axis");
}

TEST_CASE("a call past the stated limits is refused") {
  const auto run = Device::simulator().load(compile(npu2, [](Program& p) {
    const Copier<Chunk> base{p};
    Runtime{
        p, [&](Sequence& host, In<Chunk> a, Out<Chunk> c, ScalarIn<std::int64_t> fills, ScalarIn<std::int64_t> passes) {
          for (auto pass : host.loop(passes)) host.when(pass < fills, [&] { base.in.fill(a); });
          base.out.drain(c);
        }};
  }));
  Words a(256), c(256);
  CHECK_ERROR(run(a, c, 1 << 20, 1 << 20), "more than 131072 fills and drains");
  CHECK_ERROR(run(a, c, 1, std::int64_t{1} << 50), "more than 2^24 steps");
}

}  // namespace
}  // namespace libsteel::test
