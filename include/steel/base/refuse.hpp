#pragma once

#include <steel/base/namespace.hpp>

#include <cstddef>

/// Compile errors that lead with their sentence.
///
/// A computed `static_assert` message stands on the `error:` line. It is C++26, and an extension of Clang 20 and
/// GCC 14. Older GCC prints even a literal one only after the whole stack of constant evaluation, but names a
/// template's arguments first. Clang 19 prints those whole where a concept fails.
#if __cpp_static_assert >= 202306L || (defined(__clang__) ? __clang_major__ >= 20 : __GNUC__ >= 14)
#define STEEL_COMPUTED_MESSAGES
#endif

namespace libsteel::base {

template <int Size>
struct FixedString {
  char text[Size + 1] = {};

  constexpr FixedString(const auto* chars) {
    for (int i = 0; i < Size; ++i) text[i] = static_cast<char>(chars[i]);
  }

  [[nodiscard]] constexpr const char* data() const { return text; }
  [[nodiscard]] constexpr std::size_t size() const { return Size; }
};

template <std::size_t Size>
FixedString(const char (&)[Size]) -> FixedString<static_cast<int>(Size) - 1>;

template <FixedString Refusal>
concept Accepted = sizeof(Refusal.text) == 1;

template <bool Holds, class... Types>
inline constexpr bool holds_for = Holds;

#pragma GCC diagnostic push
#ifdef STEEL_COMPUTED_MESSAGES
#pragma GCC diagnostic ignored "-Wc++26-extensions"
#endif
template <FixedString Sentence, bool Holds, class... Types>
constexpr void demand() {
#ifdef STEEL_COMPUTED_MESSAGES
  static_assert(Holds, Sentence);
#else
  static_assert(Holds, "steel refuses this, for the reason in quotes above");
#endif
}
#pragma GCC diagnostic pop

}  // namespace libsteel::base

/// A `static_assert` with a literal sentence. After the condition come the types that the error should name.
#ifdef __clang__
#define STEEL_DEMAND(sentence, ...) static_assert(::libsteel::base::holds_for<__VA_ARGS__>, sentence)
#else
#define STEEL_DEMAND(sentence, ...) ::libsteel::base::demand<sentence, __VA_ARGS__>()
#endif
