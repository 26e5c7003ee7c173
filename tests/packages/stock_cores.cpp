// Linked into an example in place of the library's `Device::load`: it builds the example's first image for the NPU with
// the stock toolchain, and checks that each core's program is in the xclbin.
#include "backend/binaries.hpp"
#include "formats/read_image.hpp"

#include <steel/host/device.hpp>
#include <steel/target/registers.hpp>

#include <algorithm>
#include <cstdlib>

namespace libsteel {

LoadedDesign Device::load_bytes(Bytes image) const {
  for (ir::Design& design : formats::read_image(image)) {
    // An example's prebuilt kernels are the host's, so their sources stand in.
    for (const ir::Kernel& kernel : design.kernels)
      if (ir::Source& source = design.sources[kernel.source]; source.kind == ir::SourceKind::prebuilt) {
        source.kind = ir::SourceKind::file;
        source.content = base::text("kernels/", kernel.symbol, ".cpp");
      }
    const formats::Xclbin xclbin = formats::read_xclbin(backend::Binaries(design).xclbin().bytes);
    for (const ir::CoreConfig& core : design.cores)
      if (std::ranges::count(xclbin.configuration, hw::address::of(core.tile, hw::program_memory),
                             &formats::Write::address) != 1)
        std::_Exit(1);
  }
  std::_Exit(0);
}

}  // namespace libsteel
