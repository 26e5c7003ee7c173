#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

/// The file that holds an image with its machine code. docs/packages.md describes it.
namespace libsteel::formats {

/// A `kernel_state` part is empty: it says that a kernel of its design has static data that it can change.
enum class PartKind : std::uint32_t { image = 1, xclbin = 2, simulator_core = 3, kernel_state = 4 };

/// It views its bytes.
struct Part {
  PartKind kind = PartKind::image;
  std::span<const std::uint8_t> content;
  std::uint32_t design = 0;  ///< indexes the image's designs
  // Of a core for the simulator:
  std::uint32_t program = 0;
  std::uint32_t services_bytes = 0;  ///< the size of the `SteelCoreServices` that it expects
  std::string_view cpu = {};         ///< the level of the instruction set that it needs; empty for the lowest
};

bool looks_like_package(std::span<const std::uint8_t> bytes);

std::vector<std::uint8_t> write_package(std::span<const Part> parts);

/// The parts of known kinds, of which the first is the image. Throws `Error`, naming the cause, on anything but a whole
/// package.
std::vector<Part> read_package(std::span<const std::uint8_t> bytes);

}  // namespace libsteel::formats
