#pragma once

#include <steel/target/registers.hpp>

#include <array>
#include <cstdint>

/// Buffer descriptors: their fields, and the bits that each kind of tile keeps them in.
namespace libsteel::hw {

/// A descriptor in true values: steps and the iteration count are not reduced by one, and lock values are signed.
/// Lengths and steps count words. Dimension 0 is the innermost; a wrap of 0 never wraps.
struct Descriptor {
  using Value = std::int64_t;

  Value length = 0;
  Value word_address = 0;  ///< as the DMA sees it; on a shim, the low 30 bits
  Value address_high = 0;  ///< shim: bits 47 to 32 of the byte address
  Value step[4] = {1, 1, 1, 1};
  Value wrap[3] = {};
  Value pad_before[3] = {};
  Value pad_after[3] = {};
  Value iteration_step = 1, iteration_count = 1, iteration_current = 0;
  Value packet_enable = 0, packet_type = 0, packet_id = 0, out_of_order_id = 0;
  Value acquire_enable = 0, acquire_id = 0, acquire_value = 0;
  Value release_id = 0, release_value = 0;
  Value valid = 0, use_next = 0, next = 0;
  Value suppress_tlast = 0, compression = 0;
  Value burst = 0, secure = 0, qos = 0, cache = 0, smid = 0;

  friend constexpr bool operator==(const Descriptor&, const Descriptor&) = default;
};

using DescriptorWords = std::array<std::uint32_t, 8>;

enum class Coding : std::uint8_t { plain, less_one, twos_complement };

/// Calls `visit(name, value, field, coding)` for each field that tiles of `kind` have.
constexpr void for_each_field(TileKind kind, auto& bd, auto&& visit) {
  const auto row = [&](const char* name, auto& value, Field compute, Field memory, Field shim,
                       Coding coding = Coding::plain) {
    const Field by_kind[] = {shim, memory, compute};
    if (const Field field = by_kind[static_cast<int>(kind)]; field.width() > 0) visit(name, value, field, coding);
  };
  row("length", bd.length, {13, 0, 0}, {16, 0, 0}, {31, 0, 0});
  row("word_address", bd.word_address, {27, 14, 0}, {18, 0, 1}, {31, 2, 1});
  row("address_high", bd.address_high, {}, {}, {15, 0, 2});
  row("step0", bd.step[0], {12, 0, 2}, {16, 0, 2}, {19, 0, 3}, Coding::less_one);
  row("wrap0", bd.wrap[0], {20, 13, 3}, {26, 17, 2}, {29, 20, 3});
  row("step1", bd.step[1], {25, 13, 2}, {16, 0, 3}, {19, 0, 4}, Coding::less_one);
  row("wrap1", bd.wrap[1], {28, 21, 3}, {26, 17, 3}, {29, 20, 4});
  row("step2", bd.step[2], {12, 0, 3}, {16, 0, 4}, {19, 0, 5}, Coding::less_one);
  row("wrap2", bd.wrap[2], {}, {26, 17, 4}, {});
  row("step3", bd.step[3], {}, {16, 0, 5}, {}, Coding::less_one);
  row("iteration_step", bd.iteration_step, {12, 0, 4}, {16, 0, 6}, {19, 0, 6}, Coding::less_one);
  row("iteration_count", bd.iteration_count, {18, 13, 4}, {22, 17, 6}, {25, 20, 6}, Coding::less_one);
  row("iteration_current", bd.iteration_current, {24, 19, 4}, {28, 23, 6}, {31, 26, 6});
  row("pad_before0", bd.pad_before[0], {}, {31, 26, 1}, {});
  row("pad_before1", bd.pad_before[1], {}, {31, 27, 3}, {});
  row("pad_before2", bd.pad_before[2], {}, {30, 27, 4}, {});
  row("pad_after0", bd.pad_after[0], {}, {22, 17, 5}, {});
  row("pad_after1", bd.pad_after[1], {}, {27, 23, 5}, {});
  row("pad_after2", bd.pad_after[2], {}, {31, 28, 5}, {});
  row("packet_enable", bd.packet_enable, {30, 30, 1}, {31, 31, 0}, {30, 30, 2});
  row("packet_type", bd.packet_type, {18, 16, 1}, {30, 28, 0}, {18, 16, 2});
  row("packet_id", bd.packet_id, {23, 19, 1}, {27, 23, 0}, {23, 19, 2});
  row("out_of_order_id", bd.out_of_order_id, {29, 24, 1}, {22, 17, 0}, {29, 24, 2});
  row("acquire_id", bd.acquire_id, {3, 0, 5}, {7, 0, 7}, {3, 0, 7});
  row("acquire_value", bd.acquire_value, {11, 5, 5}, {14, 8, 7}, {11, 5, 7}, Coding::twos_complement);
  row("acquire_enable", bd.acquire_enable, {12, 12, 5}, {15, 15, 7}, {12, 12, 7});
  row("release_id", bd.release_id, {16, 13, 5}, {23, 16, 7}, {16, 13, 7});
  row("release_value", bd.release_value, {24, 18, 5}, {30, 24, 7}, {24, 18, 7}, Coding::twos_complement);
  row("valid", bd.valid, {25, 25, 5}, {31, 31, 7}, {25, 25, 7});
  row("use_next", bd.use_next, {26, 26, 5}, {19, 19, 1}, {26, 26, 7});
  row("next", bd.next, {30, 27, 5}, {25, 20, 1}, {30, 27, 7});
  row("suppress_tlast", bd.suppress_tlast, {31, 31, 5}, {31, 31, 2}, {31, 31, 7});
  row("compression", bd.compression, {31, 31, 1}, {31, 31, 4}, {});
  row("burst", bd.burst, {}, {}, {31, 30, 4});
  row("secure", bd.secure, {}, {}, {30, 30, 3});
  row("qos", bd.qos, {}, {}, {23, 20, 5});
  row("cache", bd.cache, {}, {}, {27, 24, 5});
  row("smid", bd.smid, {}, {}, {31, 28, 5});
}

/// Law: `decode(kind, encode(kind, bd)) == bd` exactly when every value fits its field.
constexpr DescriptorWords encode(TileKind kind, const Descriptor& bd) {
  DescriptorWords words{};
  for_each_field(kind, bd, [&](const char*, Descriptor::Value value, Field field, Coding coding) {
    words[static_cast<unsigned>(field.word)] |= field.put(coding == Coding::less_one ? value - 1 : value);
  });
  return words;
}

constexpr Descriptor decode(TileKind kind, const DescriptorWords& words) {
  Descriptor bd;
  for_each_field(kind, bd, [&](const char*, Descriptor::Value& value, Field field, Coding coding) {
    value = field.get(words[static_cast<unsigned>(field.word)]);
    if (coding == Coding::less_one) ++value;
    if (coding == Coding::twos_complement && value >> (field.width() - 1) != 0)
      value -= std::int64_t{1} << field.width();
  });
  return bd;
}

/// The code of the longest burst that a shim has.
constexpr int longest_burst(Generation generation) { return generation == Generation::npu1 ? 2 : 3; }

}  // namespace libsteel::hw
