#pragma once

#include <steel/base/vec.hpp>

#include <concepts>
#include <string_view>

namespace libsteel::base {

/// An owned string for constant evaluation. A type joins messages by providing `Text& operator<<(Text&, T)`.
struct Text {
  Vec<char> chars;

  [[nodiscard]] constexpr bool empty() const { return chars.empty(); }
  [[nodiscard]] constexpr std::string_view view() const { return {chars.data(), static_cast<unsigned>(chars.size())}; }
  friend constexpr bool operator==(const Text&, const Text&) = default;

  constexpr Text& operator<<(std::string_view more) {
    chars.append(more.data(), static_cast<int>(more.size()));
    return *this;
  }
  constexpr Text& operator<<(const Text& more) { return *this << more.view(); }
  constexpr Text& operator<<(const char* more) {
    chars.append(more, static_cast<int>(__builtin_strlen(more)));
    return *this;
  }
  constexpr Text& operator<<(std::integral auto number) {
    const bool negative = std::cmp_less(number, 0);
    if (negative) chars.push('-');
    const int first = chars.size();
    do {
      chars.insert(first, static_cast<char>(negative ? '0' - number % 10 : '0' + number % 10));
      number /= 10;
    } while (number != 0);
    return *this;
  }
};

/// The parts, one after the other.
constexpr Text text(const auto&... parts) {
  Text joined;
  (void)(joined << ... << parts);
  return joined;
}

/// "1 object", "2 objects".
constexpr Text counted(long long count, std::string_view noun) { return text(count, " ", noun, count == 1 ? "" : "s"); }

/// The first failure of a computation. Constant evaluation cannot throw, so each step records its failure here and
/// returns; later failures are consequences, and are dropped.
struct Failure {
  Text message;
  bool told = false;  ///< the C++ compiler has reported it already, as a type error

  constexpr explicit operator bool() const { return !message.chars.empty(); }

  /// Always false, so that a step can end with `return failure(...)`.
  constexpr bool operator()(const auto&... parts) {
    if (message.empty()) (void)(message << ... << parts);
    return false;
  }
};

}  // namespace libsteel::base
