// The DSL's data movement and bodies, feature by feature.
#include "support/gemm_design.hpp"
#include "support/running.hpp"

#include <algorithm>
#include <numeric>

namespace libsteel::test {
namespace {

using Chunk = Ints<64>;

TEST_CASE("a window slides over sixteen rows while the weights stay held") {
  const auto design = [](Program& p) {
    const ObjectFifo<Chunk> rows{p, "rows", 4}, weights{p, "weights", 1}, out{p, "out"};
    auto body = [](Core& core, Consumer<Chunk> from, auto held, auto to) {
      auto w = held.acquire();
      for (auto row : core.loop(14)) {
        auto window = from.acquire<3>();
        auto y = to.acquire();
        for (auto i : core.loop(64)) y[i] = window[0][i] - 3 * window[1][i] + window[2][i] * (w[i] & 7);
        from.release();
        to.release();
      }
      from.release(2);
      held.release();
    };
    Worker{p, "slide", body, rows.cons(), weights.cons(), out.prod()};
    Runtime{p, [&](In<Array<std::int32_t, 17, 64>> a, Out<Ints<14 * 64>> c) {
              weights.fill(a, a.pattern().at(0, 16));
              rows.fill(a, a.pattern().slice(0, 0, 16));
              out.drain(c);
            }};
  };
  check_calls(compile(npu1, design), 17 * 64, [](const Words& x) {
    Words y(14 * 64);
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = x[i] - 3 * x[i + 64] + x[i + 128] * (x[1024 + i % 64] & 7);
    return y;
  });
}

TEST_CASE("four int8 channels are padded to eight, with rows of zeros around") {
  using Stored = Array<std::int8_t, 2048, 4>;
  const auto design = [](Program& p) {
    const ObjectFifo<Stored> in{p, "in"};
    auto out = in.cons().forward<Array<std::int8_t, 2, 514, 2, 8>>("out");
    out.to_stream(TensorAccessPattern<Stored>{0, {2, 512, 2, 4}, {4096, 8, 4, 1}}, {{1, 1}, {}, {0, 4}});
    fill_and_drain<2 * Stored::size, 4 * 514 * 16>(p, in, out);
  };
  check_calls<std::int8_t>(compile(npu2, design), 2 * Stored::size, [](const auto& x) {
    std::vector<std::int8_t> y(4 * 514 * 16);
    for (std::size_t i = 0; i < x.size(); ++i) y[(i / 4096 * 514 + 1) * 16 + i % 4096 / 4 * 8 + i % 4] = x[i];
    return y;
  });
}

TEST_CASE("layouts on a core's ends, a repeat, and smaller objects at the consumer") {
  using Square = Array<std::int32_t, 8, 8>;
  const auto transposed = TensorAccessPattern<Square>{}.permute({1, 0}),
             tiled = TensorAccessPattern<Square>{}.tile({8, 4});
  const auto design = [&](Program& p) {
    const ObjectFifo<Square> in{p, "in"}, middle{p, "middle"};
    const ObjectFifo<Ints<16>> out{p, "out"};
    Worker{p, "A", copy_body, in.cons().from_stream(transposed), middle.to_stream(tiled).repeat(3).prod()};
    Worker{p, "B", copy_body, middle.cons<Ints<16>>(), out.prod()};
    fill_and_drain<64, 192>(p, in, out);
  };
  check_calls(compile(npu2, design), 64,
              [&](const Words& x) { return visited(visited(x, transposed), tiled.repeat(3)); });
}

TEST_CASE("a producer fills each object as several smaller ones") {
  for (const bool to_worker : {false, true}) {
    const auto design = [&](Program& p) {
      const ObjectFifo<Ints<16>> in{p, "in"};
      const ObjectFifo<Ints<64>> large{p, "large"};
      Worker{p, "A", copy_body, in.cons(), large.prod<Ints<16>>()};
      if (!to_worker) return fill_and_drain<128>(p, in, large);
      const ObjectFifo<Ints<64>> out{p, "out"};
      Worker{p, "B", copy_body, large.cons(), out.prod()};
      fill_and_drain<128>(p, in, out);
    };
    check_calls(compile(npu2, design), 128, [](const Words& x) { return x; });
  }
  const auto repeated = [](Program& p) {
    const ObjectFifo<Ints<16>> in{p, "in"};
    const ObjectFifo<Ints<64>> large{p, "large"};
    Worker{p, "A", copy_body, in.cons(), large.repeat(2).prod<Ints<16>>()};
    fill_and_drain<64, 128>(p, in, large);
  };
  CHECK_ERROR(compile(npu2, repeated), "repeats objects that its producer fills in smaller pieces");
  const auto both_sizes = [](Program& p) {
    const ObjectFifo<Ints<64>> large{p, "large"};
    (void)large.prod<Ints<16>>();
    (void)large.prod();
  };
  CHECK_ERROR(compile(npu2, both_sizes), "fifo 'large' has one producer, which is asked for objects of both 16 and 64");
}

TEST_CASE("a forward of depth 1 repeats an object far more often than it has descriptors") {
  const auto check = []<int Times>() {
    const auto design = [](Program& p) {
      const ObjectFifo<Ints<16>> in{p, "in"}, out = in.cons(1).forward().repeat(Times);
      fill_and_drain<48, 48 * Times>(p, in, out);
    };
    const auto each_repeated = TensorAccessPattern<Ints<48>>{0, {3, Times, 16}, {16, 0, 1}};
    check_calls(compile(npu2, design), 48, [&](const Words& x) { return visited(x, each_repeated); });
  };
  check.operator()<61>();
  check.operator()<1000>();
}

TEST_CASE("uneven pieces, chained links and a layout over a whole join") {
  using Whole = Array<std::int32_t, 12, 20>;
  const auto transposed = TensorAccessPattern<Whole>{}.permute({1, 0});
  const auto design = [&](Program& p) {
    const ObjectFifo<Whole> in{p, "in"}, out{p, "out"};
    auto [a, b] = in.cons().forward().cons().split<Ints<64>, Ints<176>>();
    auto [x, y] = out.to_stream(transposed).prod().join<Ints<176>, Ints<64>>();
    Worker{p, "A", copy_body, a.cons(), y.prod()};
    Worker{p, "B", copy_body, b.cons(), x.prod()};
    fill_and_drain<240>(p, in, out);
  };
  for (const Target target : {npu2, npu2.narrowed(2)}) {
    check_calls(compile(target, design), 240, [&](Words x) {
      std::rotate(x.begin(), x.begin() + 64, x.end());
      return visited(x, transposed);
    });
  }
}

TEST_CASE("chained links fit one column, and a link can run on a compute tile") {
  const auto design = [](Program& p) {
    const ObjectFifo<Chunk> in{p, "in"};
    fill_and_drain<512>(p, in, in.cons().forward().cons().forward<Ints<128>>().cons().at({0, 4}).forward<Ints<32>>());
  };
  check_calls(compile(npu1.narrowed(1), design), 512, unchanged);
}

TEST_CASE("initial values: in a feedback loop, in a table with no producer, and in a buffer") {
  const Words start = numbers(64, 5), table = numbers(128, 6), bias = numbers(64, 7);
  for (const bool via_dma : {false, true}) {
    const auto design = [&](Program& p) {
      const ObjectFifo<Chunk> in{p, "in"}, constants{p, "constants"}, forth{p, "forth"}, back{p, "back"}, out{p, "out"};
      auto mix = [](Core& core, auto from, auto others, auto offsets, auto to, auto plus) {
        auto x = from.acquire();
        auto other = others.acquire();
        auto offset = offsets.acquire();
        for (auto i : core.loop(64)) x[i] += other[i] + offset[i] + plus[i];
        copy_body(core, from, to);
        others.release();
        offsets.release();
      };
      auto restore = [](Core& core, auto from, auto to, auto loop, auto first) {
        copy_body(core, from, to);
        auto y = loop.acquire();
        for (auto i : core.loop(64)) y[i] = first[i];
        loop.release();
      };
      if (via_dma) back.via_dma();
      Worker{p,
             "mix",
             mix,
             in.cons(),
             back.initial(start).cons(),
             constants.initial(table).cons(),
             forth.prod(),
             Buffer<Chunk>{p, "bias"}.initial(bias)};
      Worker{p, "restore", restore, forth.cons(), out.prod(), back.prod(), Buffer<Chunk>{p, "first"}.initial(start)};
      fill_and_drain<256>(p, in, out);
    };
    check_calls(compile(npu2, design), 256, [&](Words x) {
      for (std::size_t i = 0; i < x.size(); ++i) x[i] += start[i % 64] + table[i % 128] + bias[i % 64];
      return x;
    });
  }
}

TEST_CASE("a parameter is read on every pass, and set again only after the drains so far") {
  using Halves = Array<std::int32_t, 2, dynamic>;
  const auto design = [](int sets) {
    return [sets](Program& p) {
      const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
      const Parameter<float> gain{p, "gain"};
      auto body = [](Core& core, auto from, auto to, auto factor) {
        const auto doubled = factor * 2;
        auto x = from.acquire();
        for (auto i : core.loop(64)) x[i] *= doubled;
        copy_body(core, from, to);
      };
      Worker{p, "A", body, in.cons(), out.prod(), gain};
      Runtime{p, [&](In<Halves> a, Out<Halves> c, ScalarIn<float> first) {
                for (int half = 0; half < 2; ++half) {
                  if (half == 1 && sets > 1) gain.set(2.5F);
                  in.fill(a, a.pattern().at(0, half));
                  out.drain(c, c.pattern().at(0, half));
                  if (half == 0 && sets > 0) gain.set(first);
                }
              }};
    };
  };
  const auto run = load_proved(compile(npu2, design(2)));
  for (const int first : {3, -4}) {
    const Words x = numbers(640);
    Words y(640);
    run(x, y, static_cast<float>(first));
    CHECK(y[319] == 2 * first * x[319]);
    CHECK(y[320] == 5 * x[320]);
  }
  Words x(128), y(128);
  CHECK_ERROR(load_proved(compile(npu2, design(0)))(x, y, 1.0F),
              "worker 'A' reads parameter 'gain' before the call has set it");
}

TEST_CASE("branches and variables steer a worker, and stay proved while they depend on no data") {
  const auto design = [](bool on_data) {
    return [on_data](Program& p) {
      const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
      auto body = [on_data](Core& core, auto from, auto to) {
        auto keep = core.var(true);
        for (auto object : core.forever()) {
          auto x = from.acquire();
          if (on_data) keep = x[0] % 128 == 1;
          core.when(keep, [&] {
            auto y = to.acquire();
            for (auto i : core.loop(64))
              core.when(i > 0, [&] { y[i] = max(x[i - 1], 9); }, [&] { y[i] = select(x[0] < 0, 1, -x[0]); });
            to.release();
          });
          keep = !keep;
          from.release();
        }
      };
      Worker{p, "A", body, in.cons(), out.prod()};
      fill_and_drain<64 * 4000, 64 * 2000>(p, in, out);
    };
  };
  const auto expected = [](const Words& x) {
    Words y(x.size() / 2);
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = i % 64 > 0 ? std::max(x[i + i / 64 * 64 - 1], 9) : -x[2 * i];
    return y;
  };
  check_calls(compile(npu2, design(false)), 64 * 4000, expected);

  const Image image = compile(npu2, design(true));
  CHECK_CONTAINS(unproved(image), "what worker 'A' waits for depends on its data");
  const auto run = Device::simulator().load(image);
  const Words x = numbers(64 * 4000);
  Words y(x.size() / 2);
  run(x, y);
  CHECK((y == expected(x)));
  CHECK_ERROR(run(numbers(x.size(), 1), y), "deadlock");
}

TEST_CASE("an element keeps the value that it had when it was named") {
  const auto design = [](Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
    auto body = [](Core& core, auto from, auto to) {
      auto x = from.acquire();
      auto first = x[0];
      x[0] = x[1];
      x[1] = first;
      copy_body(core, from, to);
    };
    Worker{p, "swap", body, in.cons(), out.prod()};
    fill_and_drain<64>(p, in, out);
  };
  check_calls(compile(npu2, design), 64, [](Words x) { return std::swap(x[0], x[1]), x; });
}

TEST_CASE("struct elements reach a kernel whole") {
  struct Block {
    std::int16_t scale;
    std::int8_t values[16];
  };
  const Kernel<const Array<Block, 2>, Ints<32>> widen{"widen", source_text(R"(
    struct Block { int16_t scale; int8_t values[16]; };
    extern "C" void widen(const Block* x, int32_t* y) { for (int i = 0; i < 32; ++i) y[i] = x[i / 16].scale * x[i / 16].values[i % 16]; }
  )")};
  const auto run = load_proved(compile(npu2, [&](Program& p) {
    const ObjectFifo<Array<Block, 2>> in{p, "in"};
    const ObjectFifo<Ints<32>> out{p, "out"};
    auto body = [&](Core&, auto from, auto to) {
      auto x = from.acquire();
      widen(x, to.acquire());
      from.release();
      to.release();
    };
    Worker{p, "widen", body, in.cons(), out.prod()};
    fill_and_drain<4, 64>(p, in, out);
  }));
  std::vector<Block> blocks(4, Block{3, {1, 2}});
  blocks[3] = {-2, {5, 6}};
  Words y(64);
  run(blocks, y);
  CHECK(y[17] == 6);
  CHECK(y[49] == -12);
}

TEST_CASE("cores read and write their stream ports") {
  const auto design = [](Program& p) {
    const ObjectFifo<Chunk> in{p, "in"}, middle{p, "middle"}, out{p, "out"};
    auto body = [](Core&, auto from, auto to) { to.put(from.get() + 1); };
    Worker{p, "A", body, in.cons().stream(), middle.prod().stream()};
    Worker{p, "B", body, middle.cons().stream(), out.prod().stream()};
    fill_and_drain<6400>(p, in, out);
  };
  check_calls(compile(npu1, design), 6400, [](Words x) {
    for (std::int32_t& element : x) element += 2;
    return x;
  });
}

TEST_CASE("two to eight packet sources merge into one channel, in every column") {
  using Data = Array<std::int32_t, dynamic, 3, 64>;
  for (int trial = 0; trial < 7 * 12; ++trial) {
    const int sources = 2 + trial % 7, col = trial / 7 % 8;
    const auto design = [&](Program& p) {
      auto ins = object_fifos<Chunk>(p, "in", sources);
      const ObjectFifo<Chunk> merged{p, "merged"};
      auto ends = merged.merge(sources);
      for (int i = 0; i < sources; ++i) Worker{p, {"copy", i}, copy_body, ins[i].cons(), ends[i]};
      const auto out = trial % 2 == 0 ? merged : merged.cons().at({col, 1}).forward();
      Runtime{p, [&](In<Data> a, Out<Data> c) {
                for (int i = 0; i < sources; ++i) ins[i].fill(a, a.pattern().at(0, i));
                out.host_at({col, 0}).drain(c);
              }};
    };
    const Target target = trial < 7 * 8 ? npu2 : npu1;
    const Words x = numbers(192 * sources);
    Words y(x.size()), objects(x.size() / 64);
    Device::simulator(target).load(compile(target, design))(x, y);
    std::iota(objects.begin(), objects.end(), 0);
    std::ranges::sort(objects, {}, [&](int object) { return y[64 * object]; });
    Words sorted;
    for (const int object : objects)
      sorted.insert(sorted.end(), y.begin() + 64 * object, y.begin() + 64 * (object + 1));
    CHECK((sorted == x));
  }
}

TEST_CASE("the low level: locks, descriptors and flows") {
  const auto design = [](int free_slots) {
    return [free_slots](Program& p) {
      const Coord tile{1, 3};
      const auto data = Buffer<Chunk>{p, "data"}.at(tile);
      const Lock empty{p, "empty", tile, free_slots}, arrived{p, "arrived", tile}, done{p, "done", tile};
      const auto backwards_halves = {Descriptor{data, {32, {32}, {1}}}.acquire(done),
                                     Descriptor{data, {0, {32}, {1}}}.release(empty)};
      const Flow in =
          Flow{p, dma({0, 0}, 1), dma(tile, 0)}.receives({Descriptor{data}.acquire(empty).release(arrived)});
      const Flow out = Flow{p, dma(tile, 1), dma({2, 0}, 0)}.sends(backwards_halves);
      auto body = [](Core& core, auto x, auto before, auto after) {
        before.acquire();
        for (auto i : core.loop(64)) x[i] = -x[i];
        after.release();
      };
      Worker{p, "negate", body, data, arrived, done};
      Runtime{p, [&](In<Ints<192>> a, Out<Ints<192>> c) {
                in.fill(a);
                out.drain(c);
              }};
    };
  };
  check_calls(compile(npu2, design(1)), 192, [](const Words& x) {
    Words y(x.size());
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = -x[i ^ 32];
    return y;
  });
  CHECK_ERROR(compile(npu2, design(0)), "the design deadlocks: worker 'negate' waits for lock 'arrived'");
}

TEST_CASE("compiling while this file compiles gives the same bytes") {
  constexpr auto early = compile<whole_array_gemm<512, 512, 512>, npu1>();
  CHECK(std::ranges::equal(early.bytes(), compile(npu1, whole_array_gemm<512, 512, 512>).bytes()));
  CHECK(design_of(early).programs.size() == 1);
}

}  // namespace
}  // namespace libsteel::test
