#include "sim/model/dma.hpp"

#include "sim/model/array.hpp"
#include "sim/words.hpp"

#include <algorithm>
#include <cstring>

namespace libsteel::sim {
namespace {

namespace control_bits = hw::channel_control;

/// Far more than silicon is known to buffer.
constexpr int max_stuck_tokens = 64;

struct Chain {
  std::uint64_t members = 0;
  bool cyclic = false;
};

Chain follow(Tile& tile, int id) {
  Chain chain;
  for (; id >= 0 && id < std::ssize(tile.bds) && !chain.cyclic; id = tile.bd(id).next) {
    chain.cyclic = (chain.members >> id & 1) != 0;
    chain.members |= std::uint64_t{1} << id;
  }
  return chain;
}

}  // namespace

Channel::Channel(Array& array, Tile& at, hw::Direction way, int index)
    : tile(at), direction(way), number(index), source(array, at, hw::dma_port(at.kind, way, index)), array_(array) {
  if (sends()) source.channel = this;
  sink.channel = this;
}

std::string Channel::name() const {
  std::string place = spell(sends() ? "MM2S " : "S2MM ", number, " of ", tile_name(tile.at));
  for (const Labels::Channel& label : array_.labels().channels)
    if (label.tile == tile.at && label.direction == direction && label.number == number)
      return spell(place, " for ", label.text);
  return place;
}

bool Channel::reaches_switch() const {
  return tile.kind != hw::TileKind::shim ||
         hw::shim_mux::field(direction, number).get(tile.muxes[static_cast<std::size_t>(direction)]) ==
             hw::shim_mux::dma;
}

void Channel::set_control(std::uint32_t bits) {
  const bool shim = tile.kind == hw::TileKind::shim;
  if (!sends() && control_bits::out_of_order.get(bits) != 0)
    fail("{} is set to out-of-order mode, which the simulator does not model", name());
  if (!shim && control_bits::compression.get(bits) != 0)
    fail("{} is set to compress, which the simulator does not model", name());
  control_ = bits;
  finishes_on_tlast_ = !sends() && control_bits::finish_on_tlast.get(bits) != 0;
  paused_ = control_bits::reset.get(bits) != 0 || (shim && control_bits::pause_stream.get(bits) != 0);
  if (paused_ && !shim) {
    phase_ = Phase::idle;
    task_count_ = 0;
    tokens.promised = tokens.issued;
  }
  open_ = phase_ == Phase::moving && !paused_ && cursor.left() != 0;
  if (phase_ != Phase::idle) array_.agenda.wake(*this);
}

void Channel::push(std::uint32_t bits) {
  if (paused_ && tile.kind != hw::TileKind::shim)
    fail("{} is held in reset, and loses the task that is pushed", name());
  if (task_count_ == tasks_.size())
    fail("{} already has {} unfinished tasks, and its queue would lose another", name(), hw::queue_depth);
  const Task task{static_cast<int>(hw::start_queue::first_descriptor(tile.kind).get(bits)),
                  static_cast<int>(hw::start_queue::repeats_less_one.get(bits)) + 1,
                  hw::start_queue::issue_token.get(bits) != 0, array_.era};
  if (task.first >= std::ssize(tile.bds))
    fail("{} is started on descriptor {}, which does not exist", name(), task.first);
  tasks_[task_count_++] = task;
  if (task.token) ++tokens.promised;
  if (phase_ != Phase::idle) return;
  phase_ = Phase::loading;
  plan_ = &tile.bd(task.first).plan;
  array_.agenda.wake(*this);
}

void Channel::withdraw() {
  withdrawn_ = phase_ == Phase::idle ? 0 : cursor.left();
  phase_ = Phase::idle;
  open_ = false;
  task_count_ = 0;
  tokens.promised = tokens.issued;
}

inline void Channel::load() {
  const Plan& plan = *plan_;
  if (plan.channel != this) make_plan(array_, *this, plan.id);
  cursor.start(plan.walk, plan.fixed_base != nullptr ? plan.fixed_base : next_base(array_, *this, plan.id));
  phase_ = Phase::acquiring;
}

[[gnu::always_inline]] inline void Channel::acquire() {
  const Plan& plan = *plan_;
  if (plan.acquire != nullptr && !plan.acquire->try_acquire(plan.acquire_value)) {
    plan.acquire->waiters.add(*this);
    return;
  }
  if (plan.acquire != nullptr) plan.acquire->wake_if_zero(array_.agenda);
  phase_ = Phase::moving;
  if (plan.padding) pad();
  if (plan.header) send_header();
  open_ = plan.length != 0;
  if (!open_) array_.agenda.wake(*this);  // In a step of its own, since a ring of empty descriptors has no end.
}

void Channel::step() {
  if (paused_) return;
  if (phase_ == Phase::loading) load();
  if (phase_ == Phase::acquiring) acquire();
  if (phase_ == Phase::moving && !open_) finish();
  if (!open_) return;
  if (sends()) {
    source.pump();
    return;
  }
  if (!sink.queue.empty()) drain();
  if (sink.feeder != nullptr) sink.feeder->pump();
}

void Channel::drain() {
  while (open_ && !sink.queue.empty()) {
    const Beat beat = sink.queue.pop();
    std::memcpy(cursor.take(1), &beat.word, sizeof beat.word);
    received(beat.last);
  }
}

[[gnu::noinline]] void Channel::send_header() {
  if (sends()) source.queue.push({*plan_->header, false});
}

/// Lays the padded stream out whole, so that it travels like any other block.
[[gnu::noinline]] void Channel::pad() {
  padded_words_.resize(std::max<std::size_t>(padded_words_.size(), plan_->length));
  std::uint32_t* next = padded_words_.data();
  plan_->padding->lay_out(plan_->length, [&](bool real, std::uint32_t words) {
    if (real) {
      cursor.read(reinterpret_cast<Byte*>(next), words);
    } else {
      std::fill_n(next, words, padding_word);
    }
    next += words;
  });
  padded_walk_ = linear_walk(plan_->length);
  cursor.start(padded_walk_, reinterpret_cast<Byte*>(padded_words_.data()));
}

[[gnu::noinline]] void Channel::overflow(const Lock& lock) const {
  fail("{} {}", name(), array_.overflow(lock, lock.value()));
}

void Channel::finish() {
  open_ = false;
  ++finished_;
  if (Lock* const lock = plan_->release) {
    const int value = lock->add(plan_->release_value);
    if (!Lock::can_hold(value)) overflow(*lock);
    lock->waiters.wake_all(array_.agenda);
  }
  plan_ = plan_->next;
  if (plan_ == nullptr && !end_pass()) return;
  load();
  acquire();
}

/// Returns whether another pass follows.
[[gnu::noinline]] bool Channel::end_pass() {
  if (--tasks_[0].passes == 0) {
    if (tasks_[0].token) issue_token();
    std::shift_left(tasks_.begin(), tasks_.end(), 1);
    if (--task_count_ == 0) phase_ = Phase::idle;
  }
  plan_ = &tile.bd(tasks_[0].first).plan;
  return phase_ != Phase::idle;
}

void Channel::issue_token() {
  if (tile.tokens.queue.size() >= max_stuck_tokens)
    fail("{} stalls, since no route takes its tokens to the firmware", name());
  ++tokens.issued;
  ++array_.unclaimed_tokens;
  const std::uint32_t actor = hw::token::actor.put(tile.channel_index(direction, number));
  tile.tokens.queue.push({header_word(tile.at, hw::token::type, control_bits::packet_id.get(control_), actor), true});
  array_.agenda.wake(tile.tokens);
}

std::uint64_t Channel::descriptors_in_use() const {
  std::uint64_t used = 0;
  for (const Task& task : tasks()) {
    const bool last_pass_under_way = &task == tasks_.data() && task.passes == 1;
    used |= follow(tile, last_pass_under_way ? plan_->id : task.first).members;
  }
  return used;
}

bool Channel::endless() const { return phase_ != Phase::idle && follow(tile, plan_->id).cyclic; }

}  // namespace libsteel::sim
