// Two workers send tiles into one shim channel, each with its four axes in reverse order. A compute tile's descriptor
// has only three axes, so each tile is one packet over several descriptors, all but the last with TLAST suppressed.
#include "verdict.hpp"

#include <steel/eigen.hpp>
#include <steel/steel.hpp>

#include <cstdint>

using namespace steel;

constexpr int workers = 2;
using Tile = Array<std::int32_t, 3, 3, 3, 3>;
using Tiles = Array<std::int32_t, workers, Tile::size>;

constexpr auto design(Program& p) {
  auto in = object_fifos<Tile>(p, "in", workers);
  ObjectFifo<Tile> out{p, "out", 1};
  auto senders = out.to_stream(TensorAccessPattern<Tile>{}.permute({3, 2, 1, 0})).merge(workers);

  auto body = [](Core& core, auto from, auto to) {
    auto x = from.acquire();
    auto y = to.acquire();
    for (auto i : core.loop(Tile::size)) y[i] = x[i];
    from.release();
    to.release();
  };
  for (int i = 0; i < workers; ++i) Worker{p, {"send", i}, body, in[i].cons(), senders[i]};

  return Runtime{p, [&](In<Tiles> x, Out<Tiles> y) {
                   for (int i = 0; i < workers; ++i) in[i].fill(x, x.pattern().at(0, i));
                   out.drain(y);
                 }};
}

int main() {
  const Eigen::MatrixXi x = Eigen::MatrixXi::Random(workers, Tile::size);
  Eigen::MatrixXi y(workers, Tile::size);
  Device::open().load(compile<design, npu1, npu2>())(x, y);

  Eigen::MatrixXi turned(workers, Tile::size);
  for (int i = 0; i < Tile::size; ++i) turned.col(i) = x.col(i % 3 * 27 + i / 3 % 3 * 9 + i / 9 % 3 * 3 + i / 27);
  // Either packet may come first, but each must arrive whole.
  return verdict("long_packets", y == turned || y == turned.colwise().reverse());
}
