#pragma once

#include <steel/ir/design.hpp>

#include <string>
#include <vector>

/// The options that say which call of a design is meant.
namespace steel::cli {

/// The named sequence, or else the first.
int choose_sequence(const ir::Design& design, const std::vector<std::string>& wanted);

/// The sequence's shapes, with `extents` in place of the dynamic ones.
ir::Shapes fill_shapes(const ir::Sequence& sequence, const std::vector<std::string>& extents);

}  // namespace steel::cli
