// A memory tile splits each object over four workers and joins their results, so the host sees one stream each way.
#include "verdict.hpp"

#include <steel/eigen.hpp>
#include <steel/steel.hpp>

#include <cstdint>

using namespace steel;

using Whole = Array<bfloat16, 4096>;
using Quarter = Array<bfloat16, 1024>;

constexpr Kernel<const Quarter, Quarter, std::int32_t> rectify{"rectify_vector", source_file("kernels/vectors.cpp")};

constexpr auto design(Program& p) {
  ObjectFifo<Whole> source{p, "source"}, sink{p, "sink"};
  auto parts = source.cons().split<Quarter>();
  auto results = sink.prod().join<Quarter>();

  auto body = [](Core&, auto from, auto to) {
    auto x = from.acquire();
    rectify(x, to.acquire(), Quarter::size);
    from.release();
    to.release();
  };
  for (int i = 0; i < parts.size(); ++i) Worker{p, {"rectify", i}, body, parts[i].cons(), results[i].prod()};

  return Runtime{p, [&](In<Whole> x, Out<Whole> y) {
                   source.fill(x);
                   sink.drain(y);
                 }};
}

int main() {
  const Eigen::VectorX<Eigen::bfloat16> x = Eigen::VectorXf::Random(Whole::size).cast<Eigen::bfloat16>();
  auto y = x;
  Device::open().load(compile<design, npu1, npu2>())(x, y);
  return verdict("split_join", y == x.cwiseMax(Eigen::bfloat16(0.0F)));
}
