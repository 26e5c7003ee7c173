// Needs all that the package's flags promise: the headers, the library, Eigen, fmt and the raised limits.
#include <steel/host/files.hpp>

#include <fmt/core.h>
#include <Eigen/Core>

namespace {

/// Over the default limits on a loop's passes (GCC) and on steps (Clang).
constexpr int long_loop() {
  int count = 0;
  for (int i = 0; i < 600'000; ++i) {
    ++count;
  }
  return count;
}
static_assert(long_loop() == 600'000);

constexpr int depth(int calls) { return calls == 0 ? 0 : 1 + depth(calls - 1); }
static_assert(depth(900) == 900);

}  // namespace

int main() {
  try {
    (void)steel::load_image("missing.steel");
  } catch (const steel::Error&) {
    return fmt::format("{}", Eigen::Vector2i(3, 4).sum()) == "7" ? 0 : 1;
  }
  return 1;
}
