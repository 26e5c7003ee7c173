#include "designs.hpp"
#include "support/support.hpp"

#include <steel/eigen.hpp>
#include <steel/host/device.hpp>

namespace libsteel {
namespace {

using Eigen::MatrixXi;
using Ints = std::vector<int>;

/// Element (r, c) is 100 r + c.
MatrixXi numbered(int rows, int columns) {
  return MatrixXi::NullaryExpr(rows, columns, [](auto r, auto c) { return static_cast<int>(100 * r + c); });
}

struct Matrices {
  Device device = Device::open();
  LoadedDesign run = device.load(test::movers());
  const MatrixXi a = numbered(6, 8);
  MatrixXi c = MatrixXi::Constant(6, 8, -1);
};

TEST_CASE_FIXTURE(Matrices, "a design sees a matrix in row-major order, however it is stored") {
  const auto arrives = [&](const char* sequence, const auto& matrix) {
    Ints flat(matrix.size());
    run[sequence](matrix, flat);
    int wrong = 0;
    for (int at = 0; at < matrix.size(); ++at)
      wrong += flat[at] == matrix(at / matrix.cols(), at % matrix.cols()) ? 0 : 1;
    return wrong == 0;
  };
  const MatrixXi large = numbered(70, 40);
  CHECK(arrives("main", a));
  CHECK(arrives("cube", a));
  CHECK(arrives("flat", large));
  CHECK(arrives("main", large.block(3, 2, 6, 8)));
  CHECK(arrives("rows", large.transpose().block(1, 1, 35, 8)));
  CHECK(arrives("flat", large.row(5)));
  CHECK(arrives("main", 2 * a + c));
  CHECK(arrives("main", Eigen::Map<const MatrixXi, 0, Eigen::Stride<-70, -2>>(&large(69, 39), 6, 8)));
}

TEST_CASE_TEMPLATE("a copy turns whole tiles and their ragged edges, both ways", T, std::uint8_t, std::int16_t, float,
                   std::int64_t) {
  using ByRows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto copy = [](const auto& from, auto& to) {
    host::copy(host::Adapter<std::remove_reference_t<decltype(from)>>{from}.argument(),
               host::Adapter<std::remove_reference_t<decltype(to)>>{to}.argument());
  };
  const Eigen::MatrixX<T> by_columns = MatrixXi::Random(131, 259).cast<T>();
  ByRows by_rows(131, 259);
  Eigen::MatrixX<T> back(131, 259);
  copy(by_columns, by_rows);
  copy(by_rows, back);
  CHECK(by_rows == by_columns);
  CHECK(back == by_columns);
}

TEST_CASE_FIXTURE(Matrices, "an output keeps the elements that the design does not write") {
  run["half"](a, c);
  CHECK(c.topRows(3) == a.topRows(3));
  CHECK((c.bottomRows(3).array() == -1).all());

  MatrixXi large = MatrixXi::Zero(9, 9);
  run(a, large.block(2, 1, 6, 8));
  CHECK(large.block(2, 1, 6, 8) == a);
  CHECK(large.sum() == a.sum());

  c.setConstant(-1);
  run["half"](a, c.reverse());
  CHECK(c.bottomRows(3) == a.topRows(3).reverse());
  CHECK((c.topRows(3).array() == -1).all());
}

TEST_CASE_FIXTURE(Matrices, "blocks of one matrix are separate outputs unless they share an element") {
  run["twice"](a.topRows(3), c.topRows(3), c.bottomRows(3));
  CHECK(c.topRows(3) == a.topRows(3));
  CHECK(c.bottomRows(3) == a.topRows(3));
  CHECK_ERROR(run["twice"](a.topRows(3), c.topRows(3), c.middleRows(2, 3)), "arguments 2 and 3 are both outputs");
}

TEST_CASE_FIXTURE(Matrices, "a matrix that does not fit is refused") {
  CHECK_ERROR(run(a.transpose(), c), "must have shape 6 x 8, but has shape 8 x 6");
  CHECK_ERROR(run["cube"](a.transpose(), c), "must have shape 2 x 3 x 8, but has shape 8 x 6");
  CHECK_ERROR(run(a.cast<float>(), c), "must hold int32, but holds float");
  CHECK_ERROR(run(c, a), "is an output");
  CHECK_ERROR(run(c, a.topRows(6)), "is an output");
  CHECK_ERROR(run(a, c + c), "is an output");
  CHECK((c.array() == -1).all());
}

TEST_CASE_FIXTURE(Matrices, "views of a tensor are its own elements") {
  Tensor<int> from = device.tensor<int>({6, 8}), to = device.tensor<int>({2, 3, 8});
  as_matrix(from) = a;
  CHECK(from[9] == 101);
  run["cube"](as_matrix(from), to);
  CHECK(as_matrix(std::as_const(to)) == a);

  Tensor<bfloat16> narrow = device.tensor<bfloat16>(16);
  as_vector(narrow).setConstant(Eigen::bfloat16(2.5F));
  Eigen::VectorX<Eigen::bfloat16> result(16);
  run["narrow"](narrow, result);
  CHECK(float{narrow[15]} == 2.5F);
  CHECK(result == as_vector(narrow));
}

TEST_CASE("a slice by Eigen::seq is an input or an output") {
  const LoadedDesign run = Device::open().load(test::movers())["both"];
  const Eigen::MatrixXi a = Eigen::MatrixXi::Random(8, 16);
  Eigen::MatrixXi c = Eigen::MatrixXi::Zero(8, 16), expected = c;
  const auto rows = Eigen::seq(0, 7, 2), columns = Eigen::seq(1, 15, 2);
  run(a(rows, columns), c(rows, columns));
  expected(rows, columns) = a(rows, columns);
  CHECK((c == expected));
}

TEST_CASE("an expression sees what started calls write, and is refused where a batch would leave it stale") {
  const LoadedDesign run = Device::open().load(test::movers())["both"];
  const Eigen::MatrixXi x = Eigen::MatrixXi::Random(512, 512);
  Eigen::MatrixXi h = Eigen::MatrixXi::Zero(512, 512), y = h;
  for (const bool starts : {false, true}) {
    h.setZero();
    const auto pending = run.start(x, h);
    starts ? run.start(h.reverse(), y).wait() : run(h.reverse(), y);
    CHECK((y == x.reverse()));
  }

  const char* const stale = "argument 1 is an Eigen expression, which takes its value when it is added";
  CHECK_ERROR(CallBatch().add(run, x, h).add(run, h.reverse(), y), stale);
  CHECK_ERROR(CallBatch().add(run, (x.array() > 0).select(x, 2 * h.transpose()), y).add(run, x, h), stale);
  CallBatch().add(run, x, h).add(run, 2 * x, y)();
  CHECK((y == 2 * x));
}

TEST_CASE("an expression as an output keeps what an earlier call of its batch wrote there") {
  const LoadedDesign run = Device::open().load(test::movers());
  const Eigen::MatrixXi first = Eigen::MatrixXi::Constant(6, 8, 1), second = 2 * first;
  Eigen::MatrixXi c = Eigen::MatrixXi::Zero(6, 8);
  CallBatch().add(run, first, c).add(run["half"], second, c.reverse())();
  CHECK(c(0, 0) == 1);
  CHECK(c(5, 7) == 2);
}

TEST_CASE("the calls of a batch before one that fails deliver their results, copied ones too") {
  const LoadedDesign run = Device::simulator(npu1).load(test::summer().image);
  Eigen::MatrixXf totals = Eigen::MatrixXf::Zero(3, 2);
  CallBatch batch;
  for (int row = 0; const float term : {1.0F, -1.0F, 2.0F})
    batch.add(run, std::vector(8, bfloat16(term)), totals.row(row++).head(1));
  CHECK(test::error_of(batch) != "");
  CHECK(totals(0, 0) == 8);
  CHECK(totals(2, 0) == 0);
}

}  // namespace
}  // namespace libsteel
