#pragma once

#include <steel/base/error.hpp>
#include <steel/base/text.hpp>

#include <string>

namespace steel::host {

/// Throws the parts as one sentence, spelled as the compiler's own messages spell them.
[[noreturn]] void refuse(const auto&... parts) { throw Error{std::string(base::text(parts...).view())}; }

}  // namespace steel::host
