#pragma once

#include <steel/dsl/tracer.hpp>
#include <steel/ir/graph.hpp>

#include <concepts>
#include <cstdint>
#include <string_view>

namespace steel {

/// What a fifo, worker or buffer is called in messages: `"in"`, or `{"add", 3}` for "add3".
struct Name {
  base::Text text;
  detail::Location location;

  template <std::convertible_to<std::string_view> S>
  constexpr Name(const S& name, detail::Location at = detail::Location::current())
      : text(base::text(std::string_view{name})), location(at) {}
  constexpr Name(std::string_view stem, int number, detail::Location at = detail::Location::current())
      : text(base::text(stem, number)), location(at) {}
};

namespace detail {

/// An `acquire` or a `get` whose statement has ended.
struct Wait {
  int id = 0;
  int ended = -1;  ///< the tracer's serial number then
  Location location = {};
};

/// The state behind a `Program`, which every handle points to.
struct Recorder : Tracer {
  constexpr Recorder(ir::Graph& into, base::Failure& first_failure, const Probe& probe)
      : Tracer(into.names, first_failure, probe), graph(into), failure(first_failure) {}

  ir::Graph& graph;
  base::Failure& failure;
  int worker = -1;                                    ///< whose body is being recorded
  base::Vec<std::uint64_t> kernel_keys, source_keys;  ///< of the graph's kernels and sources
  Wait last_wait;
  base::Vec<Wait> together;  ///< those of this body that share a statement with another

  [[gnu::noinline]] constexpr int add_subject(ir::SubjectKind kind, base::Text name, ir::Where at) {
    if (active()) fail(at, "declares '", name, "' inside its body; declare it in the design");
    return graph.names.subjects.push({kind, static_cast<base::Text&&>(name), at});
  }
  constexpr int add_subject(ir::SubjectKind kind, Name& name) {
    return add_subject(kind, static_cast<base::Text&&>(name.text), where(name.location));
  }

  [[nodiscard]] constexpr base::Text owner_name(ir::Owner owner, int index) const {
    if (owner == ir::Owner::worker) return graph.names(graph.workers[index].subject);
    return base::text(owner == ir::Owner::host ? "the runtime" : "a split, join or forward");
  }

  /// A new end of a fifo. A loop that makes one gets the same in each pass.
  [[gnu::noinline]] constexpr int add_end(int fifo, bool produces, ir::Where at) {
    for (int tried = 0; replays() && tried < made_.size(); ++tried) {
      last_made_ = (last_made_ + 1) % made_.size();
      const Made made = made_[last_made_];
      if (made.before == cursor() && graph.ends[made.end].fifo == fifo && graph.ends[made.end].produces == produces)
        return made.end;
    }
    const int end = graph.add_end(fifo, produces, at);
    if (active()) last_made_ = made_.push({end, cursor()});
    return end;
  }

  /// An end belongs to the first that uses it.
  [[gnu::noinline]] constexpr void claim(int index, ir::Owner owner, int owner_index, ir::Where at) {
    ir::End& end = graph.ends[index];
    if (end.owner == ir::Owner::none) {
      end.owner = owner;
      end.owner_index = owner_index;
    } else if (end.owner != owner || end.owner_index != owner_index) {
      failure(graph.name_of(index), end.produces ? " has two producers, " : " has one consumer end shared by ",
              owner_name(end.owner, end.owner_index), " and ", owner_name(owner, owner_index),
              end.produces ? "; join or merge them" : "; give each its own cons()", graph.names.at(at));
    }
  }

  /// The slot through which the worker that is being recorded uses something.
  [[gnu::noinline]] constexpr int slot(ir::SlotUse use, ir::Where at) {
    if (worker < 0) {
      fail(at, "uses a fifo's objects, a buffer, a lock or a parameter's value, which only a worker's body can do");
      return 0;
    }
    base::Vec<ir::SlotUse>& slots = graph.workers[worker].slots;
    if (const int known = slots.find(use); known >= 0) return known;
    if (use.kind == ir::SlotKind::end) claim(use.index, ir::Owner::worker, worker, at);
    return slots.push(use);
  }

  /// Records an operation on a slot of the worker.
  constexpr Ref emit_on(ir::SlotUse use, ir::Op op, const Location& location) {
    op.where = where(location);
    op.slot = slot(use, op.where);
    return emit(op);
  }

  /// `subject` is the worker's, or -1 for a sequence.
  constexpr void start_body(int subject, ir::Where at) {
    start(subject, at);
    made_.clear();
  }

  constexpr bool in_sequence(ir::Where at) {
    return (active() && worker < 0) || fail(at, "fills, drains or sets something, which only a Runtime's body can do");
  }

 private:
  struct Made {
    int end = 0;
    int before = 0;  ///< the operation that comes next
  };

  base::Vec<Made> made_;  ///< the ends that this body has made
  int last_made_ = 0;
};

}  // namespace detail

/// What a design function receives, and records itself into.
class Program {
 public:
  constexpr Program(ir::Graph& graph, base::Failure& failure, const detail::Probe& probe = {})
      : recorder_(graph, failure, probe) {}
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  constexpr ~Program() = default;

  [[nodiscard]] constexpr Target target() const { return recorder_.graph.target; }

  /// Refuses the design, with the parts joined into a sentence, unless `holds`.
  constexpr bool require(bool holds, const auto&... parts) { return holds || recorder_.failure(parts...); }

  /// For the DSL's own classes.
  constexpr detail::Recorder& recorder() { return recorder_; }

 private:
  detail::Recorder recorder_;
};

/// A function or function object that records a design.
template <class F>
concept DesignFunction = requires(const F& design, Program& program) { design(program); };

}  // namespace steel
