// What the cycle model predicts for whole models, and what they cost the host.
#include "models.hpp"

#include <steel/target/tile.hpp>

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

using namespace steel;
using namespace models;

namespace {

/// Each core's program must fit, as on an NPU.
constexpr expr::FunctionOptions options{.precision = Precision::bfp16, .program_bytes = libsteel::hw::program_bytes};

template <class T>
Tensor<T> noise(const Device& device, std::int64_t rows, std::int64_t columns) {
  auto tensor = device.tensor<T>({rows, columns});
  as_matrix(tensor) = (expr::RealMatrix::Random(rows, columns) * (sizeof(T) == 1 ? 100 : 1)).template cast<T>();
  return tensor;
}

double measured(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The seconds of one call on a timed device, with its dispatches and waits.
double predicted(const Device& device, const auto& run, auto&&... arguments) {
  const double before = device.usage().seconds;
  run(arguments...);
  return device.usage().seconds - before;
}

void report(Target target, std::string_view work, const std::string& figure, std::string_view beside) {
  fmt::print("npu{}  {:<44} {:<16} {}\n", static_cast<int>(target.generation), work, figure,
             target.generation == Generation::npu2 ? beside : "");
  std::fflush(stdout);
}

std::string milliseconds(double seconds) { return fmt::format("{:.3f} ms", 1e3 * seconds); }

void on_the_host() {
  const Llama llama{16};
  const Device device = Device::simulator(npu2);
  const auto x = noise<float>(device, 1, Llama::width);
  auto logits = device.tensor<float>({1, Llama::vocabulary});
  std::int64_t bytes = 0;
  const auto compile = [&](const auto& run) {
    return measured([&] { bytes = run.compiled(x, 2047, logits)[0].captured.back().shape.count(); });
  };
  const double first = compile(expr::Function{device, llama.function(1)});
  const expr::Function run{device, llama.function(1)};
  const double again = compile(run);
  run(x, 2046, logits);
  const double token = measured([&] { run(x, 2047, logits); });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("Llama-3.2-1B, measured here: compiled in {:.2f} s with repacking, and in {:.2f} s without (target 1 s)\n",
             first, again);
  fmt::print("  a token is simulated in {:.2f} s (target 1 s); peak memory is {:.2f} times the weights (target 1.3)\n",
             token, 1024.0 * static_cast<double>(usage.ru_maxrss) / static_cast<double>(bytes));
}

/// Each call ends at a context of 2048.
double llama(Target target, int layers, int tokens, int results) {
  const Llama model{layers};
  const Device device = Device::timed(target);
  return predicted(device, expr::Function{device, model.function(results), options},
                   noise<float>(device, tokens, Llama::width), 2048 - tokens,
                   device.tensor<float>({results, Llama::vocabulary}));
}

void tokens(Target target) {
  const auto rate = [&](int count) { return fmt::format("{:.1f} tokens/s", count / llama(target, 16, count, count)); };
  report(target, "Llama-3.2-1B in Q4_0, a token", rate(1), "target 60, published 62.7 on 55 GB/s");
  report(target, "four tokens in one call", rate(4), "target 130, published 62.7 one by one");
}

void prompt(Target target) {
  // Simulating all the layers takes many minutes, and each costs the same.
  const double one = llama(target, 1, 2048, 1), two = llama(target, 2, 2048, 1);
  report(target, "its prompt of 2048, from 1 and 2 layers", milliseconds(one + 15 * (two - one)),
         "target 450 ms, published 890");
}

void encoder(Target target) {
  const Encoder model{12};
  const Device device = Device::timed(target);
  const double seconds =
      predicted(device, expr::Function{device, model.function(), options}, noise<float>(device, 1024, Encoder::width),
                device.tensor<float>({1024, Encoder::width}));
  report(target, "a 12-layer encoder, 1024 x 768", milliseconds(seconds), "target 40 ms, published 142");
}

template <class Block>
void block(Target target, std::string_view name) {
  const Device device = Device::timed(target);
  const double seconds =
      predicted(device, expr::Function{device, Block{}, options}, noise<std::int8_t>(device, 56 * 56, Block::channels),
                device.tensor<std::int8_t>({56 * 56, Block::channels}));
  report(target, name, milliseconds(seconds), "target 0.4 ms");
}

/// An int8 product of two arguments, against the greater of the least times that the multipliers and DRAM allow.
void product(Target target, std::int64_t m, std::int64_t k, std::int64_t n) {
  const Machine machine = typical_machine(target.generation);
  const Device device = Device::timed(target);
  const expr::Function run{device, [](auto a, auto b) { return matmul(a, b); }};
  const double seconds = predicted(device, run, noise<std::int8_t>(device, m, k), noise<std::int8_t>(device, k, n),
                                   device.tensor<std::int32_t>({m, n})) -
                         1e-6 * machine.dispatch_us;
  const double each_cycle = (target.generation == Generation::npu1 ? 256 : 512) * target.columns * Target::core_rows;
  const double least = 1e-9 * std::max(static_cast<double>(m * k * n) / each_cycle / machine.clock_ghz,
                                       static_cast<double>(std::max((m + n) * k, 4 * m * n)) / machine.dram_gb_per_s);
  report(target, fmt::format("int8 product of {} x {} x {}", m, k, n),
         fmt::format("{:.0f}% of its limit", 100 * least / seconds), "target 70%");
}

}  // namespace

/// An argument picks the parts whose name holds it.
int main(int count, char** arguments) try {
  const auto wanted = [&](std::string_view part) { return count < 2 || part.find(arguments[1]) != part.npos; };
  if (wanted("host")) on_the_host();
  // docs/performance.md names the sources of the published figures.
  for (const Target target : {npu2, npu1}) {
    if (wanted("tokens")) tokens(target);
    if (wanted("prompt")) prompt(target);
    if (wanted("encoder")) encoder(target);
    if (wanted("blocks")) {
      block<Bottleneck>(target, "a ResNet-50 bottleneck, 56 x 56 x 256");
      block<InvertedResidual>(target, "a MobileNetV2 block, 56 x 56 x 24");
    }
    if (wanted("products")) {
      product(target, 1009, 2003, 1511);
      product(target, 16, 4096, 4096);
      product(target, 128, 4096, 4096);
    }
  }
} catch (const std::exception& error) {
  return std::fprintf(stderr, "%s\n", error.what()), 1;
}
