#pragma once

#include "formats/cdo.hpp"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace libsteel::formats {

/// What an xclbin says. It does not name its generation of NPU: the instruction stream does.
struct Xclbin {
  std::string kernel = "MLIR_AIE";
  int columns = 0;
  std::vector<int> start_columns;
  int buffers = 5;  ///< host buffers that the kernel declares
  Configuration configuration;

  friend bool operator==(const Xclbin&, const Xclbin&) = default;
};

bool looks_like_xclbin(std::span<const std::uint8_t> bytes);

/// Deterministic: the UUIDs are hashes of the content. Throws `Error` on a value that the format cannot hold.
std::vector<std::uint8_t> write_xclbin(const Xclbin& xclbin);

/// Throws `Error`, naming the cause, on anything but a whole xclbin for an NPU. A file that `write_xclbin` made is
/// also checked against its hash.
Xclbin read_xclbin(std::span<const std::uint8_t> bytes);

}  // namespace libsteel::formats
