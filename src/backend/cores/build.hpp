#pragma once

#include "backend/cores/jobs.hpp"

#include <steel/ir/design.hpp>

#include <string>
#include <vector>

namespace steel::backend {

/// Compiles each program and the kernels that it calls, and checks their prototypes. Returns, for each program, the
/// job that links its objects, to which the caller adds the flags for its kind of binary.
std::vector<Job> compile_programs(const ir::Design& design, const Toolchain& toolchain);

/// For each program, the shared object that stands in for its machine code in the simulator. `cpu` is as for
/// `host_toolchain`. A timed simulator needs them `counting` their work.
std::vector<std::string> build_stand_ins(const ir::Design& design, std::string_view cpu = "native",
                                         bool counting = false);

/// For each core, the executable that an NPU runs. Throws `Error` if one does not fit its tile.
std::vector<std::string> build_machine_code(const ir::Design& design);

}  // namespace steel::backend
