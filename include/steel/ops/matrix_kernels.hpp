#pragma once

#include <steel/dsl/tensor_access_pattern.hpp>
#include <steel/kernels/mmul_plan.hpp>
#include <steel/ops/stock.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

/// Stock kernels for matrices.
///
/// Integer sums are exact, and wrap at 32 bits. A float sum of K terms is within K * 2^-23 of the sum of the terms'
/// magnitudes; denormals may count as zero.
namespace libsteel::api::kernels {

template <class T>
concept Factor = std::same_as<T, std::int8_t> || std::same_as<T, std::int16_t> || std::same_as<T, bfloat16>;

/// What products of a type add up in.
template <class T>
using SumOf = std::conditional_t<std::integral<T>, std::int32_t, float>;

/// A row-major matrix, visited in panels of `width` columns: one after the other, each row by row.
template <StaticArray A>
  requires(A::rank == 2)
constexpr TensorAccessPattern<A> panels(int width) {
  return TensorAccessPattern<A>{}.split(1, width).permute({1, 0, 2});
}

/// The inverse: the order in which an `A` that lies in panels is read row by row.
template <StaticArray A>
  requires(A::rank == 2)
constexpr TensorAccessPattern<A> from_panels(int width) {
  constexpr int rows = A::extents[0], columns = A::extents[1];
  return {0, {rows, columns / width, width}, {width, rows * width, 1}};
}

/// The widths of the panels of a product's matrices.
struct PanelWidths {
  int left;
  int right;  ///< and of the sums
};

template <Factor T>
constexpr PanelWidths panel_widths(Target target) {
  const auto plan = steel_kernels::mmul_plan(static_cast<int>(target.generation), steel_kernels::factors_of<T>);
  return {plan.depth, plan.columns};
}

template <int M, int K, int N>
concept ProductSizes = M % 16 == 0 && K % 8 == 0 && N % 32 == 0;

inline constexpr int product_stack_bytes = 3072;

/// `matmul(a, b, c, rows, columns, accumulate)`: c = a b, or c += a b unless `accumulate` is 0. All lie in panels.
/// The work may stop after the first `rows` and `columns` of c.
template <Factor T, int M, int K, int N>
  requires ProductSizes<M, K, N>
inline constexpr auto matmul = stock<Instance{"matmul", "matmul", element_of<T>, M, K, N}, const Array<T, M, K>,
                                     const Array<T, K, N>, Array<SumOf<T>, M, N>, int, int, int>
                                   .needs(product_stack_bytes);

/// The same for bfloat16 on npu2, through block floating point. Each factor may be off by 2^-6 of the largest of the 8
/// that share its exponent: neighbours in a row of a, or in a column of b.
template <int M, int K, int N>
  requires ProductSizes<M, K, N>
inline constexpr auto matmul_bfp16 =
    stock<Instance{"matmul_bfp16", "matmul_bfp16", M, K, N}, const Array<bfloat16, M, K>, const Array<bfloat16, K, N>,
          Array<float, M, N>, int, int, int>
        .needs(product_stack_bytes);

/// `matmul_strip(a, b, c, first, rows, columns, accumulate)` is `matmul` on the `Strip` rows from row `first` on, which
/// are all that `a` holds. The strip of row 0 must come first.
template <Factor T, int M, int K, int N, int Strip>
  requires ProductSizes<Strip, K, N> && (M % Strip == 0)
inline constexpr auto matmul_strip =
    stock<Instance{"matmul", "matmul_strip", element_of<T>, M, K, N, Strip}, const Array<T, Strip, K>,
          const Array<T, K, N>, Array<SumOf<T>, M, N>, int, int, int, int>
        .needs(product_stack_bytes);

template <int M, int K, int N, int Strip>
  requires ProductSizes<Strip, K, N> && (M % Strip == 0)
inline constexpr auto matmul_strip_bfp16 =
    stock<Instance{"matmul_bfp16", "matmul_strip_bfp16", M, K, N, Strip}, const Array<bfloat16, Strip, K>,
          const Array<bfloat16, K, N>, Array<float, M, N>, int, int, int, int>
        .needs(product_stack_bytes);

/// `conv1x1(row, filters, out)` on one row of `Width` pixels. All lie in panels, as for `matmul`.
template <Factor T, int Width, int Inputs, int Outputs>
  requires ProductSizes<Width, Inputs, Outputs>
inline constexpr auto conv1x1 =
    stock<Instance{"convolution", "conv1x1", element_of<T>, Width, Inputs, Outputs}, const Array<T, Width, Inputs>,
          const Array<T, Inputs, Outputs>, Array<SumOf<T>, Width, Outputs>>
        .needs(product_stack_bytes);

/// `conv3x3(above, row, below, filters, out)`, with zeros to the left and right of the rows. `filters` is nine matrices
/// like that of `conv1x1`, from the top left to the bottom right.
template <Factor T, int Width, int Inputs, int Outputs>
  requires ProductSizes<Width, Inputs, Outputs>
inline constexpr auto conv3x3 =
    stock<Instance{"convolution", "conv3x3", element_of<T>, Width, Inputs, Outputs}, const Array<T, Width, Inputs>,
          const Array<T, Width, Inputs>, const Array<T, Width, Inputs>, const Array<T, 9, Inputs, Outputs>,
          Array<SumOf<T>, Width, Outputs>>
        .needs(product_stack_bytes);

/// `matvec(a, x, y)`: y += a x, with a row-major.
template <Factor T, int M, int K>
  requires(M % 16 == 0 && K % 32 == 0)
inline constexpr auto matvec = stock<Instance{"matvec", "matvec", element_of<T>, M, K}, const Array<T, M, K>,
                                     const Array<T, K>, Array<SumOf<T>, M>>
                                   .needs(2048);

/// 32 weights as ggml stores them: `scale`, an IEEE half, times each quant.
template <int Bits>
  requires(Bits == 4 || Bits == 8)
struct QuantizedBlock {
  static constexpr int bits = Bits;
  static constexpr int weights = 32;

  std::uint16_t scale;
  /// With 8 bits, signed bytes. With 4, byte i has quant i in its low half and quant i + 16 in its high, each plus 8.
  std::uint8_t quants[4 * Bits];
};
using Q4Block = QuantizedBlock<4>;  ///< Q4_0
using Q8Block = QuantizedBlock<8>;  ///< Q8_0

template <class T>
concept Quantized = std::same_as<T, Q4Block> || std::same_as<T, Q8Block>;

namespace detail {

template <Instance Of, class Block, int M, int K>
inline constexpr auto quantized = stock<Of, const Array<std::uint8_t, M, K / 32 * static_cast<int>(sizeof(Block))>, const Array<bfloat16, K>, Array<float, M>>.needs(4096);

}  // namespace detail

/// `matvec` on the bytes of rows of blocks. The weights are not rounded; the bound grows by 2^-15 of the magnitudes.
template <Quantized Block, int M, int K>
  requires(M % 16 == 0 && K % 32 == 0)
inline constexpr auto matvec_quantized =
    detail::quantized<Instance{"quantized", "matvec_quantized", Block::bits, M, K}, Block, M, K>;

/// The same on bytes that lie in `panels` of 4, as a DMA can bring them. It takes about half the time.
template <Quantized Block, int M, int K>
  requires(M % 16 == 0 && K % 64 == 0)
inline constexpr auto matvec_quantized_panels =
    detail::quantized<Instance{"quantized", "matvec_quantized_panels", Block::bits, M, K}, Block, M, K>;

/// `attend(q, pairs, visible, state, out, step, steps, scale)` takes in 32 keys, each followed in its row of `pairs` by
/// its value. Query i sees the first `visible[i]` keys of all steps. The last step writes softmax(scale q k') v, to
/// within 2^-6 of the largest value. `q` and `pairs` lie in left panels, and `out` in right ones.
template <int HeadSize>
  requires(HeadSize % 32 == 0 && HeadSize <= 128)
inline constexpr auto attend =
    stock<Instance{"attention", "attend", HeadSize}, const Array<bfloat16, 16, HeadSize>,
          const Array<bfloat16, 32, 2 * HeadSize>, const Array<std::int32_t, 16>, Array<float, 16, HeadSize + 2>,
          Array<bfloat16, 16, HeadSize>, int, int, float>
        .needs(4096 + product_stack_bytes);

template <class T>
concept Transposable = ScalarType<T> && sizeof(T) <= 4 && !std::same_as<T, bool>;

/// The width of the panels of both of `transpose`'s matrices.
template <Transposable T>
constexpr int transpose_width(Target target) {
  return steel_kernels::square_side(static_cast<int>(target.generation), sizeof(T));
}

/// `transpose(from, to)` keeps every bit.
template <Transposable T, int Rows, int Columns>
  requires(Rows % 8 == 0 && Columns % 8 == 0)
inline constexpr auto transpose = stock<Instance{"transpose", "transpose", element_of<T>, Rows, Columns},
                                        const Array<T, Rows, Columns>, Array<T, Columns, Rows>>
                                      .needs(1024);

}  // namespace libsteel::api::kernels
