#include "ggml/weights_buffer.hpp"

#include "ggml/guard.hpp"
#include "ggml/operand.hpp"

#include <steel/base/error.hpp>

#include <algorithm>

namespace libsteel::ggml {
namespace {

using api::expr::Format, api::expr::Weights;

constexpr std::size_t alignment = 64;

WeightsBuffer& self(ggml_backend_buffer_t buffer) { return *static_cast<WeightsBuffer*>(buffer->context); }
WeightsBuffer::Tenancy& tenancy_of(ggml_backend_buffer_type_t type) {
  return *static_cast<WeightsBuffer::Tenancy*>(type->context);
}
void free_buffer(ggml_backend_buffer_t buffer) {
  delete &self(buffer);
  if (WeightsBuffer::Tenancy& tenancy = tenancy_of(buffer->buft); --tenancy.buffers == 0) tenancy.has_model = false;
}
const char* type_name(ggml_backend_buffer_type_t /*type*/) { return "STEEL_WEIGHTS"; }

Weights repacked(const ggml_tensor* matrix, std::span<const std::byte> bytes) {
  return {*format_of(matrix->type), matrix->ne[1], matrix->ne[0], bytes};
}

}  // namespace

std::optional<Format> format_of(ggml_type type) {
  constexpr std::pair<ggml_type, Format> all[] = {
      {GGML_TYPE_BF16, Format::bf16}, {GGML_TYPE_F16, Format::f16},   {GGML_TYPE_F32, Format::f32},
      {GGML_TYPE_Q4_0, Format::q4_0}, {GGML_TYPE_Q4_1, Format::q4_1}, {GGML_TYPE_Q8_0, Format::q8_0},
      {GGML_TYPE_Q4_K, Format::q4_k}, {GGML_TYPE_Q5_K, Format::q5_k}, {GGML_TYPE_Q6_K, Format::q6_k}};
  for (const auto& [theirs, ours] : all)
    if (theirs == type) return ours;
  return {};
}

bool lies_in_weights(const ggml_tensor* tensor) {
  const ggml_backend_buffer* const buffer = root_of(tensor)->buffer;
  return buffer != nullptr &&
         (buffer->usage == GGML_BACKEND_BUFFER_USAGE_WEIGHTS || WeightsBuffer::is_type(buffer->buft));
}

ggml_backend_buffer_type_i WeightsBuffer::type_interface() {
  ggml_backend_buffer_type_i type{};
  type.get_name = type_name;
  type.alloc_buffer = [](ggml_backend_buffer_type_t own, std::size_t size) {
    ggml_backend_buffer_t buffer = nullptr;
    guarded([&] {
      buffer = ggml_backend_buffer_init(own, interface(), new WeightsBuffer, size);
      ++tenancy_of(own).buffers;
    });
    return buffer;
  };
  type.get_alignment = [](ggml_backend_buffer_type_t) { return alignment; };
  return type;
}

ggml_backend_buffer_i WeightsBuffer::interface() {
  ggml_backend_buffer_i buffer{};
  buffer.free_buffer = free_buffer;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): any address but null will do
  buffer.get_base = [](ggml_backend_buffer_t) { return reinterpret_cast<void*>(alignment); };
  buffer.set_tensor = [](ggml_backend_buffer_t own, ggml_tensor* tensor, const void* from, std::size_t offset,
                         std::size_t size) {
    const auto set = [&] { self(own).set(tensor, {static_cast<const std::byte*>(from), size}, offset); };
    if (guarded(set) != GGML_STATUS_SUCCESS) self(own).has_lost_data_ = true;
  };
  buffer.memset_tensor = [](ggml_backend_buffer_t own, ggml_tensor* tensor, std::uint8_t value, std::size_t offset,
                            std::size_t size) {
    const auto set = [&] { self(own).set(tensor, std::vector(size, std::byte{value}), offset); };
    if (guarded(set) != GGML_STATUS_SUCCESS) self(own).has_lost_data_ = true;
  };
  buffer.get_tensor = [](ggml_backend_buffer_t own, const ggml_tensor* tensor, void* to, std::size_t offset,
                         std::size_t size) {
    guarded([&] {
      std::copy_n(&self(own).bytes_of(root_of(tensor))[tensor->view_offs + offset], size, static_cast<std::byte*>(to));
    });
  };
  buffer.clear = [](ggml_backend_buffer_t own, std::uint8_t value) {
    const std::scoped_lock lock(self(own).mutex_);
    self(own).contents_.clear();
    self(own).filler_ = std::byte{value};
  };
  return buffer;
}

WeightsBuffer* WeightsBuffer::of(const ggml_tensor* tensor) {
  ggml_backend_buffer_t buffer = root_of(tensor)->buffer;
  return buffer != nullptr && buffer->iface.free_buffer == free_buffer ? &self(buffer) : nullptr;
}

bool WeightsBuffer::is_type(ggml_backend_buffer_type_t type) { return type->iface.get_name == type_name; }

bool WeightsBuffer::can_repack(const ggml_tensor* tensor) {
  return tensor->op == GGML_OP_NONE && tensor->view_src == nullptr && format_of(tensor->type) &&
         !ggml_is_empty(tensor) && ggml_nrows(tensor) == tensor->ne[1] && ggml_is_contiguous(tensor);
}

void WeightsBuffer::set(const ggml_tensor* tensor, std::span<const std::byte> bytes, std::size_t offset) {
  const ggml_tensor* const root = root_of(tensor);
  if (bytes.size() == ggml_nbytes(root) && can_repack(root)) {
    Content content{repacked(root, bytes), {}};
    const std::scoped_lock lock(mutex_);
    contents_[root->data] = std::move(content);
    return;
  }
  const std::scoped_lock lock(mutex_);
  std::ranges::copy(bytes, &unpacked(root)[tensor->view_offs + offset]);
}

std::vector<std::byte>& WeightsBuffer::unpacked(const ggml_tensor* root) {
  Content& content = contents_[root->data];
  if (content.weights) content = {{}, content.weights->bytes()};
  content.bytes.resize(ggml_nbytes(root), filler_);
  return content.bytes;
}

Weights WeightsBuffer::weights_of(const ggml_tensor* root) {
  const std::scoped_lock lock(mutex_);
  if (has_lost_data_) throw api::Error("some of the model's weights could not be loaded");
  Content& content = contents_[root->data];
  if (!content.weights) content = {repacked(root, unpacked(root)), {}};
  return *content.weights;
}

std::vector<std::byte> WeightsBuffer::bytes_of(const ggml_tensor* root) {
  const std::scoped_lock lock(mutex_);
  const Content& content = contents_[root->data];
  return content.weights ? content.weights->bytes() : unpacked(root);
}

}  // namespace libsteel::ggml
