#include "base/disk.hpp"

#include "base/messages.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <system_error>

namespace libsteel {
namespace {

struct Close {
  void operator()(std::FILE* file) const { (void)std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

[[noreturn]] void cannot(std::string_view verb, const std::string& path, int code) {
  fail("cannot {} '{}': {}", verb, path, std::generic_category().message(code));
}

/// Returns the `errno` of a failure, or 0.
int read_into(const std::string& path, std::string& content) {
  const File file(std::fopen(path.c_str(), "rbe"));
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0) return errno;
  // One byte more than the size, so that a single read also finds the end. A pipe has no size, and takes several.
  for (auto room = static_cast<std::size_t>(status.st_size) + 1; room <= max_file_bytes; room *= 2) {
    const std::size_t had = content.size();
    content.resize(room);
    content.resize(had + std::fread(content.data() + had, 1, room - had, file.get()));
    if (content.size() < room) return std::ferror(file.get()) != 0 ? errno : 0;
  }
  return EFBIG;
}

/// Returns the `errno` of a failure, or 0. The file gets the owner and the mode of `like` before any content.
int write_out(const std::string& path, std::string_view content, Durability durability,
              const struct stat* like = nullptr) {
  const File file(std::fopen(path.c_str(), "wbe"));
  if (file && like != nullptr) {
    // Only root may give a file away, and some file systems have no modes.
    [[maybe_unused]] const int ignored = fchown(fileno(file.get()), like->st_uid, like->st_gid);
    (void)fchmod(fileno(file.get()), like->st_mode & ALLPERMS);
  }
  const bool done =
      file && (content.empty() || std::fwrite(content.data(), 1, content.size(), file.get()) == content.size()) &&
      std::fflush(file.get()) == 0 && (durability == Durability::process || fsync(fileno(file.get())) == 0);
  return done ? 0 : errno;
}

}  // namespace

std::string read_file(const std::string& path) {
  std::string content;
  if (const int code = read_into(path, content)) cannot("read", path, code);
  return content;
}

std::optional<std::string> try_read_file(const std::string& path) {
  std::string content;
  if (read_into(path, content) != 0) return std::nullopt;
  return content;
}

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void replace_file(const std::string& path, std::string_view content, Durability durability) {
  std::error_code ignored;
  // A device or a pipe is written to, and a link is followed: a rename would put a plain file in their place.
  if (std::filesystem::is_other(path, ignored)) {
    if (const int code = write_out(path, content, Durability::process)) cannot("write", path, code);
    return;
  }
  std::string real = std::filesystem::weakly_canonical(path, ignored);
  if (real.empty()) real = path;

  static std::atomic<unsigned> serial;
  const std::string draft = fmt::format("{}.{}-{}.part", real, getpid(), serial++);
  struct stat replaced{};
  int code = write_out(draft, content, durability, stat(real.c_str(), &replaced) == 0 ? &replaced : nullptr);
  if (code == 0 && std::rename(draft.c_str(), real.c_str()) != 0) code = errno;
  if (code == 0) return;
  unlink(draft.c_str());
  cannot("write", path, code);
}

}  // namespace libsteel
