// The members of `Weights` and `Cache`.
#include "base/messages.hpp"
#include "expr/state.hpp"
#include "expr/weights/decode.hpp"
#include "expr/weights/segment.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace libsteel::api::expr {
namespace {

using detail::CacheState, detail::Outline, detail::Segment, detail::WeightsState;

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

Outline checked(const char* what, const Outline& outline) {
  const auto [rows, columns, format] = outline;
  if (format > Format::q6_k)
    fail("{} cannot have format {}, which is none of expr::Format", what, static_cast<int>(format));
  if (rows < 1 || columns < 1) fail("{} must have at least one row and one column, not {} x {}", what, rows, columns);
  if (rows > INT32_MAX || columns > INT32_MAX || rows * columns > std::int64_t{1} << 40)
    fail("{} of {} x {} would be too large", what, rows, columns);
  return outline;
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

host::Handle repacked(const Outline& outline, std::span<const std::byte> bytes) {
  const char* const name = detail::name_of(outline.format);
  const detail::Block block = detail::block_of(outline.format);
  if (outline.columns % block.columns != 0)
    fail("a row of {} weights is no whole number of {} blocks, which hold {}", outline.columns, name, block.columns);
  const std::int64_t row_bytes = outline.columns / block.columns * block.bytes;
  if (std::ssize(bytes) != outline.rows * row_bytes)
    fail("{} x {} weights in {} take {} bytes, but {} were given", outline.rows, outline.columns, name,
         outline.rows * row_bytes, bytes.size());
  const int shift = std::countr_zero(static_cast<unsigned>(block.columns));
  return packed(outline, [&](std::int64_t row, std::int64_t column, int count, Segment& to) {
    read_blocks(outline.format, bytes.data() + row * row_bytes + (column >> shift) * block.bytes, count, to);
  });
}

template <class State>
int slot_of(const host::Handle& handle, Module& module, std::vector<host::Handle> detail::Captures::* list,
            Vec<Outline>& outlines) {
  const State& state = handle.as<State>();
  if (module.captures == nullptr) {
    module.failure(
        "a function that uses Weights or a Cache cannot become a design; run it by expr::Function or evaluate");
    return outlines.push(state.outline);
  }
  std::vector<host::Handle>& known = module.captures->*list;
  for (std::size_t slot = 0; slot < known.size(); ++slot)
    if (&known[slot].as<State>() == &state) return static_cast<int>(slot);
  known.push_back(handle);
  return outlines.push(state.outline);
}

host::Handle empty_cache(const Outline& outline) {
  auto* const state = new CacheState;
  state->outline = outline;
  return host::Handle{state};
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

int Weights::slot_in(Module& module) const {
  return slot_of<WeightsState>(state_, module, &detail::Captures::weights, module.weights);
}

Cache::Cache(std::int64_t rows, std::int64_t columns) : state_(empty_cache(checked("a Cache", {rows, columns}))) {}

int Cache::slot_in(Module& module) const {
  return slot_of<CacheState>(state_, module, &detail::Captures::caches, module.caches);
}

}  // namespace libsteel::api::expr
