#pragma once

#include <doctest/doctest.h>

#include <aie_api/aie.hpp>

namespace libsteel::test {

inline constexpr unsigned rounding_modes[] = {0, 1, 2, 3, 8, 9, 10, 11, 12, 13};

/// Sets the core's modes for one scope, and resets them after.
struct Modes {
  explicit Modes(unsigned rounding, unsigned saturation = 0) {
    set_rnd(rounding);
    set_satmode(saturation);
  }
  Modes(const Modes&) = delete;
  Modes& operator=(const Modes&) = delete;
  ~Modes() {
    set_rnd(rnd_floor);
    clr_sat();
  }
};

/// A seeded stream of bits.
inline uint32_t random_bits() {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return static_cast<uint32_t>(state >> 32U);
}

/// Integers cover their whole range, often at its ends. Floats are small multiples of 1/8, so that sums are exact.
template <class T>
T random_value() {
  if constexpr (steel_aie::Floating<T>) {
    return static_cast<float>(static_cast<int>(random_bits() % 255) - 127) / 8;
  } else {
    const uint32_t kind = random_bits() % 8;
    return static_cast<T>(kind == 0 ? steel_aie::lowest<T> : kind == 1 ? steel_aie::highest<T> : random_bits());
  }
}

template <class T, unsigned N>
aie::vector<T, N> vector_of(const auto& lane) {
  T lanes[N];
  for (unsigned i = 0; i < N; ++i) lanes[i] = static_cast<T>(lane(i));
  return aie::load_unaligned_v<N>(lanes);
}

template <class T, unsigned N>
aie::vector<T, N> random_vector() {
  return vector_of<T, N>([](unsigned) { return random_value<T>(); });
}

template <class T, unsigned N>
unsigned wrong_lanes(const steel_aie::Raw<T, N>& v, const auto& expected) {
  unsigned wrong = 0;
  for (unsigned i = 0; i < N; ++i) wrong += v[i] != static_cast<T>(expected(i)) ? 1 : 0;
  return wrong;
}

}  // namespace libsteel::test

/// Checks that each lane `i` of a vector equals the expression.
#define CHECK_LANES(v, ...) \
  CHECK(libsteel::test::wrong_lanes(v, [&]([[maybe_unused]] unsigned i) { return __VA_ARGS__; }) == 0)
