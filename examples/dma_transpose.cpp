// A transpose with no core: the shim reads a matrix tile by tile, and a memory tile sends each tile column by column.
#include "verdict.hpp"

#include <steel/eigen.hpp>
#include <steel/steel.hpp>

#include <cstdint>

using namespace steel;

constexpr int side = 16;
using Matrix = Array<float, dynamic, 48>;
using Transposed = Array<float, 48, dynamic>;
using Tile = Array<float, side, side>;

constexpr auto design(Program& p) {
  ObjectFifo<Tile> tiles{p, "tiles"};
  auto turned = tiles.cons().forward("turned").to_stream(TensorAccessPattern<Tile>{}.permute({1, 0}));

  return Runtime{p, [&](Sequence& host, In<Matrix> x, Out<Transposed> y) {
                   host.require(y.extent(1) == x.extent(0), "the output has a column for each row of the input");
                   tiles.fill(x, x.pattern().tile({side, side}));
                   turned.drain(y, y.pattern().tile({side, side}).permute({1, 0, 2, 3}));
                 }};
}

int main() {
  const Eigen::MatrixXf x = Eigen::MatrixXf::Random(80, 48);
  Eigen::MatrixXf y(48, 80);
  Device::open().load(compile<design, npu1, npu2>())(x, y);
  return verdict("dma_transpose", y == x.transpose());
}
