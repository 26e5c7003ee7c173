#include "backend/cores/build.hpp"
#include "backend/cores/peano.hpp"
#include "backend/cores/process.hpp"
#include "formats/read_image.hpp"
#include "runtime/xrt/npu.hpp"
#include "tools/cli/command.hpp"

#include <steel/ops/kernels.hpp>
#include <steel/steel.hpp>

namespace libsteel::cli {
namespace {

/// One core that does nothing, for a compiler to prove itself on.
ir::Design idle_design(Target target) {
  constexpr Coord tile{0, 2};
  constexpr int room = 4096;
  ir::Design design;
  design.target = target;
  design.names.entries.push({});
  design.programs.push({});
  ir::CoreConfig core;
  core.tile = tile;
  core.data = design.regions.push({0, tile, 0, room, {}});
  core.table = design.regions.push({0, tile, room, 0, {}});
  design.cores.push(core);
  return design;
}

/// One core with a stock norm, which needs the AIE API, float arithmetic and the compiler's libraries.
void normalize(Program& p) {
  using Row = Array<bfloat16, kernels::default_tile>;
  const ObjectFifo<Row> in{p, "in"}, out{p, "out"};
  const auto body = [](Core&, auto from, auto gain, auto to) {
    const auto x = from.acquire();
    kernels::rms_norm<bfloat16>(x, gain, to.acquire(), 1e-5F);
    from.release();
    to.release();
  };
  Worker{p, "norm", body, in.cons(), Buffer<Row>{p, "gain"}, out.prod()};
  Runtime{p, [&](In<Row> x, Out<Row> y) {
            in.fill(x);
            out.drain(y);
          }};
}

std::string with_version(const std::string& compiler) {
  const std::string said = backend::run({compiler, "--version"}, "/").output;
  return fmt::format("{}: {}", compiler, said.substr(0, said.find('\n')));
}

std::string driver() {
  npu::require_driver();
  return "amdxdna";
}

std::string xrt() {
  if (std::string_view(STEEL_XRT_VERSION).empty())
    fail("steel was built without XRT; install XRT 2.19 or later with its XDNA plug-in, and build steel again");
  return STEEL_XRT_VERSION;
}

std::string device() {
  const Device npu = Device::npu();
  return spell(npu.name(), ", target ", npu.target());
}

std::string peano() {
  for (const Target target : {npu1, npu2}) backend::build_machine_code(idle_design(target));
  const backend::CoreToolchain toolchain = backend::core_toolchain(Generation::npu2);
  return (toolchain.machine == backend::aie_machine ? "" : "(a stand-in for tests) ") +
         with_version(toolchain.tools.compiler);
}

std::string aie_api() {
  if (const std::optional<std::string> folder = backend::find_aie_api()) return *folder;
  fail("AMD's headers were not found; {}", backend::how_to_get_aie_api());
}

std::string kernel() {
  for (const ir::Design& design : formats::read_image(compile({npu1, npu2}, normalize).bytes()))
    backend::build_machine_code(design);
  return "rms_norm compiles and links for npu1 and npu2";
}

std::string host_compiler() {
  backend::build_stand_ins(idle_design(npu2));
  return with_version(backend::host_compiler());
}

bool report(const char* subject, std::string (*probe)(), const char* otherwise = "missing") {
  try {
    fmt::print("{:14} ok       {}\n", subject, probe());
    return true;
  } catch (const Error& error) {
    fmt::print("{:14} {:8} {}\n", subject, otherwise, error.what());
    return false;
  }
}

void doctor(const Arguments& /*arguments*/) {
  report("driver", driver);
  const bool opens = report("XRT", xrt) && report("NPU", device);
  const bool compiles = report("Peano", peano);
  const bool builds = report("AIE API", aie_api) && compiles && report("kernel", kernel, "fails");
  const bool simulates = report("host compiler", host_compiler);

  fmt::print("\nsteel's kernels are written for Peano {} with aie_api {}\n", backend::peano_version,
             backend::aie_api_version);

  const auto answer = [](bool yes) { return yes ? "yes" : "no"; };
  fmt::print("\nsimulate designs: {}\nbuild for an NPU: {}\nrun packages on this NPU: {}\n", answer(simulates),
             answer(builds), answer(opens));
  if (!simulates && !opens) fail("this machine can run designs neither on an NPU nor on the simulator");
}

}  // namespace

Command doctor_command() { return {"doctor", "Say what was found, what is missing, and how to get it", {}, doctor}; }

}  // namespace libsteel::cli
