#pragma once

#include <steel/base/error.hpp>
#include <steel/base/text.hpp>

#include <fmt/core.h>

#include <string>
#include <type_traits>

/// How the library words and throws its errors. Public headers may not include fmt, and use `base::throw_error`.
namespace libsteel {

/// The parts, one after the other, as the compiler's own messages spell them.
[[gnu::cold, gnu::noinline]] std::string spell(const auto&... parts) {
  return std::string(base::text(parts...).view());
}

/// Lets fmt print the types of steel that join a `Text`, such as a tile or a shape.
template <class T>
decltype(auto) formattable(const T& value) {
  if constexpr (std::is_class_v<T> && requires(base::Text out) { out << value; })
    return spell(value);
  else
    return value;
}

/// Throws an `Error`, or a `Kind` of one, with the formatted sentence.
template <class Kind = Error, class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(
    fmt::format_string<decltype(formattable(std::declval<Args&>()))...> sentence, const Args&... args) {
  throw Kind{fmt::format(sentence, formattable(args)...)};
}

}  // namespace libsteel
