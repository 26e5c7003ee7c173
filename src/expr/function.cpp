// The type-erased half of `Function`.
#include "backend/binaries.hpp"
#include "base/messages.hpp"
#include "expr/relay.hpp"

#include <steel/host/timeline.hpp>

#include <algorithm>
#include <list>
#include <map>

namespace libsteel::api::expr::detail {
namespace {

/// Of a call's 16 tensors, that leaves one for scratch, and three for weights and caches.
constexpr int most_passed_to_a_part = 12;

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

/// Puts constants in place of the integer arguments.
void fix_numbers(Module& module, const Vec<arrays::Input>& inputs, std::span<const std::int64_t> numbers) {
  for (ir::Op& op : module.main.ops)
    if (op.code == ir::Opcode::argument && inputs[op.slot].is_number) op = {.type = op.type, .imm = numbers[op.slot]};
}

struct Trace {
  Captures captures;
  Module module;

  explicit Trace(const Runner::Tracer& tracer) : module(tracer.trace(tracer.function, captures)) {
    if (module.failure) fail("{}", module.failure.message);
  }

  friend bool operator==(const Trace& a, const Trace& b) {
    const Module &x = a.module, &y = b.module;
    return a.captures == b.captures && ir::same_code(x.main, y.main) &&
           std::ranges::equal(x.functions, y.functions, ir::same_code) && x.attentions == y.attentions &&
           x.windows == y.windows && x.rotations == y.rotations;
  }
};

struct Entry {
  Trace trace;
  std::vector<Signature> signatures;
  std::vector<std::int64_t> numbers;  ///< for which alone it is compiled, if there are any
  std::optional<Relay> relay;
};

struct RunnerState final : host::Shared {
  RunnerState(const Device& on, const FunctionOptions& given, int kept) : device(on), options(given), most_kept(kept) {}

  /// Sets `arguments` too.
  Entry& entry_for(const Runner::Tracer& tracer, std::span<const Passed> passed) {
    signatures.clear();
    arguments.clear();
    for (const Passed& each : passed) {
      signatures.push_back(signature_of(each));
      arguments.push_back(each.argument);
      if (each.argument.shape.rank == 0) arguments.back().shape = signatures.back().shape;
    }
    std::optional<Trace> trace;
    if (tracer.varies) trace.emplace(tracer);
    const auto known = std::ranges::find_if(entries, [&](const Entry& entry) {
      return entry.signatures == signatures && (!trace || entry.trace == *trace) &&
             (entry.numbers.empty() || entry.numbers == numbers_of(arguments));
    });
    if (known != entries.end()) {
      entries.splice(entries.begin(), entries, known);
    } else {
      if (tracer.varies) forget_orphans();
      std::list<Entry> fresh;
      compile(tracer.arguments, fresh.emplace_back(trace ? std::move(*trace) : Trace{tracer}, signatures));
      entries.splice(entries.begin(), fresh);
      if (std::ssize(entries) > most_kept) {
        if (called == &entries.back()) called = nullptr;
        entries.pop_back();
      }
    }
    return entries.front();
  }

  /// Drops the entries with weights or a cache that nothing else has, since no later recording can equal theirs.
  void forget_orphans() {
    std::map<const host::Shared*, long> held;
    const auto for_each_capture = [](const Entry& entry, const auto& visit) {
      for (const auto* const all : {&entry.trace.captures.weights, &entry.trace.captures.caches})
        for (const host::Handle& handle : *all) visit(&handle.as<host::Shared>());
    };
    for (const Entry& entry : entries) for_each_capture(entry, [&](const host::Shared* state) { ++held[state]; });
    std::erase_if(held, [](const auto& each) { return each.first->handles > each.second; });
    entries.remove_if([&](const Entry& entry) {
      bool is_orphan = false;
      for_each_capture(entry, [&](const host::Shared* state) { is_orphan = is_orphan || held.contains(state); });
      if (is_orphan && called == &entry) called = nullptr;
      return is_orphan;
    });
  }

  /// The first so many of the entry's signatures are those of arguments.
  void compile(int taken, Entry& entry) const {
    const std::span all = entry.signatures;
    Module module = entry.trace.module;
    convert_results(module, all.subspan(taken));
    Vec<arrays::Input> inputs;
    for (const Signature& each : all.first(taken))
      inputs.push({each.element.scalar, each.rows, each.columns, each.shape.rank == 0});
    base::Failure failure = load(module, inputs, entry);
    // With fixed numbers every value has fixed rows, and so a cut can cross it.
    if (failure && std::ranges::any_of(inputs, &arrays::Input::is_number)) {
      entry.numbers = numbers_of(arguments);
      fix_numbers(module, inputs, entry.numbers);
      failure = load(module, inputs, entry);
    }
    if (failure) fail("{}", failure.message);
  }

  /// Gives the reason if the function can be neither one design nor cut. Throws on any other mistake.
  base::Failure load(const Module& module, const Vec<arrays::Input>& inputs, Entry& entry) const {
    arrays::Settings settings{device.target(), options.precision == Precision::bfp16};
    if (options.program_bytes > 0 || device.is_simulator())
      settings.program_bytes = options.program_bytes > 0 ? options.program_bytes : INT32_MAX;
    // The real code may be larger than its estimate. Then the estimate gets less room.
    for (constexpr int step = 512, least = hw::program_bytes / 2;;) {
      try {
        return load(module, inputs, settings, entry);
      } catch (const backend::ProgramTooLarge&) {
        settings.program_bytes = std::min(settings.program_bytes, hw::program_bytes) - step;
        if (settings.program_bytes < least) throw;
      }
    }
  }

  base::Failure load(const Module& module, const Vec<arrays::Input>& inputs, const arrays::Settings& settings,
                     Entry& entry) const {
    arrays::Compilation whole{module, inputs, settings};
    if (whole.failure && !whole.is_too_large) fail("{}", whole.failure.message);
    check_results(whole.results(), std::span(entry.signatures).subspan(inputs.size()));
    if (!whole.failure) {
      entry.relay.emplace(device, whole, entry.trace.captures, entry.signatures);
      return {};
    }
    const arrays::Cut cut = arrays::cut(module, inputs, settings, most_passed_to_a_part);
    if (!cut.failure) entry.relay.emplace(device, whole, cut, settings, entry.trace.captures, entry.signatures);
    return cut.failure;
  }

  [[nodiscard]] const Relay& last() const {
    const auto entry = std::ranges::find(entries, called, [](const Entry& each) { return &each; });
    if (entry == entries.end()) fail("a Function has a timeline only after a call that does some work");
    return *entry->relay;
  }

  const Device device;
  const FunctionOptions options;
  const int most_kept;

  std::mutex mutex;
  std::list<Entry> entries;  ///< the latest used first
  const Entry* called = nullptr;
  std::vector<Signature> signatures;
  std::vector<host::Argument> arguments;
};

}  // namespace

Runner::Runner(const Device& device, const FunctionOptions& options, int most_kept)
    : state_(new RunnerState(device, options, most_kept)) {}

void Runner::call(const Tracer& tracer, std::span<const Passed> passed) const {
  auto& state = state_.as<RunnerState>();
  const std::scoped_lock lock(state.mutex);
  Entry& entry = state.entry_for(tracer, passed);
  state.called = &entry;
  entry.relay->run(state.arguments);
}

std::vector<Compiled> Runner::compile(const Tracer& tracer, std::span<const Passed> passed) const {
  auto& state = state_.as<RunnerState>();
  const std::scoped_lock lock(state.mutex);
  return state.entry_for(tracer, passed).relay->compiled();
}

Timeline Runner::timeline() const {
  auto& state = state_.as<RunnerState>();
  const std::scoped_lock lock(state.mutex);
  return state.last().timeline();
}

std::vector<StageTime> Runner::stages() const {
  auto& state = state_.as<RunnerState>();
  const std::scoped_lock lock(state.mutex);
  return state.last().stages();
}

void Runner::wait_for_device() const { state_.as<RunnerState>().device.wait(); }

}  // namespace libsteel::api::expr::detail
