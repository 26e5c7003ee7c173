#pragma once

#include <steel/base/namespace.hpp>

#include <cstdint>

namespace libsteel::api {

/// How a matrix unit multiplies reals.
enum class Precision : std::uint8_t {
  full,   ///< as `bfloat16`
  bfp16,  ///< in block floating point, which only npu2 has: eight numbers share an exponent
};

}  // namespace libsteel::api
