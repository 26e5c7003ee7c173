#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace libsteel::backend {

/// A thin archive, which is what Meson makes of a static library, only names its members. This gives the ordinary
/// archive with their content, which the cache can key on and the linker can read from anywhere.
std::string inflate_thin_archive(std::string_view thin, const std::filesystem::path& path);

}  // namespace libsteel::backend
