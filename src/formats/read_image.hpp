#pragma once

#include <steel/image/image.hpp>
#include <steel/ir/design.hpp>

#include <vector>

namespace libsteel::formats {

/// The design for each target of an image. Throws `Error`, naming the cause, on anything but a whole, consistent
/// image; so every index and number in the result is in range.
std::vector<ir::Design> read_image(Bytes image);

}  // namespace libsteel::formats
