#include "backend/designs.hpp"
#include "backend/disk.hpp"

#include <steel/base/error.hpp>
#include <steel/host/files.hpp>

#include <fmt/core.h>

namespace steel {

void host::save_bytes(Bytes bytes, Path path) {
  backend::replace_file(std::string(path.text), backend::as_text(bytes), backend::Durability::power);
}

Image load_image(host::Path path) {
  const std::string content = backend::read_file(std::string(path.text));
  const Bytes bytes = backend::as_bytes(content);
  try {
    backend::read_image(bytes);
  } catch (const Error& error) {
    throw Error{fmt::format("cannot load '{}': {}", path.text, error.what())};
  }
  base::Vec<std::uint8_t> storage;
  storage.append(bytes.data(), static_cast<int>(bytes.size()));
  return Image{std::move(storage)};
}

}  // namespace steel
