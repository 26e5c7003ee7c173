// What steel-runtime has in place of the compilers' driver and the simulator.
#include "backend/cores/build.hpp"
#include "runtime/engine.hpp"

namespace libsteel {

backend::CoreBinaries backend::build_stand_ins(const ir::Design& /*design*/, std::string_view /*cpu*/,
                                               const std::optional<Machine>& /*timed*/) {
  fail("steel-runtime has no simulator; link steel for that");
}

backend::CoreBinaries backend::build_machine_code(const ir::Design& /*design*/) {
  fail("steel-runtime compiles no cores; load a package that `steel build` made of the image");
}

host::Handle host::make_simulator(std::span<const Target> /*targets*/, const SimulatorOptions& /*options*/,
                                  const std::optional<Machine>& /*machine*/) {
  fail("steel-runtime has no simulator; link steel for that, or ask Device::npu() why no NPU can be used");
}

}  // namespace libsteel
