#pragma once

#include <steel/base/error.hpp>

#include <doctest/doctest.h>

#include <cstdint>
#include <ostream>
#include <span>
#include <string>
#include <vector>

namespace libsteel::test {

std::vector<std::uint8_t> read_file(const std::string& path);
void write_file(const std::string& path, std::span<const std::uint8_t> bytes);
std::string read_text(const std::string& path);
void write_text(const std::string& path, const std::string& text);

/// A path below STEEL_SHARED, such as "reference/dma/broadcast". For the suite "reference" only.
std::string shared_path(const std::string& relative);

/// The paths of the folders in `shared_path(relative)`, sorted.
std::vector<std::string> shared_folders(const std::string& relative);

/// A new, empty folder, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

/// The message of the `Error` that `action` throws; empty if it throws none.
std::string error_of(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

}  // namespace libsteel::test

/// Checks that `text` holds `part`, and shows both if not.
#define CHECK_CONTAINS(text, part) \
  CHECK(doctest::String(std::string(text).c_str()) == doctest::Contains(std::string(part).c_str()))

/// Checks that the expression throws an `Error` whose message holds `part`.
#define CHECK_ERROR(expression, part) CHECK_CONTAINS(libsteel::test::error_of([&] { (void)(expression); }), part)
