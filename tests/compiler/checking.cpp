// What the checker proves, refutes and leaves to the simulator, beyond tests/mistakes.
#include "mistakes/mistake.hpp"
#include "support/running.hpp"

#include <algorithm>

namespace libsteel::test {
namespace {

Image compiled(const auto& body) {
  return compile(npu2, [&](Program& p) { one_worker(p, body); });
}

TEST_CASE("a worker may take its next empty object early") {
  check_calls(compiled([](Core& core, auto from, auto to) {
                copy_body(core, from, to);
                to.acquire();
              }),
              1024, unchanged);
}

TEST_CASE("a call may not end in the middle of a body") {
  const auto counts_to_eight = [](Core& core, auto from, auto to) {
    for (auto pass : core.loop(8)) {
      from.acquire()[0] = pass;
      copy_body(core, from, to);
    }
  };
  CHECK_ERROR(compiled(counts_to_eight),
              "the call ends with worker 'A' in the middle of its body, where it waits for data in fifo 'in'");
}

TEST_CASE(
    "an index is proved through arithmetic and branches, refuted where it is reached, and else checked as it runs") {
  const auto indexing = [](int shift, bool from_data) {
    return [=](Core& core, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      for (auto row : core.loop(16))
        for (auto col : core.loop(16)) y[row * 16 + col] = x[from_data ? Value<int>{x[col]} : col * 16 + row + shift];
      from.release();
      to.release();
    };
  };
  CHECK(unproved(compiled(indexing(0, false))) == "");
  CHECK_ERROR(compiled(indexing(1, false)), "uses index 256 of fifo 'in'");
  CHECK_ERROR(compiled(indexing(-1, false)), "uses index -1 of fifo 'in'");

  const Image image = compiled(indexing(0, true));
  CHECK(unproved(image) == "");
  const LoadedDesign run = Device::simulator().load(image);
  Words x(1024, 255), y(1024);
  run(x, y);
  CHECK(y[1023] == 255);
  x[3] = 256;
  CHECK_ERROR(run(x, y), "uses an index outside its object");
}

TEST_CASE("an object is not used after a release in an earlier pass of a loop") {
  const auto stale = [](Core& core, auto from, auto to) {
    auto first = from.acquire();
    for (auto pass : core.loop(4)) {
      from.acquire();
      to.acquire()[0] = first[0];
      from.release();
      to.release();
    }
  };
  CHECK_ERROR(compiled(stale), "worker 'A' uses an object of fifo 'in' after releasing it");
}

TEST_CASE("a traced value does not outlive its loop pass") {
  const auto sums = [](Core& core, auto from, auto to) {
    auto x = from.acquire();
    Value<int> sum = x[0];
    for (auto i : core.loop(256)) sum = sum + x[i];
    to.acquire()[0] = sum;
    from.release();
    to.release();
  };
  CHECK_ERROR(compiled(sums), "uses a traced value outside the loop pass, branch or body that made it");
}

TEST_CASE("++, -- and a list of initial values mean what they do in C++, at compile time too") {
  constexpr auto design = [](Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
    const auto body = [](Core& core, auto from, auto to, auto table) {
      auto x = from.acquire();
      to.acquire()[0] = x[0] + 1;
      auto y = to.acquire();
      auto up = core.var(table[0]), down = core.var(table[1]);
      for (auto i : core.loop(256)) {
        const auto left = --down;
        y[up++] = x[255 - left] - 1;
        ++y[i];
      }
      from.release();
      to.release();
    };
    Worker{p, "A", body, in.cons(), out.prod(), Buffer<Ints<2>>{p, "table"}.initial({0, 256})};
    fill_and_drain<1024>(p, in, out);
  };
  static constexpr auto image = compile<design, npu2>();
  const Image native = compile(npu2, design);
  CHECK(std::equal(image.bytes().begin(), image.bytes().end(), native.bytes().begin(), native.bytes().end()));
  const Words x = numbers(1024);
  Words y(1024);
  Device::simulator().load(image)(x, y);
  CHECK((y == x));
}

TEST_CASE("a merge's layout is that of each producer") {
  using Square = Array<int, 16, 16>;
  const auto transposed = TensorAccessPattern<Square>{}.permute({1, 0});
  for (const bool before : {true, false}) {
    const auto design = [&](Program& p) {
      const ObjectFifo<Square> in{p, "in"}, out{p, "out"};
      if (before) out.to_stream(transposed);
      for (const auto& sender : out.merge(2)) Worker{p, "send", copy_body, in.cons(), sender};
      if (!before) out.to_stream(transposed);
      fill_and_drain<256, 512>(p, in, out);
    };
    const Words x = numbers(256);
    Words y(512);
    Device::simulator().load(compile(npu2, design))(x, y);
    CHECK((y == visited(x, transposed.repeat(2))));
  }
}

TEST_CASE("the checker leaps over loops of any length") {
  const auto design = []<int Objects>(Program& p) {
    const auto body = [](Core& core, auto from, auto to) {
      for (auto block : core.loop(1000)) fold_body(1000)(core, from, to);
      fold_body(3)(core, from, to);
    };
    one_worker<Objects * 256, 8 * 1001 * 256>(p, body);
  };
  CHECK(unproved(compile(npu2, [&](Program& p) { design.operator()<8'000'024>(p); })) == "");
  CHECK_ERROR(compile(npu2, [&](Program& p) { design.operator()<8'000'023>(p); }),
              "is filled with 8000023 objects and needs 8000024");
}

TEST_CASE("a worker that needs its parameter first makes one pass for each set") {
  const auto design = [](int count) {
    return [count](Program& p) {
      const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
      const Parameter<int> objects{p, "objects"};
      auto body = [](Core& core, auto from, auto to, Value<int> times) {
        for (auto pass : core.loop(times)) copy_body(core, from, to);
      };
      Worker{p, "A", body, in.cons(), out.prod(), objects};
      Runtime{p, [&](In<Ints<1024>> a, Out<Ints<1024>> c) {
                objects.set(count);
                in.fill(a);
                out.drain(c);
              }};
    };
  };
  check_calls(compile(npu2, design(4)), 1024, unchanged);
  CHECK_ERROR(compile(npu2, design(2)),
              "worker 'A' waits for parameter 'objects', and each set() starts only one pass");
  CHECK_ERROR(compile(npu2, design(5)), "the call ends with worker 'A' in the middle of its body");
}

TEST_CASE("a release or a use under a branch is refuted only if no pass suits it") {
  const auto lagging = [](int first) {
    return [first](Core& core, auto from, auto to) {
      for (auto pass : core.loop(4)) {
        core.when(pass >= first, [&] { from.release(); });
        auto x = from.acquire();
        auto y = to.acquire();
        for (auto i : core.loop(256)) y[i] = x[i];
        to.release();
      }
      from.release();
    };
  };
  check_calls(compiled(lagging(1)), 1024, unchanged);
  CHECK_ERROR(compiled(lagging(0)), "releases more objects of fifo 'in' than it holds");
  const auto late = [](Core& core, auto from, auto to) {
    auto x = from.acquire();
    from.release();
    core.when(core.var(1) > 0, [&] { to.acquire()[0] = x[0]; });
    to.release();
  };
  CHECK_ERROR(compiled(late), "uses an object of fifo 'in' after releasing it");
}

/// Worker A with a parameter `k`, and `sequence(k, in, out, a, c)` as the Runtime.
Image with_parameter(const auto& body, const auto& sequence) {
  return compile(npu2, [&](Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
    const Parameter<int> k{p, "k"};
    Worker{p, "A", body, in.cons(), out.prod(), k};
    Runtime{p, [&](In<Ints<1024>> a, Out<Ints<1024>> c) { sequence(k, in, out, a, c); }};
  });
}

TEST_CASE("a parameter serves a body with a loop of its own") {
  const auto once = [](auto k, auto in, auto out, auto a, auto c) {
    k.set(1);
    in.fill(a);
    out.drain(c);
  };
  const auto first_needed = [](Core& core, auto from, auto to, Value<int> k) {
    for (auto pass : core.loop(4))
      for (auto time : core.loop(k)) copy_body(core, from, to);
  };
  check_calls(with_parameter(first_needed, once), 1024, unchanged);
  const auto in_and_after_a_loop = [](Core& core, auto from, auto to, auto k) {
    const auto factor = k * 2 - 1;
    const auto scale = [&] {
      auto x = from.acquire();
      auto y = to.acquire();
      for (auto i : core.loop(256)) y[i] = x[i] * factor;
      from.release();
      to.release();
    };
    for (auto pass : core.loop(1)) scale();
    scale();
  };
  check_calls(with_parameter(in_and_after_a_loop, once), 1024, unchanged);
}

TEST_CASE("a parameter is not set again while a result of the old value is still to be drained") {
  const auto adds = [](Core& core, auto from, auto to, auto k) {
    auto x = from.acquire();
    auto y = to.acquire();
    for (auto i : core.loop(256)) y[i] = x[i] + k;
    from.release();
    to.release();
  };
  const auto twice = [](int drained) {
    return [drained](auto k, auto in, auto out, auto a, auto c) {
      k.set(0);
      in.fill(a, a.pattern().slice(0, 0, 512));
      out.drain(c, c.pattern().slice(0, 0, drained));
      k.set(0);
      in.fill(a, a.pattern().slice(0, 512, 512));
      out.drain(c, c.pattern().slice(0, drained, 1024 - drained));
    };
  };
  check_calls(with_parameter(adds, twice(512)), 1024, unchanged);
  CHECK_ERROR(with_parameter(adds, twice(256)),
              "sets parameter 'k' again while worker 'A' may still need its old value");
}

TEST_CASE("a handle that was never assigned is an error") {
  const auto refused = [](const auto& design) { CHECK_ERROR(compile(npu2, design), "was never assigned"); };
  refused([](Program&) { (void)ObjectFifo<Chunk>{}.cons(); });
  refused([](Program&) { Buffer<Chunk>{}.at({0, 2}); });
  refused([](Program&) { Parameter<int>{}.set(1); });
  refused([](Program&) { Flow{}.sends({}); });
  refused([](Program& p) { (void)Descriptor{Buffer<Chunk>{p, "b"}}.acquire(Lock{}); });
  refused([](Program& p) { Worker{p, "A", copy_body, Consumer<Chunk>{}, Producer<Chunk>{}}; });
  refused([](Program& p) { CascadeFlow{p, {}, {}}; });
  refused([](Program&) { Object<Chunk>{}[0] = 1; });
  refused([](Program&) { Kernel<Chunk>{"f", source_text("")}(Object<Chunk>{}); });
}

TEST_CASE("numbers that make no sense, and handles in the wrong place, are refused") {
  const auto refused = [](const char* words, const auto& design) { CHECK_ERROR(compile(npu2, design), words); };
  refused("merges 0 producers", [](Program& p) { (void)ObjectFifo<Chunk>{p, "f"}.merge(0); });
  refused("merges 2147483647 producers", [](Program& p) { (void)ObjectFifo<Chunk>{p, "f"}.merge(INT32_MAX); });
  refused("no fifo holds more than 63", [](Program& p) { ObjectFifo<Chunk>{p, "f"}.prod().acquire(INT32_MAX); });
  refused("lock 'l' needs a real tile", [](Program& p) { Lock{p, "l", {-1, -1}}; });
  refused("it is over no buffer", [](Program& p) { Flow{p, dma({0, 2}, 0), dma({0, 3}, 0)}.sends({Descriptor{}}); });
  refused("asks for a stack of -1 bytes", [](Program& p) { Worker{p, "A", [](Core&) {}}.stack(-1); });
  refused("has a negative number", [](Program& p) {
    Worker{p, "A", [](Core& core) { core.call(Kernel<>{"f", source_text("")}.cascades(-1, 1)); }};
  });
  refused("calls cons() of fifo 'f' inside its body", [](Program& p) {
    const ObjectFifo<Chunk> fifo{p, "f"};
    Worker{p, "A", [&](Core&) { fifo.cons().acquire(); }};
  });
  refused("uses a tensor outside the Runtime", [](Program& p) {
    std::vector<In<Chunk>> kept;
    Runtime{p, "first", [&](In<Chunk> a) { kept.push_back(a); }};
    Runtime{p, "second", [&]() noexcept { (void)kept[0].size(); }};
  });
  refused("fifo 'in' has stored_at", [](Program& p) {
    const Copier<Chunk> copier{p};
    fill_and_drain<256>(p, copier.in.stored_at({0, 2}), copier.out);
  });
  refused("is pinned to both (0,1) and (2,1)", [](Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, out = in.cons().at({0, 1}).forward();
    out.prod().at({2, 1});
    fill_and_drain<256>(p, in, out);
  });
  using Square = Array<int, 8, 8>;
  CHECK(simple_tiler<Square>({-4, 4})[0].problem() != nullptr);
  CHECK(group_tiler<Square>({4, 4}, {0, 1})[0].problem() != nullptr);
  CHECK(step_tiler<Square>({4, 4}, {INT32_MAX, 1}, {INT32_MAX, 1}, {.allow_partial = true}).size() == 4);
  CHECK(TensorAccessPattern<Square>{0, {-8, -8}, {-8, 1}}.coalesce().problem() != nullptr);
  CHECK(TensorAccessPattern<Array<int, 65536, 65536>>{}.count() == std::int64_t{1} << 32);
  static_assert(std::convertible_to<std::string&, KeptText> && !std::convertible_to<std::string, KeptText>);
}

TEST_CASE("workers that never stop, and a merge whose order may matter") {
  const auto pulse = [](Core&, auto end) {
    end.acquire();
    end.release();
  };
  const auto endless = [&](Program& p) {
    const ObjectFifo<Chunk> fifo{p, "fifo"};
    Worker{p, "source", pulse, fifo.prod()};
    Worker{p, "sink", pulse, fifo.cons()};
  };
  CHECK_ERROR(compile(npu2, endless), "the array never comes to rest");

  const auto tied = [&](Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, merged{p, "merged"}, out{p, "out"};
    for (const auto& sender : merged.merge(2)) Worker{p, "send", copy_body, in.cons(), sender};
    auto body = [&](Core& core, auto pairs, auto from, auto to) {
      for (auto half : core.loop(2)) pulse(core, pairs);
      copy_body(core, from, to);
    };
    Worker{p, "receive", body, merged.cons(), in.cons(), out.prod()};
    fill_and_drain<1024>(p, in, out);
  };
  CHECK_CONTAINS(unproved(compile(npu2, tied)), "in every order of the packets of fifo 'merged'");
}

}  // namespace
}  // namespace libsteel::test
