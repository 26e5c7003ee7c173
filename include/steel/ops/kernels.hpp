#pragma once

#include <steel/ops/stock.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

/// The stock kernels for vectors, rows and images. `N` counts the elements of a tile. No output may be an input of the
/// same call. Arithmetic takes denormal results for zero.
namespace libsteel::api::kernels {

template <class T, class... Choices>
concept OneOf = ((scalar_of<T> == scalar_of<Choices>) || ...);

template <class T>
concept Bfloat16 = OneOf<T, bfloat16>;

/// Kernels work on whole vectors.
template <int N>
concept MultipleOf32 = N > 0 && N % 32 == 0;

inline constexpr int default_tile = 1024;

/// `float` for reals, and `int32` for integers: what a factor is passed as, and a reduction gives.
template <class T>
using Wide = std::conditional_t<std::integral<T>, std::int32_t, float>;

namespace detail {

/// In bytes: room for spilled vectors, and for the library calls that stand in for scalar float arithmetic.
inline constexpr int stack = 2048;

template <Instance Of, class T, int N, class... Numbers>
inline constexpr auto unary = stock<Of, const Array<T, N>, Array<T, N>, Numbers...>.needs(stack);

template <Instance Of, class T, int N, class... Numbers>
inline constexpr auto binary = stock<Of, const Array<T, N>, const Array<T, N>, Array<T, N>, Numbers...>.needs(stack);

template <Instance Of, class T, int N>
inline constexpr auto reduction = stock<Of, const Array<T, N>, Array<Wide<T>, 1>, std::int32_t>.needs(stack);

template <class T>
concept Multiplied = OneOf<T, bfloat16, std::int16_t, std::int32_t>;

template <class T>
concept Converted = OneOf<T, bfloat16, float, std::int8_t, std::uint8_t, std::int16_t>;

}  // namespace detail

// Arithmetic. Integers wrap. A real result is rounded once, to nearest even. A factor is first converted to `T`.

/// (x, y): the same bits.
template <ScalarType T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto copy = detail::unary<Instance{"arithmetic", "copy", element_of<T>, N}, T, N>;

/// (a, b, y): a + b.
template <OneOf<bfloat16, float, std::int8_t, std::int16_t, std::int32_t> T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto add = detail::binary<Instance{"arithmetic", "add", element_of<T>, N}, T, N>;

/// (a, b, y): a b.
template <detail::Multiplied T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto mul = detail::binary<Instance{"arithmetic", "mul", element_of<T>, N}, T, N>;

/// (x, y, factor): factor x.
template <detail::Multiplied T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto scale = detail::unary<Instance{"arithmetic", "scale", element_of<T>, N}, T, N, Wide<T>>;

/// (x, b, y, factor): factor x + b, summed in float.
template <detail::Multiplied T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto axpy = detail::binary<Instance{"arithmetic", "axpy", element_of<T>, N}, T, N, Wide<T>>;

/// (x, rotations, y): each pair of neighbours, turned by the cosine and sine at its place; summed in float.
template <Bfloat16 T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto rope = detail::binary<Instance{"arithmetic", "rope", element_of<T>, N}, T, N>;

/// (x, y): the nearest value, ties to even. Integers saturate, and NaN gives one of their limits.
template <detail::Converted From, detail::Converted To, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto convert =
    stock<Instance{"conversions", "convert", element_of<From>, element_of<To>, N}, const Array<From, N>, Array<To, N>>.needs(
        detail::stack);

/// (packed, scales, y): two values a byte, the earlier in the low half. Each is its 4 bits less 8, times the scale of
/// its `Group` of values, rounded once.
template <Bfloat16 T, int N = default_tile, int Group = 32>
  requires MultipleOf32<N> && MultipleOf32<Group> && (N % Group == 0)
inline constexpr auto dequantize =
    stock<Instance{"conversions", "dequantize", element_of<T>, N, Group}, const Array<std::uint8_t, N / 2>,
          const Array<T, N / Group>, Array<T, N>>.needs(detail::stack);

// Activations, (x, y): within 1.25 * 2^-8 of the true value plus 2^-100, and NaN for NaN alone.

/// Exact.
template <Bfloat16 T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto relu = detail::unary<Instance{"activations", "relu", element_of<T>, N}, T, N>;

/// (x, y, slope): rounds as `scale` does.
template <Bfloat16 T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto leaky_relu = detail::unary<Instance{"activations", "leaky_relu", element_of<T>, N}, T, N, float>;

/// The tanh form.
template <Bfloat16 T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto gelu = detail::unary<Instance{"activations", "gelu", element_of<T>, N}, T, N>;

template <Bfloat16 T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto silu = detail::unary<Instance{"activations", "silu", element_of<T>, N}, T, N>;

template <Bfloat16 T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto sigmoid = detail::unary<Instance{"activations", "sigmoid", element_of<T>, N}, T, N>;

template <Bfloat16 T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto tanh = detail::unary<Instance{"activations", "tanh", element_of<T>, N}, T, N>;

template <Bfloat16 T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto exp = detail::unary<Instance{"activations", "exp", element_of<T>, N}, T, N>;

/// (gate, up, y): silu(gate) up, for finite operands. The 2^-100 is scaled by |up|.
template <Bfloat16 T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto swiglu = detail::binary<Instance{"activations", "swiglu", element_of<T>, N}, T, N>;

// Reductions, (x, total, tile): tile 0 starts the total, and each later one joins it.

/// Integers wrap. Reals are summed in float: within (N / 16 + 4 + tiles) 2^-24 of the sum of the magnitudes.
template <OneOf<bfloat16, float, std::int32_t> T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto sum = detail::reduction<Instance{"reductions", "sum", element_of<T>, N}, T, N>;

/// Exact, where there is no NaN.
template <OneOf<bfloat16, std::int32_t> T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto min = detail::reduction<Instance{"reductions", "min", element_of<T>, N}, T, N>;

template <OneOf<bfloat16, std::int32_t> T, int N = default_tile>
  requires MultipleOf32<N>
inline constexpr auto max = detail::reduction<Instance{"reductions", "max", element_of<T>, N}, T, N>;

// Rows: a tile holds N / Columns of them.

template <int N, int Columns>
concept WholeRows = MultipleOf32<N> && MultipleOf32<Columns> && N % Columns == 0;

/// (x, y): within 1.5 * 2^-8 plus 2^-100. Minus infinity gives 0, even in a row of nothing else. It keeps 4 bytes
/// on the stack for each column.
template <Bfloat16 T, int N = default_tile, int Columns = N>
  requires WholeRows<N, Columns>
inline constexpr auto softmax =
    detail::unary<Instance{"softmax", "softmax", element_of<T>, N, Columns}, T, N>.needs(detail::stack + 4 * Columns);

/// (x, gain, y, epsilon): gain x / sqrt(mean(x^2) + epsilon), within 1.25 * 2^-8 while the sum of squares fits a float.
template <Bfloat16 T, int N = default_tile, int Columns = N>
  requires WholeRows<N, Columns>
inline constexpr auto rms_norm =
    stock<Instance{"norms", "rms_norm", element_of<T>, N, Columns}, const Array<T, N>, const Array<T, Columns>,
          Array<T, N>, float>.needs(detail::stack);

/// (x, gain, bias, y, epsilon): gain (x - mean) / sqrt(variance + epsilon) + bias. Within 1.25 * 2^-8, plus 2^-10 of
/// |gain| + |bias|, while the mean is under 1000 standard deviations and the sum of squares fits a float.
template <Bfloat16 T, int N = default_tile, int Columns = N>
  requires WholeRows<N, Columns>
inline constexpr auto layer_norm =
    stock<Instance{"norms", "layer_norm", element_of<T>, N, Columns}, const Array<T, N>, const Array<T, Columns>,
          const Array<T, Columns>, Array<T, N>, float>.needs(detail::stack);

// Lines of N 8-bit pixels. Results saturate.

template <int N>
using Pixels = Array<std::uint8_t, N>;

/// (rgba, y): 0.299 red + 0.587 green + 0.114 blue, within 0.51.
template <int N>
  requires MultipleOf32<N>
inline constexpr auto gray = stock<Instance{"pixels", "gray", N}, const Pixels<4 * N>, Pixels<N>>.needs(detail::stack);

/// (x, y, level): 255 where x > level, else 0.
template <int N>
  requires MultipleOf32<N>
inline constexpr auto threshold = detail::unary<Instance{"pixels", "threshold", N}, std::uint8_t, N, std::int32_t>;

/// (above, middle, below, taps, y): the sum of taps times pixels, over 2^Shift, to nearest even. The first and last
/// pixels of a line stand for their missing neighbours.
template <int N, int Shift = 0>
  requires MultipleOf32<N> && (Shift >= 0 && Shift < 32)
inline constexpr auto filter3x3 =
    stock<Instance{"pixels", "filter3x3", N, Shift}, const Pixels<N>, const Pixels<N>, const Pixels<N>,
          const Array<std::int16_t, 3, 3>, Pixels<N>>.needs(detail::stack);

/// (a, b, y, alpha, beta, gamma): alpha a + beta b + gamma, within 0.57. The weights stop at -8 and 8.
template <int N>
  requires MultipleOf32<N>
inline constexpr auto add_weighted =
    detail::binary<Instance{"pixels", "add_weighted", N}, std::uint8_t, N, float, float, float>;

}  // namespace libsteel::api::kernels
