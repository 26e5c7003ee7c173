#pragma once

#include <steel/image/image.hpp>
#include <steel/ir/design.hpp>

#include <vector>

namespace libsteel::formats {

/// The design for each target of an image. Throws `Error`, naming the cause, on anything but a whole, consistent
/// image; so every index and number in the result is in range.
std::vector<ir::Design> read_image(Bytes image);

/// Gives a design of format version 1 the stock kernels of that release, and marks its sequences as old.
void migrate_from_version_1(ir::Design& design);

}  // namespace libsteel::formats
