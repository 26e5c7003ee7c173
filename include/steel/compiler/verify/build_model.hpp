#pragma once

#include <steel/compiler/analysis/constant_tables.hpp>
#include <steel/compiler/analysis/waits.hpp>
#include <steel/compiler/verify/model.hpp>

namespace libsteel::passes {

class ModelBuilder {
 public:
  constexpr explicit ModelBuilder(const ir::Design& design) : design_(design) {}

  constexpr Model run() {
    model_.design = &design_;
    model_.counters = design_.host_ports.size() + design_.channels.size() + design_.cores.size();
    model_.actors.reserve(model_.counters);
    model_.actions.reserve(8 * model_.counters);
    model_.start.reserve(design_.locks.size() + 4 * model_.counters);
    for (const ir::Lock& lock : design_.locks) model_.start.push(lock.initial);
    model_.first_place = model_.start.size();
    model_.first_parameter = model_.first_place + model_.counters;
    model_.start.resize(model_.parameter_cell(design_.parameters.size()));
    model_.streams.resize(design_.cascades.size());  // the other streams follow

    for (const ir::HostPort& port : design_.host_ports) {
      ++model_.host_ports;
      begin(ActorKind::host, port.name_id);
      emit({Act::move, join(port.stream, port.direction == hw::Direction::mm2s)});
    }
    for (const ir::Channel& channel : design_.channels) add_channel(channel);
    Vec<Skeleton> skeletons;
    for (const ir::Code& program : design_.programs) skeletons.push({design_.kernels, program});
    for (int core = 0; core < design_.cores.size(); ++core) add_core(core, skeletons[design_.cores[core].program]);
    for (int actor = 0; actor < model_.actors.size(); ++actor)
      model_.actors[actor].end =
          actor + 1 < model_.actors.size() ? model_.actors[actor + 1].first : model_.actions.size();
    STEEL_ASSERT(model_.actors.size() == model_.first_parameter - model_.first_place);
    if (!model_.opaque.empty()) halt_opaque_parts();
    for (Stream& stream : model_.streams)
      if (stream.senders > 1 && !model_.is_opaque(stream.ends[0])) stream.holder = model_.start.push(-1);
    return static_cast<Model&&>(model_);
  }

 private:
  constexpr int emit(const Action& action) { return model_.actions.push(action); }

  constexpr void begin(ActorKind kind, ir::NameId name_id, const ir::Code* program = nullptr) {
    const int actor = model_.actors.push({kind, name_id, model_.actions.size(), 0, program});
    model_.start[model_.place_of(actor)] = model_.actions.size();
  }

  /// Makes the newest actor an end of a stream, and returns the model's number for that.
  constexpr int join(int stream, bool sends) { return join_numbered(design_.cascades.size() + stream, sends); }
  constexpr int join_numbered(int stream, bool sends) {
    if (stream >= model_.streams.size()) model_.streams.resize(stream + 1);
    Stream& joined = model_.streams[stream];
    joined.ends.insert(sends ? joined.senders++ : joined.ends.size(), model_.actors.size() - 1);
    return stream;
  }

  /// The length of the shortest chain that waits and moves alike. A ring of equal objects comes down to one of them.
  static constexpr int period_of(const Vec<ir::Bd>& chain) {
    const ir::Bd* const bds = chain.data();
    const int count = chain.size();
    if (bds[0].acquire.lock < 0) return count;  // nothing else keeps its position in step
    for (int period = 1; period <= count / 2; ++period) {
      bool repeats = count % period == 0;
      for (int i = period; i < count && repeats; ++i) {
        const ir::Bd &a = bds[i], &b = bds[i - period];
        repeats = a.acquire == b.acquire && a.release == b.release && a.continues == b.continues &&
                  a.words.count() == b.words.count();
      }
      if (repeats) return period;
    }
    return count;
  }

  constexpr void add_channel(const ir::Channel& channel) {
    begin(ActorKind::channel, channel.name_id);
    const int stream = join(channel.stream, channel.direction == hw::Direction::mm2s), first = model_.actions.size();
    if (channel.chain.empty()) return (void)emit({Act::halt});
    const ir::Bd* bd = channel.chain.data();
    for (int left = period_of(channel.chain); left > 0; --left, ++bd) {
      if (bd->acquire.lock >= 0) emit({Act::take, bd->acquire.lock, 0, bd->acquire.count});
      emit({Act::move, stream, bd->continues ? 1 : 0, bd->words.count()});
      if (bd->release.lock >= 0) emit({Act::give, bd->release.lock, 0, bd->release.count});
    }
    emit({.act = Act::restart, .jump = first});
  }

  /// The newest actor's waits cannot be followed, for the reason that the parts give.
  constexpr void make_opaque(const auto&... parts) {
    model_.opaque.resize(design_.host_ports.size() + design_.channels.size() + design_.cores.size());
    model_.opaque[model_.actors.size() - 1] = true;
    model_.unproved.push(base::text("that no call hangs: ", parts...));
  }

  constexpr void halt_opaque_parts() {
    const Vec<int> parts = connected_parts(model_);
    Vec<bool> opaque_parts(parts.size());
    for (int actor = 0; actor < parts.size(); ++actor)
      if (model_.opaque[actor]) opaque_parts[parts[actor]] = true;
    const int halt = emit({Act::halt});
    for (int actor = 0; actor < parts.size(); ++actor) {
      model_.opaque[actor] = opaque_parts[parts[actor]];
      if (model_.opaque[actor]) model_.start[model_.place_of(actor)] = halt;
    }
  }

  constexpr void add_core(int index, const Skeleton& skeleton) {
    const ir::CoreConfig& core = design_.cores[index];
    const ir::Code& code = design_.programs[core.program];
    begin(ActorKind::core, core.name_id, &code);
    core_ = {index, core.stream_in < 0 ? -1 : join(core.stream_in, false),
             core.stream_out < 0 ? -1 : join(core.stream_out, true)};
    for (int cascade = 0; cascade < design_.cascades.size(); ++cascade) {
      if (design_.cascades[cascade].to == index) core_.cascade_in = join_numbered(cascade, false);
      if (design_.cascades[cascade].from == index) core_.cascade_out = join_numbered(cascade, true);
    }
    core_.first_held = model_.start.size();
    model_.start.resize(core_.first_held + core.slots.size());
    for (int id = 0; id < code.ops.size() && !design_.parameters.empty(); ++id)
      if (code.ops[id].code == ir::Opcode::parameter && skeleton.observed[id])
        model_.deciding.push_if_new(design_.parameters[copy_of(code.ops[id])].name_id);
    Vec<CellId> cells(code.ops.size());
    const bool depends_on_data = skeleton.depends_on_data || !loads_only_tables(core, skeleton);
    for (int id = 0; id < code.ops.size() && !depends_on_data; ++id) {
      const ir::Op& op = code.ops[id];
      if (!skeleton.needed[op.code == ir::Opcode::end ? op.a : id]) continue;
      if (ir::is(op.code, ir::synchronizes)) {
        add_wait(core, op);
      } else if (op.code == ir::Opcode::call) {
        add_cascade(design_.kernels[op.kernel()]);
      } else if (op.code == ir::Opcode::load) {
        cells[id] = model_.start.push(0);
        emit({Act::load, cells[id], id, 0, {}, core.slots[code.ops[op.a].slot].objects[0], cells[op.b]});
      } else if (op.code == ir::Opcode::axis_index) {
        cells[id] = cells[op.b];
      } else {
        add_control(code, id, skeleton.observed[id], cells);
      }
    }

    STEEL_ASSERT(open_.empty());
    if (depends_on_data || leaves_a_ring_to_kernels(core, code) || (core_.stream_in >= 0 && !uses(core_.stream_in)) ||
        (core_.stream_out >= 0 && !uses(core_.stream_out))) {
      make_opaque("what ", design_.names(core.name_id), " waits for depends on its data, or on its kernels");
    } else if ((core_.cascade_in >= 0 && !uses(core_.cascade_in)) ||
               (core_.cascade_out >= 0 && !uses(core_.cascade_out))) {
      make_opaque("no kernel of ", design_.names(core.name_id), " declares its cascades()");
    }
  }

  static constexpr bool leaves_a_ring_to_kernels(const ir::CoreConfig& core, const ir::Code& code) {
    for (int slot = 0; slot < core.slots.size(); ++slot) {
      if (core.slots[slot].release < 0 || core.slots[slot].objects.empty()) continue;
      const ir::Op* op = code.ops.begin();
      while (op != code.ops.end() && op->slot != slot) ++op;
      if (op == code.ops.end()) return true;
    }
    return false;
  }

  constexpr bool loads_only_tables(const ir::CoreConfig& core, const Skeleton& skeleton) {
    if (tables_.empty() && !skeleton.loaded.empty()) tables_ = constant_tables(design_);
    for (const int slot : skeleton.loaded)
      if (!is_table(core.slots[slot], tables_)) return false;
    return true;
  }

  [[nodiscard]] constexpr bool uses(int stream) const {
    for (int i = model_.actors.back().first; i < model_.actions.size(); ++i)
      if (model_.actions[i].act == Act::move && model_.actions[i].cell == stream) return true;
    return false;
  }

  constexpr void add_wait(const ir::CoreConfig& core, const ir::Op& op) {
    const ir::Slot& slot = core.slots[op.slot];
    const int held = core_.first_held + op.slot;
    switch (op.code) {
      case ir::Opcode::acquire:
        emit({Act::acquire, slot.acquire, held, op.count(), op.where});
        break;
      case ir::Opcode::release:
        emit({Act::release, slot.release, held, op.count(), op.where});
        break;
      case ir::Opcode::take:
        emit({Act::take, slot.acquire, 0, op.count(), op.where});
        break;
      case ir::Opcode::give:
        emit({Act::give, slot.release, 0, op.count(), op.where});
        break;
      default:
        emit({Act::move, op.code == ir::Opcode::send ? core_.stream_out : core_.stream_in, 0, 1, op.where});
    }
  }

  /// A kernel may interleave its reads and writes in any way. So it starts with a handshake that comes up from the end
  /// of the cascade, and no word moves until every core of it is in its kernel.
  constexpr void add_cascade(const ir::Kernel& kernel) {
    const auto move = [&](int stream, int words) {
      emit(stream < 0 ? Action{Act::halt} : Action{Act::move, stream, 0, words});
    };
    if (kernel.cascade_writes > 0) move(core_.cascade_out, 1);
    if (kernel.cascade_reads > 0) move(core_.cascade_in, 1 + kernel.cascade_reads);
    if (kernel.cascade_writes > 0) move(core_.cascade_out, kernel.cascade_writes);
  }

  /// `cells` has the cell of each value so far.
  constexpr void add_control(const ir::Code& code, ir::OpId id, bool observed, Vec<CellId>& cells) {
    const ir::Op& op = code.ops[id];
    if (op.code == ir::Opcode::end) {
      const int opener = open_.back();
      open_.pop();
      if (code.ops[op.a].code == ir::Opcode::forever) return (void)emit({.act = Act::restart, .jump = opener});
      if (const Action entry = model_.actions[opener]; entry.act == Act::enter)
        emit({.act = Act::repeat, .other = entry.other, .jump = opener + 1, .index = entry.index});
      model_.actions[opener].jump = model_.actions.size();
    } else if (op.code == ir::Opcode::forever) {
      open_.push(model_.actions.size());
    } else if (op.code == ir::Opcode::when) {
      open_.push(emit({Act::skip, cells[op.a]}));
    } else if (op.code == ir::Opcode::loop) {
      cells[id] = observed ? model_.start.push(0) : -1;
      open_.push(emit({.act = Act::enter, .cell = cells[op.a], .other = model_.counters++, .index = cells[id]}));
    } else {
      cells[id] = op.code == ir::Opcode::write ? cells[op.a]
                                               : model_.start.push(op.code == ir::Opcode::constant ? op.bits() : 0);
      if (op.code == ir::Opcode::variable && open_.empty()) model_.lasting.push(cells[id]);
      if (op.code == ir::Opcode::parameter) return (void)emit({Act::parameter, cells[id], copy_of(op)});
      if (op.code == ir::Opcode::constant) return;
      emit({.act = Act::compute, .cell = cells[id], .other = id, .index = model_.operands.size()});
      for (const int operand : {op.code == ir::Opcode::write ? op.b : op.a, op.b, op.c})
        model_.operands.push(operand < 0 ? cells[id] : cells[operand]);
    }
  }

  [[nodiscard]] constexpr int copy_of(const ir::Op& read) const {
    int copy = 0;
    while (design_.parameters[copy].core != core_.index || design_.parameters[copy].word != read.word()) ++copy;
    return copy;
  }

  struct CurrentCore {
    int index = 0;
    int stream_in = -1, stream_out = -1;
    int cascade_in = -1, cascade_out = -1;
    int first_held = 0;
  };

  const ir::Design& design_;
  Model model_;
  CurrentCore core_;
  Vec<bool> tables_;  ///< by region, once a worker's waits depend on a load
  Vec<int> open_;     ///< the first action of each open scope
};

}  // namespace libsteel::passes
