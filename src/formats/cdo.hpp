#pragma once

#include <steel/target/target.hpp>

#include <cstdint>
#include <span>
#include <vector>

/// The configuration data object: the register writes that set an array up.
namespace libsteel::formats {

/// Writes `words` from `address` on. A mask other than all ones goes with a single word.
struct Write {
  std::uint32_t address = 0;
  std::vector<std::uint32_t> words;
  std::uint32_t mask = ~std::uint32_t{0};

  [[nodiscard]] bool masked() const { return mask != ~std::uint32_t{0}; }
  friend bool operator==(const Write&, const Write&) = default;
};

using Configuration = std::vector<Write>;

/// Throws `Error` unless the write has words, and stays in one tile of a partition of `columns` columns.
/// `file` is a phrase for the message, such as "the xclbin".
void check_write(const Write& write, int columns, const char* file);

std::vector<std::uint8_t> write_cdo(const Configuration& configuration);

/// Throws `Error`, naming the cause, on anything but a whole CDO.
Configuration read_cdo(std::span<const std::uint8_t> bytes);

}  // namespace libsteel::formats
