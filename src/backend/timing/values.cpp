#include "backend/timing/values.hpp"

#include <algorithm>

namespace libsteel::timing {
namespace {

using llvm::Statement;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool has_effect(const Statement& statement) {
  if (statement.callee.starts_with("llvm.")) return statement.callee.starts_with("llvm.mem");
  if (statement.is_call()) return !issued_by(statement);
  return statement.result.empty() || statement.text.find(" volatile ") != std::string_view::npos;
}

}  // namespace

std::optional<Issued> issued_by(const Statement& statement) {
  // The mangled name of `instruction_a<Kind, Size, ...>`, or of `instruction_b`.
  constexpr std::string_view function = "_ZN9steel_aie13instruction_", kind = "InstructionE", size = "ELj";
  const std::string_view name = statement.callee;
  if (!name.starts_with(function)) return std::nullopt;
  const auto after = [&](std::string_view mark) {
    return llvm::Operand{{}, name.substr(name.find(mark) + mark.size())}.integer().value_or(0);
  };
  return Issued{static_cast<steel_aie::Instruction>(after(kind)), static_cast<int>(after(size))};
}

std::optional<int> inlined_copy(const Statement& statement) {
  constexpr int longest = 256;
  const std::optional<std::int64_t> bytes =
      statement.callee.starts_with("llvm.mem") ? statement.operands[2].integer() : std::nullopt;
  return bytes && *bytes <= longest ? std::optional(static_cast<int>(*bytes)) : std::nullopt;
}

bool is_renaming(const Statement& statement) {
  return is_one_of(statement.opcode, {"bitcast", "shufflevector", "freeze", "zext", "sext", "trunc", "ptrtoint",
                                      "inttoptr", "extractvalue", "insertvalue"});
}

bool converts_bfloat16(const Statement& statement) {
  return is_one_of(statement.opcode, {"fpext", "fptrunc"}) &&
         statement.text.find(" bfloat") != std::string_view::npos &&
         statement.text.find(" double") == std::string_view::npos;
}

Values::Values(const llvm::Module& module, const llvm::Function& function) : module_(module) {
  for (const llvm::Operand& parameter : function.parameters)
    if (parameter.type.find("noalias") != std::string_view::npos) restricted_.insert(parameter.value);
  for (const llvm::Block& block : function.blocks)
    for (const Statement& statement : block.statements)
      if (!statement.result.empty()) definitions_[statement.result] = &statement;
  for (const llvm::Block& block : function.blocks)
    for (const Statement& statement : block.statements)
      if (has_effect(statement)) mark_live(statement);
}

void Values::mark_live(const Statement& root) {
  for (std::vector<const Statement*> pending{&root}; !pending.empty();) {
    const Statement* const user = pending.back();
    pending.pop_back();
    if (!live_.insert(user).second) continue;
    for (const llvm::Operand& operand : user->operands) {
      if (const Statement* const used = definition(operand.value)) {
        users_.emplace(operand.value, user);
        pending.push_back(used);
      }
    }
  }
}

const Statement* Values::definition(std::string_view value) const {
  const auto found = definitions_.find(value);
  return found == definitions_.end() ? nullptr : found->second;
}

std::vector<const Statement*> Values::users(const Statement& statement) const {
  std::vector<const Statement*> found;
  std::unordered_set<const Statement*> seen;
  for (std::vector<const Statement*> pending{&statement}; !pending.empty();) {
    auto [use, end] = users_.equal_range(pending.back()->result);
    pending.pop_back();
    for (; use != end; ++use)
      if (seen.insert(use->second).second) (is_renaming(*use->second) ? pending : found).push_back(use->second);
  }
  return found;
}

Bank Values::bank(std::string_view value, Generation generation) const {
  std::unordered_set<const Statement*> seen;
  for (std::vector<std::string_view> pending{value}; !pending.empty();) {
    const Statement* const source = definition(pending.back());
    pending.pop_back();
    if (source == nullptr || !seen.insert(source).second) continue;
    const std::optional<Issued> issued = issued_by(*source);
    if (issued && issued->instruction != steel_aie::Instruction::join)
      return price_of(issued->instruction, issued->size, generation).result;
    if (issued || is_renaming(*source) || source->opcode == "phi" || source->opcode == "select")
      for (const llvm::Operand& operand : source->operands) pending.push_back(operand.value);
  }
  return Bank::any;
}

Values::Address Values::address(std::string_view pointer) const {
  const Statement* const step = definition(pointer);
  if (step == nullptr || step->opcode != "getelementptr" || step->operands.size() != 3) return {pointer};
  const std::optional<std::int64_t> index = step->operands[2].integer();
  if (!index) return {pointer};
  const Address from = address(step->operands[1].value);
  return {from.pointer, from.offset + *index * llvm::bytes_of(step->operands[0].type)};
}

std::string_view Values::object(std::string_view pointer) const {
  std::unordered_set<std::string_view> seen, objects;
  for (std::vector<std::string_view> pending{pointer}; !pending.empty();) {
    const std::string_view value = pending.back();
    pending.pop_back();
    if (!seen.insert(value).second) continue;
    const Statement* const source = definition(value);
    const std::string_view opcode = source == nullptr ? "" : source->opcode;
    if (opcode == "getelementptr") {
      pending.push_back(source->operands[1].value);
    } else if (opcode == "phi" || opcode == "select") {
      for (std::size_t at = opcode == "select" ? 1 : 0; at < source->operands.size(); ++at)
        pending.push_back(source->operands[at].value);
    } else {
      objects.insert(value);
    }
  }
  return objects.size() == 1 ? *objects.begin() : pointer;
}

bool Values::are_apart(std::string_view first, std::string_view second) const {
  const std::string_view a = object(first), b = object(second);
  const auto is_private = [&](std::string_view object) {
    const Statement* const source = definition(object);
    return restricted_.contains(object) || (source != nullptr && source->opcode == "alloca");
  };
  return a != b && (is_private(a) || is_private(b) || (a.starts_with('@') && b.starts_with('@')));
}

bool Values::scopes_differ(const Statement& first, const Statement& second) const {
  const auto excludes = [&](const Statement& one, const Statement& other) {
    const std::vector<std::string_view> own = module_.members(one.metadata("!alias.scope"));
    const std::vector<std::string_view> excluded = module_.members(other.metadata("!noalias"));
    return std::ranges::find_first_of(own, excluded) != own.end();
  };
  return excludes(first, second) || excludes(second, first);
}

/// Finds `counter = phi(start, counter + step)`, where the counter plus a constant is compared with another.
std::optional<std::int64_t> Values::constant_turns(const Statement& branch) const {
  const Statement* const test = branch.operands.empty() ? nullptr : definition(branch.operands[0].value);
  if (test == nullptr || test->opcode != "icmp") return std::nullopt;
  const Statement* counter = definition(test->operands[0].value);
  std::optional<std::int64_t> ahead = 0;
  if (counter != nullptr && (counter->opcode == "add" || counter->opcode == "or")) {
    ahead = counter->operands[1].integer();
    counter = definition(counter->operands[0].value);
  }
  if (counter == nullptr || counter->opcode != "phi") return std::nullopt;
  std::optional<std::int64_t> start, step;
  for (const llvm::Operand& incoming : counter->operands) {
    const Statement* const next = definition(incoming.value);
    if (next != nullptr && next->opcode == "add") step = next->operands[1].integer();
    if (next == nullptr) start = incoming.integer();
  }
  const std::optional<std::int64_t> limit = test->operands[1].integer();
  if (!ahead || !start || !step || !limit || *step == 0) return std::nullopt;
  return (*limit - *ahead - *start + *step - (*step > 0 ? 1 : -1)) / *step + 1;
}

/// Some hints lie in a node that is meant for the loop after its vectorization.
std::optional<std::int64_t> Values::hint(std::string_view node, std::string_view name) const {
  const std::vector<std::string_view> members = module_.members(node);
  if (members.size() == 2 && members[0] == name)
    return llvm::Operand{{}, members[1].substr(members[1].find(' ') + 1)}.integer();
  for (const std::string_view member : members)
    if (const std::optional<std::int64_t> found = member == node ? std::nullopt : hint(member, name)) return found;
  return std::nullopt;
}

TripCount Values::trip_count(const Statement& branch) const {
  const std::string_view loop = branch.metadata("!llvm.loop");
  // Peano's `min_iteration_count` arrives, plus one, as a count of interleaving, which means nothing else here.
  const std::int64_t hinted = hint(loop, R"(!"llvm.loop.interleave.count")").value_or(1) - 1;
  return {std::max<std::int64_t>(constant_turns(branch).value_or(hinted), 0),
          hint(loop, R"(!"llvm.loop.unroll.count")").value_or(1)};
}

}  // namespace libsteel::timing
