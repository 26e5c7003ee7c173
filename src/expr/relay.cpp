#include "expr/relay.hpp"

#include "base/messages.hpp"
#include "runtime/layout.hpp"
#include "runtime/signature.hpp"
#include "runtime/staging.hpp"
#include "runtime/trace/join.hpp"

#include <algorithm>
#include <map>

namespace libsteel::api::expr::detail {
namespace {

ir::Argument declared(const Signature& signature, ir::Access access) {
  ir::Argument argument;
  argument.access = signature.shape.rank == 0 ? ir::Access::scalar : access;
  argument.element = signature.element;
  for (int axis = 0; axis < signature.shape.rank; ++axis) argument.shape.push(ir::dynamic_extent);
  return argument;
}

ir::Sequence sequence_of(std::span<const Signature> signatures, int inputs) {
  ir::Sequence sequence;
  sequence.name = base::text(host::default_sequence);
  for (const Signature& signature : signatures)
    sequence.arguments.push(declared(signature, sequence.arguments.size() < inputs ? ir::Access::in : ir::Access::out));
  return sequence;
}

}  // namespace

std::vector<std::int64_t> numbers_of(std::span<const host::Argument> arguments) {
  std::vector<Signature> signatures;
  for (const host::Argument& argument : arguments)
    signatures.push_back({argument.shape.rank == 0 ? element_of<std::int32_t> : argument.element, argument.shape});
  std::vector<std::int64_t> extents, numbers;
  host::match_arguments(sequence_of(signatures, static_cast<int>(signatures.size())), arguments, extents);
  for (std::size_t at = 0; const host::Argument& argument : arguments) {
    numbers.push_back(argument.shape.rank == 0 ? extents[at] : 0);
    at += std::max(argument.shape.rank, 1);
  }
  return numbers;
}

Relay::Relay(const Device& device, arrays::Compilation& whole, const Captures& captures,
             std::span<const Signature> signatures) {
  if (!whole.plan.tasks.empty()) legs_.push_back({{device, whole, captures, signatures}, {}, whole.program_bytes});
}

Relay::Relay(const Device& device, const arrays::Compilation& whole, const arrays::Cut& cut,
             const arrays::Settings& settings, const Captures& captures, std::span<const Signature> signatures)
    // If each part housed its own caches, they would lie in more tensors than a later function could take.
    : homes_(find_homes(device, whole, captures, INT32_MAX)),
      call_(sequence_of(signatures, static_cast<int>(signatures.size()) - whole.results().size())) {
  Formulas formulas = whole.formulas();
  for (const auto& [holds, message] : whole.requirements())
    conditions_.push_back({holds.formula(), holds.constant(), message});
  for (int index = static_cast<int>(signatures.size()) - whole.results().size(); const auto& node : whole.results()) {
    const std::int64_t rows = signatures[index++].rows - node.rows.constant();
    if (node.rows.is_constant()) continue;
    const int wanted = formulas.add({.type = ir::Scalar::i64, .imm = rows}, 0);
    conditions_.push_back({formulas.add({ir::Opcode::equal, ir::Scalar::i64, node.rows.formula(), wanted}, 0), 0,
                           base::text("argument ", index, " must have as many rows as the function gives")});
  }
  formulas_ = formulas.ops;

  std::vector<Signature> all(signatures.begin(), signatures.end());
  carry(device, cut, all);
  for (const arrays::Part& part : cut.parts) {
    arrays::Compilation compilation{part.module, part.inputs, settings};
    if (compilation.plan.tasks.empty()) continue;
    std::vector<Signature> own;
    for (const int place : part.passed) own.push_back(all[place]);
    legs_.push_back({{device, compilation, captures, own}, part.passed, compilation.program_bytes});
  }
}

/// A value takes the memory of one of its size that no later part reads.
void Relay::carry(const Device& device, const arrays::Cut& cut, std::vector<Signature>& signatures) {
  const int first = static_cast<int>(signatures.size());
  for (const Input& value : cut.carried)
    signatures.push_back(
        {{value.type, arrays::bytes_of(value.type)}, {value.rows, value.columns}, value.rows, value.columns});
  places_.resize(signatures.size());
  std::vector<const arrays::Part*> last_part(signatures.size());
  for (const arrays::Part& part : cut.parts)
    for (const int place : part.passed) last_part[place] = &part;

  std::multimap<std::int64_t, const void*> unused;
  const auto bytes_at = [&](int place) { return signatures[place].shape.count() * signatures[place].element.bytes; };
  for (const arrays::Part& part : cut.parts) {
    for (const int place : part.passed) {
      if (place < first || places_[place].data != nullptr) continue;
      const auto known = unused.extract(bytes_at(place));
      const void* const data =
          known ? known.mapped() : memory_.emplace_back(device.tensor<std::uint8_t>(bytes_at(place))).data();
      places_[place] = host::packed_at(data, signatures[place].element, signatures[place].shape);
    }
    for (const int place : part.passed)
      if (place >= first && last_part[place] == &part) unused.emplace(bytes_at(place), places_[place].data);
  }
}

void Relay::check(std::span<const host::Argument> arguments) const {
  std::vector<std::int64_t> extents, values;
  host::match_arguments(call_, arguments, extents);
  host::check_outputs_apart(call_, arguments);
  const std::vector<std::int64_t> numbers = numbers_of(arguments);
  for (const ir::Op& op : formulas_)
    values.push_back(op.code == ir::Opcode::constant ? op.bits()
                     : op.code == ir::Opcode::extent
                         ? numbers[op.slot]
                         : ir::evaluate(op.code, op.type, op.type, values[op.a], values[op.b], 0));
  for (const Condition& condition : conditions_)
    if (values[condition.formula] + condition.constant == 0) fail("the call is refused: {}", condition.message);
}

void Relay::run(std::span<const host::Argument> arguments) {
  if (places_.empty()) {
    for (Leg& leg : legs_) leg.executable.run(arguments);
    return;
  }
  check(arguments);
  std::ranges::copy(arguments, places_.begin());
  std::vector<host::Argument> passed;
  for (Leg& leg : legs_) {
    passed.clear();
    for (const int place : leg.passed) passed.push_back(places_[place]);
    leg.executable.run(passed);
  }
}

std::vector<Compiled> Relay::compiled() const {
  std::vector<Compiled> all;
  for (const Leg& leg : legs_) all.emplace_back(leg.executable.compiled()).program_bytes = leg.program_bytes;
  return all;
}

void Relay::demand_work() const {
  if (legs_.empty()) fail("a Function has a timeline only after a call that does some work");
}

Timeline Relay::timeline() const {
  demand_work();
  Timeline whole = legs_.front().executable.compiled().design.timeline();
  for (auto leg = std::next(legs_.begin()); leg != legs_.end(); ++leg) {
    Timeline next = leg->executable.compiled().design.timeline();
    whole.fifos = next.fifos = {};  // each design has its own
    host::append(whole, next);
  }
  return whole;
}

std::vector<StageTime> Relay::stages() const {
  demand_work();
  std::vector<StageTime> all;
  for (const Leg& leg : legs_) std::ranges::move(leg.executable.stages(), std::back_inserter(all));
  return all;
}

}  // namespace libsteel::api::expr::detail
