#pragma once

#include "runtime/xrt/buffers.hpp"

#include <xrt/xrt_hw_context.h>
#include <xrt/xrt_kernel.h>

#include <list>

namespace libsteel::npu {

struct Instructions : host::InstructionBuffer {
  std::vector<std::uint8_t> bytes;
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
  };

  Loaded& load(const std::shared_ptr<const host::InstructionBuffer>& instruction_buffer);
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
