#pragma once

#include <steel/image/image.hpp>
#include <steel/ir/design.hpp>
#include <steel/ir/step.hpp>

#include <vector>

/// The backend's door to the constexpr compiler, whose passes are compiled once, in designs.cpp.
namespace steel::backend {

/// The design for each target of an image. Throws `Error`, naming the cause, on anything but a whole, consistent
/// image; so every index and number in the result is in range.
std::vector<ir::Design> read_image(Bytes image);

/// Checks a call of `design.sequences[sequence]` and schedules it. Throws `Error` if the shapes do not fit the
/// arguments, or the call would hang or lose data.
ir::Vec<ir::Step> plan_call(const ir::Design& design, int sequence, const ir::Shapes& shapes);

}  // namespace steel::backend
