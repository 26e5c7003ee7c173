// Four workers each add a quarter of two vectors. Patterns slice the tensors, and a TaskGroup awaits the results.
#include "verdict.hpp"

#include <steel/eigen.hpp>
#include <steel/steel.hpp>

#include <cstdint>

using namespace steel;

constexpr int workers = 4;
using Whole = Array<bfloat16, workers, 1024>;
using Chunk = Array<bfloat16, 256>;

constexpr Kernel<const Chunk, const Chunk, Chunk, std::int32_t> add_vectors{"add_vectors",
                                                                            source_file("kernels/vectors.cpp")};

constexpr auto design(Program& p) {
  auto left = object_fifos<Chunk>(p, "left", workers);
  auto right = object_fifos<Chunk>(p, "right", workers);
  auto sums = object_fifos<Chunk>(p, "sums", workers);

  auto body = [](Core&, auto xs, auto ys, auto out) {
    auto x = xs.acquire();
    auto y = ys.acquire();
    add_vectors(x, y, out.acquire(), Chunk::size);
    for (auto input : {xs, ys}) input.release();
    out.release();
  };
  for (int i = 0; i < workers; ++i) Worker{p, {"add", i}, body, left[i].cons(), right[i].cons(), sums[i].prod()};

  return Runtime{p, [&](Sequence& host, In<Whole> x, In<Whole> y, Out<Whole> sum) {
                   const TaskGroup all{host};
                   for (int i = 0; i < workers; ++i) {
                     const auto quarter = TensorAccessPattern<Whole>{}.at(0, i);
                     left[i].fill(x, quarter, all);
                     right[i].fill(y, quarter, all);
                     sums[i].drain(sum, quarter, all);
                   }
                   all.finish();
                 }};
}

int main() {
  using Matrix = Eigen::MatrixX<Eigen::bfloat16>;
  const Matrix x = Eigen::MatrixXf::Random(workers, 1024).cast<Eigen::bfloat16>(), y = x.reverse();
  Matrix sum(workers, 1024);
  Device::open().load(compile<design, npu1, npu2>())(x, y, sum);
  return verdict("add_in_columns", sum == x + y);
}
