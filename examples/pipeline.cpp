// Two workers in a row: scale, then ReLU. They are placed side by side, so the fifo between them needs no DMA.
#include "verdict.hpp"

#include <steel/eigen.hpp>
#include <steel/steel.hpp>

#include <cstdint>

using namespace steel;

using Whole = Array<bfloat16, 1024>;
using Chunk = Array<bfloat16, 256>;

constexpr auto vectors = source_file("kernels/vectors.cpp");
constexpr Kernel<const Chunk, Chunk, float, std::int32_t> scale{"scale_vector", vectors};
constexpr Kernel<const Chunk, Chunk, std::int32_t> rectify{"rectify_vector", vectors};

constexpr auto design(Program& p) {
  ObjectFifo<Chunk> source{p, "source"}, scaled{p, "scaled"}, sink{p, "sink"};

  // Plain values and kernels pass through to a body as they are.
  auto stage = [](Core&, auto from, auto to, const auto& kernel, auto... settings) {
    auto x = from.acquire();
    kernel(x, to.acquire(), settings..., Chunk::size);
    from.release();
    to.release();
  };
  Worker{p, "scale", stage, source.cons(), scaled.prod(), scale, -1.5F};
  Worker{p, "rectify", stage, scaled.cons(), sink.prod(), rectify};

  return Runtime{p, [&](In<Whole> x, Out<Whole> y) {
                   source.fill(x);
                   sink.drain(y);
                 }};
}

int main() {
  using Vector = Eigen::VectorX<Eigen::bfloat16>;
  const Vector x = Eigen::VectorXf::Random(Whole::size).cast<Eigen::bfloat16>();
  Vector y(Whole::size);
  Device::open().load(compile<design, npu1, npu2>())(x, y);
  return verdict("pipeline", y == (x * Eigen::bfloat16(-1.5F)).cwiseMax(Eigen::bfloat16(0.0F)));
}
