#include "sim/model/stream.hpp"

#include "sim/clock/clock.hpp"
#include "sim/engine/core.hpp"
#include "sim/model/array.hpp"
#include "sim/words.hpp"

#include <algorithm>
#include <cstring>

namespace libsteel::sim {
namespace {

/// What is gathered at a time when neither side is contiguous. It stays in the nearest cache.
constexpr std::uint32_t staging_words = 2048;
constexpr std::uint32_t long_run = 64;

[[gnu::always_inline]] inline void copy_adjacent(Cursor& from, Cursor& to, std::uint32_t words) {
  const Byte* const ahead = from.ahead() != nullptr ? from.ahead() : to.ahead();
  copy_bytes(to.take(words), from.take(words), bytes_of(words), ahead);
}

void scatter(std::span<const Route::Branch> branches, const Byte* from, std::uint32_t words) {
  for (const Route::Branch& branch : branches) branch.sink->channel->cursor.write(from, words);
}

/// The side with the longer run serves as the flat one.
[[gnu::noinline]] void copy_patterns(Cursor& from, std::span<const Route::Branch> branches, std::uint32_t words) {
  Cursor& first = branches[0].sink->channel->cursor;
  while (words != 0) {
    std::uint32_t part = std::min(words, std::max(from.adjacent(), first.adjacent()));
    if (part < std::min(words, long_run)) {
      alignas(64) Byte staged[bytes_of(staging_words)];
      part = std::min(words, staging_words);
      from.read(staged, part);
      scatter(branches, staged, part);
    } else if (from.adjacent() >= part) {
      scatter(branches, from.take(part), part);
    } else {
      Byte* const gathered = first.take(part);
      from.read(gathered, part);
      scatter(branches.subspan(1), gathered, part);
    }
    words -= part;
  }
}

}  // namespace

void BeatQueue::grow() {
  std::vector<Beat> larger(std::max<std::size_t>(16, 2 * ring_.size()));
  unsigned count = 0;
  while (!empty()) larger[count++] = pop();
  ring_ = std::move(larger);
  first_ = 0;
  end_ = count;
  mask_ = static_cast<unsigned>(ring_.size()) - 1;
}

bool Source::has_words() const { return !queue.empty() || (channel != nullptr && channel->open()); }

std::string Source::name() const {
  if (channel != nullptr) return channel->name();
  return core != nullptr ? core->name() : spell("the token port of ", tile_name(tile.at));
}

/// The commonest case, in the fewest loads: contiguous blocks on a circuit. Returns whether nothing else is to be done.
bool Source::pump_pair() {
  Channel& sender = *channel;
  Channel& receiver = *partner_;
  Cursor& from = sender.cursor;
  Cursor& to = receiver.cursor;
  if (!queue.empty() || deferred_words_ != 0 || array_.defers_copies) return false;
  for (int burst = array_.burst; sender.open() && receiver.open(); --burst) {
    const std::uint32_t words = std::min(from.left(), to.left());
    if (from.adjacent() < words || to.adjacent() < words || !receiver.sink.queue.empty()) return false;
    copy_adjacent(from, to, words);
    receiver.received(sender.sent());
    if (!queue.empty() || burst == 1) {
      array_.agenda.wake(*this);
      break;
    }
  }
  return true;
}

bool Source::pump_route(bool fill_switch_buffers) {
  if (deferred_words_ != 0) return false;
  for (int done = 0; done < array_.burst; ++done) {
    const Progress progress = advance(fill_switch_buffers);
    if (progress != Progress::some) return done > 0 || progress == Progress::enough;
  }
  array_.agenda.wake(*this);
  return true;
}

[[gnu::always_inline]] inline Source::Progress Source::advance(bool fill_switch_buffers) {
  if (!has_words()) return Progress::none;
  if (!connected_ && !connect()) return fill_switch_buffers && hold_back() ? Progress::some : Progress::none;
  if (array_.port_slack() > 0 && send_run()) return Progress::some;
  if (!queue.empty()) return send_word(fill_switch_buffers);
  const std::uint32_t words = block_words();
  if (words == 0) return fill_switch_buffers || route_->reaches_core ? send_word(fill_switch_buffers) : Progress::none;
  if (array_.defers_copies && words >= array_.words_worth_deferring) {
    deferred_words_ = words;
    array_.deferred_copies.push_back(this);
    return Progress::enough;
  }
  copy_block(words);
  return end_block();
}

/// How many words every sink can take into memory right now.
inline std::uint32_t Source::block_words() const {
  std::uint32_t words = channel->cursor.left();
  for (const Route::Branch& branch : route_->branches) {
    const Channel* const to = branch.sink->channel;
    if (to == nullptr || !to->open() || !branch.sink->queue.empty()) return 0;
    words = std::min(words, to->cursor.left());
  }
  return words;
}

[[gnu::always_inline]] inline void Source::copy_block(std::uint32_t words) {
  Cursor& from = channel->cursor;
  Cursor& to = route_->branches[0].sink->channel->cursor;
  if (route_->branches.size() == 1 && from.adjacent() >= words && to.adjacent() >= words) {
    copy_adjacent(from, to, words);
  } else {
    copy_patterns(from, route_->branches, words);
  }
}

inline Source::Progress Source::end_block() {
  const bool last = channel->sent();
  for (const Route::Branch& branch : route_->branches) branch.sink->channel->received(last);
  return last && route_->packets ? end_packet() : Progress::some;
}

void Source::work(Runner& /*runner*/) noexcept { copy_block(deferred_words_); }

void Source::land() {
  deferred_words_ = 0;
  end_block();
  array_.agenda.wake(*this);
}

[[gnu::cold]] void Source::arrive() {
  // The firmware may have stopped either end meanwhile.
  if (const std::uint32_t words = std::exchange(deferred_words_, 0); channel->open() && block_words() >= words) {
    copy_patterns(channel->cursor, route_->branches, words);
    end_block();
  }
  if (stale_) forget_routes();
  array_.agenda.wake(*this);
}

void Source::pull_word() {
  Beat beat;
  std::memcpy(&beat.word, channel->cursor.take(1), sizeof beat.word);
  beat.last = channel->at_packet_end();
  queue.push(beat);
  channel->sent();
}

bool Source::has_room(const Route::Branch& branch, bool fill_switch_buffers) const {
  const Sink& sink = *branch.sink;
  if (header_next_ && branch.drops_header) return true;
  const int extra = fill_switch_buffers ? array_.extra_slack : array_.port_slack();
  if (sink.core != nullptr) return sink.queue.size() < std::max(branch.slack, 1) + extra;
  if (sink.channel == nullptr || (sink.channel->open() && sink.queue.empty())) return true;
  return fill_switch_buffers && sink.queue.size() < branch.slack + extra;
}

Source::Progress Source::send_word(bool fill_switch_buffers) {
  for (const Route::Branch& branch : route_->branches)
    if (!has_room(branch, fill_switch_buffers)) return Progress::none;
  if (array_.clock != nullptr && !fill_switch_buffers && !array_.clock->admits_word(*this)) return Progress::none;
  if (queue.empty()) pull_word();
  const Beat beat = queue.pop();
  for (const auto& [sink, slack, drops_header] : route_->branches) {
    if (header_next_ && drops_header) continue;
    if (sink->channel == nullptr && sink->core == nullptr) {
      array_.receive_token(beat.word);
      continue;
    }
    sink->queue.push(beat);
    if (sink->channel != nullptr) sink->channel->drain();
    if (sink->core != nullptr) array_.agenda.wake(*sink->core);
  }
  header_next_ = false;
  if (core != nullptr) array_.agenda.wake(*core);
  return beat.last && route_->packets ? end_packet() : Progress::some;
}

/// Many words at once, on a circuit between a channel and a core's port. Returns whether there were any.
bool Source::send_run() {
  if (route_->packets || route_->branches.size() != 1) return false;
  Sink& sink = *route_->branches[0].sink;
  if (core != nullptr && sink.channel != nullptr && sink.channel->open() && sink.queue.empty()) {
    std::swap(queue, sink.queue);
    sink.channel->drain();
    std::swap(queue, sink.queue);
    return array_.agenda.wake(*core), true;
  }
  const int room = std::max(route_->branches[0].slack, 1) + array_.port_slack() - sink.queue.size();
  if (channel == nullptr || sink.core == nullptr || !queue.empty() || room <= 0) return false;
  const std::uint32_t words = std::min<std::uint32_t>(room, channel->cursor.adjacent());
  const Byte* const from = channel->cursor.take(words);
  for (std::uint32_t at = 0; at < words; ++at) {
    Beat beat{0, at + 1 == words && channel->at_packet_end()};
    std::memcpy(&beat.word, from + bytes_of(at), sizeof beat.word);
    sink.queue.push(beat);
  }
  channel->sent();
  return array_.agenda.wake(*sink.core), true;
}

/// Fills the buffers that lie before a taken arbiter or a dead end.
bool Source::hold_back() {
  const Route::Gate* const gate = closed_gate();
  const int slack = gate != nullptr ? gate->slack_before : route_->slack_before_dead_end;
  if (channel == nullptr || !channel->open() || queue.size() >= slack) return false;
  pull_word();
  return true;
}

const Route::Gate* Source::closed_gate() const {
  return route_ != nullptr && gates_held_ < route_->gates.size() ? &route_->gates[gates_held_] : nullptr;
}

void Source::choose_route() {
  if (!circuit_) circuit_ = std::make_unique<Route>(find_route(array_, *this, {}));
  route_ = circuit_.get();
  if (circuit_->packets) {
    if (queue.empty()) pull_word();
    const std::uint32_t id = hw::packet_header::id.get(queue.front().word);
    by_id_.resize(hw::max_packet_id + 1);
    if (!by_id_[id]) by_id_[id] = std::make_unique<Route>(find_route(array_, *this, id));
    route_ = by_id_[id].get();
    header_next_ = true;
  }
  if (!route_->fault.empty()) fail("{} sends {}", name(), route_->fault);
}

/// A header takes its arbiters one by one, and keeps those it has while it waits for the next.
bool Source::connect() {
  if (route_ == nullptr) choose_route();
  while (const Route::Gate* const gate = closed_gate()) {
    if (gate->arbiter->holder != nullptr) {
      gate->arbiter->waiters.add(*this);
      return false;
    }
    gate->arbiter->holder = this;
    ++gates_held_;
  }
  if (!route_->dead_end.empty()) return false;
  for (const Route::Branch& branch : route_->branches) branch.sink->feeder = this;
  if (channel != nullptr && !route_->packets && route_->branches.size() == 1)
    partner_ = route_->branches[0].sink->channel;
  connected_ = true;
  return true;
}

void Source::disconnect() {
  if (route_ == nullptr) return;
  for (const Route::Branch& branch : route_->branches)
    if (branch.sink->feeder == this) branch.sink->feeder = nullptr;
  for (const Route::Gate& gate : std::span(route_->gates).first(std::exchange(gates_held_, 0))) {
    gate.arbiter->holder = nullptr;
    gate.arbiter->waiters.wake_all(array_.agenda);
  }
  route_ = nullptr;
  partner_ = nullptr;
  connected_ = false;
  header_next_ = false;
}

Source::Progress Source::end_packet() {
  const bool contested =
      std::ranges::any_of(route_->gates, [](const Route::Gate& gate) { return !gate.arbiter->waiters.empty(); });
  disconnect();
  if (stale_) forget_routes();
  if (!contested) return Progress::some;
  array_.agenda.wake(*this);  // Behind those that waited.
  return Progress::enough;
}

void Source::forget_routes() {
  stale_ = deferred_words_ != 0 || (connected_ && route_->packets && !header_next_);
  if (stale_) return;
  disconnect();
  circuit_.reset();
  by_id_.clear();
  if (has_words()) array_.agenda.wake(*this);
}

}  // namespace libsteel::sim
