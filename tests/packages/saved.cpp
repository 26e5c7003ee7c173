// What a released steel wrote must open, whole, in every later one.
#include "backend/binaries.hpp"
#include "base/disk.hpp"
#include "support/setting.hpp"
#include "support/support.hpp"

#include <steel/package.hpp>

#include <numeric>

namespace libsteel {
namespace {

/// Never made anew. It holds ../compiler/version_1.steel, with cores for the simulator on any x86-64 processor, and
/// xclbins whose cores the stock toolchain built.
constexpr const char* saved = STEEL_PACKAGE_TESTS "/version_1.pkg";

#ifdef __x86_64__
TEST_CASE("a package of format version 1 runs, with no compiler and no cache") {
  const test::Setting compiler{"STEEL_CXX", "no such compiler"}, cache{"STEEL_CACHE", "/dev/null/none"};
  std::vector<int> x(3 * 64), expected(x.size());
  std::iota(x.begin(), x.end(), -70);
  for (std::size_t i = 0; i < x.size(); ++i)
    expected[i / 64 * 64 + i % 8 * 8 + i / 8 % 8] = x[i] * (i % 2 == 0 ? 2 : 3) + 5;
  for (const Target target : {npu1, npu2}) {
    std::vector<int> y(x.size());
    Device::simulator(target).load(load_package(saved))(x, y, 5);
    CHECK(y == expected);
  }
}
#endif

TEST_CASE("a package of format version 1 gives an NPU the xclbins that it was saved with") {
  const test::Setting stock{backend::toolchain_setting, "its cores are for tests"};
  const std::string file = test::read_text(saved);
  const backend::Contents contents(as_bytes(file));
  REQUIRE(contents.designs.size() == 2);
  constexpr std::size_t starts[] = {4784, 24880}, size = 8560;
  for (const int index : {0, 1})
    CHECK(as_text(contents.binaries(contents.designs[index]).xclbin().bytes) == file.substr(starts[index], size));
}

}  // namespace
}  // namespace libsteel
