#pragma once

#include "expr/compiler/cut.hpp"
#include "expr/executable.hpp"

#include <list>

namespace libsteel::api::expr::detail {

/// The designs of a function, which a call runs one after the other, and the tensors that pass between them.
class Relay {
 public:
  /// For a function that fits one design. `signatures` has those of its arguments, and then those of its results.
  Relay(const Device& device, arrays::Compilation& whole, const Captures& captures,
        std::span<const Signature> signatures);
  /// For one that does not.
  Relay(const Device& device, const arrays::Compilation& whole, const arrays::Cut& cut,
        const arrays::Settings& settings, const Captures& captures, std::span<const Signature> signatures);

  /// A call that any part would refuse is refused before the first has run.
  void run(std::span<const host::Argument> arguments);

  [[nodiscard]] std::vector<Compiled> compiled() const;
  [[nodiscard]] Timeline timeline() const;
  [[nodiscard]] std::vector<StageTime> stages() const;

 private:
  struct Leg {
    Executable executable;
    Vec<int> passed;  ///< as a part's; empty for all of the call's arguments
    int program_bytes = 0;
  };
  /// It holds unless the formula's value, plus the constant, is 0.
  struct Condition {
    int formula = -1;
    std::int64_t constant = 0;
    Text message;
  };

  void carry(const Device& device, const arrays::Cut& cut, std::vector<Signature>& signatures);
  void check(std::span<const host::Argument> arguments) const;
  void demand_work() const;

  std::list<Leg> legs_;

  // Only a function that is cut has these.
  Homes homes_;
  ir::Sequence call_;  ///< declares its arguments and results
  Vec<ir::Op> formulas_;
  std::vector<Condition> conditions_;
  std::vector<Tensor<std::uint8_t>> memory_;
  std::vector<host::Argument> places_;  ///< what a part's `passed` indexes
};

/// The values of a call's integer arguments, by argument; 0 for any other. Throws `Error` if one is no `int32`.
std::vector<std::int64_t> numbers_of(std::span<const host::Argument> arguments);

}  // namespace libsteel::api::expr::detail
