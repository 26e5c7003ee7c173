#include "backend/binaries.hpp"
#include "base/disk.hpp"
#include "base/messages.hpp"
#include "formats/package.hpp"
#include "formats/read_image.hpp"

#include <steel/host/files.hpp>

namespace libsteel::api {
namespace {

base::Vec<std::uint8_t> read_checked(host::Path path, const auto& check) {
  const std::string content = read_file(std::string(path.text));
  const Bytes bytes = as_bytes(content);
  try {
    check(bytes);
  } catch (const Error& error) {
    fail("cannot load '{}': {}", path.text, error.what());
  }
  base::Vec<std::uint8_t> storage;
  storage.append(bytes.data(), static_cast<int>(bytes.size()));
  return storage;
}

}  // namespace

void host::save_bytes(Bytes bytes, Path path) {
  replace_file(std::string(path.text), as_text(bytes), Durability::power);
}

base::Vec<std::string> host::unproved_in(Bytes bytes) {
  base::Vec<std::string> claims;
  for (const backend::Contents contents(bytes); const ir::Design& design : contents.designs)
    for (const ir::Text& claim : design.unproved) claims.push_if_new(std::string(claim.view()));
  return claims;
}

Image load_image(host::Path path) { return Image{read_checked(path, formats::read_image)}; }

Package load_package(host::Path path) {
  return Package{read_checked(path, [](Bytes bytes) { formats::read_image(formats::read_package(bytes)[0].content); })};
}

}  // namespace libsteel::api
