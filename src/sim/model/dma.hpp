#pragma once

#include "sim/engine/agenda.hpp"
#include "sim/model/cursor.hpp"
#include "sim/model/plan.hpp"
#include "sim/model/stream.hpp"

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace libsteel::sim {

/// A DMA channel: its task queue, and its way through descriptors. Its stream's source moves the words.
class Channel final : public Actor {
 public:
  struct Task {
    int first = 0;
    int passes = 0;  ///< left, with the one under way
    bool token = false;
    std::uint64_t era = 0;  ///< the array's, at the push
  };
  struct Tokens {
    std::uint64_t promised = 0, issued = 0, arrived = 0, claimed = 0;
  };
  enum class Phase : std::uint8_t { idle, loading, acquiring, moving };

  Channel(Array& array, Tile& at, hw::Direction way, int index);

  Tile& tile;
  const hw::Direction direction;
  const int number;
  Cursor cursor;
  Sink sink;      ///< of an S2MM channel
  Source source;  ///< of an MM2S channel
  Tokens tokens;
  std::uint32_t padding_word = 0;

  [[nodiscard]] std::uint32_t control() const { return control_; }
  void set_control(std::uint32_t bits);
  /// A write to the start queue.
  void push(std::uint32_t bits);

  /// Drops the task under way, if there is one.
  void withdraw();
  /// The words of its descriptor that were left then.
  [[nodiscard]] std::uint32_t withdrawn() const { return withdrawn_; }

  void step() override;

  /// Whether words may pass the cursor now.
  [[nodiscard]] bool open() const { return open_; }
  [[nodiscard]] bool at_packet_end() const { return cursor.left() == 0 && plan_->ends_packet; }
  /// After words have passed the cursor. Returns whether the last one carried TLAST.
  bool sent() {
    const bool last = at_packet_end();
    if (cursor.left() == 0) finish();
    return last;
  }
  void received(bool last) {
    if (cursor.left() == 0 || (last && finishes_on_tlast_)) finish();
  }
  /// Takes what waits in its sink.
  void drain();

  [[nodiscard]] bool sends() const { return direction == hw::Direction::mm2s; }
  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] bool paused() const { return paused_; }
  [[nodiscard]] const Plan& plan() const { return *plan_; }
  [[nodiscard]] std::span<const Task> tasks() const { return std::span(tasks_).first(task_count_); }
  /// A bit for each descriptor that its tasks have yet to finish with.
  [[nodiscard]] std::uint64_t descriptors_in_use() const;
  /// Whether the task under way is a chain without an end.
  [[nodiscard]] bool endless() const;
  /// Grows whenever words move.
  [[nodiscard]] std::uint64_t progress() const { return (finished_ << 32) - cursor.left(); }
  [[nodiscard]] bool reaches_switch() const;
  [[nodiscard]] std::string name() const;

 private:
  void load();
  void acquire();
  void send_header();
  void pad();
  [[noreturn]] void overflow(const Lock& lock) const;
  void finish();
  bool end_pass();
  void issue_token();

  Array& array_;
  const Plan* plan_ = nullptr;
  Phase phase_ = Phase::idle;
  bool open_ = false, paused_ = false, finishes_on_tlast_ = false;

  std::uint64_t finished_ = 0;
  std::uint32_t control_ = 0, withdrawn_ = 0;
  std::size_t task_count_ = 0;
  std::array<Task, hw::queue_depth> tasks_{};
  std::vector<std::uint32_t> padded_words_;
  Walk padded_walk_;
};

}  // namespace libsteel::sim
