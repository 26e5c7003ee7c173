#pragma once

#include <steel/compiler/analysis/simplify.hpp>
#include <steel/ir/design.hpp>

#include <cstdint>

/// A design reduced to what decides whether it hangs: actors that take and give locks and move words through streams.
///
/// Streams hold nothing here, so a word moves only when every end is ready for it. Real streams have some slack,
/// which can only help. Apart from packet merges this is a Kahn network: where it stops does not depend on the order in
/// which its actors run.
namespace libsteel::passes {

using ActorId = int;     ///< indexes `Model::actors`
using PortId = ActorId;  ///< indexes `Design::host_ports` too, as those are the first actors
using CellId = int;      ///< indexes `Model::start` and `ModelState::cells`

enum class Act : std::uint8_t {
  take,       ///< `amount` from lock `cell`
  give,       ///< `amount` to lock `cell`
  acquire,    ///< takes from lock `cell` until `amount` are held in cell `other`
  release,    ///< gives `amount` of those held in cell `other`
  move,       ///< `amount` words through stream `cell`; if `other` is 1, the packet goes on
  enter,      ///< starts counter `other` at cell `cell`, or skips to `jump`; the index, if any, is in cell `index`
  repeat,     ///< counts counter `other` down, and goes back to `jump` unless it is spent
  skip,       ///< goes to `jump` unless cell `cell`
  restart,    ///< goes to `jump`
  compute,    ///< cell `cell` = operation `other` of the core's program; its operands' cells start at `operands[index]`
  parameter,  ///< cell `cell` = parameter copy `other`
  load,       ///< cell `cell` = operation `other`, which is the element at cell `index` of the table in region `jump`
  halt,
};

struct Action {
  Act act = Act::halt;
  int cell = 0;
  int other = 0;
  std::int64_t amount = 0;
  ir::Where where = {};
  int jump = 0;
  int index = -1;

  /// Whether `cell` is a lock.
  [[nodiscard]] constexpr bool uses_lock() const { return takes_lock() || act == Act::give || act == Act::release; }
  [[nodiscard]] constexpr bool takes_lock() const { return act == Act::take || act == Act::acquire; }
};

enum class ActorKind : std::uint8_t { host, channel, core };

/// The first actors are the host ports, in order.
struct Actor {
  ActorKind kind = ActorKind::host;
  ir::NameId name_id = 0;
  int first = 0;  ///< its actions
  int end = 0;
  const ir::Code* program = nullptr;
};

struct Stream {
  Vec<ActorId> ends = {};  ///< in a merge the sink is last
  int senders = 0;
  CellId holder = -1;  ///< in a merge, the cell that has the sender in the middle of a packet, or -1
};

/// What has become of a copy of a parameter in this call.
enum ParameterState : std::uint8_t { not_set, is_set, was_read };

/// Cells are the locks, then each actor's next action, then each parameter's value and its state, then what cores keep.
/// Counters are the words left in each actor's move, then the passes left in each loop.
struct Model {
  const ir::Design* design = nullptr;
  Vec<Action> actions;
  Vec<CellId> operands;
  Vec<Actor> actors;
  Vec<Stream> streams;
  Vec<std::int64_t> start;   ///< of each cell
  Vec<CellId> lasting;       ///< the cells of variables that outlive a pass
  Vec<ir::NameId> deciding;  ///< the parameters that some worker's waits depend on
  int host_ports = 0;        ///< the first so many actors
  int counters = 0;
  int first_place = 0, first_parameter = 0;
  /// Empty, or by actor: it is connected to a worker whose waits the model cannot follow. Such actors stand still, and
  /// their host ports count as moving all that they are given.
  Vec<bool> opaque;
  Vec<Text> unproved;

  [[nodiscard]] constexpr bool is_opaque(ActorId actor) const { return !opaque.empty() && opaque[actor]; }
  [[nodiscard]] constexpr bool has_merge() const {
    for (const Stream& stream : streams)
      if (stream.holder >= 0) return true;
    return false;
  }
  [[nodiscard]] constexpr CellId place_of(ActorId actor) const { return first_place + actor; }
  [[nodiscard]] constexpr CellId parameter_cell(int copy) const { return first_parameter + 2 * copy; }
  [[nodiscard]] constexpr ActorId actor_of(int core) const { return actors.size() - design->cores.size() + core; }
};

/// A label for each actor, equal for those that locks and streams other than `cut` connect.
constexpr Vec<int> connected_parts(const Model& model, const Stream* cut = nullptr) {
  const ir::Design& design = *model.design;
  Vec<int> parent, user(design.locks.size(), -1);
  const auto root = [&](ActorId actor) {
    while (parent[actor] != actor) actor = parent[actor] = parent[parent[actor]];
    return actor;
  };
  const auto share = [&](ActorId actor, int lock) {
    if (lock < 0) return;
    if (user[lock] >= 0) parent[root(user[lock])] = root(actor);
    user[lock] = actor;
  };
  for (int actor = 0; actor < model.actors.size(); ++actor) {
    parent.push(actor);
    for (int i = model.actors[actor].first; i < model.actors[actor].end; ++i)
      if (model.actions[i].uses_lock()) share(actor, model.actions[i].cell);
    if (!model.is_opaque(actor) || model.actors[actor].kind != ActorKind::core) continue;
    for (const ir::Slot& slot : design.cores[actor - model.actor_of(0)].slots) {  // it has no actions to go by
      share(actor, slot.acquire);
      share(actor, slot.release);
    }
  }
  for (const Stream& stream : model.streams)
    for (const int end : stream.ends)
      if (&stream != cut) parent[root(end)] = root(stream.ends[0]);
  for (int actor = 0; actor < parent.size(); ++actor) parent[actor] = root(actor);
  return parent;
}

}  // namespace libsteel::passes
