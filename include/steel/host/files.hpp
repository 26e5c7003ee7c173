#pragma once

#include <steel/image/image.hpp>

#include <concepts>
#include <string>
#include <string_view>

namespace libsteel::api {
namespace host {

/// A file's name, from text or from a `std::filesystem::path`.
struct Path {
  std::string_view text;

  Path(const std::convertible_to<std::string_view> auto& name) : text(name) {}
  Path(const auto& path)
    requires requires { std::string_view(path.native()); }
      : text(path.native()) {}
};

void save_bytes(Bytes bytes, Path path);
base::Vec<std::string> unproved_in(Bytes bytes);

}  // namespace host

/// Writes an image to a file. If that fails, or the process is killed, the file keeps what it held.
void save(const CompiledImage auto& image, host::Path path) { host::save_bytes(image.bytes(), path); }

/// What the checker could not prove of an image or a package, for any of its targets; see `LoadedDesign::unproved`.
base::Vec<std::string> unproved(const CompiledImage auto& image) { return host::unproved_in(image.bytes()); }

/// Reads what `save` wrote. Throws `Error`, naming the cause, on anything but a whole image.
Image load_image(host::Path path);

/// An image with its compiled cores, as `steel build` makes it. `Device::load` takes it, and needs no compiler.
class Package {
 public:
  /// Views bytes that are part of the program, or last as long as this.
  constexpr explicit Package(Bytes embedded) : embedded_(embedded) {}
  constexpr explicit Package(base::Vec<std::uint8_t>&& bytes) : owned_(std::move(bytes)) {}

  [[nodiscard]] constexpr Bytes bytes() const { return embedded_.empty() ? owned_.bytes() : embedded_; }

 private:
  Bytes embedded_;
  Image owned_{base::Vec<std::uint8_t>{}};
};

/// Throws `Error`, naming the cause, on anything but a whole package. A package holds code, so trust it as you would a
/// shared library.
Package load_package(host::Path path);

}  // namespace libsteel::api
