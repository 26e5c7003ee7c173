#pragma once

#include <steel/compiler/analysis/ranges.hpp>

#include <string>

namespace libsteel::backend {

/// The type that holds a value in a core's source.
const char* held_as(ir::Scalar type);

/// C++ for the pure operations of a program, in which value n is named `vn`.
class Expressions {
 public:
  explicit Expressions(const ir::Code& code);

  [[nodiscard]] std::string of(int index) const;

 private:
  [[nodiscard]] std::string wrapping(const ir::Op& op, const char* symbol) const;

  const ir::Code& code_;
  base::Vec<passes::Range> ranges_;  ///< of each `int32` value
};

}  // namespace libsteel::backend
