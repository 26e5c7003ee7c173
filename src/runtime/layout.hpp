#pragma once

#include <steel/host/argument.hpp>

#include <cstdint>

/// Where the elements of a tensor argument lie.
namespace libsteel::api::host {

/// Whether they lie in row-major order, with no gaps.
bool is_packed(const Argument& tensor);

/// Whether the ranges of addresses that two tensors span meet.
bool may_overlap(const Argument& a, const Argument& b);

/// Of the elements alone, without any gaps.
inline std::int64_t bytes_of(const Argument& tensor) { return tensor.shape.count() * tensor.element.bytes; }

void pack(const Argument& tensor, std::uint8_t* packed);
void unpack(const std::uint8_t* packed, const Argument& tensor);

}  // namespace libsteel::api::host
