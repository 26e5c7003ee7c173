#pragma once

#include "backend/formats/instructions.hpp"

#include <steel/target/tile.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

/// The register-level simulator. It reads what an NPU would be given, and nothing else but stand-ins for the
/// cores' machine code.
namespace steel::sim {

/// A core's program, compiled for the host: a shared object that exports `steel_core_entry`.
struct CoreStandIn {
  Coord tile;
  std::shared_ptr<const std::vector<std::uint8_t>> shared_object;
  std::uint32_t table = 0;  ///< as the core sees it
};

/// The user's names, for messages only. Each text is a phrase, such as "worker 'copy'" or "data in fifo 'in'".
struct Labels {
  struct Core {
    Coord tile;
    std::string text;
  };
  struct Lock {
    Coord tile;
    int id = 0;
    std::string text;
  };
  struct Channel {
    Coord tile;
    hw::Direction direction = {};
    int number = 0;
    std::string text;
  };

  std::vector<Core> cores;
  std::vector<Lock> locks;
  std::vector<Channel> channels;
};

struct Setup {
  Target target;
  formats::Configuration configuration;
  std::vector<CoreStandIn> cores;
  Labels labels;
  int threads = 0;  ///< 0: as many as help
};

/// One configured partition. Its state carries over from run to run, as an NPU's does; after a run that throws, the
/// next starts from a fresh configuration. One run at a time.
class Simulator {
 public:
  explicit Simulator(Setup setup);
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;
  ~Simulator();

  /// Throws `Error` on a deadlock, on a silicon trap and on an access outside `buffers`.
  void run(const formats::InstructionStream& stream, std::span<const std::span<std::uint8_t>> buffers);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace steel::sim
