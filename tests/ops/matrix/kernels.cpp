// The kernels that no operator calls, the sizes that all of them refuse, and operators as parts of one design.
#include "ops/matrix/matrices.hpp"

#include <steel/ops/attention.hpp>
#include <steel/ops/gemv.hpp>

namespace libsteel::test {
namespace {

template <class T, int M, int K, int N>
concept HasMatmul = requires { kernels::matmul<T, M, K, N>; };
template <class T, int M, int K>
concept HasMatvec = requires { kernels::matvec<T, M, K>; };
template <int Width>
concept HasConv3x3 = requires { kernels::conv3x3<std::int8_t, Width, 8, 32>; };
template <int Rows>
concept HasTranspose = requires { kernels::transpose<float, Rows, 8>; };

static_assert(HasMatmul<bfloat16, 16, 8, 32> && !HasMatmul<bfloat16, 24, 8, 32> && !HasMatmul<bfloat16, 16, 12, 32> &&
              !HasMatmul<bfloat16, 16, 8, 48> && !HasMatmul<float, 16, 8, 32>);
static_assert(HasMatvec<bfloat16, 16, 32> && !HasMatvec<bfloat16, 8, 32> && !HasMatvec<bfloat16, 16, 48>);
static_assert(HasConv3x3<16> && !HasConv3x3<20> && HasTranspose<8> && !HasTranspose<12>);

constexpr int width = 32, inputs = 16, outputs = 32;

/// Three rows and nine filters come in. The 3x3 convolution of the middle row goes out, then its 1x1 by the first.
template <class T>
constexpr auto convolve(Program& p) {
  using Row = Array<T, width, inputs>;
  using Filter = Array<T, inputs, outputs>;
  using Sums = Array<kernels::SumOf<T>, width, outputs>;
  const kernels::PanelWidths widths = kernels::panel_widths<T>(p.target());
  const ObjectFifo<Row> rows{p, "rows", 3};
  const ObjectFifo<Array<T, 9, inputs, outputs>> filters{p, "filters", 1};
  const ObjectFifo<Sums> sums{p, "sums"};
  const auto body = [](Core& core, auto from, auto with, auto to, auto single) {
    const auto [above, row, below] = from.template acquire<3>();
    const auto nine = with.acquire();
    kernels::conv3x3<T, width, inputs, outputs>(above, row, below, nine, to.acquire());
    to.release();
    for (auto i : core.loop(Filter::size)) single[i] = nine[i];
    kernels::conv1x1<T, width, inputs, outputs>(row, single, to.acquire());
    to.release();
    with.release();
    from.release(3);
  };
  const auto in_panels =
      TensorAccessPattern<Array<T, 9, inputs, outputs>>{}.split(2, widths.right).permute({0, 2, 1, 3});
  Worker{p,
         "convolve",
         body,
         rows.cons().from_stream(kernels::from_panels<Row>(widths.left)),
         filters.cons().forward().to_stream(in_panels).cons(),
         sums.to_stream(kernels::from_panels<Sums>(widths.right)).prod(),
         Buffer<Filter>{p, "single"}};
  return Runtime{p, [&](In<Array<T, 3 * width, inputs>> x, In<Array<T, 9 * inputs, outputs>> w,
                        Out<Array<kernels::SumOf<T>, 2 * width, outputs>> y) {
                   rows.fill(x);
                   filters.fill(w);
                   sums.drain(y);
                 }};
}

}  // namespace

TEST_CASE_TEMPLATE("the convolution kernels agree with Eigen", T, std::int8_t, std::int16_t, bfloat16) {
  for (const Target target : {npu1, npu2}) {
    const Dense<T> x = random_matrix<T>(3 * width, inputs), w = random_matrix<T>(9 * inputs, outputs);
    Dense<kernels::SumOf<T>> y(2 * width, outputs);
    load_proved(compile(target, convolve<T>))(x, w, y);
    const Exact around = patches(exact(x), {.height = 3, .width = width, .filter_height = 3, .padding = 1});
    CHECK(is_product(exact(y).topRows(width), around.middleRows(width, width), exact(w), unit_of<T>(9 * inputs)));
    CHECK(is_product(exact(y).bottomRows(width), exact(x).middleRows(width, width), exact(w).topRows(inputs),
                     unit_of<T>(inputs)));
  }
}

TEST_CASE("Gemv and Attention run as parts of one configuration, with nothing unproved") {
  using Gemv = ops::Gemv<bfloat16, bfloat16>;
  using Attention = ops::Attention<32>;
  const auto both = [](Program& p) {
    Gemv::part(p, "gemv", p.target().columns - 2);
    Attention::part(p, "attention", 1);
  };
  const auto weights = random_matrix<bfloat16>(32, 96, false), x = random_matrix<bfloat16>(1, 96, false);
  const auto k = random_matrix<bfloat16>(9, 32, false), v = random_matrix<bfloat16>(9, 32, false);
  for (const Target target : {npu1, npu2}) {
    const Device device = Device::simulator(target);
    const LoadedDesign design = device.load(proved(target, both));
    Dense<bfloat16> q(1, 32), y(1, 32);
    Gemv{device, design["gemv"]}(weights, x, q);
    Attention{device, design["attention"]}(q, k, v, y);
    CHECK(is_product(exact(q), exact(x), exact(weights).transpose(), 0x1p-8));
    const Exact shares = (exact(q).lazyProduct(exact(k).transpose()) / std::sqrt(32.0)).array().exp();
    CHECK(is_product(exact(y), shares / shares.sum(), exact(v), 0x1p-5));
    CHECK(device.loads() == 1);
  }
}

}  // namespace libsteel::test
