#pragma once

#include "backend/xrt/buffers.hpp"

#include <condition_variable>
#include <list>

namespace steel::npu {

/// Shares the driver's few hardware contexts among any number of designs. A design that finds none free takes that of
/// the design that has been idle longest. Any thread may use it.
class Contexts {
 public:
  Contexts(xrt::device device, const Buffers& buffers, Generation generation)
      : device_(std::move(device)), buffers_(buffers), generation_(generation) {}

  std::unique_ptr<host::Context> configure(Bytes xclbin);

 private:
  class Tenant;

  xrt::device device_;
  const Buffers& buffers_;
  Generation generation_;

  std::mutex mutex_;
  std::condition_variable released_;
  std::list<Tenant*> idle_;  ///< those that hold a hardware context and do not run; the longest idle first
  int running_ = 0;
};

}  // namespace steel::npu
