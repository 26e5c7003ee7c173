#pragma once

#include <steel/base/numbers.hpp>
#include <steel/ir/evaluate.hpp>
#include <steel/ir/names.hpp>
#include <steel/ir/probe.hpp>
#include <steel/ir/ref.hpp>

#include <cstdint>
#include <string_view>

namespace libsteel::api::ir {

/// An index into an object, with the line that it was written on.
struct Subscript {
  Number number;
  bool wide = false;  ///< it is traced, and has 64 bits
  Location location;
};

/// An element of an object: its value when it was indexed, and what a store to it needs.
struct ElementRef {
  Ref value;
  int object = -1;
  int index = -1;
  Where where;
};

/// Records the values and the control flow of one body at a time into `Code`. It is the lowest layer of the `Builder`.
///
/// Under a `Probe` a loop makes several passes. The later ones replay: each operation is compared with that of the
/// first pass instead of being added, which exposes C++ state that the loop changes.
template <class Unused>
class BasicTracer {
 public:
  constexpr BasicTracer(Names& names, base::Failure& failure, const Probe& probe)
      : failure_(failure), probe_(probe), names_(names) {}

  // Failures. Only the first counts.

  /// Refuses the design with a whole sentence. Always false.
  [[gnu::cold, gnu::noinline]] constexpr bool refuse(const Text& sentence) { return failure_(sentence); }
  /// Refuses it with what the body that is being recorded does wrong, as in "uses a pattern that is not valid".
  [[gnu::cold, gnu::noinline]] constexpr bool refuse_body(std::string_view predicate, const Location& location = {}) {
    return fail(where(location), predicate);
  }
  /// After a type error, which compilers go on from: whatever else then seems wrong is not worth a second error.
  constexpr void abandon() { failure_ = {base::text("a type error"), true}; }

  // Values.

  [[gnu::noinline]] constexpr Ref constant(Scalar type, std::int64_t bits) { return emit({.type = type, .imm = bits}); }
  [[gnu::noinline]] constexpr Ref operation(Opcode code, Scalar type, Ref a) { return emit({code, type, use(a)}); }
  [[gnu::noinline]] constexpr Ref operation(Opcode code, Scalar type, Ref a, Ref b) {
    return emit({code, type, use(a), use(b)});
  }
  [[gnu::noinline]] constexpr Ref select(Scalar type, Ref condition, Ref a, Ref b) {
    return emit({Opcode::select, type, use(condition), use(a), use(b)});
  }

  /// A binary operation on 64-bit integers, which is folded if both are constants. A comparison gives 0 or 1.
  [[gnu::noinline]] static constexpr Number apply(Opcode code, const Number& a, const Number& b) {
    constexpr Scalar wide = Scalar::i64;
    BasicTracer* const tracer = a.traced.tracer != nullptr ? a.traced.tracer : b.traced.tracer;
    if (tracer == nullptr) return {{}, evaluate(code, wide, wide, a.constant, b.constant, 0)};
    const bool compares = is(code, comparison);
    const Ref result = tracer->emit({code, compares ? Scalar::boolean : wide, tracer->use(a), tracer->use(b)});
    return {compares ? tracer->operation(Opcode::cast, wide, result) : result};
  }

  /// Loads the element at a row-major position of an object of `size` elements.
  [[gnu::noinline]] constexpr ElementRef load(Ref object, Scalar type, int size, const Subscript& position) {
    const Where at = where(position.location);
    return load_at(object, type, position.wide ? along_axis(object, position, size) : index_of(position), at);
  }
  [[gnu::noinline]] constexpr ElementRef load(Ref object, Scalar type, int rows, int columns, const Subscript& row,
                                              const Subscript& column) {
    constexpr Scalar i32 = Scalar::i32;
    const int first = emit({Opcode::multiply, i32, along_axis(object, row, rows), constant(i32, columns).id}).id;
    const int position = emit({Opcode::add, i32, first, along_axis(object, column, columns)}).id;
    return load_at(object, type, position, where(row.location));
  }
  /// The position that lies `index` steps of `stride` elements after `first`, along an axis of `extent` steps.
  [[gnu::noinline]] constexpr Ref step_along(Ref object, Ref first, const Subscript& index, int extent, int stride) {
    constexpr Scalar i32 = Scalar::i32;
    const Ref steps = emit({Opcode::multiply, i32, along_axis(object, index, extent), constant(i32, stride).id});
    return first.tracer == nullptr ? steps : emit({Opcode::add, i32, use(first), steps.id});
  }
  [[gnu::noinline]] constexpr ElementRef load(Ref object, Scalar type, Ref position, const Location& location) {
    return load_at(object, type, use(position), where(location));
  }
  /// The object from a position on, as a kernel's argument.
  [[gnu::noinline]] constexpr Ref part(Ref object, Element element, Ref first) {
    return emit(
        {.code = Opcode::part, .type = element.scalar, .a = use(object), .b = use(first), .imm = element.bytes});
  }
  [[gnu::noinline]] constexpr void store(const ElementRef& element, Scalar type, Ref value) {
    emit({Opcode::store, type, element.object, element.index, use(value), -1, 0, {}, element.where});
  }

  /// In a Runtime: refuses a call with `message`, unless `holds`.
  [[gnu::noinline]] constexpr void require(Ref holds, std::string_view message, const Location& location) {
    const Where at = where(location);
    if (!in_sequence(at)) return;
    int index = 0;
    while (index < messages_.size() && messages_[index].view() != message) ++index;
    if (index == messages_.size()) messages_.push(base::text(message));
    emit({.code = Opcode::require, .a = use(holds), .imm = index, .where = at});
  }

  // Control flow. The caller opens a scope, runs its body unless `skips()`, and closes it.

  /// Gives the loop's index.
  [[gnu::noinline]] constexpr Ref open_loop(Scalar type, Ref count, const Location& location) {
    return open({.code = Opcode::loop, .type = type, .a = use(count), .where = where(location)});
  }
  [[gnu::noinline]] constexpr void open_branch(Ref condition, const Location& location) {
    open({.code = Opcode::when, .a = use(condition), .where = where(location)});
  }
  /// Whether this run leaves out the loop or branch that was just opened.
  [[nodiscard]] constexpr bool skips() const { return open_.back().count == 0; }

  /// Ends a pass of the innermost loop, and starts the next. False if there have been enough.
  [[gnu::noinline]] constexpr bool again() {
    if (failure_) return false;
    Scope& loop = open_.back();
    const int depth = open_.size();
    const bool enclosed = replayed_depth_ > 0 && replayed_depth_ < depth;
    if (cursor_ != (enclosed ? code_.ops[loop.opener].scope_end() : code_.ops.size()))
      return changed(code_.ops[cursor_].where);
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
    const int end = emit({.code = Opcode::end, .a = opener}).id;
    if (end >= 0) code_.ops[opener].set_scope_end(end);
  }

  // What the search for frozen C++ state needs to know of a run.

  /// Whether the first failure came in a later pass of a loop, so that only C++ state can have caused it.
  [[nodiscard]] constexpr bool failed_in_replay() const { return failed_in_replay_; }
  /// For each depth, the optional loops and branches that this run has come to; see `Probe`.
  [[nodiscard]] constexpr const Vec<int>& optional_scopes() const { return optional_scopes_; }
  /// False if all loops, branches and workers were steel's own.
  [[nodiscard]] constexpr bool needs_probes() const { return needs_probes_; }
  [[nodiscard]] constexpr bool replays() const { return replayed_depth_ > 0; }

  /// While one of these lasts, the bodies that are recorded are steel's own, and the probes pass over them.
  class [[nodiscard]] LibraryCode {
   public:
    constexpr explicit LibraryCode(BasicTracer& tracer) : tracer_(tracer), before_(tracer.is_probed_) {
      tracer.is_probed_ = tracer.probe_.covers_library;
    }
    LibraryCode(const LibraryCode&) = delete;
    LibraryCode& operator=(const LibraryCode&) = delete;
    constexpr ~LibraryCode() { tracer_.is_probed_ = before_; }

   private:
    BasicTracer& tracer_;
    bool before_;
  };

 protected:
  [[gnu::always_inline]] constexpr Where where(const Location& location) {
    const auto line = static_cast<int>(location.line());
    if (line == 0) return {};
    const char* const path = location.file_name();
    if (__builtin_is_constant_evaluated() || path != last_path_) look_up(path);
    return {last_file_, line};
  }

  /// Fails with a sentence about the body that is being recorded.
  [[gnu::cold, gnu::noinline]] constexpr bool fail(Where at, const auto&... parts) {
    if (!failure_) failed_in_replay_ = replays();
    Text who = base::text(active_ ? "the runtime" : "the design");
    if (name_id_ >= 0) who = names_(name_id_);
    return failure_(who, " ", parts..., names_.at(at.line > 0 ? at : latest_));
  }

  constexpr bool in_sequence(Where at) {
    return (active_ && name_id_ < 0) || fail(at, "fills, drains or sets something, which only a Runtime's body can do");
  }

  /// `name_id` is the worker's, or -1 for a sequence.
  constexpr void start_body(NameId name_id, Where at) {
    if (active_) fail(at, "declares a Worker or a Runtime inside its body; declare it in the design");
    name_id_ = name_id;
    latest_ = at;
    active_ = true;
  }

  constexpr Code finish_body() {
    active_ = false;
    name_id_ = -1;
    cursor_ = replayed_depth_ = 0;
    stamps_.clear();
    open_.clear();
    return static_cast<Code&&>(code_);
  }

  /// The operand that `value` stands for.
  [[gnu::always_inline]] constexpr int use(Ref value) {
    if (value.id >= 0 && value.id < cursor_ && stamps_.data()[value.id] == value.stamp) return value.id;
    return use_stale(value);
  }
  constexpr int use(const Number& number) {
    return number.traced.tracer != nullptr ? use(number.traced) : constant(Scalar::i64, number.constant).id;
  }

  [[gnu::always_inline]] constexpr Ref emit(const Op& op, const int* list = nullptr) {
    if (op.where.line > 0) latest_ = op.where;
    if (replayed_depth_ == 0 || cursor_ == code_.ops.size() || !same_as_recorded(op, list)) return append(op, list);
    stamps_.data()[cursor_] = ++serial_;
    return {this, cursor_++, serial_};
  }

  [[gnu::always_inline]] constexpr Ref open(const Op& op) {
    const Ref opener = emit(op);
    open_.resize(depth() + 1);
    Scope& scope = open_.back();
    scope.opener = opener.id;
    if (depth() > 1) {
      const Scope& outer = open_[depth() - 2];
      scope.optional_depth = outer.optional_depth + (outer.optional ? 1 : 0);
      scope.is_late = outer.is_late || (outer.passes > 0 && !outer.in_full);
    }
    if (opener.id >= 0 && is_probed_) plan(op, scope);
    needs_probes_ = needs_probes_ || is_probed_;

    return opener;
  }

  /// Sets the passes that the innermost scope makes in this run.
  constexpr void set_passes(int count) { open_.back().count = count; }

  /// Takes back the outermost scope, leaving what it held in place.
  constexpr void dissolve() {
    if (failure_) return;
    code_.ops[open_[0].opener] = {.type = Scalar::i32};
    open_.erase(0);
  }

  [[nodiscard]] constexpr int depth() const { return open_.size(); }

  base::Failure& failure_;
  Probe probe_;
  Vec<Text> messages_;   ///< of `require`, in this body
  int cursor_ = 0;       ///< the number of the next operation, which is the same at one point of the body in each pass
  int serial_ = 0;       ///< grows with each operation, replayed or not
  bool active_ = false;  ///< a body is being recorded
  bool is_probed_ = true;  ///< false under `LibraryCode`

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
  constexpr void plan(const Op& op, Scope& scope) {
    const bool constant = op.code == Opcode::loop && code_.ops[op.a].code == Opcode::constant;
    const std::int64_t own = constant ? code_.ops[op.a].bits() : INT64_MAX;
    scope.in_full = own <= Probe::longest_full_loop && !scope.is_late && serial_ < probe_.full_loop_budget;
    const std::int64_t most = scope.in_full ? own : replays() || op.code == Opcode::when ? 1 : probe_.passes;
    scope.count = base::larger<std::int64_t>(base::smaller(own, most), 1);

    scope.optional = op.code != Opcode::forever && (!constant || own < 1);
    if (!scope.optional || replays()) return;
    if (!optional_scopes_.has(scope.optional_depth)) optional_scopes_.push(0);
    const int number = optional_scopes_[scope.optional_depth]++;
    if (scope.optional_depth == probe_.skipped_depth && (number & probe_.skip_mask) == probe_.skip_match)
      scope.count = 0;
  }

  constexpr int index_of(const Subscript& subscript) {
    if (subscript.number.traced.tracer != nullptr) return use(subscript.number.traced);
    return emit({.type = Scalar::i32, .imm = subscript.number.constant, .where = where(subscript.location)}).id;
  }

  /// The index in 32 bits, checked against its own extent: a position that is made of it may still lie in the object.
  constexpr int along_axis(Ref object, const Subscript& subscript, int extent) {
    const int index = index_of(subscript);
    const Ref checked = emit({.code = Opcode::axis_index,
                              .type = subscript.wide ? Scalar::i64 : Scalar::i32,
                              .a = use(object),
                              .b = index,
                              .imm = extent,
                              .where = where(subscript.location)});
    return subscript.wide ? operation(Opcode::cast, Scalar::i32, checked).id : checked.id;
  }

  constexpr ElementRef load_at(Ref object, Scalar type, int position, Where at) {
    const int held = use(object);
    return {emit({.code = Opcode::load, .type = type, .a = held, .b = position, .where = at}), held, position, at};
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

  [[nodiscard, gnu::always_inline]] constexpr bool same_as_recorded(const Op& op, const int* list) const {
    const Op& first = code_.ops.data()[cursor_];
    if (!same_operation(op, first)) return false;
    for (int i = 0; list != nullptr && i < op.list.count; ++i)
      if (code_.lists.data()[first.list.first + i] != list[i]) return false;
    return true;
  }

  /// Adds an operation that is not a replay of one.
  [[gnu::noinline]] constexpr Ref append(Op op, const int* list) {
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

  constexpr bool changed(Where where) {
    return fail(where,
                "changes C++ state inside a traced loop, whose body is recorded once for all passes; keep that "
                "state in a var()");
  }

  /// The values from operation `first` on may not be used any more.
  constexpr void forget(int first) {
    int* const stamps = stamps_.data();
    for (int id = first; id < cursor_; ++id) stamps[id] = 0;
  }

  Names& names_;
  Vec<const char*> paths_;  ///< of `names_.files`, in full
  const char* last_path_ = nullptr;
  int last_file_ = 0;
  Code code_;
  Vec<int> stamps_;  ///< by operation: the stamp of its value, or 0 if that may not be used any more
  Vec<Scope> open_;
  Vec<int> optional_scopes_;
  Where latest_;
  NameId name_id_ = -1;
  int replayed_depth_ = 0;  ///< of the outermost loop that is past its first pass; 0 if there is none
  bool failed_in_replay_ = false;
  bool needs_probes_ = false;
};

/// The builder's classes are templates only for the sake of this line, which leaves their machine code to the library.
/// A user's file then pays for constant evaluation alone. That is also why their larger members are `noinline`.
extern template class BasicTracer<>;

}  // namespace libsteel::api::ir
