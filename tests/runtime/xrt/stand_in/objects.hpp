#pragma once

#include "runtime/xrt/stand_in/caches.hpp"

#include <drm/amdxdna_accel.h>
#include <fmt/core.h>

#include <cerrno>
#include <string>

namespace libsteel::stand_in {

/// Ends an ioctl with an errno.
struct Refusal {
  int error;
  std::string reason;  ///< for stderr, if no correct program is refused so
};

inline void require(bool holds, const char* rule) {
  if (!holds) throw Refusal{EINVAL, fmt::format("the driver requires that {}", rule)};
}

template <class T>
T* user_pointer(std::uint64_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): so the ioctls pass them
}

/// The driver's buffer objects.
class Objects {
 public:
  struct Object {
    std::uint32_t type;
    std::size_t size;
    std::uint8_t* host = nullptr;
    std::uint64_t in_heap = AMDXDNA_INVALID_ADDR;  ///< the NPU's address, for the heap and its pieces

    /// The NPU shares the process's address space, but for the heap.
    [[nodiscard]] std::uint64_t address() const {
      return in_heap != AMDXDNA_INVALID_ADDR ? in_heap : reinterpret_cast<std::uintptr_t>(host);
    }
    [[nodiscard]] Caches::Range bytes() const { return {host, size}; }
  };

  Object& operator[](std::uint64_t handle) {
    require(objects_.contains(handle), "a handle names a buffer");
    return objects_.at(handle);
  }

  std::uint32_t create(const amdxdna_drm_create_bo& asked) {
    Object object{asked.type, asked.size};
    if (asked.vaddr != 0) {
      const amdxdna_drm_va_entry& entry = user_pointer<amdxdna_drm_va_tbl>(asked.vaddr)->va_entries[0];
      require(entry.vaddr % page == 0 && entry.len % page == 0, "user memory is whole pages");
      object = {asked.type, entry.len, user_pointer<std::uint8_t>(entry.vaddr)};
    } else if (asked.type == AMDXDNA_BO_DEV_HEAP) {
      if (heap_ != 0) throw Refusal{EBUSY, {}};  // as in the drivers whose heap cannot grow
      object.in_heap = heap_address;
      heap_ = next_;
    } else if (asked.type == AMDXDNA_BO_DEV) {
      object.in_heap = room_in_heap(asked.size);
      object.host = (*this)[heap_].host + (object.in_heap - heap_address);
    }
    require(object.size > 0, "a buffer has a size");
    objects_.emplace(next_, object);
    return next_++;
  }

  void describe(amdxdna_drm_get_bo_info& info) {
    const Object& object = (*this)[info.handle];
    info.map_offset = object.type == AMDXDNA_BO_DEV ? AMDXDNA_INVALID_ADDR : std::uint64_t{info.handle} * page;
    info.vaddr = AMDXDNA_INVALID_ADDR;
    info.xdna_addr = object.in_heap;
  }

  void map(std::uint64_t offset, void* address) { (*this)[offset / page].host = static_cast<std::uint8_t*>(address); }

  void close(std::uint32_t handle) {
    const Object closed = (*this)[handle];
    objects_.erase(handle);
    if (handle == heap_) heap_ = 0;
    const bool still_pinned = std::ranges::any_of(objects_, [&](const auto& other) {
      return other.first != heap_ && other.second.host < closed.host + closed.size &&
             closed.host < other.second.host + other.second.size;
    });
    if (!still_pinned) caches.forget(closed.bytes());
  }

  Caches caches;

 private:
  static constexpr std::uint64_t page = 4096, heap_address = 0x4000000, heap_alignment = 32768;

  std::uint64_t room_in_heap(std::size_t size) {
    std::map<std::uint64_t, std::size_t> taken;
    for (const auto& [handle, object] : objects_)
      if (object.type == AMDXDNA_BO_DEV) taken[object.in_heap] = object.size;
    std::uint64_t start = heap_address;
    for (const auto& [address, bytes] : taken) {
      if (start + size <= address) break;
      start = (address + bytes + heap_alignment - 1) / heap_alignment * heap_alignment;
    }
    if (start + size > heap_address + (*this)[heap_].size) throw Refusal{ENOSPC, {}};
    return start;
  }

  std::map<std::uint64_t, Object> objects_;
  std::uint32_t next_ = 1, heap_ = 0;
};

}  // namespace libsteel::stand_in
