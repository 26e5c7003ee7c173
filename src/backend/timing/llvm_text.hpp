#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

/// Reads as much of LLVM's assembly language as the cycle model needs. Everything here views the text.
namespace libsteel::timing::llvm {

struct Operand {
  std::string_view type;   ///< with its attributes; empty where the syntax leaves it out
  std::string_view value;  ///< "%name", "@name" or a constant

  [[nodiscard]] std::optional<std::int64_t> integer() const;
};

/// The size of a vector type, or 0 for any other.
int vector_bytes(std::string_view type);
/// The size of a vector or a scalar type.
int bytes_of(std::string_view type);

struct Statement {
  std::string_view text;
  std::string_view result{}, opcode{};
  std::string_view callee{};               ///< without its "@"; empty if the call is indirect
  std::vector<Operand> operands{};         ///< a load's first is its type alone, and so is a getelementptr's
  std::vector<std::string_view> labels{};  ///< that it may jump to; for a phi, where each operand comes from
  int block = 0;

  [[nodiscard]] bool is_call() const { return opcode == "call" || opcode == "invoke"; }
  /// The node that is attached as `kind`, such as "!dbg"; or nothing.
  [[nodiscard]] std::string_view metadata(std::string_view kind) const;
};

struct Block {
  std::string label;  ///< without its "%"
  std::vector<Statement> statements;
};

struct Function {
  std::string_view header, name;
  std::vector<Operand> parameters;
  std::vector<Block> blocks;
};

class Module {
 public:
  explicit Module(std::string_view text);

  [[nodiscard]] const std::vector<Function>& functions() const { return functions_; }
  /// The function, if the module defines it.
  [[nodiscard]] const Function* find(std::string_view name) const;

  /// The definition of a metadata node such as "!12", or nothing.
  [[nodiscard]] std::string_view node(std::string_view name) const;
  /// The value of `key:` in a node of debug information, without its quotes.
  [[nodiscard]] std::string_view field(std::string_view name, std::string_view key) const;
  /// The nodes that a tuple lists.
  [[nodiscard]] std::vector<std::string_view> members(std::string_view name) const;

 private:
  std::vector<Function> functions_;
  std::unordered_map<std::string_view, std::size_t> function_indices_;
  std::unordered_map<std::string_view, std::string_view> nodes_;
};

}  // namespace libsteel::timing::llvm
