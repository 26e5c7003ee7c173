#include "backend/cores/cache.hpp"

#include "base/disk.hpp"
#include "base/messages.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <set>

// An entry is the digest of all that follows; a digest, a path and a zero byte for each header, and then for each
// folder, whose path ends in a slash; a zero byte; the product.
namespace libsteel::backend {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digest_size = 32;
constexpr std::string_view entry_prefix = "steel-entry-";
constexpr std::string_view temp_dir_prefix = "steel-workshop-";
constexpr std::uint32_t default_mib = 1024;
constexpr std::chrono::hours abandoned_after{6};

std::string chosen_folder() {
  if (const auto folder = setting("STEEL_CACHE"); !folder.empty()) return fs::absolute(folder);
  if (const auto folder = setting("XDG_CACHE_HOME"); folder.starts_with('/')) return fs::path(folder) / "steel";
  if (const auto folder = setting("HOME"); folder.starts_with('/')) return fs::path(folder) / ".cache/steel";
  fail("there is no folder for the build cache: set STEEL_CACHE, XDG_CACHE_HOME or HOME");
}

std::uintmax_t chosen_limit() {
  const std::string_view text = setting("STEEL_CACHE_MIB");
  std::uint32_t mib = default_mib;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), mib);
  if (!text.empty() && (failure != std::errc{} || end != text.end()))
    fail("STEEL_CACHE_MIB is '{}', which is not a number of mebibytes", text);
  return std::uintmax_t{mib} << 20;
}

bool is_plain_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// Empty if the file cannot be read.
std::string file_digest(const std::string& path) {
  const std::optional<std::string> content = try_read_file(path);
  return content ? digest(*content) : "";
}

/// The names of files and folders of which the paths of some headers are made.
using Names = std::set<std::string, std::less<>>;

void add_names(std::string_view path, Names& names) {
  for (std::size_t start = 0, end = 0; start < path.size(); start = end + 1) {
    end = std::min(path.find('/', start), path.size());
    if (const std::string_view name = path.substr(start, end - start); !names.contains(name)) names.emplace(name);
  }
}

/// Of all that a folder holds under those names: only such a file can take the place of one of the headers.
std::string folder_digest(const fs::path& folder, const Names& names, int depth = 4) {
  std::set<std::string> found;
  std::error_code ignored;
  for (fs::directory_iterator at(folder, ignored); at != fs::directory_iterator(); at.increment(ignored)) {
    const std::string name = at->path().filename();
    if (!names.contains(name)) continue;
    const bool descends = depth > 0 && at->is_directory(ignored);
    found.insert(descends ? name + folder_digest(at->path(), names, depth - 1) : name);
  }
  std::string all;
  for (const std::string& name : found) all += name + '/';
  return digest(all);
}

}  // namespace

std::string digest(std::string_view content) {
  const XXH128_hash_t hash = XXH3_128bits(content.data(), content.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Cache::Cache() : folder_(chosen_folder()), limit_(chosen_limit()) {}

std::string Cache::entry(const std::string& key) const { return fmt::format("{}/{}{}", folder_, entry_prefix, key); }

void Cache::refuse(std::string_view reason) const {
  fail("the build cache '{}' cannot be written ({}); set STEEL_CACHE to a folder that can", folder_, reason);
}

std::optional<std::string> Cache::find(const std::string& key) {
  if (!is_plain_file(entry(key))) return std::nullopt;
  std::string content = try_read_file(entry(key)).value_or("");
  std::string_view rest = content;
  if (rest.size() <= digest_size || !rest.starts_with(digest(rest.substr(digest_size)))) return std::nullopt;
  rest.remove_prefix(digest_size);

  Names names;
  for (std::size_t end = rest.find('\0'); end != 0; end = rest.find('\0')) {
    if (end == std::string_view::npos || end < digest_size) return std::nullopt;
    const std::string path(rest.substr(digest_size, end - digest_size));
    if (path.ends_with('/')) {
      if (!rest.starts_with(folder_digest(path, names))) return std::nullopt;
    } else {
      const auto [header, unseen] = headers_.try_emplace(path);
      if (unseen) header->second = file_digest(path);
      if (header->second != rest.substr(0, digest_size)) return std::nullopt;
      add_names(path, names);
    }
    rest.remove_prefix(end + 1);
  }
  std::error_code ignored;  // a read-only cache still serves
  fs::last_write_time(entry(key), fs::file_time_type::clock::now(), ignored);
  content.erase(0, content.size() - rest.size() + 1);
  return content;
}

void Cache::store(const std::string& key, const std::vector<std::string>& headers,
                  const std::vector<std::string>& folders, std::string_view product) const {
  std::string body;
  Names names;
  std::set<std::string> searched(folders.begin(), folders.end());
  for (const std::string& header : headers) {
    const std::string content = file_digest(header);
    if (content.empty()) return;  // then no later load could tell whether the product is current
    body += fmt::format("{}{}{}", content, header, '\0');
    add_names(header, names);
    // `#include "..."` looks beside the header that it stands in.
    if (std::ranges::any_of(folders, [&](const std::string& folder) { return header.starts_with(folder); }))
      searched.insert(fs::path(header).parent_path());
  }
  for (const std::string& folder : searched) body += fmt::format("{}{}/{}", folder_digest(folder, names), folder, '\0');
  body += '\0';
  body += product;
  std::error_code ignored;
  if (!is_plain_file(entry(key))) fs::remove_all(entry(key), ignored);
  write(entry(key), digest(body) + body);
}

void Cache::write(const std::string& path, std::string_view content) const {
  try {
    replace_file(path, content, Durability::process);
  } catch (const Error& error) {
    refuse(error.what());
  }
}

TempDir Cache::temp_dir() const {
  std::error_code failure;
  fs::create_directories(folder_, failure);
  if (failure) refuse(failure.message());
  std::string path = fmt::format("{}/{}XXXXXX", folder_, temp_dir_prefix);
  if (mkdtemp(path.data()) == nullptr) refuse(std::generic_category().message(errno));
  return TempDir{std::move(path)};
}

void Cache::trim() const {
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code ignored;  // another process may be trimming too
  for (fs::directory_iterator at(folder_, ignored); at != fs::directory_iterator(); at.increment(ignored)) {
    std::error_code gone;
    const std::string name = at->path().filename();
    const fs::file_time_type used = at->last_write_time(gone);
    if (gone) continue;
    if (name.starts_with(entry_prefix) && name.size() == entry_prefix.size() + digest_size) {
      if (const std::uintmax_t bytes = at->file_size(gone); !gone) entries.push_back({used, bytes, at->path()});
    } else if ((name.starts_with(entry_prefix) || name.starts_with(temp_dir_prefix)) &&
               used < fs::file_time_type::clock::now() - abandoned_after) {
      fs::remove_all(at->path(), gone);
    }
  }
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  std::uintmax_t total = 0;
  for (const Entry& kept : entries) {
    total += kept.bytes;
    if (total > limit_) fs::remove(kept.path, ignored);
  }
}

}  // namespace libsteel::backend
