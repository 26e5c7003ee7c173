#include "backend/writes.hpp"

#include "base/messages.hpp"

namespace libsteel::backend {
namespace {

bool is_linear(const ir::Pattern& words) {
  if (words.dims.size() != 1) return words.dims.empty();
  return !words.dims[0].padded() && (words.dims[0].stride == 1 || words.dims[0].size == 1);
}

[[noreturn]] void misfit(Coord tile) {
  fail("the image has a transfer that no descriptor of the {} at {} can hold", hw::resources(tile).name, tile);
}

/// With the kind known, the table of fields folds into a few shifts.
template <hw::TileKind Kind>
[[gnu::flatten]] hw::DescriptorWords encode_exactly(Coord tile, const hw::Descriptor& descriptor) {
  const hw::DescriptorWords words = hw::encode(Kind, descriptor);
  if (hw::decode(Kind, words) != descriptor) misfit(tile);
  return words;
}

}  // namespace

formats::Write write_word(Coord tile, std::uint32_t at, std::uint32_t value, std::uint32_t mask) {
  return {hw::address::of(tile, at), {value}, mask};
}

formats::Write write_lock(Coord tile, int id, std::uint32_t value) {
  return write_word(tile, hw::registers(tile).locks[id], value);
}

formats::Write write_descriptor(Coord tile, int id, const hw::Descriptor& descriptor) {
  using enum hw::TileKind;
  constexpr std::array by_kind{encode_exactly<shim>, encode_exactly<memory>, encode_exactly<compute>};
  const hw::DescriptorWords words = by_kind[static_cast<std::size_t>(hw::kind_of(tile))](tile, descriptor);
  const hw::RegisterMap& map = hw::registers(tile);
  return {hw::address::of(tile, map.descriptors[id]), {words.begin(), words.begin() + map.descriptor_words}};
}

formats::Write write_start(Coord tile, hw::Direction direction, int channel, int first, int repeats, bool token) {
  namespace queue = hw::start_queue;
  if (repeats < 1 || repeats > hw::max_repeats) misfit(tile);
  const hw::TileKind kind = hw::kind_of(tile);
  return write_word(tile, queue::at(kind, direction, channel),
                    queue::first_descriptor(kind).put(first) | queue::repeats_less_one.put(repeats - 1) |
                        queue::issue_token.put(token));
}

hw::Descriptor describe(Coord tile, const ir::Pattern& words, int packet) {
  hw::Descriptor bd;
  bd.valid = 1;
  bd.length = words.count();
  if (packet >= 0) {
    bd.packet_enable = 1;
    bd.packet_id = packet;
  }
  if (is_linear(words)) return bd;

  const hw::Resources& has = hw::resources(tile);
  const int top = has.dimensions - 1;
  const int rank = words.dims.size();
  if (rank > has.dimensions) misfit(tile);
  for (int d = 0; d < rank; ++d) {
    const ir::Dim& dim = words.dims[rank - 1 - d];
    int place = d;
    // The top dimension has no wrap field, so it alone can be of any length.
    if (d == rank - 1 && dim.size > has.max_wrap)
      while (place < top) bd.wrap[place++] = 1;
    bd.step[place] = dim.size == 1 && dim.stride == 0 ? 1 : dim.stride;
    if (place < top) {
      bd.wrap[place] = dim.size;
      bd.pad_before[place] = dim.pad_before;
      bd.pad_after[place] = dim.pad_after;
    } else if (dim.padded()) {
      misfit(tile);
    }
  }
  return bd;
}

}  // namespace libsteel::backend
