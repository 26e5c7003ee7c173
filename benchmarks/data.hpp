#pragma once

#include <steel/host/device.hpp>

#include <cmath>
#include <cstdint>
#include <string>

namespace libsteel::bench {

inline std::string name_of(const host::Shape& shape) {
  std::string name;
  for (int d = 0; d < shape.rank; ++d) name.append(d > 0 ? "x" : "").append(std::to_string(shape.extents[d]));
  return name;
}

/// Uniform within `range` of zero. Outputs start like this too, so their pages are resident and never right by chance.
template <class T>
Tensor<T> random(const Device& device, const host::Shape& shape, float range = std::integral<T> ? 100 : 4) {
  static std::uint64_t state = 1;
  Tensor<T> tensor = device.tensor<T>(shape);
  for (T& each : tensor) {
    state = state * 6364136223846793005 + 1442695040888963407;
    each = static_cast<T>(static_cast<float>(static_cast<std::int32_t>(state >> 32)) * 0x1p-31F * range);
  }
  return tensor;
}

template <class To, class From>
Tensor<To> converted(const Device& device, const Tensor<From>& from) {
  Tensor<To> tensor = device.tensor<To>(from.shape());
  for (To* to = tensor.data(); const From each : from) *to++ = static_cast<To>(static_cast<float>(each));
  return tensor;
}

/// Whether each element is within `share` of its wanted size plus the mean size.
bool close(const auto& got, const auto& want, float share) {
  const auto count = static_cast<std::size_t>(want.size());
  const auto *const ours = got.data(), *const end = ours + got.size();
  const auto* const theirs = want.data();
  if (ours + count != end) return false;
  double sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += std::abs(static_cast<float>(theirs[i]));
  const auto mean = static_cast<float>(sum / static_cast<double>(count));
  for (std::size_t i = 0; i < count; ++i) {
    const auto wanted = static_cast<float>(theirs[i]);
    if (!(std::abs(static_cast<float>(ours[i]) - wanted) <= share * (std::abs(wanted) + mean))) return false;
  }
  return true;
}

/// Two results that were each rounded to bfloat16 once or twice.
inline constexpr float rounded = 0x1p-6F;

}  // namespace libsteel::bench
