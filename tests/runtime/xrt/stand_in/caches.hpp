#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <span>
#include <vector>

namespace libsteel::stand_in {

/// The worst cache that an NPU can meet: it keeps every line until that is flushed. The process's own memory plays the
/// cache, and this holds what the NPU sees.
class Caches {
 public:
  using Range = std::span<std::uint8_t>;

  /// As `clflush`, whatever the direction of the sync: a written line goes out, and any other is read again.
  void flush(Range range) {
    each_line(range, [&](std::uint8_t* host, std::size_t /*from*/, std::size_t /*to*/) {
      const auto [found, fresh] = lines_.try_emplace(host);
      Line& line = found->second;
      if (fresh || std::memcmp(host, line.clean.data(), line_bytes) != 0)
        std::memcpy(line.memory.data(), host, line_bytes);
      else if (line.memory != line.clean)
        std::memcpy(host, line.memory.data(), line_bytes);
      line.clean = line.memory;
    });
  }

  /// What was never flushed reads as noise.
  [[nodiscard]] std::vector<std::uint8_t> read(Range range) const {
    std::vector<std::uint8_t> seen(range.size(), noise);
    each_line(range, [&](std::uint8_t* host, std::size_t from, std::size_t to) {
      if (const auto line = lines_.find(host); line != lines_.end())
        std::memcpy(&seen[host + from - range.data()], &line->second.memory[from], to - from);
    });
    return seen;
  }

  /// Writes the bytes of `after` that differ from `before`.
  void write(Range range, std::span<const std::uint8_t> before, std::span<const std::uint8_t> after) {
    each_line(range, [&](std::uint8_t* host, std::size_t from, std::size_t to) {
      const auto line = lines_.find(host);
      const std::size_t first = host + from - range.data();
      if (line == lines_.end() || std::memcmp(&before[first], &after[first], to - from) == 0) return;
      for (std::size_t at = 0; at < to - from; ++at)
        if (before[first + at] != after[first + at]) line->second.memory[from + at] = after[first + at];
    });
  }

  void forget(Range range) {
    lines_.erase(lines_.lower_bound(range.data()), lines_.lower_bound(range.data() + range.size()));
  }

 private:
  static constexpr std::size_t line_bytes = 64;
  static constexpr std::uint8_t noise = 0xA5;

  struct Line {
    std::array<std::uint8_t, line_bytes> memory, clean;  ///< `clean`: the host's view at the last flush
  };

  /// Gives each line's address, and the part of it that lies in `range`.
  static void each_line(Range range, const auto& visit) {
    for (std::size_t done = 0; done < range.size();) {
      const std::size_t from = reinterpret_cast<std::uintptr_t>(&range[done]) % line_bytes;
      const std::size_t to = std::min(line_bytes, from + range.size() - done);
      visit(&range[done] - from, from, to);
      done += to - from;
    }
  }

  std::map<std::uint8_t*, Line> lines_;
};

}  // namespace libsteel::stand_in
