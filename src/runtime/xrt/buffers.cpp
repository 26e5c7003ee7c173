#include "runtime/xrt/buffers.hpp"
#include "base/process_local.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace libsteel::npu {
namespace {

constexpr std::uintptr_t cache_line = 64;
/// The place of HOST in every xclbin's memory topology. A tensor belongs to no context, so no kernel can be asked.
constexpr xrt::memory_group host_bank = 0;

std::uintptr_t address(const std::uint8_t* byte) { return reinterpret_cast<std::uintptr_t>(byte); }
std::uintptr_t end_of(host::Memory memory) { return address(memory.data()) + memory.size(); }

}  // namespace

class Buffers::Buffer final : public host::Allocation {
 public:
  /// `memory` starts `skip` bytes into `object`.
  Buffer(Buffers& all, xrt::bo object, host::Memory memory, std::size_t skip, bool owned)
      : all_(all), object_(kept_.emplace(std::move(object))), skip_(skip), owned_(owned) {
    bytes = memory;
    const std::scoped_lock lock(all_.mutex_);
    if (owned_)
      all_.owned_[bytes.data()] = this;
    else
      all_.pinned_.push_back(this);
  }
  ~Buffer() override {
    const std::scoped_lock lock(all_.mutex_);
    if (owned_)
      all_.owned_.erase(bytes.data());
    else
      std::erase(all_.pinned_, this);
  }

  void freeze() override {
    try {
      object_.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    } catch (const std::exception& error) {
      fail("cannot give a constant to the NPU: {}", error.what());
    }
    frozen_ = true;
  }

  void synchronize(host::Memory memory) const {
    if (!frozen_ || memory.empty()) return;
    try {
      for (const xclBOSyncDirection way : {XCL_BO_SYNC_BO_TO_DEVICE, XCL_BO_SYNC_BO_FROM_DEVICE})
        object_.sync(way, memory.size(), skip_ + (memory.data() - bytes.data()));
    } catch (const std::exception& error) {
      fail("cannot synchronize a tensor with the NPU: {}", error.what());
    }
  }

  [[nodiscard]] bool holds(host::Memory memory) const {
    return address(memory.data()) >= address(bytes.data()) && end_of(memory) <= end_of(bytes);
  }
  /// Whether nothing else lies in the last cache line of `memory`.
  [[nodiscard]] bool ends_alone(host::Memory memory) const {
    return end_of(memory) % cache_line == 0 || (owned_ && end_of(memory) == end_of(bytes));
  }
  [[nodiscard]] Part part(host::Memory memory) const {
    if (memory.empty()) return {object_, true};
    if (memory.size() == object_.size()) return {object_, frozen_};
    return {xrt::bo(object_, memory.size(), skip_ + (memory.data() - bytes.data())), frozen_};
  }

 private:
  Buffers& all_;
  base::ProcessLocal<xrt::bo> kept_;
  xrt::bo& object_;
  std::size_t skip_;
  bool owned_;
  bool frozen_ = false;
};

std::unique_ptr<host::Allocation> Buffers::allocate(std::size_t bytes) {
  try {
    xrt::bo object(device_, std::max<std::size_t>(bytes, 1), xrt::bo::flags::host_only, host_bank);
    const host::Memory memory{object.map<std::uint8_t*>(), bytes};
    std::memset(memory.data(), 0, bytes);
    return std::make_unique<Buffer>(*this, std::move(object), memory, 0, true);
  } catch (const std::exception& error) {
    fail(
        "the NPU's driver gives no memory for a tensor of {} bytes, which counts against the limit "
        "on locked memory (ulimit -l): {}",
        bytes, error.what());
  }
}

std::unique_ptr<host::Allocation> Buffers::pin(host::Memory memory) {
  if (memory.empty()) return nullptr;
  const std::size_t skip = address(memory.data()) % sysconf(_SC_PAGESIZE);  // the driver pins whole pages
  try {
    xrt::bo object(device_, memory.data() - skip, skip + memory.size(), xrt::bo::flags::host_only, host_bank);
    return std::make_unique<Buffer>(*this, std::move(object), memory, skip, false);
  } catch (const std::exception&) {
    return nullptr;
  }
}

const Buffers::Buffer* Buffers::find(host::Memory memory) const {
  const auto after = owned_.upper_bound(memory.data());
  if (after != owned_.begin() && std::prev(after)->second->holds(memory)) return std::prev(after)->second;
  const auto pinned = std::ranges::find_if(pinned_, [&](const Buffer* buffer) { return buffer->holds(memory); });
  return pinned != pinned_.end() ? *pinned : nullptr;
}

bool Buffers::reach(host::Memory memory, bool written) const {
  if (address(memory.data()) % cache_line != 0) return false;
  const std::scoped_lock lock(mutex_);
  const Buffer* buffer = find(memory);
  // The NPU does not see the caches: a line that the host writes during a call would later overwrite the results.
  return buffer != nullptr && (!written || buffer->ends_alone(memory));
}

Buffers::Part Buffers::part(host::Memory memory) const {
  const std::scoped_lock lock(mutex_);
  const Buffer* buffer = find(memory);
  if (buffer == nullptr) fail("the loan of an argument's memory ended during the call");
  return buffer->part(memory);
}

void Buffers::synchronize(host::Memory memory) const {
  const std::scoped_lock lock(mutex_);
  if (const Buffer* buffer = find(memory)) buffer->synchronize(memory);
}

}  // namespace libsteel::npu
