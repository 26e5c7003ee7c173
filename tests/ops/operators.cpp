// Algorithms and operators, on the simulator. What their kernels compute is tested in kernels.cpp.
#include "../../examples/edge_pipeline.hpp"
#include "formats/read_image.hpp"
#include "ops/numbers.hpp"
#include "ops/square_plus.hpp"
#include "support/running.hpp"
#include "support/support.hpp"

#include <cstdint>
#include <utility>

namespace libsteel::test {
namespace {

using ColumnMajor = Eigen::ArrayXX<Half>;
using Vector = Eigen::ArrayX<Half>;

Device checked(Target target) { return Device::simulator(target, {.checking = true}); }

template <class... Ops>
void check_proved() {
  for (const Image& image : {compile({npu1, npu2}, Ops::design)...})
    for (const ir::Design& design : formats::read_image(image.bytes())) {
      CHECK(design.unproved.size() == 0);
      CHECK(design.programs.size() == 1);
    }
}

template <auto Design>
struct Algorithm {
  static constexpr auto design = Design;
};

TEST_CASE("every design is proved, and has one program for all its cores") {
  using namespace ops;
  check_proved<Add<float>, Mul<bfloat16>, Scale<bfloat16>, Axpy<std::int32_t>, Convert<float, bfloat16>, Relu,
               LeakyRelu, Gelu, Silu, Sigmoid, Tanh, Exp, SwiGlu, Rope, Softmax, RmsNorm, LayerNorm,
               mine::SquareInPlace>();
  using Data = Array<bfloat16, 48, 1024>;
  check_proved<Algorithm<transform_parallel<kernels::add<bfloat16>, Data>>,
               Algorithm<for_each<kernels::relu<bfloat16>, Data>>, Algorithm<reduce<kernels::sum<bfloat16>, Data>>>();
  for (const Target target : {npu1, npu2}) CHECK(unproved(compile(target, edges::pipeline)) == "");
}

static_assert(WholeTilesOf<Array<bfloat16, 2, 512>, kernels::relu<bfloat16>> &&
              !WholeTilesOf<Array<bfloat16, 1000>, kernels::relu<bfloat16>> &&
              !WholeTilesOf<Array<float, 1024>, kernels::relu<bfloat16>>);
static_assert(ops::AnyOperator<ops::Softmax> && ops::AnyOperator<mine::SquarePlus> &&
              ops::AnyOperator<mine::SquareInPlace>);
static_assert(std::same_as<ops::ArgumentsOf<ops::Relu>,
                           Runtime<void(In<Array<bfloat16, dynamic>>, Out<Array<bfloat16, dynamic>>)>>);

template <int Tiles>
using Integers = Array<std::int32_t, Tiles * 1024>;

TEST_CASE("algorithms run the user's kernel") {
  const Device device = checked(npu1);
  const auto check = [&](const auto& design, int tiles, int cores) {
    const Image image = compile(npu1, design);
    CHECK(formats::read_image(image.bytes())[0].cores.size() == cores);
    const Eigen::ArrayXi x = Eigen::ArrayXi::Random(tiles * 1024) / 100000;
    Eigen::ArrayXi y(x.size());
    device.load(image)(x, y, tiles);
    CHECK((y == x.square() + tiles).all());
  };
  check(transform<mine::square_plus, Integers<3>>, 3, 1);
  check(transform_parallel<mine::square_plus, Integers<7>>, 7, 4);
  check(transform_parallel<mine::square_plus, Integers<6>>, 6, 6);
  check(transform_parallel<mine::square_plus, Integers<20>>, 20, 16);

  const mine::SquareInPlace square{device};
  Eigen::ArrayXi x = Eigen::ArrayXi::LinSpaced(5120, 0, 5119), ragged(1000);
  square(x, 1);
  CHECK((x == Eigen::ArrayXi::LinSpaced(5120, 0, 5119).square() + 1).all());
  CHECK_ERROR(square(ragged, 1), "a multiple of 1024 elements");
}

TEST_CASE("a transform's tensors follow the sizes of its kernel's tiles") {
  const auto run =
      checked(npu2).load(compile(npu2, transform_parallel<kernels::gray<64>, Array<std::uint8_t, dynamic>>));
  const Eigen::ArrayX<std::uint8_t> levels = Eigen::ArrayXi::Random(768).cast<std::uint8_t>();
  const Eigen::ArrayX<std::uint8_t> rgba = levels.transpose().replicate(4, 1).reshaped();
  Eigen::ArrayX<std::uint8_t> y(768);
  run(rgba, y);
  CHECK((y == levels).all());
  CHECK_ERROR(run(rgba, y.head(512)), "as many tiles as the output");
}

TEST_CASE("reduce starts afresh at each call") {
  const auto run = checked(npu2).load(compile(npu2, reduce<kernels::sum<std::int32_t>, Array<std::int32_t, dynamic>>));
  Eigen::ArrayXi total(1);
  for (const int tiles : {5, 1, 2}) {
    const Eigen::ArrayXi x = Eigen::ArrayXi::Random(tiles * 1024) / 100000;
    run(x, total);
    CHECK(total[0] == x.sum());
  }
  CHECK_ERROR(run(Eigen::ArrayXi(), total), "something to reduce");
}

TEST_CASE("an element-wise operator takes any size and layout") {
  const ops::Axpy<bfloat16> axpy{Device::simulator(npu2)};
  const auto right = [](const auto& y, const Halves& a, const Halves& b) {
    return misses(y, 0.5 * doubles(a) + doubles(b), 0) == 0;
  };
  for (const auto& [rows, columns] : {std::pair{0, 3}, {1, 1}, {3, 5}, {64, 64}, {1, 4097}, {4097, 1}, {301, 333}}) {
    CAPTURE(rows);
    const Halves a = random(rows, columns), b = random(rows, columns);
    Halves y(rows, columns);
    axpy(a, b, y, 0.5F);
    CHECK(right(y, a, b));

    ColumnMajor turned = a;
    axpy(turned, ColumnMajor(b), turned, 0.5F);
    CHECK(right(turned, a, b));

    ColumnMajor frame = ColumnMajor::Zero(rows + 2, columns + 2);
    axpy(a, ColumnMajor(b), frame.block(1, 1, rows, columns), 0.5F);
    CHECK(right(frame.block(1, 1, rows, columns), a, b));
    frame.block(1, 1, rows, columns).setZero();
    CHECK((frame == Half(0)).all());

    axpy(a.reverse(), b.reverse(), y.setZero().reverse(), 0.5F);
    CHECK(right(y, a, b));
  }

  // Odd addresses, and an output that overlaps an input.
  const Halves before = random(1, 9002);
  Vector v = before.transpose();
  axpy(v.head(9001), v.head(9001), v.tail(9001), 0.5F);
  CHECK(right(v.tail(9001).transpose(), before.leftCols(9001), before.leftCols(9001)));

  Halves y = random(3, 5);
  CHECK_ERROR(axpy(random(5, 3), y, y, 1.0F), "axpy needs its input to be 3 x 5, not 5 x 3");
  CHECK_ERROR(axpy(y, doubles(y).cast<float>(), y, 1.0F), "axpy needs bfloat16 in its input, not float");
  CHECK_ERROR(axpy(y, y, std::as_const(y), 1.0F), "axpy writes its output, which is const");
}

TEST_CASE("an operator runs from a saved image, and refuses another's") {
  const TemporaryFolder folder;
  save(compile({npu1, npu2}, mine::SquarePlus::design), folder / "square.steel");
  const Image image = load_image(folder / "square.steel");
  const Eigen::ArrayXXi x = Eigen::ArrayXXi::Random(77, 99) / 100000;
  Eigen::ArrayXXi y(77, 99);
  mine::SquarePlus{checked(npu1), image}(x, y, 3);
  CHECK((y == x.square() + 3).all());
  CHECK_ERROR(ops::Scale<std::int32_t>(checked(npu1), image)(x, y, 3), "no sequence 'scale'");
}

TEST_CASE("the documentation shows the operator that is tested") {
  const std::string code = read_text(STEEL_ROOT "/tests/ops/square_plus.hpp");
  CHECK_CONTAINS(read_text(STEEL_ROOT "/docs/operators.md"), code.substr(code.find("#include")));
}

TEST_CASE("rope turns each head by its row's position") {
  const ops::Rope rope{Device::simulator(npu2)};
  const Tensor<bfloat16> table = rope.rotations(70, 60, {.head = 6, .first = 1000});
  const Doubles turns = Doubles::NullaryExpr(70, 60, [](Eigen::Index row, Eigen::Index column) {
    const double angle =
        static_cast<double>(1000 + row) / std::pow(1e4, static_cast<double>(column % 6 - column % 2) / 6);
    return column % 2 == 0 ? std::cos(angle) : std::sin(angle);
  });
  CHECK(misses(as_matrix(table), turns, rounding) == 0);
  const ColumnMajor x = random(70, 60);
  ColumnMajor y(70, 60);
  rope(x, table, y);
  CHECK(misses(y, rope_of(doubles(x), doubles(as_matrix(table))), 1.001 * rounding) == 0);
  CHECK_ERROR(rope(x.leftCols(5), x.leftCols(5), y.leftCols(5)), "rows of 5 elements");
  CHECK_ERROR(rope.rotations(1, 60, {.head = 8}), "divides the 60 columns, not 8");
}

/// Short and long rows, with and without gaps, ragged rows, and more rows than one round of the array takes.
constexpr std::pair<int, int> row_shapes[] = {{1, 1},    {3, 17},    {600, 64},  {170, 777}, {4, 4096},
                                              {5, 4097}, {37, 8192}, {2, 20001}, {0, 5},     {9, 2048}};

TEST_CASE("softmax takes rows of any length") {
  const ops::Softmax softmax{Device::simulator(npu2)};
  for (const auto& [rows, columns] : row_shapes) {
    CAPTURE(columns);
    Halves x = random(rows, columns, 10), y(rows, columns);
    if (rows > 1) {
      x(0, columns - 1) = Half(10000);
      x.row(1).head(columns - 2) = Half(-infinity);
    }
    softmax(x, y);
    CHECK(misses(y, softmax_of(doubles(x)), 1.5 * rounding) == 0);
    ColumnMajor turned = x;
    softmax(turned, turned);
    CHECK((turned == y).all());
  }
  Vector four = Vector::Ones(4);
  softmax(four, four);
  CHECK((four == Half(0.25F)).all());
}

TEST_CASE("the norms take rows of any length") {
  const ops::RmsNorm rms{checked(npu1.narrowed(2))};
  const ops::LayerNorm layer{Device::simulator(npu2)};
  for (const auto& [rows, columns] : row_shapes) {
    CAPTURE(columns);
    const Halves x =
        halves(doubles(random(rows, columns)).rowwise() + Eigen::ArrayXd::LinSpaced(columns, 50, 60).transpose());
    const Halves gain = random(1, columns, 1), bias = random(1, columns, 1);
    ColumnMajor y(rows, columns);
    rms(x, rms.keep(gain), y, 100.0F);
    CHECK(misses(y, norm_of(doubles(x), false, gain, Halves::Zero(1, columns), 100), 1.25 * rounding) == 0);
    layer(x, layer.keep(gain, Vector(bias.transpose())), y);
    const Doubles slack = (0x1p-10 * (doubles(gain).abs() + doubles(bias).abs())).replicate(rows, 1);
    CHECK(misses(y, norm_of(doubles(x), true, gain, bias, 1e-5), 1.25 * rounding, slack) == 0);
  }
  Halves x = random(2, 8);
  CHECK_ERROR(rms(x, rms.keep(random(1, 9)), x), "rms_norm has weights for rows of 9, not of 8");
  CHECK_ERROR(layer.keep(random(1, 8), random(1, 9)), "vectors of one length");
}

TEST_CASE("softmax keeps its bound on a long row whose maximum rises in every piece") {
  const Halves x = halves(Eigen::ArrayXd::LinSpaced(262144, 0, 1).transpose());
  Halves y(1, x.cols());
  ops::Softmax{Device::simulator(npu1.narrowed(1))}(x, y);
  CHECK(misses(y, softmax_of(doubles(x)), 1.5 * rounding) == 0);
}

TEST_CASE("a norm ignores what an earlier call left past the end of a row") {
  const ops::RmsNorm rms{Device::simulator(npu1.narrowed(1))};
  Halves x = random(1, 64), y(1, 48);
  x(0, 63) = Half(infinity);
  rms(x, rms.keep(random(1, 64)), x);

  const Halves clean = random(1, 48), gain = random(1, 48, 1);
  rms(clean, rms.keep(gain), y);
  CHECK(misses(y, norm_of(doubles(clean), false, gain, Halves::Zero(1, 48), 1e-5), 1.25 * rounding) == 0);
}

TEST_CASE("layer norm of a constant row gives the bias") {
  for (const Target target : {npu1, npu2}) {
    const ops::LayerNorm layer{Device::simulator(target.narrowed(1))};
    for (const auto& [columns, value] : {std::pair{768, 1000.0F}, {768, 30000.0F}, {5000, 1e10F}, {33, -3.0F}}) {
      CAPTURE(value);
      const Halves x = Halves::Constant(2, columns, Half(value)), bias = random(1, columns, 1);
      Halves y(2, columns);
      layer(x, layer.keep(random(1, columns, 1), bias), y);
      CHECK((y == bias.replicate(2, 1)).all());
    }
  }
}

/// Images that the first release saved. They are never made anew.
Image released(const std::string& name) { return load_image(STEEL_ROOT "/tests/ops/released/" + name + "_1.steel"); }

TEST_CASE("operators take the images of the first release") {
  const Device device = Device::simulator(npu1);
  const Halves a = random(3, 1999), b = random(3, 1999);
  Halves y = a;
  ops::Add<bfloat16>{device, released("add")}(a, b, y);
  CHECK(misses(y, doubles(a) + doubles(b), 0) == 0);

  const Eigen::MatrixX<std::int8_t> left = Eigen::MatrixXi::Random(70, 500).cast<std::int8_t>();
  Eigen::MatrixXi product(70, 70);
  ops::Gemm<std::int8_t>{device, released("gemm")}(left, left.transpose(), product);
  CHECK(product == left.cast<int>().lazyProduct(left.transpose().cast<int>()));
  // `Conv2d` had `Gemm`'s design.
  Eigen::MatrixXi convolved(70, 70);
  ops::Conv2d<std::int8_t>{device, released("gemm")}(left, left.transpose(), convolved, {.height = 7, .width = 10});
  CHECK(convolved == product);
  CHECK_ERROR((ops::Gemm<std::int8_t>{device, compile(npu1, ops::Add<bfloat16>::design)}),
              "gemm: the image is of another design");
}

TEST_CASE("an operator's image of the first release runs without the operator") {
  const Halves a = random(64, 1024), b = random(64, 1024);
  Halves y = a;
  Device::simulator(npu1).load(released("add"))(a, b, y);
  CHECK(misses(y, doubles(a) + doubles(b), 0) == 0);
}

TEST_CASE("an expression of the first release runs") {
  const Halves x = random(64, 77);
  const Eigen::ArrayXXf wide = x.cast<float>(), y = Eigen::ArrayXXf::Random(64, 77);
  Eigen::ArrayXXf got(64, 77);
  Device::simulator(npu1).load(released("shifted"))(x, y, got);
  CHECK((got == (wide.colwise() - wide.rowwise().maxCoeff()) + y).all());
}

}  // namespace
}  // namespace libsteel::test
