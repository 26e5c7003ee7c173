#pragma once

#include "expr/compiler/cores.hpp"
#include "expr/compiler/schedule.hpp"

#include <cstdint>

namespace libsteel::arrays {

/// Where a buffer lies among the tensors of a call.
struct Binding {
  ir::ArgumentId tensor;
  Size offset = 0;
  int element_bytes = 1;
};

/// Records the transfers and the waits of a call, in the body of a Runtime.
class SequenceWriter {
 public:
  /// `leaves` has, for each argument, what a formula's `extent` of it stands for.
  SequenceWriter(ir::Builder& builder, const Cores& cores, const api::expr::Formulas& formulas,
                 const Vec<ir::Ref>& leaves)
      : builder_(builder), cores_(cores), formulas_(formulas), leaves_(leaves) {}

  void require(const api::expr::Requirement& requirement) {
    builder_.require(builder_.operation(Opcode::cast, Scalar::boolean, ref(requirement.holds)),
                     requirement.message.view(), {});
  }

  void write(const Plan& plan, const Schedule& schedule, const Vec<Binding>& bindings) {
    builder_.set(cores_.parameters[0], Scalar::i32, ref(1));
    for (int index = 0; index < plan.parameters.size(); ++index)
      builder_.set(cores_.parameters[index + 1], Scalar::i32, ref(plan.parameters[index]));
    // An empty transfer makes the host the owner of a stream that no task uses.
    for (const Way way : {Way::along, Way::down, Way::out})
      for (const ir::Id<ir::End> end : cores_.host[static_cast<int>(way)])
        builder_.transfer(end, {way != Way::out, bindings[0].tensor, pattern_of({}, bindings[0]), {}});

    // A level's fills go first, as its drains are not needed until the cores have worked.
    Vec<Vec<const Run*>> queued(2 * schedule.levels);
    for (const Task& task : plan.tasks)
      for (const Run& run : task.runs) queued[2 * run.level + (run.way == Way::out ? 1 : 0)].push(&run);
    for (int level = 0; level < schedule.levels; ++level) {
      const ir::Ref group = builder_.add_group();
      for (int part = 0; part < 2; ++part)
        for (const Run* const run : queued[2 * level + part]) write(*run, bindings, group);
      builder_.finish_group(group, {});
    }
  }

 private:
  ir::Ref formula(int id) {
    refs_.resize(formulas_.ops.size());
    if (refs_[id].tracer != nullptr) return refs_[id];
    const ir::Op op = formulas_.ops[id];
    if (op.code == Opcode::constant) return refs_[id] = builder_.constant(Scalar::i64, op.bits());
    if (op.code == Opcode::extent) return refs_[id] = leaves_[op.slot];
    const ir::Ref a = formula(op.a), b = formula(op.b);
    return refs_[id] = ir::Tracer::apply(op.code, {a}, {b}).traced;
  }

  ir::Number number(Size size) {
    if (size.is_constant()) return {{}, size.constant()};
    const ir::Number bare{formula(size.formula())};
    return size.constant() == 0 ? bare : ir::Tracer::apply(Opcode::add, bare, {{}, size.constant()});
  }
  ir::Ref ref(Size size) {
    return size.is_constant() ? builder_.constant(Scalar::i64, size.constant()) : number(size).traced;
  }

  static bool is_empty(const Transfer& transfer) {
    for (const Axis& axis : transfer.axes)
      if (axis.count == 0) return true;
    return transfer.bytes == 0;
  }

  void write(const Run& run, const Vec<Binding>& bindings, ir::Ref group) {
    Vec<Transfer> transfers;
    for (const Transfer& transfer : run.transfers)
      if (!is_empty(transfer)) transfers.push(transfer);
    if (run.turns == 0 || transfers.empty()) return;
    const bool loops = run.turns != 1 && transfers.size() > 1;
    if (!loops && run.turns != 1) transfers[0].axes.insert(0, {run.turns, transfers[0].step});
    if (loops) {
      // A formula that is first used in the loop could not be used after it.
      for (const Transfer& transfer : transfers) pattern_of(transfer, bindings[transfer.buffer]);
    }
    const ir::Ref turn = loops ? builder_.open_loop(Scalar::i64, ref(run.turns), {}) : ir::Ref{};
    for (const Transfer& transfer : transfers) move(run, transfer, bindings[transfer.buffer], turn, group);
    if (loops) builder_.close();
  }

  ir::TracedPattern pattern_of(const Transfer& transfer, const Binding& binding) {
    const int size = binding.element_bytes;
    ir::TracedPattern pattern;
    pattern.offset = number((binding.offset + transfer.offset) / size);
    for (const Axis& axis : transfer.axes)
      if (axis.count != 1) pattern.axes[pattern.rank++] = {number(axis.count), {{}, axis.stride / size}};
    pattern.axes[pattern.rank++] = {number(transfer.bytes / size), {{}, 1}};
    return pattern;
  }

  void move(const Run& run, const Transfer& transfer, const Binding& binding, ir::Ref turn, ir::Ref group) {
    ir::TracedPattern pattern = pattern_of(transfer, binding);
    if (turn.tracer != nullptr)
      pattern.offset =
          ir::Tracer::apply(Opcode::add, pattern.offset,
                            ir::Tracer::apply(Opcode::multiply, {turn}, {{}, transfer.step / binding.element_bytes}));
    const bool fills = run.way != Way::out;
    builder_.transfer(cores_.host_end(run.way, run.port), {fills, binding.tensor, pattern, fills ? ir::Ref{} : group});
  }

  ir::Builder& builder_;
  const Cores& cores_;
  const api::expr::Formulas& formulas_;
  const Vec<ir::Ref>& leaves_;
  Vec<ir::Ref> refs_;  ///< by formula
};

}  // namespace libsteel::arrays
