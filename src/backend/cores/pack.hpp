#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace libsteel::backend {

struct PackOptions {
  bool npu = true;
  std::vector<std::string> cpus = {""};  ///< the simulator's cores are built once for each of these `cpu_levels`
};

/// Builds the cores of every design in an image, and returns the package.
std::vector<std::uint8_t> build_package(std::span<const std::uint8_t> image, const PackOptions& options);

}  // namespace libsteel::backend
