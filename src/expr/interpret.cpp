// `evaluate`: performs a function's operations in order, and frees each value after its last use.
#include "expr/evaluate/operations.hpp"
#include "expr/evaluate/strips.hpp"
#include "expr/state.hpp"

#include <steel/expr/infer.hpp>

#include <algorithm>
#include <cstring>
#include <set>

namespace libsteel::api::expr::detail {
namespace {

using ir::Opcode, ir::Scalar;

class Interpreter {
 public:
  Interpreter(const Module& module, const Captures& captures, std::span<const Strided> arguments,
              std::span<const Unsized> results)
      : module_(module),
        captures_(captures),
        arguments_(arguments.begin(), arguments.end()),
        program_(module, arguments),
        results_(results.size()),
        values_(program_.facts.size()),
        last_writes_(captures.caches.size()) {
    std::set<CacheState*> caches;  // every call locks them in this order
    for (const host::Handle& handle : captures.caches) caches.insert(&handle.as<CacheState>());
    for (CacheState* const state : caches) locks_.emplace_back(state->mutex);
    for (int id = 0; id < program_.code.ops.size(); ++id) {
      const ir::Op& op = program_.code.ops[id];
      const Program::Facts& facts = program_.facts[id];
      if (op.code == Opcode::result)
        results_[op.imm] = results[op.imm].resize(results[op.imm].matrix, facts.rows, facts.columns);
      if (op.code == Opcode::write_cache) last_writes_[op.slot] = id;
      // A cache takes memory only for the rows that calls have reached.
      if (op.code == Opcode::write_cache || op.code == Opcode::read_cache) cache(op).load(facts.rows);
    }
    transpose_if_better();
  }

  /// Row-wise operations wait in `run_` until something needs their values, so that they are performed together.
  void run() {
    for (int id = 0; id < program_.code.ops.size(); ++id) {
      const ir::Op& op = program_.code.ops[id];
      if (!program_.facts[id].is_needed) continue;
      const Index rows = program_.facts[id].rows;
      const bool by_strips = is_row_wise(op) && !is_read_in_place(op);
      const auto joins = [&] { return by_strips && (run_.empty() || rows == program_.facts[run_.front()].rows); };
      if (!joins() && (waits(op) || (by_strips && rows != 1))) finish_run();
      if (joins()) {
        run_.push_back(id);
        continue;
      }
      if (by_strips)
        perform_by_strips(program_, {&id, 1}, arguments_, results_, values_);
      else
        values_[id] = perform(id);
      release_operands(id);
    }
    finish_run();
  }

 private:
  /// A function that is element-wise commutes with transposing, and so can take column-major matrices as they lie.
  void transpose_if_better() {
    const Strided& result = results_.front();
    const auto has_axes = [](const ir::Op& op) {
      return ir::is(op.code, ir::structural) || ir::is(op.code, ir::spans_row);
    };
    if (result.column_stride == 1 || result.columns == 1 || std::ranges::any_of(program_.code.ops, has_axes)) return;
    for (Program::Facts& facts : program_.facts) std::swap(facts.rows, facts.columns);
    for (std::vector<Strided>* const matrices : {&arguments_, &results_}) {
      for (Strided& matrix : *matrices) {
        std::swap(matrix.rows, matrix.columns);
        std::swap(matrix.row_stride, matrix.column_stride);
      }
    }
  }

  [[nodiscard]] bool is_read_in_place(const ir::Op& op) const {
    if (op.code != Opcode::argument || ir::traits(op.type).bytes != Dense::element_bytes) return false;
    const Strided& given = arguments_[op.slot];
    return (given.columns == 1 || given.column_stride == 1) && (given.rows == 1 || given.row_stride == given.columns);
  }

  [[nodiscard]] bool waits(const ir::Op& op) const {
    bool any = false;
    ir::for_each_operand(program_.code, op, [&](int id) { any = any || std::ranges::binary_search(run_, id); });
    return any;
  }

  void finish_run() {
    if (!run_.empty()) perform_by_strips(program_, run_, arguments_, results_, values_);
    for (const int id : run_) release_operands(id);
    run_.clear();
  }

  void release_operands(int id) {
    ir::for_each_operand(program_.code, program_.code.ops[id], [&](int operand) {
      if (--program_.facts[operand].uses == 0) values_[operand] = {};
    });
  }

  [[nodiscard]] CacheState& cache(const ir::Op& op) const { return captures_.caches[op.slot].as<CacheState>(); }
  [[nodiscard]] const WeightsState& weights(const ir::Op& op) const {
    return captures_.weights[op.slot].as<WeightsState>();
  }

  [[nodiscard]] Dense access_cache(int id) const {
    const ir::Op& op = program_.code.ops[id];
    const Dense stored{cache(op).on_host.data(), program_.facts[id].rows, program_.facts[id].columns};
    if (op.code == Opcode::write_cache) {
      const Dense& given = values_[op.a];
      std::copy_n(given.at<float>(), given.size(), stored.at<float>(stored.rows - given.rows));
      cache(op).store(stored.rows - given.rows, given.rows);
    }
    // A later write must not change this value.
    return id < last_writes_[op.slot] ? columns_of(stored, 0, stored.columns) : stored;
  }

  [[nodiscard]] Dense arranged(int id) const {
    const ir::Op& op = program_.code.ops[id];
    const Index rows = program_.facts[id].rows, columns = program_.facts[id].columns;
    const auto first = [&](Index extent) {
      return Inference::first_of(program_.facts[op.b].number, extent).constant();
    };
    if (op.a < 0)
      return op.code == Opcode::pick_rows ? picked(weights(op), values_[op.b])
                                          : rows_of(weights(op), first(weights(op).outline.rows), rows);
    const Dense& a = values_[op.a];
    switch (op.code) {
      case Opcode::slice_rows:
        return a.view(first(a.rows), rows, columns);
      case Opcode::slice_columns:
        return columns_of(a, first(a.columns), columns);
      case Opcode::join_rows:
        return below(a, values_[op.b]);
      case Opcode::join_columns:
        return beside(a, values_[op.b]);
      case Opcode::reshape:
        return a.view(0, rows, columns);
      case Opcode::transpose:
        return transposed(a, program_.is_real(id));
      case Opcode::pick_rows:
        return picked(a, values_[op.b]);
      default:  // `row_index` or `column_index`
        return counted(rows, columns);
    }
  }

  [[nodiscard]] Dense perform(int id) const {
    const ir::Op& op = program_.code.ops[id];
    const Index rows = program_.facts[id].rows, columns = program_.facts[id].columns;
    const bool is_real = program_.is_real(id);
    switch (op.code) {
      case Opcode::constant: {
        const auto bits = static_cast<std::uint32_t>(op.bits());
        Dense number{1, 1};
        std::memcpy(number.at(), &bits, sizeof bits);
        return number;
      }
      case Opcode::argument:
        return {arguments_[op.slot].data, rows, columns};
      case Opcode::weights:
        return rows_of(weights(op), 0, rows);
      case Opcode::write_cache:
      case Opcode::read_cache:
        return access_cache(id);
      case Opcode::matmul:
        return product(values_[op.a], values_[op.b], is_real);
      case Opcode::linear:
        return linear(values_[op.a], weights(op), is_real);
      case Opcode::convolve:
        return convolved(values_[op.a], weights(op), module_.windows[op.options()], is_real);
      case Opcode::max_pool:
        return max_pooled(values_[op.a], module_.windows[op.options()], is_real);
      case Opcode::average_pool:
        return average_pooled(values_[op.a], module_.windows[op.options()]);
      case Opcode::rope:
        return rotated(values_[op.a], values_[op.b], module_.rotations[op.options()]);
      case Opcode::attention:
        return attended(values_[op.a], values_[op.b], values_[op.c],
                        op.list.count > 0 ? &values_[program_.code.lists[op.list.first]] : nullptr,
                        module_.attentions[op.options()]);
      default:
        return arranged(id);
    }
  }

  const Module& module_;
  const Captures& captures_;
  std::vector<Strided> arguments_;
  Program program_;
  std::vector<Strided> results_;
  std::vector<Dense> values_;
  std::vector<int> last_writes_;  ///< by cache: the operation
  std::vector<int> run_;
  std::vector<std::unique_lock<std::mutex>> locks_;
};

}  // namespace

void interpret(const Module& module, const Captures& captures, std::span<const Strided> arguments,
               std::span<const Unsized> results) {
  Interpreter{module, captures, arguments, results}.run();
}

}  // namespace libsteel::api::expr::detail
