#pragma once

/// `using namespace steel` would bring in every namespace inside `steel`, and make a user's own `base` or `hw`
/// ambiguous. So the internal namespaces lie beside the public one, and each side finds the other through `libsteel`.
namespace libsteel {
namespace api {}
using namespace api;
}  // namespace libsteel

namespace steel = libsteel::api;
