// One file, since each that includes Eigen and the DSL is dear to compile.
#include "expr/random_function.hpp"
#include "formats/read_image.hpp"
#include "support/support.hpp"

#include <steel/compiler/verify/check_call.hpp>

#include <limits>

namespace libsteel::test {
namespace {

using Eigen::ArrayXXf, Eigen::ArrayXXi;
using expr::Expr, expr::Stage;
using Halves = Eigen::ArrayXX<Eigen::bfloat16>;
template <int... Extents>
using Floats = Array<float, Extents...>;

constexpr float infinity = std::numeric_limits<float>::infinity(), nan = std::numeric_limits<float>::quiet_NaN();

constexpr auto softmax = [](auto x) {
  auto e = exp(x - row_max(x));
  return e / row_sum(e);
};
constexpr auto layer_norm = [](auto x, auto gain, auto bias) {
  auto centred = x - row_mean(x);
  return centred * rsqrt(row_mean(centred * centred) + 1e-5F) * gain + bias;
};

ArrayXXf random(Eigen::Index rows, Eigen::Index columns) { return ArrayXXf::Random(rows, columns); }
Halves narrow(const ArrayXXf& x) { return x.cast<Eigen::bfloat16>(); }
ArrayXXf wide(const Halves& x) { return x.cast<float>(); }

/// The elements that are not equal, both NaN, or within the bounds.
int misses(const ArrayXXf& got, const ArrayXXf& want, float relative, float absolute = 0) {
  int count = 0;
  for (Eigen::Index i = 0; i < want.size(); ++i) {
    const bool near = std::isfinite(want(i)) && std::abs(got(i) - want(i)) <= relative * std::abs(want(i)) + absolute;
    count += near || got(i) == want(i) || (std::isnan(got(i)) && std::isnan(want(i))) ? 0 : 1;
  }
  return count;
}

ir::Design proved(const Image& image) {
  ir::Design design = formats::read_image(image.bytes())[0];
  CHECK(design.unproved.empty());
  return design;
}

LoadedDesign load(Target target, const auto& design) {
  const Image image = compile(target, design);
  proved(image);
  return Device::simulator(target).load(image);
}

int count_of(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST_CASE("softmax takes any number of rows, with huge and infinite values") {
  for (const Target target : {npu1, npu2}) {
    const LoadedDesign run = load(target, traced<softmax, Array<bfloat16, dynamic, 512>>);
    for (const int rows : {3, 32, 1, 301}) {
      ArrayXXf x = wide(narrow(4 * random(rows, 512)));
      x.row(rows / 2) -= 64;
      x(rows - 1, 7) = 10'000;
      x.col(5) = x.col(511) = -infinity;
      Halves y = narrow(x);
      x = wide(y);
      ArrayXXf want = (x.colwise() - x.rowwise().maxCoeff()).exp();
      want.colwise() /= want.rowwise().sum().eval();
      CHECK(misses(wide(evaluate(softmax, y)), want, 0x1p-8F, 1e-30F) == 0);
      run(y, y);
      CHECK(misses(wide(y), want, 0x1p-7F, 1e-30F) == 0);
    }
  }
}

TEST_CASE("long rows that start inside a vector keep to their own elements") {
  constexpr int rows = 640, columns = 77;
  constexpr auto shifted = [](auto x, auto y) { return x - row_max(x) + y; };
  const Halves x = narrow(random(rows, columns));
  const ArrayXXf y = random(rows, columns), want = (wide(x).colwise() - wide(x).rowwise().maxCoeff()) + y;
  ArrayXXf got(rows, columns);
  const Image image = compile(npu2, traced<shifted, Array<bfloat16, rows, columns>, Floats<rows, columns>>);
  Device::simulator(npu2, {.checking = true}).load(image)(x, y, got);
  CHECK(misses(got, want, 0) == 0);
}

TEST_CASE("fused softmax and layer norm move each element once") {
  using Rows = Array<bfloat16, 1024, 512>;
  using Row = Array<bfloat16, 512>;
  for (const Image& image : {compile(npu2, traced<softmax, Rows>), compile(npu2, traced<layer_norm, Rows, Row, Row>)}) {
    const ir::Design design = proved(image);

    CHECK(design.cores.size() == 32);
    ir::Shapes shapes;
    REQUIRE(passes::static_shapes(design.sequences[0], shapes));
    const passes::Checker checker{design, passes::turns_at_compile};
    base::Failure failure;
    passes::CallCheck check{checker, design.sequences[0], shapes, failure};
    REQUIRE(check.run());
    std::vector<std::int64_t> elements(shapes.size() + 1);  // the last is the scratch tensor's
    for (const auto& transfer : check.call.transfers) elements[transfer.argument] += 2 * transfer.words.count();
    CHECK(elements.front() == Rows::size);
    CHECK(elements[shapes.size() - 1] == Rows::size);
  }
}

TEST_CASE("random expressions agree with evaluate, and are the same with the passes on and off") {
  constexpr int count = RandomExpressions::kinds, rows = 8 * count, columns = RandomExpressions::columns;
  const Halves x = narrow(random(rows, columns)), weights = narrow(random(columns, columns));
  const ArrayXXf y = random(rows, columns), row = random(1, columns);
  const ArrayXXi which = ArrayXXi::NullaryExpr(rows, 1, [](Eigen::Index i) { return static_cast<int>(i % count); });
  const char* const given = std::getenv("STEEL_SEED");
  const unsigned seed = given != nullptr ? std::stoul(given) : 1;

  // One function holds them all, and each row picks one. No core could hold it, so it is cut.
  double bounds[count] = {};
  const auto function = [&](auto a, auto b, auto shared, auto matrix, auto pick) {
    RandomExpressions expressions{seed, a, b, shared, matrix};
    Expr<float> all = b;
    for (int kind = 0; kind < count; ++kind) {
      const auto made = expressions.chain(kind, 3);
      bounds[kind] = made.error;
      all = select(pick == kind, made.value, all);
    }
    return all;
  };
  const ArrayXXf want = evaluate(function, x, y, row, weights, which);
  for (const Target target : {npu1, npu2}) {
    ArrayXXf got(rows, columns);
    const expr::Function run{Device::simulator(target), function, {.program_bytes = hw::program_bytes}};
    run(x, y, row, weights, which, got);
    for (int i = 0; i < rows; ++i) {
      INFO("expression ", i % count, " on ", target.columns, " columns");
      CHECK(misses(got.row(i), want.row(i), 0, static_cast<float>(bounds[i % count])) == 0);
    }
  }

  const auto simulated = [&](int kind, bool optimize) {
    const auto one = [&](auto a, auto b, auto shared, auto matrix) {
      return RandomExpressions{seed + kind, a, b, shared, matrix}.chain(kind, 2).value;
    };
    ArrayXXf got(rows, columns);
    load(npu2, expr::design<Array<bfloat16, rows, columns>, Floats<rows, columns>, Floats<columns>,
                            Array<bfloat16, columns, columns>>(one, optimize))(x, y, row, weights, got);
    return got;
  };
  for (int kind = static_cast<int>(seed % 3); kind < count; kind += 3)
    CHECK(misses(simulated(kind, true), simulated(kind, false), 0) == 0);
}

TEST_CASE("special values are as in Eigen") {
  const float values[] = {0, -0.0F, 1.5F, -2.75F, 3e9F, -3e9F, infinity, -infinity, nan};
  constexpr int count = 9, cases = 11;
  const ArrayXXf a = ArrayXXf::NullaryExpr(cases * count, 1, [&](Eigen::Index i) { return values[i % count]; });
  const ArrayXXf b = Eigen::Map<const ArrayXXf>(values, 1, count);
  const auto function = [](auto x, auto y, auto pick) {
    Expr<float> all = x / y;
    int index = 0;
    for (const Expr<float> each :
         {x * 0.125F, cast<float>(x < y), cast<float>(x <= y), cast<float>(x != y), max(x, y),
          cast<float>(cast<int>(y)), 1 / (1 + exp(y)), sqrt(y), expr::clamp(y, -1, 1), expr::relu(y)})
      all = select(pick == ++index, each, all);
    return all;
  };
  const ArrayXXi pick =
      ArrayXXi::NullaryExpr(cases * count, 1, [](Eigen::Index i) { return static_cast<int>(i / count); });
  const ArrayXXf want = ArrayXXf::NullaryExpr(cases * count, count, [&](Eigen::Index i, Eigen::Index j) {
    const float x = a(i), y = b(j), whole = std::isnan(y) ? 0 : std::clamp(std::trunc(y), -0x1p31F, 0x1p31F);
    const float all[cases] = {x / y,
                              x / 8,
                              x < y ? 1.0F : 0,
                              x <= y ? 1.0F : 0,
                              x != y ? 1.0F : 0,
                              std::max(x, y),
                              whole,
                              1 / (1 + std::exp(y)),
                              std::sqrt(y),
                              std::clamp(y, -1.0F, 1.0F),
                              std::max(y, 0.0F)};
    return all[i / count];
  });
  CHECK(misses(evaluate(function, a, b, pick), want, 1e-6F) == 0);
  ArrayXXf got(want.rows(), count);
  expr::Function{Device::simulator(npu1), function}(a, b, pick, got);
  CHECK(misses(got, want, 0x1p-10F) == 0);
}

TEST_CASE("integers are exact and wrap, in rows of any length") {
  const auto function = [](auto n, auto x, auto w) {
    return matmul(n * n - row_max(n) + cast<int>(x), w) + row_sum(-n);
  };
  const LoadedDesign run =
      load(npu2, expr::design<Array<int, dynamic, 21>, Array<bfloat16, dynamic, 21>, Array<int, 21, 3>>(function));
  const ArrayXXi n = (1e6F * (random(70, 21) - 1)).cast<int>(), w = (100 * random(21, 3)).cast<int>();
  const Halves x = narrow(50 * random(70, 21));
  ArrayXXi want(70, 3), got(70, 3);
  for (int i = 0; i < 70; ++i) {
    for (int j = 0; j < 3; ++j) {
      std::int64_t total = -n.row(i).sum();
      for (int k = 0; k < 21; ++k)
        total += (std::int64_t{n(i, k)} * n(i, k) - n.row(i).maxCoeff() + static_cast<int>(float{x(i, k)})) * w(k, j);
      want(i, j) = static_cast<int>(total);
    }
  }
  run(n, x, w, got);
  CHECK((got == want).all());
  CHECK((evaluate(function, n, x, w).array() == want).all());
  CHECK_ERROR(run(n.topRows(68), x, w, got), "argument 2 must have as many rows as the others");
  CHECK_ERROR(run(n.topRows(3), x.topRows(3), w, got.topRows(3)), "argument 2 must be whole 4-byte words");
}

TEST_CASE("evaluate keeps float intermediates, and its intrinsics are the usual functions") {
  const Halves one = narrow(ArrayXXf::Ones(1, 1));
  CHECK(wide(evaluate([](auto x) { return x + 0x1p-12F - x; }, one))(0) == 0x1p-12F);
  CHECK(wide(evaluate([](auto x) { return cast<bfloat16>(x + 0x1p-12F) - x; }, one))(0) == 0);

  const ArrayXXf x = 4 * random(5, 7), logistic = 1 / (1 + (-x).exp());
  CHECK(misses(evaluate(expr::relu, x), x.max(0), 0) == 0);
  CHECK(misses(evaluate(expr::sigmoid, x), logistic, 0x1p-10F) == 0);
  CHECK(misses(evaluate(expr::silu, x), x * logistic, 0x1p-10F) == 0);
  CHECK(misses(evaluate(expr::gelu, x), x / (1 + (-1.5957691F * (x + 0.044715F * x.cube())).exp()), 0x1p-10F) == 0);
}

constexpr expr::Intrinsic stretch{"stretch", "x times twice k",
                                  [](Expr<float> x, Expr<float> k) { return x * (k * 2); }};

TEST_CASE("each pass shows in the printed code") {
  const auto design = expr::design<Floats<4, 16>>([](auto x) {
    (void)tanh(x);
    const auto first = stretch(x, 0.75F);
    return first + stretch(x, 0.75F);
  });
  CHECK(count_of(design.print(Stage::traced), "invoke") == 2);
  CHECK(count_of(design.print(Stage::traced), "function #0 stretch") == 1);
  CHECK(count_of(design.print(Stage::inlined), "multiply") == 4);
  CHECK(count_of(design.print(Stage::folded), "multiply") == 2);
  CHECK(count_of(design.print(Stage::folded), "tanh") == 1);
  CHECK(design.print(Stage::simplified) == R"(main
  %0 = constant float #1.5
  %1 = argument float slot=0
  %2 = multiply float %0 %1
  %3 = add float %2 %2
  result float %3
)");
  CHECK(count_of(traced<softmax, Floats<4, 64>>.print(Stage::kernel), "fused::exp,") == 1);
  const std::pair<float, std::string_view> numbers[] = {
      {-0.0F, "-0"}, {1e-5F, "0.00001"}, {300, "300"}, {3e20F, "3e20"}};
  for (const auto& [number, text] : numbers)
    CHECK(ir::print_float(std::bit_cast<std::uint32_t>(number)).view() == text);
}

TEST_CASE("the registry finds intrinsics by name") {
  const expr::Registry registry{stretch};
  CHECK(registry.end() - registry.begin() == 6);
  CHECK(registry.find("stretch")->signature == "stretch(float, float) -> float");
  CHECK(registry.find("gelu")->comment == expr::gelu.comment);
  CHECK(registry.find("swish") == nullptr);
  CHECK_ERROR((expr::Registry{stretch, stretch}), "two intrinsics are named 'stretch'");
}

TEST_CASE("tiles of every size are placed and proved") {
  const auto sum = [](auto... x) { return (x + ...); };
  for (const Target target : {npu1, npu2}) {
    using Long = Floats<dynamic, 2048>;
    using Short = Array<bfloat16, 1000, 1>;
    proved(compile(target, expr::design<Floats<1, 1>>(sum)));
    proved(compile(target, expr::design<Floats<5, 7000>>(sum)));
    proved(compile(target, expr::design<Short, Short>(sum)));
    proved(compile(target, expr::design<Long, Long, Long, Long, Floats<1>>(sum)));
    proved(compile(target, expr::design<Short, Short, Short, Short, Short, Short>(sum)));
  }
}

TEST_CASE("what cannot be done is refused, with its cause") {
  const auto sum = [](auto a, auto b) { return a + b; };
  const auto times = [](auto a, auto b) { return matmul(a, b); };
  CHECK_ERROR(evaluate(sum, random(2, 3), random(2, 4)), "'add' cannot combine arrays of 2 x 3 and 2 x 4");
  CHECK_ERROR(evaluate(times, random(2, 3), random(2, 4)),
              "matmul needs as many columns on its left as rows on its right");
  CHECK_ERROR(evaluate(softmax, random(2, 0)), "row_max needs at least one column");
  CHECK_ERROR(evaluate([](auto n) { return n + (1LL << 40); }, ArrayXXi(0, 0)), "does not fit an int32 array");
  const auto capture = [](auto x) { return expr::Intrinsic{"leak", "", [=](Expr<float> y) { return y + x; }}(x); };
  CHECK_ERROR(evaluate(capture, random(1, 1)), "uses an array that is not one of its arguments");

  using Square = Floats<16, 16>;
  CHECK_ERROR(compile(npu2, expr::design<Floats<dynamic, 16>, Square>(sum)), "arrays of any x 16 and 16 x 16");
  CHECK_ERROR(compile(npu2, expr::design<Square, Array<bfloat16, 1>>(sum)), "argument 2 has 2 bytes");
}

TEST_CASE("a product keeps its precision down to the smallest normal float") {
  const ArrayXXf x = (ArrayXXf::Random(32, 32) * 4 - 58).unaryExpr([](float power) { return std::exp2(power); });
  for (const Target target : {npu1, npu2}) {
    ArrayXXf got(32, 32);
    load(target, expr::design<Floats<32, 32>>([](auto a) { return a * a; }))(x, got);
    CHECK(misses(got, ArrayXXf(x * x), 0x1p-14F, 0) == 0);
  }
}

TEST_CASE("infinities, NaNs, signed zeros and extreme finite values come out as in Eigen") {
  using Limits = std::numeric_limits<float>;
  const std::vector<float> sizes{0,     1e-40F, Limits::min() * 4, 1e-36F,   1e-30F, 0.125F, 1,    3, 1e18F,
                                 1e30F, 3e37F,  Limits::max(),     infinity, nan,    1e-19F, 7e19F};
  ArrayXXf x(32, 32);
  for (Eigen::Index i = 0; i < x.size(); ++i) x(i) = sizes[i % 16] * (i % 32 < 16 ? 1.0F : -1.0F);
  const ArrayXXf y = x.transpose();

  const auto check = [&](const char* name, const auto& function, const ArrayXXf& eigens) {
    const auto differ = [&](const ArrayXXf& got) {
      int signs = 0;
      for (Eigen::Index i = 0; i < got.size(); ++i)
        if (!std::isnan(eigens(i)) && std::signbit(got(i)) != std::signbit(eigens(i))) ++signs;
      return signs + misses(got, eigens, 0x1p-10F, 0x1p-120F);
    };
    INFO(std::string(name));
    CHECK(differ(evaluate(function, x, y)) == 0);
    for (const Target target : {npu1, npu2}) {
      ArrayXXf got(eigens.rows(), eigens.cols());
      load(target, expr::design<Floats<32, 32>, Floats<32, 32>>(function))(x, y, got);
      CHECK(differ(got) == 0);
    }
  };
  check("product", [](auto a, auto b) { return a * b; }, x * y);
  check("quotient", [](auto a, auto b) { return a / b; }, x / y);
  check("by a row's", [](auto a, auto b) { return b / row_max(a); }, y / x);
  check(
      "abs", [](auto a, auto b) { return select(b == 3, abs(a), tanh(a)); },
      (y == 3).select(x.abs(), x.unaryExpr([](float a) { return std::tanh(a); })));
  check(
      "root", [](auto a, auto b) { return select(b == 3, sqrt(a), row_max(b)); },
      (y == 3).select(x.unaryExpr([](float a) { return std::sqrt(a); }), ArrayXXf::Constant(32, 32, nan)));
}

}  // namespace
}  // namespace libsteel::test
