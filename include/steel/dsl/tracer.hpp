#pragma once

#include <steel/base/numbers.hpp>
#include <steel/dsl/assigned.hpp>
#include <steel/dsl/probe.hpp>
#include <steel/ir/evaluate.hpp>
#include <steel/ir/names.hpp>

#include <cstdint>
#include <source_location>

namespace steel::detail {

using Location = std::source_location;

class Tracer;

/// A traced value. `stamp` tells whether operation `id` is still the one that made it.
struct Ref {
  Tracer* tracer = nullptr;
  int id = -1;
  int stamp = 0;
};

/// Records one body at a time into `ir::Code`.
///
/// Under a `Probe` a loop makes several passes. The later ones replay: each operation is compared with that of the
/// first pass instead of being added, which exposes C++ state that the loop changes.
class Tracer {
 public:
  constexpr Tracer(ir::Names& names, base::Failure& failure, const Probe& probe = {})
      : names_(names), failure_(failure), probe_(probe) {}

  constexpr ir::Where where(const Location& location) {
    const char* const path = location.file_name();
    if (__builtin_is_constant_evaluated() || path != last_path_) look_up(path);
    return {last_file_, static_cast<int>(location.line())};
  }

  /// Fails with a sentence about the body that is being recorded.
  [[gnu::cold, gnu::noinline]] constexpr bool fail(ir::Where where, const auto&... parts) {
    if (!failure_) failed_in_replay_ = replays();
    base::Text who = base::text(active_ ? "the runtime" : "the design");
    if (subject_ >= 0) who = names_(subject_);
    return failure_(who, " ", parts..., names_.at(where.line > 0 ? where : latest_));
  }

  /// After a type error, which compilers go on from: whatever else then seems wrong is not worth a second error.
  constexpr void abandon() { failure_ = {base::text("a type error"), true}; }

  [[nodiscard]] constexpr bool active() const { return active_; }
  [[nodiscard]] constexpr int depth() const { return open_.size(); }
  /// Grows with each operation, replayed or not.
  [[nodiscard]] constexpr int serial() const { return serial_; }
  [[nodiscard]] constexpr bool replays() const { return replayed_depth_ > 0; }
  /// Whether the first failure came in a later pass of a loop, so that only C++ state can have caused it.
  [[nodiscard]] constexpr bool failed_in_replay() const { return failed_in_replay_; }
  /// For each depth, the optional loops and branches that this run has come to; see `Probe`.
  [[nodiscard]] constexpr const base::Vec<int>& optional_scopes() const { return optional_scopes_; }
  [[nodiscard]] constexpr const Probe& probe() const { return probe_; }

  /// `subject` is the worker, or -1 for a sequence.
  [[gnu::noinline]] constexpr void start(int subject, ir::Where where) {
    if (active_) fail(where, "declares a Worker or a Runtime inside its body; declare it in the design");
    subject_ = subject;
    latest_ = where;
    active_ = true;
  }

  [[gnu::noinline]] constexpr ir::Code finish() {
    active_ = false;
    subject_ = -1;
    cursor_ = replayed_depth_ = 0;
    stamps_.clear();
    open_.clear();
    return static_cast<ir::Code&&>(code_);
  }

  /// The operand that `value` stands for.
  constexpr int use(Ref value) {
    if (value.id >= 0 && value.id < cursor_ && stamps_.data()[value.id] == value.stamp) return value.id;
    return use_stale(value);
  }

  constexpr Ref emit(const ir::Op& op, const int* list = nullptr) {
    if (op.where.line > 0) latest_ = op.where;
    if (replayed_depth_ == 0 || cursor_ == code_.ops.size() || !same_as_recorded(op, list)) return append(op, list);
    stamps_.data()[cursor_] = ++serial_;
    return {this, cursor_++, serial_};
  }

  /// Opens a loop or a branch, whose body the caller then runs unless `skips()`.
  [[gnu::noinline]] constexpr Ref open(const ir::Op& op) {
    const Ref opener = emit(op);
    Scope scope{opener.id};
    if (!open_.empty()) {
      const Scope& outer = open_.back();
      scope.optional_depth = outer.optional_depth + (outer.optional ? 1 : 0);
      scope.is_late = outer.is_late || (outer.passes > 0 && !outer.in_full);
    }
    if (opener.id >= 0) plan(op, scope);
    open_.push(scope);
    return opener;
  }

  /// Whether this run leaves out the loop or branch that was just opened. It must still be closed.
  [[nodiscard]] constexpr bool skips() const { return open_.back().count == 0; }

  /// Makes the innermost scope, the loop around a worker's body, repeat as often as the probe asks.
  constexpr void repeat_body(bool chosen) { open_.back().count = chosen ? probe_.repeats : 1; }

  /// Ends a pass of the innermost loop, and starts the next. False if there have been enough.
  [[gnu::noinline]] constexpr bool again() {
    if (failure_) return false;
    Scope& loop = open_.back();
    const int depth = open_.size();
    const bool enclosed = replayed_depth_ > 0 && replayed_depth_ < depth;
    if (cursor_ != (enclosed ? code_.ops[loop.opener].imm : code_.ops.size())) return changed(code_.ops[cursor_].where);
    if (loop.in_full && serial_ > probe_.full_loop_budget) {
      loop.in_full = false;
      loop.count = base::smaller<std::int64_t>(loop.count, enclosed ? 1 : probe_.passes);
    }
    const bool goes_on = ++loop.passes < loop.count;
    if (!enclosed) replayed_depth_ = goes_on ? depth : 0;
    if (!goes_on) return false;
    forget(loop.opener + 1);
    cursor_ = loop.opener + 1;
    return true;
  }

  [[gnu::noinline]] constexpr void close() {
    if (failure_) return;
    const int opener = open_.back().opener;
    open_.pop();
    forget(opener);
    const int end = emit({.code = ir::Opcode::end, .a = opener}).id;
    if (end >= 0) code_.ops[opener].imm = end;
  }

  /// Takes back the outermost scope, leaving what it held in place.
  constexpr void dissolve() {
    if (failure_) return;
    code_.ops[open_[0].opener] = {.type = ir::Scalar::i32};
    open_.erase(0);
  }

 protected:
  /// The number of the next operation, which is the same at one point of the body in each pass.
  [[nodiscard]] constexpr int cursor() const { return cursor_; }

 private:
  /// A loop or a branch that is open.
  struct Scope {
    int opener = -1;
    std::int64_t count = 1;  ///< the passes that it makes in this run
    int passes = 0;          ///< those that it has ended
    bool in_full = false;    ///< `count` is the loop's own
    bool is_late = false;    ///< it lies in a later pass of a loop that is not played in full
    bool optional = false;
    int optional_depth = 0;  ///< the optional scopes around it
  };

  /// Decides how often the scope runs. Only loops that are played in full multiply their passes.
  constexpr void plan(const ir::Op& op, Scope& scope) {
    const bool constant = op.code == ir::Opcode::loop && code_.ops[op.a].code == ir::Opcode::constant;
    const std::int64_t own = constant ? code_.ops[op.a].imm : INT64_MAX;
    scope.in_full = own <= Probe::longest_full_loop && !scope.is_late && serial_ < probe_.full_loop_budget;
    const std::int64_t most = scope.in_full ? own : replays() || op.code == ir::Opcode::when ? 1 : probe_.passes;
    scope.count = base::larger<std::int64_t>(base::smaller(own, most), 1);

    scope.optional = op.code != ir::Opcode::forever && (!constant || own < 1);
    if (!scope.optional || replays()) return;
    if (!optional_scopes_.has(scope.optional_depth)) optional_scopes_.push(0);
    const int number = optional_scopes_[scope.optional_depth]++;
    if (scope.optional_depth == probe_.skipped_depth && (number & probe_.skip_mask) == probe_.skip_match)
      scope.count = 0;
  }

  [[gnu::noinline]] constexpr void look_up(const char* path) {
    last_path_ = path;
    last_file_ = paths_.size() - 1;
    while (last_file_ >= 0 && __builtin_strcmp(paths_[last_file_], path) != 0) --last_file_;
    if (last_file_ >= 0) return;
    const std::string_view whole{path};
    last_file_ = paths_.push(path);
    names_.files.push(base::text(whole.substr(whole.rfind('/') + 1)));
  }

  [[gnu::noinline]] constexpr int use_stale(Ref value) {
    if (value.tracer == nullptr) the_design_uses_a_handle_that_was_never_assigned();
    fail({}, "uses a traced value outside the loop pass, branch or body that made it; carry it in a var()");
    return -1;
  }

  [[nodiscard]] constexpr bool same_as_recorded(const ir::Op& op, const int* list) const {
    const ir::Op& first = code_.ops.data()[cursor_];
    if (!ir::same_operation(op, first)) return false;
    for (int i = 0; list != nullptr && i < op.list.count; ++i)
      if (code_.lists.data()[first.list.first + i] != list[i]) return false;
    return true;
  }

  /// Adds an operation that is not a replay of one.
  [[gnu::noinline]] constexpr Ref append(ir::Op op, const int* list) {
    op.where = latest_;
    if (!active_) fail(op.where, "has a traced operation outside the body of a Worker or a Runtime");
    if (replays()) changed(op.where);
    if (failure_) return {this};
    if (list != nullptr) {
      op.list.first = code_.lists.size();
      code_.lists.append(list, op.list.count);
    }
    code_.ops.push(op);
    stamps_.push(++serial_);
    return {this, cursor_++, serial_};
  }

  constexpr bool changed(ir::Where where) {
    return fail(where,
                "changes C++ state inside a traced loop, whose body is recorded once for all passes; keep that "
                "state in a var()");
  }

  /// The values from operation `first` on may not be used any more.
  constexpr void forget(int first) {
    int* const stamps = stamps_.data();
    for (int id = first; id < cursor_; ++id) stamps[id] = 0;
  }

  ir::Names& names_;
  base::Failure& failure_;
  Probe probe_;
  base::Vec<const char*> paths_;
  const char* last_path_ = nullptr;
  int last_file_ = 0;
  ir::Code code_;
  base::Vec<int> stamps_;
  base::Vec<Scope> open_;
  base::Vec<int> optional_scopes_;
  ir::Where latest_;
  int subject_ = -1;
  int cursor_ = 0;
  int serial_ = 0;
  int replayed_depth_ = 0;  ///< of the outermost loop that is past its first pass; 0 if there is none
  bool failed_in_replay_ = false;
  bool active_ = false;
};

}  // namespace steel::detail
