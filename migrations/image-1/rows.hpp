// Softmax and the norms. A row starts on a multiple of 16 elements. What lies between its end and the next such
// place is ignored in an input, and is overwritten in an output.
#pragma once

#include <steel/kernels/formulas.hpp>

namespace steel_kernels {

/// Calls `visit(vector, position)` along a row, on vectors of the type of `filler`, which stands past the row's end.
template <class T, class Visit>
STEEL_KERNEL_INLINE void along(const bfloat16* x, int count, T filler, Visit visit) {
  int i = 0;
  for (; i + lanes <= count; i += lanes) visit(as<T>(aie::load_v<lanes>(x + i)), i);
  if (i == count) return;
  const auto inside = aie::mask<lanes>::from_uint32((1U << (count - i)) - 1);
  visit(aie::select(aie::broadcast<T, lanes>(filler), as<T>(aie::load_v<lanes>(x + i)), inside), i);
}

// Each kind of row starts as zeros, gathers the row's pieces, and then is applied to each. Loops broadcast their
// constants themselves: GCC would keep a named const vector in memory, and take twice as long.

struct SoftmaxRow {
  float seen, top, total;

  /// `keep(e, position)` gets the exponentials, relative to the highest value so far.
  template <class Keep>
  STEEL_KERNEL_INLINE void gather(const bfloat16* x, int count, Keep keep) {
    // The top is finite, so that minus infinity less it is no NaN.
    const bfloat16 lowest = -0x1.fep127F, nothing = -__builtin_inff();
    Halves tops = aie::broadcast<bfloat16, lanes>(seen == 0 ? lowest : static_cast<bfloat16>(top));
    along(x, count, lowest, [&](const Halves& v, int) { tops = aie::max(tops, v); });
    const float before = top;
    top = aie::reduce_max(tops);
    if (seen != 0) total *= formula::exp(floats(before - top)).get(0);

    const float origin = top;
    Floats sums = floats(0.0F);
    Words furthest = words(0);
    along(x, count, nothing, [&](const Halves& v, int i) {
      const Floats below = minus(as<float>(v), floats(origin)), e = formula::decay(below);
      furthest = aie::max(furthest, size_of(below));
      sums = plus(sums, e);
      keep(e, i);
    });
    // A NaN reaches the whole row through the total.
    total += aie::reduce_max(furthest) > infinity_bits ? __builtin_nanf("") : aie::reduce_add(sums);
    seen = 1;
  }
  void gather(const bfloat16* x, int count) {
    gather(x, count, [](const Floats&, int) {});
  }

  [[nodiscard]] float share() const { return total == 0 ? 0.0F : aie::inv(total); }

  void apply(const bfloat16* x, bfloat16* __restrict y, int count) const {
    const float origin = top, by = share();
    for (int i = 0; i < count; i += lanes)
      store_floats(y + i, times(formula::decay(minus(load_floats(x + i), floats(origin))), floats(by)));
  }
};

/// Layer norm if `Centred`, else RMS norm, whose mean stays zero.
template <bool Centred>
struct NormRow {
  float seen, mean, squares;

  void gather(const bfloat16* x, int count) {
    const auto added = static_cast<float>(count);
    Floats sums = floats(0.0F);
    if constexpr (Centred) {
      // Squares about the piece's own mean do not cancel, however far that is from zero.
      along(x, count, 0.0F, [&](const Floats& v, int) { sums = plus(sums, v); });
      const float own = aie::reduce_add(sums) / added, apart = own - mean, share = added / (seen + added);
      sums = floats(0.0F);
      along(x, count, own, [&](const Floats& v, int) {
        const Floats deviation = minus(v, floats(own));
        sums = times_plus(deviation, deviation, sums);
      });
      squares += seen * share * apart * apart;
      mean += apart * share;
    } else {
      along(x, count, static_cast<bfloat16>(0.0F), [&](const Halves& v, int) { sums = times_plus(v, v, sums); });
    }
    squares += aie::reduce_add(sums);
    seen += added;
  }

  /// Only layer norm reads `bias`.
  void apply(const bfloat16* x, const bfloat16* gain, const bfloat16* bias, bfloat16* __restrict y, int count,
             float epsilon) const {
    const float origin = mean, by = inverse_root(squares / seen + epsilon);
    for (int i = 0; i < count; i += lanes) {
      if constexpr (Centred) {
        const Floats normal = times(minus(load_floats(x + i), floats(origin)), floats(by));
        store_floats(y + i, times_plus(normal, load_floats(gain + i), load_floats(bias + i)));
      } else {
        store_floats(y + i, times(times(aie::load_v<lanes>(x + i), aie::load_v<lanes>(gain + i)), floats(by)));
      }
    }
  }
};

constexpr int pitch_of(int columns) { return (columns + lanes - 1) / lanes * lanes; }

/// Calls `visit(start)` for each row that fits a tile.
template <int N, class Visit>
STEEL_KERNEL_INLINE void each_row(int columns, Visit visit) {
  const int pitch = pitch_of(columns);
  for (int start = 0; pitch > 0 && start + pitch <= N; start += pitch) visit(start);
}

/// Rows of `columns` elements, which is at most `Longest`.
template <class T, int N, int Longest>
void softmax(const T* x, T* __restrict y, int32 columns = Longest) {
  alignas(aie::vector_decl_align) float kept[pitch_of(Longest)];
  each_row<N>(columns, [&](int start) {
    SoftmaxRow row{};
    row.gather(x + start, columns, [&](const Floats& e, int i) { aie::store_v(kept + i, e); });
    const float by = row.share();
    for (int i = 0; i < columns; i += lanes)
      store_floats(y + start + i, times(aie::load_v<lanes>(kept + i), floats(by)));
  });
}

template <bool Centred, int N>
void normalize(const bfloat16* x, const bfloat16* gain, const bfloat16* bias, bfloat16* y, int columns, float epsilon) {
  each_row<N>(columns, [&](int start) {
    NormRow<Centred> row{};
    row.gather(x + start, columns);
    row.apply(x + start, gain, bias, y + start, columns, epsilon);
  });
}

template <class T, int N, int Columns>
void rms_norm(const T* x, const T* gain, T* y, float epsilon) {
  normalize<false, N>(x, gain, nullptr, y, Columns, epsilon);
}

template <class T, int N, int Columns>
void layer_norm(const T* x, const T* gain, const T* bias, T* y, float epsilon) {
  normalize<true, N>(x, gain, bias, y, Columns, epsilon);
}

/// The operators' kernel, for rows of any length. `Weights` is 0 for softmax, 1 for RMS norm and 2 for layer norm:
/// that many tiles of `weights`. A row that is longer than a tile comes twice, piece by piece, and `step` counts
/// those pieces: the first round gathers into `state`, and the second writes `y`.
template <int Weights, int N>
void row_step(const bfloat16* x, const bfloat16* weights, bfloat16* y, float* state, int32 columns, int32 step,
              float epsilon) {
  const bfloat16* const bias = Weights == 2 ? weights + N : nullptr;
  int written = 0;
  if (columns <= N) {
    if constexpr (Weights == 0) softmax<bfloat16, N, N>(x, y, columns);
    if constexpr (Weights != 0) normalize<Weights == 2, N>(x, weights, bias, y, columns, epsilon);
    written = N - N % pitch_of(columns);
  } else {
    const int pieces = (columns - 1) / N + 1, left = columns - (step < pieces ? step : step - pieces) * N;
    const int count = left < N ? left : N;
    auto& row = *reinterpret_cast<std::conditional_t<Weights == 0, SoftmaxRow, NormRow<Weights == 2>>*>(state);
    if (step == 0) row = {};
    if (step < pieces) return row.gather(x, count);
    if constexpr (Weights == 0) row.apply(x, y, count);
    if constexpr (Weights != 0) row.apply(x, weights, bias, y, count, epsilon);
    written = pitch_of(count);
  }
  // The whole tile goes to the host, and must not carry an earlier call's results.
  for (int i = written; i < N; i += lanes) aie::store_v(y + i, aie::zeros<bfloat16, lanes>());
}

}  // namespace steel_kernels
