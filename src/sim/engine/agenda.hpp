#pragma once

#include <steel/target/tile.hpp>

#include <boost/core/noncopyable.hpp>

#include <array>
#include <atomic>
#include <utility>

/// Who may move next. Every change of the array's state is some actor's step, taken from the one agenda.
namespace libsteel::sim {

class WaitList;

/// Something that moves by itself: a DMA channel, the sending end of a stream, or a core.
class Actor : boost::noncopyable {
 public:
  virtual ~Actor() = default;

  /// Does a bounded amount of what it can. Harmless when there is nothing to do.
  virtual void step() = 0;

  [[nodiscard]] bool on_agenda() const { return on_agenda_; }

 private:
  friend class Agenda;
  friend class WaitList;

  bool on_agenda_ = false;
  WaitList* waits_in_ = nullptr;
  Actor* next_waiter_ = nullptr;
};

class Agenda {
 public:
  [[nodiscard]] bool empty() const { return first_ == end_; }
  [[nodiscard]] unsigned size() const { return end_ - first_; }

  void wake(Actor& actor) {
    if (std::exchange(actor.on_agenda_, true)) return;
    ring_[end_++ % capacity] = &actor;
  }

  Actor& take() {
    Actor& actor = *ring_[first_++ % capacity];
    actor.on_agenda_ = false;
    return actor;
  }

  void bring_forward(unsigned place) { std::swap(ring_[first_ % capacity], ring_[(first_ + place) % capacity]); }

 private:
  static constexpr unsigned capacity = 1024;  ///< above the number of actors, and each is listed at most once

  std::array<Actor*, capacity> ring_{};
  unsigned first_ = 0, end_ = 0;
};

/// Actors that wait for one thing, in order of arrival. An actor is in at most one list.
class WaitList {
 public:
  [[nodiscard]] bool empty() const { return first_ == nullptr; }

  void add(Actor& actor) {
    if (actor.waits_in_ == this) return;
    if (actor.waits_in_ != nullptr) actor.waits_in_->link_to(&actor) = actor.next_waiter_;
    actor.waits_in_ = this;
    actor.next_waiter_ = nullptr;
    link_to(nullptr) = &actor;
  }

  void wake_all(Agenda& agenda) {
    for (Actor* actor = std::exchange(first_, nullptr); actor != nullptr; actor = actor->next_waiter_) {
      actor->waits_in_ = nullptr;
      agenda.wake(*actor);
    }
  }

 private:
  Actor*& link_to(const Actor* actor) {
    Actor** link = &first_;
    while (*link != actor) link = &(*link)->next_waiter_;
    return *link;
  }

  Actor* first_ = nullptr;
};

/// Operands are the hardware's: -n takes n, and 0 waits for zero. `shared` says that other threads use locks now.
class Lock {
 public:
  Coord tile;
  int id = 0;
  WaitList waiters;

  [[nodiscard]] int value() const { return value_.load(std::memory_order_acquire); }
  void set(int value) { value_.store(value, std::memory_order_relaxed); }
  [[nodiscard]] bool available(int operand) const { return admits(value(), operand); }

  bool try_acquire(int operand, bool shared = false) {
    for (int now = value(); admits(now, operand);) {
      if (!shared) set(now + operand);
      if (!shared || value_.compare_exchange_weak(now, now + operand)) return true;
    }
    return false;
  }

  /// Returns the new value, which the caller checks.
  int add(int operand, bool shared = false) {
    if (shared) return value_.fetch_add(operand) + operand;
    const int sum = value() + operand;
    set(sum);
    return sum;
  }

  /// After an acquire, for those that wait for zero.
  void wake_if_zero(Agenda& agenda) {
    if (!waiters.empty() && value() == 0) waiters.wake_all(agenda);
  }

  static bool can_hold(int value) { return value >= 0 && value <= hw::max_lock_value; }

 private:
  static bool admits(int value, int operand) { return operand < 0 ? value + operand >= 0 : value == 0; }

  std::atomic<int> value_ = 0;
};

}  // namespace libsteel::sim
