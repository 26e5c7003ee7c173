// Reads and writes ggml's blocks. Their halves are little-endian, and may lie at any address.
#include "expr/weights/segment.hpp"

#include <cstring>

namespace libsteel::api::expr::detail {
namespace {

using Bytes = const std::uint8_t* __restrict;

std::uint16_t half_at(Bytes bytes) { return bytes[0] | bytes[1] << 8; }

/// The low halves of `Count` bytes come first, and their high halves next.
template <int Count>
void split_nibbles(Bytes bytes, std::uint8_t* __restrict quants) {
  for (int i = 0; i < Count; ++i) {
    quants[i] = bytes[i] & 15;
    quants[Count + i] = bytes[i] >> 4;
  }
}

/// A scale, a minimum in Q4_1, and 32 quants.
void read_small(Format format, Bytes block, int group, Segment& to) {
  to.scales[group] = half_at(block);
  if (format == Format::q4_1) to.minima[group] = half_at(block + 2);
  if (format == Format::q8_0)
    std::memcpy(to.quants + 32 * group, block + 2, 32);
  else
    split_nibbles<16>(block + (format == Format::q4_1 ? 4 : 2), to.quants + 32 * group);
}

/// Two factors, 12 bytes of 6-bit scales and minima, 32 bytes of fifth bits in Q5_K, and 128 bytes of nibbles.
void read_q4_k_or_q5_k(bool has_fifth_bits, Bytes block, Segment& to) {
  to.scale_factor = half_at(block);
  to.minimum_factor = half_at(block + 2);
  for (int i = 0; i < 4; ++i) {
    // The last four groups have their top two bits above those of the first four.
    const int scale = block[4 + i], minimum = block[8 + i], nibbles = block[12 + i];
    to.scales[i] = scale & 63;
    to.minima[i] = minimum & 63;
    to.scales[4 + i] = (scale >> 6) * 16 + (nibbles & 15);
    to.minima[4 + i] = (minimum >> 6) * 16 + (nibbles >> 4);
    split_nibbles<32>(block + (has_fifth_bits ? 48 : 16) + 32 * i, to.quants + 64 * i);
  }
  for (int group = 0; has_fifth_bits && group < 8; ++group)
    for (int i = 0; i < 32; ++i) to.quants[32 * group + i] |= (block[16 + i] >> group & 1) << 4;
}

/// 128 bytes of nibbles, 64 of the top two bits, 16 scales, and the factor.
void read_q6_k(Bytes block, Segment& to) {
  split_nibbles<64>(block, to.quants);
  split_nibbles<64>(block + 64, to.quants + 128);
  for (int run = 0; run < 8; ++run)
    for (int i = 0; i < 32; ++i) to.quants[32 * run + i] |= (block[128 + run / 4 * 32 + i] >> run % 4 * 2 & 3) << 4;
  for (int group = 0; group < 16; ++group) to.scales[group] = block[192 + group];
  to.scale_factor = half_at(block + 208);
}

// Each of these undoes the one above of its name, in a block of zeros.

void put_half(std::uint8_t* bytes, std::uint16_t half) {
  bytes[0] = static_cast<std::uint8_t>(half);
  bytes[1] = static_cast<std::uint8_t>(half >> 8);
}

void join_nibbles(int count, Bytes quants, std::uint8_t* bytes) {
  for (int i = 0; i < count; ++i) bytes[i] = static_cast<std::uint8_t>((quants[i] & 15) | quants[count + i] << 4);
}

void write_small(Format format, const Segment& from, int group, std::uint8_t* block) {
  put_half(block, from.scales[group]);
  if (format == Format::q4_1) put_half(block + 2, from.minima[group]);
  if (format == Format::q8_0)
    std::memcpy(block + 2, from.quants + 32 * group, 32);
  else
    join_nibbles(16, from.quants + 32 * group, block + (format == Format::q4_1 ? 4 : 2));
}

void write_q4_k_or_q5_k(bool has_fifth_bits, const Segment& from, std::uint8_t* block) {
  put_half(block, from.scale_factor);
  put_half(block + 2, from.minimum_factor);
  for (int i = 0; i < 4; ++i) {
    block[4 + i] = from.scales[i] | from.scales[4 + i] / 16 << 6;
    block[8 + i] = from.minima[i] | from.minima[4 + i] / 16 << 6;
    block[12 + i] = (from.scales[4 + i] & 15) | from.minima[4 + i] << 4;
    join_nibbles(32, from.quants + 64 * i, block + (has_fifth_bits ? 48 : 16) + 32 * i);
  }
  for (int at = 0; has_fifth_bits && at < 256; ++at) block[16 + at % 32] |= from.quants[at] >> 4 << at / 32;
}

void write_q6_k(const Segment& from, std::uint8_t* block) {
  join_nibbles(64, from.quants, block);
  join_nibbles(64, from.quants + 128, block + 64);
  for (int at = 0; at < 256; ++at) block[128 + at / 128 * 32 + at % 32] |= from.quants[at] >> 4 << at / 32 % 4 * 2;
  for (int group = 0; group < 16; ++group) block[192 + group] = static_cast<std::uint8_t>(from.scales[group]);
  put_half(block + 208, from.scale_factor);
}

}  // namespace

Block block_of(Format format) {
  static constexpr Block all[] = {{1, 2},   {1, 1},   {1, 2},     {1, 4},     {32, 18},
                                  {32, 20}, {32, 34}, {256, 144}, {256, 176}, {256, 210}};
  return all[static_cast<int>(format)];
}

void read_blocks(Format format, const std::byte* blocks, int columns, Segment& to) {
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(blocks);
  const Block block = block_of(format);
  if (block.columns == 1) {
    std::memcpy(to.quants, bytes, columns * block.bytes);
  } else if (block.columns == 32) {
    for (int group = 0; group < columns / 32; ++group) read_small(format, bytes + group * block.bytes, group, to);
  } else if (format == Format::q6_k) {
    read_q6_k(bytes, to);
  } else {
    read_q4_k_or_q5_k(format == Format::q5_k, bytes, to);
  }
}

void write_blocks(Format format, const Segment& from, int columns, std::byte* blocks) {
  auto* const bytes = reinterpret_cast<std::uint8_t*>(blocks);
  const Block block = block_of(format);
  std::memset(bytes, 0, columns / block.columns * block.bytes);
  if (block.columns == 1) {
    std::memcpy(bytes, from.quants, columns * block.bytes);
  } else if (block.columns == 32) {
    for (int group = 0; group < columns / 32; ++group) write_small(format, from, group, bytes + group * block.bytes);
  } else if (format == Format::q6_k) {
    write_q6_k(from, bytes);
  } else {
    write_q4_k_or_q5_k(format == Format::q5_k, from, bytes);
  }
}

}  // namespace libsteel::api::expr::detail
