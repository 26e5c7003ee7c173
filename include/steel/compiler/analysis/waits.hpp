#pragma once

#include <steel/compiler/analysis/simplify.hpp>
#include <steel/ir/kernel.hpp>

#include <cstdint>

/// What a worker's code says of its waits, before it runs.
namespace libsteel::passes {

/// The `forever` of a worker's code.
constexpr int main_loop(const ir::Code& code) {
  int id = 0;
  while (code.ops[id].code != ir::Opcode::forever) ++id;
  return id;
}

/// Which operations of a program bear on its waiting: the backward slice from its waits.
struct Skeleton {
  Vec<bool> needed;
  Vec<bool> observed;            ///< its value is an operand of a needed operation
  Vec<int> loaded;               ///< the slots of the needed loads
  bool depends_on_data = false;  ///< other than that of `loaded`

  constexpr Skeleton() = default;
  constexpr Skeleton(const Vec<ir::Kernel>& kernels, const ir::Code& code)
      : needed(code.ops.size()), observed(code.ops.size()) {
    for (bool again = true; again;) {
      again = false;
      Vec<int> open;
      for (int id = code.ops.size() - 1; id >= 0; --id) {
        const ir::Op& op = code.ops[id];
        if (op.code == ir::Opcode::end) {
          open.push(op.a);
          continue;
        }
        if (ir::is(op.code, ir::opens_scope)) open.pop();
        const ir::Kernel* const kernel = op.code == ir::Opcode::call ? &kernels[op.kernel()] : nullptr;
        const bool waits = ir::is(op.code, ir::synchronizes) ||
                           (kernel != nullptr && kernel->cascade_reads + kernel->cascade_writes > 0);
        needed[id] = needed[id] || waits || op.code == ir::Opcode::parameter || op.code == ir::Opcode::forever ||
                     (op.code == ir::Opcode::write && needed[op.a]);
        if (!needed[id]) continue;
        if (!open.empty()) needed[open.back()] = true;
        if (op.code == ir::Opcode::load) loaded.push_if_new(code.ops[op.a].slot);
        if (op.code == ir::Opcode::load || op.code == ir::Opcode::axis_index) {
          observe(code, op.b);
        } else if (!waits) {
          ir::for_each_operand(code, op, [&](int operand) { again = observe(code, operand) || again; });
        }
      }
    }
  }

 private:
  /// True if that brings a variable in, whose later writes the backward walk has passed already.
  constexpr bool observe(const ir::Code& code, ir::OpId id) {
    const ir::Op& op = code.ops[id];
    depends_on_data = depends_on_data || op.code == ir::Opcode::receive || !ir::is_integer(op.type);
    const bool fresh = !observed[id];
    needed[id] = observed[id] = true;
    return fresh && op.code == ir::Opcode::variable;
  }
};

/// The objects that one pass of a core's body releases on each slot; nothing if that is not fixed.
constexpr Vec<std::int64_t> rates_of(const ir::Code& code, int slots) {
  Vec<std::int64_t> rates(slots), times{0};  // times: of each open scope; -1 if it varies
  for (const ir::Op& op : code.ops) {
    const bool fixed = times.back() >= 0 && times.back() < INT32_MAX;
    if (op.code == ir::Opcode::forever) times.push(1);
    if (op.code == ir::Opcode::loop || op.code == ir::Opcode::when) {
      const std::int64_t passes = ir::fixed_passes(code, op);
      times.push(fixed && passes >= 0 ? times.back() * passes : -1);
    }
    if (op.code == ir::Opcode::end) times.pop();
    if (op.code != ir::Opcode::release) continue;
    if (!fixed) return {};
    rates[op.slot] += times.back() * op.count();
  }
  return rates;
}

/// Whether nothing of the operation outlasts a pass of the loop that starts at `main`.
constexpr bool is_local(const ir::Op& op, ir::OpId main) {
  return is_movable(op.code) || op.code == ir::Opcode::end || op.code == ir::Opcode::variable ||
         (op.code == ir::Opcode::write && op.a > main);
}

/// The most that a pass may do.
enum class Effort : std::uint8_t {
  idles,  ///< it is not started, since nothing would tell the host that it has ended
  waits,  ///< it lets objects and locks go by, and takes no time of its own
  works,
};

/// Of a body that starts by taking its parameters. `value_of(word, value)` gives one's value, or returns false.
constexpr Effort effort_of(const ir::Code& code, auto&& value_of) {
  const int main = main_loop(code);
  Vec<std::int64_t> values(code.ops.size());
  Vec<bool> known(code.ops.size());
  int waits = 0;
  for (int id = 0; id < code.ops.size(); ++id) {
    const ir::Op& op = code.ops[id];
    if (op.code == ir::Opcode::constant) {
      known[id] = true;
      values[id] = op.bits();
    } else if (op.code == ir::Opcode::parameter) {
      known[id] = value_of(op.word(), values[id]);
    } else if (ir::evaluable(code, op)) {
      known[id] = known[op.a] && (op.b < 0 || known[op.b]) && (op.c < 0 || known[op.c]);
      values[id] = ir::evaluate(code.ops.data(), op, values.data());
    } else if (id <= main || is_local(op, main)) {
      continue;
    } else if (ir::is(op.code, ir::opens_scope)) {
      if (known[op.a] && values[op.a] <= 0) id = op.scope_end();
    } else if (ir::is(op.code, ir::synchronizes)) {
      ++waits;
    } else {
      return Effort::works;
    }
  }
  return waits > 1 ? Effort::waits : Effort::idles;  // the first takes the parameters
}

}  // namespace libsteel::passes
