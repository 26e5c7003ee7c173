#pragma once

#include <steel/compiler/analysis/affine.hpp>
#include <steel/compiler/analysis/lower_pattern.hpp>
#include <steel/compiler/analysis/scalar_tape.hpp>
#include <steel/compiler/analysis/simplify.hpp>
#include <steel/ir/design.hpp>

#include <cstdint>

/// Runs a sequence for one call's shapes, and lists what it asks of the array.
namespace libsteel::passes {

/// The most transfers, and the most descriptors, that one call may have.
inline constexpr int max_transfers = 1 << 17;
/// The most operations that a sequence may run for one call.
inline constexpr std::int64_t max_sequence_steps = 1 << 24;
inline constexpr int never = INT32_MAX;

/// Indexes `Call::transfers`.
using TransferId = int;

struct Transfer {
  int end = 0;
  int argument = 0;
  ir::Pattern words = {};
  int issued = 0;   ///< the phase in which it is queued
  int due = never;  ///< the phase that ends by waiting for it
  ir::Where where = {};
  NodeId node = -1;  ///< of its offset
};

struct Setting {
  ir::NameId parameter = 0;
  std::int64_t value = 0;  ///< of a float, its bits
  ir::Where where = {};
  NodeId node = -1;  ///< of its value
};

/// A call is a row of phases. Each sets parameters, queues transfers, and waits for the drains that are due.
struct Phase {
  Vec<Setting> settings = {};
  ir::Where wait = {};
};

struct Call {
  Vec<Phase> phases;
  Vec<Transfer> transfers;  ///< in the order of their phases
};

constexpr void add_outer_axis(ir::Pattern& pattern, ir::Dim axis) {
  pattern.dims.insert(0, axis);
  pattern = ir::coalesce(pattern);
}

/// Makes one transfer of each run that differs only by a constant step in offset, until there is no such run.
/// `lane(transfer)` names its queue, or is negative if it must stay as it is. `tape` may be null.
constexpr void merge_runs(Vec<Transfer>& transfers, int lanes, ScalarTape* tape, auto&& lane) {
  for (int before = never; transfers.size() < before && transfers.size() > 1;) {
    before = transfers.size();
    Vec<int> last(lanes, -1);
    Vec<ir::Dim> runs(before);
    int kept = 0;
    for (int i = 0; i < before; ++i) {
      Transfer& next = transfers[i];
      const int queue = lane(next), at = queue < 0 ? -1 : last[queue];
      if (at >= 0) {
        const Transfer& first = transfers[at];
        const std::int64_t step = next.words.offset - first.words.offset;
        if (first.argument == next.argument && first.issued == next.issued && first.due == next.due &&
            first.words.dims == next.words.dims &&
            (runs[at].size == 1 ? step >= 0 : step == runs[at].size * runs[at].stride)) {
          runs[at] = {runs[at].size + 1, step / runs[at].size};
          if (tape != nullptr) tape->tie(first.node, next.node);
          continue;
        }
      }
      if (queue >= 0) last[queue] = kept;
      if (kept != i) transfers[kept] = static_cast<Transfer&&>(next);
      ++kept;
    }
    transfers.resize(kept);
    for (int i = 0; i < kept; ++i)
      if (runs[i].size > 1) add_outer_axis(transfers[i].words, runs[i]);
  }
}

/// The shapes of a sequence that has no dynamic extent and no scalar argument. False if it has.
constexpr bool static_shapes(const ir::Sequence& sequence, ir::Shapes& shapes) {
  for (int index = 0; index < sequence.passed(); ++index) {
    if (sequence.arguments[index].shape.find(ir::dynamic_extent) >= 0) return false;
    shapes.push(sequence.arguments[index].shape);
  }
  return true;
}

/// The number of elements within which the transfers of a scratch tensor must stay.
constexpr std::int64_t scratch_bound(const ir::Argument& scratch) {
  std::int64_t size = 1;
  for (const std::int64_t extent : scratch.shape)
    size = extent == ir::dynamic_extent || extent > max_elements / size ? max_elements : size * extent;
  return size;
}

class Expansion {
 public:
  /// `ports` is empty until the design is placed.
  constexpr Expansion(const ir::Names& names, const Vec<ir::HostEnd>& ends, const Vec<ir::HostPort>& ports,
                      const ir::Sequence& sequence, const ir::Shapes& shapes, Failure& failure)
      : names_(names),
        ends_(ends),
        ports_(ports),
        sequence_(sequence),
        shapes_(shapes),
        failure_(failure),
        values_(sequence.code.ops.size()) {}

  /// `unrolled` keeps the transfers one by one, in the order in which the Runtime queues them.
  enum Form : std::uint8_t { joined, unrolled };

  /// It records on `tape`, if there is one.
  constexpr Call run(Form form = joined, ScalarTape* tape = nullptr) {
    form_ = form;
    tape_ = tape;
    call_.phases.push({});
    if (check_shapes()) interpret(0, values_.size());
    for (Transfer& transfer : call_.transfers)
      if (!ends_[transfer.end].fills && transfer.due == never) transfer.due = phase();
    if (form == joined)
      merge_runs(call_.transfers, ends_.size(), tape_,
                 [&](const Transfer& transfer) { return sends_packets(transfer.end) ? -1 : transfer.end; });
    return static_cast<Call&&>(call_);
  }

 private:
  struct Pending {
    TransferId transfer = 0;
    std::int64_t group = 0;
  };

  [[nodiscard]] constexpr int phase() const { return call_.phases.size() - 1; }

  [[nodiscard]] constexpr NodeId node_of(ir::OpId id) const { return tape_ == nullptr ? -1 : tape_->node_of[id]; }

  constexpr bool check_shapes() {
    const Vec<ir::Argument>& arguments = sequence_.arguments;
    if (shapes_.size() != sequence_.passed())
      return failure_("the call has ", base::counted(shapes_.size(), "argument"), ", but takes ", sequence_.passed());
    for (int i = 0; i < shapes_.size(); ++i) {
      const Vec<std::int64_t>&wanted = arguments[i].shape, &given = shapes_[i];
      if (given.size() != wanted.size())
        return failure_("argument ", i + 1, " has rank ", given.size(), ", but must have rank ", wanted.size());
      std::int64_t size = 1;
      for (int axis = 0; axis < wanted.size() && arguments[i].access != ir::Access::scalar; ++axis) {
        if (wanted[axis] != ir::dynamic_extent && wanted[axis] != given[axis])
          return failure_("extent ", axis, " of argument ", i + 1, " is ", given[axis], ", but must be ", wanted[axis]);
        if (given[axis] < 0 || (size > 0 && given[axis] > max_elements / size))
          return failure_("argument ", i + 1, " has more than 2^40 elements");
        size *= given[axis];
      }
      sizes_.push(size);
    }
    if (sequence_.has_scratch()) sizes_.push(scratch_bound(arguments.back()));
    return true;
  }

  constexpr bool interpret(int begin, int end) {
    const ir::Op* const ops = sequence_.code.ops.data();
    std::int64_t* const value = values_.data();
    steps_ += end - begin + 1;
    if (steps_ > max_sequence_steps) return failure_("the call runs more than 2^24 steps of its sequence");
    for (int id = begin; id < end; ++id) {
      const ir::Op& op = ops[id];
      if (tape_ != nullptr) tape_->follow(sequence_, shapes_, id, value);
      switch (op.code) {
        case ir::Opcode::constant:
          value[id] = op.bits();
          break;
        case ir::Opcode::extent:
          value[id] = shapes_[op.slot][op.axis()];
          break;
        case ir::Opcode::variable:
        case ir::Opcode::read:
          value[id] = value[op.a];
          break;
        case ir::Opcode::write:
          value[op.a] = value[op.b];
          break;
        case ir::Opcode::group:
          value[id] = ++groups_;
          break;
        case ir::Opcode::loop:
        case ir::Opcode::when:
          if (!repeat(id, value[op.a])) return false;
          id = op.scope_end();
          break;
        default:
          if (ir::is(op.code, ir::pure)) {
            value[id] = ir::evaluate(ops, op, value);
          } else if (!act(op)) {
            return false;
          }
      }
    }
    return true;
  }

  constexpr bool pass(ir::OpId opener, std::int64_t index) {
    values_[opener] = index;
    return interpret(opener + 1, sequence_.code.ops[opener].scope_end());
  }

  constexpr bool repeat(ir::OpId opener, std::int64_t count) {
    const int first = call_.transfers.size();
    for (std::int64_t index = 0; index < count; ++index) {
      if (!pass(opener, index)) return false;
      if (index == 0 && count > 1 && form_ == joined && only_shifts(sequence_.code, opener) &&
          lift(opener, count, first))
        break;
    }
    return !failure_;
  }

  /// Makes the loop one more axis of the transfers of its first pass, which start at `first`, so that its cost does not
  /// grow with its count. False if that would change the order on a port.
  constexpr bool lift(ir::OpId loop, std::int64_t count, int first) {
    Vec<Transfer>& transfers = call_.transfers;
    const int each = transfers.size() - first, pending = pending_.size();
    Vec<int> ends;
    for (int i = first; i < transfers.size(); ++i) {
      if (ends.find(transfers[i].end) >= 0 || sends_packets(transfers[i].end)) return false;
      ends.push(transfers[i].end);
    }
    if (!pass(loop, count - 1)) return true;
    Vec<ir::Dim> axes;
    for (int i = first; i < first + each && transfers.size() == first + 2 * each; ++i) {
      const std::int64_t span = transfers[i + each].words.offset - transfers[i].words.offset;
      // The stride that an inner loop has become may depend on this one's index.
      if (span >= 0 && span % (count - 1) == 0 && count <= max_elements / transfers[i].words.count() &&
          transfers[i + each].words.dims == transfers[i].words.dims)
        axes.push({count, span / (count - 1)});
    }
    for (int i = first; tape_ != nullptr && i < first + each && axes.size() == each; ++i)
      tape_->tie(transfers[i].node, transfers[i + each].node);
    transfers.resize(first + each);
    pending_.resize(pending);
    for (int i = 0; i < each && axes.size() == each; ++i) add_outer_axis(transfers[first + i].words, axes[i]);
    return axes.size() == each;
  }

  /// Each of its transfers is a packet, so they must stay apart.
  [[nodiscard]] constexpr bool sends_packets(int end) const {
    return ports_.has(ends_[end].port) && ports_[ends_[end].port].packet >= 0;
  }

  constexpr bool act(const ir::Op& op) {
    if (op.code == ir::Opcode::transfer) return transfer(op);
    if (op.code == ir::Opcode::set) return set(op);
    if (op.code == ir::Opcode::finish) return wait(values_[op.a], op.where);
    return values_[op.a] != 0 ||
           failure_("the call is refused: ", sequence_.messages[op.message()], names_.at(op.where));
  }

  constexpr bool transfer(const ir::Op& op) {
    const ir::HostEnd& end = ends_[op.host_end()];
    const int* const list = &sequence_.code.lists[op.list.first];
    ir::Pattern pattern{values_[list[0]], {}};
    for (int i = 1; i < op.list.count; i += 2) {
      if (values_[list[i]] == 0) return true;  // nothing to move
      pattern.dims.push({values_[list[i]], values_[list[i + 1]]});
    }
    const int bytes = sequence_.arguments[op.slot].element.bytes;
    if (const Text fault = check_pattern(pattern, sizes_[op.slot], bytes); !fault.empty())
      return failure_("the ", end.fills ? "fill" : "drain", " of ", names_(end.name_id),
                      " has a pattern over argument ", op.slot + 1, " that ", fault, names_.at(op.where));
    if (call_.transfers.size() == max_transfers)
      return failure_("the call has more than ", max_transfers, " fills and drains", names_.at(op.where));
    const NodeId node = node_of(list[0]);
    if (node >= 0) {
      const std::int64_t elements = (pattern.last() - pattern.offset + 1) * hw::word_bytes / bytes;
      tape_->offsets.push({node, sizes_[op.slot] - elements, bytes});
    }
    const int index = call_.transfers.push(
        {op.host_end(), op.slot, static_cast<ir::Pattern&&>(pattern), phase(), never, op.where, node});
    if (!end.fills) pending_.push({index, op.a < 0 ? 0 : values_[op.a]});
    return true;
  }

  /// Ends the phase, if the group has drains to wait for. Group -1 is all of them.
  constexpr bool wait(std::int64_t group, ir::Where where) {
    int kept = 0;
    for (const Pending drain : pending_) {
      if (group < 0 || drain.group == group) {
        call_.transfers[drain.transfer].due = phase();
      } else {
        pending_[kept++] = drain;
      }
    }
    if (kept == pending_.size()) return true;
    pending_.resize(kept);
    call_.phases.back().wait = where;
    call_.phases.push({});
    return true;
  }

  constexpr bool set(const ir::Op& op) {
    const ir::NameId parameter = op.parameter();
    const std::int64_t value = values_[op.a];
    if (ir::is_integer(op.type) && ir::wrap(op.type, value) != value)
      return failure_("the call sets ", names_(parameter), " to ", value, ", which does not fit ",
                      ir::traits(op.type).name, names_.at(op.where));
    if (set_.find(parameter) < 0) {
      set_.push(parameter);
    } else {
      wait(-1, op.where);
    }
    for (const Setting& earlier : call_.phases.back().settings) {
      if (earlier.parameter == parameter)
        return failure_("the call sets ", names_(parameter),
                        " twice with no drain between, so no worker is sure to see the first value",
                        names_.at(op.where));
    }
    const NodeId node = node_of(op.a);
    if (node >= 0 && ir::is_integer(op.type)) tape_->fits.push({node, op.type});
    call_.phases.back().settings.push({parameter, value, op.where, node});
    return true;
  }

  const ir::Names& names_;
  const Vec<ir::HostEnd>& ends_;
  const Vec<ir::HostPort>& ports_;
  const ir::Sequence& sequence_;
  const ir::Shapes& shapes_;
  Failure& failure_;
  Vec<std::int64_t> values_, sizes_;
  Vec<Pending> pending_;  ///< drains that nothing has waited for yet
  Vec<int> set_;
  Call call_;
  std::int64_t steps_ = 0, groups_ = 0;
  Form form_ = joined;
  ScalarTape* tape_ = nullptr;
};

}  // namespace libsteel::passes
