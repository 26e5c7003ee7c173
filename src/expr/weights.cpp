// The members of `Weights`.
#include "base/messages.hpp"
#include "expr/state.hpp"
#include "expr/weights/decode.hpp"
#include "expr/weights/segment.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace libsteel::api::expr {
namespace {

using detail::checked, detail::Outline, detail::Segment, detail::WeightsState;

/// Aligned to 64 bytes. A large block is mapped, since the heap might keep it after a device's copy takes its place.
std::shared_ptr<std::uint8_t> allocate(std::size_t size) {
  constexpr std::align_val_t alignment{64};
  if (size < 1 << 16)
    return {static_cast<std::uint8_t*>(::operator new(size, alignment)),
            [](std::uint8_t* block) { ::operator delete(block, alignment); }};
  void* const pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::uint8_t*>(pages), [size](std::uint8_t* block) { munmap(block, size); }};
}

/// `read(row, column, count, segment)` gives so many weights of a row, from that column on.
host::Handle packed(const Outline& outline, const auto& read) {
  const steel_kernels::Packing packing = packing_of(outline.format);
  const auto bytes = allocate(packed_bytes(packing, outline.rows, outline.columns));
  std::uint8_t* unit = bytes.get();
  Segment band[16] = {};
  for (std::int64_t first = 0; first < outline.rows; first += packing.band) {
    const auto rows = std::min<std::int64_t>(packing.band, outline.rows - first);
    std::fill(band + rows, band + packing.band, Segment{});
    for (std::int64_t column = 0; column < outline.columns; column += packing.depth, unit += packing.unit_bytes) {
      const int count = static_cast<int>(std::min<std::int64_t>(packing.depth, outline.columns - column));
      if (count < packing.depth) std::fill_n(band, rows, Segment{});
      for (int row = 0; row < rows; ++row) read(first + row, column, count, band[row]);
      pack(packing, band, unit);
    }
  }
  auto* const state = new WeightsState;
  state->outline = outline;
  state->bytes = bytes;
  return host::Handle{state};
}

/// Of a row in ggml's blocks.
std::int64_t row_bytes_of(const Outline& outline) {
  const detail::Block block = detail::block_of(outline.format);
  if (outline.columns % block.columns != 0)
    fail("a row of {} weights is no whole number of {} blocks, which hold {}", outline.columns,
         detail::name_of(outline.format), block.columns);
  return outline.columns / block.columns * block.bytes;
}

host::Handle repacked(const Outline& outline, std::span<const std::byte> bytes) {
  const detail::Block block = detail::block_of(outline.format);
  const std::int64_t row_bytes = row_bytes_of(outline);
  if (std::ssize(bytes) != outline.rows * row_bytes)
    fail("{} x {} weights in {} take {} bytes, but {} were given", outline.rows, outline.columns,
         detail::name_of(outline.format), outline.rows * row_bytes, bytes.size());
  const int shift = std::countr_zero(static_cast<unsigned>(block.columns));
  return packed(outline, [&](std::int64_t row, std::int64_t column, int count, Segment& to) {
    read_blocks(outline.format, bytes.data() + row * row_bytes + (column >> shift) * block.bytes, count, to);
  });
}

}  // namespace

Weights::Weights(Format format, std::int64_t rows, std::int64_t columns, std::span<const std::byte> bytes)
    : state_(repacked(checked("Weights", {rows, columns, format}), bytes)) {}

host::Handle Weights::rounded(const float* values, std::int64_t rows, std::int64_t columns, Format format) {
  return packed(checked("Weights", {rows, columns, format}),
                [&](std::int64_t row, std::int64_t column, int count, Segment& to) {
                  quantize(format, values + row * columns + column, count, to);
                });
}

Outline Weights::outline() const { return state_.as<WeightsState>().outline; }

void Weights::decode(float* to) const { decode_rows(state_.as<WeightsState>(), 0, rows(), to); }

std::vector<std::byte> Weights::bytes() const {
  const Outline own = outline();
  const steel_kernels::Packing packing = packing_of(own.format);
  const detail::Block block = detail::block_of(own.format);
  const std::int64_t row_bytes = row_bytes_of(own);
  const auto packed = state_.as<WeightsState>().packed();
  std::vector<std::byte> all(own.rows * row_bytes);
  for (std::int64_t row = 0; row < own.rows; ++row) {
    const std::uint8_t* unit = packed.get() + row / packing.band * band_bytes(packing, own.columns);
    for (std::int64_t column = 0; column < own.columns; column += packing.depth, unit += packing.unit_bytes)
      write_blocks(own.format, detail::unpack(packing, unit, static_cast<int>(row % packing.band)),
                   static_cast<int>(std::min<std::int64_t>(packing.depth, own.columns - column)),
                   &all[row * row_bytes + column / block.columns * block.bytes]);
  }
  return all;
}

int Weights::slot_in(Module& module) const {
  return detail::slot_of<WeightsState>(state_, module, &detail::Captures::weights, module.weights);
}

}  // namespace libsteel::api::expr
