#pragma once

#include "sim/engine/agenda.hpp"
#include "sim/engine/thread_pool.hpp"

#include <steel/target/ports.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

/// Streams, with the switches resolved away: a source copies straight into its sinks. The words that the switches
/// would hold are used only when the array cannot go on without them, which is one of the orders that silicon allows.
namespace libsteel::sim {

class Array;
class Channel;
class CoreActor;
class Source;
struct Tile;

struct Beat {
  std::uint32_t word = 0;
  bool last = false;
};

class BeatQueue {
 public:
  [[nodiscard]] bool empty() const { return first_ == end_; }
  [[nodiscard]] int size() const { return static_cast<int>(end_ - first_); }
  [[nodiscard]] Beat front() const { return ring_[first_ & mask_]; }
  Beat pop() { return ring_[first_++ & mask_]; }
  void push(Beat beat) {
    if (end_ - first_ == ring_.size()) grow();
    ring_[end_++ & mask_] = beat;
  }

 private:
  void grow();

  unsigned first_ = 0, end_ = 0, mask_ = 0;
  std::vector<Beat> ring_;
};

/// Where a stream ends: an S2MM channel, a core, or with neither the firmware.
struct Sink {
  BeatQueue queue;
  Channel* channel = nullptr;
  CoreActor* core = nullptr;
  Source* feeder = nullptr;  ///< the source whose circuit or packet leads here now
};

struct Arbiter {
  Coord tile;
  int number = 0;
  Source* holder = nullptr;
  WaitList waiters;
};

/// Where the switches take a source's words, or its packets of one id.
struct Route {
  struct Branch {
    Sink* sink = nullptr;
    int slack = 0;
    bool drops_header = false;
  };
  struct Gate {
    Arbiter* arbiter = nullptr;
    int slack_before = 0;
  };

  std::vector<Branch> branches;
  std::vector<Gate> gates;  ///< in the order in which a header meets them
  bool packets = false;     ///< the way depends on the header
  bool reaches_core = false;
  int switches = 0;      ///< on its longest branch
  std::string dead_end;  ///< where the words pile up, if they do
  int slack_before_dead_end = 0;
  std::string fault;  ///< why sending on it is an error, if it is
};

/// Without an id, it stops at the first port that reads a header.
Route find_route(Array& array, const Source& source, std::optional<std::uint32_t> id);

/// Where a stream starts: an MM2S channel, a core, or with neither a tile's task-complete tokens.
class Source final : public Actor, public Job {
 public:
  Source(Array& array, Tile& at, hw::Port slave) : tile(at), port(slave), array_(array) {}

  Tile& tile;
  const hw::Port port;
  Channel* channel = nullptr;
  CoreActor* core = nullptr;
  BeatQueue queue;  ///< goes before the channel's words

  void step() override { pump(); }
  /// With `fill_switch_buffers`, it also fills the switches' buffers. Returns whether anything moved.
  bool pump_route(bool fill_switch_buffers);
  void pump() {
    if (partner_ == nullptr || !pump_pair()) pump_route(false);
  }

  /// A block that was left to the thread pool is copied by `work`, and accounted for by `land`.
  void work(Runner& runner) noexcept override;
  void land();
  /// Both at once, for a block that the clock has held back.
  void arrive();
  [[nodiscard]] std::uint32_t deferred_words() const { return deferred_words_; }

  /// After a write to a switch. A packet under way keeps its route.
  void forget_routes();

  [[nodiscard]] bool has_words() const;
  [[nodiscard]] const Route* route() const { return route_; }
  [[nodiscard]] const Route::Gate* closed_gate() const;
  [[nodiscard]] bool has_room(const Route::Branch& branch, bool fill_switch_buffers) const;
  [[nodiscard]] std::string name() const;

 private:
  enum class Progress : std::uint8_t { none, some, enough };

  bool pump_pair();
  Progress advance(bool fill_switch_buffers);
  bool connect();
  void choose_route();
  bool hold_back();
  void pull_word();
  Progress send_word(bool fill_switch_buffers);
  bool send_run();
  [[nodiscard]] std::uint32_t block_words() const;
  void copy_block(std::uint32_t words);
  Progress end_block();
  Progress end_packet();
  void disconnect();

  Array& array_;
  const Route* route_ = nullptr;
  Channel* partner_ = nullptr;  ///< the one receiver, while the route is a circuit from memory to memory
  bool connected_ = false;      ///< the route is whole, and all its arbiters are ours
  bool header_next_ = false;
  bool stale_ = false;
  std::uint32_t deferred_words_ = 0;
  std::size_t gates_held_ = 0;
  std::unique_ptr<Route> circuit_;
  std::vector<std::unique_ptr<Route>> by_id_;
};

}  // namespace libsteel::sim
