#pragma once

#include "runtime/engine.hpp"

#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>

#include <map>
#include <mutex>
#include <vector>

namespace libsteel::npu {

/// The memory that the NPU reaches, by its address on the host. Any thread may use it.
class Buffers {
 public:
  /// A run's argument.
  struct Part {
    xrt::bo object;
    bool frozen;
  };

  explicit Buffers(xrt::device device) : device_(std::move(device)) {}

  std::unique_ptr<host::Allocation> allocate(std::size_t bytes);
  /// Null if the driver refuses.
  std::unique_ptr<host::Allocation> pin(host::Memory memory);

  [[nodiscard]] bool reach(host::Memory memory, bool written) const;
  [[nodiscard]] Part part(host::Memory memory) const;
  void synchronize(host::Memory memory) const;

 private:
  class Buffer;

  [[nodiscard]] const Buffer* find(host::Memory memory) const;

  xrt::device device_;
  mutable std::mutex mutex_;
  std::map<const std::uint8_t*, const Buffer*> owned_;
  std::vector<const Buffer*> pinned_;  ///< these may overlap
};

}  // namespace libsteel::npu
