// `using namespace steel` must leave the names of steel's internal namespaces to the user, before and after the
// include.
namespace base {
constexpr int rows = 4;
}
constexpr int hw = 32 * 32;

#include <steel/draw.hpp>
#include <steel/expr.hpp>
#include <steel/format.hpp>
#include <steel/ops.hpp>
#include <steel/steel.hpp>

#include <doctest/doctest.h>

using namespace steel;

namespace detail {
constexpr int columns = 8;
}
namespace codec {
constexpr int bits = 16;
}
constexpr int passes = 9, views = 2;

TEST_CASE("a user's global names may be those of steel's internal namespaces") {
  CHECK(base::rows + hw + codec::bits + passes + views == 1055);
  CHECK(npu2.columns == detail::columns);
}
