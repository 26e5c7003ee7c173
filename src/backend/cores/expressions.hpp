#pragma once

#include <steel/ir/code.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace steel::backend {

/// The type that holds a value in a core's source.
const char* held_as(ir::Scalar type);

/// C++ for the pure operations of a program, in which value n is named `vn`.
class Expressions {
 public:
  explicit Expressions(const ir::Code& code);

  [[nodiscard]] std::string of(int index) const;

 private:
  struct Range {
    std::int64_t least;
    std::int64_t most;
  };

  [[nodiscard]] Range unwrapped_range(const ir::Op& op) const;
  [[nodiscard]] std::string wrapping(const ir::Op& op, const char* symbol) const;

  const ir::Code& code_;
  std::vector<Range> ranges_;  ///< of each `int32` value
};

}  // namespace steel::backend
