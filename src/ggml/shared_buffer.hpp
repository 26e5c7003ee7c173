#pragma once

#include <steel/expr/weights.hpp>
#include <steel/host/device.hpp>

#include <ggml-backend-impl.h>

#include <atomic>
#include <map>
#include <mutex>

namespace libsteel::ggml {

/// A buffer of the device's default type. Its tensors lie as ggml lays them out, in memory that the processor and the
/// NPU both reach. So whatever operation steel lacks can fall to the CPU, even one on a KV cache.
class SharedBuffer {
 public:
  /// The rows that a KV cache has behind its last, for the keys of queries that are only padding.
  static constexpr std::int64_t padding_rows = 128;

  /// Its context must be the `Device`.
  static ggml_backend_buffer_type_i type_interface();
  /// Null unless the tensor lies in such a buffer.
  static SharedBuffer* of(const ggml_tensor* tensor);
  /// Whether the tensor is one of llama.cpp's KV caches, which get spare rows and hold only finite numbers.
  static bool is_kv_cache(const ggml_tensor* root);

  SharedBuffer(const api::Device& device, std::size_t bytes);

  struct Rows {
    api::expr::Cache cache;
    std::int64_t count;
  };
  /// A tensor of F16 or BF16, in rows of so many columns, ready for a call. It is the same `Cache` each time.
  Rows rows_of(const ggml_tensor* root, std::int64_t columns);
  /// A repacked copy of a matrix. It is the same `Weights` for as long as the matrix stays the same.
  api::expr::Weights weights_of(const ggml_tensor* matrix);

  /// After the host has written these bytes.
  void publish(const void* first, std::size_t size);
  /// After the device has written these bytes.
  void fetch(std::span<const std::byte> bytes) const { device_.synchronize(bytes); }
  /// Another back end may write its tensors from now on, with no further notice.
  void share_with_writer() { has_other_writer_ = true; }

 private:
  static ggml_backend_buffer_i interface();

  struct Copy {
    api::expr::Weights weights;
    std::size_t size;
    std::uint64_t hash;
  };

  api::Device device_;
  api::Tensor<std::uint8_t> memory_;
  std::atomic<bool> has_other_writer_ = false;

  std::mutex mutex_;
  std::map<std::tuple<const void*, ggml_type, std::int64_t, std::int64_t>, api::expr::Cache> caches_;
  std::map<const void*, Copy> copies_;
};

}  // namespace libsteel::ggml
