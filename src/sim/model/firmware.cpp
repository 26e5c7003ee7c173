#include "sim/model/firmware.hpp"

#include "sim/engine/core.hpp"
#include "sim/words.hpp"

#include <steel/target/cost.hpp>
#include <steel/target/trace.hpp>

#include <algorithm>

namespace libsteel::sim {

using hw::Direction;
using hw::TileKind;

/// A value, and which of its bits are written.
struct Firmware::Bits {
  std::uint32_t value, mask;

  [[nodiscard]] std::uint32_t over(std::uint32_t old) const { return (old & ~mask) | (value & mask); }
};

Firmware::Firmware(const Setup& setup) : array_(setup), engine_(array_, setup.threads) {
  if (setup.machine) {
    clock_ = std::make_unique<Clock>(array_, *setup.machine);
    array_.clock = clock_.get();
    array_.defers_copies = true;
    array_.words_worth_deferring = 1;
  }
  for (const formats::Write& write : setup.configuration) execute(write);
  switches_changed_ = false;
}

void Firmware::run(const formats::InstructionStream& stream, std::span<const std::span<Byte>> buffers,
                   std::optional<OpenEnd> open_end, std::optional<Timeline>& timeline) {
  const Engine::SignalScope shift(engine_);
  array_.buffers = buffers;
  array_.extra_slack = open_end ? open_end->extra_slack : 0;
  open_ended_ = open_end.has_value();
  if (!std::exchange(started_, true)) engine_.run_bounded();
  ++array_.era;
  if (clock_) clock_->begin_run();
  for (const formats::Instruction& instruction : stream.instructions) {
    if (clock_) {
      execute_timed(instruction);
    } else {
      std::visit([&](const auto& operation) { execute(operation); }, instruction);
    }
    if (std::exchange(switches_changed_, false))
      for (Source* const source : array_.sources()) source->forget_routes();
    if (engine_.shuffles()) engine_.run_bounded();
  }
  if (open_ended_) {
    engine_.come_to_rest();
    for (Channel* const channel : array_.shim_channels()) channel->withdraw();
  }
  std::optional<Timeline> timed = clock_ ? std::optional(clock_->end_run()) : std::nullopt;
  end_run();
  array_.buffers = {};
  timeline = std::move(timed);
}

/// A write takes effect at the end of its time, and a wait costs its time after the token has come.
void Firmware::execute_timed(const formats::Instruction& instruction) {
  const double start = clock_->now();
  const auto* const write = std::get_if<formats::Write>(&instruction);
  const bool waits = std::holds_alternative<formats::Sync>(instruction);
  const bool plain = write != nullptr && write->mask == ~std::uint32_t{0};
  if (!waits)
    engine_.pass(plain ? cost::write_instruction(static_cast<double>(write->words.size())) : cost::masked_instruction);
  std::visit([&](const auto& operation) { execute(operation); }, instruction);
  if (waits) engine_.pass(cost::wait_instruction);
  clock_->journal->executed(waits, start, clock_->now());
}

/// Whether a trace unit's packets go there. Nothing can wait for such a drain, since a trace has no known length.
bool Firmware::drains_trace(const Channel& channel) {
  bool found = false;
  for (const CoreActor* const core : array_.cores()) {
    if (!core->tile.trace_id) continue;
    const Route route = find_route(array_, Source(array_, core->tile, hw::trace::core_port), core->tile.trace_id);
    if (!route.fault.empty()) fail("the trace unit of {} sends {}", tile_name(core->tile.at), route.fault);
    if (!route.dead_end.empty()) fail("the trace of {} is lost: {}", tile_name(core->tile.at), route.dead_end);
    found |= std::ranges::count(route.branches, &channel.sink, &Route::Branch::sink) != 0;
  }
  return found;
}

/// A task from before the last wait has had time to finish, if it can; one pushed since has not.
void Firmware::give_time(const Channel& channel) {
  if (started_ && channel.tasks().front().era < array_.era) engine_.run_bounded_with_slack(channel);
}

void Firmware::execute(const formats::Sync& sync) {
  for (int col = sync.tile.col; col < sync.tile.col + sync.columns; ++col) {
    for (int row = sync.tile.row; row < sync.tile.row + sync.rows; ++row) {
      const Coord at{col, row};
      if (!array_.target().contains(at) || sync.channel < 0 || sync.channel >= hw::resources(at).channels)
        fail("the run waits for channel {} of tile {}, which {} does not have", sync.channel, at, array_.target());
      claim_token(array_.tile(at).channel(sync.direction, sync.channel));
    }
  }
  ++array_.era;
  if (!engine_.shuffles() && !clock_) engine_.run_bounded();
}

void Firmware::claim_token(Channel& channel) {
  if (channel.tokens.promised == channel.tokens.claimed)
    fail("deadlock: the run waits for a token from {}, which has no task that issues one", channel.name());
  if (open_ended_) {
    engine_.come_to_rest();
    if (channel.tokens.arrived == channel.tokens.claimed) return;
  }
  engine_.await(channel, Engine::Goal::token, "deadlock: the run waits for a token from ");
  ++channel.tokens.claimed;
  --array_.unclaimed_tokens;
}

void Firmware::end_run() {
  for (const Channel* const channel : array_.shim_channels()) {
    if (channel->sends() || (!channel->tasks().empty() && drains_trace(*channel))) continue;
    if (!channel->tasks().empty()) give_time(*channel);
    if (!channel->tasks().empty() || channel->tokens.promised > channel->tokens.claimed)
      fail("the instruction stream ends without waiting for the last token of {}, so the output may be partial",
           channel->name());
  }
  for (Channel* const channel : array_.shim_channels())
    if (channel->sends() && !channel->tasks().empty())
      engine_.await(*channel, Engine::Goal::idle, "the run ends with input left over in ");
  engine_.settle();
  if (const auto overrun = array_.guarded.find_overrun())
    fail("{} {}", array_.tile(overrun->core).core->name(), overrun->what);
  if (array_.unclaimed_tokens != 0) check_spare_tokens();
  if (array_.options().clean_end) check_clean_end();
}

void Firmware::check_spare_tokens() const {
  for (const Channel* const channel : array_.channels()) {
    // Where nothing ever waits for tokens, a spare one misleads nobody.
    const Channel::Tokens& tokens = channel->tokens;
    if (tokens.issued > tokens.claimed && (tokens.claimed != 0 || array_.options().clean_end)) {
      fail("the run leaves {} of {} unclaimed, so a later wait would end early",
           base::counted(static_cast<long long>(tokens.issued - tokens.claimed), "token"), channel->name());
    }
  }
}

void Firmware::check_clean_end() const {
  for (const Channel* const channel : array_.channels())
    if (!channel->sink.queue.empty() || (channel->open() && channel->cursor.left() != channel->plan().length))
      fail("the run ends with words left over at {}, which would enter the next run", channel->name());
  for (const CoreActor* const core : array_.cores())
    if (!core->sink.queue.empty())
      fail("the run ends with words left over at {}, which would enter the next run", core->name());
}

Tile& Firmware::tile_of(std::uint32_t address) const {
  const Coord at = hw::address::tile(address);
  if (!array_.target().contains(at))
    fail("address {} lies in tile {}, which {} does not have", hex(address), at, array_.target());
  if (address % hw::word_bytes != 0) fail("address {} is not that of a word", hex(address));
  return array_.tile(at);
}

void Firmware::execute(const formats::Patch& patch) {
  Tile& tile = tile_of(patch.address);
  const hw::Bank& bank = hw::registers(TileKind::shim).descriptors;
  const std::uint32_t offset = hw::address::offset.get(patch.address);
  const int id = bank.find(offset);
  if (tile.kind != TileKind::shim || id < 0 || offset != bank[id] + hw::word_bytes)
    fail("a patch is aimed at {}, which is not the address word of a shim's descriptor", hex(patch.address));
  replace_descriptor(tile, id, with_host_address(tile.bd(id).words, patch.buffer, patch.offset));
}

void Firmware::execute(const formats::Write& write) {
  std::uint32_t address = write.address;
  for (std::span words = write.words; !words.empty();) {
    Tile& tile = tile_of(address);
    const std::uint32_t offset = hw::address::offset.get(address);
    std::size_t used = 1;
    if (std::cmp_less(offset, hw::resources(tile.kind).memory_bytes)) {
      used = write_memory(tile, offset, words, write.mask);
    } else if (hw::registers(tile.kind).descriptors.find(offset) >= 0) {
      used = write_descriptor(tile, offset, words, write.mask);
    } else {
      write_register(tile, offset, {words[0], write.mask});
    }
    words = words.subspan(used);
    address += static_cast<std::uint32_t>(bytes_of(used));
  }
}

std::size_t Firmware::write_memory(Tile& tile, std::uint32_t offset, std::span<const std::uint32_t> words,
                                   std::uint32_t mask) {
  if (offset + words.size_bytes() > static_cast<std::size_t>(hw::resources(tile.kind).memory_bytes))
    fail("a write of {} bytes at {} runs past the memory of {}", words.size_bytes(), hex(offset), tile_name(tile.at));
  auto* memory = reinterpret_cast<std::uint32_t*>(array_.reach(tile.at, offset, words.size_bytes()));
  for (std::size_t i = 0; i < words.size(); ++i) memory[i] = Bits{words[i], mask}.over(memory[i]);
  return words.size();
}

std::size_t Firmware::write_descriptor(Tile& tile, std::uint32_t offset, std::span<const std::uint32_t> words,
                                       std::uint32_t mask) {
  const hw::Bank& bank = hw::registers(tile.kind).descriptors;
  const int id = bank.find(offset);
  hw::DescriptorWords fresh = tile.bd(id).words;
  const std::size_t first = (offset - bank[id]) / hw::word_bytes;
  const std::size_t count = std::min(words.size(), fresh.size() - first);
  for (std::size_t i = 0; i < count; ++i) fresh[first + i] = Bits{words[i], mask}.over(fresh[first + i]);
  replace_descriptor(tile, id, fresh);
  return count;
}

void Firmware::replace_descriptor(Tile& tile, int id, const hw::DescriptorWords& words) {
  if (words == tile.bd(id).words) return;
  for (const auto& channel : tile.channels) {
    const auto in_use = [&] { return started_ && (channel->descriptors_in_use() >> id & 1) != 0; };
    if (!in_use()) continue;
    give_time(*channel);
    if (in_use()) fail("descriptor {} is rewritten while {} has yet to finish with it", id, channel->name());
  }
  tile.bd(id).set(tile.kind, words);
}

/// Registers that do not bear on data, such as those of events, take a write without effect.
void Firmware::write_register(Tile& tile, std::uint32_t offset, Bits bits) {
  if (write_channel(tile, offset, bits) || write_switch(tile, offset, bits)) return;
  const hw::Bank& locks = hw::registers(tile.kind).locks;
  if (const int id = locks.find(offset); id >= 0 && offset == locks[id]) {
    Lock& lock = tile.locks[static_cast<std::size_t>(id)];
    lock.set(static_cast<int>(hw::lock_register::value.get(bits.over(static_cast<std::uint32_t>(lock.value())))));
    lock.waiters.wake_all(array_.agenda);
  } else if (tile.kind == TileKind::compute) {
    write_core(tile, offset, bits);
  } else if (const int number = hw::padding_words.find(offset);
             number >= 0 && tile.kind == TileKind::memory && array_.target().generation == Generation::npu2) {
    std::uint32_t& word = tile.channel(Direction::mm2s, number).padding_word;
    word = bits.over(word);
  }
}

bool Firmware::write_channel(const Tile& tile, std::uint32_t offset, Bits bits) {
  for (const Direction direction : {Direction::s2mm, Direction::mm2s}) {
    const int number = hw::registers(tile.kind).channels[static_cast<int>(direction)].find(offset);
    if (number < 0) continue;
    Channel& channel = tile.channel(direction, number);
    if (offset == hw::channel_control::at(tile.kind, direction, number)) {
      channel.set_control(bits.over(channel.control()));
    } else {
      if (channel.tasks().size() == hw::queue_depth) give_time(channel);
      if (clock_ && channel.tasks().empty()) clock_->start(channel);
      channel.push(bits.over(0));
    }
    return true;
  }
  return false;
}

bool Firmware::write_switch(Tile& tile, std::uint32_t offset, Bits bits) {
  const hw::RegisterMap& map = hw::registers(tile.kind);
  const auto store = [&](const hw::Bank& bank, std::span<std::uint32_t> registers) {
    const int index = bank.find(offset);
    if (index < 0) return false;
    std::uint32_t& stored = registers[static_cast<std::size_t>(index)];
    switches_changed_ |= bits.over(stored) != stored;
    stored = bits.over(stored);
    return true;
  };
  const auto store_mux = [&](Direction direction) {
    return tile.kind == TileKind::shim && store({hw::shim_mux::at(direction), hw::word_bytes, 1},
                                                {&tile.muxes[static_cast<std::size_t>(direction)], 1});
  };
  return store(map.masters, tile.masters) || store(map.slaves, tile.slaves) || store(map.slots, tile.slots) ||
         store_mux(Direction::s2mm) || store_mux(Direction::mm2s);
}

void Firmware::write_core(Tile& tile, std::uint32_t offset, Bits bits) {
  if (offset == hw::program_memory + hw::program_bytes)
    fail("the program of {} is larger than its {} KiB of program memory", tile_name(tile.at), hw::program_bytes / 1024);
  if (offset == hw::cascade_control::at) tile.cascade_control = bits.over(tile.cascade_control);
  if (offset == hw::trace::packet::at) tile.trace_id = hw::trace::packet::id.get(bits.value);
  if (offset != hw::core_control::at) return;
  tile.core_control = bits.over(tile.core_control);
  if (tile.core) {
    tile.core->control_changed();
  } else if (hw::core_control::enable.get(tile.core_control) != 0) {
    fail(
        "the design enables the core of {}, but the simulator cannot run a core's machine code and has no host program "
        "for it",
        tile_name(tile.at));
  }
}

}  // namespace libsteel::sim
