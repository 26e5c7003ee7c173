// The type-erased half of `Function`.
#include "base/messages.hpp"
#include "expr/executable.hpp"

#include <steel/host/timeline.hpp>

#include <algorithm>
#include <list>

namespace libsteel::api::expr::detail {
namespace {

/// Each holds an array's configuration and its scratch.
constexpr std::size_t most_kept = 8;

Signature signature_of(const Passed& passed) {
  const host::Shape& shape = passed.argument.shape;
  const ir::Element element = passed.argument.element;
  if (shape.rank == 0)
    return ir::is_integer(element.scalar) ? Signature{element_of<std::int32_t>, {}} : Signature{element, 1};
  Signature signature{element, shape, 1, shape.extents[shape.rank - 1]};
  for (int axis = 0; axis + 1 < shape.rank; ++axis) signature.rows *= shape.extents[axis];
  if (shape.rank == 1 && passed.is_column) std::swap(signature.rows, signature.columns);
  return signature;
}

/// Makes the module give each real result in the type of the caller's tensor.
void convert_results(Module& module, std::span<const Signature> results) {
  const auto given = std::ranges::count(module.main.ops, ir::Opcode::result, &ir::Op::code);
  if (given != std::ssize(results))
    fail("the function gives {}, but the call has room for {}", base::counted(given, "result"), results.size());
  Vec<ir::Op>& ops = module.main.ops;
  for (int id = 0, count = ops.size(); id < count; ++id) {
    const ir::Op result = ops[id];
    if (result.code != ir::Opcode::result) continue;
    const ir::Scalar wanted = results[result.imm].element.scalar;
    const bool converts = wanted == ir::Scalar::f32 || wanted == ir::Scalar::bf16
                              ? ir::traits(result.type).is_float
                              : wanted == result.type || (wanted == ir::Scalar::i32 && result.type == ir::Scalar::i8);
    if (!converts || results[result.imm].shape.rank == 0)
      fail("result {} of the function holds {}, so it needs a tensor of that", result.imm + 1,
           ir::traits(result.type).name);
    // A rounding that only served the result is left out.
    const int value = result.type == ir::Scalar::bf16 ? ops[result.a].a : result.a;
    ops[id] = {.type = ir::Scalar::i32};
    ops.push({.code = ir::Opcode::result,
              .type = wanted,
              .a = ops[value].type == wanted ? value : ops.push({ir::Opcode::cast, wanted, value}),
              .imm = result.imm});
  }
}

/// Rows that depend on an integer argument are the call's to check.
void check_results(const Vec<arrays::Node>& given, std::span<const Signature> passed) {
  for (int index = 0; index < given.size(); ++index) {
    const Signature& room = passed[index];
    const arrays::Node& result = given[index];
    const bool is_flat = room.shape.rank == 1 && result.rows.is_constant();
    if (is_flat ? result.rows * result.columns == room.shape.count()
                : result.columns == room.columns && (result.rows == room.rows || !result.rows.is_constant()))
      continue;
    fail("result {} of the function is {}, but its tensor has shape {}", index + 1,
         base::text(static_cast<const Extents&>(result)), room.shape);
  }
}

struct Entry {
  std::vector<Signature> signatures;
  Captures captures;
  std::optional<Executable> executable;  ///< none if the function has nothing to do
};

struct RunnerState final : host::Shared {
  RunnerState(const Device& on, const FunctionOptions& given) : device(on), options(given) {}

  /// Sets `arguments` too.
  Entry& entry_for(const Runner::Tracer& tracer, std::span<const Passed> passed) {
    signatures.clear();
    arguments.clear();
    for (const Passed& each : passed) {
      signatures.push_back(signature_of(each));
      arguments.push_back(each.argument);
      if (each.argument.shape.rank == 0) arguments.back().shape = signatures.back().shape;
    }
    const auto known = std::ranges::find(entries, signatures, &Entry::signatures);
    if (known != entries.end()) {
      entries.splice(entries.begin(), entries, known);
    } else {
      std::list<Entry> fresh(1);
      fresh.front().signatures = signatures;
      compile(tracer, fresh.front());
      entries.splice(entries.begin(), fresh);
      if (entries.size() > most_kept) entries.pop_back();
    }
    return entries.front();
  }

  void compile(const Runner::Tracer& tracer, Entry& entry) const {
    const std::span all = entry.signatures, results = all.subspan(tracer.arguments);
    Module module = tracer.trace(tracer.function, entry.captures);
    convert_results(module, results);
    Vec<arrays::Input> inputs;
    for (const Signature& each : all.first(tracer.arguments))
      inputs.push({each.element.scalar, each.rows, each.columns, each.shape.rank == 0});
    arrays::Compilation compilation{
        std::move(module), inputs, {device.target(), options.precision == Precision::bfp16}};
    if (compilation.failure) fail("{}", compilation.failure.message);
    check_results(compilation.results(), results);
    if (!compilation.plan.tasks.empty()) entry.executable.emplace(device, compilation, entry.captures, all);
  }

  const Executable& last() const {
    if (entries.empty() || !entries.front().executable)
      fail("a Function has a timeline only after a call that does some work");
    return *entries.front().executable;
  }

  const Device device;
  const FunctionOptions options;

  std::mutex mutex;
  std::list<Entry> entries;  ///< the latest used first
  std::vector<Signature> signatures;
  std::vector<host::Argument> arguments;
};

}  // namespace

Runner::Runner(const Device& device, const FunctionOptions& options) : state_(new RunnerState(device, options)) {}

void Runner::call(const Tracer& tracer, std::span<const Passed> passed) const {
  auto& state = state_.as<RunnerState>();
  const std::scoped_lock lock(state.mutex);
  Entry& entry = state.entry_for(tracer, passed);
  if (entry.executable) entry.executable->run(state.arguments);
}

std::vector<Compiled> Runner::compile(const Tracer& tracer, std::span<const Passed> passed) const {
  auto& state = state_.as<RunnerState>();
  const std::scoped_lock lock(state.mutex);
  const Entry& entry = state.entry_for(tracer, passed);
  if (!entry.executable) return {};
  return {entry.executable->compiled()};
}

Timeline Runner::timeline() const {
  auto& state = state_.as<RunnerState>();
  const std::scoped_lock lock(state.mutex);
  return state.last().compiled().design.timeline();
}

std::vector<StageTime> Runner::stages() const {
  auto& state = state_.as<RunnerState>();
  const std::scoped_lock lock(state.mutex);
  return state.last().stages();
}

void Runner::wait_for_device() const { state_.as<RunnerState>().device.wait(); }

}  // namespace libsteel::api::expr::detail
