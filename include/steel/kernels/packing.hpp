// How weights lie in the device's memory. The host, which packs them, and the cores both include this file.
//
// A matrix has a row for each output. It is cut into bands of `band` rows, which lie one after the other, and each band
// into units of `depth` columns, which do too. Zeros fill the last band and each band's last unit.
//
// A unit's weights go by slices of 64 columns, within a slice by sets of 8 rows, then by column, and last by row. So
// each 64 of them are the right operand of one matrix product. A unit has these sections, if its format needs them:
//
//   quants     the weights; or, two to a byte with the earlier in the low half, the low 4 bits of each
//   tops       the higher bits, two half-bytes to a byte again. A group's blocks of 64 weights share 64 half-bytes,
//              each of which has the bits of one weight from each block, the first block's lowest
//   scales     one for each `group` columns of a row: by slice, then set of 8 rows, then group, and last by row
//   minima     the same
//   factors    an IEEE half for each row, by which its scales are multiplied; then the same for its minima
//
// Scales and minima are IEEE halves, or bytes where there are factors. Every number is that of ggml's block.
#pragma once

namespace steel_kernels {

/// How `Weights` are stored. All but `bf16` and `int8` are ggml's types of those names.
enum class Format : unsigned char { bf16, int8, f16, f32, q4_0, q4_1, q8_0, q4_k, q5_k, q6_k };

struct Packing {
  int bits;
  int group = 0;  ///< 0 if the weights have no scales
  bool has_minima = false;
  bool has_factors = false;

  int band = group > 0 ? 16 : 8;
  int depth = has_factors ? 256 : 64;

  // Where the sections start in a unit, in bytes.
  int tops = band * depth * (bits == 5 || bits == 6 ? 4 : bits) / 8;
  int scales = band * depth * bits / 8;
  int minima = scales + (group > 0 ? band * depth / group * (has_factors ? 1 : 2) : 0);
  int factors = has_minima ? 2 * minima - scales : minima;
  int unit_bytes = factors + (has_factors ? 64 : 0);
};

constexpr Packing packing_of(Format format) {
  constexpr Packing all[] = {{16},
                             {8},
                             {16},
                             {32},
                             {4, 32},
                             {4, 32, true},
                             {8, 32},
                             {4, 32, true, true},
                             {5, 32, true, true},
                             {6, 16, false, true}};
  return all[static_cast<int>(format)];
}

/// Of one band of a matrix with so many columns.
constexpr long long band_bytes(const Packing& packing, long long columns) {
  return (columns + packing.depth - 1) / packing.depth * packing.unit_bytes;
}
constexpr long long packed_bytes(const Packing& packing, long long rows, long long columns) {
  return (rows + packing.band - 1) / packing.band * band_bytes(packing, columns);
}

}  // namespace steel_kernels
