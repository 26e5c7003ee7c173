// What checking mode and its guards accept, and what they still catch.
#include "support/running.hpp"

#include <algorithm>

namespace libsteel::test {
namespace {

TEST_CASE("checking mode accepts a merge") {
  const auto design = [](Program& p) {
    const ObjectFifo<Ints<2>> in{p, "in"};
    const ObjectFifo<Ints<1>> out{p, "out"};
    const auto halves = in.cons().split<Ints<1>>();
    const auto senders = out.merge(2);
    for (int i = 0; i < 2; ++i) Worker{p, {"w", i}, copy_body, halves[i].cons(), senders[i]};
    fill_and_drain<32>(p, in, out);
  };
  const Words x = numbers(32);
  Words y(32);
  Device::simulator(npu1, {.checking = true}).load(compile(npu1, design))(x, y);
  CHECK(std::ranges::is_permutation(x, y));
}

/// Gives the sum of all that it has received, from a buffer that starts as zero, or else as whatever it holds.
LoadedDesign running_sum(bool starts_as_zero, bool stateless) {
  const auto design = [=](Program& p) {
    const ObjectFifo<Ints<1>> in{p, "in"}, out{p, "out"};
    const Buffer<Ints<1>> total{p, "total"};
    if (starts_as_zero) total.initial({0});
    const auto body = [](Core& core, auto from, auto to, auto sum) {
      for (auto i : core.forever()) {
        auto x = from.acquire();
        core.when(x[0] != 0, [&] { sum[0] = sum[0] + x[0]; });
        to.acquire()[0] = sum[0];
        from.release();
        to.release();
      }
    };
    const auto worker = Worker{p, "A", body, in.cons(), out.prod(), total};
    if (stateless) worker.stateless();
    fill_and_drain<2>(p, in, out);
  };
  return Device::simulator(npu1, {.checking = true}).load(compile(npu1, design));
}

TEST_CASE("checking mode follows state that is kept on purpose") {
  const Words x{1, 10};
  Words y(2);
  const LoadedDesign run = running_sum(true, false);
  for (int call = 0; call < 3; ++call) {
    run(x, y);
    CHECK((y == Words{11 * call + 1, 11 * call + 11}));
  }
  CHECK_ERROR(running_sum(true, true)(x, y), "on a used array");
  CHECK_ERROR(running_sum(false, false)(x, y), "on a fresh array");
}

TEST_CASE("the guards alone catch a stray access, early or late in a long call") {
  const Kernel<const Ints<16>, Ints<16>, Ints<16>> stray{"stray", source_text(R"(
    extern "C" void stray(const int* x, int* y, int* own) {
      static int* volatile before;
      y[0] = own[0] += 1;
      if (x[0] == 1) y[16] = 1;
      if (x[0] == 2) before[3] = 1;
      if (x[0] == 3) y[1] = before[0];
      if (x[0] == 4) own[-1] = 1;
      if (x[0] == 5) y[1] = x[-1];
      before = y;
    })")};
  constexpr int objects = 400;
  const auto design = [&](Program& p) {
    const ObjectFifo<Ints<16>> in{p, "in"}, out{p, "out"};
    const auto body = [&](Core&, auto from, auto to, auto own) {
      stray(from.acquire(), to.acquire(), own);
      from.release();
      to.release();
    };
    Worker{p, "A", body, in.cons(), out.prod(), Buffer<Ints<16>>{p, "own"}.initial(Words(16))};
    fill_and_drain<16 * objects>(p, in, out);
  };
  const Image image = compile(npu1, design);
  const auto with = [&](int mischief, std::size_t object) {
    Words x(16 * objects), y(16 * objects);
    x[16 * object] = mischief;
    Device::simulator(npu1, {.guards = true}).load(image)(x, y);
    return y;
  };
  CHECK(with(0, 0)[16 * (objects - 1)] == objects);
  for (const std::size_t object : {5, 300}) {
    CHECK_ERROR(with(1, object), "byte 64 of an object of fifo 'out', which has 64 bytes");
    CHECK_ERROR(with(2, object), "writes an object of fifo 'out' that it does not hold");
    CHECK_ERROR(with(4, object), "writes byte -4 of an object of buffer 'own'");
  }
  CHECK_ERROR(with(5, 301), "byte -4 of an object of fifo 'in'");
  CHECK_ERROR(with(3, 5), "reads or writes an object of fifo 'out' that it does not hold, in kernel 'stray'");
}

}  // namespace
}  // namespace libsteel::test
