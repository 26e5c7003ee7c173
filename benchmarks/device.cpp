// Calls on the device that Device::open gives. Each benchmark checks its result.
#include <steel/ops/gemm.hpp>
#include <steel/steel.hpp>

#include <benchmark/benchmark.h>

#include <algorithm>
#include <numeric>

using namespace steel;

namespace {

void through_a_memory_tile(Program& p) {
  using Data = Array<std::int32_t, dynamic>;
  ObjectFifo<Array<std::int32_t, 256>> in{p, "in"};
  auto out = in.cons().forward("out");
  Runtime{p, [&](In<Data> a, Out<Data> c) {
            in.fill(a);
            out.drain(c);
          }};
}

/// Its arguments are the bytes of a call and the calls of a batch.
void copy(benchmark::State& state) {
  const Device device = Device::open();
  const LoadedDesign run = device.load(compile(device.target(), through_a_memory_tile));
  auto a = device.tensor<std::int32_t>(state.range(0) / 4), c = device.tensor<std::int32_t>(a.shape());
  std::iota(a.begin(), a.end(), 1);
  CallBatch batch;
  for (int call = 0; call < state.range(1); ++call) batch.add(run, a, c);
  batch();
  for ([[maybe_unused]] auto iteration : state) batch();
  state.SetBytesProcessed(state.iterations() * state.range(0) * state.range(1));
  if (!std::ranges::equal(a, c)) state.SkipWithError("the copy differs");
}

void gemm_bfloat16(benchmark::State& state) {
  const Device device = Device::open();
  const ops::Gemm<bfloat16> gemm(device);
  const std::int64_t n = state.range(0);
  auto a = device.tensor<bfloat16>({n, n});
  auto c = device.tensor<float>({n, n});
  std::ranges::fill(a, bfloat16(2.0F));
  const auto weights = gemm.keep(a);
  gemm(a, weights, c);
  for ([[maybe_unused]] auto iteration : state) gemm(a, weights, c);
  state.counters["flops"] = {2.0 * n * n * n, benchmark::Counter::kIsIterationInvariantRate};
  if (std::ranges::count(c, 4.0F * n) != n * n) state.SkipWithError("the product is wrong");
}

}  // namespace

BENCHMARK(copy)->Args({1024, 1})->Args({1024, 16})->Args({16 << 20, 1})->UseRealTime()->Unit(benchmark::kMicrosecond);
BENCHMARK(gemm_bfloat16)->Arg(256)->Arg(2048)->UseRealTime()->Unit(benchmark::kMillisecond);

BENCHMARK_MAIN();
