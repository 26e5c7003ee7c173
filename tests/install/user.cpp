// Needs all that the package's flags promise: the headers, the library, Eigen, fmt and the raised limits.
#include <steel/eigen.hpp>
#include <steel/format.hpp>
#include <steel/steel.hpp>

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
static_assert(depth(700) == 700);

using namespace steel;
using Line = Array<std::int32_t, 16>;

/// Its core is compiled when it is loaded, for which the library must find its headers.
auto doubler(Program& p) {
  ObjectFifo<Line> in{p, "in"}, out{p, "out"};
  const auto twice = [](Core& core, auto from, auto to) {
    auto x = from.acquire();
    auto y = to.acquire();
    for (auto i : core.loop(Line::size)) y[i] = x[i] * 2;
    from.release();
    to.release();
  };
  Worker{p, "twice", twice, in.cons(), out.prod()};
  return Runtime{p, [&](In<Line> a, Out<Line> c) {
                   in.fill(a);
                   out.drain(c);
                 }};
}

}  // namespace

int main() {
  auto device = Device::simulator(npu2);
  const Eigen::VectorXi a = Eigen::VectorXi::LinSpaced(Line::size, 0, 15);
  Eigen::VectorXi c(Line::size);
  device.load(compile(npu2, doubler))(a, c);
  return c == 2 * a && fmt::format("{}", device.target()) == "npu2" ? 0 : 1;
}
