#include "runtime/xrt/npu.hpp"

namespace libsteel::npu {

host::Handle open() {
  require_driver();
  fail("this machine has an NPU, but steel was built without XRT; install XRT 2.19 or later and build it again");
}

}  // namespace libsteel::npu
