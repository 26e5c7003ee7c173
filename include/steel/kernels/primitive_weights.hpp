// The primitives that turn packed weights into the right operand of a product, in bfloat16.
#pragma once

#include <steel/kernels/conversions.hpp>
#include <steel/kernels/packing.hpp>
#include <steel/kernels/primitive.hpp>

namespace steel_kernels::engine {

/// For the formats without scales, whose order is right already. It takes a multiple of 16 vectors.
template <Format F>
void decode_numbers(bfloat16* __restrict to, const uint8* __restrict from, int vectors) {
  const auto one = [](bfloat16* y, const uint8* x) STEEL_KERNEL_FLAT {
    const auto load = [&]<class T>(T) STEEL_KERNEL_FLAT { return aie::load_v<lanes>(reinterpret_cast<const T*>(x)); };
    if constexpr (F == Format::int8) aie::store_v(y, converted<bfloat16>(load(int8{})));
    if constexpr (F == Format::f16) aie::store_v(y, ieee_halves_rounded(load(uint16{})));
    if constexpr (F == Format::f32) aie::store_v(y, as<bfloat16>(load(float{})));
  };
  constexpr int together = 16, bytes = lanes * packing_of(F).bits / 8;
  times_over(vectors / together, [&]() STEEL_KERNEL_FLAT {
    repeat(exactly<together>, [&]() STEEL_KERNEL_FLAT {
      one(to, from);
      to += lanes;
      from += bytes;
    });
  });
}

/// One slice of a unit of quantized weights. Each is its quant times a scale that is rounded to bfloat16, plus an
/// offset.
template <Format F>
class Slice {
  static constexpr Packing packing = packing_of(F);
  static constexpr int weights = 16 * 64, groups = weights / packing.group, middle = 1 << (packing.bits - 1);

 public:
  STEEL_KERNEL_INLINE Slice(const uint8* unit, int slice) : unit_(unit), slice_(slice) {}

  /// Its second set of rows goes `set_stride` bytes behind its first.
  STEEL_KERNEL_INLINE void decode(bfloat16* first_set, int set_stride) const {
    alignas(line) bfloat16 scales[groups];
    alignas(line) float offsets[groups];
    unroll<groups / lanes>([&](int part) STEEL_KERNEL_FLAT {
      const Sums<lanes> scale = numbers(packing.scales, part, 0);
      aie::store_v(scales + part * lanes, rounded(scale));
      if constexpr (packing.bits < 8) aie::store_v(offsets + part * lanes, reals(offset(scale, part)));
    });
    const uint8* quants = unit_ + slice_ * (packing.bits == 8 ? weights : weights / 2);
    const uint8* tops = unit_ + packing.tops + slice_ * (weights * (packing.bits - 4) / 8);
    unsigned done = 0;
    const auto eight_groups = [&](const bfloat16* scale, const float* offset) STEEL_KERNEL_FLAT {
      bfloat16* to = moved(first_set, done / (weights / 2) * set_stride) + done % (weights / 2);
      done += 8 * packing.group;
      const Halves<lanes> factor = aie::load_v<8>(scale).template grow_replicate<lanes>();
      unroll<packing.group / 8>([&](int block) STEEL_KERNEL_FLAT {
        if constexpr (packing.bits == 8) {
          unroll<2>([&](int half) STEEL_KERNEL_FLAT {
            const auto whole = converted<bfloat16>(aie::load_v<lanes>(quants + half * lanes).template cast_to<int8>());
            aie::store_v(to + half * lanes, rounded(add_finite_product(no_sums<lanes>(), whole, factor)));
          });
        } else {
          const Sums<lanes> start(aie::load_v<8>(offset).template grow_replicate<lanes>());
          const auto [first, second] = raised(quants, tops, block);
          aie::store_v(to, rounded(add_finite_product(start, first.template cast_to<bfloat16>(), factor)));
          aie::store_v(to + lanes, rounded(add_finite_product(start, second.template cast_to<bfloat16>(), factor)));
        }
        quants += packing.bits == 8 ? 64 : 32;
        to += 64;
      });
      tops += 32;
    };
    sweep<8>(exactly<groups>, eight_groups, +scales, +offsets);
  }

 private:
  /// A block's 64 quants, each plus 128: the bfloat16 numbers from there on are the integers, with a high byte of 0x43.
  STEEL_KERNEL_INLINE static auto raised(const uint8* nibbles, const uint8* tops, int block) {
    const auto unpacked = [](const uint8* at)
                              STEEL_KERNEL_FLAT { return aie::unpack(aie::load_v<32>(at).cast_to<uint4>()); };
    aie::vector<uint8, 64> quants = unpacked(nibbles);
    if constexpr (packing.bits > 4) {
      // The multiplier moves the high bits to their place, as it has time to spare.
      constexpr int high = packing.bits - 4;
      const auto own = aie::bit_and(static_cast<uint8>(((1 << high) - 1) << high * block), unpacked(tops));
      quants = aie::bit_or(quants, aie::mul(own, static_cast<uint8>(16 >> high * block)).template to_vector<uint8>());
    }
    return aie::interleave_zip(quants, aie::broadcast<uint8, 64>(0x43), 1);
  }

  /// A vector of the slice's scales or minima, times the first or the second factors if it has any.
  [[nodiscard]] STEEL_KERNEL_INLINE Sums<lanes> numbers(int section, int part, int which) const {
    const int first = slice_ * groups + part * lanes;
    if constexpr (!packing.has_factors) {
      return Sums<lanes>(
          from_ieee_halves(aie::load_v<lanes>(reinterpret_cast<const uint16*>(unit_ + section) + first)));
    } else {
      const Reals<lanes> both =
          from_ieee_halves(aie::load_v<lanes>(reinterpret_cast<const uint16*>(unit_ + packing.factors)));
      const Reals<16> rows = both.extract<16>(which);
      const auto doubled = aie::interleave_zip(rows, rows, 8);
      const Reals<lanes> factors = aie::concat(groups == lanes || part == 0 ? doubled.first : doubled.second,
                                               groups == lanes || part == 1 ? doubled.second : doubled.first);
      const auto bytes = aie::load_v<lanes>(unit_ + section + first).template cast_to<int8>();
      return add_product(no_sums<lanes>(), converted<bfloat16>(bytes), terms(factors));
    }
  }

  /// It is exact for the middle quant, so that the scale's rounding moves no weight by much.
  [[nodiscard]] STEEL_KERNEL_INLINE Sums<lanes> offset(const Sums<lanes>& scale, int part) const {
    Sums<lanes> sum = add_finite_product(no_sums<lanes>(), rounded(scale), all<bfloat16, lanes>(-128 - middle));
    if constexpr (packing.has_minima) {
      sum = add_product(sum, split(scale), all<bfloat16, lanes>(middle));
      const Sums<lanes> minimum = numbers(packing.minima, part, 1);
      sum = packing.has_factors ? aie::sub(sum, minimum) : aie::add(sum, minimum);
    }
    return sum;
  }

  const uint8* unit_;
  int slice_;
};

/// Some adjacent slices of each band, from slice `first` of its first unit on.
template <Format F>
void decode_slices(bfloat16* __restrict to, const uint8* __restrict from, int bands, int band_stride, int first,
                   int slices) {
  constexpr unsigned of_unit = packing_of(F).depth / 64, set_bytes = 8 * 64 * 2;
  const auto band = [&](bfloat16* y, const uint8* units) STEEL_KERNEL_FLAT {
    unsigned slice = first;
    const auto one = [&](bfloat16* at) STEEL_KERNEL_FLAT {
      Slice<F>(units + slice / of_unit * packing_of(F).unit_bytes, slice % of_unit).decode(at, slices * set_bytes);
      ++slice;
    };
    walk(slices, one, Walk{y, set_bytes});
  };
  walk(bands, band, Walk{to, 2 * slices * int{set_bytes}}, Walk{from, band_stride});
}

}  // namespace steel_kernels::engine
