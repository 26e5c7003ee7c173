// What the checker cannot prove is made safe or refused. Only waiting stays unproved.
#include "mistakes/mistake.hpp"
#include "runtime/schedule/planner.hpp"
#include "support/running.hpp"

#include <algorithm>

namespace libsteel::test {
namespace {

using Any = Ints<dynamic>;
using Piece = Ints<4>;
using Square = Array<std::int32_t, 64, 64>;

LoadedDesign load(const auto& design) { return Device::simulator().load(compile(npu2, design)); }

/// Passes on the objects whose first element is at least `least`.
constexpr auto filter_body = [](Core& core, auto from, auto to, auto least) {
  auto x = from.acquire();
  core.when(x[0] >= least, [&] {
    auto y = to.acquire();
    for (auto i : core.loop(4)) y[i] = x[i];
    to.release();
  });
  from.release();
};

struct Filter {
  ObjectFifo<Piece> in, out;

  Filter(Program& p, const auto& least) : in{p, "all"}, out{p, "kept"} {
    Worker{p, "filter", filter_body, in.cons(), out.prod(), least};
  }
};

TEST_CASE("a fill that is queued behind a drain of the same words gets no stale snapshot") {
  const auto run = [](const auto& transfers) {
    const Image image = compile(npu2, [&](Program& p) {
      const Copier<Piece> copier{p};
      Runtime{p, [&](Sequence& host, InOut<Array<std::int32_t, 4, Piece::size>> a) {
                transfers(host, [&](const auto& from, const auto& to) {
                  copier.in.fill(a, a.pattern().at(0, from));
                  copier.out.drain(a, a.pattern().at(0, to));
                });
              }};
    });
    Words a = numbers(4 * Piece::size);
    Device::simulator().load(image)(a);
    return a;
  };
  const char* const unordered = "is sure to have written them; finish a TaskGroup";
  const auto twice = [](Sequence&, const auto& copy) {
    copy(0, 0);
    copy(0, 0);
  };
  CHECK_ERROR(run(twice), unordered);
  CHECK_ERROR(run([](Sequence& host, const auto& copy) {
                for (auto row : host.loop(3)) copy(row, row + 1);
              }),
              unordered);

  const Words shifted = run([](Sequence& host, const auto& copy) {
    for (auto row : host.loop(3)) copy(row + 1, row);
  });
  const Words before = numbers(4 * Piece::size);
  CHECK(std::equal(before.begin() + Piece::size, before.end(), shifted.begin()));
}

TEST_CASE("a fill that a drain may overtake reads the tensor as it was before the call") {
  const auto transposed = TensorAccessPattern<Square>{}.permute({1, 0});
  const auto design = [&](Program& p) {
    const ObjectFifo<Ints<64>> in{p, "in"};
    const auto out = in.cons().forward("out");
    Runtime{p, [&](InOut<Square> a) {
              in.fill(a, transposed);
              out.drain(a);
            }};
  };
  const LoadedDesign run = load_proved(compile(npu2, design));
  Words a = numbers(Square::size);
  run(a);
  CHECK((a == visited(numbers(Square::size), transposed)));
  CHECK(run.unproved().empty());
  CHECK_ERROR(host::plan_call(design_of(compile(npu2, design)), 0, {{64, 64}}), "safe only with a copy");
}

TEST_CASE("an update in place is right beyond any number of overlaps, and behind a worker that depends on data") {
  const LoadedDesign reverse = load([](Program& p) {
    const ObjectFifo<Piece> in{p, "in"};
    const auto out = in.cons().forward("out");
    Runtime{p, [&](Sequence& host, InOut<Any> a) {
              in.fill(a);
              for (auto i : host.loop(a.size() / 4)) out.drain(a, a.pattern().slice(0, a.size() - 4 - 4 * i, 4));
            }};
  });
  Words a = numbers(800), expected;
  for (int first = 796; first >= 0; first -= 4) expected.insert(expected.end(), &a[first], &a[first] + 4);
  reverse(a);
  CHECK((a == expected));

  const LoadedDesign shift = load([](Program& p) {
    const Filter filter{p, 0};
    Runtime{p, [&](InOut<Ints<400>> b) {
              filter.in.fill(b, b.pattern().slice(0, 0, 300));
              filter.out.drain(b, b.pattern().slice(0, 100, 300));
            }};
  });
  Words b = numbers(400), shifted = b;
  std::copy_n(b.begin(), 300, shifted.begin() + 100);
  shift(b);
  CHECK((b == shifted));
}

TEST_CASE("a fill of earlier results cannot use a snapshot, so the host waits for it or the call is refused") {
  const auto design = [](bool in_one_phase) {
    return [in_one_phase](Program& p) {
      const Filter filter{p, 0};
      Runtime{p, [&](Sequence& host, InOut<Ints<64>> a, InOut<Ints<64>> b) {
                for (int round = 0; round < 4; ++round) {
                  const TaskGroup group{host};
                  const bool even = round % 2 == 0 || in_one_phase;
                  filter.in.fill(even ? a : b, a.pattern().split(0, 8).permute({1, 0}));
                  filter.out.drain(even && !in_one_phase ? b : a, group);
                  group.finish();
                }
              }};
    };
  };
  Words a = numbers(64), b(64);
  load(design(false))(a, b);
  CHECK((a == numbers(64)));
  CHECK_ERROR(load(design(true))(a, b), "the drain of fifo 'kept' may overwrite");
}

TEST_CASE("a worker that depends on data leaves only its own part unproved") {
  const auto design = [](Program& p) {
    const Filter filter{p, 100};
    const Copier<Chunk> copier{p};
    Runtime{p, [&](In<Any> a, Out<Any> kept, Out<Any> copy) {
              filter.in.fill(a);
              filter.out.drain(kept);
              copier.in.fill(a);
              copier.out.drain(copy);
            }};
  };
  const Image image = compile(npu2, design);
  CHECK_CONTAINS(unproved(image), "that no call hangs: what worker 'filter' waits for depends on its data");
  const LoadedDesign run = Device::simulator().load(image);
  CHECK((run.unproved() == steel::unproved(image)));

  const Words a = numbers(512);
  Words kept(512 - 16), copy(512), too_long(768), too_many(512);
  CHECK_ERROR(run(a, kept, too_long), "the drain of fifo 'out' never finishes");
  CHECK_ERROR(run(a, too_many, copy), "deadlock");
  run(a, kept, copy);
  CHECK((kept == Words(a.begin() + 16, a.end())));
  CHECK((copy == a));
}

TEST_CASE("a loaded design tells what only a call's shapes have left unproved") {
  const LoadedDesign run = load([](Program& p) {
    const ObjectFifo<Piece> in{p, "in"}, out{p, "out"};
    const auto body = [](Core& core, auto from, auto to) {
      auto turn = core.var(0);
      for (auto _ : core.forever()) {
        auto x = from.acquire();
        core.when(turn == 0, [&] { to.acquire()[0] = x[0], to.release(); });
        turn ^= 1;
        from.release();
      }
    };
    Worker{p, "halve", body, in.cons(), out.prod()};
    Runtime{p, [&](In<Any> a, Out<Any> c) { in.fill(a), out.drain(c); }};
  });
  Words c(4);
  run(numbers(8), c);
  CHECK(run.unproved().empty());
  run(numbers(4), c);
  REQUIRE(run.unproved().size() == 1);
  CHECK_CONTAINS(run.unproved()[0], "that a second call ends");
}

TEST_CASE("what a call leaves behind in an unproved part, data or work with its parameter, does not reach the next") {
  const LoadedDesign run = load([](Program& p) {
    const Parameter<int> least{p, "least"};
    const Filter filter{p, least};
    Runtime{p, [&](In<Any> a, Out<Any> c, ScalarIn<int> value) {
              least.set(value);
              filter.in.fill(a);
              filter.out.drain(c);
            }};
  });
  Words first(4);
  run(Words{1, 0, 0, 0, 2, 0, 0, 0}, first, 0);
  CHECK(first[0] == 1);
  run(Words{3, 0, 0, 0, 9, 0, 0, 0}, first, 5);
  CHECK(first[0] == 9);
}

TEST_CASE("a parameter of a worker that depends on data is set once, and first") {
  const auto design = [](int sets, bool keeps_count = false) {
    return [=](Program& p) {
      const ObjectFifo<Piece> in{p, "in"}, out{p, "out"};
      const Parameter<int> least{p, "least"};
      const auto body = [&](Core& core, auto from, auto to, auto count, auto value) {
        if (keeps_count) count[0] += 1;
        filter_body(core, from, to, value);
      };
      Worker{p, "filter", body, in.cons(), out.prod(), Buffer<Ints<1>>{p, "count"}.initial({0}), least};
      Runtime{p, [&](In<Piece> a, Out<Piece> c) {
                for (int round = 0; round < std::max(sets, 1); ++round) {
                  if (sets > 0) least.set(round);
                  in.fill(a);
                  out.drain(c);
                }
              }};
    };
  };
  CHECK_ERROR(load(design(0)), "may read parameter 'least' before the call has set it");
  CHECK_ERROR(load(design(2)), "sets parameter 'least' in the middle of a call for worker 'filter'");
  Words c(4);
  CHECK_ERROR(load(design(1, true))(numbers(4), c), "as the design carries state");
  load(design(1))(numbers(4), c);
  CHECK((c == numbers(4)));
}

TEST_CASE("the core checks each index that depends on data, on each axis and in its full width") {
  const auto reading = [](const auto& element) {
    return load([&](Program& p) {
      one_worker<256, 256, Array<std::int32_t, 16, 16>>(p, [&](Core&, auto from, auto to) {
        auto x = from.acquire();
        to.acquire()[0] = element(x);
        from.release();
        to.release();
      });
    });
  };
  const LoadedDesign column = reading([](auto x) { return x(1, x[0]); });
  const LoadedDesign wide = reading([](auto x) { return x[(cast<std::int64_t>(x[0]) << 32) + 2]; });
  Words a = numbers(256), c(256);
  a[0] = 15;
  column(a, c);
  CHECK(c[0] == a[31]);
  CHECK(column.unproved().empty());
  for (const int outside : {16, -1}) {
    a[0] = outside;
    CHECK_ERROR(column(a, c), "uses an index outside its object");
    CHECK_ERROR(wide(a, c), "uses an index outside its object");
  }
  a[0] = 0;
  wide(a, c);
  CHECK(c[0] == a[2]);
}

TEST_CASE("the core checks the use of an object that some path has released") {
  const LoadedDesign run = load([](Program& p) {
    one_worker<256>(p, [](Core& core, auto from, auto to) {
      auto x = from.acquire();
      const Value<bool> early = x[0] < 0;
      core.when(early, [&] { from.release(); });
      to.acquire()[0] = x[1];
      core.when(!early, [&] { from.release(); });
      to.release();
    });
  });
  Words a = numbers(256), c(256);
  run(a, c);
  CHECK(c[0] == a[1]);
  a[0] = -1;
  CHECK_ERROR(run(a, c), "uses an object after releasing it");
}

}  // namespace
}  // namespace libsteel::test
