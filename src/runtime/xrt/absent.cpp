#include "runtime/xrt/npu.hpp"

namespace steel::npu {

host::Handle open() {
  require_driver();
  throw Error{"this machine has an NPU, but steel was built without XRT; install XRT 2.19 or later and build it again"};
}

}  // namespace steel::npu
