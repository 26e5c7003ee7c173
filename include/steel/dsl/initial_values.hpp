#pragma once

#include <steel/base/vec.hpp>
#include <steel/dsl/value.hpp>

#include <array>  // for std::begin
#include <bit>
#include <cstdint>

namespace libsteel::api {

/// A list in braces, an array, a span or a vector of elements that convert to `T`.
template <class Range, class T>
concept RangeOf = requires(const Range& range) { static_cast<T>(*std::begin(range)); };

}  // namespace libsteel::api

namespace libsteel::detail {

template <ElementType T, RangeOf<T> Range>
constexpr base::Vec<std::uint8_t> bytes_of(const Range& values) {
  struct Raw {
    std::uint8_t bytes[sizeof(T)];
  };
  base::Vec<std::uint8_t> bytes;
  for (const auto& value : values) bytes.append(std::bit_cast<Raw>(converted<T>(value)).bytes, sizeof(T));
  return bytes;
}

}  // namespace libsteel::detail
