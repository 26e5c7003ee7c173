#pragma once

#include <steel/host/usage.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace libsteel::api::host {

/// Adds up a device's `Usage`. Any thread may use it, and it has no lock that a `fork` could leave taken.
class Meter {
 public:
  /// A number that names one configuring of an array.
  std::uint64_t new_configuration() { return ++configurations_; }

  /// Returns whether the device has to switch to that configuration first.
  bool count_dispatches(std::uint64_t configuration, std::size_t count) {
    dispatches_ += static_cast<std::int64_t>(count);
    const std::uint64_t before = configuration_.exchange(configuration);
    const bool switches = before != 0 && before != configuration;
    if (switches) ++switches_;
    return switches;
  }
  void count_seconds(double seconds) { seconds_ += seconds; }
  void count_copy(std::int64_t bytes) { copied_bytes_ += bytes; }

  [[nodiscard]] Usage read() const { return {seconds_, dispatches_, switches_, copied_bytes_}; }

 private:
  std::atomic<std::uint64_t> configurations_ = 0;
  std::atomic<std::uint64_t> configuration_ = 0;  ///< of the last dispatch
  std::atomic<double> seconds_ = 0;
  std::atomic<std::int64_t> dispatches_ = 0, switches_ = 0, copied_bytes_ = 0;
};

}  // namespace libsteel::api::host
