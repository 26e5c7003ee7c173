// Unrolled loops and printing.
#pragma once

#include "aie.hpp"

namespace aie {

/// Calls `body` with each index as a constant, or with nothing if it takes nothing.
template <unsigned Times, class Body>
STEEL_AIE_INLINE void unroll_times(Body&& body) {
  [&]<unsigned... I>(std::integer_sequence<unsigned, I...> /*each*/) STEEL_AIE_FLAT {
    if constexpr (std::is_invocable_v<Body>) {
      ((static_cast<void>(I), body()), ...);
    } else {
      (body(std::integral_constant<unsigned, I>{}), ...);
    }
  }(std::make_integer_sequence<unsigned, Times>{});
}

template <detail::Number T, unsigned N>
void print(const vector<T, N>& v, bool newline = false, const char* prefix = nullptr) {
  if (prefix != nullptr) fputs(prefix, stdout);
  for (unsigned i = 0; i < N; ++i) printf(detail::Floating<T> ? "%f " : "%.0f ", static_cast<double>(v[i]));
  if (newline) putchar('\n');
}

}  // namespace aie
