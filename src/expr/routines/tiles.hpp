#pragma once

#include "expr/routines/routines.hpp"
#include "expr/weights/half.hpp"
#include "expr/weights/segment.hpp"

#include <Eigen/Core>
#include <bit>
#include <cstring>

/// Decodes a tile of <steel/kernels/packing.hpp>. Only routines.cpp includes this; see loops.hpp.
namespace libsteel::api::expr::detail {
namespace {

using Bytes = const std::uint8_t* __restrict;

std::uint16_t half_at(Bytes section, int index) {
  std::uint16_t half = 0;
  std::memcpy(&half, section + 2 * index, 2);
  return half;
}

void decode_plain(Format format, Bytes unit, float* __restrict to) {
  if (format == Format::f32) {
    std::memcpy(to, unit, tile_size * sizeof(float));
  } else if (format == Format::bf16) {
    for (int i = 0; i < tile_size; ++i) to[i] = std::bit_cast<float>(std::uint32_t{half_at(unit, i)} << 16);
  } else if (format == Format::f16) {
    for (int i = 0; i < tile_size; ++i) to[i] = from_half(half_at(unit, i));
  } else {
    for (int i = 0; i < tile_size; ++i) to[i] = static_cast<std::int8_t>(unit[i]);
  }
}

template <Format Which>
void unpack_quants(Bytes unit, int tile, std::int8_t* __restrict to) {
  constexpr Packing packing = packing_of(Which);
  if (packing.bits == 8) return (void)std::memcpy(to, unit + tile_size * tile, tile_size);
  Bytes nibbles = unit + tile_size / 2 * tile;
  for (int i = 0; i < tile_size / 2; ++i) {
    to[2 * i] = static_cast<std::int8_t>(nibbles[i] & 15);
    to[2 * i + 1] = static_cast<std::int8_t>(nibbles[i] >> 4);
  }
  constexpr int high = packing.bits - 4, blocks = packing.group / 8;
  for (int block = 0; high > 0 && block < 8; ++block) {
    Bytes tops = unit + packing.tops + (8 * tile + block) / blocks * 32;
    for (int i = 0; i < 32; ++i) {
      const int both = tops[i] >> block % blocks * high, mask = (1 << high) - 1;
      to[64 * block + 2 * i] |= static_cast<std::int8_t>((both & mask) << 4);
      to[64 * block + 2 * i + 1] |= static_cast<std::int8_t>(both & mask << 4);
    }
  }
}

template <Format Which>
void decode_groups(Bytes unit, int tile, float* __restrict to) {
  static constexpr Packing packing = packing_of(Which);
  std::int8_t quants[tile_size];
  unpack_quants<Which>(unit, tile, quants);
  constexpr int groups = 64 / packing.group, count = 8 * groups;
  const int set = tile % (packing.band / 8);
  const auto read = [&](int section, int first_factor, float* __restrict numbers) {
    if constexpr (packing.has_factors) {
      float factors[8];
      for (int row = 0; row < 8; ++row) factors[row] = from_half(half_at(unit + packing.factors, first_factor + row));
      for (int i = 0; i < count; ++i) numbers[i] = static_cast<std::int8_t>(unit[section + count * tile + i]);
      Eigen::Array<float, 8, groups>::Map(numbers).colwise() *= Eigen::Array<float, 8, 1>::Map(factors);
    } else {
      for (int i = 0; i < count; ++i) numbers[i] = from_half(half_at(unit + section, count * tile + i));
    }
  };
  float scales[count], minima[count];
  read(packing.scales, 8 * set, scales);
  if constexpr (packing.has_minima) read(packing.minima, packing.band + 8 * set, minima);

  for (int i = 0; i < tile_size; ++i) to[i] = static_cast<std::int8_t>(quants[i] - zero_point(Which));
  using Column = Eigen::Array<float, 8, 1>;
  for (int group = 0; group < groups; ++group) {
    const Column scale = Column::Map(scales + 8 * group);
    for (int i = 0; i < packing.group; ++i, to += 8) {
      auto column = Column::Map(to);
      if constexpr (!packing.has_minima)
        column *= scale;
      else if constexpr (packing.has_factors)
        column = column * scale - Column::Map(minima + 8 * group);
      else
        column = column * scale + Column::Map(minima + 8 * group);
    }
  }
}

void decode_tile(Format format, const std::uint8_t* unit, int tile, float* to) {
  switch (format) {
    case Format::q4_0:
      return decode_groups<Format::q4_0>(unit, tile, to);
    case Format::q4_1:
      return decode_groups<Format::q4_1>(unit, tile, to);
    case Format::q8_0:
      return decode_groups<Format::q8_0>(unit, tile, to);
    case Format::q4_k:
      return decode_groups<Format::q4_k>(unit, tile, to);
    case Format::q5_k:
      return decode_groups<Format::q5_k>(unit, tile, to);
    case Format::q6_k:
      return decode_groups<Format::q6_k>(unit, tile, to);
    default:
      return decode_plain(format, unit, to);
  }
}

}  // namespace
}  // namespace libsteel::api::expr::detail
