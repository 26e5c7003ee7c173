#pragma once

#include <steel/host/device.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <vector>

namespace libsteel::api::ops::detail {

/// Zeroes a run of the elements of a tensor without gaps.
inline void clear(const host::Argument& tensor, std::int64_t first, std::int64_t count) {
  const std::int64_t bytes = tensor.element.bytes;
  if (count > 0) std::memset(static_cast<char*>(const_cast<void*>(tensor.data)) + first * bytes, 0, count * bytes);
}

/// Device memory for an operator's padded copies. It is kept from call to call, since fresh pages cost more than the
/// copying does. Copies of an operator share it, and their calls take turns.
class Scratch {
  struct Block {
    std::shared_ptr<void> elements;
    double bytes = -1;
  };
  struct Shared {
    std::mutex turn;
    std::vector<Block> blocks;
  };

 public:
  /// The memory, for the length of one call.
  class Lease {
   public:
    Lease(const Scratch& scratch, const Device& device)
        : device_(device), blocks_(scratch.shared_->blocks), turn_(scratch.shared_->turn) {}

    [[nodiscard]] const Device& device() const { return device_; }

    /// Another row-major tensor, with whatever an earlier call left in it.
    template <ElementType T>
    [[nodiscard]] host::Argument next(const host::Shape& shape) {
      if (used_ == blocks_.size()) blocks_.emplace_back();
      Block& block = blocks_[used_++];
      double bytes = sizeof(T);  // an integer could overflow before the device refuses the shape
      for (int axis = 0; axis < shape.rank; ++axis) bytes *= static_cast<double>(shape.extents[axis]);
      if (block.bytes < bytes) {
        block = {};
        const auto tensor = std::make_shared<Tensor<T>>(device_.tensor<T>(shape));
        block = {{tensor, tensor->data()}, bytes};
      }
      return host::row_major(static_cast<T*>(block.elements.get()), shape);
    }
    template <ElementType T>
    [[nodiscard]] host::Argument zeros(const host::Shape& shape) {
      const host::Argument tensor = next<T>(shape);
      clear(tensor, 0, shape.count());
      return tensor;
    }

   private:
    const Device& device_;
    std::vector<Block>& blocks_;
    std::scoped_lock<std::mutex> turn_;
    std::size_t used_ = 0;
  };

 private:
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace libsteel::api::ops::detail
