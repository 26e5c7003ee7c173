// What an error must name.
#include "support/running.hpp"

namespace libsteel::test {
namespace {

TEST_CASE("a refusal names the limit on descriptors that bites") {
  const auto forwarding = [](int depth) {
    return compile(npu1, [=](Program& p) {
      const ObjectFifo<Ints<16>> in{p, "in", depth};
      fill_and_drain<16>(p, in, in.cons().forward("out"));
    });
  };
  check_calls(forwarding(24), 16, unchanged);
  for (const int depth : {25, 49})
    CHECK_ERROR(forwarding(depth), "descriptors for one channel of a memory tile, which has 24; each object takes 1");
  CHECK_ERROR(forwarding(64), "a DMA channel has descriptors for 16, or 24 in a memory tile");
}

TEST_CASE("a call that leaves a fifo changed is told the counts") {
  const auto leaving = [](int extra) {
    return compile(npu1, [=](Program& p) {
      const ObjectFifo<Ints<8>> in{p, "in"};
      const auto out = in.cons().forward<Ints<16>>("out");
      Runtime{p, [&](In<Ints<32>> a, Out<Ints<16>> c) {
                in.fill(a, a.pattern().slice(0, 0, 16 + extra));
                out.drain(c);
              }};
    });
  };
  CHECK_ERROR(leaving(8),
              "does not leave fifo 'in' as it found it: the words that its DMA has yet to move of a descriptor go from "
              "16 to 8");
  const auto counting = [](Program& p) {
    const ObjectFifo<Ints<8>> in{p, "in"};
    const Lock passes{p, "passes", {0, 2}, 5};
    const auto body = [](Core&, auto from, auto lock) {
      from.acquire();
      from.release();
      lock.release(2);
    };
    Worker{p, "A", body, in.cons(), passes};
    Runtime{p, [&](In<Ints<24>> a) { in.fill(a); }};
  };
  CHECK_ERROR(compile(npu1, counting),
              "does not leave lock 'passes' as it found it: its counts in tile (0,2) go from 5 to 11");
}

constexpr int first_line = __LINE__ + 1;
constexpr KernelSource faults = source_text(R"(
  #include <aie_api/aie.hpp>
  [[gnu::noinline]] static void helper(int* y) { aie::store_v(y + 1, aie::zeros<int, 16>()); }
  extern "C" void harmless(const int* x, int* y) { y[0] = x[0]; }
  extern "C" void faulty(const int* x, int* y) {
    aie::store_v(y, aie::load_v<16>(x + x[0]));
    aie::store_v(y + 16, aie::load_v<16>(x + x[1]));
    if (x[2] == 1) helper(y);
    y[0] = *(x[2] == 2 ? (volatile int*)long(x[3]) : y);
  })");

TEST_CASE("a kernel's fault names the kernel and its line") {
  const auto design = [](Program& p) {
    const ObjectFifo<Ints<32>> in{p, "in"}, out{p, "out"};
    const auto body = [](Core&, auto from, auto to) {
      auto x = from.acquire();
      auto y = to.acquire();
      for (const char* name : {"harmless", "faulty"}) Kernel<const Ints<32>, Ints<32>>{name, faults}(x, y);
      from.release();
      to.release();
    };
    Worker{p, "A", body, in.cons(), out.prod()};
    fill_and_drain<32>(p, in, out);
  };
  const LoadedDesign run = Device::simulator(npu1).load(compile(npu1, design));
  const auto check = [&](Words x, const std::string& what, int line) {
    Words y(32);
    x.resize(32);
    CHECK_ERROR(run(x, y), what + ", in kernel 'faulty' (messages.cpp:" + std::to_string(first_line + line) + ")");
  };
  check({1}, "4 past a multiple of 32", 5);
  check({0, 2}, "8 past a multiple of 32", 6);
  check({0, 0, 1}, "4 past a multiple of 32", 2);
  check({0, 0, 2}, "(SIGSEGV)", 8);
}

}  // namespace
}  // namespace libsteel::test
