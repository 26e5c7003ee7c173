#pragma once

#include "tools/cli/command.hpp"

#include <steel/ir/design.hpp>

/// The options that pick one design, and one call, out of an image.
namespace libsteel::cli {

inline constexpr Parameter target_option{"--target", "One of the image's targets, such as npu1; by default the newest",
                                         Arity::optional};
inline constexpr Parameter sequence_option{"--sequence", "The name of a Runtime; by default the first",
                                           Arity::optional};
inline constexpr Parameter extents_option{"--extents", "The value of each dynamic extent and scalar argument, in order",
                                          Arity::many};

/// The named design, or else the one for the newest NPU.
const ir::Design& choose_design(const std::vector<ir::Design>& designs, const std::vector<std::string>& wanted);

/// The named sequence, or else the first.
int choose_sequence(const ir::Design& design, const std::vector<std::string>& wanted);

/// The sequence's shapes, with `extents` in place of the dynamic ones.
ir::Shapes fill_shapes(const ir::Sequence& sequence, const std::vector<std::string>& extents);

}  // namespace libsteel::cli
