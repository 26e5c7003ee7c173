// What `./dev demo` shows: three designs on the timed simulator, and a mistake that the compiler refuses.
// With a path as its argument, it saves the image of the first design there.
#include <steel/eigen.hpp>
#include <steel/host/timeline.hpp>
#include <steel/ops.hpp>

#include <cstdio>

using namespace steel;

namespace {

using Halves = Eigen::Matrix<Eigen::bfloat16, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Floats = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

using Whole = Array<int, 16384>;
using Block = Array<int, 1024>;
using Piece = Array<int, 256>;

/// A memory tile deals each block to four workers, which double it. The mistaken form never hands its results over.
template <bool Mistaken>
constexpr auto doubler(Program& p) {
  const ObjectFifo<Block> in{p, "in"}, out{p, "out"};
  const auto pieces = in.cons().split<Piece>();
  const auto results = out.prod().join<Piece>();
  const auto body = [](Core& core, auto from, auto to) {
    auto x = from.acquire();
    auto y = to.acquire();
    for (auto i : core.loop(Piece::size)) y[i] = 2 * x[i];
    from.release();
    if (!Mistaken) to.release();
  };
  for (int i = 0; i < pieces.size(); ++i) Worker{p, {"double", i}, body, pieces[i].cons(), results[i].prod()};
  return Runtime{p, [&](In<Whole> x, Out<Whole> y) {
                   in.fill(x);
                   out.drain(y);
                 }};
}

Halves random_halves(int rows, int columns) { return Floats::Random(rows, columns).cast<Eigen::bfloat16>(); }

bool report(const char* what, const LoadedDesign& design, bool right) {
  const Timeline timeline = design.timeline();
  std::printf("  %-44s %5zu   %-6s %9.0f us\n", what, timeline.workers.size(), right ? "right" : "WRONG",
              timeline.seconds() * 1e6);
  return right;
}

bool show_doubler(const Device& device, const Image& image) {
  const Eigen::VectorXi x = Eigen::VectorXi::LinSpaced(Whole::size, 1, Whole::size);
  Eigen::VectorXi y(Whole::size);
  const LoadedDesign design = device.load(image);
  design(x, y);
  return report("Double 16,384 integers, written in the DSL", design, y == 2 * x);
}

bool show_softmax(const Device& device) {
  const Halves x = random_halves(512, 1024);
  Halves y(x.rows(), x.cols());
  const ops::Softmax softmax{device};
  softmax(x, y);
  const Eigen::ArrayXXf powers = x.cast<float>().array().exp();
  const Eigen::ArrayXXf expected = powers.colwise() / powers.rowwise().sum();
  return report("Softmax of 512 rows of 1,024 bfloat16", softmax.loaded(),
                ((y.cast<float>().array() - expected).abs() <= 0x1p-7F * expected).all());
}

bool show_product(const Device& device) {
  const Halves a = random_halves(512, 512), b = random_halves(512, 512);
  Floats c(a.rows(), b.cols());
  const ops::Gemm<bfloat16> gemm{device};
  gemm(a, b, c);
  return report("Product of two 512 x 512 bfloat16 matrices", gemm.loaded(),
                c.isApprox(a.cast<float>() * b.cast<float>(), 1e-4F));
}

bool show_mistake() try {
  (void)compile(npu2, doubler<true>);
  return false;
} catch (const Error& error) {
  std::printf("\nA design that would hang the NPU is refused. Without one release(), the first one gives:\n\n  %s\n",
              error.what());
  return true;
}

}  // namespace

int main(int argc, char** argv) try {
  const Device device = Device::timed(npu2);
  const Image image = compile(npu2, doubler<false>);
  if (argc > 1) save(image, argv[1]);

  std::printf(
      "\nsteel runs three designs on its simulator of a Ryzen AI NPU (npu2), and checks them against Eigen.\n\n");
  std::printf("  %-44s %5s   %-6s %12s\n", "Design", "Cores", "Result", "Predicted");
  bool right = show_doubler(device, image);
  right = show_softmax(device) && right;
  right = show_product(device) && right;
  std::printf("\nThe times come from a model, and include %.0f us to dispatch a call. No NPU has measured them.\n",
              typical_machine(npu2.generation).dispatch_us);
  return show_mistake() && right ? 0 : 1;
} catch (const Error& error) {
  std::printf("%s\n", error.what());
  return 1;
}
