#pragma once

#include "runtime/xrt/buffers.hpp"

#include <condition_variable>
#include <list>

namespace libsteel::npu {

/// A child shares the driver's objects with its parent, so it must leave them alone.
inline void require_own_process(bool inherited) {
  if (inherited) fail("the NPU was opened before a fork; open it, and load the design, in the child");
}

/// Shares the driver's few hardware contexts among any number of designs. A design that finds none free takes that of
/// the design that has been idle longest, one without state if it can. Any thread may use it.
class Contexts {
 public:
  Contexts(xrt::device device, const Buffers& buffers, Generation generation)
      : device_(std::move(device)), buffers_(buffers), generation_(generation) {}

  /// `startup_writes` is empty, unless the design carries state. Then it holds the writes that set the array going,
  /// which the xclbin lacks and only the first run makes. So if the driver configures the array anew, as it does after
  /// a suspend, the next run times out instead of going on from the initial state.
  std::unique_ptr<host::Context> configure(Bytes xclbin, formats::Configuration startup_writes);

 private:
  class VirtualContext;

  xrt::device device_;
  const Buffers& buffers_;
  Generation generation_;

  std::mutex mutex_;
  std::condition_variable released_;
  std::list<VirtualContext*> idle_;  ///< those that hold a hardware context and do not run; the longest idle first
  int running_ = 0;
};

}  // namespace libsteel::npu
