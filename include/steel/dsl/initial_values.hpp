#pragma once

#include <steel/base/vec.hpp>
#include <steel/ir/types.hpp>

#include <bit>
#include <cstdint>

namespace steel {

/// An array, span or vector of elements that convert to `T`.
template <class Range, class T>
concept RangeOf = requires(const Range& range) { static_cast<T>(range[0]); };

namespace detail {

template <ElementType T, RangeOf<T> Range>
constexpr base::Vec<std::uint8_t> bytes_of(const Range& values) {
  struct Raw {
    std::uint8_t bytes[sizeof(T)];
  };
  base::Vec<std::uint8_t> bytes;
  for (const auto& value : values) bytes.append(std::bit_cast<Raw>(static_cast<T>(value)).bytes, sizeof(T));
  return bytes;
}

}  // namespace detail
}  // namespace steel
