// The simulator alone, on designs written register by register. Each ratio has its baseline in the same run.
#include "sim/rig.hpp"
#include "timing.hpp"

#include <benchmark/benchmark.h>

#include <cstring>

using namespace steel;
using namespace steel::test;

namespace {

struct Bench {
  Rig rig;
  sim::Simulator simulator;
  Words in, out;

  Bench(Rig design, std::size_t words)
      : rig(std::move(design)), simulator(rig.setup), in(counting(words)), out(words) {}
  void operator()() { run(simulator, rig, {&in, &out}); }
};

void against_memcpy(benchmark::State& state, Bench& bench) {
  const auto copy = [&] {
    benchmark::DoNotOptimize(std::memcpy(bench.out.data(), bench.in.data(), bench.in.size() * 4));
  };
  state.counters["of_memcpy"] = speed_over(state, [&] { bench(); }, copy);
}

void passthrough_64_mib(benchmark::State& state) {
  constexpr std::size_t words = 16 << 20;
  Bench bench(pipelines(1, 1, {Program::copy, 1024}, words / 1024), words);
  against_memcpy(state, bench);
}

/// Through a memory tile that turns 64 by 64 bfloat16 into blocks of 4 by 8, as a matrix product's does.
void blocked_layout(benchmark::State& state) {
  constexpr std::int64_t words = 1 << 17;
  Descriptor blocks = linear(own_words, 2048);
  std::ranges::copy(std::array{4, 4, 8}, blocks.wrap);
  std::ranges::copy(std::array{1, 32, 4, 128}, blocks.step);
  Rig rig;
  rig.relay(linear(own_words, 2048), blocks);
  rig.round_trip(words, words);
  Bench bench(rig, words);
  against_memcpy(state, bench);
}

void objects_of_64_bytes(benchmark::State& state) {
  constexpr std::size_t objects = 16384;
  Bench bench(pipelines(1, 1, {Program::copy, 16}, objects), objects * 16);
  while (state.KeepRunningBatch(objects)) bench();
}

void call_on_1_kib(benchmark::State& state) {
  Bench bench(pipelines(1, 1, {Program::copy, 256}, 1), 256);
  for ([[maybe_unused]] auto iteration : state) bench();
}

void set_up(benchmark::State& state) {
  const auto cores = static_cast<int>(state.range(0));
  const Rig rig = pipelines((cores + 3) / 4, std::min(cores, 4), {Program::copy, 256}, 1);
  for ([[maybe_unused]] auto iteration : state)
    state.SetIterationTime(seconds([&, kept = std::make_shared<std::unique_ptr<sim::Simulator>>()] {
      *kept = std::make_unique<sim::Simulator>(rig.setup);
    }));
}

/// 32 cores; the arguments are the bytes of an object, and the rounds of arithmetic on each.
void two_threads(benchmark::State& state) {
  constexpr std::size_t objects = 128;
  const auto words = static_cast<std::uint32_t>(state.range(0) / 4);
  Rig rig = pipelines(8, 4, {Program::churn, words, static_cast<std::uint32_t>(state.range(1))}, objects);
  rig.setup.threads = 1;
  Bench one(rig, 8 * objects * words);
  rig.setup.threads = 2;
  Bench two(rig, 8 * objects * words);
  state.counters["of_one_thread"] = speed_over(state, [&] { two(); }, [&] { one(); });
  state.counters["ns_per_kernel_call"] = seconds([&] { one(); }) * 1e9 / (32 * objects);
}

}  // namespace

BENCHMARK(passthrough_64_mib)->UseManualTime()->Unit(benchmark::kMillisecond);
BENCHMARK(blocked_layout)->UseManualTime()->Unit(benchmark::kMicrosecond);
BENCHMARK(objects_of_64_bytes);
BENCHMARK(call_on_1_kib)->Unit(benchmark::kMicrosecond);
BENCHMARK(set_up)->Arg(1)->Arg(32)->UseManualTime()->Unit(benchmark::kMillisecond);
BENCHMARK(two_threads)->ArgsProduct({{256, 4096}, {0, 1200}})->UseManualTime()->Unit(benchmark::kMillisecond);
BENCHMARK_MAIN();
