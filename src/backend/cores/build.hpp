#pragma once

#include "backend/binaries.hpp"
#include "backend/cores/jobs.hpp"
#include "backend/cores/kernel_code.hpp"

#include <steel/ir/design.hpp>

#include <string>
#include <vector>

namespace libsteel::backend {

/// The design with a mode in place of each kernel's `automatic` rounding. The host's build of a kernel tells whether it
/// rounds integers, for the simulator and the NPU alike. One that the host cannot build starts as under IRON, in floor.
ir::Design with_rounding_decided(ir::Design design);

struct CompiledPrograms {
  std::map<int, Product> objects;  ///< by source
  /// For each program, the job that links its objects, to which the caller adds the flags for its kind of binary.
  std::vector<Job> links;

  [[nodiscard]] KernelCode kernels_of(const ir::Design& design, int program) const;
  /// Whether a kernel has static data that it can change, on a worker that is not declared stateless.
  [[nodiscard]] bool keep_state(const ir::Design& design) const;
};

/// Compiles each program and the kernels that it calls, and checks their prototypes. The result views `design`.
CompiledPrograms compile_programs(const ir::Design& design, const Toolchain& toolchain);

/// For each program, the shared object that stands in for its machine code in the simulator. `cpu` is as for
/// `host_toolchain`. Those for a simulator that is `timed` count their cycles.
CoreBinaries build_stand_ins(const ir::Design& undecided, std::string_view cpu = "native",
                             const std::optional<Machine>& timed = {});

/// For each core, the executable that an NPU runs. Throws `Error` if one does not fit its tile.
CoreBinaries build_machine_code(const ir::Design& undecided);

}  // namespace libsteel::backend
