#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

struct SteelCoreServices;

namespace libsteel::sim {

/// A private copy of a core's shared object, with globals of its own.
class SharedObject {
 public:
  using Entry = void (*)(const SteelCoreServices*, std::uint32_t);

  SharedObject(std::span<const std::uint8_t> bytes, const std::string& owner);
  ~SharedObject();

  /// From now on, any of its instructions faults. Any thread may call this.
  void revoke();
  [[nodiscard]] bool is_revoked() const { return revoked_; }

  [[nodiscard]] Entry entry() const { return entry_; }
  /// Those of the addresses that lie in its code, as its file numbers them.
  [[nodiscard]] std::vector<std::uintptr_t> in_file(std::span<const std::uintptr_t> addresses) const;
  /// Such code would notice a change of thread.
  [[nodiscard]] bool has_thread_locals() const;

 private:
  struct File {
    int descriptor;
    explicit File(int opened) : descriptor(opened) {}
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File() { close(); }
    void close();
  };
  struct Unload {
    void operator()(void* handle) const;
  };

  File file_;
  std::unique_ptr<void, Unload> handle_;
  Entry entry_ = nullptr;
  std::span<std::uint8_t> code_;  ///< whole pages
  std::atomic<bool> revoked_ = false;
};

}  // namespace libsteel::sim
