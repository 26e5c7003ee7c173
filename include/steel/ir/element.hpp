#pragma once

#include <steel/base/text.hpp>
#include <steel/base/vec.hpp>

#include <cstdint>

namespace libsteel::api::ir {

using base::Text;
using base::Vec;

/// `record` is a user's struct, which only kernels look into. Images store these numbers: add at the end.
enum class Scalar : std::uint8_t { none, boolean, i8, u8, i16, u16, i32, u32, i64, u64, bf16, f32, record };

struct ScalarTraits {
  const char* name;
  const char* cpp;  ///< in a core's source
  int bytes;
  bool is_signed;
  bool is_float;
};

inline constexpr ScalarTraits scalar_traits[] = {
    {"none", "void", 0, false, false},       {"bool", "bool", 1, false, false},
    {"int8", "int8_t", 1, true, false},      {"uint8", "uint8_t", 1, false, false},
    {"int16", "int16_t", 2, true, false},    {"uint16", "uint16_t", 2, false, false},
    {"int32", "int32_t", 4, true, false},    {"uint32", "uint32_t", 4, false, false},
    {"int64", "int64_t", 8, true, false},    {"uint64", "uint64_t", 8, false, false},
    {"bfloat16", "bfloat16", 2, true, true}, {"float", "float", 4, true, true},
    {"struct", "void", 0, false, false},
};
constexpr const ScalarTraits& traits(Scalar scalar) { return scalar_traits[static_cast<int>(scalar)]; }

struct Element {
  Scalar scalar = Scalar::none;
  int bytes = 0;

  friend constexpr bool operator==(Element, Element) = default;
  friend constexpr Text& operator<<(Text& out, Element element) {
    out << traits(element.scalar).name;
    return element.scalar == Scalar::record ? out << " of " << element.bytes << " bytes" : out;
  }
};

/// An extent that is known only at the call.
inline constexpr std::int64_t dynamic_extent = -1;

}  // namespace libsteel::api::ir
