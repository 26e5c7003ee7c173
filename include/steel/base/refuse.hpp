#pragma once

#include <steel/base/namespace.hpp>

#include <cstddef>

/// Compile errors that lead with their sentence.
///
/// C++20 has no computed `static_assert` message, and GCC prints a literal one only after the whole stack of constant
/// evaluation. But GCC names a template's arguments first, and Clang prints them whole where a concept fails.
namespace libsteel::base {

template <int Size>
struct FixedString {
  char text[Size + 1] = {};

  constexpr FixedString(const auto* chars) {
    for (int i = 0; i < Size; ++i) text[i] = static_cast<char>(chars[i]);
  }
};

template <std::size_t Size>
FixedString(const char (&)[Size]) -> FixedString<static_cast<int>(Size) - 1>;

template <FixedString Refusal>
concept Accepted = sizeof(Refusal.text) == 1;

template <bool Holds, class... Types>
inline constexpr bool holds_for = Holds;

template <FixedString Sentence, bool Holds, class... Types>
constexpr void demand() {
  static_assert(Holds, "steel refuses this, for the reason in quotes above");
}

}  // namespace libsteel::base

/// A `static_assert` with a literal sentence. After the condition come the types that the error should name.
#ifdef __clang__
#define STEEL_DEMAND(sentence, ...) static_assert(::libsteel::base::holds_for<__VA_ARGS__>, sentence)
#else
#define STEEL_DEMAND(sentence, ...) ::libsteel::base::demand<sentence, __VA_ARGS__>()
#endif
