#pragma once

#include <steel/ir/design.hpp>

#include <string>

namespace libsteel::views {

/// The design in mlir-aie's dialects, with one call of `design.sequences[sequence]`. Throws `Error` if `plan_call`
/// does, or if the dialects have no way to say something that the design does.
std::string write_mlir(const ir::Design& design, int sequence, const ir::Shapes& shapes);

}  // namespace libsteel::views
