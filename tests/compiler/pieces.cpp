// Parts of objects, and the fifos that the compiler stages: overlaps, rows, pad values, long repeats and packets.
#include "support/running.hpp"

#include <algorithm>

namespace libsteel::test {
namespace {

/// No `.template`, though every type depends on the parameters.
template <int Cores, int Width>
void stencil(Program& p) {
  const ObjectFifo<Ints<Cores * Width + 2>> in{p, "in"};
  const ObjectFifo<Ints<Cores * Width>> out{p, "out"};
  Several<int> offsets;
  for (int i = 0; i < Cores; ++i) offsets.push(i * Width);
  const auto xs = in.cons().split_overlapping(Ints<Width + 2>{}, offsets);
  const auto ys = out.prod().join(Ints<Width>{});
  const auto sum3 = [](Core& core, auto from, auto to) {
    auto x = from.acquire();
    for (auto i : core.loop(Width)) {
      to.acquire()[0] = x[i] + x[i + 1] + x[i + 2];
      to.release();
    }
    from.release();
  };
  for (int i = 0; i < Cores; ++i) Worker{p, {"w", i}, sum3, xs[i].cons(), ys[i].prod(Ints<1>{})};
  fill_and_drain<5 * (Cores * Width + 2), 5 * Cores * Width>(p, in, out);
}

TEST_CASE("a split's pieces may overlap, and a join's slots take several objects each") {
  const auto check = []<int Cores, int Width>() {
    constexpr int row = Cores * Width;
    check_calls(compile(npu2, stencil<Cores, Width>), 5 * (row + 2), [](const Words& x) {
      Words y;
      for (std::size_t i = 0; i < x.size(); ++i)
        if (i % (row + 2) < row) y.push_back(x[i] + x[i + 1] + x[i + 2]);
      return y;
    });
  };
  check.operator()<2, 32>();
  check.operator()<9, 1>();  // three pieces share each element, and there are more than one tile's channels
}

TEST_CASE("overlapping pieces must still cover the whole, in words, and have names of their own") {
  const auto error = [](const Several<int>& offsets) {
    return error_of([&] {
      compile(npu2, [&](Program& p) {
        const ObjectFifo<Array<std::int16_t, 16>> in{p, "in"};
        const auto pieces = in.cons().split_overlapping<Array<std::int16_t, 8>>(offsets);
        pieces[0].named({"left", 0}).depth(offsets.size() == 4 ? 64 : 3);
        Runtime{p, [&](In<Array<std::int16_t, 16>> a, Out<Array<std::int16_t, 8>> c) {
                  in.fill(a);
                  for (const auto& piece : pieces) piece.drain(c);
                }};
      });
    });
  };
  CHECK_CONTAINS(error({0, 6}), "leaves elements 14 to 15 in no piece");
  CHECK_CONTAINS(error({0, 3, 8}), "has a piece that starts at byte 6");
  CHECK_CONTAINS(error({0, 8, 8}), "has two pieces at offset 8");
  CHECK_CONTAINS(error({0, 2, 4, 8}), "fifo 'left0' has depth 64");
}

TEST_CASE("types may be passed as arguments") {
  const auto design = []<int Size = 8>(Program& p) {
    const ObjectFifo<Ints<3 * Size>> in{p, "in"}, out{p, "out"};
    const auto [a, b] =
        in.cons(Ints<Size>{}, 3).forward(Ints<3 * Size>{}, "on").cons().split(Ints<Size>{}, Ints<2 * Size>{});
    const auto [x, y] = out.prod().join(Ints<Size>{}, Ints<2 * Size>{});
    Worker{p, "A", copy_body, a.cons().split(Ints<Size>{})[0].cons(), x.prod()};
    Worker{p, "B", copy_body, b.cons().forward(Ints<Size>{}).cons(Ints<4>{}), y.prod(Ints<4>{}, 3)};
    fill_and_drain<6 * Size>(p, in, out);
  };
  check_calls(compile(npu2, design), 48, unchanged);
}

TEST_CASE("npu2 pads with a value") {
  using Small = Array<std::int16_t, 2, 4>;
  const auto design = [](Program& p) {
    const ObjectFifo<Small> in{p, "in"};
    const auto out = in.cons().forward<Array<std::int16_t, 3, 8>>("out");
    fill_and_drain<8, 24>(p, in, out.to_stream(TensorAccessPattern<Small>{}, {{1, 0}, {2, 2}}, -7));
  };
  check_calls<std::int16_t>(compile(npu2, design), 8, [](const auto& x) {
    std::vector<std::int16_t> y(24, -7);
    for (std::size_t i = 0; i < 8; ++i) y[10 + i / 4 * 8 + i % 4] = x[i];
    return y;
  });
  CHECK_ERROR(compile(npu1, design), "fifo 'out' pads with a value other than zero, which npu2 can do");
}

TEST_CASE("a worker or a memory tile repeats its objects thousands of times") {
  const auto repeating = [](bool on_a_core, int times) {
    return compile(npu2, [=](Program& p) {
      const ObjectFifo<Ints<4>> in{p, "in"}, out = on_a_core ? ObjectFifo<Ints<4>>{p, "out"} : in.cons().forward("out");
      if (on_a_core) Worker{p, "A", copy_body, in.cons(), out.prod()};
      fill_and_drain<12, dynamic>(p, in, out.repeat(times));
    });
  };
  for (const bool on_a_core : {false, true}) {
    for (const int times : {13, 61, 1024, 59 * 61}) {
      const TensorAccessPattern<Ints<12>> each_repeated{0, {3, times, 4}, {4, 0, 1}};
      check_calls(repeating(on_a_core, times), 12, [&](const Words& x) { return visited(x, each_repeated); });
    }
    CHECK_ERROR(repeating(on_a_core, 2 * 67), "a repeat's prime factors are at most 63");
  }
}

TEST_CASE("the pieces of a split take any small repeat, although they share a tile's descriptors") {
  for (const int times : {4, 5, 12, 13}) {
    const auto design = [=](Program& p) {
      const ObjectFifo<Ints<8>> in{p, "in"}, out{p, "out"};
      const auto from = in.cons().split<Ints<2>>();
      const auto to = out.prod().join<Ints<2>>();
      for (int i = 0; i < 4; ++i) Worker{p, {"w", i}, copy_body, from[i].repeat(times).cons(), to[i].prod()};
      fill_and_drain<16, dynamic>(p, in, out);
    };
    const TensorAccessPattern<Ints<16>> each_repeated{0, {2, times, 8}, {8, 0, 1}};
    check_calls(compile(npu2, design), 16, [&](const Words& x) { return visited(x, each_repeated); });
  }
}

TEST_CASE("a merge's packets reach several consumers, in one order") {
  const auto design = [](Program& p) {
    const ObjectFifo<Ints<8>> in{p, "in"};
    const ObjectFifo<Ints<4>> both{p, "both"}, out{p, "out"};
    const auto halves = in.cons().split<Ints<4>>();
    const auto senders = both.merge(2);
    for (int i = 0; i < 2; ++i) Worker{p, {"w", i}, copy_body, halves[i].cons(), senders[i]};
    Worker{p, "listener", copy_body, both.cons(), out.prod()};
    Runtime{p, [&](In<Ints<40>> a, Out<Ints<40>> c, Out<Ints<40>> d) {
              in.fill(a);
              both.drain(c);
              out.drain(d);
            }};
  };
  const Words x = numbers(40);
  Words y(40), z(40);
  Device::simulator(npu1).load(compile(npu1, design))(x, y, z);
  CHECK((y == z && std::ranges::is_permutation(x, y)));
}

using Planes = Array<std::int32_t, 2, 3, 4>;
constexpr auto add_to = Kernel<const Ints<4>, Ints<4>, int>{"add_to", source_text(R"(
  extern "C" void add_to(const int* x, int* y, int more) { for (int i = 0; i < 4; ++i) y[i] = x[i] + more; })")}
                            .restricted();

Image with_rows(const auto& work) {
  return compile(npu1, [&](Program& p) {
    const ObjectFifo<Planes> in{p, "in"}, out{p, "out"};
    const auto body = [&](Core& core, Consumer<Planes> from, Producer<Planes> to) {
      auto x = from.acquire();
      work(core, x, to.acquire(), from);
      to.release();
    };
    Worker{p, "A", body, in.cons(), out.prod()};
    fill_and_drain<24>(p, in, out);
  });
}

TEST_CASE("a row of an object is a kernel's argument, and has elements and rows of its own") {
  const auto mirror = [](Core& core, auto x, auto y, auto from) {
    const auto second = y.row(1);
    for (auto r : core.loop(3)) {
      add_to(x.row(0).row(2 - r), second.row(r), r);
      add_to(second.row(r), y.row(0).row(r), x.row(1)(r, 3));
    }
    second[11] = -1;
    from.release();
  };
  check_calls(with_rows(mirror), 24, [](const Words& x) {
    Words y(24);
    for (int i = 0; i < 12; ++i) {
      y[12 + i] = x[(2 - i / 4) * 4 + i % 4] + i / 4;
      y[i] = y[12 + i] + x[15 + i / 4 * 4];
    }
    y[23] = -1;
    return y;
  });
  CHECK_ERROR(with_rows([](Core& core, auto x, auto y, auto from) {
                for (auto r : core.loop(4)) add_to(x.row(0).row(r), y.row(0).row(0), 0);
                from.release();
              }),
              "uses index 3 on an axis of fifo 'in', which has 3 elements");
  CHECK_ERROR(with_rows([](Core&, auto x, auto y, auto from) {
                const auto kept = x.row(0).row(0);
                from.release();
                add_to(kept, y.row(0).row(0), 0);
              }),
              "uses an object of fifo 'in' after releasing it");
  CHECK_ERROR(with_rows([](Core&, auto, auto y, auto from) {
                add_to(y.row(1).row(2), y.row(1).row(2), 0);
                from.release();
              }),
              "passes one object as arguments 1 and 2 of kernel 'add_to'");
}

TEST_CASE("each declaration keeps its own copy of a further file, which one compiler builds with the first") {
  const TemporaryFolder folder;
  const std::string first = folder / "first.cc", second = folder / "second.cc";
  write_text(first, R"(#include <aie_api/aie.hpp>
    template <class T> int weak();
    int strong(bfloat16*);
    extern "C" void NAME(int* y) {
      bfloat16 x = FACTOR;
      x = x < 0 ? 0 : x;
      y[FACTOR - 5] = weak<int>() + strong(&x);
    })");
  write_text(second, R"(#include <aie_api/aie.hpp>
    template <class T> int weak() { return FACTOR; }
    template int weak<int>();
    int strong(bfloat16* x) { return 10 * FACTOR * (float(*x) == FACTOR); })");
  const auto declared = [&](const char* name, int factor) {
    return Kernel<Ints<2>>{name, source_file(first).with_file(second).define("NAME", name).define("FACTOR", factor)}
        .simulator_only();
  };
  const auto five = declared("five", 5), six = declared("six", 6);
  const auto design = [&](Program& p) {
    const ObjectFifo<Ints<2>> in{p, "in"}, out{p, "out"};
    const auto body = [&](Core&, auto from, auto to) {
      from.acquire();
      five(to.acquire());
      six(to.acquire());
      from.release();
      to.release();
    };
    Worker{p, "A", body, in.cons(), out.prod()};
    fill_and_drain<2>(p, in, out);
  };
  Words x(2), y(2);
  Device::simulator(npu1).load(compile(npu1, design))(x, y);
  CHECK((y == Words{55, 66}));
}

TEST_CASE("a kernel of two files decodes the host's blocks, and encodes them alike") {
  const TemporaryFolder folder;
  const std::string first = folder / "first.cc", second = folder / "second.cc";
  write_text(first, R"(static int own() { return FACTOR; }
    void recode(const void*, void*, float);
    #include <aie_api/aie.hpp>
    extern "C" void scale(bfp16ebs8* x, bfp16ebs8* y) { recode(x, y, own()); })");
  write_text(second, R"(static int own() { return FACTOR - 2; }
    #include <aie_api/aie.hpp>
    void recode(const void* x, void* y, float factor) {
      const aie::accum<accfloat, 64> values(aie::block_vector_input_buffer_stream<bfp16ebs8, 64>((const bfp16ebs8*)x).pop());
      aie::block_vector_output_buffer_stream<bfp16ebs8, 64>((bfp16ebs8*)y)
          .push(aie::mul(values.to_vector<float>(), factor * own()).to_vector<bfp16ebs8>());
    })");
  using Blocks = Array<Bfp16Block, 8>;
  const Kernel<const Blocks, Blocks> scale{"scale", source_file(first).with_file(second).define("FACTOR", 5)};
  const auto design = [&](Program& p) {
    const ObjectFifo<Blocks> in{p, "in"}, out{p, "out"};
    const auto body = [&](Core&, auto from, auto to) {
      scale(from.acquire(), to.acquire());
      from.release();
      to.release();
    };
    Worker{p, "A", body, in.cons(), out.prod()};
    fill_and_drain<8>(p, in, out);
  };
  static_assert(sizeof(Bfp16Block) == 9 && Bfp16Block::of({64, -3, 2.5F, 3.5F}).exponent == 133);
  static_assert(Bfp16Block::of({64, -3, 2.5F})[2] == 2 && Bfp16Block::of({127.75F})[0] == 127);
  std::vector<Bfp16Block> x, y(8);
  for (const float first_value : {0.F, 1.F, -2.F, 0.3F, 100.F, -1e9F, 1e-9F, 8.5F})
    x.push_back(Bfp16Block::of({first_value, first_value / 3, -first_value / 7, first_value * 0.9F}));
  Device::simulator(npu2).load(compile(npu2, design))(x, y);
  for (std::size_t i = 0; i < 8; ++i) {
    const Bfp16Block wanted = Bfp16Block::of({15 * x[i][0], 15 * x[i][1], 15 * x[i][2], 15 * x[i][3]});
    for (int lane = 0; lane < Bfp16Block::size; ++lane) CHECK(y[i][lane] == wanted[lane]);
  }
}

}  // namespace
}  // namespace libsteel::test
