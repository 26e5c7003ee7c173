// The smallest design with a core: a worker copies a vector, one object at a time.
#include "verdict.hpp"

#include <steel/eigen.hpp>
#include <steel/steel.hpp>

#include <cstdint>

using namespace steel;

using Whole = Array<std::int32_t, 1024>;
using Chunk = Array<std::int32_t, 256>;

constexpr auto design(Program& p) {
  ObjectFifo<Chunk> source{p, "source"}, sink{p, "sink"};

  auto body = [](Core& core, Consumer<Chunk> from, Producer<Chunk> to) {
    auto x = from.acquire();
    auto y = to.acquire();
    for (auto i : core.loop(Chunk::size)) y[i] = x[i];
    from.release();
    to.release();
  };
  Worker{p, "copy", body, source.cons(), sink.prod()};

  return Runtime{p, [&](In<Whole> x, Out<Whole> y) {
                   source.fill(x);
                   sink.drain(y);
                 }};
}

int main() {
  const Eigen::VectorXi x = Eigen::VectorXi::Random(Whole::size);
  Eigen::VectorXi y(Whole::size);
  Device::open().load(compile<design, npu1, npu2>())(x, y);
  return verdict("copy", y == x);
}
