// Designs that fit only if the compiler borrows, stages or places well.
#include "mistakes/mistake.hpp"
#include "support/running.hpp"

#include <algorithm>

namespace libsteel::test {
namespace {

/// A worker on (0,2) that copies through each of its private buffers in turn.
template <int... Sizes>
void through_buffers(Program& p) {
  const ObjectFifo<Chunk> in{p, "in"}, out{p, "out"};
  auto body = [](Core& core, auto from, auto to, auto... buffers) {
    auto x = from.acquire();
    const auto pass_through = [&]<class A>(Object<A> buffer) {
      for (auto i : core.loop(A::size)) buffer[i] = x[i % Chunk::size];
      for (auto i : core.loop(Chunk::size)) x[i] = buffer[A::size - Chunk::size + i];
    };
    (pass_through(buffers), ...);
    copy_body(core, from, to);
  };
  Worker{p, "A", body, in.cons(), out.prod(), Buffer<Ints<Sizes>>{p, "private"}...}.at({0, 2});
  fill_and_drain<1024>(p, in, out);
}

/// Workers A on (0,2) and B on (0,3), with `count` fifos of `Middle` between them.
template <class Middle>
void two_workers(Program& p, int count) {
  const ObjectFifo<Ints<64>> in{p, "in"}, out{p, "out"};
  Several<Producer<Middle>> producers;
  Several<Consumer<Middle>> consumers;
  for (const ObjectFifo<Middle>& fifo : object_fifos<Middle>(p, "middle", count)) {
    producers.push(fifo.prod());
    consumers.push(fifo.cons());
  }
  const auto move_pieces = [](Core& core, auto small, auto large, bool gathers) {
    auto whole = large.acquire();
    for (auto piece : core.loop(Middle::size / 64)) {
      auto part = small.acquire();
      for (auto i : core.loop(64)) gathers ? whole[piece * 64 + i] = part[i] : part[i] = whole[piece * 64 + i];
      small.release();
    }
    large.release();
  };
  auto body = [&](Core& core, auto small, const auto& larges, bool gathers) {
    for (auto large : larges) move_pieces(core, small, large, gathers);
  };
  Worker{p, "A", body, in.cons(), producers, true}.at({0, 2});
  Worker{p, "B", body, out.prod(), consumers, false}.at({0, 3});
  fill_and_drain<30720>(p, in, out);
}

TEST_CASE("F09 to F14: a core borrows memory, locks and descriptors from its neighbours") {
  check_calls(compile(npu2, through_buffers<5120, 5120, 4864>), 1024, unchanged);
  check_calls(compile(npu2, through_buffers<10240, 10240>), 1024, unchanged);
  check_calls(compile(npu2, [](Program& p) { one_worker<16384, 16384, Ints<4096>>(p, copy_body); }), 16384, unchanged);
  check_calls(compile(npu2, [](Program& p) { two_workers<Ints<10240>>(p, 1); }), 30720, unchanged);
  check_calls(compile(npu2, [](Program& p) { two_workers<Ints<64>>(p, 10); }), 30720, unchanged);
  const auto deep = [](Program& p) {
    const ObjectFifo<Ints<64>> in{p, "in"}, out{p, "out"};
    Worker{p, "A", copy_body, in.cons(16), out.prod()}.at({0, 2});
    fill_and_drain<4096>(p, in, out);
  };
  check_calls(compile(npu2, deep), 4096, unchanged);
}

TEST_CASE("the placer keeps tiles free beside workers that must borrow") {
  const auto design = [](Program& p) {
    auto ins = object_fifos<Ints<4096>>(p, "in", 8), outs = object_fifos<Ints<4096>>(p, "out", 8);
    for (int i = 0; i < 8; ++i) Worker{p, {"copy", i}, copy_body, ins[i].cons(), outs[i].prod()};
    Runtime{p, [&](In<Array<std::int32_t, 8, 4096>> a, Out<Array<std::int32_t, 8, 4096>> c) {
              for (int i = 0; i < 8; ++i) {
                ins[i].fill(a, a.pattern().at(0, i));
                outs[i].drain(c, c.pattern().at(0, i));
              }
            }};
  };
  check_calls(compile(npu1, design), 8 * 4096, unchanged);
}

template <int Size>
void staged(Program& p) {
  const ObjectFifo<Ints<Size>> in{p, "in"};
  const ObjectFifo<Chunk> out{p, "out"};
  Worker{p, "A", copy_body, in.cons().template forward<Chunk>().cons(), out.prod()};
  fill_and_drain<2 * Size>(p, in, out);
}

TEST_CASE("F15: a memory tile borrows from those beside it, and an object may fill one") {
  check_calls(compile(npu2, staged<98304>), 2 * 98304, unchanged);
  check_calls(compile(npu1, staged<131072>), 2 * 131072, unchanged);
}

TEST_CASE("F16: a memory tile's layout is factored") {
  const TensorAccessPattern<Ints<4096>> order{0, {2, 2048}, {1, 2}};
  const auto design = [&](Program& p) {
    const ObjectFifo<Ints<4096>> in{p, "in"}, out{p, "out"};
    Worker{p, "A", copy_body, in.cons().forward().to_stream(order).cons(1), out.prod(1)};
    fill_and_drain<4096>(p, in, out);
  };
  check_calls(compile(npu2, design), 4096, [&](const Words& input) { return visited(input, order); });
}

TEST_CASE("F17: eighty streams that cross the array") {
  using Data = Array<std::int32_t, 8, 4, 4, 256>;
  const auto core_column = [](int col, int piece) { return (col + 2 * piece) % 8; };
  const auto drain_column = [&](int col, int piece) { return (core_column(col, piece) + 3 * piece + 3) % 8; };
  for (const bool pinned : {true, false}) {
    const auto design = [&](Program& p) {
      const auto at = [&](int col, int row) { return pinned ? Coord{col, row} : ir::unpinned; };
      auto ins = object_fifos<Ints<1024>>(p, "in", 8), outs = object_fifos<Ints<1024>>(p, "out", 8);
      Several<Several<ObjectFifo<Chunk>>> results;
      for (int col = 0; col < 8; ++col) results.push(outs[col].host_at(at(col, 0)).prod().at(at(col, 1)).join<Chunk>());
      for (int col = 0; col < 8; ++col) {
        auto parts = ins[col].host_at(at(col, 0)).cons().at(at(col, 1)).split<Chunk>();
        for (int r = 0; r < 4; ++r)
          Worker{p, {"copy", 4 * col + r}, copy_body, parts[r].cons(), results[drain_column(col, r)][r].prod()}.at(
              at(core_column(col, r), 2 + r));
      }
      Runtime{p, [&](In<Data> a, Out<Data> c) {
                for (int col = 0; col < 8; ++col) {
                  ins[col].fill(a, a.pattern().at(0, col));
                  outs[col].drain(c, c.pattern().at(0, col));
                }
              }};
    };
    check_calls(compile(npu2, design), Data::size, [&](const Words& input) {
      Words output(input.size());
      for (int i = 0; i < Data::size; ++i) output[drain_column(i / 4096, i / 256 % 4) * 4096 + i % 4096] = input[i];
      return output;
    });
  }
}

TEST_CASE("F18: a declared depth is honoured through DMAs") {
  check_calls(compile(npu2, [](Program& p) { skip_connection(p, 8, 8, {2, 2}); }), 4096, [](Words data) {
    const Words input = data;
    for (int i = 0; i < 4096; ++i) data[i] += folded(input.data(), i / 2048 * 8, 8, i);
    return data;
  });
}

TEST_CASE("every core has its own fill and drain, on half as many shim channels") {
  for (const Target target : {npu1, npu2, npu2.narrowed(1), npu1.narrowed(3)}) {
    const auto design = [](Program& p) {
      const int count = p.target().cores();
      auto ins = object_fifos<Chunk>(p, "in", count), outs = object_fifos<Chunk>(p, "out", count);
      for (int i = 0; i < count; ++i) Worker{p, {"copy", i}, copy_body, ins[i].cons(), outs[i].prod()};
      using Data = Array<std::int32_t, dynamic, 768>;
      Runtime{p, [&](In<Data> a, Out<Data> c) {
                for (int i = 0; i < count; ++i) {
                  ins[i].fill(a, a.pattern().at(0, i));
                  outs[i].drain(c, c.pattern().at(0, i));
                }
              }};
    };
    check_calls(compile(target, design), 768 * target.cores(), unchanged);
  }
}

TEST_CASE("four joins and eight forwards fill the memory tiles of npu1") {
  using Input = Array<std::int32_t, 8, 3, 256>;
  using Output = Array<std::int32_t, 4, 3, 4, 256>;
  const auto design = [](Program& p) {
    auto ins = object_fifos<Chunk>(p, "in", 8);
    auto outs = object_fifos<Ints<1024>>(p, "out", 4);
    Several<ObjectFifo<Chunk>> forwarded;
    for (const auto& in : ins) forwarded.push(in.cons().forward());
    for (int join = 0; join < 4; ++join) {
      auto parts = outs[join].prod().join<Chunk>();
      for (int i = 0; i < 4; ++i)
        Worker{p, {"copy", 4 * join + i}, copy_body, forwarded[(4 * join + i) % 8].cons(), parts[i].prod()};
    }
    Runtime{p, [&](In<Input> a, Out<Output> c) {
              for (int i = 0; i < 8; ++i) ins[i].fill(a, a.pattern().at(0, i));
              for (int i = 0; i < 4; ++i) outs[i].drain(c, c.pattern().at(0, i));
            }};
  };
  check_calls(compile(npu1, design), Input::size, [](const Words& input) {
    return visited(input, TensorAccessPattern<Input>{}.split(0, 4).permute({0, 2, 1, 3}).repeat(2));
  });
}

template <int Pieces>
void wide(Program& p) {
  const ObjectFifo<Ints<Pieces * 256>> in{p, "in"}, out{p, "out"};
  auto parts = in.cons().template split<Chunk>();
  auto results = out.prod().template join<Chunk>();
  for (int i = 0; i < Pieces; ++i) Worker{p, {"copy", i}, copy_body, parts[i].cons(), results[i].prod()};
  fill_and_drain<3 * Pieces * 256>(p, in, out);
}

TEST_CASE("a split and a join wider than a memory tile become chains, up to one piece for each core") {
  check_calls(compile(npu1, wide<7>), 3 * 7 * 256, unchanged);
  check_calls(compile(npu1, wide<16>), 3 * 16 * 256, unchanged);
  check_calls(compile(npu2, wide<32>), 3 * 32 * 256, unchanged);
}

TEST_CASE("neighbours share memory, and a core keeps all the rest unless its kernels say what they need") {
  const auto compiled = [](auto kernel, bool via_dma) {
    return design_of(compile(npu2, [&](Program& p) {
      const Copier<Chunk> first{p};
      const ObjectFifo<Chunk> last{p, "last"};
      auto body = [&](Core& core, auto from, auto to) {
        core.call(kernel);
        copy_body(core, from, to);
      };
      Worker{p, "B", body, (via_dma ? first.out.via_dma() : first.out).cons(), last.prod()};
      fill_and_drain<1024>(p, first.in, last);
    }));
  };
  const Kernel<> kernel{"k", prebuilt({})};
  CHECK(compiled(kernel, false).channels.size() == 2);
  CHECK(compiled(kernel, true).channels.size() == 4);
  const auto data_bytes = [](const ir::Design& design) { return design.regions[design.cores[1].data].bytes; };
  CHECK(data_bytes(compiled(kernel, true)) == 65536 - 4 * 1024 - 64);
  CHECK(data_bytes(compiled(kernel.needs(2048, 61000), true)) >= 2048 + 61000);

  const ir::Design spread = compiled(kernel.needs(2048), true);
  const ir::Vec<int>& ring = spread.cores[1].slots[0].objects;
  CHECK(spread.regions[ring[0]].address / 16384 != spread.regions[ring[1]].address / 16384);
}

TEST_CASE("what cannot fit is refused, naming the resource") {
  const auto inputs = [](int count) {
    return [count](Program& p) {
      Several<Consumer<Chunk>> ends;
      auto ins = object_fifos<Chunk>(p, "in", count);
      for (const auto& in : ins) ends.push(in.cons());
      Worker{p, "A",
             [](Core&, const auto& all) {
               for (auto end : all) end.acquire(), end.release();
             },
             ends};
      Runtime{p, [&](In<Chunk> a) {
                for (const auto& in : ins) in.fill(a);
              }};
    };
  };
  CHECK(error_of([&] { (void)compile(npu2, inputs(8)); }) == "");
  CHECK_ERROR(compile(npu2, inputs(9)), "fifo 'in8' needs 1 input DMA channel");
  CHECK_ERROR(compile(npu1.narrowed(5), inputs(1)), "a partition of 5 columns does not exist");
  CHECK_ERROR(compile({npu1, npu2}, [](Program& p) { const Copier<Chunk> base{p, {5, 2}}; }),
              "for npu1, worker 'A' is pinned to (5,2), which is not a compute tile of npu1");
}

/// A chain of four with a skip connection. The first and the last have tables that spill into a neighbour.
constexpr void tight_column(Program& p) {
  const auto chain = object_fifos<Ints<512>>(p, "chain", 5);
  const ObjectFifo<Ints<512>> skip{p, "skip"};
  const auto body = [](Core&, auto from, auto to, const auto&, auto... also) {
    from.acquire(), to.acquire(), (also.acquire(), ...);
    from.release(), to.release(), (also.release(), ...);
  };
  for (int i = 0; const int count : {10, 2, 4, 8}) {
    Several<Buffer<Ints<2048>>> tables;
    while (tables.size() < count) tables.push({p, "table"});
    const auto stage = [&](auto... also) {
      Worker{p, {"w", i}, body, chain[i].cons(), chain[i + 1].prod(), tables, also...};
    };
    i == 0 ? stage(skip.prod()) : i == 3 ? stage(skip.cons()) : stage();
    ++i;
  }
  fill_and_drain<512>(p, chain[0], chain[4]);
}

TEST_CASE("the search for a placement gives the same image while compiling") {
  static constexpr auto early = compile<tight_column, npu1.narrowed(1)>();
  CHECK(std::ranges::equal(early.bytes(), compile(npu1.narrowed(1), tight_column).bytes()));
}

}  // namespace
}  // namespace libsteel::test
