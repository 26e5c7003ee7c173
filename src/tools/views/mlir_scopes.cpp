#include "tools/views/mlir_scopes.hpp"

#include <set>

namespace libsteel::views::mlir {
namespace {

using ir::Opcode;
using ir::Scalar;

/// Each value by `format`, whose arguments are its name and its type.
std::string each(const std::vector<Value>& values, const char* format) {
  std::string list;
  for (const Value& value : values) extend(list, fmt::format(fmt::runtime(format), value.name, type_name(value.type)));
  return list;
}

/// "%a, %b : i32, f32"
std::string operands(const std::vector<Value>& values) { return each(values, "{0}") + " : " + each(values, "{1}"); }

std::string jump(const char* label, int opener, const std::vector<Value>& values) {
  return fmt::format("^{}{}{}", label, opener, values.empty() ? "" : "(" + operands(values) + ")");
}

std::string block(const char* label, int opener, const std::vector<Value>& values) {
  return fmt::format("{}{}{}", label, opener, values.empty() ? "" : "(" + each(values, "{0}: {1}") + ")");
}

}  // namespace

Value Scopes::read(State state) {
  const auto found = current_.find(state);
  return found == current_.end() ? arith_.constant(Scalar::i32, 0) : found->second;
}

Scopes::Scope Scopes::survey(int opener) const {
  Scope scope{opener};
  std::set<State> changed;
  for (int at = opener; at < code_.ops[opener].scope_end(); ++at) {
    const ir::Op& op = code_.ops[at];
    if (op.code == Opcode::write && op.a < opener) changed.insert({State::variable, op.a});
    if (op.code == Opcode::acquire || op.code == Opcode::release) changed.insert({State::held, op.slot});
    if (op.code == Opcode::release) changed.insert({State::oldest, op.slot});
    scope.flat = scope.flat || op.code == Opcode::receive || op.code == Opcode::send;
  }
  scope.changed.assign(changed.begin(), changed.end());
  return scope;
}

Scopes::List Scopes::read_all(const Scope& scope) {
  List values;
  values.reserve(scope.changed.size());
  for (const State state : scope.changed) values.push_back(read(state));
  return values;
}

void Scopes::write_all(const Scope& scope, const List& values) {
  for (std::size_t at = 0; at < scope.changed.size(); ++at) write(scope.changed[at], values[at]);
}

Scopes::List Scopes::renamed(List values) {
  for (Value& value : values) value.name = arith_.fresh();
  return values;
}

std::string Scopes::open(int opener, const Value& operand) {
  Scope& scope = open_.emplace_back(survey(opener));
  scope.before = read_all(scope);
  scope.after = renamed(scope.before);
  scope.counter = {arith_.fresh(), code_.ops[opener].type};
  scope.flat ? open_blocks(scope, operand) : open_region(scope, operand);
  return scope.counter.name;
}

void Scopes::close() {
  const Scope& scope = open_.back();
  scope.flat ? close_blocks(scope) : close_region(scope);
  write_all(scope, scope.after);
  open_.pop_back();
}

void Scopes::open_region(const Scope& scope, const Value& operand) {
  const ir::Op& op = code_.ops[scope.opener];
  const bool plain = scope.changed.empty();
  const std::string results = plain ? "" : each(scope.after, "{0}") + " = ";
  const std::string types = plain ? "" : " -> (" + each(scope.after, "{1}") + ")";
  if (op.code == Opcode::when)
    return body_.open(fmt::format("{}scf.if {}{}", results, arith_.cast(operand, Scalar::boolean).name, types));

  const List inside = renamed(scope.before);
  write_all(scope, inside);
  std::string carried;
  for (std::size_t at = 0; at < inside.size(); ++at) extend(carried, inside[at].name + " = " + scope.before[at].name);
  if (!plain) carried = fmt::format(" iter_args({}){}", carried, types);
  if (op.code == Opcode::forever)
    return body_.open(fmt::format("{}scf.for {} = {} to {} step {}{}", results, scope.counter.name, arith_.index(0),
                                  arith_.index(INT64_MAX), arith_.index(1), carried));
  body_.open(fmt::format("{}scf.for {}{} = {} to {} step {}{} : {}", results,
                         ir::traits(op.type).is_signed ? "" : "unsigned ", scope.counter.name,
                         arith_.constant(op.type, 0).name, operand.name, arith_.constant(op.type, 1).name, carried,
                         type_name(op.type)));
}

void Scopes::close_region(const Scope& scope) {
  if (scope.changed.empty()) return body_.close();
  body_.line("scf.yield {}", operands(read_all(scope)));
  const bool branch = code_.ops[scope.opener].code == Opcode::when;
  body_.close(branch ? fmt::format(" else {{ scf.yield {} }}", operands(scope.before)) : "");
}

void Scopes::open_blocks(const Scope& scope, const Value& operand) {
  const ir::Op& op = code_.ops[scope.opener];
  const List inside = renamed(scope.before);
  write_all(scope, inside);
  List entering = scope.before, parameters = inside;
  if (op.code == Opcode::loop) entering.push_back(arith_.constant(op.type, 0)), parameters.push_back(scope.counter);
  body_.line("cf.br {}", jump("test", scope.opener, entering));
  body_.label(block("test", scope.opener, parameters));
  Value goes_on = op.code == Opcode::forever ? arith_.constant(Scalar::boolean, 1) : operand;
  if (op.code == Opcode::loop) goes_on = arith_.binary(Opcode::less, scope.counter, operand);
  body_.line("cf.cond_br {}, ^body{}, {}", arith_.cast(goes_on, Scalar::boolean).name, scope.opener,
             jump("after", scope.opener, inside));
  body_.label(block("body", scope.opener, {}));
}

void Scopes::close_blocks(const Scope& scope) {
  const ir::Op& op = code_.ops[scope.opener];
  List leaving = read_all(scope);
  if (op.code == Opcode::loop)
    leaving.push_back(arith_.binary(Opcode::add, scope.counter, arith_.constant(op.type, 1)));
  body_.line("cf.br {}", jump(op.code == Opcode::when ? "after" : "test", scope.opener, leaving));
  body_.label(block("after", scope.opener, scope.after));
}

}  // namespace libsteel::views::mlir
