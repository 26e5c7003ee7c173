#pragma once

#include "support/designs.hpp"

/// Between them, these use each form that the MLIR writer has.
namespace libsteel::test {

inline constexpr char hostile_name[] = "9 <a href=\"x\">&\\ '\n\xFF \xC3\xA9";

/// No cores: padding, a long dimension, a link on a compute tile, an iteration, a repeat, and descriptors used again.
inline void moves(Program& p) {
  using Rows = Array<std::int32_t, 1024, 2>;
  using Input = Array<std::int32_t, 4, 1024, 2>;
  const ObjectFifo<Rows> in{p, hostile_name, 1};
  const auto turned = in.cons().forward("turned").to_stream(TensorAccessPattern<Rows>{}.permute({1, 0}));
  const ObjectFifo<Ints<8>> small{p, "small", 1};
  const auto padded = small.cons().forward<Ints<12>>("padded").to_stream(TensorAccessPattern<Ints<8>>{}, {{1, 3}});
  const auto relayed = padded.cons().at({0, 3}).forward("relayed");
  Runtime{p, [&](Sequence& host, In<Input> a, Out<Input> b, Out<Array<std::int32_t, dynamic, 96>> c) {
            in.fill(a, {0, {4, 2048}, {1, 3}});
            turned.drain(b);
            for (auto row : host.loop(c.extent(0))) {
              const TaskGroup group{host};
              small.fill(a, {row, {2, 2, 2, 2, 4}, {0, 1000, 100, 10, 2}});
              relayed.drain(c, c.pattern().at(0, row), group);
              group.finish();
            }
          }};
}

/// One core: each kind of arithmetic, on a window of two objects in a ring of three.
inline void computes(Program& p) {
  const ObjectFifo<Ints<8>> in{p, "in", 3};
  const ObjectFifo<Ints<12>> out{p, "out"};
  const Parameter<float> gain{p, "gain"};
  auto step = [](Core& core, auto from, auto to, auto times, auto table) {
    auto window = from.acquire(2);
    auto y = to.acquire();
    const Value<std::int32_t> a = window[0][0], b = window[1][1];
    const auto real = cast<float>(a) * times;
    auto sum = core.var(0);
    for (auto i : core.loop(8)) core.when(window[1][i] < a, [&] { sum += table[i]; });
    y[0] = sum;
    y[1] = a / b;
    y[2] = a % b;
    y[3] = cast<std::uint32_t>(a) / cast<std::uint32_t>(b) + a / 7;
    y[4] = (a << b) ^ (a >> b) ^ (cast<std::uint32_t>(a) >> 3);
    y[5] = min(a, b) - max(cast<std::uint32_t>(a), cast<std::uint32_t>(b));
    y[6] = cast<std::int32_t>(real);
    y[7] = cast<std::uint8_t>(real - 1.0F);
    y[8] = cast<std::int32_t>(cast<bfloat16>(real / cast<float>(b)));
    y[9] = select(a <= b && real != 0.0F, a | b, a & b);
    y[10] = (cast<std::int64_t>(a) * b) >> 32;
    y[11] = cast<std::int8_t>(a) + (a == b);
    from.release();
    to.release();
  };
  auto body = [&](Core& core, auto from, auto... others) {
    for (auto pass : core.loop(200)) step(core, from, others...);
    from.release();
  };
  const std::int16_t values[] = {1, -2, 4, -8, 16, -32, 64, -128};
  Worker{
      p, hostile_name, body, in.cons(), out.prod(), gain, Buffer<Array<std::int16_t, 8>>{p, "table"}.initial(values)};
  Runtime{p, [&](In<Ints<8 * 201>> a, Out<Ints<12 * 200>> c) {
            gain.set(1.5F);
            in.fill(a);
            out.drain(c);
          }};
}

/// Two cores: a kernel, a layout of narrow elements, and the stream ports.
inline void streams(Program& p) {
  using Square = Array<bfloat16, 4, 4>;
  const ObjectFifo<Square> in{p, "in"};
  const ObjectFifo<Ints<4>> middle{p, "middle"}, out{p, "out"};
  const Kernel<const Square, Ints<4>, int> sum{"sum_rows", prebuilt({})};
  auto first = [&](Core& core, auto from, auto to, auto sums) {
    sum(from.acquire(), sums, 4);
    for (auto i : core.loop(4)) to.put(sums[i]);
    from.release();
  };
  auto second = [](Core&, auto from, auto to) { to.put(from.get() + 1); };
  const auto by_pairs = TensorAccessPattern<Square>{}.tile({4, 2});
  Worker{p, "sum", first, in.cons().from_stream(by_pairs), middle.prod().stream(), Buffer<Ints<4>>{p, "sums"}};
  Worker{p, "add", second, middle.cons().stream(), out.prod().stream()};
  fill_and_drain<16, 4>(p, in, out);
}

}  // namespace libsteel::test
