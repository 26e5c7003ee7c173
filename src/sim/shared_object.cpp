#include "sim/shared_object.hpp"

#include "sim/words.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>

namespace steel::sim {
namespace {

/// A debugger reads the file by its name, so it stays open, but only while the process has few files open.
constexpr int kept_descriptors = 256;

/// The loader takes a name that it knows for the object that it has, and descriptors are reused. So each path spells a
/// serial number in steps that lead nowhere. It names the process by number, since a debugger has a "self" too.
std::string unique_path(int descriptor) {
  static std::atomic<std::uint64_t> serial = 0;
  std::string path = phrase("/proc/", getpid(), "/fd/");
  for (std::uint64_t bits = ++serial; bits != 0; bits /= 2) path += bits % 2 != 0 ? "./" : "/";
  return phrase(path, descriptor);
}

}  // namespace

SharedObject::SharedObject(std::span<const std::uint8_t> bytes, const std::string& owner)
    : file_(memfd_create("steel-core", MFD_CLOEXEC)) {
  if (file_.descriptor < 0 || write(file_.descriptor, bytes.data(), bytes.size()) != std::ssize(bytes))
    fail("cannot copy the program of ", owner, ": ", std::generic_category().message(errno));
  handle_.reset(dlopen(unique_path(file_.descriptor).c_str(), RTLD_NOW | RTLD_LOCAL));
  if (handle_) entry_ = reinterpret_cast<Entry>(dlsym(handle_.get(), "steel_core_entry"));
  if (entry_ == nullptr) {
    const std::string reason = dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread
    fail("cannot load the program of ", owner, reason.substr(std::min(reason.find(": "), reason.size())));
  }
  if (file_.descriptor >= kept_descriptors) file_.close();
}

bool SharedObject::has_thread_locals() const {
  std::size_t module = 0;
  dlinfo(handle_.get(), RTLD_DI_TLS_MODID, &module);
  return module != 0;
}

void SharedObject::File::close() {
  if (descriptor >= 0) ::close(std::exchange(descriptor, -1));
}

void SharedObject::Unload::operator()(void* handle) const { dlclose(handle); }

}  // namespace steel::sim
