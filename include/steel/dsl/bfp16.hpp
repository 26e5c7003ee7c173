#pragma once

#include <steel/base/numbers.hpp>

#include <array>
#include <bit>
#include <cstdint>

namespace libsteel::api {

/// Eight numbers that share an exponent, as npu2's `bfp16ebs8` lies in memory. An array of these feeds a kernel that
/// takes a `bfp16ebs8*`.
struct Bfp16Block {
  static constexpr int size = 8;

  std::uint8_t exponent = 0;  ///< that of the largest number, biased as a float's
  std::int8_t mantissas[size] = {};

  /// Rounds finite numbers to nearest even, as a core does in that mode. A mantissa stops at 127.
  static constexpr Bfp16Block of(const std::array<float, size>& values) {
    Bfp16Block block;
    for (const float value : values)
      block.exponent =
          base::larger(block.exponent, static_cast<std::uint8_t>(std::bit_cast<std::uint32_t>(value) >> 23));
    for (int i = 0; i < size; ++i) {
      constexpr double drops_fraction = 0x1.8p52;
      const double rounded = (values[i] / block.step() + drops_fraction) - drops_fraction;
      block.mantissas[i] = static_cast<std::int8_t>(rounded >= -128 && rounded < 127 ? rounded
                                                    : rounded < 0                    ? -128
                                                                                     : 127);
    }
    return block;
  }

  constexpr float operator[](int index) const { return static_cast<float>(mantissas[index] * step()); }

  /// What a mantissa of 1 stands for.
  [[nodiscard]] constexpr double step() const {
    return std::bit_cast<double>((std::uint64_t{exponent} + 1023 - 133) << 52);
  }
};

}  // namespace libsteel::api
