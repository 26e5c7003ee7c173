#include "sim/checks/deadlock.hpp"

#include "sim/engine/core.hpp"
#include "sim/model/array.hpp"
#include "sim/words.hpp"

#include <algorithm>
#include <variant>

namespace libsteel::sim {
namespace {

constexpr int max_lines = 16;

/// A breadth-first walk from each waiter to everyone who might end its wait.
class Inquiry {
 public:
  explicit Inquiry(Array& array) : array_(array) {}

  Blockage from(Channel& awaited) && {
    if (awaited.tokens.issued > awaited.tokens.arrived) {
      if (awaited.tile.tokens.queue.empty())
        say(awaited.name(), " has sent its token, but the switches drop or misroute it");
      ask(&awaited.tile.tokens);
    } else {
      ask(&awaited);
    }
    for (std::size_t next = 0; next < parties_.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
      const Party party = parties_[next];
      std::visit([&](auto* actor) { examine(*actor); }, party);
    }
    if (lines_ > max_lines) found_.lines += spell("\n  and ", lines_ - max_lines, " more");
    return std::move(found_);
  }

 private:
  using Party = std::variant<Channel*, Source*, CoreActor*>;

  void ask(Party party) {
    if (std::ranges::count(parties_, party) == 0) parties_.push_back(party);
  }

  void say(const auto&... parts) {
    if (++lines_ <= max_lines) found_.lines += spell("\n  ", parts...);
  }

  bool moves(const Actor& actor, bool also = false) {
    if (actor.on_agenda() || also) found_.final = false;
    return actor.on_agenda() || also;
  }

  bool may_change(const Channel& channel, const Lock& lock, bool lowering) const {
    const std::uint64_t used = channel.descriptors_in_use();
    for (int id = 0; id < std::ssize(channel.tile.bds); ++id) {
      if ((used >> id & 1) == 0) continue;
      const hw::Descriptor bd = hw::decode(channel.tile.kind, channel.tile.bd(id).words);
      if (bd.release_value != 0 && array_.dma_lock(channel.tile, bd.release_id) == &lock) return true;
      if (lowering && bd.acquire_enable != 0 && array_.dma_lock(channel.tile, bd.acquire_id) == &lock) return true;
    }
    return false;
  }

  void wait_for_lock(const std::string& waiter, const Lock& lock, int operand) {
    bool helped = false;
    const auto helper = [&](Party party) {
      ask(party);
      helped = true;
    };
    for (Channel* const channel : array_.channels())
      if (may_change(*channel, lock, operand == 0)) helper(channel);
    for (CoreActor* const core : array_.cores())
      if (operand == 0 ? hw::reaches(array_.target(), core->tile.at, lock.tile) : core->may_release(lock)) helper(core);
    say(waiter, " waits for ", array_.name(lock), ": it needs ", -operand, " and finds ", lock.value(),
        helped ? "" : ", and nothing on the array will release it");
  }

  /// Returns whether any stream can lead there.
  bool ask_feeders(const Sink& sink) {
    if (sink.feeder != nullptr) {
      ask(sink.feeder);
      if (!sink.feeder->route()->packets) return true;
    }
    bool any = false;
    for (Source* const source : array_.sources()) {
      const auto leads_here = [&](const Route& route) {
        return std::ranges::count(route.branches, &sink, &Route::Branch::sink) != 0;
      };
      const Route circuit = find_route(array_, *source, {});
      bool feeds = leads_here(circuit);
      for (std::uint32_t id = 0; circuit.packets && !feeds && id <= hw::max_packet_id; ++id)
        feeds = leads_here(find_route(array_, *source, id));
      if (feeds) ask(source);
      any |= feeds;
    }
    // Words that pile up on a broken route were probably meant for it.
    for (Source* const source : array_.sources())
      if (!any && source->route() != nullptr && !source->route()->dead_end.empty()) ask(source);
    return any;
  }

  void examine(Channel& channel) {
    if (moves(channel)) return;
    if (channel.paused()) {
      say(channel.name(), channel.tile.kind == hw::TileKind::shim ? " is paused" : " is held in reset");
    } else if (channel.phase() == Channel::Phase::idle) {
      say(channel.name(), " has no task");
    } else if (channel.phase() == Channel::Phase::acquiring) {
      wait_for_lock(channel.name(), *channel.plan().acquire, channel.plan().acquire_value);
    } else if (channel.sends()) {
      ask(&channel.source);
    } else {
      const char* const unfed = channel.reaches_switch()
                                    ? ", but no stream leads to it"
                                    : ", but the shim's multiplexer does not connect it to the switch";
      say(channel.name(), " waits for ", channel.cursor.left(), " of ", base::counted(channel.plan().length, "word"),
          ask_feeders(channel.sink) ? "" : unfed);
    }
  }

  void examine(Source& source) {
    if (moves(source)) return;
    if (!source.has_words() || source.route() == nullptr) {
      if (source.channel != nullptr) ask(source.channel);
      if (source.core != nullptr) ask(source.core);
    } else if (const Route::Gate* const gate = source.closed_gate()) {
      const Arbiter& arbiter = *gate->arbiter;
      say(source.name(), " waits for arbiter ", arbiter.number, " of ", tile_name(arbiter.tile),
          ", which is held by an unfinished packet from ", arbiter.holder->name());
      ask(arbiter.holder);
    } else if (!source.route()->dead_end.empty()) {
      say(source.name(), " cannot send its words: ", source.route()->dead_end);
    } else {
      for (const Route::Branch& branch : source.route()->branches)
        if (!source.has_room(branch, false)) wait_for_receiver(source, *branch.sink);
    }
  }

  void wait_for_receiver(const Source& source, const Sink& sink) {
    say(source.name(), " waits to send to ", sink.core != nullptr ? sink.core->name() : sink.channel->name());
    ask(sink.core != nullptr ? Party(sink.core) : Party(sink.channel));
  }

  void examine(CoreActor& core) {
    using Wait = CoreActor::Wait;
    if (moves(core, core.ready())) return;
    if (!core.enabled()) {
      say(core.name(), " is not enabled");
    } else if (core.waits_for() == Wait::lock) {
      wait_for_lock(core.name(), core.awaited_lock(), core.awaited_operand());
    } else if (core.waits_for() == Wait::stream_in) {
      say(core.name(), " waits for a word from its stream", ask_feeders(core.sink) ? "" : ", but none leads to it");
    } else if (core.waits_for() == Wait::stream_out) {
      ask(&core.source);
    } else {
      const bool output = core.waits_for() == Wait::cascade_out;
      say(core.name(), output ? " waits for room in its cascade output" : " waits for a value from its cascade input");
      if (CoreActor* const peer = core.cascade_peer(output)) ask(peer);
    }
  }

  Array& array_;
  std::vector<Party> parties_;
  Blockage found_;
  int lines_ = 0;
};

}  // namespace

Blockage trace_blockage(Array& array, Channel& awaited) { return Inquiry(array).from(awaited); }

}  // namespace libsteel::sim
