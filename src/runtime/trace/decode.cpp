#include "runtime/trace/probe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

namespace libsteel::backend {
namespace {

using hw::trace::CoreEvent;

/// In the order of `traced_events`.
constexpr std::array slot_names{"event0",       "event1",       "vector instruction", "lock stall",
                                "memory stall", "stream stall", "lock acquire",       "lock release"};
constexpr std::size_t slots = traced_events.size(), region_track = slots;

constexpr unsigned bit_of(CoreEvent event) {
  return 1U << (std::ranges::find(traced_events, event) - traced_events.begin());
}

/// A frame is a prefix, then the events, then a count. Its most significant bit comes first.
struct Frame {
  enum class Kind : std::uint8_t { one_event, many_events, repeat, wrap, other };

  Kind kind;
  unsigned prefix;
  int prefix_bits, event_bits, count_bits;

  [[nodiscard]] std::size_t bytes() const {
    return static_cast<std::size_t>(prefix_bits + event_bits + count_bits) / 8;
  }
};
using enum Frame::Kind;
constexpr Frame frames[] = {
    {one_event, 0b0, 1, 3, 4},      {one_event, 0b100, 3, 3, 10},      {one_event, 0b101, 3, 3, 18},
    {many_events, 0b1100, 4, 8, 4}, {many_events, 0b110100, 6, 8, 10}, {many_events, 0b110101, 6, 8, 18},
    {repeat, 0b1110, 4, 0, 4},      {repeat, 0b110110, 6, 0, 10},      {wrap, 0xFF, 8, 0, 0},
    {other, 0b11110, 5, 0, 59},   // the start, with the timer
    {other, 0b110111, 6, 0, 26},  // the stop
    {other, 0b1, 1, 0, 7},        // a filler
};
constexpr double cycles_per_wrap = 1 << 18;

/// The frames of one core.
class Decoder {
 public:
  explicit Decoder(std::size_t& spans_left) : spans_left_(spans_left) {}

  std::array<std::vector<Timeline::Span>, slots + 1> tracks;
  double now = 0, lock_stall = 0, stream_stall = 0;

  void read(std::span<const std::uint8_t> bytes) {
    while (!bytes.empty() && spans_left_ != 0) {
      const Frame& frame = *std::ranges::find_if(
          frames, [&](const Frame& each) { return unsigned{bytes[0]} >> (8 - each.prefix_bits) == each.prefix; });
      if (bytes.size() < frame.bytes()) return;
      std::uint64_t bits = 0;
      for (const std::uint8_t byte : bytes.first(frame.bytes())) bits = bits << 8 | byte;
      bytes = bytes.subspan(frame.bytes());
      const auto low = [](std::uint64_t value, int count) {
        return static_cast<unsigned>(value & ((1ULL << count) - 1));
      };
      apply(frame.kind, low(bits >> frame.count_bits, frame.event_bits), low(bits, frame.count_bits));
    }
  }

 private:
  void apply(Frame::Kind kind, unsigned events, unsigned count) {
    if (kind == one_event || kind == many_events) {
      events_ = kind == one_event ? 1U << events : events;
      gap_ = count;
      occur(1);
    } else if (kind == repeat && gap_ == 0) {
      occur(count);
    } else if (kind == repeat) {
      for (unsigned i = 0; i < count; ++i) occur(1);
    } else if (kind == wrap) {
      now += cycles_per_wrap;
    }
  }

  /// After the gap, the events last for so many cycles.
  void occur(unsigned cycles) {
    now += gap_;
    for (std::size_t slot = 0; slot < slots; ++slot)
      if ((events_ >> slot & 1) != 0) add(slot, now, cycles);
    if ((events_ & bit_of(CoreEvent::event1)) != 0 && region_start_ >= 0) {
      add(region_track, region_start_, now - region_start_);
      region_start_ = -1;
    }
    if ((events_ & bit_of(CoreEvent::event0)) != 0) region_start_ = now;
    if ((events_ & bit_of(CoreEvent::lock_stall)) != 0) {
      lock_stall += cycles;
    } else if ((events_ & bit_of(CoreEvent::stream_stall)) != 0) {
      stream_stall += cycles;
    }
    now += cycles;
  }

  void add(std::size_t track, double start, double cycles) {
    std::vector<Timeline::Span>& spans = tracks[track];
    if (track != region_track && !spans.empty() && spans.back().start + spans.back().cycles == start) {
      spans.back().cycles += cycles;
    } else if (spans_left_ != 0) {
      spans.push_back({track, start, cycles});
      --spans_left_;
    }
  }

  std::size_t& spans_left_;
  unsigned events_ = 0, gap_ = 0;
  double region_start_ = -1;
};

using Payloads = std::map<std::pair<int, int>, std::vector<std::uint8_t>>;

/// Each core's bytes, by column and row. Returns whether packets fill the whole buffer.
bool sort_packets(std::span<const std::uint8_t> buffer, Payloads& payloads) {
  namespace header = hw::packet_header;
  for (std::array<std::uint32_t, hw::trace::packet::words> words{}; buffer.size() >= sizeof words;
       buffer = buffer.subspan(sizeof words)) {
    std::memcpy(words.data(), buffer.data(), sizeof words);
    if (std::popcount(words[0]) % 2 == 0) return false;
    if (header::type.get(words[0]) != 0) continue;  // not from a core
    std::vector<std::uint8_t>& payload = payloads[{header::col.get(words[0]), header::row.get(words[0])}];
    for (const std::uint32_t word : std::span(words).subspan(1))
      for (int shift = 24; shift >= 0; shift -= 8) payload.push_back(static_cast<std::uint8_t>(word >> shift));
  }
  return true;
}

std::string core_name(const ir::Design& design, Coord tile) {
  const auto* const core = std::ranges::find(design.cores, tile, &ir::CoreConfig::tile);
  return fmt::format("{} on tile ({},{})", core == design.cores.end() ? "the core" : design.names(core->name_id).view(),
                     tile.col, tile.row);
}

std::string bottleneck(const std::vector<Timeline::Worker>& workers) {
  if (workers.empty()) return "unknown, as no trace packet arrived";
  const Timeline::Worker& busiest = *std::ranges::max_element(workers, {}, &Timeline::Worker::busy);
  return fmt::format("the busiest traced core, {}, works for {:.0f}% of its trace; {}", busiest.name,
                     100 * busiest.busy,
                     busiest.busy >= 0.5 ? "spread its work over more cores, or vectorize any scalar loops"
                                         : "it waits for data, so use more channels or deeper fifos");
}

}  // namespace

Timeline decode_trace(std::span<const std::uint8_t> buffer, const ir::Design& design, double clock_ghz) {
  Timeline timeline;
  timeline.predicted = false;
  timeline.clock_ghz = clock_ghz;
  timeline.names.assign(slot_names.begin(), slot_names.end());
  timeline.names.emplace_back(Timeline::region);
  Payloads payloads;
  timeline.cut_short = sort_packets(buffer, payloads);
  std::size_t spans_left = Timeline::max_spans;
  for (const auto& [tile, payload] : payloads) {
    Decoder core(spans_left);
    core.read(payload);
    const std::string name = core_name(design, {tile.first, tile.second});
    const double stalled = (core.lock_stall + core.stream_stall) / std::max(core.now, 1.0);
    const char* const cause = core.lock_stall >= core.stream_stall ? "a lock" : "a stream";
    timeline.workers.push_back({name, core.now > 0 ? 1 - stalled : 0, stalled, stalled > 0 ? cause : ""});
    timeline.cycles = std::max(timeline.cycles, core.now);
    for (std::size_t track = 0; track < core.tracks.size(); ++track)
      if (!core.tracks[track].empty())
        timeline.tracks.push_back({name + ": " + timeline.names[track], std::move(core.tracks[track])});
  }
  timeline.cut_short |= spans_left == 0;
  timeline.bottleneck = bottleneck(timeline.workers);
  return timeline;
}

}  // namespace libsteel::backend
