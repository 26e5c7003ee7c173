#include "ggml/shared_buffer.hpp"

#include "ggml/guard.hpp"
#include "ggml/operand.hpp"
#include "ggml/weights_buffer.hpp"

#include <xxhash.h>

#include <cstring>
#include <string_view>

namespace libsteel::ggml {
namespace {

using api::expr::CacheMemory;

constexpr std::size_t cache_line = 64;

SharedBuffer& self(ggml_backend_buffer_t buffer) { return *static_cast<SharedBuffer*>(buffer->context); }
void free_buffer(ggml_backend_buffer_t buffer) { delete &self(buffer); }

std::byte* byte_of(const ggml_tensor* tensor, std::size_t offset) {
  return static_cast<std::byte*>(tensor->data) + offset;
}

}  // namespace

ggml_backend_buffer_type_i SharedBuffer::type_interface() {
  ggml_backend_buffer_type_i type{};
  type.get_name = [](ggml_backend_buffer_type_t) { return "STEEL"; };
  type.alloc_buffer = [](ggml_backend_buffer_type_t own, std::size_t size) {
    ggml_backend_buffer_t buffer = nullptr;
    guarded([&] {
      buffer = ggml_backend_buffer_init(own, interface(),
                                        new SharedBuffer(*static_cast<const api::Device*>(own->context), size), size);
    });
    return buffer;
  };
  type.get_alignment = [](ggml_backend_buffer_type_t) { return cache_line; };
  type.get_max_size = [](ggml_backend_buffer_type_t) { return std::size_t{UINT32_MAX} / cache_line * cache_line; };
  type.get_alloc_size = [](ggml_backend_buffer_type_t, const ggml_tensor* tensor) {
    return ggml_nbytes(tensor) + (is_kv_cache(tensor) ? (padding_rows + CacheMemory::ample) * tensor->nb[1] : 0);
  };
  type.is_host = [](ggml_backend_buffer_type_t) { return true; };
  return type;
}

ggml_backend_buffer_i SharedBuffer::interface() {
  ggml_backend_buffer_i buffer{};
  buffer.free_buffer = free_buffer;
  buffer.get_base = [](ggml_backend_buffer_t own) -> void* { return self(own).memory_.data(); };
  buffer.memset_tensor = [](ggml_backend_buffer_t own, ggml_tensor* tensor, std::uint8_t value, std::size_t offset,
                            std::size_t size) {
    self(own).publish(std::memset(byte_of(tensor, offset), value, size), size);
  };
  buffer.set_tensor = [](ggml_backend_buffer_t own, ggml_tensor* tensor, const void* from, std::size_t offset,
                         std::size_t size) {
    self(own).publish(std::memcpy(byte_of(tensor, offset), from, size), size);
  };
  buffer.get_tensor = [](ggml_backend_buffer_t, const ggml_tensor* tensor, void* to, std::size_t offset,
                         std::size_t size) { std::memcpy(to, byte_of(tensor, offset), size); };
  buffer.cpy_tensor = [](ggml_backend_buffer_t, const ggml_tensor*, ggml_tensor*) { return false; };
  buffer.clear = [](ggml_backend_buffer_t own, std::uint8_t value) {
    self(own).publish(std::memset(self(own).memory_.data(), value, own->size), own->size);
  };
  return buffer;
}

SharedBuffer* SharedBuffer::of(const ggml_tensor* tensor) {
  ggml_backend_buffer_t buffer = root_of(tensor)->buffer;
  return buffer != nullptr && buffer->iface.free_buffer == free_buffer ? &self(buffer) : nullptr;
}

bool SharedBuffer::is_kv_cache(const ggml_tensor* root) {
  return root->op == GGML_OP_NONE && (root->type == GGML_TYPE_F16 || root->type == GGML_TYPE_BF16) &&
         std::string_view{root->name}.starts_with("cache_");
}

SharedBuffer::SharedBuffer(const api::Device& device, std::size_t bytes)
    : device_(device), memory_(device.resident<std::uint8_t>((bytes + cache_line - 1) / cache_line * cache_line)) {}

void SharedBuffer::publish(const void* first, std::size_t size) {
  const auto* const begin = static_cast<const std::byte*>(first);
  guarded([&] {
    const std::scoped_lock lock(mutex_);
    std::erase_if(copies_, [&](const auto& each) {
      return each.first < begin + size && begin < static_cast<const std::byte*>(each.first) + each.second.size;
    });
    // A tensor that the device has not used yet is flushed when it first does.
    if (!caches_.empty()) device_.synchronize({begin, size});
  });
}

SharedBuffer::Rows SharedBuffer::rows_of(const ggml_tensor* root, std::int64_t columns) {
  const bool is_padded = is_kv_cache(root) && columns == root->ne[0];
  const std::int64_t rows = ggml_nelements(root) / columns + (is_padded ? padding_rows : 0);
  const std::tuple key{root->data, root->type, rows, columns};
  const std::scoped_lock lock(mutex_);
  if (!caches_.contains(key) || has_other_writer_ || root->buffer->usage == GGML_BACKEND_BUFFER_USAGE_COMPUTE)
    device_.synchronize({byte_of(root, 0), ggml_backend_buffer_get_alloc_size(root->buffer, root)});
  const CacheMemory memory{memory_, static_cast<std::uint8_t*>(root->data) - memory_.data(), *format_of(root->type),
                           is_padded ? CacheMemory::ample : 0};
  return {caches_.try_emplace(key, rows, columns, memory).first->second, rows};
}

api::expr::Weights SharedBuffer::weights_of(const ggml_tensor* matrix) {
  const std::span<const std::byte> bytes{byte_of(matrix, 0), ggml_nbytes(matrix)};
  // Anything may write the memory, unless its owner has called it weights.
  const bool is_constant = matrix->buffer->usage == GGML_BACKEND_BUFFER_USAGE_WEIGHTS && !has_other_writer_;
  const std::uint64_t hash = is_constant ? 0 : XXH3_64bits(bytes.data(), bytes.size());
  const api::expr::Format format = *format_of(matrix->type);
  const std::scoped_lock lock(mutex_);
  if (const auto known = copies_.find(matrix->data); known != copies_.end()) {
    const auto& [weights, size, old_hash] = known->second;
    if (old_hash == hash && size == bytes.size() && weights.format() == format && weights.rows() == matrix->ne[1])
      return weights;
  }
  const Copy copy{{format, matrix->ne[1], matrix->ne[0], bytes}, bytes.size(), hash};
  return copies_.insert_or_assign(matrix->data, copy).first->second.weights;
}

}  // namespace libsteel::ggml
