#pragma once

#include <ggml.h>

#include <cstdint>
#include <optional>

namespace libsteel::ggml {

/// Whether the node only names some elements of another tensor.
bool is_idle(const ggml_tensor* node);

/// Whether steel computes the node. That depends on its own types, shapes and parameters, and on no data.
bool is_supported(const ggml_tensor* node);

/// The columns of a matrix in which `second` repeats to fit `first` as the operands of array functions do, if it can.
/// 0 stands for any number.
std::optional<std::int64_t> broadcast_columns(const ggml_tensor* first, const ggml_tensor* second);

}  // namespace libsteel::ggml
