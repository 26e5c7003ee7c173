#pragma once

#include "backend/timing/llvm_text.hpp"
#include "backend/timing/prices.hpp"
#include "backend/timing/values.hpp"

#include <map>
#include <string_view>
#include <vector>

namespace libsteel::timing {

/// The core that runs the code, and how well its compiler schedules.
struct CoreModel {
  Generation generation;
  bool tuned = false;  ///< as `Machine::tuned_kernels`
};

/// A line of the user's source, outside the AIE API.
struct Place {
  std::string_view file, line;
  auto operator<=>(const Place&) const = default;
};

/// The cycles that are due each time that a core reaches a statement.
struct Charge {
  const llvm::Statement* before;
  std::map<std::pair<Habit, Place>, double> cycles{};
  bool on_entry = false;     ///< they are due only in the first turn of the statement's loop
  llvm::Operand times = {};  ///< or as many times as this integer says
};

/// Whether the function stands for one of the core's instructions, and is not itself the core's code.
bool is_opaque(const llvm::Function& function);

/// Whether a core does the statement in a function of Peano's libraries.
bool calls_library(const Values& values, const llvm::Statement& statement);
/// Whether it calls any function for it.
bool calls_function(const Values& values, const llvm::Statement& statement);
/// Whether the block is a whole loop without a call, which the core can count and Peano can pipeline.
bool is_hardware_loop(const Values& values, const llvm::Block& block);

std::vector<Charge> charges_of(const llvm::Module& module, const llvm::Function& function, CoreModel core);

}  // namespace libsteel::timing
