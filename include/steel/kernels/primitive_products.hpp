// The primitives of matrix products.
//
// Their matrices lie in blocks of 8 x 8, each row-major. The left operand and the sums go by sets of 8 rows, and within
// a set from left to right. The right operand goes by sets of 8 columns, and within a set from top to bottom.
#pragma once

#include <steel/kernels/primitive.hpp>

namespace steel_kernels::engine {

inline constexpr int block = 64;

/// From rows to blocks. Each set of 8 rows has `lines` lines, and the strides say where its blocks go.
template <class T>
void tile(int32* __restrict to, const int32* __restrict from, int sets, int lines, int pitch, int set_stride,
          int block_stride) {
  constexpr int blocks = line / 8 / sizeof(T), part = 16 / blocks;
  const auto one = [&](int32* first, const int32* rows) STEEL_KERNEL_FLAT {
    Words<16> halves[2][4];
    unroll<8>([&](int row) STEEL_KERNEL_FLAT { halves[row / 4][row % 4] = aie::load_v<16>(moved(rows, row * pitch)); });
    interleave(halves[0], part);
    interleave(halves[1], part);
    unroll<4>([&](int i) STEEL_KERNEL_FLAT {
      if constexpr (sizeof(T) == 2) {
        aie::store_v(moved(first, i * block_stride), halves[0][i]);
        aie::store_v(moved(first, i * block_stride) + 16, halves[1][i]);
      } else {
        const auto two = aie::interleave_zip(halves[0][i], halves[1][i], 8);
        aie::store_v(moved(first, 2 * i * block_stride), two.first);
        aie::store_v(moved(first, (2 * i + 1) * block_stride), two.second);
      }
    });
  };
  const auto column = [&](int32* first, const int32* rows)
                          STEEL_KERNEL_FLAT { walk(sets, one, Walk{first, set_stride}, Walk{rows, 8 * pitch}); };
  walk(lines, column, Walk{to, blocks * block_stride}, Walk{from, line});
}

/// From blocks of sums to rows without gaps. Each turn takes the next `turn_stride` bytes.
inline void untile(int32* __restrict to, const int32* __restrict sums, int sets, int pairs, int set_stride,
                   int turn_stride, Turn turn) {
  const int pitch = pairs * line;
  const auto one = [&](int32* rows, const int32* first) STEEL_KERNEL_FLAT {
    unroll<4>([&](int i) STEEL_KERNEL_FLAT {
      const auto two = aie::interleave_zip(aie::load_v<16>(first + 16 * i), aie::load_v<16>(first + block + 16 * i), 8);
      aie::store_v(moved(rows, 2 * i * pitch), two.first);
      aie::store_v(moved(rows, (2 * i + 1) * pitch), two.second);
    });
  };
  const auto set = [&](int32* rows, const int32* first)
                       STEEL_KERNEL_FLAT { walk(pairs, one, Walk{rows, line}, Walk{first, 2 * block * 4}); };
  walk(sets, set, Walk{to, 8 * pitch}, Walk{moved(sums, turn.count * turn_stride), set_stride});
}

STEEL_KERNEL_INLINE Halves<block> transposed(const bfloat16* at) {
  if constexpr (npu_generation == 2) return aie::transpose(aie::load_v<block>(at), 8, 8);
  const auto halves =
      aie::interleave_zip(aie::transpose(aie::load_v<32>(at), 4, 8), aie::transpose(aie::load_v<32>(at + 32), 4, 8), 4);
  return aie::concat(halves.first, halves.second);
}

inline void transpose_blocks(bfloat16* __restrict at, int fours) {
  const auto four = [](bfloat16* first) STEEL_KERNEL_FLAT {
    Halves<block> all[4];
    unroll<4>([&](int i) STEEL_KERNEL_FLAT { all[i] = transposed(first + i * block); });
    unroll<4>([&](int i) STEEL_KERNEL_FLAT { aie::store_v(first + i * block, all[i]); });
  };
  walk(fours, four, Walk{at, 8 * block});
}

/// Adds a product to the sums, in `Rows` by 8 at a time. It keeps `Down` by 2 of those, each in `Chains` that take
/// turns along the depth. The counts are of such groups; the depth's is of `Steps` blocks.
template <class T, class Sum, int Rows, int Down, int Chains, int Steps>
void add_product(Sum* __restrict sums, const T* __restrict a, const T* __restrict b, int downs, int acrosses,
                 int depths, int turn_stride, Turn turn) {
  using Mmul = aie::mmul<Rows, 8, 8, T, T>;
  constexpr int kept = Down * 2;
  const int run = depths * Steps * block, width = acrosses * 2 * block;
  // The i-th group of rows, in a matrix whose sets are so long.
  const auto below = [](int i, int set) { return Rows == 8 ? i * set : i * Rows * 8; };
  const auto group = [&](Sum* c, const T* left, const T* right) STEEL_KERNEL_FLAT {
    const auto place = [&](int i) STEEL_KERNEL_FLAT { return c + below(i / 2, width) + i % 2 * block; };
    Mmul chains[Chains][kept];
    unroll<kept>([&](int i) STEEL_KERNEL_FLAT { chains[0][i] = Mmul(aie::load_v<Rows * 8>(place(i))); });
    unroll<(Chains - 1) * kept>([&](int i)
                                    STEEL_KERNEL_FLAT { chains[Chains - 1][i] = Mmul(aie::zeros<Sum, Rows * 8>()); });
    times_over(depths, [&]() STEEL_KERNEL_FLAT {
      unroll<Steps>([&](int step) STEEL_KERNEL_FLAT {
        const aie::vector<T, block> columns[] = {aie::load_v<block>(right), aie::load_v<block>(right + run)};
        unroll<Down>([&](int i) STEEL_KERNEL_FLAT {
          const auto rows = aie::load_v<Rows * 8>(left + below(i, run));
          unroll<2>([&](int j) STEEL_KERNEL_FLAT { chains[step % Chains][2 * i + j].mac(rows, columns[j]); });
        });
        left += block;
        right += block;
      });
    });
    unroll<kept>([&](int i) STEEL_KERNEL_FLAT {
      auto total = chains[0][i].to_accum();
      if constexpr (Chains > 1) total = aie::add(total, chains[1][i].to_accum());
      aie::store_v(place(i), total.template to_vector<Sum>());
    });
  };
  constexpr int sets = (Rows * Down + 7) / 8, size = sizeof(T);
  const auto strip = [&](Sum* c, const T* left) STEEL_KERNEL_FLAT {
    walk(acrosses, group, Walk{c, 2 * block * 4}, Walk{left, 0}, Walk{b, 2 * run * size});
  };
  walk(downs, strip, Walk{moved(sums, turn.count * turn_stride), sets * width * 4}, Walk{a, sets * run * size});
}

/// The same for int32, which no matrix unit multiplies. Both operands are row-major.
inline void add_word_product(int32* __restrict sums, const Counter* __restrict a, const int32* __restrict b, int rows,
                             int lines, int depth, int turn_stride, Turn turn) {
  sums = moved(sums, turn.count * turn_stride);
  unsigned row = 0;
  const auto one_row = [&](const Counter* left) STEEL_KERNEL_FLAT {
    const auto part = [&](int32* c, const int32* right) STEEL_KERNEL_FLAT {
      Words<16> total = aie::concat(aie::load_v<8>(c), aie::load_v<8>(c + block));
      const auto step = [&](const Counter* x, const int32* w) STEEL_KERNEL_FLAT {
        total =
            aie::add(total, aie::mul(aie::broadcast<int32, 16>(*x), aie::load_v<16>(w)).template to_vector<int32>());
      };
      walk(depth, step, Walk{left, 4}, Walk{right, lines * line});
      unroll<2>([&](int half) STEEL_KERNEL_FLAT { aie::store_v(c + half * block, total.extract<8>(half)); });
    };
    walk(lines, part, Walk{sums + row / 8 * lines * 2 * block + row % 8 * 8, 2 * block * 4}, Walk{b, line});
    ++row;
  };
  walk(rows, one_row, Walk{a, 4 * depth});
}

#if __AIE_ARCH__ == 21
/// The product for one row, which npu2 does several times faster lane by lane. `a` is the plain row, and each sum is
/// left in the 8 rows of its block. It keeps 4 blocks of sums, and goes 4 blocks deep a turn.
inline void add_row_product(float* __restrict sums, const bfloat16* __restrict a, const bfloat16* __restrict b,
                            int acrosses, int depths) {
  const int run = depths * 4 * block;
  const auto group = [&](float* c, const bfloat16* left, const bfloat16* right) STEEL_KERNEL_FLAT {
    Sums<block> totals[4];
    unroll<4>([&](int i) STEEL_KERNEL_FLAT { totals[i] = Sums<block>(aie::load_v<block>(c + i * block)); });
    times_over(depths, [&]() STEEL_KERNEL_FLAT {
      // Each number of the left side is spread over a row of a block.
      const auto doubled = [](const Halves<lanes>& x, int step)
                               STEEL_KERNEL_FLAT { return aie::interleave_zip(x, x, step); };
      const auto twos = doubled(aie::load_v<lanes>(left), 1);
      left += lanes;
      unroll<2>([&](int half) STEEL_KERNEL_FLAT {
        const auto fours = doubled(half == 0 ? twos.first : twos.second, 2);
        unroll<2>([&](int quarter) STEEL_KERNEL_FLAT {
          const auto eights = doubled(quarter == 0 ? fours.first : fours.second, 4);
          unroll<4>([&](int i) STEEL_KERNEL_FLAT {
            totals[i] =
                aie::mac(totals[i], aie::concat(eights.first, eights.second), aie::load_v<block>(right + i * run));
          });
          right += block;
        });
      });
    });
    unroll<4>([&](int i) STEEL_KERNEL_FLAT { aie::store_v(c + i * block, reals(totals[i])); });
  };
  walk(acrosses, group, Walk{sums, 4 * block * 4}, Walk{a, 0}, Walk{b, 4 * run * 2});
}

/// To block floating point, whose blocks have 72 bytes. Those of a right operand must be `Transposed`.
template <bool Transposed>
void to_bfp16(bfp16ebs8* __restrict to, const bfloat16* __restrict from, int fours) {
  aie::block_vector_output_buffer_stream<bfp16ebs8, block> out(to);
  const auto four = [&](const bfloat16* first) STEEL_KERNEL_FLAT {
    unroll<4>([&](int i) STEEL_KERNEL_FLAT {
      const bfloat16* const at = first + i * block;
      out.push(Sums<block>(Transposed ? transposed(at) : aie::load_v<block>(at)).template to_vector<bfp16ebs8>());
    });
  };
  walk(fours, four, Walk{from, 8 * block});
}

/// `add_product` for those, in groups of 16 by 16 and steps of 4 blocks.
inline void add_bfp16_product(float* __restrict sums, const bfp16ebs8* __restrict a, const bfp16ebs8* __restrict b,
                              int downs, int acrosses, int depths, int turn_stride, Turn turn) {
  using Stream = aie::block_vector_input_buffer_stream<bfp16ebs8, block>;
  const int run = depths * 4 * 72, width = acrosses * 2 * block;
  const auto group = [&](float* c, const bfp16ebs8* left, const bfp16ebs8* right) STEEL_KERNEL_FLAT {
    const auto place = [&](int i) STEEL_KERNEL_FLAT { return c + i / 2 * width + i % 2 * block; };
    Stream rows[] = {Stream(left), Stream(moved(left, run))}, columns[] = {Stream(right), Stream(moved(right, run))};
    Sums<block> totals[4];
    unroll<4>([&](int i) STEEL_KERNEL_FLAT { totals[i] = Sums<block>(aie::load_v<block>(place(i))); });
    times_over(depths, [&]() STEEL_KERNEL_FLAT {
      unroll<4>([&](int /*step*/) STEEL_KERNEL_FLAT {
        const aie::block_vector<bfp16ebs8, block> x[] = {rows[0].pop(), rows[1].pop()},
                                                  w[] = {columns[0].pop(), columns[1].pop()};
        unroll<4>([&](int i) STEEL_KERNEL_FLAT { totals[i] = mac_8x8_8x8T(x[i / 2], w[i % 2], totals[i]); });
      });
    });
    unroll<4>([&](int i) STEEL_KERNEL_FLAT { aie::store_v(place(i), reals(totals[i])); });
  };
  const auto strip = [&](float* c, const bfp16ebs8* left) STEEL_KERNEL_FLAT {
    walk(acrosses, group, Walk{c, 2 * block * 4}, Walk{left, 0}, Walk{b, 2 * run});
  };
  walk(downs, strip, Walk{moved(sums, turn.count * turn_stride), 2 * width * 4}, Walk{a, 2 * run});
}
#endif

}  // namespace steel_kernels::engine
