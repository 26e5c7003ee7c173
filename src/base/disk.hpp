#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

/// Whole files. Failures throw `Error` with the path and the system's reason.
namespace libsteel {

inline constexpr std::size_t max_file_bytes = std::size_t{1} << 30;

std::string read_file(const std::string& path);

/// Nothing, where `read_file` would throw.
std::optional<std::string> try_read_file(const std::string& path);

/// Whether a replacement must also outlast a power cut, which costs a wait for the disk.
enum class Durability : std::uint8_t { process, power };

/// Readers see the old content or the new, never a part. A file that is replaced keeps its mode.
void replace_file(const std::string& path, std::string_view content, Durability durability);

/// An environment variable; empty if it is not set.
std::string_view setting(const char* name);

inline std::string_view as_text(std::span<const std::uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
inline std::span<const std::uint8_t> as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

}  // namespace libsteel
