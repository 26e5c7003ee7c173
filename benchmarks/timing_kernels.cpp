// The predicted cycles of stock kernels, beside those that AMD measured for its own.
#include "stock_designs.hpp"

#include <steel/host/device.hpp>
#include <steel/host/timeline.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

using namespace libsteel;

namespace {

struct Row {
  const char* kernel;
  int amds[2];  ///< on npu1 and npu2, or 0
  const char* note = "";
};

// Xilinx/mlir-aie, kernel-checks/npu1/runs and kernel-checks/npu2/runs.
constexpr Row rows[] = {
    {"gelu_bfloat16_1024", {12522, 8542}, "correctly rounded; 1813 and 337 with only an absolute bound"},
    {"silu_bfloat16_1024", {896, 186}, "only an absolute bound"},
    {"sigmoid_bfloat16_1024", {952, 118}, "only an absolute bound"},
    {"tanh_bfloat16_1024", {729, 510}, "within 5 ulp"},
    {"exp_bfloat16_1024", {1068, 1853}, "within 109 ulp; correctly rounded"},
    {"softmax_bfloat16_1024_1024", {5871, 4264}, "within 2 ulp"},
    {"rms_norm_bfloat16_1024_1024", {429, 308}, "without a gain"},
    {"layer_norm_bfloat16_1024_1024", {503, 380}, "without a gain or a bias"},
    {"rope_bfloat16_1024", {261, 167}},
    {"matvec_bfloat16_32_256", {1285, 788}},
    {"matvec_quantized_panels_4_32_256", {0, 2010}},
    {"matvec_quantized_4_32_256", {0, 2010}},
    {"matmul_bfloat16_64_32_64", {1881, 5497}},
    {"matmul_int8_64_32_64", {1449, 605}},
    {"matmul_bfp16_64_64_64", {0, 1469}},
};

/// Of one call, from its first instruction to its return; or 0 if the target lacks the kernel.
double predicted(Target target, std::string_view kernel) {
  const std::vector<bench::StockDesign> designs = bench::stock_kernels(target);
  const auto design = std::ranges::find(designs, kernel, &bench::StockDesign::name);
  if (design == designs.end()) return 0;
  const LoadedDesign run = Device::timed(target).load(design->compile(target));
  std::int32_t sent[] = {0}, received[] = {0};
  run(sent, received);
  double cycles = 0;
  for (const Timeline timeline = run.timeline(); const Timeline::Habit& habit : timeline.habits)
    if (!habit.kernel.empty() && !habit.kernel.ends_with("_region")) cycles += habit.cycles;
  return cycles / bench::kernel_calls;
}

}  // namespace

int main() try {
  fmt::print("{:34} {:>16} {:>16}\n", "cycles of one call", "npu1: steel, AMD", "npu2: steel, AMD");
  const auto cell = [](double cycles) { return cycles == 0 ? std::string("-") : fmt::format("{:.0f}", cycles); };
  for (const Row& row : rows)
    fmt::print("{:34} {:>8}{:>8} {:>8}{:>8}  {}\n", row.kernel, cell(predicted(npu1, row.kernel)), cell(row.amds[0]),
               cell(predicted(npu2, row.kernel)), cell(row.amds[1]), row.note);
  fmt::print("steel's are predicted, and AMD's were measured on silicon. The notes are about AMD's kernels.\n");
} catch (const std::exception& error) {
  return std::fprintf(stderr, "%s\n", error.what()), 1;
}
