// The members of `Cache`.
#include "expr/state.hpp"
#include "expr/weights/half.hpp"
#include "expr/weights/segment.hpp"

#include <steel/target/tile.hpp>

#include <algorithm>

namespace libsteel::api::expr {
namespace {

using detail::CacheState, detail::Outline;

host::Handle state_of(const Outline& outline, const std::optional<CacheMemory>& memory = {}) {
  auto* const state = new CacheState;
  state->outline = outline;
  state->memory = memory;
  return host::Handle{state};
}

Outline outline_in(const CacheMemory& memory, std::int64_t rows, std::int64_t columns) {
  const Outline outline =
      detail::checked("a Cache", {rows, columns, memory.format, std::min(memory.spare_rows, CacheMemory::ample)});
  if (memory.format != Format::bf16 && memory.format != Format::f16)
    fail("a Cache holds bf16 or f16, not {}", detail::name_of(memory.format));
  if (memory.offset % hw::word_bytes != 0 || 2 * columns % hw::word_bytes != 0)
    fail("the rows of a Cache must be whole 4-byte words, but have {} bytes and start at byte {}", 2 * columns,
         memory.offset);
  const auto size = static_cast<std::int64_t>(memory.tensor.size());
  if (memory.offset < 0 || memory.spare_rows < 0 || memory.spare_rows > (size - memory.offset) / (2 * columns) - rows)
    fail("a Cache of {} x {} with {} spare rows does not fit a tensor of {} bytes from byte {} on", rows, columns,
         memory.spare_rows, size, memory.offset);
  return outline;
}

std::uint16_t* numbers_of(CacheMemory& memory) {
  return reinterpret_cast<std::uint16_t*>(memory.tensor.data() + memory.offset);
}
float widened(Format format, std::uint16_t bits) {
  return format == Format::f16 ? detail::from_half(bits) : std::bit_cast<bfloat16>(bits);
}

}  // namespace

Cache::Cache(std::int64_t rows, std::int64_t columns) : state_(state_of(detail::checked("a Cache", {rows, columns}))) {}

Cache::Cache(std::int64_t rows, std::int64_t columns, const CacheMemory& memory)
    : state_(state_of(outline_in(memory, rows, columns), memory)) {}

int Cache::slot_in(Module& module) const {
  return detail::slot_of<CacheState>(state_, module, &detail::Captures::caches, module.caches);
}

void CacheState::load(std::int64_t count) {
  const std::int64_t size = count * outline.columns;
  if (std::ssize(on_host) < size) on_host.resize(size);
  if (!memory) return;
  std::transform(numbers_of(*memory), numbers_of(*memory) + size, on_host.begin(),
                 [&](std::uint16_t bits) { return widened(outline.format, bits); });
}

void CacheState::store(std::int64_t first, std::int64_t count) {
  for (std::int64_t at = first * outline.columns; at < (first + count) * outline.columns; ++at) {
    const std::uint16_t bits =
        outline.format == Format::f16 ? detail::to_half(on_host[at]) : bfloat16{on_host[at]}.bits;
    on_host[at] = widened(outline.format, bits);
    if (memory) numbers_of(*memory)[at] = bits;
  }
}

}  // namespace libsteel::api::expr
