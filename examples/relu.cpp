// ReLU on one core, on tensors that live on the device: Eigen reads and writes them in place, with no copy.
#include "verdict.hpp"

#include <steel/eigen.hpp>
#include <steel/steel.hpp>

#include <cstdint>

using namespace steel;

using Whole = Array<bfloat16, 2048>;
using Chunk = Array<bfloat16, 256>;

constexpr Kernel<const Chunk, Chunk> relu{"relu", source_text(R"(
  #include <aie_api/aie.hpp>
  extern "C" void relu(const bfloat16* x, bfloat16* y) {
    const auto zero = aie::zeros<bfloat16, 32>();
    for (int i = 0; i < COUNT; i += 32) aie::store_v(y + i, aie::max(aie::load_v<32>(x + i), zero));
  }
)")
                                                      .define("COUNT", Chunk::size)};

constexpr auto design(Program& p) {
  ObjectFifo<Chunk> xs{p, "xs"}, ys{p, "ys"};

  auto body = [](Core&, auto from, auto to) {
    auto x = from.acquire();
    relu(x, to.acquire());
    from.release();
    to.release();
  };
  Worker{p, "relu", body, xs.cons(), ys.prod()};

  return Runtime{p, [&](In<Whole> x, Out<Whole> y) {
                   xs.fill(x);
                   ys.drain(y);
                 }};
}

int main() {
  const Device device = Device::open();
  auto x = device.tensor<bfloat16>({Whole::size}), y = device.tensor<bfloat16>({Whole::size});
  as_vector(x) = Eigen::VectorXf::Random(Whole::size).cast<Eigen::bfloat16>();
  device.load(compile<design, npu1, npu2>())(x, y);
  return verdict("relu", as_vector(y) == as_vector(x).cwiseMax(Eigen::bfloat16(0.0F)));
}
