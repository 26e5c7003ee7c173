#pragma once

#include <steel/dsl/assigned.hpp>
#include <steel/ir/evaluate.hpp>
#include <steel/ir/names.hpp>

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
/// A loop's body runs twice. The second run replays: each operation is compared with the first run's instead of
/// being added, which exposes C++ state that the body changes.
class Tracer {
 public:
  constexpr Tracer(ir::Names& names, base::Failure& failure) : names_(names), failure_(failure) {}

  constexpr ir::Where where(const Location& location) {
    const char* const path = location.file_name();
    int file = paths_.size() - 1;
    while (file >= 0 && __builtin_strcmp(paths_[file], path) != 0) --file;
    if (file < 0) {
      const std::string_view whole{path};
      file = paths_.push(path);
      names_.files.push(base::text(whole.substr(whole.rfind('/') + 1)));
    }
    return {file, static_cast<int>(location.line())};
  }

  /// Fails with a sentence about the body that is being recorded.
  constexpr bool fail(ir::Where where, const auto&... parts) {
    base::Text who = base::text(active_ ? "the runtime" : "the design");
    if (subject_ >= 0) who = names_(subject_);
    return failure_(who, " ", parts..., names_.at(where.line > 0 ? where : latest_));
  }

  /// After a type error, which compilers go on from: whatever else then seems wrong is not worth a second error.
  constexpr void abandon() { failure_ = {base::text("a type error"), true}; }

  [[nodiscard]] constexpr bool active() const { return active_; }
  [[nodiscard]] constexpr int depth() const { return open_.size(); }

  /// `subject` is the worker, or -1 for a sequence.
  constexpr void start(int subject, ir::Where where) {
    if (active_) fail(where, "declares a Worker or a Runtime inside its body; declare it in the design");
    subject_ = subject;
    latest_ = where;
    active_ = true;
  }

  constexpr ir::Code finish() {
    active_ = false;
    subject_ = -1;
    cursor_ = 0;
    stamps_.clear();
    open_.clear();
    return static_cast<ir::Code&&>(code_);
  }

  /// The operand that `value` stands for.
  constexpr int use(Ref value) {
    if (value.id >= 0 && value.id < cursor_ && stamps_[value.id] == value.stamp) return value.id;
    if (value.tracer == nullptr) the_design_uses_a_handle_that_was_never_assigned();
    fail({}, "uses a traced value outside the loop pass, branch or body that made it; carry it in a var()");
    return -1;
  }

  constexpr Ref emit(ir::Op op, const int* list = nullptr) {
    if (op.where.line > 0) latest_ = op.where;
    op.where = latest_;
    if (!active_) fail(op.where, "has a traced operation outside the body of a Worker or a Runtime");
    if (failure_) return {this};
    if (replaying_ > 0) {
      if (!repeats(op, list)) return {this};
      stamps_[cursor_] = ++serial_;
    } else {
      if (list != nullptr) {
        op.list.first = code_.lists.size();
        code_.lists.append(list, op.list.count);
      }
      code_.ops.push(op);
      stamps_.push(++serial_);
    }
    return {this, cursor_++, serial_};
  }

  constexpr Ref open(ir::Op op) {
    const Ref opener = emit(op);
    open_.push(opener.id);
    return opener;
  }

  /// Starts the second run of the innermost loop. False inside a replay, where that loop has been compared already.
  constexpr bool replay() {
    if (replaying_ > 0 || failure_) return false;
    replaying_ = open_.size();
    forget(open_.back() + 1);
    cursor_ = open_.back() + 1;
    return true;
  }

  constexpr void close() {
    if (failure_) return;
    const int opener = open_.back();
    if (replaying_ == open_.size()) {
      if (cursor_ != code_.ops.size()) changed(code_.ops[cursor_].where);
      replaying_ = 0;
    }
    open_.pop();
    forget(opener);
    const int end = emit({.code = ir::Opcode::end, .a = opener}).id;
    if (end >= 0) code_.ops[opener].imm = end;
  }

  /// Takes back the outermost scope, leaving what it held in place.
  constexpr void dissolve() {
    if (failure_) return;
    code_.ops[open_[0]] = {.type = ir::Scalar::i32};
    open_.erase(0);
  }

 private:
  constexpr bool repeats(const ir::Op& op, const int* list) {
    if (cursor_ == code_.ops.size()) return changed(op.where);
    const ir::Op& first = code_.ops[cursor_];
    if (!ir::same_operation(op, first)) return changed(op.where);
    for (int i = 0; list != nullptr && i < op.list.count; ++i)
      if (code_.lists[first.list.first + i] != list[i]) return changed(op.where);
    return true;
  }

  constexpr bool changed(ir::Where where) {
    return fail(where, "changes C++ state inside a traced loop, whose body is recorded once for all passes; ",
                "keep that state in a var()");
  }

  constexpr void forget(int first) {
    int* const stamps = stamps_.data();
    for (int id = first; id < cursor_; ++id) stamps[id] = 0;
  }

  ir::Names& names_;
  base::Failure& failure_;
  base::Vec<const char*> paths_;
  ir::Code code_;
  base::Vec<int> stamps_;
  base::Vec<int> open_;
  ir::Where latest_;
  int subject_ = -1;
  int cursor_ = 0;
  int serial_ = 0;
  int replaying_ = 0;  ///< the depth of the loop that is replayed
  bool active_ = false;
};

}  // namespace steel::detail
