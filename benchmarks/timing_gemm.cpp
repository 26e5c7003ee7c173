// What the cycle model predicts for ops::Gemm, and how long it takes to say so.
#include <steel/host/timeline.hpp>
#include <steel/ops/gemm.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

using namespace steel;

namespace {

template <class T>
void speed(const char* type) {
  const Device device = Device::timed(npu2);
  const ops::Gemm<T> gemm{device};
  const auto a = device.tensor<T>({512, 512});
  auto c = device.tensor<kernels::SumOf<T>>({512, 512});
  double best = 1e9;
  for (int run = 0; run < 5; ++run) {
    const auto start = std::chrono::steady_clock::now();
    gemm(a, a, c);
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  fmt::print("512 cubed, {}, 32 cores: simulated with time in {:.1f} ms\n", type, 1e3 * best);
}

/// On the whole blocks nearest to 4096 cubed, as the published rates are.
void rate(Target target, bool tuned, double published) {
  Machine machine = typical_machine(target.generation);
  machine.tuned_kernels = tuned;
  const Device device = Device::timed(target, machine);
  const ops::Gemm<std::int8_t> gemm{device};
  const ops::GemmTiling tiling = gemm.tiling();
  const auto near = [](int unit) { return std::lround(4096.0 / unit) * unit; };
  const long m = near(Target::core_rows * tiling.m), k = near(tiling.run), n = near(target.columns * tiling.n);
  gemm(device.tensor<std::int8_t>({m, k}), device.tensor<std::int8_t>({k, n}), device.tensor<std::int32_t>({m, n}));
  const Timeline timeline = gemm.loaded().timeline();
  fmt::print(
      "npu{}, {} kernels, {} x {} x {} in tiles of {} x {} x {}: predicted {:.3f} TOPS, closed form {:.2f}, "
      "published {}\n  {}\n",
      static_cast<int>(target.generation), tuned ? "tuned" : "Peano's", m, k, n, tiling.m, tiling.k, tiling.n,
      2e-12 * static_cast<double>(m * k * n) / timeline.seconds(),
      2e-3 * machine.clock_ghz * ops::gemm_rate(tiling, steel_kernels::Factors::int8, target, machine), published,
      timeline.bottleneck);
}

}  // namespace

int main() try {
  speed<std::int8_t>("int8");
  speed<bfloat16>("bfloat16");
  // Taka et al., "Striking the Balance", arXiv:2512.13282, with AMD's proprietary compiler.
  for (const bool tuned : {false, true}) {
    rate(npu1, tuned, 4.57);
    rate(npu2, tuned, 25.31);
  }
} catch (const std::exception& error) {
  return std::fprintf(stderr, "%s\n", error.what()), 1;
}
