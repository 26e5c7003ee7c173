// The half that ships: it embeds the package of design.cpp, and runs on a machine with no compiler.
#include "../verdict.hpp"
#include "squares.hpp"

#include <Eigen/Core>

#include <span>

int main() {
  const Eigen::ArrayXi x = Eigen::ArrayXi::LinSpaced(1024, -512, 511);
  Eigen::ArrayXi y(x.size());
  // With cores for the NPU in the package, this would be Device::open(), or Device::npu() from steel-runtime.
  steel::Device::simulator().load(squares)(std::span(x.data(), x.size()), std::span(y.data(), y.size()));
  return verdict("packaged", (y == x.square()).all());
}
