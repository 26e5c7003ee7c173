// An intrinsic of your own: declared once, for the host and for the cores.
#include "verdict.hpp"

#include <steel/expr.hpp>

#include <cstdio>

using namespace steel;
using expr::Expr;

constexpr expr::Intrinsic hard_swish{
    "hard_swish", "x times a ramp that rises from -edge to edge",
    [](Expr<float> x, Expr<float> edge) { return x * expr::clamp(x + edge, 0, 2 * edge) / (2 * edge); }};

constexpr auto activate = [](auto x) { return hard_swish(x, 3); };
constexpr auto design = traced<activate, Array<float, 64, 128>>;

int main() {
  const expr::Registry registry{hard_swish};
  std::puts(registry.find("hard_swish")->signature.c_str());
  for (const expr::Stage stage : {expr::Stage::traced, expr::Stage::simplified}) std::puts(design.print(stage).c_str());

  const Eigen::ArrayXXf x = 5 * Eigen::ArrayXXf::Random(64, 128), want = x * (x + 3).max(0).min(6) / 6;
  Eigen::ArrayXXf y(64, 128);
  const Device device = Device::open();
  device.load(compile(device.target(), design))(x, y);
  return verdict("intrinsic", y.isApprox(want, 1e-3F) && evaluate(activate, x).array().isApprox(want));
}
