// One core adds two vectors, with a vector kernel that is given as source text.
#include "verdict.hpp"

#include <steel/eigen.hpp>
#include <steel/steel.hpp>

#include <cstdint>

using namespace steel;

using Whole = Array<bfloat16, 1024>;
using Chunk = Array<bfloat16, 256>;

constexpr Kernel<const Chunk, const Chunk, Chunk, std::int32_t> add_chunks{"add_chunks", source_text(R"(
  #include <aie_api/aie.hpp>
  extern "C" void add_chunks(const bfloat16* x, const bfloat16* y, bfloat16* sum, int32_t count) {
    for (; count > 0; count -= 32, x += 32, y += 32, sum += 32)
      aie::store_v(sum, aie::add(aie::load_v<32>(x), aie::load_v<32>(y)));
  }
)")};

constexpr auto design(Program& p) {
  ObjectFifo<Chunk> left{p, "left"}, right{p, "right"}, sums{p, "sums"};

  auto body = [](Core&, auto xs, auto ys, auto out) {
    auto x = xs.acquire();
    auto y = ys.acquire();
    add_chunks(x, y, out.acquire(), Chunk::size);
    xs.release();
    ys.release();
    out.release();
  };
  Worker{p, "add", body, left.cons(), right.cons(), sums.prod()};

  return Runtime{p, [&](In<Whole> x, In<Whole> y, Out<Whole> sum) {
                   left.fill(x);
                   right.fill(y);
                   sums.drain(sum);
                 }};
}

int main() {
  using Vector = Eigen::VectorX<Eigen::bfloat16>;
  const Vector x = Eigen::VectorXf::Random(Whole::size).cast<Eigen::bfloat16>(), y = x.reverse();
  Vector sum(Whole::size);
  Device::open().load(compile<design, npu1, npu2>())(x, y, sum);
  return verdict("add", sum == x + y);
}
