#pragma once

#include "backend/timing/llvm_text.hpp"
#include "backend/timing/prices.hpp"

#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace libsteel::timing {

/// A call through which the host's AIE API names one of the core's instructions.
struct Issued {
  steel_aie::Instruction instruction;
  int size;
};
std::optional<Issued> issued_by(const llvm::Statement& statement);

/// The bytes of a `memcpy` or `memset` that is short enough to become loads and stores.
std::optional<int> inlined_copy(const llvm::Statement& statement);

/// Whether the statement only gives its operands another type or order, which costs a core nothing.
bool is_renaming(const llvm::Statement& statement);
/// Whether it converts a scalar between bfloat16 and float, for which a core needs no library.
bool converts_bfloat16(const llvm::Statement& statement);

/// What a loop's code and its hints say about its turns.
struct TripCount {
  std::int64_t least = 0;     ///< 0 if nothing is known
  std::int64_t unrolled = 1;  ///< by a hint that the host's optimizer has not acted on
};

/// What can be told about the values of one function: their definitions and uses, and what pointers point into.
class Values {
 public:
  Values(const llvm::Module& module, const llvm::Function& function);

  [[nodiscard]] const llvm::Module& module() const { return module_; }
  /// Null for a parameter, a global or a constant.
  [[nodiscard]] const llvm::Statement* definition(std::string_view value) const;
  /// Whether a core would do it. The simulator's checks, and what they alone need, are left out.
  [[nodiscard]] bool is_live(const llvm::Statement& statement) const { return live_.contains(&statement); }
  /// The live statements that use a result, as it is or renamed.
  [[nodiscard]] std::vector<const llvm::Statement*> users(const llvm::Statement& statement) const;
  /// The kind of register in which a vector is made.
  [[nodiscard]] Bank bank(std::string_view value, Generation generation) const;

  /// A pointer as an earlier value plus a constant.
  struct Address {
    std::string_view pointer;
    std::int64_t offset = 0;
  };
  [[nodiscard]] Address address(std::string_view pointer) const;
  /// The parameter, array or global that a pointer points into, or else the value that is all that is known of it.
  [[nodiscard]] std::string_view object(std::string_view pointer) const;
  /// Whether a compiler can tell that two pointers lead into different objects.
  [[nodiscard]] bool are_apart(std::string_view first, std::string_view second) const;
  /// The same for two accesses, from the `__restrict` parameters of a function that was inlined.
  [[nodiscard]] bool scopes_differ(const llvm::Statement& first, const llvm::Statement& second) const;

  /// Of the loop that `branch` closes.
  [[nodiscard]] TripCount trip_count(const llvm::Statement& branch) const;

 private:
  void mark_live(const llvm::Statement& root);
  [[nodiscard]] std::optional<std::int64_t> hint(std::string_view node, std::string_view name) const;
  [[nodiscard]] std::optional<std::int64_t> constant_turns(const llvm::Statement& branch) const;

  const llvm::Module& module_;
  std::unordered_set<std::string_view> restricted_;
  std::unordered_map<std::string_view, const llvm::Statement*> definitions_;
  std::unordered_multimap<std::string_view, const llvm::Statement*> users_;
  std::unordered_set<const llvm::Statement*> live_;
};

}  // namespace libsteel::timing
