#pragma once

#include <steel/expr/weights.hpp>

#include <ggml-backend-impl.h>

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace libsteel::ggml {

/// That of `Weights` with the same numbers, if there is one.
std::optional<api::expr::Format> format_of(ggml_type type);

/// Whether its buffer holds constants.
bool lies_in_weights(const ggml_tensor* tensor);

/// A buffer for a model's weights. It repacks each matrix as it is set, and keeps nothing else of it. Its addresses
/// only tell its tensors apart.
class WeightsBuffer {
 public:
  /// Whether a model lies in such buffers, or is about to.
  struct Tenancy {
    std::atomic<int> buffers = 0;
    std::atomic<bool> has_model = false;
  };

  /// Its context must be a `Tenancy`, whose model leaves with the last buffer.
  static ggml_backend_buffer_type_i type_interface();
  /// Null unless the tensor lies in such a buffer.
  static WeightsBuffer* of(const ggml_tensor* tensor);
  /// Whether it is of that type, which an empty buffer may be too.
  static bool is_type(ggml_backend_buffer_type_t type);
  /// Whether a tensor can become `Weights`.
  static bool can_repack(const ggml_tensor* tensor);

  /// It must be able to.
  api::expr::Weights weights_of(const ggml_tensor* root);
  /// As ggml lays them out.
  std::vector<std::byte> bytes_of(const ggml_tensor* root);

 private:
  /// One of the two, unless the tensor has only the buffer's filler.
  struct Content {
    std::optional<api::expr::Weights> weights;
    std::vector<std::byte> bytes;
  };

  static ggml_backend_buffer_i interface();
  /// Changes the tensor's content to its bytes.
  std::vector<std::byte>& unpacked(const ggml_tensor* root);
  void set(const ggml_tensor* tensor, std::span<const std::byte> bytes, std::size_t offset);

  std::mutex mutex_;
  std::map<const void*, Content> contents_;
  std::byte filler_{};
  bool has_lost_data_ = false;  ///< ggml takes no status from the setting of a tensor, so its use reports the failure
};

}  // namespace libsteel::ggml
