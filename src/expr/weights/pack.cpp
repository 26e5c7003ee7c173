// Writes the layout of <steel/kernels/packing.hpp>, a tile of 8 rows by 64 columns at a time.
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

void pack_plane(const Segment* rows, int first, int bit, std::uint8_t* __restrict to) {
  std::memset(to, 0, 64);
  for (int row = 0; row < 8; ++row)
    for (int column = 0; column < 64; ++column) to[column] |= (rows[row].quants[first + column] >> bit & 1) << row;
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
    for (int bit = 4; packing.bits < 8 && bit < packing.bits; ++bit)
      pack_plane(rows, first, bit, unit + packing.planes + 64 * ((bit - 4) * tiles + tile));
    if (packing.group > 0) pack_scales(packing, rows, slice, tile, unit);
  }
  for (int row = 0; packing.has_factors && row < packing.band; ++row) {
    put_half(unit + packing.factors, row, band[row].scale_factor);
    put_half(unit + packing.factors, packing.band + row, band[row].minimum_factor);
  }
}

}  // namespace libsteel::api::expr::detail
