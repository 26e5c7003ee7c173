#pragma once

#include "expr/arena.hpp"

#include <steel/expr/function.hpp>

#include <optional>
#include <span>
#include <vector>

namespace libsteel::api::expr::detail {

/// What decides the design for an argument or a result.
struct Signature {
  ir::Element element;
  host::Shape shape;  ///< of rank 0 for an integer
  std::int64_t rows = 1, columns = 1;

  friend bool operator==(const Signature&, const Signature&) = default;
};

/// One design of a function, loaded.
class Executable {
 public:
  /// `signatures` has those of the arguments, and then those of the results.
  Executable(const Device& device, arrays::Compilation& compilation, const Captures& captures,
             std::span<const Signature> signatures);

  void run(std::span<const host::Argument> arguments);

  [[nodiscard]] const Compiled& compiled() const { return compiled_; }
  [[nodiscard]] std::vector<StageTime> stages() const;

 private:
  Device device_;
  Homes homes_;
  /// By argument: a copy that is whole words, if the argument is not.
  std::vector<std::optional<Tensor<std::uint8_t>>> padded_;
  int inputs_ = 0;
  std::vector<std::string> levels_;  ///< the names of each one's tasks
  Compiled compiled_;
  std::vector<host::Argument> passed_;
};

}  // namespace libsteel::api::expr::detail
