#pragma once

#include "sim/clock/journal.hpp"
#include "sim/engine/agenda.hpp"

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <queue>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace libsteel::sim {

class Channel;

/// The time of a timed array, in cycles. It holds back the steps that an untimed array takes at once: a block of words
/// lands when a stream and DRAM would have carried it, and a core goes on when its work would be done.
class Clock {
 public:
  static constexpr double never = std::numeric_limits<double>::infinity();

  Clock(Array& array, const Machine& given);

  const Machine machine;
  std::unique_ptr<Journal> journal;  ///< between runs, it takes notes that nobody reads

  [[nodiscard]] double now() const { return now_; }
  [[nodiscard]] bool idle() const { return alarms_.empty() && in_dram_.empty(); }
  void wake_at(double when, Actor& actor) { alarms_.emplace(when, alarms_set_++, &actor); }
  /// Goes on to the next moment at which something is due, or to `limit`. Returns false if there is neither.
  bool advance(double limit);

  /// A task has been pushed on an idle channel.
  void start(const Channel& channel);
  /// Takes the block that the source has deferred.
  void launch(Source& source);
  /// Whether the source may send a single word now. If not, it is woken when it may.
  bool admits_word(Source& source);

  void begin_run() { journal = std::make_unique<Journal>(array_, machine, now_); }
  Timeline end_run();

 private:
  /// The traffic of one source.
  struct Lane final : Actor {
    Lane(Clock& owner, Source& from) : clock(owner), source(from) {}
    void step() override { flying ? clock.land(*this) : clock.take_off(*this); }

    Clock& clock;
    Source& source;
    bool flying = false;
    double since = 0;         ///< of the block under way
    double needed = 0;        ///< cycles, for the whole block at full speed
    double left = 0;          ///< of those
    double free_at = -never;  ///< the end of its last words
    double word_due = -1;
    std::array<double, 2> demand{};  ///< the share of each bandwidth of DRAM that full speed takes
  };

  Lane& lane(Source& source) { return lanes_.try_emplace(&source, *this, source).first->second; }
  [[nodiscard]] double departure(const Lane& lane, double from_rest, double in_flow);
  void take_off(Lane& lane);
  void land(Lane& lane);
  [[nodiscard]] static double speed(const Lane& lane, std::array<double, 2> demand);

  using Alarm = std::tuple<double, std::uint64_t, Actor*>;

  Array& array_;
  double now_ = 0;
  std::uint64_t alarms_set_ = 0;
  std::priority_queue<Alarm, std::vector<Alarm>, std::greater<>> alarms_;
  std::unordered_map<const Source*, Lane> lanes_;
  std::unordered_map<const Channel*, double> ready_at_;  ///< of the shims' channels
  std::vector<Lane*> in_dram_;
};

}  // namespace libsteel::sim
