// The compiler and a call, through the interfaces that users have.
#include "backend/designs.hpp"
#include "backend/lower.hpp"
#include "support/designs.hpp"
#include "support/gemm_design.hpp"
#include "timing.hpp"

#include <steel/passes/check_call.hpp>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <numeric>
#include <string>
#include <vector>

using namespace steel;
using namespace steel::test;

namespace {

template <int Object>
void passthrough(Program& p) {
  const Copier<Ints<Object>> copier{p};
  fill_and_drain<dynamic>(p, copier.in, copier.out);
}

/// Each core copies its share of the rows.
void rows_on_every_core(Program& p) {
  using Rows = Array<std::int32_t, dynamic, 4 * 256>;
  auto ins = object_fifos<Ints<1024>>(p, "in", 8), outs = object_fifos<Ints<1024>>(p, "out", 8);
  for (int col = 0; col < 8; ++col) {
    auto parts = ins[col].cons().split<Ints<256>>(), results = outs[col].prod().join<Ints<256>>();
    for (int i = 0; i < 4; ++i) Worker{p, {"copy", 4 * col + i}, copy_body, parts[i].cons(), results[i].prod()};
  }
  Runtime{p, [&](In<Rows> a, Out<Rows> c) {
            for (int col = 0; col < 8; ++col) {
              ins[col].fill(a, a.pattern().split(0, 8).at(1, col));
              outs[col].drain(c, c.pattern().split(0, 8).at(1, col));
            }
          }};
}

ir::Design design_of(const Image& image) { return backend::read_image(image.bytes())[0]; }

ir::Shapes declared_shapes(const ir::Design& design, std::int64_t rows) {
  ir::Shapes shapes;
  for (const ir::Argument& argument : design.sequences[0].arguments) {
    shapes.push(argument.shape);
    if (shapes.back()[0] == ir::dynamic_extent) shapes.back()[0] = rows;
  }
  return shapes;
}

void passthrough_64_mib(benchmark::State& state) {
  const LoadedDesign run = Device::simulator().load(compile(npu2, passthrough<1024>));
  std::vector<std::int32_t> in(16 << 20), out(in.size());
  std::iota(in.begin(), in.end(), 0);
  run(in, out);
  if (out != in) state.SkipWithError("the copy differs");
  const auto copy = [&] { benchmark::DoNotOptimize(std::memcpy(out.data(), in.data(), in.size() * 4)); };
  state.counters["of_memcpy"] = speed_over(state, [&] { run(in, out); }, copy);
}

void call_on_1_kib(benchmark::State& state) {
  const LoadedDesign run = Device::simulator().load(compile(npu2, passthrough<256>));
  std::vector<std::int32_t> in(256), out(256);
  for ([[maybe_unused]] auto iteration : state) run(in, out);
}

/// From the design function to the bytes of the xclbin and the instructions, cores aside.
void native_compile(benchmark::State& state, void (*function)(Program&)) {
  for ([[maybe_unused]] auto iteration : state) {
    const ir::Design design = design_of(compile(npu2, function));
    benchmark::DoNotOptimize(formats::write_xclbin(backend::make_xclbin(design)));
    const auto steps = backend::plan_call(design, 0, declared_shapes(design, 1024));
    benchmark::DoNotOptimize(formats::write_instructions(backend::make_instructions(design, steps)));
  }
}

void new_shape(benchmark::State& state, void (*function)(Program&)) {
  const ir::Design design = design_of(compile(npu2, function));
  for ([[maybe_unused]] auto iteration : state)
    benchmark::DoNotOptimize(
        backend::make_instructions(design, backend::plan_call(design, 0, declared_shapes(design, 1 << 20))));
}

/// The checking pass alone, on 8192 rows and on 512.
void check_32_cores(benchmark::State& state, void (*large)(Program&), void (*small)(Program&)) {
  const auto checker = [](void (*function)(Program&), std::int64_t rows) {
    return [design = design_of(compile(npu2, function)), rows] {
      base::Failure failure;
      const passes::Checker model{design, passes::turns_at_compile};
      passes::CallCheck check{model, design.sequences[0], declared_shapes(design, rows), failure};
      if (!check.run() || !check.modelled) std::abort();
    };
  };
  state.counters["over_512_rows"] = 1 / speed_over(state, checker(large, 8192), checker(small, 512));
}

/// A whole native compile of each set of flows in STEEL_SHARED, and how many times faster than mlir-aie's that is.
void register_routing(const std::string& folder) {
  std::ifstream figures{folder + "figures.tsv"};
  std::string name, ignored;
  std::getline(figures, ignored);
  for (double theirs = 0; figures >> name >> ignored >> ignored >> ignored >> theirs;) {
    std::vector<std::pair<DmaChannel, DmaChannel>> flows;
    std::ifstream file{folder + name + ".flows"};
    for (DmaChannel a, b; file >> a.tile.col >> a.tile.row >> a.number >> b.tile.col >> b.tile.row >> b.number;)
      flows.emplace_back(a, b);
    benchmark::RegisterBenchmark(("route/" + name).c_str(), [=](benchmark::State& state) {
      for ([[maybe_unused]] auto iteration : state) {
        try {
          compile(npu2, [&](Program& p) {
            for (const auto& [from, to] : flows) Flow{p, from, to};
          });
        } catch (const Error&) {
          state.SetLabel("refused");
        }
      }
      state.counters["times_faster"] = {theirs, benchmark::Counter::kIsIterationInvariantRate};
    })->Unit(benchmark::kMillisecond);
  }
}

}  // namespace

BENCHMARK(passthrough_64_mib)->UseManualTime()->Unit(benchmark::kMillisecond);
BENCHMARK(call_on_1_kib)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(native_compile, passthrough, passthrough<256>)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(native_compile, gemm, whole_array_gemm<512, 512, 512>)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(new_shape, passthrough, passthrough<256>)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(new_shape, rows, rows_on_every_core)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(new_shape, gemm_4096, whole_array_gemm<4096, 4096, 4096>)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(check_32_cores, rows, rows_on_every_core, rows_on_every_core)
    ->UseManualTime()
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(check_32_cores, gemm, whole_array_gemm<8192, 512, 512>, whole_array_gemm<512, 512, 512>)
    ->UseManualTime()
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(check_32_cores, wide_gemm, whole_array_gemm<8192, 4096, 4096>, whole_array_gemm<512, 4096, 4096>)
    ->UseManualTime()
    ->Unit(benchmark::kMicrosecond);

int main(int argc, char** argv) {
  if (const char* const shared = std::getenv("STEEL_SHARED"))
    for (const char* const folder : {"/reference/routing/", "/reference/routing/dense/"})
      register_routing(shared + std::string{folder});
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
