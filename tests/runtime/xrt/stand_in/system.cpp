// The C library's calls through which XRT finds and reaches its driver. The NPU's paths lead into a temporary folder.
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include "runtime/xrt/stand_in/kernel.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xrt/experimental/xrt_ini.h>

#include <atomic>
#include <cstdarg>
#include <cstring>
#include <filesystem>
#include <fstream>

/// The C library's own function of that name.
#define NEXT(name) reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name))

namespace libsteel::stand_in {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view node = "/dev/accel/accel0";
constexpr std::string_view redirected[] = {"/sys/bus/pci/devices", "/sys/bus/pci/drivers", "/dev/accel"};

struct Tree {
  std::string root = fs::canonical(fs::temp_directory_path()) / "steel-npu-XXXXXX";
  Machine machine;

  Tree() {
    if (mkdtemp(root.data()) == nullptr) std::abort();
    if (const char* name = std::getenv("STEEL_TEST_NPU")) machine.name = name;
    unsetenv("LD_PRELOAD");                            // the compilers that this process starts need no NPU
    xrt::ini::set("Debug.force_driver_sync", "true");  // or the plug-in flushes the caches itself, unseen
    plant();
  }
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  ~Tree() { fs::remove_all(root); }

  void plant() const {
    for (const char* top : {"/sys", "/dev"}) fs::remove_all(root + top);
    for (const std::string_view folder : redirected) fs::create_directories(root + std::string(folder));
    if (machine.name.empty()) return;

    const fs::path slot = "0000:c5:00.1", device = root / fs::path("sys/devices/pci0000:00") / slot;
    fs::create_directories(device);
    fs::create_directory_symlink(device, fs::path(root + "/sys/bus/pci/devices") / slot);
    std::ofstream(device / "vendor") << "0x1022\n";
    std::ofstream(device / "device") << (machine.is_npu1() ? "0x1502\n" : "0x17f0\n");
    if (!machine.driver) return;

    fs::create_directories(device / "accel/accel0");
    fs::create_directories(root + "/sys/bus/pci/drivers/amdxdna");
    fs::create_directory_symlink(device, fs::path(root + "/sys/bus/pci/drivers/amdxdna") / slot);
    std::ofstream(device / "vbnv") << machine.name << '\n';
    std::ofstream(device / "device_type") << "0\n";
    if (machine.node) std::ofstream(root + std::string(node)).flush();
  }
};

Tree& tree() {
  static Tree only;
  return only;
}

/// A path, as the C library is to see it.
class Path {
 public:
  explicit Path(const char* given) : given_(given) {
    for (const std::string_view prefix : redirected)
      if (given != nullptr && std::string_view(given).starts_with(prefix)) moved_ = tree().root + given;
  }
  [[nodiscard]] bool moved() const { return !moved_.empty(); }
  operator const char*() const { return moved() ? moved_.c_str() : given_; }

 private:
  const char* given_;
  std::string moved_;
};

std::atomic<int> device_file = -1;

bool is_device(int file) { return file >= 0 && file == device_file; }

int open_at(int folder, const char* path, int flags, mode_t mode) {
  const int file = NEXT(openat)(folder, Path(path), flags, mode);
  if (path == node) device_file = file;
  return file;
}

mode_t mode_of(int flags, std::va_list rest) {
  return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

}  // namespace

const Machine& machine() { return tree().machine; }

void install(const Machine& machine) {
  tree().machine = machine;
  tree().plant();
}

}  // namespace libsteel::stand_in

using namespace libsteel::stand_in;

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): the C library's names
extern "C" {

int open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const mode_t mode = mode_of(flags, rest);
  va_end(rest);
  return open_at(AT_FDCWD, path, flags, mode);
}

int __open_2(const char* path, int flags) { return open_at(AT_FDCWD, path, flags, 0); }

int openat(int folder, const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const mode_t mode = mode_of(flags, rest);
  va_end(rest);
  return open_at(folder, path, flags, mode);
}

int close(int file) {
  if (is_device(file)) device_file = -1;
  return NEXT(close)(file);
}

FILE* fopen(const char* path, const char* mode) { return NEXT(fopen)(Path(path), mode); }
FILE* fopen64(const char* path, const char* mode) { return NEXT(fopen64)(Path(path), mode); }
DIR* opendir(const char* path) { return NEXT(opendir)(Path(path)); }
int stat(const char* path, struct stat* status) noexcept { return NEXT(stat)(Path(path), status); }
int lstat(const char* path, struct stat* status) noexcept { return NEXT(lstat)(Path(path), status); }

char* realpath(const char* path, char* buffer) noexcept {
  const Path seen(path);
  char* real = NEXT(realpath)(seen, buffer);
  if (real != nullptr && seen.moved()) {
    const char* inner = real + tree().root.size();
    std::memmove(real, inner, std::strlen(inner) + 1);
  }
  return real;
}

int ioctl(int file, unsigned long request, ...) noexcept {
  std::va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (!is_device(file)) return NEXT(ioctl)(file, request, argument);
  errno = answer_ioctl(request, argument);
  return errno == 0 ? 0 : -1;
}

void* mmap(void* address, std::size_t bytes, int protection, int flags, int file, off_t offset) noexcept {
  if (!is_device(file)) return mmap64(address, bytes, protection, flags, file, offset);
  void* mapped = mmap64(address, bytes, protection, (flags & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped != MAP_FAILED) note_mapping(offset, mapped);
  return mapped;
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
