// Times on silicon that others have published, for the same work as a row's. Their designs and machines differ.
#include "table.hpp"

#include <map>

namespace libsteel::bench {

std::string published(const std::string& row, Generation generation) {
  // Stock mlir-aie designs on a Ryzen 9 8945HS: AbhiramJayasankar/ryzenai-npu-lab, experiments/013_raw_capabilities.md.
  const auto lab = [](const std::string& time) { return time + " (ryzenai-npu-lab, Ryzen 9 8945HS)"; };
  // Tuned kernels under AMD's proprietary compiler: Taka et al., "Striking the Balance", arXiv:2512.13282.
  const auto taka = [](const std::string& time) { return time + " (Taka et al., best rate)"; };
  // Medians of AMD's own CI: amd/IRON, phoenix/small/latest.csv and krackan/small/latest.csv.
  const auto iron = [](const std::string& time) { return time + " (amd/IRON's CI)"; };

  struct Figures {
    std::string npu1, npu2 = {};
  };
  static const std::map<std::string, Figures> figures = {
      {"call/no_core/4KiB", {lab("132 us")}},
      {"call/core/1MiB", {lab("360 us")}},
      {"call/core/16MiB", {lab("3.14 ms")}},
      {"op/add/4x1024", {lab("153 us")}},
      {"op/add/256x1024", {lab("176 us")}},
      {"op/add/16384x1024", {lab("3.12 ms")}},
      {"op/relu/256x1024", {lab("172 us")}},
      {"op/relu/16384x1024", {lab("2.43 ms")}},
      {"op/gelu/256x1024", {lab("289 us")}},
      {"op/gelu/16384x1024", {lab("9.46 ms")}},
      {"op/softmax/256x1024", {lab("247 us")}},
      {"gemm/bfloat16/256x256x256", {lab("180 us")}},
      {"gemm/bfloat16/1024x1024x1024", {lab("1.36 ms")}},
      {"gemm/bfloat16/2048x2048x2048", {lab("18.1 ms"), iron("7.9 ms")}},
      {"gemm/bfloat16/4096x4096x4096", {taka("43.8 ms at 3.14 TOPS"), taka("9.34 ms at 14.71 TOPS through bfp16")}},
      {"gemm/int8/256x256x256", {lab("173 us")}},
      {"gemm/int8/1024x1024x1024", {lab("737 us")}},
      {"gemm/int8/2048x2048x2048", {lab("6.42 ms")}},
      {"gemm/int8/4096x4096x4096", {taka("30.1 ms at 4.57 TOPS"), taka("5.43 ms at 25.31 TOPS")}},
      {"gemm/int16/1024x1024x1024", {lab("1.88 ms")}},
      {"gemv/bfloat16/8192x2048", {iron("2.44 ms at 13.73 GB/s"), iron("780 us at 43.03 GB/s")}},
  };
  const auto found = figures.find(row);
  if (found == figures.end()) return "";
  const std::string& figure = generation == Generation::npu1 ? found->second.npu1 : found->second.npu2;
  return figure.empty() ? "" : "published: " + figure;
}

}  // namespace libsteel::bench
