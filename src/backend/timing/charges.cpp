#include "backend/timing/charges.hpp"

#include "backend/timing/schedule.hpp"

#include <steel/target/cost.hpp>

#include <algorithm>
#include <set>

namespace libsteel::timing {
namespace {

using llvm::Statement;
using Statements = std::span<const Statement>;

/// Of `memcpy` and its like, which work on words.
constexpr double cycles_per_copied_byte = 0.5;
/// A product of 64 bits, a float function of LLVM's, and whatever else only a library does.
constexpr int other_library_cycles = 120;

bool calls_copy(const Statement& statement) {
  return statement.callee.starts_with("llvm.mem") && !inlined_copy(statement);
}

bool jumps_to_itself(const llvm::Block& block) {
  return std::ranges::count(block.statements.back().labels, block.label) > 0;
}

/// Indices are 64 bits wide on the host, and their products are not the kernel's own.
bool is_wide(const Values& values, const llvm::Operand& factor) {
  const Statement* const source = values.definition(factor.value);
  return !factor.integer() && (source == nullptr || (!source->opcode.ends_with("ext") && source->opcode != "phi"));
}

/// The cycles that a core spends in a library for the statement.
int in_library(const Values& values, const Statement& statement) {
  if (statement.operands.empty() || !values.is_live(statement) || converts_bfloat16(statement)) return 0;
  const std::string_view type = statement.operands[0].type;
  const bool doubles = type.find("double") != std::string_view::npos;
  const bool real = doubles || type.find("float") != std::string_view::npos;
  if (statement.callee.starts_with("llvm."))
    return real && !statement.callee.starts_with("llvm.fabs") && !statement.callee.starts_with("llvm.copysign")
               ? other_library_cycles
               : 0;
  if (statement.opcode == "mul" && type.ends_with("i64") &&
      std::ranges::any_of(statement.operands, [&](const auto& factor) { return is_wide(values, factor); }) &&
      !statement.operands[1].integer())
    return other_library_cycles;
  return library_cycles(statement.opcode, doubles) * std::max(1, llvm::vector_bytes(type) / 4);
}

class Pricer {
 public:
  Pricer(const llvm::Module& module, const llvm::Function& function, CoreModel core)
      : module_(module), function_(function), values_(module, function), core_(core) {
    for (const llvm::Block& block : function.blocks) blocks_[block.label] = &block;
  }

  std::vector<Charge> charges() && {
    for (const llvm::Block& block : function_.blocks) {
      const Statements all = block.statements;
      if (is_hardware_loop(values_, block))
        price_loop(all);
      else
        price_block(all, in_inner_loop(block) ? Habit::branching_loop : Habit::latencies);
    }
    return std::move(charges_);
  }

 private:
  /// Whether a way leads back to the block that passes no other loop of a single block.
  [[nodiscard]] bool in_inner_loop(const llvm::Block& block) const {
    std::set<const llvm::Block*> seen;
    for (std::vector<const llvm::Block*> pending{&block}; !pending.empty();) {
      const Statement& jump = pending.back()->statements.back();
      pending.pop_back();
      for (const std::string_view label : jump.labels) {
        const llvm::Block* const next = blocks_.at(label);
        if (next == &block) return true;
        if (!jumps_to_itself(*next) && seen.insert(next).second) pending.push_back(next);
      }
    }
    return false;
  }

  [[nodiscard]] bool leaves(const Statement& statement) const { return calls_function(values_, statement); }

  [[nodiscard]] Place place_of(const Statement& statement) const {
    for (std::string_view at = statement.metadata("!dbg"); !at.empty(); at = module_.field(at, "inlinedAt")) {
      const std::string_view path = module_.field(module_.field(module_.field(at, "scope"), "file"), "filename");
      const std::string_view line = module_.field(at, "line");
      if (path.find("steel/aie/") == std::string_view::npos && path.find("include/c++/") == std::string_view::npos &&
          line != "0")
        return {path.substr(path.rfind('/') + 1), line};
    }
    return {};
  }

  /// Emulated operations are charged for their latencies too. Of the rest, what no slot accounts for goes to `waiting`.
  [[nodiscard]] Charge apportion(const Dataflow& flow, double cycles, Habit waiting, const Statement& last) const {
    const auto is_emulated = [](const Dataflow::Node& node) { return node.habit > Habit::scalar_code; };
    const auto weight = [&](const Dataflow::Node& node) {
      return node.step.count + (is_emulated(node) ? node.step.latency - 1 : 0);
    };
    double emulated = 0, ordinary = 0;
    for (const Dataflow::Node& node : flow.nodes) (is_emulated(node) ? emulated : ordinary) += weight(node);
    const double on_emulated = std::min(emulated, cycles * emulated / std::max(1.0, emulated + ordinary / 2));
    const double on_ordinary = ordinary == 0 ? 0 : std::min<double>(cycles - on_emulated, busiest_slot(flow));

    Charge charge{&last};
    for (const Dataflow::Node& node : flow.nodes)
      charge.cycles[{node.habit, place_of(*node.statement)}] +=
          weight(node) * (is_emulated(node) ? on_emulated / emulated : on_ordinary / ordinary);
    charge.cycles[{waiting, place_of(last)}] += cycles - on_emulated - on_ordinary;
    return charge;
  }

  void price_loop(Statements statements) {
    const Statement& branch = statements.back();
    const Dataflow flow = make_dataflow(statements, true, values_, core_.generation);
    const LoopSchedule loop = schedule_loop(flow, values_.trip_count(branch), core_.generation, core_.tuned);
    charges_.push_back(apportion(flow, loop.interval, loop.limit, branch));
    charges_.push_back({&branch, {{{Habit::latencies, place_of(branch)}, loop.overhead}}, true});
  }

  /// Nothing moves across a call, so the statements between two are scheduled alone.
  void price_block(Statements statements, Habit waiting) {
    while (!statements.empty()) {
      const auto ends_run = [&](const Statement& s) {
        return leaves(s) || (s.is_call() && !s.callee.starts_with("llvm.") && !issued_by(s));
      };
      const auto count = static_cast<std::size_t>(
          std::ranges::find_if(statements.first(statements.size() - 1), ends_run) - statements.begin());
      const Statement& last = statements[count];
      const Dataflow flow = make_dataflow(statements.first(count), false, values_, core_.generation);
      // The last operations fill the delay slots of a jump, unless it depends on them.
      const bool jumps = leaves(last) || last.opcode == "ret" || last.labels.size() > 1;
      // A tuned compiler hides their latencies behind the loops around them.
      const int length = core_.tuned ? busiest_slot(flow) : length_of(flow),
                cycles = jumps ? std::max(length, jump_cycles + std::min(length, 1)) : length;
      charges_.push_back(apportion(flow, cycles, waiting, last));
      price_callee(last);
      statements = statements.subspan(count + 1);
    }
  }

  /// For a callee that has no charges of its own.
  void price_callee(const Statement& call) {
    const auto charge = [&](Habit habit, double cycles, llvm::Operand times = {}) {
      charges_.push_back({&call, {{{habit, place_of(call)}, cycles}}, false, times});
    };
    if (const int cycles = in_library(values_, call); cycles > 0) charge(Habit::library_calls, cycles);
    if (calls_copy(call)) charge(Habit::scalar_code, cycles_per_copied_byte, {"i64", call.operands[2].value});
    if (call.callee == "steel_prebuilt_call")
      charge(Habit::prebuilt_code, cost::scalar_access, {"i64", call.operands[0].value});
  }

  const llvm::Module& module_;
  const llvm::Function& function_;
  Values values_;
  CoreModel core_;
  std::map<std::string_view, const llvm::Block*> blocks_;
  std::vector<Charge> charges_;
};

}  // namespace

bool is_opaque(const llvm::Function& function) {
  return function.header.find(R"(section ".text.steel_opaque")") != std::string_view::npos;
}

bool calls_library(const Values& values, const Statement& statement) {
  return in_library(values, statement) > 0 || calls_copy(statement);
}

bool calls_function(const Values& values, const Statement& statement) {
  if (calls_library(values, statement)) return true;
  const llvm::Function* const callee = values.module().find(statement.callee);
  return statement.is_call() && !statement.callee.starts_with("llvm.") && (callee == nullptr || !is_opaque(*callee));
}

bool is_hardware_loop(const Values& values, const llvm::Block& block) {
  return jumps_to_itself(block) &&
         std::ranges::none_of(block.statements, [&](const Statement& each) { return calls_function(values, each); });
}

std::vector<Charge> charges_of(const llvm::Module& module, const llvm::Function& function, CoreModel core) {
  return Pricer(module, function, core).charges();
}

}  // namespace libsteel::timing
