#pragma once

#include "formats/instructions.hpp"

#include <steel/host/timeline.hpp>
#include <steel/target/machine.hpp>
#include <steel/target/tile.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

/// The register-level simulator. It reads what an NPU would be given, and nothing else but stand-ins for the
/// cores' machine code.
namespace libsteel::sim {

/// A ring of objects that a core takes and gives back in order, one for each count of the two locks. Without both
/// locks, the core holds the objects all the time. Addresses and lock ids are as the core sees them.
struct Slot {
  struct Object {
    std::uint32_t address = 0;
    std::uint32_t bytes = 0;
  };

  std::string text;  ///< such as "fifo 'in'"
  int acquire = -1, release = -1;
  std::vector<Object> objects;
  bool is_private = false;  ///< nothing but this core uses its objects
};

/// A core's program, compiled for the host: a shared object that exports `steel_core_entry`.
struct CoreStandIn {
  Coord tile;
  std::shared_ptr<const std::vector<std::uint8_t>> shared_object;
  std::uint32_t table = 0;     ///< as the core sees it
  std::vector<Slot> slots{};   ///< optional: for `check_objects`, and to keep bystanders out of a deadlock's report
  bool calls_kernels = false;  ///< then its slots' objects are guarded against overruns
  /// Optional, for messages: a phrase for a stack of addresses in the shared object, the innermost first.
  std::function<std::string(std::span<const std::uintptr_t>)> place_of{};
};

/// The user's names, for messages only. Each text is a phrase, such as "worker 'copy'" or "data in fifo 'in'".
struct Labels {
  struct CoreLabel {
    Coord tile;
    std::string text;
  };
  struct Lock {
    Coord tile;
    int id = 0;
    std::string text;
    int depth = 0;  ///< of the fifo whose full objects it counts, if it does
  };
  struct Channel {
    Coord tile;
    hw::Direction direction = {};
    int number = 0;
    std::string text;
  };

  std::vector<CoreLabel> cores;
  std::vector<Lock> locks;
  std::vector<Channel> channels;
};

/// How many words a stream holds that its receiver has not taken: as many as the switches on its way do, or none.
enum class Slack : std::uint8_t { real, least };

struct Options {
  Slack slack = Slack::real;
  /// Other than 0, it shuffles the order of cores, transfers and packets, and a wait ends as early as it may.
  std::uint64_t seed = 0;
  /// Stops a kernel that reads or writes outside the objects that it holds.
  bool check_objects = false;
  /// With that: closes the pages of only some of the objects that a core releases, which is far quicker.
  bool samples_objects = false;
  /// Makes it an error to end a run with a token unclaimed, or with a descriptor half done or words in a stream.
  bool clean_end = false;
  /// For one time slice of a core's code, and for a busy array that moves nothing to or from the host.
  std::chrono::milliseconds time_limit = std::chrono::seconds(10);
};

/// For a run whose amounts of data are not known. It ends when the array comes to rest, and the host's transfers that
/// are unfinished then are withdrawn. No NPU can do that.
struct OpenEnd {
  int extra_slack = 0;  ///< words that each stream may hold beyond those of its switches, if nothing else can move
};

struct Setup {
  Target target;
  formats::Configuration configuration;
  std::vector<CoreStandIn> cores;
  Labels labels;
  int threads = 0;  ///< 0: as many as help
  Options options{};
  /// With one, runs are timed, on one thread. The stand-ins must then count their work.
  std::optional<Machine> machine{};
};

/// Throws `Error` on figures that no machine has.
void check_machine(const Machine& machine);

class Firmware;

/// One configured partition. Its state carries over from run to run, as an NPU's does; after a run that throws, the
/// next starts from a fresh configuration. One run at a time.
class Simulator {
 public:
  explicit Simulator(Setup setup);
  ~Simulator();

  /// Throws `Error` on a deadlock, on a silicon trap and on an access outside `buffers`.
  void run(const formats::InstructionStream& stream, std::span<const std::span<std::uint8_t>> buffers,
           std::optional<OpenEnd> open_end = {});

  // After an open-ended run that ended well.

  /// The words that a shim's channel had yet to move. It must have had at most one task, of one descriptor.
  [[nodiscard]] std::uint32_t withdrawn(Coord shim, hw::Direction direction, int number) const;
  /// Memory at an address that a core sees. It lasts until the next run.
  [[nodiscard]] std::span<const std::uint8_t> peek(Coord core, Slot::Object object) const;

  /// The next run starts from a fresh configuration.
  void reset();

  [[nodiscard]] const Setup& setup() const { return setup_; }
  /// Of the last run. Throws `Error` unless that was timed, and ended well.
  [[nodiscard]] const Timeline& timeline() const;

 private:
  Setup setup_;
  std::unique_ptr<Firmware> firmware_;  ///< null when the next run has to configure the array anew
  std::optional<Timeline> timeline_;
};

}  // namespace libsteel::sim
