// What the cycle model makes of a kernel's code.
#include "support/running.hpp"

#include <steel/host/timeline.hpp>
#include <steel/ops/kernels.hpp>
#include <steel/ops/matrix_kernels.hpp>

#include <algorithm>
#include <string>

namespace libsteel::test {
namespace {

using Token = Array<std::int32_t, 1>;

/// Runs `call(core, buffers...)` once on a core that has a buffer of each of these types.
template <class... Arrays>
LoadedDesign on_a_core(Target target, const auto& call) {
  return Device::timed(target).load(compile(target, [&](Program& p) {
    const ObjectFifo<Token> in{p, "in"}, out{p, "out"};
    const auto body = [&](Core& core, auto from, auto to, auto... buffers) {
      const auto token = from.acquire();
      call(core, token[0], buffers...);
      to.acquire()[0] = 0;
      from.release();
      to.release();
    };
    auto next = [index = 0]() mutable { return index++; };
    Worker{p, "core", body, in.cons(), out.prod(), Buffer<Arrays>{p, {"buffer", next()}}...}.stateless();
    Runtime{p, [&](In<Token> x, Out<Token> y) {
              in.fill(x);
              out.drain(y);
            }};
  }));
}

Timeline timeline_of(const LoadedDesign& run, std::int32_t number) {
  std::int32_t x[] = {number}, y[] = {1};
  run(x, y);
  return run.timeline();
}

/// The cycles of the kernels whose names start so, in the habits whose names hold `habit`.
double cycles_of(const Timeline& timeline, std::string_view kernel, std::string_view habit = "") {
  double cycles = 0;
  for (const Timeline::Habit& each : timeline.habits)
    if (each.kernel.starts_with(kernel) && each.name.find(habit) != std::string::npos) cycles += each.cycles;
  return cycles;
}

// Each takes 1,024 bfloat16, or as many bytes as that.
constexpr KernelSource habits = source_text(R"(
  #include <aie_api/aie.hpp>
  #define KERNEL(name, T) extern "C" void name(const T* __restrict x, T* __restrict y, int n)
  #define EACH(lanes, count) for (int i = 0; i < (count); i += lanes, x += lanes, y += lanes)
  #define SQUARE aie::store_v(y, aie::mul(aie::load_v<16>(x), aie::load_v<16>(x)).to_vector<bfloat16>())
  KERNEL(good, bfloat16) { EACH(16, 1024) SQUARE; }
  extern "C" void aliased(const bfloat16* x, bfloat16* y, int) { EACH(16, 1024) SQUARE; }
  KERNEL(uncounted, bfloat16) { EACH(16, n) SQUARE; }
  KERNEL(hinted, bfloat16) {
  #ifdef __AIECC__
  #pragma clang loop min_iteration_count(16)
  #endif
    EACH(16, n) SQUARE;
  }
  KERNEL(once, bfloat16) {
  #ifdef __AIECC__
  #pragma clang loop min_iteration_count(1)
  #endif
    EACH(16, n) SQUARE;
  }
  KERNEL(indexed, bfloat16) {
    for (int i = 0; i < 1024; i += 16) aie::store_v(y + i, aie::mul(aie::load_v<16>(x + i), bfloat16(3)).to_vector<bfloat16>());
  }
  KERNEL(branching, bfloat16) { EACH(16, 1024) if ((n + i) % 64 != 16) SQUARE; }
  KERNEL(floats, float) { EACH(16, 1024) aie::store_v(y, aie::mul(aie::load_v<16>(x), aie::load_v<16>(x)).to_vector<float>()); }
  KERNEL(soft, float) { EACH(1, 64) *y = *x * *x; }
  KERNEL(dividing, int) { EACH(1, 64) *y = *x / n; }
  KERNEL(reducing, float) { for (int i = 0; i < 4; ++i) y[i] = aie::reduce_add(aie::load_v<16>(x + 16 * i)); }
  KERNEL(unaligned, bfloat16) { EACH(32, 1024) aie::store_unaligned_v(y + 1, aie::load_unaligned_v<32>(x + 1)); }
  KERNEL(looking_up, int16) {
    alignas(64) static const int16 table[512] = {};
    aie::parallel_lookup<int16, aie::lut<4, int16>> lookup{aie::lut<4, int16>{256, table, table}};
    EACH(16, 1024) aie::store_v(y, lookup.fetch(aie::load_v<16>(x)));
  }
  KERNEL(misaligned, bfloat16) { aie::store_v(y, aie::load_v<16>(x + n % 2)); })");

template <class T>
void call(Core& core, const char* name, const auto& n, const auto& x, const auto& y) {
  core.call(Kernel<const T, T, int>{name, habits}, x, y, n);
}

TEST_CASE("the model charges each bad habit, and names it") {
  using Halves = Array<bfloat16, 2048>;
  using Reals = Array<float, 1024>;
  using Ints = Array<std::int32_t, 64>;
  using Shorts = Array<std::int16_t, 1024>;
  for (const Target target : {npu1, npu2}) {
    const auto body = [](Core& core, auto n, auto a, auto b, auto c, auto d, auto e, auto f, auto g, auto h) {
      for (const char* name :
           {"good", "aliased", "uncounted", "hinted", "once", "indexed", "branching", "unaligned", "misaligned"})
        call<Halves>(core, name, n, a, b);
      for (const char* name : {"floats", "soft", "reducing"}) call<Reals>(core, name, n, c, d);
      call<Ints>(core, "dividing", n, e, f);
      call<Shorts>(core, "looking_up", n, g, h);
    };
    const LoadedDesign run = on_a_core<Halves, Halves, Reals, Reals, Ints, Ints, Shorts, Shorts>(target, body);
    const Timeline timeline = timeline_of(run, 1024);
    const double good = cycles_of(timeline, "good");
    CHECK(good == doctest::Approx(64 + 20).epsilon(0.15));  // a turn a cycle, once the pipeline is full
    CHECK(cycles_of(timeline, "hinted") < 1.2 * good);
    CHECK(cycles_of(timeline, "once") == cycles_of(timeline, "uncounted"));

    const std::pair<const char*, const char*> expected[] = {{"aliased", "__restrict"},
                                                            {"uncounted", "count is unknown"},
                                                            {"indexed", "indexes"},
                                                            {"branching", "a branch"},
                                                            {"floats", "emulated float products"},
                                                            {"soft", "soft-float"},
                                                            {"dividing", "division"},
                                                            {"unaligned", "unaligned"},
                                                            {"looking_up", "table lookups"}};
    for (const auto& each : expected) {
      CAPTURE(std::string(each.first));
      CHECK(cycles_of(timeline, each.first) > 2.5 * good);
      CHECK(cycles_of(timeline, each.first, each.second) > 0.45 * cycles_of(timeline, each.first));
    }
    CHECK(cycles_of(timeline, "floats") > 41 * 64);
    CHECK(cycles_of(timeline, "reducing", "reductions") > 0.7 * cycles_of(timeline, "reducing"));

    // Each call counts alone, and all of a core's work is somebody's.
    CHECK(cycles_of(timeline_of(run, 512), "uncounted") ==
          doctest::Approx(cycles_of(timeline, "uncounted") / 2).epsilon(0.05));
    CHECK(cycles_of(timeline, "") == doctest::Approx(timeline.workers[0].busy * timeline.cycles).epsilon(0.02));
    CHECK_CONTAINS(timeline.report(), "kernel 'soft': ");
    CHECK_CONTAINS(timeline.report(), "% in emulated float products, most at habits.cpp:");
    CHECK_ERROR(timeline_of(run, 1), "misuses the AIE API");
  }
}

TEST_CASE("a worker's own loops take time") {
  using Reals = Array<float, 256>;
  const auto body = [](Core& core, auto /*n*/, auto x) {
    for (auto i : core.loop(256)) x[i] = x[i] * x[i];
  };
  const Timeline timeline = timeline_of(on_a_core<Reals>(npu2, body), 0);
  CHECK(cycles_of(timeline, "", "soft-float") > 256 * 100);
  CHECK_CONTAINS(timeline.report(), "the workers' own code: 100% of the cores' work; ");
}

/// Of one call, from its first instruction to its return. `numbers` are its arguments that are not arrays.
template <class... Arrays>
double stock_cycles(Target target, const auto& kernel, auto... numbers) {
  const auto body = [&](Core& core, auto /*n*/, auto... buffers) { core.call(kernel, buffers..., numbers...); };
  const Timeline timeline = timeline_of(on_a_core<Arrays...>(target, body), 0);
  CHECK(cycles_of(timeline, "steel", "emulated") + cycles_of(timeline, "steel", "soft-float") == 0);
  return cycles_of(timeline, "steel");
}

TEST_CASE("the stock kernels keep within their budgets of cycles") {
  namespace k = kernels;
  using T = Array<bfloat16, 1024>;
  for (const Target target : {npu1, npu2}) {
    const auto budget = [&](double on_npu1, double on_npu2) { return target == npu1 ? on_npu1 : on_npu2; };
    CHECK(stock_cycles<T, T>(target, k::gelu<bfloat16>) <= 2000);
    CHECK(stock_cycles<T, T>(target, k::softmax<bfloat16>) <= budget(2900, 2100));
    CHECK(stock_cycles<T, T, T>(target, k::rms_norm<bfloat16>, 1e-5F) <= budget(429, 308));
    CHECK(stock_cycles<T, T, T, T>(target, k::layer_norm<bfloat16>, 1e-5F) <= budget(503, 380));
    CHECK(stock_cycles<T, T, T>(target, k::rope<bfloat16>) <= budget(261, 167));
    CHECK(stock_cycles<Array<std::uint8_t, 32, 144>, Array<bfloat16, 256>, Array<float, 32>>(
              target, k::matvec_quantized_panels<k::Q4Block, 32, 256>) <= 32 * 256 * budget(0.45, 0.245));
  }
}

TEST_CASE("a timed build takes any kernel that a plain one does, and leaves its text alone") {
  const TemporaryFolder folder;
  const std::string file = folder / "back\\slash.cc";
  write_text(file, R"(extern "C" void odd(const int* x, int* y) {
    const char* volatile text = "a noinline b";
    const short narrowed[] = {x[0]};
    y[0] = 0;
    #pragma clang loop min_iteration_count(0)
    for (int i = 0; i < narrowed[0]; ++i) y[0] += text[i] == 'n';
  })");
  const Kernel<const Token, Token> odd{"odd", source_file(file)};
  const LoadedDesign run = Device::timed(npu2).load(compile(npu2, [&](Program& p) {
    const ObjectFifo<Token> in{p, "in"}, out{p, "out"};
    const auto body = [&](Core&, auto from, auto to) {
      odd(from.acquire(), to.acquire());
      from.release();
      to.release();
    };
    Worker{p, "core", body, in.cons(), out.prod()};
    fill_and_drain<1>(p, in, out);
  }));
  std::int32_t x[] = {12}, y[] = {0};
  run(x, y);
  CHECK(y[0] == 3);
}

}  // namespace
}  // namespace libsteel::test
