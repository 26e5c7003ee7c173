#pragma once

#include <bit>
#include <cstdint>

/// IEEE's binary16, as its bits.
namespace libsteel::api::expr::detail {

constexpr bool is_finite_half(std::uint16_t half) { return (half & 0x7C00U) != 0x7C00U; }

constexpr float from_half(std::uint16_t half) {
  const std::uint32_t size = half & 0x7FFFU;
  const std::uint32_t rebiased = (size << 13) + ((is_finite_half(half) ? 112U : 224U) << 23);
  const auto denormal = std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(size)) * 0x1p-24F);
  const std::uint32_t is_denormal = size < 0x400U ? ~0U : 0U;  // a mask, so that loops have no branch
  return std::bit_cast<float>((denormal & is_denormal) | (rebiased & ~is_denormal) | (half & 0x8000U) << 16);
}

/// Rounds to nearest even.
constexpr std::uint16_t to_half(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t sign = bits >> 16 & 0x8000U, size = bits & 0x7FFFFFFFU;
  if (size > 0x7F800000U) return sign | 0x7E00U;
  if (size >= std::bit_cast<std::uint32_t>(65520.0F)) return sign | 0x7C00U;
  // The last place of a float just over one half is worth as much as that of a denormal half.
  if (size < std::bit_cast<std::uint32_t>(0x1p-14F))
    return sign | (std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) & 0x7FFU);
  return sign | (size - (112U << 23) + 0xFFFU + (size >> 13 & 1U)) >> 13;
}

}  // namespace libsteel::api::expr::detail
