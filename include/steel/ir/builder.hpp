#pragma once

#include <steel/ir/kernel_declaration.hpp>
#include <steel/ir/topology_builder.hpp>
#include <steel/ir/wait_order.hpp>

#include <cstdint>
#include <span>

namespace libsteel::api::ir {

/// An argument of a Runtime.
struct ArgumentId {
  int sequence = -1;
  int index = -1;
};

/// A fill or a drain, but for the fifo or flow that it goes through.
struct TransferRequest {
  bool fills = false;
  ArgumentId tensor;
  const TracedPattern& pattern;
  Ref group = {};  ///< it has none if this is null
  Location location = {};
};

/// Records a design into a `Graph`. Nothing else changes a graph before the compiler takes it over.
///
/// It knows sizes and element types only as values. The DSL adds C++ types on top of it; array functions and ADF
/// graphs, whose sizes are values too, call it directly. This layer records the bodies of workers and Runtimes.
template <class Unused = void>
class BasicBuilder : public TopologyBuilder {
 public:
  constexpr BasicBuilder(Graph& graph, base::Failure& failure, const Probe& probe = {})
      : TopologyBuilder(graph, failure, probe) {}

  /// The builder that a value was recorded by.
  static constexpr BasicBuilder& of(Tracer& tracer) { return static_cast<BasicBuilder&>(tracer); }

  /// In constant evaluation: says that only the library can record the design, so its image is made at its first use.
  constexpr void defer() { is_deferred_ = true; }
  [[nodiscard]] constexpr bool is_deferred() const { return is_deferred_; }

  // Workers.

  /// `body()` records one pass of the worker. Only a probe calls it more than once.
  constexpr Id<Worker> add_worker(const Label& label, auto&& body) {
    const Id<Worker> worker = start_worker(label);
    do {
      body();
    } while (repeat_worker());
    return worker;
  }
  using TopologyBuilder::pin;
  constexpr void pin(Id<Worker> worker, Coord tile) { graph_.workers[worker.index].tile = tile; }
  constexpr void set_stack(Id<Worker> worker, int bytes) { graph_.workers[worker.index].stack_bytes = bytes; }
  constexpr void set_stateless(Id<Worker> worker) { graph_.workers[worker.index].stateless = true; }

  [[gnu::noinline]] constexpr void add_cascade(Id<Worker> from, Id<Worker> to, const Location& location = {}) {
    const Where at = where(location);
    if (from.index < 0 || to.index < 0) fail(at, "has a cascade with a WorkerId that was never assigned");
    graph_.cascades.push({from.index, to.index, at});
  }

  /// The workers whose bodies the probes must repeat.
  [[nodiscard]] constexpr const Vec<int>& probed_workers() const { return probed_workers_; }

  // In a worker's body. What it uses gets a slot, in the order of first use.

  /// Gives the worker a slot for an end or a lock, whether or not it goes on to use it.
  constexpr void bind(Id<End> end) {
    if (!replays()) add_slot({SlotKind::end, end.index}, declared_at_);
  }
  constexpr void bind(Id<UserLock> lock) {
    if (!replays()) add_slot({SlotKind::lock, lock.index}, declared_at_);
  }
  /// Gives the buffer's object.
  [[gnu::noinline]] constexpr Ref bind(Id<Buffer> buffer) {
    const int used = slot({SlotKind::buffer, buffer.index}, {});
    return emit({.code = Opcode::object, .type = graph_.buffers[buffer.index].element.scalar, .slot = used});
  }
  /// Gives the parameter's value.
  [[gnu::noinline]] constexpr Ref bind(Id<NameEntry> parameter, Scalar type) {
    const int used = slot({SlotKind::parameters, 0}, {});
    Vec<int>& known = graph_.workers[worker_].parameters;
    int word = known.find(parameter.index);
    if (word < 0) word = known.push(parameter.index);
    return emit({.code = Opcode::parameter, .type = type, .slot = used, .imm = word});
  }
  /// Says that the slots so far are the worker's arguments.
  constexpr void end_arguments() {
    if (!replays()) argument_slots_ = slots_.size();
  }

  /// Makes what the body has recorded so far its prologue, and opens the loop that follows.
  [[gnu::noinline]] constexpr void open_forever(const Location& location) {
    const Where at = where(location);
    if (depth() != 1 || has_prologue_) fail(at, "has a forever() in a loop, in a branch or after another");
    dissolve();
    has_prologue_ = true;
    open({.code = Opcode::forever, .where = at});
  }

  /// Waits until `count` objects are held, and writes them to `objects`. Returns the wait.
  [[gnu::noinline]] constexpr Ref acquire(Id<End> end, int count, Ref* objects, const Location& location = {}) {
    const Where at = where(location);
    const int used = slot({SlotKind::end, end.index}, at);
    const Ref wait = emit({.code = Opcode::acquire, .slot = used, .imm = count, .where = at});
    const Scalar type = graph_.fifo_of(end.index).element.scalar;
    for (int i = 0; i < count; ++i) objects[i] = emit({.code = Opcode::object, .type = type, .slot = used, .imm = i});
    return wait;
  }
  [[gnu::noinline]] constexpr void release(Id<End> end, int count, const Location& location = {}) {
    emit_on({SlotKind::end, end.index}, {.code = Opcode::release, .imm = count}, location);
  }
  [[gnu::noinline]] constexpr void take(Id<UserLock> lock, int count, const Location& location) {
    emit_on({SlotKind::lock, lock.index}, {.code = Opcode::take, .imm = count}, location);
  }
  [[gnu::noinline]] constexpr void give(Id<UserLock> lock, int count, const Location& location) {
    emit_on({SlotKind::lock, lock.index}, {.code = Opcode::give, .imm = count}, location);
  }
  [[gnu::noinline]] constexpr void send(Id<End> end, Scalar type, Ref word, const Location& location) {
    emit_on({SlotKind::end, end.index}, {Opcode::send, type, use(word)}, location);
  }
  [[gnu::noinline]] constexpr Ref receive(Id<End> end, Scalar type, const Location& location) {
    return emit_on({SlotKind::end, end.index}, {Opcode::receive, type}, location);
  }

  /// Notes that the C++ statement that holds an acquire or a receive has ended; see `WaitOrder`. The waits of one
  /// statement end together. A function that the statement calls may have waits too, which are its own.
  [[gnu::noinline]] constexpr void end_statement(int id, const Location& location) {
    const Wait wait{id, serial_, location};
    if (last_wait_.ended == wait.ended &&
        __builtin_strcmp(last_wait_.location.function_name(), location.function_name()) == 0) {
      if (shared_waits_.empty() || shared_waits_.back().id != last_wait_.id) shared_waits_.push(last_wait_);
      shared_waits_.push(wait);
    }
    last_wait_ = wait;
  }

  // Kernels.

  /// Adds a kernel with its source, or finds an equal one.
  [[gnu::noinline]] constexpr Id<Kernel> add_kernel(Kernel kernel, const Source& source) {
    kernel.source = graph_.sources.find(source);
    if (kernel.source < 0) kernel.source = graph_.sources.push(source);
    const int known = graph_.kernels.find(kernel);
    return {known >= 0 ? known : graph_.kernels.push(kernel)};
  }
  [[gnu::noinline]] constexpr Id<Kernel> add_kernel(const KernelDeclaration& declared,
                                                    std::span<const KernelArgument> arguments) {
    for (const Hashed& known : hashed_kernels_)
      if (known.hash == declared.hash) return {known.index};
    return {hashed_kernels_[hashed_kernels_.push({declared.hash, new_kernel(declared, arguments)})].index};
  }

  [[gnu::noinline]] constexpr void call(Id<Kernel> kernel, std::span<const Ref> arguments) {
    operands_.reserve(static_cast<int>(arguments.size()));
    int count = 0;
    for (const Ref& argument : arguments) operands_[count++] = use(argument);
    if (worker_ < 0)
      fail({}, "calls kernel '", graph_.kernels[kernel.index].symbol, "', which only a worker's body can do");
    emit({.code = Opcode::call, .imm = kernel.index, .list = {0, count}}, operands_.data());
  }

  // Runtimes.

  /// `body()` declares the arguments of a call, and records what the call does.
  constexpr void add_sequence(const Label& label, auto&& body) {
    start_sequence(label);
    body();
    finish_sequence();
  }

  /// An extent may be `dynamic_extent`.
  [[gnu::noinline]] constexpr ArgumentId add_tensor(Access access, Element element, std::span<const int> extents) {
    Argument tensor{access, element, {}};
    for (const int extent : extents) tensor.shape.push(extent);
    return {graph_.sequences.size() - 1, add_argument(tensor)};
  }
  /// A flat tensor of bytes that the caller does not pass, as long as its transfers reach. It is the last argument.
  constexpr ArgumentId add_scratch() {
    const int extents[] = {dynamic_extent};
    return add_tensor(Access::scratch, {Scalar::u8, 1}, extents);
  }
  [[gnu::noinline]] constexpr Ref add_scalar(Element element) {
    const int index = add_argument({Access::scalar, element, {dynamic_extent}});
    return emit({.code = Opcode::extent, .type = element.scalar, .slot = index});
  }

  [[gnu::noinline]] constexpr Ref extent(ArgumentId tensor, int axis) {
    const int rank = shape_of(tensor).size();
    if (axis < 0 || axis >= rank) fail({}, "asks for extent ", axis, " of a tensor of rank ", rank);
    const int index = use_argument(tensor);
    if (graph_.sequences[tensor.sequence].arguments[index].access != Access::scratch)
      return emit({.code = Opcode::extent, .type = Scalar::i64, .slot = index, .imm = axis});
    const std::int64_t declared = shape_of(tensor).has(axis) ? shape_of(tensor)[axis] : dynamic_extent;
    if (declared == dynamic_extent)
      fail({},
           "needs a dynamic extent of its scratch tensor, which no caller gives; write out each transfer's pattern");
    return constant(Scalar::i64, declared);
  }
  /// The pattern that visits all of a tensor, in order.
  [[gnu::noinline]] constexpr TracedPattern whole(ArgumentId tensor) {
    TracedPattern pattern;
    const Vec<std::int64_t>& shape = shape_of(tensor);
    for (int axis = shape.size() - 1; axis >= 0; --axis)
      pattern.add_outer_extent(shape[axis] == dynamic_extent ? Number{extent(tensor, axis)} : Number{{}, shape[axis]});
    return pattern;
  }

  [[gnu::noinline]] constexpr void transfer(Id<End> end, const TransferRequest& request) {
    if (!may_transfer(request)) return;
    const Where at = where(request.location);
    if (request.fills != graph_.ends[end.index].produces)
      fail(at, request.fills ? "fills a consumer of " : "drains the producer of ", graph_.name_of(end.index));
    claim(end.index, Owner::host, 0, at);
    emit_transfer({.end = end.index}, request);
  }
  /// All of a fifo's own drains go through one consumer.
  [[gnu::noinline]] constexpr void transfer(Id<Fifo> id, const TransferRequest& request) {
    Fifo& fifo = graph_.fifos[id.index];
    if (!request.fills && fifo.drained < 0) fifo.drained = graph_.add_end(id.index, false, where(request.location));
    transfer(Id<End>{request.fills ? fifo.producers[0] : fifo.drained}, request);
  }
  [[gnu::noinline]] constexpr void transfer(Id<UserFlow> flow, const TransferRequest& request) {
    if (!may_transfer(request)) return;
    const int channel = request.fills ? flows_[flow.index].from : flows_[flow.index].to;
    const UserChannel& side = graph_.channels[channel];
    if (side.tile.row != 0)
      fail(where(request.location), request.fills ? "fills " : "drains ", graph_.names(side.name_id), ", but ",
           side.tile, " is not a shim tile");
    emit_transfer({.channel = channel}, request);
  }

  [[gnu::noinline]] constexpr Ref add_group() {
    in_sequence({});
    return emit({Opcode::group, Scalar::i64});
  }
  [[gnu::noinline]] constexpr void finish_group(Ref group, const Location& location) {
    emit({.code = Opcode::finish, .a = use(group), .where = where(location)});
  }

  constexpr void add_metadata(std::string_view key, std::int64_t value) {
    graph_.sequences.back().metadata.push({base::text(key), value});
  }
  /// Only in a Runtime's body. An integer `value` has 64 bits, so that the call can check that it fits `type`.
  [[gnu::noinline]] constexpr void set(Id<NameEntry> parameter, Scalar type, Ref value, const Location& location = {}) {
    emit({.code = Opcode::set, .type = type, .a = use(value), .imm = parameter.index, .where = where(location)});
  }
  /// Refuses the design unless a Runtime's body is being recorded. It comes before `set` and the tracing of its value.
  [[gnu::noinline]] constexpr bool expect_sequence(const Location& location) { return in_sequence(where(location)); }

 private:
  [[gnu::noinline]] constexpr Id<Worker> start_worker(const Label& label) {
    const NameId name_id = add_name(NameKind::worker, label);
    worker_ = graph_.workers.push({name_id});
    declared_at_ = graph_.names.entries[name_id].where;
    has_prologue_ = false;
    argument_slots_ = 0;
    body_ends_.clear();
    start_body(name_id, declared_at_);
    open({Opcode::forever});
    if (is_probed_) probed_workers_.push(worker_);
    set_passes(is_repeated() ? probe_.repeats : 1);
    return {worker_};
  }

  /// Ends a pass of the worker's body. If no other is to follow, it ends the worker too.
  [[gnu::noinline]] constexpr bool repeat_worker() {
    if (!has_prologue_ && again()) return true;
    if (!has_prologue_) close();
    if (is_repeated() && probe_.throws_after_repeats) throw ProbeEnded{};
    Code code = finish_body();
    if (!failure_) {
      Worker& worker = graph_.workers[worker_];
      worker.code = static_cast<Code&&>(code);
      worker.slots = slots_;
      if (!shared_waits_.empty()) WaitOrder{graph_, worker, argument_slots_, failure_}.run(shared_waits_);
    }
    slots_.clear();
    shared_waits_.clear();
    worker_ = -1;
    return false;
  }

  [[nodiscard]] constexpr bool is_repeated() const {
    return is_probed_ && worker_ >= 0 &&
           (probe_.repeated_worker == worker_ || probe_.repeated_worker == Probe::every_worker);
  }

  [[gnu::noinline]] constexpr void start_sequence(const Label& label) {
    const Where at = where(label.location);
    for (const Sequence& other : graph_.sequences)
      if (other.name.view() == label.name) fail(at, "has two Runtimes named '", label.name, "'; name each");
    graph_.sequences.push({base::text(label.name), {}, {}, {}});
    body_ends_.clear();
    start_body(-1, at);
  }

  [[gnu::noinline]] constexpr void finish_sequence() {
    graph_.sequences.back().code = finish_body();
    graph_.sequences.back().messages = static_cast<Vec<Text>&&>(messages_);
  }

  /// The slot through which the worker that is being recorded uses something.
  [[gnu::always_inline]] constexpr int slot(SlotUse used, Where at) {
    const int known = slots_.find(used);
    return known >= 0 ? known : add_slot(used, at);
  }

  [[gnu::noinline]] constexpr int add_slot(SlotUse used, Where at) {
    if (worker_ < 0) {
      fail(at, "uses a fifo's objects, a buffer, a lock or a parameter's value, which only a worker's body can do");
      return 0;
    }
    if (const int known = slots_.find(used); known >= 0) return known;
    if (used.kind == SlotKind::end) claim(used.index, Owner::worker, worker_, at);
    return slots_.push(used);
  }

  [[gnu::always_inline]] constexpr Ref emit_on(SlotUse used, Op op, const Location& location) {
    op.where = where(location);
    op.slot = slot(used, op.where);
    return emit(op);
  }

  /// Each further file is a source of its own, with the same defines and include folders.
  constexpr int new_source(const SourceDeclaration& declared) {
    Source source = declared.record();
    for (int i = 0; i < declared.option_count && i < SourceDeclaration::max_options; ++i) {
      if (declared.options[i].kind != SourceOption::file) continue;
      Source file = declared.record();
      file.kind = SourceKind::file;
      file.content = base::text(declared.options[i].name);
      const int known = graph_.sources.find(file);
      source.companions.push_if_new(known >= 0 ? known : graph_.sources.push(file));
    }
    return graph_.sources.push(static_cast<Source&&>(source));
  }

  [[gnu::noinline]] constexpr int new_kernel(const KernelDeclaration& declared,
                                             std::span<const KernelArgument> arguments) {
    if (declared.source.option_count > SourceDeclaration::max_options)
      failure_("kernel '", declared.symbol, "' has more than ", SourceDeclaration::max_options,
               " defines, include folders and further files");
    if ((declared.stack_bytes | declared.static_bytes | declared.cascade_reads | declared.cascade_writes) < 0)
      failure_("kernel '", declared.symbol, "' has a negative number in its needs() or cascades()");
    int source = -1;
    for (const Hashed& known : hashed_sources_)
      if (known.hash == declared.source.hash) source = known.index;
    if (source < 0) {
      source = new_source(declared.source);
      hashed_sources_.push({declared.source.hash, source});
    }
    Kernel kernel{base::text(declared.symbol),
                  source,
                  {},
                  declared.stack_bytes,
                  declared.static_bytes,
                  declared.cascade_reads,
                  declared.cascade_writes,
                  declared.rounding,
                  declared.must_fit_npu,
                  declared.restricted};
    kernel.arguments.append(arguments.data(), static_cast<int>(arguments.size()));
    return graph_.kernels.push(static_cast<Kernel&&>(kernel));
  }

  [[nodiscard]] constexpr const Vec<std::int64_t>& shape_of(ArgumentId tensor) const {
    return graph_.sequences[tensor.sequence].arguments[tensor.index].shape;
  }

  constexpr int add_argument(const Argument& argument) {
    Sequence& sequence = graph_.sequences.back();
    if (sequence.has_scratch()) fail({}, "has an argument after its scratch tensor, which must be the last");
    return sequence.arguments.push(argument);
  }

  constexpr int use_argument(ArgumentId tensor) {
    if (worker_ >= 0 || tensor.sequence != graph_.sequences.size() - 1)
      fail({}, "uses a tensor outside the Runtime that it is an argument of");
    return tensor.index;
  }

  constexpr bool may_transfer(const TransferRequest& request) {
    const Where at = where(request.location);
    use_argument(request.tensor);
    if (request.pattern.problem != nullptr) fail(at, "uses a pattern that is not valid: ", request.pattern.problem);
    return in_sequence(at);
  }

  constexpr void emit_transfer(HostUse through, const TransferRequest& request) {
    int host_end = graph_.host_uses.find(through);
    if (host_end < 0) host_end = graph_.host_uses.push(through);
    const TracedPattern& pattern = request.pattern;
    operands_.clear();
    operands_.push(use(pattern.offset));
    for (int axis = 0; axis < pattern.rank; ++axis) {
      operands_.push(use(pattern.axes[axis].size));
      operands_.push(use(pattern.axes[axis].stride));
    }
    emit({.code = Opcode::transfer,
          .a = request.group.tracer != nullptr ? use(request.group) : -1,
          .slot = request.tensor.index,
          .imm = host_end,
          .list = {0, operands_.size()},
          .where = where(request.location)},
         operands_.data());
  }

  /// A declaration's hash, and the index of its record.
  struct Hashed {
    std::uint64_t hash = 0;
    int index = 0;
  };

  bool is_deferred_ = false;
  Vec<Hashed> hashed_kernels_, hashed_sources_;
  Vec<int> probed_workers_;
  Vec<int> operands_;  ///< room for the list of the operation that is being recorded

  // Of the worker that is being recorded.
  Where declared_at_;
  Vec<SlotUse> slots_;
  int argument_slots_ = 0;
  bool has_prologue_ = false;
  Wait last_wait_;
  Vec<Wait> shared_waits_;  ///< those that share a statement with another
};

using Builder = BasicBuilder<>;
extern template class BasicBuilder<>;

}  // namespace libsteel::api::ir
