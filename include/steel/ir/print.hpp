#pragma once

#include <steel/ir/evaluate.hpp>
#include <steel/ir/names.hpp>

#include <bit>
#include <cstdint>

/// Code as text, at any stage: `%3` is the value of operation 3, and `#3` is a number.
namespace libsteel::api::ir {

/// A float to seven digits, from its bits.
constexpr Text print_float(std::uint32_t bits) {
  Text out = base::text(bits >> 31 != 0 ? "-" : "");
  bits &= 0x7FFFFFFFU;
  if (bits >= 0x7F800000U) return base::text(out, bits == 0x7F800000U ? "inf" : "nan");
  if (bits == 0) return base::text(out, "0");
  double value = std::bit_cast<float>(bits);
  int power = 0;
  for (; value >= 1e7; ++power) value /= 10;
  for (; value < 1e6; --power) value *= 10;
  auto digits = (static_cast<std::int64_t>(2 * value) + 1) / 2;
  for (; power != 0 && digits % 10 == 0; ++power) digits /= 10;
  if (power > 0 || power < -9) return base::text(out, digits, "e", power);
  Text plain = base::text(digits);
  while (plain.chars.size() <= -power) plain.chars.insert(0, '0');
  if (power < 0) plain.chars.insert(plain.chars.size() + power, '.');
  return base::text(out, plain);
}

constexpr Text print(const Code& code, int index) {
  const Op& op = code.ops[index];
  Text out;
  if (is(op.code, has_value)) out << "%" << index << " = ";
  out << traits(op.code).name;
  if (op.type != Scalar::none) out << " " << traits(op.type).name;
  if (op.code == Opcode::end) return out;
  for_each_operand(code, op, [&](int operand) { out << " %" << operand; });
  if (op.slot >= 0) out << " slot=" << op.slot;
  if (op.code == Opcode::constant && traits(op.type).is_float)
    return base::text(out, " #", print_float(static_cast<std::uint32_t>(op.bits())));
  const bool has_number = op.imm != 0 || (traits(op.code).operands == 0 && op.code != Opcode::argument);
  if (has_number && !is(op.code, opens_scope)) out << " #" << op.imm;
  return out;
}

/// Calls `visit(depth, line)` for each operation. The depth stops growing at 30.
constexpr void for_each_line(const Code& code, const Names& names, auto&& visit) {
  for (int index = 0, depth = 0; index < code.ops.size(); ++index) {
    const Op& op = code.ops[index];
    if (op.code == Opcode::end) --depth;
    visit(depth < 30 ? depth : 30, base::text(print(code, index), names.at(op.where)));
    if (is(op.code, opens_scope)) ++depth;
  }
}

constexpr Text print(const Code& code, const Names& names = {}) {
  Text out;
  for_each_line(code, names, [&](int depth, const Text& line) {
    for (int level = 0; level <= depth; ++level) out << "  ";
    out << line << "\n";
  });
  return out;
}

}  // namespace libsteel::api::ir
