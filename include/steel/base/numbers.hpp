#pragma once

#include <steel/base/vec.hpp>

#include <cstdint>

/// The few helpers that the passes would otherwise take from <algorithm> and <numeric>, which are slow to parse.
namespace libsteel::base {

template <class T>
constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
constexpr T divide_up(T a, T b) {
  return (a + b - 1) / b;
}

/// In 64 bits, which are unsigned only if an operand is a `size_t`.
constexpr auto round_up(auto count, auto unit) { return (std::int64_t{-1} + count + unit) / unit * unit; }

constexpr int distance(int a, int b) { return a < b ? b - a : a - b; }

/// The indices of `keys`, from the largest key to the smallest; equal keys keep their order.
constexpr Vec<int> descending(const Vec<std::int64_t>& keys) {
  Vec<int> order(keys.size());
  int* const sorted = order.data();
  const std::int64_t* const key = keys.data();
  for (int i = 0, count = keys.size(); i < count; ++i) {
    int at = i;
    for (; at > 0 && key[sorted[at - 1]] < key[i]; --at) sorted[at] = sorted[at - 1];
    sorted[at] = i;
  }
  return order;
}

}  // namespace libsteel::base
