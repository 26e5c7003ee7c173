#pragma once

#include <steel/base/text.hpp>

/// Turns a computed sentence into a compile error. C++20 has no computed `static_assert` message, but both compilers
/// print a character array that is a template argument.
namespace steel::base {

template <int Size>
struct Says {
  char text[Size + 1] = {};

  constexpr explicit Says(const auto* chars) {
    for (int i = 0; i < Size; ++i) text[i] = static_cast<char>(chars[i]);
  }
};

template <Says Sentence>
inline constexpr bool accepted = false;

/// The sentence that `Make()` returns, as a template argument.
template <auto Make>
inline constexpr auto sentence = Says<Make().chars.size()>{Make().chars.data()};

}  // namespace steel::base
