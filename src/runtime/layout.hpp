#pragma once

#include <steel/host/argument.hpp>

#include <cstdint>
#include <span>

/// Where the elements of a tensor argument lie.
namespace libsteel::api::host {

/// Whether they lie in row-major order, with no gaps.
bool is_packed(const Argument& tensor);

/// From its lowest byte to its highest.
std::span<std::uint8_t> addresses_of(const Argument& tensor);

/// Whether the ranges of addresses that two tensors span meet.
bool may_overlap(const Argument& a, const Argument& b);

/// Of the elements alone, without any gaps.
inline std::int64_t bytes_of(const Argument& tensor) { return tensor.shape.count() * tensor.element.bytes; }

/// The row-major tensor that starts at `data`.
Argument packed_at(const void* data, ir::Element element, const Shape& shape);

inline void pack(const Argument& tensor, std::uint8_t* to) {
  copy(tensor, packed_at(to, tensor.element, tensor.shape));
}
inline void unpack(std::uint8_t* from, const Argument& tensor) {
  copy(packed_at(from, tensor.element, tensor.shape), tensor);
}

}  // namespace libsteel::api::host
