#include "expr/evaluate/strips.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace libsteel::api::expr::detail {
namespace {

using ir::Opcode;

class Strips {
 public:
  Strips(const Program& program, std::span<const int> run, std::span<const Strided> arguments,
         std::span<const Strided> results, std::vector<Dense>& values)
      : program_(program), run_(run), arguments_(arguments), results_(results), values_(values) {}

  void perform() {
    const Index rows = program_.facts[run_.front()].rows, height = std::min(rows, best_height());
    allocate(height);
    for (Index first = 0; first < rows; first += height)
      for (const int id : run_) perform(id, first, std::min(height, rows - first));
  }

 private:
  /// The caller's matrix that an operation reads or writes; null for most.
  [[nodiscard]] const Strided* outside(const ir::Op& op) const {
    return op.code == Opcode::argument ? &arguments_[op.slot] : op.code == Opcode::result ? &results_[op.imm] : nullptr;
  }

  [[nodiscard]] Index best_height() const {
    constexpr Index elements = 4096, cache_line = 32;
    Index widest = 1, least = 1;
    for (const int id : run_) {
      widest = std::max(widest, program_.facts[id].columns);
      // A strip of a column-major matrix should use all of each cache line that it touches.
      if (const Strided* matrix = outside(program_.code.ops[id]); matrix != nullptr && matrix->column_stride != 1)
        least = cache_line;
    }
    return std::max(least, elements / widest);
  }

  /// A value that the run alone uses gets one strip, which passes to another value after its last use.
  void allocate(Index height) {
    std::map<int, int> uses_left;
    const auto operands = [&](int id, const auto& visit) {
      ir::for_each_operand(program_.code, program_.code.ops[id], visit);
    };
    for (const int id : run_) operands(id, [&](int operand) { ++uses_left[operand]; });
    std::multimap<Index, Dense> spare;  // by columns
    for (const int id : run_) {
      const Program::Facts& facts = program_.facts[id];
      if (uses_left[id] < facts.uses) {
        values_[id] = {facts.rows, facts.columns};
      } else if (facts.uses > 0) {
        strips_.insert(id);
        const auto node = spare.extract(facts.columns);
        values_[id] = node ? node.mapped() : Dense{height, facts.columns};
      }
      operands(id, [&](int operand) {
        if (--uses_left[operand] == 0 && strips_.contains(operand))
          spare.emplace(values_[operand].columns, values_[operand]);
      });
    }
  }

  template <class T>
  [[nodiscard]] Rows<T> strip(int id, Index first, Index height) const {
    if (id < 0) return {nullptr, 0, 0};
    const Dense& value = values_[id];
    if (program_.facts[id].rows == 1) return value.all<T>();
    return value.block<T>(strips_.contains(id) ? 0 : first, 0, height, value.columns);
  }

  void perform(int id, Index first, Index height) const {
    const ir::Op& op = program_.code.ops[id];
    const auto operand = [&](int which) { return strip<const void>(which, first, height); };
    const Strided* const matrix = outside(op);
    if (matrix == nullptr)
      return routines()->perform(
          {op, program_.is_real(op.a), {operand(op.a), operand(op.b), operand(op.c)}, strip<void>(id, first, height)});
    if (matrix->columns == 0) return;
    void* const start = static_cast<std::byte*>(matrix->data) + first * matrix->row_stride * ir::traits(op.type).bytes;
    const Steps steps{matrix->row_stride, matrix->column_stride};
    if (op.code == Opcode::argument)
      routines()->load(op.type, start, steps, strip<void>(id, first, height));
    else
      routines()->store(op.type, operand(op.a), start, steps);
  }

  const Program& program_;
  std::span<const int> run_;
  std::span<const Strided> arguments_, results_;
  std::vector<Dense>& values_;
  std::set<int> strips_;  ///< the values that are never whole
};

}  // namespace

bool is_row_wise(const ir::Op& op) {
  return !ir::is(op.code, ir::structural) && op.code != Opcode::matmul && op.code != Opcode::constant;
}

void perform_by_strips(const Program& program, std::span<const int> run, std::span<const Strided> arguments,
                       std::span<const Strided> results, std::vector<Dense>& values) {
  Strips{program, run, arguments, results, values}.perform();
}

}  // namespace libsteel::api::expr::detail
