#include "sim/engine/shared_object.hpp"

#include "sim/model/memory.hpp"
#include "sim/words.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>

namespace libsteel::sim {
namespace {

/// A debugger reads the file by its name, so it stays open, but only while the process has few files open.
constexpr int kept_descriptors = 256;

/// The loader takes a name that it knows for the object that it has, and descriptors are reused. So each path spells a
/// serial number in steps that lead nowhere. It names the process by number, since a debugger has a "self" too.
std::string unique_path(int descriptor) {
  static std::atomic<std::uint64_t> serial = 0;
  std::string path = spell("/proc/", getpid(), "/fd/");
  for (std::uint64_t bits = ++serial; bits != 0; bits /= 2) path += bits % 2 != 0 ? "./" : "/";
  return spell(path, descriptor);
}

/// The loaded segment that holds an address.
std::span<std::uint8_t> pages_around(std::uintptr_t address) {
  struct Search {
    std::uintptr_t address, first = 0, end = 0;
  } search{address};
  const auto look = [](dl_phdr_info* object, std::size_t /*size*/, void* state) {
    auto& [wanted, first, end] = *static_cast<Search*>(state);
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      first = object->dlpi_addr + segment.p_vaddr;
      end = first + segment.p_memsz;
      if (segment.p_type == PT_LOAD && first <= wanted && wanted < end) return 1;
    }
    return 0;
  };
  dl_iterate_phdr(look, &search);
  search.first -= search.first % page_bytes();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
  return {reinterpret_cast<std::uint8_t*>(search.first), search.end - search.first};
}

}  // namespace

SharedObject::SharedObject(std::span<const std::uint8_t> bytes, const std::string& owner)
    : file_(memfd_create("steel-core", MFD_CLOEXEC)) {
  if (file_.descriptor < 0 || write(file_.descriptor, bytes.data(), bytes.size()) != std::ssize(bytes))
    fail("cannot copy the program of {}: {}", owner, std::generic_category().message(errno));
  handle_.reset(dlopen(unique_path(file_.descriptor).c_str(), RTLD_NOW | RTLD_LOCAL));
  if (handle_) entry_ = reinterpret_cast<Entry>(dlsym(handle_.get(), "steel_core_entry"));
  if (entry_ == nullptr) {
    const std::string reason = dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread
    fail("cannot load the program of {}{}", owner, reason.substr(std::min(reason.find(": "), reason.size())));
  }
  if (file_.descriptor >= kept_descriptors) file_.close();
  code_ = pages_around(reinterpret_cast<std::uintptr_t>(entry_));
}

SharedObject::~SharedObject() {
  if (revoked_) mprotect(code_.data(), code_.size(), PROT_READ | PROT_EXEC);  // unloading runs some of the code
}

void SharedObject::revoke() {
  if (!revoked_.exchange(true)) mprotect(code_.data(), code_.size(), PROT_READ);
}

std::vector<std::uintptr_t> SharedObject::in_file(std::span<const std::uintptr_t> addresses) const {
  const link_map* loaded = nullptr;
  dlinfo(handle_.get(), RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
  std::vector<std::uintptr_t> own;
  for (const std::uintptr_t address : addresses)
    if (address - reinterpret_cast<std::uintptr_t>(code_.data()) < code_.size())
      own.push_back(address - loaded->l_addr);
  return own;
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

}  // namespace libsteel::sim
