// One core multiplies a vector by a factor that it acquires once and keeps. Its kernel is a prebuilt archive.
#include "verdict.hpp"

#include <steel/eigen.hpp>
#include <steel/steel.hpp>

#include <cstdint>

using namespace steel;

using Whole = Array<bfloat16, 1024>;
using Chunk = Array<bfloat16, 256>;
using Factor = Array<std::int32_t, 1>;

// The build gives the archive's path. For an NPU, name one that Peano built too, as .npu1 or .npu2.
// A prebuilt kernel starts in floor, as under IRON, unless it names a mode.
constexpr auto times_integer =
    Kernel<const Chunk, Chunk, const Factor, std::int32_t>{"times_integer", prebuilt({.host = HOST_ARCHIVE})}.rounding(
        Rounding::conv_even);

constexpr auto design(Program& p) {
  ObjectFifo<Chunk> source{p, "source"}, sink{p, "sink"};
  ObjectFifo<Factor> factors{p, "factors", 1};

  auto body = [](Core& core, auto from, auto weights, auto to) {
    auto factor = weights.acquire();
    for (auto chunk : core.loop(Whole::size / Chunk::size)) {
      auto x = from.acquire();
      times_integer(x, to.acquire(), factor, Chunk::size);
      from.release();
      to.release();
    }
    weights.release();
  };
  Worker{p, "scale", body, source.cons(), factors.cons(), sink.prod()};

  return Runtime{p, [&](In<Whole> x, In<Factor> factor, Out<Whole> product) {
                   factors.fill(factor);
                   source.fill(x);
                   sink.drain(product);
                 }};
}

int main() {
  using Vector = Eigen::VectorX<Eigen::bfloat16>;
  const Vector x = Eigen::VectorXf::Random(Whole::size).cast<Eigen::bfloat16>();
  Vector product(Whole::size);
  const std::int32_t factor[] = {3};
  Device::simulator().load(compile<design, npu2>())(x, factor, product);
  return verdict("scale", product == x * Eigen::bfloat16(3.0F));
}
