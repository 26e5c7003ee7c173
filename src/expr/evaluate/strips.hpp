#pragma once

#include "expr/evaluate/dense.hpp"
#include "expr/evaluate/program.hpp"

namespace libsteel::api::expr::detail {

/// Whether each row of the operation's value follows from that row of its operands, or from their only one.
bool is_row_wise(const ir::Op& op);

/// Performs row-wise operations of equally many rows by strip mining: all of them on a few rows, which stay in the
/// cache, and then on the next few. Only a value that has a use elsewhere is left whole in `values`.
void perform_by_strips(const Program& program, std::span<const int> run, std::span<const Strided> arguments,
                       std::span<const Strided> results, std::vector<Dense>& values);

}  // namespace libsteel::api::expr::detail
