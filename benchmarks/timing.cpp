// Scores the cycle model against published measurements of silicon. With `fitted`, it shows only the rows that may be
// used to fit a constant.
#include "timing_designs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

using namespace steel;
using namespace libsteel::test;

namespace {

double predict(const Measurement& row) {
  const Computer& on = row.computer;
  const int size = row.sizes[0], lanes = row.sizes[1];
  switch (row.subject) {
    case Subject::product:
      return one_call(row);
    case Subject::scale:
      return size == 0 ? scalar_scale(on) : one_call(row);
    case Subject::tuned_gemm:
      return on.target == npu1 ? tuned_gemm<Tiles{80, 88, 96, 1, 352}>(row)
                               : tuned_gemm<Tiles{96, 64, 96, 1, 384}>(row);
    case Subject::whole_array:
      return stock_gemm(row);
    case Subject::dma_copy:
      return streamed<std::int32_t, 1>(on, size / 4, lanes, nullptr).seconds();
    case Subject::core_copy:
      return streamed<std::int32_t, 1>(on, size / 4, lanes, kernels::copy<std::int32_t>).seconds();
    case Subject::add:
      return streamed<bfloat16, 2>(on, size, lanes, kernels::add<bfloat16>).seconds();
    case Subject::multiply:
      return streamed<bfloat16, 2>(on, size, lanes, kernels::mul<bfloat16>).seconds();
    default:
      return streamed<bfloat16, 1>(on, size, lanes, kernels::relu<bfloat16>).seconds();
  }
}

void score(bool which) {
  constexpr const char* subjects[] = {"product",   "scale", "tuned gemm", "whole array", "DMA copy",
                                      "core copy", "add",   "multiply",   "relu"};
  constexpr const char* types[] = {"", "i8", "i8>i16", "i8>i32", "i16", "i16>i32", "i32", "bf16", "bf16>f32"};
  std::vector<double> errors;
  for (const Measurement& row : measurements) {
    if (row.fitted != which) continue;
    const double predicted = predict(row), error = 100 * (predicted / row.value - 1);
    errors.push_back(std::abs(error));
    std::string sizes;
    for (const auto size : row.sizes)
      if (size != 0) sizes.append(std::to_string(size)).append(" ");
    fmt::print("{:11} {:8} {:16} npu{} {:4} GHz  measured {:<9.4g} predicted {:<9.4g} {:+6.1f}%  {}\n",
               subjects[static_cast<int>(row.subject)], types[static_cast<int>(row.types)], sizes,
               static_cast<int>(row.computer.target.generation), row.computer.machine.clock_ghz, row.value, predicted,
               error, row.source);
  }
  std::ranges::sort(errors);
  fmt::print("{} {} rows: median error {:.1f}%, worst {:.1f}%\n\n", errors.size(), which ? "fitted" : "held-out",
             (errors[errors.size() / 2] + errors[(errors.size() - 1) / 2]) / 2, errors.back());
}

}  // namespace

int main(int count, char** arguments) try {
  score(fitted);
  if (count < 2 || std::string_view(arguments[1]) != "fitted") score(held_out);
} catch (const std::exception& error) {
  return std::fprintf(stderr, "%s\n", error.what()), 1;
}
