#include "support/support.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace libsteel::test {

namespace fs = std::filesystem;

std::vector<std::uint8_t> read_file(const std::string& path) {
  std::vector<std::uint8_t> bytes(fs::file_size(path));
  std::ifstream in(path, std::ios::binary);
  if (!in.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
    throw std::runtime_error("cannot read " + path);
  return bytes;
}

void write_file(const std::string& path, std::span<const std::uint8_t> bytes) {
  std::ofstream out(path, std::ios::binary);
  if (!out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush())
    throw std::runtime_error("cannot write " + path);
}

std::string read_text(const std::string& path) {
  const auto bytes = read_file(path);
  return {bytes.begin(), bytes.end()};
}

void write_text(const std::string& path, const std::string& text) {
  write_file(path, {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
}

std::string shared_path(const std::string& relative) {
  const char* const root = std::getenv("STEEL_SHARED");
  if (root == nullptr || *root == '\0') throw std::runtime_error("this test needs STEEL_SHARED");
  return fs::absolute(fs::path(root) / relative);
}

std::vector<std::string> shared_folders(const std::string& relative) {
  std::vector<std::string> folders;
  for (const auto& entry : fs::directory_iterator(shared_path(relative)))
    if (entry.is_directory()) folders.push_back(entry.path());
  std::ranges::sort(folders);
  return folders;
}

TemporaryFolder::TemporaryFolder() : path_(fs::temp_directory_path() / "steel-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace libsteel::test
