// What the library is told about one parameter of a kernel.
#pragma once

#include <stdint.h>

namespace steel_adf {

enum class Direction : uint8_t { in, out, inout };
enum class Form : uint8_t { stream, buffer, window, parameter };

struct Sample {
  enum class Kind : uint8_t { signed_integer, unsigned_integer, floating, accumulator };

  Kind kind = Kind::signed_integer;
  unsigned number_bytes = 4;
  unsigned numbers = 1;  ///< two, if it is complex

  [[nodiscard]] constexpr unsigned bytes() const { return number_bytes * numbers; }
  bool operator==(const Sample&) const = default;
};

struct PortType {
  Direction direction = Direction::in;
  Form form = Form::stream;
  Sample sample = {};
  unsigned samples = 0;  ///< in a block; 0 if the graph says
  unsigned margin = 0;
  bool async = false;
};

}  // namespace steel_adf
