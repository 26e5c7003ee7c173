#pragma once

#include <steel/host/device.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace steel::ops::detail {

/// Device memory for an operator's padded copies. It is kept from call to call, since fresh pages cost more than the
/// copying does. Copies of an operator share it, and their calls take turns.
class Scratch {
  struct Shared {
    std::mutex turn;
    std::vector<Tensor<std::uint8_t>> blocks;
  };

 public:
  /// The memory, for the length of one call.
  class Lease {
   public:
    Lease(const Scratch& scratch, const Device& device)
        : device_(device), blocks_(scratch.shared_->blocks), turn_(scratch.shared_->turn) {}

    /// Another run of elements, with whatever an earlier call left in it.
    template <ElementType T>
    [[nodiscard]] host::Argument next(std::int64_t count) {
      const std::size_t bytes = count * sizeof(T);
      if (used_ == blocks_.size()) blocks_.push_back(device_.tensor<std::uint8_t>(bytes));
      if (blocks_[used_].size() < bytes) blocks_[used_] = device_.tensor<std::uint8_t>(bytes);
      return host::row_major(reinterpret_cast<T*>(blocks_[used_++].data()), count);
    }

   private:
    const Device& device_;
    std::vector<Tensor<std::uint8_t>>& blocks_;
    std::scoped_lock<std::mutex> turn_;
    std::size_t used_ = 0;
  };

 private:
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace steel::ops::detail
