#pragma once

#include <steel/base/error.hpp>
#include <steel/base/text.hpp>

#include <string>

namespace steel::base {

/// Throws an `Error` whose sentence is the parts, spelled as the compiler's own messages spell them.
[[noreturn, gnu::cold, gnu::noinline]] void throw_error(const auto&... parts) {
  throw Error{std::string{text(parts...).view()}};
}

}  // namespace steel::base
