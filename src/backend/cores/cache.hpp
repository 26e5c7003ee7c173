#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace libsteel::backend {

/// 128 bits, in hexadecimal.
std::string digest(std::string_view content);

/// A folder for one command's files, which goes with this object.
class TempDir {
 public:
  explicit TempDir(std::string path) : path_(std::move(path)) {}
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// What compilers made, on disk. An entry is one checksummed file that appears by a rename, so processes share the
/// folder without a lock, and a kill or a damaged entry costs only a rebuild.
class Cache {
 public:
  /// In `$STEEL_CACHE`, else `$XDG_CACHE_HOME/steel`, else `~/.cache/steel`; of at most `$STEEL_CACHE_MIB`.
  Cache();

  /// The product stored under `key`, if each header that went into it still has the same content, and none is hidden by
  /// a new file in one of its `folders`, or beside one of the headers there.
  std::optional<std::string> find(const std::string& key);

  void store(const std::string& key, const std::vector<std::string>& headers, const std::vector<std::string>& folders,
             std::string_view product) const;

  [[nodiscard]] TempDir temp_dir() const;

  /// Writes a file in a temporary folder, or an entry.
  void write(const std::string& path, std::string_view content) const;

  /// Removes what killed processes left, and the entries that were used longest ago until the rest fit the limit.
  /// It removes nothing that it did not name.
  void trim() const;

  /// Throws the `Error` that says that the cache cannot be written.
  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  [[nodiscard]] std::string entry(const std::string& key) const;

  std::string folder_;
  std::uintmax_t limit_;
  std::map<std::string, std::string, std::less<>> headers_;  ///< the digests that `find` has taken, by path
};

}  // namespace libsteel::backend
