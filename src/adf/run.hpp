#pragma once

#include "adf/calls.hpp"
#include "adf/network.hpp"
#include "adf/samples.hpp"

#include <cstdint>
#include <deque>
#include <map>
#include <span>

namespace steel_adf {

/// A graph from `init` to `end`. It gathers data and counts until something waits for a result, and then calls the
/// design: for whole iterations if the rates are known, and otherwise until the simulated array rests.
class Run {
 public:
  Run(Network network, Recording recording, const steel::Device& device);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  /// A negative count has no end.
  void start(int iterations);
  /// Does all that the data allows. With `in_part`, also the calls of an iteration that it does not complete, if the
  /// device can.
  void advance(bool in_part = false);
  /// Throws, with the cause, unless the iterations are finished.
  void require_finished();
  /// Tries every file, and then throws if any could not be written.
  void write_files() const;
  /// After a run without a count: prints a line for each input whose last samples did not fill a block.
  void report_partial_blocks() const;
  /// Whether the user has been told that something is wrong.
  [[nodiscard]] bool failed() const { return failed_; }
  Recording& recording() { return advance(), recording_; }

  /// The type of the run-time parameter that a port of the graph leads to, or comes from.
  [[nodiscard]] const PortType& parameter(const PortRecord* port, Direction direction) const;
  void feed(const PortRecord* port, std::string_view bytes);
  void read_parameter(const PortRecord* port, std::span<char> to);
  void request(const PortRecord* port, std::span<char> to);
  void require_delivered(const PortRecord* port);

 private:
  static constexpr std::int64_t endless = INT64_MAX, max_output_bytes = 256 << 20;

  /// The host's end of a net.
  struct Traffic {
    std::string waiting;  ///< as the net carries it, from `sent` on; or a parameter's latest value
    std::size_t sent = 0, last_line = 0;
    std::int64_t bytes = 0;   ///< that its source has given so far
    std::int64_t window = 0;  ///< the words that an open-ended call may move
  };
  /// What has come to the host at one port.
  struct Outlet {
    Samples samples;
    std::size_t delivered = 0;
    std::deque<std::span<char>> requests;
    std::int64_t wanted = 0;  ///< bytes beyond those of the requests

    /// Negative if it has more than it is asked for.
    [[nodiscard]] std::int64_t missing() const;
    void deliver();
  };

  void open_files();
  void serve_ios(Run* run) const;
  void queue(int index, const Samples& samples);
  void receive(const Net& net, std::span<const std::uint32_t> words);
  /// Whether its requests are met, with `more` bytes left over.
  bool await(Outlet& outlet, std::int64_t more);
  bool run_iterations();
  bool run_until_rest();
  bool make(Call& call);

  [[nodiscard]] std::int64_t words_waiting(int net) const;
  /// Whether the host's reading paces an endless run at that port.
  [[nodiscard]] bool holds_back(const Net& net, const PortRecord* outlet) const;
  /// The iterations that a core may start now, whatever its data.
  [[nodiscard]] std::int64_t due(int core) const;
  [[nodiscard]] const Net* net_of(const PortRecord* port) const;
  [[nodiscard]] bool finished(int node) const;
  /// The port for which a core that has not finished waits, or -1.
  [[nodiscard]] int awaited(int core) const;
  [[nodiscard]] std::string why_stalled() const;
  [[nodiscard]] std::string why_starved(int port) const;
  [[noreturn]] void give_up(const std::string& sentence);

  Network network_;
  Recording recording_;
  steel::LoadedDesign design_;
  std::vector<Traffic> traffic_;  ///< by net
  std::map<const PortRecord*, Outlet> outlets_;
  std::vector<std::uint32_t> out_;
  std::int64_t goal_ = 0;
  std::vector<std::int64_t> started_, calls_;  ///< iterations by core, and finished calls by node
  std::vector<std::uint32_t> awaited_;         ///< by core, after an open-ended call
  bool may_rest_, rests_;                      ///< once calls are open-ended, they stay so
  bool has_news_ = false, failed_ = false;
  bool broken_ = false;  ///< a call failed, and the cores' state is lost
};

}  // namespace steel_adf
