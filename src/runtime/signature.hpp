#pragma once

#include <steel/host/argument.hpp>
#include <steel/ir/sequence.hpp>

#include <cstdint>
#include <span>
#include <vector>

/// Whether what a call is given fits what its sequence declares.
namespace libsteel::api::host {

/// The name of a `Runtime` that was given none.
inline constexpr std::string_view default_sequence = "main";

/// Appends each argument's extents as the sequence sees them, or a number's value. Throws `Error` on a wrong count,
/// kind, element type or shape, and on an output that cannot be written.
void match_arguments(const ir::Sequence& sequence, std::span<const Argument> arguments,
                     std::vector<std::int64_t>& extents);

/// The inverse of that flattening.
ir::Shapes split_extents(const ir::Sequence& sequence, std::span<const std::int64_t> extents);

/// Arguments that have these shapes and are otherwise right, with nothing behind them.
std::vector<Argument> stand_ins_for(const ir::Sequence& sequence, std::span<const Shape> shapes);

/// The number of elements. Throws `Error` on a negative extent, and on more bytes than a device addresses.
std::int64_t checked_count(const Shape& shape, int element_bytes);

}  // namespace libsteel::api::host
