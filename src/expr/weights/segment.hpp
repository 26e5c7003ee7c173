#pragma once

#include <steel/base/namespace.hpp>
#include <steel/kernels/packing.hpp>

#include <cstddef>
#include <cstdint>

/// The form that weights pass through on their way from ggml's blocks, or from floats, to the packed layout.
namespace libsteel::api::expr::detail {

using steel_kernels::Format, steel_kernels::Packing, steel_kernels::packing_of;

/// One row's share of a unit, with every number in the order of its columns.
struct Segment {
  std::uint8_t quants[256];  ///< a byte each; or the bytes of plain numbers
  std::uint16_t scales[16], minima[8];
  std::uint16_t scale_factor, minimum_factor;
};

/// The quant that stands for zero.
constexpr int zero_point(Format format) { return format == Format::q4_0 ? 8 : format == Format::q6_k ? 32 : 0; }

constexpr const char* name_of(Format format) {
  constexpr const char* names[] = {"bf16", "int8", "f16", "f32", "q4_0", "q4_1", "q8_0", "q4_k", "q5_k", "q6_k"};
  return names[static_cast<int>(format)];
}

/// One of ggml's blocks. That of a plain format is one number.
struct Block {
  int columns, bytes;
};
Block block_of(Format format);

/// Takes `columns` weights, which are whole blocks and fit a unit. The rest of the segment stays as it is.
void read_blocks(Format format, const std::byte* blocks, int columns, Segment& to);

/// The way back.
void write_blocks(Format format, const Segment& from, int columns, std::byte* blocks);

/// As `read_blocks`, for floats, of any number that fits. Throws `Error` if the format cannot hold one.
void quantize(Format format, const float* values, int columns, Segment& to);

/// Makes a unit from the segments of a band's rows.
void pack(const Packing& packing, const Segment* band, std::uint8_t* unit);
/// The segment of one of those rows.
Segment unpack(const Packing& packing, const std::uint8_t* unit, int row);

}  // namespace libsteel::api::expr::detail
