#include "expr/compiler/cut.hpp"

#include <steel/compiler/analysis/inline.hpp>
#include <steel/compiler/analysis/simplify.hpp>

#include <algorithm>

namespace libsteel::arrays {
namespace {

using enum Opcode;

/// A function's operations, and what a cut between two of them would separate.
class Liveness {
 public:
  ir::Code code;
  Vec<Extents> extents;
  std::vector<bool> repeated;  ///< each part that needs the value makes it for itself
  std::vector<int> last_use;
  int results = 0;

  Liveness(const Module& module, const Vec<Input>& inputs, base::Failure& failure)
      : code(passes::simplified(passes::inlined(module.main, module.functions))),
        repeated(code.ops.size()),
        last_use(code.ops.size(), -1) {
    extents = api::expr::Inference{module, code, extents_of(inputs, formulas_), failure}.values;
    Vec<int> written;  // the caches that a later operation writes
    for (int id = code.ops.size() - 1; id >= 0 && !failure; --id) {
      const ir::Op& op = code.ops[id];
      repeated[id] = can_repeat(id, written.find(op.slot) >= 0);
      if (op.code == write_cache) written.push_if_new(op.slot);
      if (op.code == result) ++results;
      const int until = is_work(id) ? id : last_use[id];
      ir::for_each_operand(code, op, [&](int operand) { last_use[operand] = std::max(last_use[operand], until); });
    }
  }
  Liveness(const Liveness&) = delete;
  Liveness& operator=(const Liveness&) = delete;

  /// Whether it is done once, in its place. A write to a cache is repeated as a read.
  [[nodiscard]] bool is_work(int id) const { return !repeated[id] || code.ops[id].code == write_cache; }

  /// Where a part may end.
  [[nodiscard]] std::vector<int> ends() const {
    std::vector<int> all;
    for (int id = 0, held_until = -1; id < code.ops.size(); ++id) {
      if (!repeated[id] && !extents[id].rows.is_constant()) held_until = std::max(held_until, last_use[id]);
      if (is_work(id) && held_until <= id) all.push_back(id + 1);
    }
    return all;
  }

 private:
  /// What takes no work, or cannot lie in a tensor. A narrow value is carried as it is, and widened again.
  [[nodiscard]] bool can_repeat(int id, bool is_overwritten) const {
    const ir::Op& op = code.ops[id];
    const Extents& own = extents[id];
    switch (op.code) {
      case result:
        return false;
      case write_cache:
        return !is_overwritten && extents[op.a].rows.is_constant();
      case read_cache:
        return !is_overwritten;
      case argument:
      case constant:
      case weights:
      case masked:
        return true;
      case cast:
        if (const Scalar from = code.ops[op.a].type; from != op.type && held(from) == op.type) return true;
        break;
      case slice_rows:
      case slice_columns:
        if (!own.rows.is_constant()) return true;
        break;
      default:
        break;
    }
    return own.is_number || own.rows == 0 || own.columns == 0;
  }

  api::expr::Formulas formulas_;
};

/// Writes the operations from `begin` to `end` as a function.
class PartWriter {
 public:
  PartWriter(const Module& module, const Vec<Input>& inputs, const Liveness& whole, int begin)
      : inputs_(inputs), whole_(whole), begin_(begin), part_{module, {}, {}}, renamed_(whole.code.ops.size(), -1) {
    part_.module.main = {};
  }

  Part run(int end) && {
    for (int id = begin_; id < end; ++id) {
      if (!whole_.is_work(id)) continue;
      const ir::Op op = with_operands(whole_.code.ops[id]);
      if (op.code == result) {
        give(op.a, op.type, inputs_.size() + static_cast<int>(op.imm));
        continue;
      }
      renamed_[id] = emit(op);
      if (whole_.repeated[id] || whole_.last_use[id] < end) continue;
      const Scalar type = carried(whole_, id).type;
      give(type == op.type ? renamed_[id] : emit({cast, type, renamed_[id]}), type, place_of(id));
    }
    part_.passed.append(given_.data(), given_.size());
    return std::move(part_);
  }

  /// Truth values are carried as integers.
  static Input carried(const Liveness& whole, int id) {
    const Scalar type = whole.code.ops[id].type;
    return {type == Scalar::boolean ? Scalar::i32 : type, whole.extents[id].rows.constant(), whole.extents[id].columns};
  }

 private:
  int emit(const ir::Op& op) { return part_.module.main.ops.push(op); }
  int whole_number(std::int64_t number) { return emit({.type = Scalar::i32, .imm = number}); }
  [[nodiscard]] int place_of(int id) const { return inputs_.size() + whole_.results + id; }

  int take(const Input& input, int place) {
    part_.passed.push(place);
    return emit({.code = argument, .type = input.type, .slot = part_.inputs.push(input)});
  }
  void give(int value, Scalar type, int place) {
    emit({.code = result, .type = type, .a = value, .imm = given_.push(place)});
  }

  ir::Op with_operands(ir::Op op) {
    for (int* operand : {&op.a, &op.b, &op.c}) {
      if (*operand < 0) continue;
      if (renamed_[*operand] < 0) renamed_[*operand] = fetch(*operand);
      *operand = renamed_[*operand];
    }
    return op;
  }

  /// A value that is repeated, or that an earlier part has made.
  int fetch(int id) {
    const ir::Op& op = whole_.code.ops[id];
    if (op.code == argument) return take(inputs_[op.slot], op.slot);
    if (!whole_.repeated[id]) {
      const int value = take(carried(whole_, id), place_of(id));
      return op.type == Scalar::boolean ? emit({less, Scalar::boolean, whole_number(0), value}) : value;
    }
    if (op.code != write_cache) return emit(with_operands(op));
    const int position = with_operands({.a = op.b}).a, rows = whole_number(whole_.extents[op.a].rows.constant());
    return emit({.code = read_cache, .type = op.type, .a = emit({add, Scalar::i32, position, rows}), .slot = op.slot});
  }

  const Vec<Input>& inputs_;
  const Liveness& whole_;
  int begin_;
  Part part_;
  std::vector<int> renamed_;
  Vec<int> given_;
};

class Cutter {
 public:
  Cutter(const Module& module, const Vec<Input>& inputs, const Settings& settings, int most_tensors)
      : module_(module),
        inputs_(inputs),
        settings_(settings),
        most_tensors_(most_tensors),
        whole_(module, inputs, cut_.failure) {}

  Cut run() && {
    if (cut_.failure) return std::move(cut_);
    ends_ = whole_.ends();
    cut_.carried.resize(whole_.code.ops.size());
    for (int first = 0; first < std::ssize(ends_);) {
      const int last = longest_from(first);
      if (last < first) return cut_.failure(refusal_.message), std::move(cut_);
      cut_.parts.push_back(part(first, last));
      for (const int place : cut_.parts.back().passed)
        if (const int id = place - inputs_.size() - whole_.results; id >= 0)
          cut_.carried[id] = PartWriter::carried(whole_, id);
      first = last + 1;
    }
    return std::move(cut_);
  }

 private:
  /// `first` and `last` index the ends.
  [[nodiscard]] Part part(int first, int last) const {
    return PartWriter{module_, inputs_, whole_, first == 0 ? 0 : ends_[first - 1]}.run(ends_[last]);
  }

  bool fits(const Part& part) {
    refusal_ = Compilation{part.module, part.inputs, settings_}.failure;
    return !refusal_;
  }

  bool has_few_tensors(const Part& part) {
    if (part.passed.size() - std::ranges::count(part.inputs, true, &Input::is_number) <= most_tensors_) return true;
    refusal_ = {};
    refusal_("the function has no place to be cut at which a part takes at most ", most_tensors_, " tensors");
    return false;
  }

  /// An exponential search, as a part's code grows with its length. Its tensors do not, so those are counted last.
  int longest_from(int first) {
    int fitting = first - 1, failing = static_cast<int>(ends_.size());
    for (int step = 16; failing - fitting > 1; step = std::min(2 * step, failing)) {
      const bool is_bounded = failing < std::ssize(ends_);
      const int middle = is_bounded ? (fitting + failing) / 2 : std::min(fitting + step, failing - 1);
      (fits(part(first, middle)) ? fitting : failing) = middle;
    }
    for (int last = fitting; last >= first; --last)
      if (const Part own = part(first, last); has_few_tensors(own) && (last == fitting || fits(own))) return last;
    return first - 1;
  }

  const Module& module_;
  const Vec<Input>& inputs_;
  const Settings& settings_;
  int most_tensors_;
  Cut cut_;
  Liveness whole_;
  std::vector<int> ends_;
  base::Failure refusal_;  ///< of the last part that was tried
};

}  // namespace

Cut cut(const Module& module, const Vec<Input>& inputs, const Settings& settings, int most_tensors) {
  return Cutter{module, inputs, settings, most_tensors}.run();
}

}  // namespace libsteel::arrays
