#pragma once

#include <steel/ir/element.hpp>

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace libsteel::api {

/// The upper half of a float. Conversion rounds to nearest even, as Eigen's `bfloat16` and steel's cores do.
struct bfloat16 {  // NOLINT(readability-identifier-naming): spelled as in the AIE API
  std::uint16_t bits = 0;

  constexpr bfloat16() = default;
  constexpr explicit bfloat16(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    const bool nan = (wide & 0x7FFFFFFFU) > 0x7F800000U;
    bits = static_cast<std::uint16_t>(nan ? (wide >> 16) | 0x40U : (wide + 0x7FFFU + ((wide >> 16) & 1U)) >> 16);
  }
  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

/// How the device sees a C++ type. Specialize it for a type with the same bits as a scalar.
template <class T>
inline constexpr ir::Scalar scalar_of = [] {
  using ir::Scalar;
  // NOLINTBEGIN(bugprone-branch-clone): discarded branches all look empty
  if constexpr (std::same_as<T, bool>)
    return Scalar::boolean;
  else if constexpr (std::same_as<T, bfloat16>)
    return Scalar::bf16;
  else if constexpr (std::same_as<T, float>)
    return Scalar::f32;
  else if constexpr (std::integral<T>)
    return static_cast<Scalar>(static_cast<int>(Scalar::i8) + 2 * std::countr_zero(sizeof(T)) + std::is_unsigned_v<T>);
  else if constexpr (std::is_class_v<T> && std::is_trivially_copyable_v<T>)
    return Scalar::record;
  else
    return Scalar::none;
  // NOLINTEND(bugprone-branch-clone)
}();

/// What a tensor or an object can hold: an integer, `float`, `bfloat16` or a trivially copyable struct.
template <class T>
concept ElementType = scalar_of<std::remove_cv_t<T>> != ir::Scalar::none;

/// What a traced body can compute with.
template <class T>
concept ScalarType = ElementType<T> && scalar_of<std::remove_cv_t<T>> != ir::Scalar::record;

template <ElementType T>
inline constexpr ir::Element element_of{scalar_of<std::remove_cv_t<T>>, sizeof(T)};

}  // namespace libsteel::api
