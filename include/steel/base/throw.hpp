#pragma once

#include <steel/base/error.hpp>
#include <steel/base/text.hpp>

#include <string>

namespace libsteel::base {

/// Throws an `Error` whose sentence is the parts, spelled as the compiler's own messages spell them.
[[noreturn, gnu::cold, gnu::noinline]] void throw_error(const auto&... parts) {
  throw Error{std::string{text(parts...).view()}};
}

}  // namespace libsteel::base

/// States an invariant of steel's own. A breach is an `Error`, or no constant expression. While it holds, constant
/// evaluation pays for the condition alone, since this makes no call.
#define STEEL_ASSERT(condition)                                                                                        \
  ((condition) ? void()                                                                                                \
               : ::libsteel::base::throw_error("a bug in steel: ", #condition, " does not hold (", __FILE_NAME__, ":", \
                                               __LINE__, ")"))
