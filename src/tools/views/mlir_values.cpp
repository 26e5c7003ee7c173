#include "tools/views/mlir_values.hpp"

#include <steel/ir/evaluate.hpp>

#include <bit>

namespace libsteel::views::mlir {
namespace {

using ir::Opcode;
using ir::Scalar;

int bits_of(Scalar type) { return type == Scalar::boolean ? 1 : 8 * ir::traits(type).bytes; }

/// The dialect's name for an operation, or for the predicate of a comparison.
const char* name_of(Opcode code, Scalar type) {
  struct Names {
    const char *if_signed, *if_unsigned, *if_float;
  };
  static const std::map<Opcode, Names> all{
      {Opcode::add, {"addi", "addi", "addf"}},
      {Opcode::subtract, {"subi", "subi", "subf"}},
      {Opcode::multiply, {"muli", "muli", "mulf"}},
      {Opcode::divide, {"divsi", "divui", "divf"}},
      {Opcode::remainder, {"remsi", "remui", "remf"}},
      {Opcode::bit_and, {"andi", "andi", "andi"}},
      {Opcode::bit_or, {"ori", "ori", "ori"}},
      {Opcode::bit_xor, {"xori", "xori", "xori"}},
      {Opcode::shift_left, {"shli", "shli", "shli"}},
      {Opcode::shift_right, {"shrsi", "shrui", "shrsi"}},
      {Opcode::equal, {"eq", "eq", "oeq"}},
      {Opcode::not_equal, {"ne", "ne", "une"}},
      {Opcode::less, {"slt", "ult", "olt"}},
      {Opcode::less_equal, {"sle", "ule", "ole"}},
  };
  const Names& names = all.at(code);
  if (ir::traits(type).is_float) return names.if_float;
  return ir::traits(type).is_signed ? names.if_signed : names.if_unsigned;
}

}  // namespace

std::string Values::emit(std::string_view operation) {
  std::string name = fresh();
  body_.line("{} = {}", name, operation);
  return name;
}

std::string Values::hoist(const std::string& literal, const char* type) {
  std::string name = fmt::format("%c{}_{}", literal, type);
  constants_[name] = fmt::format("{} : {}", literal, type);
  return name;
}

void Values::write_constants(Lines& out) const {
  for (const auto& [name, constant] : constants_) out.line("{} = arith.constant {}", name, constant);
}

Value Values::constant(Scalar type, std::int64_t number) {
  if (!ir::traits(type).is_float) return {hoist(std::to_string(ir::wrap(type, number)), type_name(type)), type};
  return cast({hoist(fmt::format("0x{:08X}", static_cast<std::uint32_t>(number)), "f32"), Scalar::f32}, type);
}

Value Values::apply(const char* operation, const Value& a, const Value& b) {
  return {emit(fmt::format("arith.{} {}, {} : {}", operation, a.name, b.name, type_name(a.type))), a.type};
}

Value Values::convert(const char* operation, const Value& from, Scalar to) {
  return {emit(fmt::format("arith.{} {} : {} to {}", operation, from.name, type_name(from.type), type_name(to))), to};
}

Value Values::compare(const char* predicate, const Value& a, const Value& b) {
  const std::string operation = fmt::format("{} {},", ir::traits(a.type).is_float ? "cmpf" : "cmpi", predicate);
  return {apply(operation.c_str(), a, b).name, Scalar::boolean};
}

Value Values::select(const Value& condition, const Value& yes, const Value& no) {
  const std::string test = cast(condition, Scalar::boolean).name;
  return {emit(fmt::format("arith.select {}, {}, {} : {}", test, yes.name, no.name, type_name(yes.type))), yes.type};
}

/// The dialect leaves division by 0 undefined, and that of the least number by -1. So both divide by 1 instead.
Value Values::divide(Opcode code, const Value& a, const Value& b) {
  const bool quotient = code == Opcode::divide;
  const char* operation = name_of(code, a.type);
  const bool safe = constants_.contains(b.name) && !b.name.starts_with("%c0_") && !b.name.starts_with("%c-1_");
  if (safe || ir::traits(a.type).is_float) return apply(operation, a, b);
  const Value zero = constant(a.type, 0), one = constant(a.type, 1);
  const Value by_zero = compare("eq", b, zero);
  Value top = a, bottom = select(by_zero, one, b);
  if (ir::traits(a.type).is_signed) {
    const Value negates = compare("eq", b, constant(a.type, -1));
    top = select(negates, apply("subi", zero, a), a);
    bottom = select(negates, one, bottom);
  }
  return select(by_zero, quotient ? zero : a, apply(operation, top, bottom));
}

Value Values::binary(Opcode code, const Value& a, const Value& b) {
  if (code == Opcode::minimum) return select(binary(Opcode::less, b, a), b, a);
  if (code == Opcode::maximum) return select(binary(Opcode::less, a, b), b, a);
  if (code == Opcode::divide || code == Opcode::remainder) return divide(code, a, b);
  const char* const name = name_of(code, a.type);
  if (code == Opcode::shift_left || code == Opcode::shift_right)
    return apply(name, a, apply("andi", b, constant(a.type, bits_of(a.type) - 1)));
  return ir::is(code, ir::comparison) ? compare(name, a, b) : apply(name, a, b);
}

/// Saturates, and turns NaN into 0.
Value Values::truncate(const Value& real, Scalar to) {
  const bool is_signed = ir::traits(to).is_signed;
  const std::uint64_t most = ~std::uint64_t{0} >> (64 - bits_of(to) + (is_signed ? 1 : 0));
  const auto limit = [&](const char* predicate, float edge, std::uint64_t value, const Value& otherwise) {
    const Value beyond = compare(predicate, real, constant(Scalar::f32, std::bit_cast<std::uint32_t>(edge)));
    return select(beyond, constant(to, static_cast<std::int64_t>(value)), otherwise);
  };
  Value result = convert(is_signed ? "fptosi" : "fptoui", real, to);
  result = limit("oge", static_cast<float>(most), most, result);
  result = limit("ole", is_signed ? static_cast<float>(static_cast<std::int64_t>(~most)) : 0.0F, ~most, result);
  return limit("uno", 0, 0, result);
}

Value Values::cast(const Value& from, Scalar to) {
  if (from.type == to) return from;
  if (from.type == Scalar::bf16) return cast(convert("extf", from, Scalar::f32), to);
  if (to == Scalar::bf16) return convert("truncf", cast(from, Scalar::f32), to);
  if (to == Scalar::boolean) return binary(Opcode::not_equal, from, constant(from.type, 0));
  if (from.type == Scalar::f32) return truncate(from, to);
  const bool is_signed = ir::traits(from.type).is_signed;
  if (to == Scalar::f32) return convert(is_signed ? "sitofp" : "uitofp", from, to);
  if (bits_of(to) == bits_of(from.type)) return {from.name, to};
  if (bits_of(to) < bits_of(from.type)) return convert("trunci", from, to);
  return convert(is_signed ? "extsi" : "extui", from, to);
}

Value Values::from_word(const Value& word, Scalar to) {
  if (to == Scalar::f32) return convert("bitcast", word, to);
  if (to != Scalar::bf16) return cast(word, to);
  return convert("bitcast", cast(apply("shrui", word, constant(Scalar::u32, 16)), Scalar::u16), to);
}

Value Values::to_word(const Value& from) {
  if (from.type == Scalar::f32) return convert("bitcast", from, Scalar::u32);
  if (from.type != Scalar::bf16) return cast(from, Scalar::u32);
  const Value bits = cast(convert("bitcast", from, Scalar::u16), Scalar::u32);
  return apply("shli", bits, constant(Scalar::u32, 16));
}

}  // namespace libsteel::views::mlir
