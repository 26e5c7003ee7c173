// Writes the layout of <steel/kernels/packing.hpp>, a tile of 8 rows by 64 columns at a time, and reads it back.
#include "expr/weights/segment.hpp"

#include <cstring>

namespace libsteel::api::expr::detail {
namespace {

template <int Bytes>
void pack_whole(const Segment* rows, int first, std::uint8_t* __restrict to) {
  for (int column = 0; column < 64; ++column)
    for (int row = 0; row < 8; ++row)
      std::memcpy(to + (8 * column + row) * Bytes, rows[row].quants + (first + column) * Bytes, Bytes);
}

void pack_nibbles(const Segment* rows, int first, std::uint8_t* __restrict to) {
  for (int column = 0; column < 64; ++column)
    for (int pair = 0; pair < 4; ++pair)
      to[4 * column + pair] = (rows[2 * pair].quants[first + column] & 15) | rows[2 * pair + 1].quants[first + column]
                                                                                 << 4;
}

/// Which bit of a tile's tops is bit 4 of a weight.
constexpr int top_bit(int bits, int row, int column) {
  const int high = bits - 4, group = 32 / high;
  return 4 * (column / group * 64 + column % 8 * 8 + row) + column % group / 8 * high;
}

template <int Bits>
void pack_tops(const Segment* rows, int first, std::uint8_t* __restrict to) {
  std::memset(to, 0, 64 * (Bits - 4));
  for (int column = 0; column < 64; ++column)
    for (int row = 0; row < 8; ++row)
      to[top_bit(Bits, row, column) / 8] |= rows[row].quants[first + column] >> 4 << top_bit(Bits, row, column) % 8;
}

void put_half(std::uint8_t* section, int index, std::uint16_t half) { std::memcpy(section + 2 * index, &half, 2); }

void pack_scales(const Packing& packing, const Segment* rows, int slice, int tile, std::uint8_t* unit) {
  const auto put = [&](int section, int index, std::uint16_t number) {
    if (packing.has_factors)
      unit[section + index] = static_cast<std::uint8_t>(number);
    else
      put_half(unit + section, index, number);
  };
  const int groups = 64 / packing.group;
  for (int group = 0; group < groups; ++group) {
    for (int row = 0; row < 8; ++row) {
      const int index = (tile * groups + group) * 8 + row;
      put(packing.scales, index, rows[row].scales[slice * groups + group]);
      if (packing.has_minima) put(packing.minima, index, rows[row].minima[slice * groups + group]);
    }
  }
}

}  // namespace

void pack(const Packing& packing, const Segment* band, std::uint8_t* unit) {
  const int sets = packing.band / 8, tiles = sets * packing.depth / 64;
  for (int tile = 0; tile < tiles; ++tile) {
    const Segment* const rows = band + tile % sets * 8;
    const int slice = tile / sets, first = 64 * slice;
    if (packing.bits == 32) pack_whole<4>(rows, first, unit + 2048 * tile);
    if (packing.bits == 16) pack_whole<2>(rows, first, unit + 1024 * tile);
    if (packing.bits == 8) pack_whole<1>(rows, first, unit + 512 * tile);
    if (packing.bits < 8) pack_nibbles(rows, first, unit + 256 * tile);
    if (packing.bits == 5) pack_tops<5>(rows, first, unit + packing.tops + 64 * tile);
    if (packing.bits == 6) pack_tops<6>(rows, first, unit + packing.tops + 128 * tile);
    if (packing.group > 0) pack_scales(packing, rows, slice, tile, unit);
  }
  for (int row = 0; packing.has_factors && row < packing.band; ++row) {
    put_half(unit + packing.factors, row, band[row].scale_factor);
    put_half(unit + packing.factors, packing.band + row, band[row].minimum_factor);
  }
}

Segment unpack(const Packing& packing, const std::uint8_t* unit, int row) {
  const int sets = packing.band / 8, bytes = packing.bits / 8;
  const auto half = [&](int section, int index) {
    return static_cast<std::uint16_t>(unit[section + 2 * index] | unit[section + 2 * index + 1] << 8);
  };
  Segment to{};
  for (int column = 0; column < packing.depth; ++column) {
    const int tile = column / 64 * sets + row / 8, index = 512 * tile + column % 64 * 8 + row % 8;
    if (bytes > 0) {
      std::memcpy(to.quants + column * bytes, unit + index * bytes, bytes);
    } else {
      to.quants[column] = unit[index / 2] >> index % 2 * 4 & 15;
      if (const int high = packing.bits - 4; high > 0) {
        const int bit = 512 * high * tile + top_bit(packing.bits, row % 8, column % 64);
        to.quants[column] |= (unit[packing.tops + bit / 8] >> bit % 8 & ((1 << high) - 1)) << 4;
      }
    }
    if (packing.group == 0 || column % packing.group != 0) continue;
    const int group = column / packing.group, place = (64 * tile + column % 64) / packing.group * 8 + row % 8;
    const auto number = [&](int section) { return packing.has_factors ? unit[section + place] : half(section, place); };
    to.scales[group] = number(packing.scales);
    if (packing.has_minima) to.minima[group] = number(packing.minima);
  }
  if (packing.has_factors) {
    to.scale_factor = half(packing.factors, row);
    to.minimum_factor = half(packing.factors, packing.band + row);
  }
  return to;
}

}  // namespace libsteel::api::expr::detail
