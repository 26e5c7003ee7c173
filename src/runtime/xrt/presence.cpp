#include "runtime/xrt/npu.hpp"

#include <filesystem>
#include <fstream>

namespace libsteel::npu {
namespace {

namespace fs = std::filesystem;

std::string first_word(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

bool is_npu(const fs::path& device) {
  if (first_word(device / "vendor") != "0x1022") return false;
  const std::string id = first_word(device / "device");
  return id == "0x1502" || id == "0x17f0";
}

}  // namespace

void require_driver() {
  std::error_code ignored;
  for (const fs::directory_entry& device : fs::directory_iterator("/sys/bus/pci/devices", ignored)) {
    if (!is_npu(device)) continue;
    if (fs::exists(device.path() / "accel", ignored)) return;
    fail(
        "this machine has an NPU, but the amdxdna driver has not taken it; that needs Linux 6.14 or later, and the "
        "NPU's firmware");
  }
  fail("this machine has no Ryzen AI NPU");
}

std::optional<Target> target_named(std::string_view name) {
  // The driver's numbers are not steel's, and its npu10 is no npu1.
  if (name == "RyzenAI-npu1" || name.starts_with("NPU Phoenix")) return npu1;
  for (const char* exact : {"RyzenAI-npu4", "RyzenAI-npu5", "RyzenAI-npu6"})
    if (name == exact) return npu2;
  for (const char* family : {"NPU Strix", "NPU Krackan", "NPU Gorgon Point"})
    if (name.starts_with(family)) return npu2;
  return std::nullopt;
}

}  // namespace libsteel::npu
