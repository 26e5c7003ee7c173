#include "backend/timing/sizes.hpp"

#include "backend/timing/charges.hpp"
#include "backend/timing/schedule.hpp"
#include "base/messages.hpp"

#include <steel/base/numbers.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace libsteel::timing {
namespace {

using llvm::Statement;
using Statements = std::span<const Statement>;

/// A core issues a bundle in every cycle. An empty one has 2 bytes, one of a single operation 4, and a full one 16.
constexpr double bundle_bytes = 2, operation_bytes = 2.5;
/// A jump, or a number of more than 10 bits, takes two slots.
constexpr double long_operation_bytes = 5;
constexpr int short_number = 512;
/// The target of a jump starts on such a boundary, and so do a function and the last bundle of a hardware loop.
constexpr int alignment = 16;
/// A hardware loop has its start, its end and its count in registers, which must be set so far before its end.
constexpr double loop_registers = 3, loop_distance = 112;
/// A function that calls others saves so many registers, and restores them.
constexpr int saved_registers = 8;

int operations_in(const Dataflow& flow) {
  int count = 0;
  for (const Dataflow::Node& node : flow.nodes) count += node.step.count;
  return count;
}

class Sizer {
 public:
  Sizer(const llvm::Module& module, const llvm::Function& function, Generation generation)
      : function_(function), values_(module, function), generation_(generation) {}

  /// Adds the functions that it calls to `reached`.
  CodeSize size(std::vector<const llvm::Function*>& reached) {
    CodeSize size;
    double bytes = 0;
    bool calls = false;
    for (const llvm::Block& block : function_.blocks) {
      bytes += is_hardware_loop(values_, block) ? of_loop(block.statements) : of_block(block);
      for (const Statement& statement : block.statements) {
        if (!values_.is_live(statement)) continue;
        bytes += of_constants(statement);
        if (!calls_function(values_, statement)) continue;
        calls = true;
        size.needs_library |= calls_library(values_, statement);
        const llvm::Function* const callee = values_.module().find(statement.callee);
        if (callee != nullptr && std::ranges::count(reached, callee) == 0) reached.push_back(callee);
      }
    }
    if (calls) bytes += 2 * saved_registers * (bundle_bytes + operation_bytes);
    size.bytes = static_cast<int>(base::round_up(std::lround(bytes), alignment));
    return size;
  }

 private:
  /// Each is put in a register once, and a vector of equal numbers is broadcast from there.
  double of_constants(const Statement& statement) {
    double bytes = 0;
    for (const llvm::Operand& operand : statement.operands) {
      const std::optional<std::int64_t> number = operand.integer();
      const bool is_vector = operand.value.starts_with('<') || operand.value.starts_with("splat");
      if ((!number && !is_vector) || !constants_.insert(operand.value).second) continue;
      bytes += number && *number >= -short_number && *number < short_number ? operation_bytes : long_operation_bytes;
      if (is_vector) bytes += operation_bytes;
    }
    return bytes;
  }

  /// A pipeline's prologue, loop and epilogue have a copy of each operation for each stage.
  [[nodiscard]] double of_loop(Statements statements) const {
    const Dataflow flow = make_dataflow(statements, true, values_, generation_);
    const TripCount turns = values_.trip_count(statements.back());
    const LoopSchedule loop = schedule_loop(flow, turns, generation_, false);
    const int hoisted = operations_in(make_dataflow(statements, false, values_, generation_)) - operations_in(flow);
    const auto copies = static_cast<double>(turns.unrolled);
    const double stages = std::ceil(loop.stages / copies), interval = copies * loop.interval;
    const double turn = copies * (operations_in(flow) + loop.spills) * operation_bytes;
    const double body = turn + interval * bundle_bytes;
    const double each_end = (stages - 1) * (turn / 2 + interval * bundle_bytes);
    return std::max(0, hoisted) * operation_bytes + loop_registers * long_operation_bytes +
           std::max(loop_distance, each_end + body + alignment) + each_end + alignment / 2.0;
  }

  [[nodiscard]] double of_block(const llvm::Block& block) const {
    double bytes = alignment / 2.0;
    for (Statements rest = block.statements; !rest.empty();) {
      const auto calls = [&](const Statement& each) { return calls_function(values_, each); };
      const auto count =
          static_cast<std::size_t>(std::ranges::find_if(rest.first(rest.size() - 1), calls) - rest.begin());
      const Statement& last = rest[count];
      const Dataflow flow = make_dataflow(rest.first(count), false, values_, generation_);
      const int jumps = jumps_at(last), arguments = calls(last) ? static_cast<int>(last.operands.size()) : 0;
      // The last operations fill the delay slots of a jump, unless it depends on them.
      const int length = length_of(flow), cycles = std::max(length, jumps * jump_cycles + std::min(length, 1));
      bytes += (operations_in(flow) + arguments) * operation_bytes + cycles * bundle_bytes +
               jumps * long_operation_bytes + (calls(last) ? alignment / 2.0 : 0);
      rest = rest.subspan(count + 1);
    }
    return bytes;
  }

  /// A block falls through into the next. A switch compares its value with each case.
  [[nodiscard]] int jumps_at(const Statement& last) const {
    if (last.opcode == "unreachable") return 0;
    if (last.labels.empty()) return 1;
    const auto next = static_cast<std::size_t>(last.block) + 1;
    const bool falls =
        next < function_.blocks.size() && std::ranges::count(last.labels, function_.blocks[next].label) > 0;
    return static_cast<int>(last.labels.size()) - (falls ? 1 : 0);
  }

  const llvm::Function& function_;
  Values values_;
  Generation generation_;
  std::set<std::string_view> constants_;
};

}  // namespace

CodeSize code_size(std::string_view assembly, std::string_view entry, Generation generation) {
  const llvm::Module module(assembly);
  std::vector<const llvm::Function*> reached{module.find(entry)};
  if (reached[0] == nullptr) fail("the assembly has no function '{}'", entry);
  CodeSize all;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const CodeSize own = Sizer(module, *reached[next], generation).size(reached);
    all = {all.bytes + own.bytes, all.needs_library || own.needs_library};
  }
  return all;
}

}  // namespace libsteel::timing
