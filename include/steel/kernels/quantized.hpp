// Products of a matrix of ggml's blocks and a vector, which add to their sums.
//
// Sixteen rows go together, each in its own two lanes. Then a block's scales are one vector, and nothing is added
// across lanes until the end. A DMA can bring the rows that close, in panels of four bytes; else the core does.
#pragma once

#include <steel/kernels/conversions.hpp>

namespace steel_kernels {

template <int Bits>
class QuantizedBand {
 public:
  static constexpr int rows = 16, block_bytes = 2 + 4 * Bits;
  /// The blocks of each row that are set out at a time.
  static constexpr int chunk = 32 / Bits, chunk_bytes = (chunk * block_bytes + 15) / 16 * 16;
  using Panel = aie::vector<uint8, 4 * rows>;

  /// Takes the chunk's next panel.
  STEEL_KERNEL_INLINE static void set_out(uint8* to, const Panel& panel) {
    // Each part of the result has two weights of each row.
    if constexpr (Bits == 4) aie::store_v(to, aie::transpose(panel, rows, 4));
    if constexpr (Bits == 8)
      aie::store_v(to, aie::transpose(panel.template cast_to<uint16>(), rows, 2).template cast_to<uint8>());
  }

  /// Multiplies the chunk's `blocks`, which are set out in `planes`.
  template <class Count>
  STEEL_KERNEL_INLINE void add(const uint8* planes, const bfloat16* x, Count blocks) {
    alignas(aie::vector_decl_align) bfloat16 paired[Bits == 4 ? chunk * 32 : 1];
    const auto* pairs = reinterpret_cast<const Pair*>(Bits == 4 ? paired : x);
    if constexpr (Bits == 4) {
      // A byte holds weights i and i + 16.
      transform<32>(
          blocks * 32, [](const Halves<32>& v) STEEL_KERNEL_FLAT { return aie::transpose(v, 2, 16); }, paired, x);
    }
    repeat(blocks, [&]() STEEL_KERNEL_FLAT {
      Sums<32> chains[2] = {no_sums<32>(), no_sums<32>()};
      unroll<16>([&](int i) STEEL_KERNEL_FLAT {
        const Halves<32> factors = aie::broadcast<int32, rows>(pairs[i]).template cast_to<bfloat16>();
        chains[i % 2] = add_finite_product(chains[i % 2], quants(planes + 2 * rows + i * Bits * rows / 4), factors);
      });
      const Reals<32> halves = reals(aie::add(chains[0], chains[1]));
      const Reals<rows> dots = aie::add(aie::filter_even(halves), aie::filter_odd(halves));
      sums_ = aie::add(sums_, add_product(no_sums<rows>(), terms(dots), terms(scales(planes))));
      planes += block_bytes * rows;
      pairs += 16;
    });
  }

  STEEL_KERNEL_INLINE void add_to(float* sums) const {
    aie::store_v(sums, reals(aie::add(sums_, aie::load_v<rows>(sums))));
  }

 private:
  using Pair [[gnu::may_alias]] = int32;

  STEEL_KERNEL_INLINE static Halves<32> quants(const uint8* plane) {
    if constexpr (Bits == 4) {
      return nibbles_less_8(aie::load_v<rows>(plane));
    } else {
      return rounded(whole_to_sums(aie::load_v<32>(plane).template cast_to<int8>()));
    }
  }

  STEEL_KERNEL_INLINE static Reals<rows> scales(const uint8* planes) {
    const aie::vector<uint8, 32> bytes = aie::load_v<32>(planes);
    return from_ieee_halves((Bits == 4 ? aie::transpose(bytes, 2, rows) : bytes).template cast_to<uint16>());
  }

  Sums<rows> sums_ = no_sums<rows>();
};

/// Calls `set_out(planes, first block, blocks)` and multiplies, for each chunk of a band.
template <int Bits, int K, class SetOut>
STEEL_KERNEL_INLINE void add_band(const bfloat16* x, float* sums, SetOut set_out) {
  using Band = QuantizedBand<Bits>;
  constexpr int blocks = K / 32, chunk = Band::chunk;
  alignas(aie::vector_decl_align) uint8 planes[Band::chunk_bytes * Band::rows];
  Band band;
  int first = 0;
  repeat(exactly<(blocks + chunk - 1) / chunk>, [&]() STEEL_KERNEL_FLAT {
    const auto step = [&](auto count) STEEL_KERNEL_FLAT {
      set_out(planes, first, count);
      band.add(planes, x + 32 * first, count);
    };
    if constexpr (blocks % chunk == 0) step(exactly<chunk>);
    if constexpr (blocks % chunk != 0) step(blocks - first < chunk ? blocks - first : chunk);
    first += chunk;
  });
  band.add_to(sums);
}

/// The matrix lies in panels of four bytes, and `K` is a multiple of 64.
template <int Bits, int M, int K>
void matvec_quantized_panels(const uint8* __restrict panels, const bfloat16* __restrict x, float* __restrict sums) {
  using Band = QuantizedBand<Bits>;
  event0();
  repeat(exactly<M / Band::rows>, [&]() STEEL_KERNEL_FLAT {
    const uint8* from = panels;
    add_band<Bits, K>(x, sums, [&](uint8* planes, int /*first*/, int blocks) STEEL_KERNEL_FLAT {
      repeat(blocks * Band::block_bytes / 4, [&]() STEEL_KERNEL_FLAT {
        Band::set_out(planes, aie::load_v<64>(from));
        from += 4 * M;
        planes += 64;
      });
    });
    panels += 4 * Band::rows;
    sums += Band::rows;
  });
  event1();
}

/// The matrix is row-major. The core makes the panels: it interleaves four rows, and then four of those.
template <int Bits, int M, int K>
void matvec_quantized(const uint8* __restrict blocks, const bfloat16* __restrict x, float* __restrict sums) {
  using Band = QuantizedBand<Bits>;
  constexpr int pitch = K / 32 * Band::block_bytes, last = (M * pitch - 1) & -64, quads = Band::chunk_bytes / 16;
  int band = 0;
  event0();
  repeat(exactly<M / Band::rows>, [&]() STEEL_KERNEL_FLAT {
    add_band<Bits, K>(x, sums, [&](uint8* planes, int first, int /*blocks*/) STEEL_KERNEL_FLAT {
      int offset = band + first * Band::block_bytes;
      auto* words = reinterpret_cast<int32*>(planes);
      const auto four_rows = [&](int32* to) STEEL_KERNEL_FLAT {
        unroll<(quads + 3) / 4>([&](auto window) STEEL_KERNEL_FLAT {
          Words<16> four[4];
          unroll<4>([&](int row) STEEL_KERNEL_FLAT {
            const int start = offset + row * pitch;
            // Only a vector that may lie past the matrix is checked.
            const auto vector = [&](int ahead) STEEL_KERNEL_FLAT {
              const int at = (start & -64) + ahead;
              return aie::load_v<64>(ahead <= (3 - row) * pitch ? blocks + (start & -64) + ahead
                                                                : blocks + (at < last ? at : last));
            };
            four[row] = aie::shuffle_down_fill(vector(64 * window), vector(64 * window + 64), start & 63)
                            .template cast_to<int32>();
          });
          interleave(four, 1);
          unroll<4>([&](int quad) STEEL_KERNEL_FLAT {
            if (4 * window + quad < quads) aie::store_v(to + (4 * window + quad) * 64, four[quad]);
          });
        });
        offset += 4 * pitch;
      };
      sweep<16>(exactly<64>, four_rows, words);
      const auto four_panels = [&](int32* at) STEEL_KERNEL_FLAT {
        Words<16> four[4];
        unroll<4>([&](int i) STEEL_KERNEL_FLAT { four[i] = aie::load_v<16>(at + 16 * i); });
        interleave(four, 4);
        unroll<4>([&](int i) STEEL_KERNEL_FLAT {
          Band::set_out(reinterpret_cast<uint8*>(at + 16 * i), four[i].template cast_to<uint8>());
        });
      };
      sweep<64>(exactly<64 * quads>, four_panels, words);
    });
    band += Band::rows * pitch;
    sums += Band::rows;
  });
  event1();
}

}  // namespace steel_kernels
