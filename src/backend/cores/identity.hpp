#pragma once

#include <string>

namespace libsteel::backend {

/// Changes when the file does, or when its name leads to another.
std::string stamp(const std::string& path);

/// Changes when the compiler does, be it behind a link, a script or a launcher such as ccache. It starts a process only
/// for a compiler that the build cache has not met.
std::string identify(const std::string& compiler);

}  // namespace libsteel::backend
