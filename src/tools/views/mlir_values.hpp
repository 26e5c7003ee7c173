#pragma once

#include "tools/views/mlir_symbols.hpp"

#include <map>

namespace libsteel::views::mlir {

/// A value's name, with its '%', and its type.
struct Value {
  std::string name;
  ir::Scalar type = ir::Scalar::none;
};

/// Writes one core's arithmetic in the `arith` dialect, with the IR's meaning where the dialect leaves one open.
class Values {
 public:
  explicit Values(Lines& body) : body_(body) {}

  /// The constants that the body uses. They must come before it.
  void write_constants(Lines& out) const;

  std::string fresh() { return fmt::format("%{}", count_++); }
  /// Writes an operation, and returns the name of its result.
  std::string emit(std::string_view operation);

  /// For a floating-point type, `number` is the bits of a float.
  Value constant(ir::Scalar type, std::int64_t number);
  std::string index(std::int64_t number) { return hoist(std::to_string(number), "index"); }

  /// For the opcodes from `add` to `less_equal`.
  Value binary(ir::Opcode code, const Value& a, const Value& b);
  Value select(const Value& condition, const Value& yes, const Value& no);
  Value cast(const Value& from, ir::Scalar to);
  /// Between a value and the 32 bits that stand for it in a stream or a parameter.
  Value from_word(const Value& word, ir::Scalar to);
  Value to_word(const Value& from);

 private:
  std::string hoist(const std::string& literal, const char* type);
  Value apply(const char* operation, const Value& a, const Value& b);
  Value convert(const char* operation, const Value& from, ir::Scalar to);
  Value compare(const char* predicate, const Value& a, const Value& b);
  Value divide(ir::Opcode code, const Value& a, const Value& b);
  Value truncate(const Value& real, ir::Scalar to);

  Lines& body_;
  std::map<std::string, std::string> constants_;  ///< by name, such as "1 : i32"
  int count_ = 0;
};

}  // namespace libsteel::views::mlir
