// The primitives that compute element by element, and along rows. Values are floats or int32, and rows have no gaps. An
// operand with a step of 0 is one vector, which is used throughout.
#pragma once

#include <steel/kernels/fused.hpp>
#include <steel/kernels/primitive.hpp>

namespace steel_kernels::engine {

inline constexpr int vector_bytes = 4 * lanes;

/// Between the type that is stored and the one that is computed in. The stored rows have a pitch. From a float to an
/// integer it rounds to nearest and saturates, and NaN gives 0. `uint16` stands for an IEEE half.
template <class To, class From>
void convert(To* __restrict to, const From* __restrict from, int rows, int vectors, int to_pitch, int from_pitch) {
  const auto one = [](To* y, const From* x) STEEL_KERNEL_FLAT {
    const aie::vector<From, lanes> given = aie::load_v<lanes>(x);
    if constexpr (std::is_same_v<From, uint16>) {
      aie::store_v(y, from_ieee_halves(given));
    } else if constexpr (std::is_same_v<To, uint16>) {
      aie::store_v(y, to_ieee_halves(given));
    } else if constexpr (is_real<From> == is_real<To>) {
      aie::store_v(y, as<To>(given));
    } else {
      const Sums<lanes> raised = aie::add(Sums<lanes>(all<float, lanes>(integer_origin)),
                                          where(is_nan(given), aie::zeros<float, lanes>(), given));
      // Beyond the integers around the origin, the bits are still in the order of the numbers, or negative.
      constexpr int32 zero = bits_of<float>(integer_origin);
      aie::store_v(y, as<To>(aie::min(aie::max(bits(reals(raised)), zero - 128), zero + 127)));
    }
  };
  const auto row = [&](To* y, const From* x) STEEL_KERNEL_FLAT {
    walk(vectors, one, Walk{y, lanes * int{sizeof(To)}}, Walk{x, lanes * int{sizeof(From)}});
  };
  walk(rows, row, Walk{to, to_pitch}, Walk{from, from_pitch});
}

template <const auto& F, class To, class From = To>
void unary(To* __restrict to, const From* __restrict from, int vectors) {
  const auto one = [](To* y, const From* x) STEEL_KERNEL_FLAT { aie::store_v(y, F(aie::load_v<lanes>(x))); };
  walk(vectors, one, Walk{to, vector_bytes}, Walk{from, vector_bytes});
}

template <const auto& F, class To, class From = To>
void binary(To* __restrict to, const From* __restrict a, const From* __restrict b, int vectors, int a_step,
            int b_step) {
  const auto one = [](To* y, const From* left, const From* right)
                       STEEL_KERNEL_FLAT { aie::store_v(y, F(aie::load_v<lanes>(left), aie::load_v<lanes>(right))); };
  walk(vectors, one, Walk{to, vector_bytes}, Walk{a, a_step}, Walk{b, b_step});
}

inline void choose(int32* __restrict to, const int32* __restrict truth, const int32* __restrict a,
                   const int32* __restrict b, int vectors, int truth_step, int a_step, int b_step) {
  const auto one = [](int32* y, const int32* which, const int32* left, const int32* right) STEEL_KERNEL_FLAT {
    aie::store_v(y, fused::select(aie::load_v<lanes>(which), aie::load_v<lanes>(left), aie::load_v<lanes>(right)));
  };
  walk(vectors, one, Walk{to, vector_bytes}, Walk{truth, truth_step}, Walk{a, a_step}, Walk{b, b_step});
}

/// Products or quotients, without a branch. False if an operand was too large, too small or too special for that.
template <bool Divides>
STEEL_KERNEL_INLINE bool multiply_plainly(float* __restrict to, const float* __restrict a, const float* __restrict b,
                                          int vectors, int a_step, int b_step) {
  fused::Range<lanes> range;
  const auto plain = [&](float* y, const float* left, const float* right) STEEL_KERNEL_FLAT {
    Reals<lanes> factor = aie::load_v<lanes>(right);
    if constexpr (Divides) factor = fused::plain_reciprocal(range, factor);
    aie::store_v(y, fused::plain_product(range, aie::load_v<lanes>(left), factor));
  };
  walk(vectors, plain, Walk{to, vector_bytes}, Walk{a, a_step}, Walk{b, b_step});
  return range.exceeded().empty();
}

/// Both passes of a division call it, as a second copy would take too much of a core's program memory.
[[gnu::noinline]] inline bool divide_plainly(float* __restrict to, const float* __restrict a, const float* __restrict b,
                                             int vectors, int a_step, int b_step) {
  return multiply_plainly<true>(to, a, b, vectors, a_step, b_step);
}

/// A product or a quotient of floats. There is a second pass only if the first has met an operand that it cannot take.
template <bool Divides>
void multiply(float* __restrict to, const float* __restrict a, const float* __restrict b, int vectors, int a_step,
              int b_step) {
  if ((Divides ? divide_plainly : multiply_plainly<false>)(to, a, b, vectors, a_step, b_step)) return;

  const auto divide = [](const Reals<16>& x, const Reals<16>& z) STEEL_KERNEL_FLAT {
    alignas(line) float both[2 * lanes], quotient[lanes];
    aie::store_v(both, aie::concat(x, x));
    aie::store_v(both + lanes, aie::concat(z, z));
    divide_plainly(quotient, both, both + lanes, 1, 0, 0);
    return aie::load_v<16>(quotient);
  };
  const auto careful = [&](float* y, const float* left, const float* right) STEEL_KERNEL_FLAT {
    const Reals<16> x = aie::load_v<16>(left), z = aie::load_v<16>(right);
    aie::store_v(y, Divides ? fused::careful_quotient(x, z, divide) : fused::careful_product(x, z));
  };
  STEEL_ROLLED
  for (int half = 0; half < lanes; half += 16)
    walk(vectors, careful, Walk{to + half, vector_bytes}, Walk{a + half, a_step}, Walk{b + half, b_step});
}

/// Each row's total goes to all lanes of one vector.
template <class Total, class T>
void reduce(T* __restrict to, const T* __restrict from, int rows, int vectors) {
  const auto row = [&](T* result) STEEL_KERNEL_FLAT {
    Total total;
    times_over(vectors, [&]() STEEL_KERNEL_FLAT {
      total.add(aie::load_v<lanes>(from));
      from += lanes;
    });
    aie::store_v(result, total.spread());
  };
  walk(rows, row, Walk{to, vector_bytes});
}

}  // namespace steel_kernels::engine
