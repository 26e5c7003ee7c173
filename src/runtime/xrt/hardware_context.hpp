#pragma once

#include "runtime/xrt/buffers.hpp"

#include <xrt/xrt_hw_context.h>
#include <xrt/xrt_kernel.h>

#include <list>

namespace libsteel::npu {

struct Instructions : host::InstructionBuffer {
  std::vector<std::uint8_t> bytes;
  std::size_t first = 0;  ///< the instruction from which a run's edits count
};

/// One of the driver's hardware contexts, with the latest instruction buffers on it. Failures are XRT's exceptions, or
/// `Error`.
class HardwareContext {
 public:
  HardwareContext(const xrt::device& device, const xrt::xclbin& xclbin, Generation generation);

  /// Gives each run its instructions in the driver's heap, and a run object. After a failure it can be called again.
  void upload_instructions(std::span<const host::Run> runs);
  /// Runs what `upload_instructions` was given last. After a failure the hardware context is of no more use: the driver
  /// overwrites commands.
  void run(std::span<const host::Run> runs, const Buffers& buffers);

 private:
  struct Loaded {
    std::weak_ptr<const host::InstructionBuffer> instruction_buffer;
    xrt::bo instructions;
    std::vector<xrt::run> commands{};  ///< as many as one chain has needed
    std::size_t taken = 0;
    std::vector<std::uint32_t> ends{};  ///< of its instructions, once it has been edited
  };

  /// A run with edits gets a copy that no earlier run of the chain uses.
  Loaded& load(const host::Run& run);
  static void edit(Loaded& loaded, const host::Run& run);
  void run_singly();
  void run_chained();

  xrt::device device_;
  xrt::hw_context context_;
  xrt::kernel kernel_;
  Generation generation_;
  std::list<Loaded> loaded_;  ///< the latest used first
  std::vector<xrt::run> chain_;
  std::vector<Buffers::Part> parts_;
};

}  // namespace libsteel::npu
