#pragma once

#include <cstdint>
#include <span>
#include <vector>

/// The programmable device image: an unsigned partial image that wraps one CDO.
namespace libsteel::formats {

std::vector<std::uint8_t> write_pdi(std::span<const std::uint8_t> cdo);

/// The CDO, as a part of `bytes`. Throws `Error`, naming the cause, on anything but a whole PDI.
std::span<const std::uint8_t> read_pdi(std::span<const std::uint8_t> bytes);

}  // namespace libsteel::formats
