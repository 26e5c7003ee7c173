#pragma once

#include "adf/network.hpp"
#include "adf/recording.hpp"
#include "adf/samples.hpp"

#include <steel/host/device.hpp>

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>

namespace steel_adf {

/// A graph from `init` to `end`. Whatever gives it something to do runs rounds until nothing moves, so that between
/// calls it is always at rest.
class Run {
 public:
  Run(Network network, Sources sources, const steel::Device& device, steel::Target target);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  /// A negative count has no end.
  void start(int iterations);
  /// Throws, with the cause, unless the iterations are finished.
  void require_finished();
  /// Tries every file, and then throws if any could not be written.
  void write_files() const;
  /// After a run without a count: prints a line for each input whose last samples did not fill a block.
  void report_partial_blocks() const;
  /// Whether the user has been told that something is wrong.
  [[nodiscard]] bool failed() const { return failed_; }

  /// Up to now.
  Recording& recording();

  /// The type of the run-time parameter that a port of the graph leads to, or comes from.
  [[nodiscard]] const PortType& parameter(const PortRecord* port, Direction direction) const;
  void feed(const PortRecord* port, std::string_view bytes);
  void read_parameter(const PortRecord* port, std::span<char> to);
  void request(const PortRecord* port, std::span<char> to);
  void require_delivered(const PortRecord* port);

 private:
  /// What has come to the host at one port.
  struct Outlet {
    Samples samples;
    std::size_t delivered = 0;
    std::deque<std::span<char>> requests;
  };

  void open_files();
  void serve_ios(Run* run) const;
  void advance();
  bool send_round();
  bool receive_round();
  bool send_frame(int port);
  void record(int index, std::string_view bytes);
  [[nodiscard]] std::uint32_t credit(const Port& producer) const;
  static bool deliver(Outlet& outlet);

  [[nodiscard]] const Net* net_of(const PortRecord* port) const;
  [[nodiscard]] bool finished(int node) const;
  [[nodiscard]] std::string why_stalled() const;
  [[nodiscard]] std::string why_starved(int port) const;
  [[noreturn]] void give_up(const std::string& sentence);

  Network network_;          ///< its queues are as the last round left them
  std::vector<Task> tasks_;  ///< by node
  std::map<const PortRecord*, Samples> inlets_;
  std::map<const PortRecord*, Outlet> outlets_;
  std::vector<std::size_t> sent_;  ///< by port: the bytes of its inlet that it has been given
  Recording recording_;
  std::optional<steel::LoadedDesign> design_;
  steel::Tensor<std::uint32_t> from_host_, to_host_;
  Command command_{};
  bool failed_ = false;
  bool broken_ = false;  ///< a round failed, and the cores' state is lost
};

}  // namespace steel_adf
